//! Spor as its users meet it: the real binaries, on a scratch machine.

mod cost;
mod harness;
mod writing;
