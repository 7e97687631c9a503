//! Input past each limit of `docs/limits.md` is refused. It is endless or huge, and memory is capped, so a program
//! that read it all before judging it would die or never end.

use std::path::Path;

use serde_json::json;

use crate::harness::{HOOK, Outcome, SPOR, World, assert_holds};
use crate::model::{DECISION, node_block};
use crate::spar::SPAR;

/// Room for the largest input that is allowed, twice over, and for the stacks of threads.
const CAP_KIB: u32 = 512 << 10;
const ZEROS: &str = "cat /dev/zero";

/// `source` is a shell command whose output is the program's input.
fn capped(world: &World, source: &str, program: &str, line: &str) -> Outcome {
    let script =
        world.script("capped", &format!("ulimit -d {CAP_KIB}\n({source}) 2>/dev/null | exec '{program}' {line}"));
    world.run(script.to_str().unwrap(), "", "")
}

/// A file of 8 GiB that starts with `start` and takes no room.
fn huge(world: &World, path: impl AsRef<Path>, start: impl AsRef<[u8]>) {
    std::fs::File::options().write(true).open(world.write(path, start)).unwrap().set_len(8 << 30).unwrap();
}

fn nested(open: &str) -> String {
    open.repeat(200_000)
}

#[test]
fn endless_input_is_refused() {
    let world = World::new();
    for (line, reason) in [
        ("add -", "1 MiB"),
        ("put-node", "1 MiB"),
        ("backfill --issues -", "64 MiB"),
        ("dispatch -", "120000 bytes"),
        ("log --import -", "not a journal backup"),
        ("log --import /dev/zero", "not a journal backup"),
    ] {
        assert_holds(&capped(&world, ZEROS, SPOR, line).refusal(), &[reason]);
    }
    assert_eq!(world.spor("query --ids"), "");
    // The hook's own deadline may come first, and then it says nothing.
    assert_eq!(capped(&world, ZEROS, HOOK, "prompt-context").ok(), "");
    assert_holds(&world.run(HOOK, "distill --debounce 86401", "").stderr, &["up to 86400"]);
    assert_holds(&world.refused(&format!("add --id {} Long", "a".repeat(161))), &["up to 160"]);
}

#[test]
fn a_huge_file_is_refused_unread() {
    let world = World::new();
    world.spor("add --id task-a First");
    huge(&world, world.node_path("task-b"), "---\nid: task-b\n---\n");
    let listed = capped(&world, ":", SPOR, "query --ids");
    assert_holds(&listed.stderr, &["task-b.md", "1 MiB"]);
    assert_eq!(listed.ok(), "task-a\n");
    std::fs::remove_file(world.node_path("task-b")).unwrap();

    huge(&world, "backup", b"spor-journal 1\n\xff\xff\xff\xff");
    assert_holds(&capped(&world, ":", SPOR, "log --import backup").refusal(), &["damaged"]);
    huge(&world, "../user/.claude/settings.json", "{");
    assert_holds(&capped(&world, ":", SPOR, "install claude-code").refusal(), &["32 MiB"]);
    huge(&world, world.home.join(".spor"), "");
    capped(&world, ":", SPOR, "get task-a").ok();
    huge(&world, ".spor.json", "{");
    assert_holds(&capped(&world, ":", SPOR, "query").refusal(), &[".spor.json", "4 MiB"]);
}

#[test]
fn deep_nesting_is_refused_or_read_flat() {
    let world = World::new();
    let deep = world.write(world.root.join("deep"), format!(r#"{{"tool_input": {}"#, nested("[")));
    let deep = format!("cat '{}'", deep.display());
    assert_eq!(capped(&world, &deep, HOOK, "post-tool").ok(), "");
    capped(&world, &deep, SPOR, "backfill --issues -").refusal();

    world.write_node("task-a", "task", "Deep", &format!("tags: {}\nedges: {}", nested("["), nested("{")));
    assert_eq!(capped(&world, ":", SPOR, "query --ids").ok(), "task-a\n");
    world.write("../user/.claude/settings.json", format!(r#"{{"a": {}"#, nested("[")));
    assert_holds(&capped(&world, ":", SPOR, "install claude-code").refusal(), &["settings.json"]);
    world.write("../user/.codex/config.toml", format!("a = {}", nested("[")));
    assert_holds(&capped(&world, ":", SPOR, "install codex").refusal(), &["config.toml"]);
    world.write(".spor.json", format!(r#"{{"a": {}"#, nested("[")));
    assert_holds(&capped(&world, ":", SPOR, "query").refusal(), &[".spor.json"]);
}

#[test]
fn a_model_that_runs_away_fails_its_call() {
    let blocks = node_block("dec-a", "decision", "Again", "").repeat(17);
    let long = format!("===FACT===\n{}\n===END===\n", "word ".repeat(7_000));
    for (reply, reason) in [(None, "16 M"), (Some(blocks), "at most 16"), (Some(long), "32 KiB")] {
        let world = World::new();
        world.hook("distill", json!({"session_id": "s1", "transcript_path": world.transcript("s1", &[DECISION])}));
        let world = reply.map_or_else(|| world.with_model_script(ZEROS), |reply| world.with_model(&reply));
        assert_holds(&capped(&world, ":", SPOR, "drain").ok(), &["still pending", reason]);
    }
}

#[test]
fn an_mcp_message_that_is_too_long_is_answered_with_an_error() {
    let world = World::sparring();
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let start = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client});
    let ping =
        |id: u8, pad: usize| json!({"jsonrpc": "2.0", "id": id, "method": "ping", "params": {"pad": "x".repeat(pad)}});
    let session = world.write(world.root.join("session"), format!("{start}\n{}\n{}\n", ping(2, 16 << 20), ping(3, 0)));
    for program in [SPOR, SPAR] {
        let answers = capped(&world, &format!("cat '{}'", session.display()), program, "mcp").ok();
        assert_holds(&answers, &[r#""id":2,"error""#, r#""id":3,"result""#]);
    }
}

#[test]
fn spar_refuses_endless_and_huge_input() {
    let world = World::sparring();
    assert_eq!(capped(&world, ZEROS, SPAR, "hook gate").ok(), "");
    assert_holds(&capped(&world, ZEROS, SPAR, "propose --session s1 --file a.js").refusal(), &["1 MiB"]);
    huge(&world, "plan.md", "## Task 1\n");
    assert_holds(&capped(&world, ":", SPAR, "plan --from plan.md").refusal(), &["MiB"]);
    assert_holds(&world.spar_refused(&format!("plan --title Long {}", "--step Go ".repeat(201))), &["200 steps"]);
    let answers = format!("predict --session s1 --q1 {} --q2 b --q3 c", "a".repeat(4_001));
    assert_holds(&world.spar_refused(&answers), &["4000 characters"]);
}
