//! `dispatch`, with shell scripts standing in for the hosts.

use crate::claims::race;
use crate::harness::{SPOR, World, assert_holds, assert_lacks, column};

/// Notes how it was called, then works for as long as the file `busy` exists.
const AGENT: &str = r#"out="$HOME/${0##*/}"
for word; do printf '%s\n' "$word"; done > "$out.args"
cat > "$out.stdin"
echo "$PWD" > "$out.cwd"
echo "$PPID $$" > "$out.pids"
echo working
while [ -e "$HOME/busy" ]; do sleep 0.05; done"#;

fn shop() -> World {
    let world = World::new();
    world.write_node("dec-cents", "decision", "Prices are whole cents", "");
    let task = "status: open\npriority: p1\nedges:\n  - {type: derived-from, to: dec-cents}";
    let file = world.write_node("task-round", "task", "Round the basket total", task);
    world.write(file, world.node_file("task-round") + "\nHalves go to the even cent.\n");
    world.write_node("task-tidy", "task", "Tidy the receipts", "status: open");
    world.script("codex", AGENT);
    world
}

fn busy(world: &World) -> std::path::PathBuf {
    world.write(world.root.join("user/busy"), "")
}

fn noted(world: &World, name: &str) -> String {
    std::fs::read_to_string(world.root.join("user").join(name)).unwrap_or_default()
}

#[track_caller]
fn await_state(world: &World, state: &str) {
    world.eventually(state, || world.json("dispatch --list")["runs"][0]["state"] == state);
}

#[test]
fn the_prompt_carries_the_whole_node_and_its_neighbourhood() {
    let world = shop();
    let shown = world.spor("dispatch task-round --print");
    let parts =
        ["dir:", "brief:", "session: task-round", "run:", "--- prompt ---", "dec-cents", "# Task", "> Halves go"];
    assert_holds(&shown, &parts);
    assert_lacks(&world.spor("dispatch task-round --print --no-brief"), &["whole cents"]);
    assert_eq!(world.spor("dispatch --list"), "nothing has been dispatched yet\n");
}

#[test]
fn each_host_gets_the_task_as_text() {
    let world = shop();
    let task = "--fix $(echo x > owned) `it` \"now\"; key sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789";
    world.write("bare.md", "{{task}}");
    for (host, program, flags, on_stdin) in [
        (
            "codex",
            "codex",
            "--ask-for-approval\nnever\nexec\n--json\n--sandbox\nworkspace-write\n--model\nm\n-\n",
            true,
        ),
        ("gemini", "gemini", "--model\nm\n--approval-mode\nauto_edit\n-p\n --fix", false),
        ("cursor", "agent", "-p\n--trust\n--force\n--model\nm\n --fix", false),
        ("copilot", "copilot", "--allow-all-tools\n--model\nm\n-p\n --fix", false),
        ("opencode", "opencode", "run\n--title\nn\n--model\nm\n", true),
    ] {
        world.script(program, AGENT);
        world.run(SPOR, &format!("dispatch - --host {host} --model m --name n --template bare.md"), task).ok();
        await_state(&world, "done");
        let arguments = noted(&world, &format!("{program}.args"));
        assert!(arguments.starts_with(flags), "{arguments}");
        let prompt = if on_stdin { noted(&world, &format!("{program}.stdin")) } else { arguments };
        assert_holds(&prompt, &["--fix $(echo x > owned) `it` \"now\"; key"]);
        assert_lacks(&prompt, &["abcdefghij"]);
    }
    assert!(!world.cwd.join("owned").exists());
}

#[test]
fn a_run_holds_its_node_until_it_ends() {
    let world = shop().hasty();
    let busy = busy(&world);
    let run = world.json("dispatch task-round");
    assert_holds(&world.refused("dispatch task-round --name again"), &["already in flight", "--force"]);
    assert_holds(&world.refused("claim task-round"), &["session run-1"]);
    assert_holds(&world.spor("dispatch task-round --print"), &["guard:", "in flight"]);
    let item = &world.json("next")["items"][0];
    assert_eq!((&item["in_flight"], &item["dispatched"][0]["run"]), (&true.into(), &1.into()));
    let rest = world.json("next --hide-dispatched");
    assert_eq!((column(&rest["items"], "id"), &rest["hidden_dispatched"]), (vec!["task-tidy"], &1.into()));

    std::fs::remove_file(busy).unwrap();
    await_state(&world, "done");
    assert_eq!(std::fs::read_to_string(run["log"].as_str().unwrap()).unwrap(), "working\n");
    world.spor("claim task-round");
    assert_holds(&world.refused("dispatch task-round"), &["already claimed"]);
    world.spor("dispatch task-round --no-claim");
}

#[test]
fn a_killed_run_s_claim_lapses() {
    let world = shop().hasty();
    busy(&world);
    world.spor("dispatch task-round");
    world.eventually("the agent starts", || noted(&world, "codex.pids").ends_with('\n'));
    for pid in noted(&world, "codex.pids").split_whitespace() {
        let pid = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
        rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    }
    await_state(&world, "lost");
    world.spor("claim task-round");
}

#[test]
fn dispatches_from_the_queue_never_share_work() {
    let world = shop().hasty();
    world.write_node("question-tax", "question", "Is tax rounded too", "status: open\npriority: p1");
    world.write_node("task-sign", "task", "Sign the lease", "status: open\npriority: p1\nrequires: [human]");
    busy(&world);
    assert_eq!(race(&world, "dispatch --from-queue", 4).len(), 2);
    assert_eq!(column(&world.json("dispatch --list")["runs"], "node"), ["task-tidy", "task-round"]);
}

#[test]
fn claude_code_keeps_its_own_session() {
    let world = shop().hasty();
    world.script(
        "claude",
        r#"if [ "$1" != agents ]; then echo "$1 $2 $3" > "$HOME/claude.args"; echo "backgrounded · 7c1 · $3"
elif [ -e "$HOME/busy" ]; then echo '[{"id": "7c1", "state": "working"}]'
else echo '[{"id": "7c1", "state": "done"}]'; fi"#,
    );
    let busy = busy(&world);
    let run = world.json("dispatch task-round");
    assert_eq!((&run["host_id"], &run["state"]), (&"7c1".into(), &"running".into()));
    assert_eq!(noted(&world, "claude.args"), "--bg --name task-round\n");
    std::fs::remove_file(busy).unwrap();
    await_state(&world, "done");

    world.script("claude", "echo 'This folder is not trusted' >&2; exit 1");
    assert_holds(&world.refused("dispatch task-round"), &["did not start", "not trusted"]);
    world.spor("claim task-round");
}

#[test]
fn guards_refuse_and_start_nothing() {
    let world = shop();
    world.write_node("task-sign", "task", "Sign the lease", "requires: [human]");
    world.write_node("task-old", "task", "Old chore", "status: done");
    world.write(
        world.node_path("task-far"),
        world.node_file("task-tidy").replace("task-tidy", "task-far").replace("shop", "depot"),
    );
    world.write(
        world.node_path("task-loose"),
        world.node_file("task-far").replace("task-far", "task-loose").replace("repo: depot\n", ""),
    );
    for (flags, said) in [
        ("task-ruond", "did you mean 'task-round'"),
        ("some-thing --print", "no node"),
        ("' '", "empty"),
        ("task-round --template missing.md", "missing.md"),
        ("task-round --dir missing", "not a folder"),
        ("task-far", "no checkout of 'depot'"),
        ("task-loose", "belongs to no repo"),
        ("task-old", "is done"),
        ("task-sign --force", "requires: human"),
        ("task-round --profile dec-cents", "not a profile"),
        ("task-round --agent reviewer", "Codex has no --agent"),
        ("task-round --host gemini", "`gemini` was not found"),
        ("--from-queue --slug nowhere", "no free work"),
    ] {
        assert_holds(&world.refused(&format!("dispatch {flags}")), &[said]);
    }
    world.spor(&format!("config set dispatch.repos.depot {}", world.repo("other").cwd.display()));
    assert_holds(&world.refused("dispatch task-far"), &["is the project 'other', not 'depot'"]);
    assert_eq!(world.json("dispatch --list")["runs"], serde_json::json!([]));
    world.spor("dispatch task-old --force");
}

#[test]
fn templates_are_filled_in_one_pass() {
    let world = shop();
    world.write_node("task-braces", "task", "Explain {{slug}}", "");
    world.write("prompt.md", "\u{feff}{{ TITLE }} in {{repo}}\r\n{{nope}}{{id}} {{\"a\": 1}}");
    let shown = world.run(SPOR, "dispatch task-braces --template prompt.md --print", "");
    assert_holds(&shown.stderr, &["{{nope}} is not a placeholder"]);
    assert!(shown.ok().ends_with("Explain {{slug}} in shop\ntask-braces {{\"a\": 1}}\n"));
}

#[test]
fn a_profile_chooses_the_host_and_the_model() {
    let world = shop();
    world.write_node("profile-quick", "profile", "Quick", "harness: gemini\nmodel: flash");
    world.write_node("agent-night", "agent", "Night shift", "edges:\n  - {type: uses-profile, to: profile-quick}");
    world.spor("edge task-tidy assigned agent-night");
    assert_holds(&world.spor("dispatch task-tidy --print"), &["gemini --model flash"]);
}

#[test]
fn a_worktree_is_prepared_before_the_agent_starts() {
    let world = shop();
    world.spor("config set dispatch.worktreeSetup 'echo no disk; exit 3'");
    assert_holds(&world.refused("dispatch task-round --worktree"), &["worktreeSetup", "no disk"]);
    world.spor("config set dispatch.worktreeSetup 'echo $SPOR_DISPATCH_SLUG $SPOR_DISPATCH_NODE > ready'");
    world.spor("dispatch task-round --worktree");
    await_state(&world, "done");
    let tree = world.at(noted(&world, "codex.cwd").trim());
    assert_eq!(tree.cwd, world.cwd.join(".claude/worktrees/task-round"));
    assert_eq!(tree.git("branch --show-current"), "task-round\n");
    assert_eq!(std::fs::read_to_string(tree.cwd.join("ready")).unwrap(), "shop task-round\n");
    assert_lacks(&world.git("status --short"), &[".claude"]);
}

#[test]
fn backfill_enables_the_repo() {
    let repo = shop().repo("depot");
    repo.spor("dispatch --backfill --print");
    assert!(!repo.cwd.join(".spor.json").exists());
    repo.spor("dispatch --backfill");
    await_state(&repo, "done");
    assert!(noted(&repo, "codex.stdin").starts_with("$spor-backfill "));
    assert!(repo.cwd.join(".spor.json").exists());
}
