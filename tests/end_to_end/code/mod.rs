//! The graph and the code: coupling, linked commits, anchors and freshness.

mod anchors;
mod commits;
mod coupling;
mod freshness;

use serde_json::json;

use crate::harness::World;

/// What post-tool says after a session's edit.
fn edit(world: &World, session: &str, file: &str) -> String {
    let input = json!({"file_path": world.cwd.join(file), "new_string": "x"});
    world.hook("post-tool", json!({"session_id": session, "tool_name": "Edit", "tool_input": input}))
}
