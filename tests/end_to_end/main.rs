//! Spor as its users meet it: the real binaries, on a scratch machine.

mod agents_md;
mod backfill;
mod briefing;
mod capturing;
mod claims;
mod code;
mod conformance;
mod cost;
mod dispatch;
mod distilling;
mod doctor;
mod durability;
mod harness;
mod identity;
mod install;
mod installed_hooks;
mod markdown;
mod mcp;
mod meaning;
mod model;
mod odd_homes;
mod real_data;
mod real_hosts;
mod secrets;
mod writing;
