//! Spor as its users meet it: the real binaries, on a scratch machine.

mod claims;
mod cost;
mod dispatch;
mod harness;
mod writing;
