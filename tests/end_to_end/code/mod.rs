//! The graph and the code: coupling, linked commits, anchors and freshness.

mod anchors;
mod commits;
mod coupling;
mod freshness;

use serde_json::json;

use crate::harness::World;

/// Commits the whole work tree, and gives the sha.
fn commit(world: &World, message: &str) -> String {
    world.git("add -A");
    world.git(&format!("commit -q --allow-empty -m {}", shlex::try_quote(message).unwrap()));
    world.git("rev-parse HEAD").trim().to_owned()
}

/// What post-tool says after a session's edit.
fn edit(world: &World, session: &str, file: &str) -> String {
    let input = json!({"file_path": world.cwd.join(file), "new_string": "x"});
    world.hook("post-tool", json!({"session_id": session, "tool_name": "Edit", "tool_input": input}))
}

/// Waits for what a drain in the background is to bring about.
#[track_caller]
fn eventually(done: impl Fn() -> bool) {
    let pause = || std::thread::sleep(std::time::Duration::from_millis(50));
    assert!((0..1200).inspect(|_| pause()).any(|_| done()), "no drain did it");
}
