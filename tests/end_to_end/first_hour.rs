//! What a newcomer meets first: help, manual pages, colour, pipes and mistyped commands.

use crate::harness::{HOOK, SPOR, World, assert_holds, assert_lacks};

const ESCAPE: &str = "\u{1b}[";

#[test]
fn help_is_grouped_and_has_examples() {
    let world = World::new();
    let help = world.spor("--help");
    let outline = ["Set up:", "  install ", "Record:", "  add ", "Work with agents:", "Read:", "  search ", "Share:"];
    assert_holds(&help, &outline);
    assert_holds(&help, &["Look after the store:", "  doctor ", "Options:", "spor demo"]);
    assert_lacks(&help, &["supervise", ESCAPE]);
    assert_eq!((world.spor(""), world.spor("help")), (help.clone(), help));
    for asking in ["help add", "add -h", "capture --help"] {
        assert_holds(&world.spor(asking), &["--type", "Examples:", "spor add --type decision"]);
    }
}

#[test]
fn every_command_has_a_manual_page() {
    let world = World::new();
    world.spor("man pages/man1");
    let page = |name: &str| std::fs::read_to_string(world.cwd.join(format!("pages/man1/{name}.1"))).unwrap();
    assert_holds(&page("spor"), &[".TH spor 1", "spor\\-add(1)"]);
    assert_holds(&page("spor-add"), &[".SH OPTIONS", ".SH EXAMPLES", "spor add Cover"]);
    assert_holds(&page("spor-config-set"), &["spor config set"]);
    assert_holds(&page("spor-hook"), &["session\\-start"]);
    assert_holds(&page("spar-card"), &["layout"]);
    assert!(!world.cwd.join("pages/man1/spor-supervise.1").exists() && !world.home.exists());
}

#[test]
fn colour_is_off_in_pipes_and_under_no_color() {
    let world = World::new();
    world.write_node("task-a", "task", "Refund \u{1b}[5morders", "");
    let forced = world.with("CLICOLOR_FORCE", "1");
    for line in ["--help", "next", "search refund", "history task-a", "doctor", "get task-b"] {
        let printed = |world: &World| {
            let outcome = world.run(SPOR, line, "");
            outcome.stdout + &outcome.stderr
        };
        assert_holds(&printed(&forced), &[ESCAPE]);
        assert_lacks(&printed(&forced), &["\u{1b}[5m"]);
        assert_lacks(&printed(&world), &[ESCAPE]);
        assert_lacks(&printed(&forced.with("NO_COLOR", "1")), &[ESCAPE]);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let world = World::new();
    world.write_node("task-a", "task", "Refund orders", "");
    world.spor("drain");
    for line in ["--help", "help add", "next", "next --json", "log", "get task-a", "export", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = world.command(SPOR, line).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(0), "{line}");
        assert_lacks(&String::from_utf8_lossy(&output.stderr), &["error", "panic"]);
    }
}

#[test]
fn a_mistyped_command_gets_one_suggestion() {
    let world = World::new();
    for (typed, meant) in [("ad x", "add"), ("serach x", "search"), ("list", "query"), ("config lsit", "list")] {
        assert_holds(&world.refused(typed), &["unrecognized", &format!("did you mean '{meant}'?"), "spor help"]);
    }
}

#[test]
fn enabling_names_the_steps_that_are_left() {
    let world = World::new().repo("fresh");
    assert_holds(&world.run(SPOR, "enable", "").stderr, &["`spor install`", "`spor backfill`"]);
    assert_eq!(world.run(SPOR, "enable --quiet", "").stderr, "");
    world.spor("install claude");
    world.spor("add Something");
    assert_eq!(world.run(SPOR, "enable", "").stderr, "");
}

#[test]
fn a_hook_behind_a_symlink_finds_spor() {
    let world = World::new();
    let link = world.root.join("bin/spor-hook");
    std::os::unix::fs::symlink(HOOK, &link).unwrap();
    assert_holds(&world.run(link.to_str().unwrap(), "doctor", "").ok(), &["mode:", "local"]);
}

#[test]
fn the_hooks_of_the_npm_package_are_stale_until_an_upgrade_replaces_them() {
    let world = World::new();
    let command = |line: &str| serde_json::json!([{"type": "command", "command": line}]);
    let hooks = serde_json::json!({"version": 1, "hooks": {
        "sessionStart": command(r#"node "/npm/spor/bin/spor-hook.js" agents-md"#),
        "agentStop": command(r#"node "/npm/spor/bin/spor-hook.js" distill --host copilot"#),
        "postToolUse": command("node mine.js"),
    }});
    let file = world.write(world.root.join("user/.copilot/hooks/spor.json"), hooks.to_string());
    assert_holds(&world.spor("status"), &["Copilot", "STALE"]);
    world.spor("upgrade");
    let upgraded = std::fs::read_to_string(file).unwrap();
    assert_holds(&upgraded, &["spor-hook session-start", "node mine.js"]);
    assert_lacks(&(upgraded + &world.spor("status")), &["spor-hook.js", "STALE"]);
}

#[test]
fn the_demo_runs_the_loop_and_touches_nothing() {
    let world = World::new();
    let demo = world.with("TMPDIR", &world.root).run(SPOR, "demo", "");
    assert_lacks(&demo.stderr, &["spor install", "error", "warning"]);
    assert_holds(&demo.ok(), &["$ spor enable", "dec-smart-retries", "$ spor verify", "ok: "]);
    assert!(!world.home.exists());
}
