//! The machine fails us. Nothing acknowledged is lost, nothing wrong is served in silence, hooks exit 0, and the
//! cure that `doctor` names works.

mod clock;
mod flipped_bits;
mod full_disk;
mod system_calls;

use serde_json::json;

use crate::harness::{World, column, mirror};

/// Two nodes with some history, all of it committed.
fn sample(world: &World) {
    world.spor("add --type decision --id dec-retries 'Billing retries follow a schedule'");
    world.spor("add --id task-ship 'Ship billing'");
    world.spor("priority task-ship p1");
    world.spor("drain");
}

/// Every step or byte when `SPOR_TEST_EVERY_FAULT` is set, which takes many minutes. Otherwise one in `usual`.
fn stride(usual: usize) -> usize {
    if std::env::var_os("SPOR_TEST_EVERY_FAULT").is_some() { 1 } else { usual }
}

/// Fires each kind of hook, which must exit 0.
#[track_caller]
fn fire_hooks(world: &World) {
    world.hook("prompt-context", json!({"session_id": "s1", "prompt": "how do billing retries work"}));
    let edit = json!({"session_id": "s1", "tool_name": "Edit", "tool_input": {"file_path": "src/pay.rs"}});
    world.hook("post-tool", edit);
    world.briefing();
}

fn cures(world: &World) -> String {
    column(&world.json("doctor")["problems"], "cure").join("\n")
}
