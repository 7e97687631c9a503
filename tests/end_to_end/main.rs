//! Spor as its users meet it: the real binaries, on a scratch machine.

mod briefing;
mod capturing;
mod claims;
mod conformance;
mod cost;
mod dispatch;
mod distilling;
mod doctor;
mod durability;
mod harness;
mod identity;
mod markdown;
mod mcp;
mod meaning;
mod model;
mod real_data;
mod secrets;
mod writing;
