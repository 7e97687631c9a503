//! spar must never be the reason that someone cannot ship.

use serde_json::json;

use super::SPAR;
use super::agent::Agent;
use crate::harness::{World, assert_holds};

#[test]
fn a_fresh_install_does_nothing_and_creates_nothing() {
    let agent = Agent { world: World::new(), session: "s1" };
    agent.world.spar("install claude");
    agent.prompt("Add order cancellation");
    assert_eq!((agent.start(), agent.is_gated(), agent.stop()), (String::new(), false, String::new()));
    for line in ["", "stats", "due", "focus", "setup", "guide", "activation"] {
        agent.world.spar(line);
    }
    for line in
        ["predict --session s1", "log --session s1 --concept a --model b --reality c", "focus a", "activation skill"]
    {
        assert_holds(&agent.world.spar_refused(line), &["spar setup --project"]);
    }
    assert!(!agent.world.spar_home().exists());
}

#[test]
fn a_hook_that_is_called_wrongly_is_silent() {
    let world = World::sparring();
    let write = json!({"session_id": "s1", "tool_name": "Write", "tool_input": {"file_path": "a.js"}}).to_string();
    let shell = |command: String| {
        json!({"session_id": "s1", "tool_name": "Bash", "tool_input": {"command": command}}).to_string()
    };
    assert_ne!(world.run(SPAR, "hook gate", &write).ok(), "");
    for (line, payload) in [
        ("hook", write.clone()),
        ("hook gat", write.clone()),
        ("hook gate --agent vim", write.clone()),
        ("hook gate --loud", write.clone()),
        ("hook gate", write.replace("session_id", "other")),
        ("hook gate", write[..40].to_owned()),
        ("hook due", String::new()),
        ("hook gate", shell("$(".repeat(50_000))),
        ("hook gate", shell("if ".repeat(3_990))),
        ("hook gate", shell("if ".repeat(30_000))),
    ] {
        let outcome = world.run(SPAR, line, payload);
        assert_eq!((outcome.code, outcome.stdout.as_str(), outcome.stderr.as_str()), (Some(0), "", ""), "{line}");
    }
    assert_eq!(world.with("SPOR_DISTILLING", "1").run(SPAR, "hook gate", &write).ok(), "");

    // Nothing is sent, and the pipe stays open.
    let mut waiting = world.command(SPAR, "hook gate").spawn().unwrap();
    let _pipe = waiting.stdin.take();
    assert!(waiting.wait().unwrap().success());
}

#[test]
fn damaged_files_open_the_gate() {
    for (file, way_out) in [("../user/.spar/config.json", "mend it"), (".spar/plan.json", "spar plan --clear")] {
        let agent = Agent::in_example();
        let file = agent.world.write(file, "{\"projects\": [");
        assert!(!agent.is_gated());
        assert_holds(&agent.world.spar_refused("plan"), &[way_out]);
        assert_eq!(std::fs::read_to_string(file).unwrap(), "{\"projects\": [");
    }
    let agent = Agent::in_example();
    agent.world.write(agent.world.spar_home().join("state/s1.json"), "{");
    assert!(!agent.is_gated());
    agent.prompt("The next prompt mends it");
    assert!(agent.is_gated());

    // No prediction could be kept here.
    let agent = Agent::in_example();
    agent.world.write(agent.world.spar_home().join("state"), "a file");
    assert!(!agent.is_gated());
}

#[test]
fn a_damaged_journal_does_not_keep_the_gate_shut_or_lose_the_prediction() {
    let agent = Agent::in_example();
    let journal = agent.world.write(agent.world.spar_home().join("store/events.redb"), "not a database");
    assert_eq!(agent.start(), "");
    assert_holds(&agent.spar("suggest-level --concept refunds"), &["level 1", "cannot be read"]);
    agent.spar("predict --q1 a --q2 b --q3 c");
    assert!(!agent.is_gated());
    assert_holds(&agent.world.spar_refused("stats"), &["events.redb", "backup"]);
    std::fs::remove_file(journal).unwrap();
    assert_eq!(agent.world.spar_json("stats")["totals"]["predictions"], 1);
}

#[test]
fn the_gate_names_a_command_that_runs_whatever_is_on_the_path() {
    let agent = Agent::in_example();
    let older = agent.world.script("spar", "exit 1");
    let denial = agent.write("a.js", "x").denial;
    agent.shell(denial.split('`').find(|code| code.ends_with("--trivial")).unwrap());
    assert!(!agent.is_gated());

    agent.spar("next");
    std::fs::remove_file(&older).unwrap();
    std::os::unix::fs::symlink(SPAR, older).unwrap();
    assert_holds(&agent.write("a.js", "x").denial, &["`spar mark "]);
}
