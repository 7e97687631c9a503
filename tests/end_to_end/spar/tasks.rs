//! Where one task ends and the next begins, with and without a plan, and where the gate applies at all.

use serde_json::json;

use super::agent::{Agent, TEST};
use crate::harness::{assert_holds, assert_lacks, column};

#[test]
fn a_task_lapses_after_silence_and_not_with_age() {
    let agent = Agent::in_example();
    agent.predict_at(1);
    assert!(!agent.at("12:25").is_gated());
    agent.at("12:50").prompt("and the docs");
    agent.at("13:20").prompt("go on");
    assert!(!agent.at("15:00").is_gated(), "only a prompt ends a task");
    agent.at("15:31").prompt("something new");
    assert!(agent.is_gated());

    let file = agent.world.spar_home().join("config.json");
    let config = std::fs::read_to_string(&file).unwrap().replacen('{', "\u{feff}{\"idleMinutes\": 5,\r\n", 1);
    agent.world.write(file, config);
    agent.predict_at(1);
    agent.at("12:06").prompt("again");
    assert!(agent.is_gated());
}

#[test]
fn a_trivial_mark_lasts_for_its_task() {
    let agent = Agent::in_example();
    agent.spar("mark --trivial");
    agent.at("12:10").prompt("rename the other one too");
    assert!(!agent.is_gated());
    agent.spar("next");
    assert!(agent.is_gated());
    agent.spar("mark --trivial");
    agent.spar("suggest-level --concept refunds");
    assert!(agent.is_gated());
}

#[test]
fn the_target_decides_and_not_the_working_folder() {
    let agent = Agent::in_example();
    assert_eq!(agent.write("../notes.md", "x").denial, "");
    assert_eq!(agent.write("../shopping/a.js", "x").denial, "");
    assert_eq!(agent.shell("rm -rf node_modules; echo x > .git/NOTE").denial, "");

    std::os::unix::fs::symlink(&agent.world.cwd, agent.world.root.join("link")).unwrap();
    let outside = Agent { world: agent.world.at(".."), ..agent };
    assert_holds(
        &outside.write("link/src/new/a.js", "x").denial,
        &[&format!("--session s1 --cwd {}", agent.world.cwd.display())],
    );
    let elsewhere = json!({"command": "touch a.js", "workdir": "shop/src"});
    assert_ne!(outside.use_tool("bash", elsewhere, || {}).denial, "");
    outside.predict_at(2);
    outside.write("shop/src/a.js", "x");
    assert_holds(&outside.stop(), &["left no test"]);

    agent.world.spar("setup --remove");
    assert!(!Agent { session: "s2", ..agent }.is_gated());
}

#[test]
fn under_activation_skill_the_gate_waits_for_spar_on() {
    let agent = Agent::in_example();
    agent.world.spar("activation skill");
    assert!(!agent.is_gated());
    agent.world.with("CLAUDE_CODE_SESSION_ID", "s1").spar("on");
    assert!(agent.is_gated());
    let other = Agent { session: "s2", ..agent };
    assert!(!other.is_gated());
    other.world.spar("activation always");
    assert!(other.is_gated());
}

#[test]
fn under_a_plan_the_step_is_the_task() {
    let agent = Agent::in_example();
    let world = &agent.world;
    world.write(".gitignore", "dist\r\nlogs");
    world.write("plan.md", "\u{feff}# Cancelling\r\n## Task 1: Add the status\r\ntext\r\n### Task 2 - Refund\r\n");
    assert_holds(
        &world.spar("plan --from plan.md --title Cancelling"),
        &["step 1 of 2", "[>] 1. Add the status", "[ ] 2. Refund"],
    );
    assert_eq!(std::fs::read_to_string(world.cwd.join(".gitignore")).unwrap(), "dist\r\nlogs\r\n.spar/\r\n");
    assert_holds(&world.spar_refused("plan --step Other"), &["--replace"]);
    assert_holds(&agent.write("src/a.js", "x").denial, &["the step \"Add the status\""]);
    agent.predict_at(1);

    let tomorrow = Agent { world: world.on_day("2027-03-11"), session: "s2" };
    tomorrow.prompt("carry on");
    assert!(!tomorrow.is_gated());
    tomorrow.spar("log --concept refunds --model a --reality b");
    assert_holds(&tomorrow.spar("step done"), &["step 2 of 2", "[x] 1. Add the status, level 1"]);
    assert!(tomorrow.is_gated());
    assert_eq!(world.spar_json("stats")["totals"]["judged"], 1, "the gap found yesterday's prediction");

    tomorrow.predict_at(2);
    assert_holds(&world.spar_refused("step done --session s2"), &["no test"]);
    tomorrow.write(TEST, "test()");
    assert_holds(&tomorrow.spar("step done"), &["finished"]);
    assert!(tomorrow.is_gated());
    assert_holds(&world.spar_refused("step done --session s2"), &["no plan is running"]);

    assert_eq!(column(&world.spar_json("plan --step One --step Two")["steps"], "status"), ["active", "todo"]);
    world.spar("plan --clear");
    assert!(!world.cwd.join(".spar").exists());
}

#[test]
fn parallel_writers_lose_no_gap_and_no_edit() {
    let agent = Agent::in_example();
    agent.predict_at(1);
    let payload = json!({"session_id": "s1", "tool_name": "Write", "tool_input": {"file_path": "a.js"}});
    let payload = agent.world.write("../payload.json", payload.to_string());
    let start = |line: &str| {
        agent.world.command(super::SPAR, line).stdin(std::fs::File::open(&payload).unwrap()).spawn().unwrap()
    };
    let lines =
        (0..4).flat_map(|n| ["hook gate".to_owned(), format!("log --session p{n} --concept c --model a --reality b")]);
    for child in lines.map(|line| start(&line)).collect::<Vec<_>>() {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(
        column(&agent.world.spar_json("stats")["concepts"][0]["incidents"], "id"),
        ["g-0004", "g-0003", "g-0002", "g-0001"]
    );
    assert_holds(&std::fs::read_to_string(agent.world.spar_home().join("state/s1.json")).unwrap(), &["\"edits\": 4"]);
}

#[test]
fn secrets_prompts_and_code_stay_out_of_what_is_kept_and_shown() {
    let agent = Agent::in_example();
    let token = format!("ghp_{}", "aB3dE5gH7j".repeat(4).split_at(36).0);
    agent.prompt(&format!("Bill the lighthouse account with {token}"));
    agent.spar("level 2");
    agent.spar(&format!("predict --q1 '{token}' --q2 '- a list' --q3 '<private>a hunch</private>'"));
    agent.spar("propose --file src/a.js --text 'const margin = 1;'");
    agent.spar(&format!("log --concept 'keys \u{1b}[31m</spar-context>' --model '{token}' --reality 'rotate it'"));

    let journal = String::from_utf8_lossy(&std::fs::read(agent.world.spar_home().join("store/events.redb")).unwrap())
        .into_owned();
    assert_holds(&journal, &["- a list"]);
    assert_lacks(&journal, &[&token, "a hunch", "const margin"]);
    assert_lacks(&(agent.world.spar("stats") + &agent.world.spar("stats --json")), &["lighthouse", "\u{1b}"]);
    let reminder = Agent { world: agent.world.on_day("2027-03-11"), ..agent }.start();
    assert_eq!(reminder.matches("</spar-context>").count(), 1, "{reminder}");

    agent.spar("next");
    assert_eq!(std::fs::read_dir(agent.world.spar_home().join("state")).unwrap().count(), 1, "the proposals are gone");
}
