//! What must hold for any history.

mod generate;
mod past;
mod replay;
mod undo;
