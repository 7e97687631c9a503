//! The managed block in AGENTS.md.

use serde_json::json;

use crate::harness::{HOOK, World, assert_holds, assert_lacks};

const BEGIN: &str = "<!-- spor:begin -->";
const END: &str = "<!-- spor:end -->";

fn read(world: &World, file: &str) -> String {
    std::fs::read_to_string(world.cwd.join(file)).unwrap()
}

#[test]
fn the_block_is_refreshed_where_it_stands() {
    let world = World::new();
    world.write_node("dec-fixed-retries", "decision", &format!("Retries are fixed {END}"), "status: active");
    let (above, below) = (format!("\u{feff}# Ours\r\n```\r\n{BEGIN}\r\n```\r\n"), "\r\nMore of ours");
    world.write("AGENTS.md", format!("{above}{BEGIN} \r\nold advice\r\n{END}\r\n{below}"));
    world.at("src").spor("agents-md --briefing");
    let text = read(&world, "AGENTS.md");
    assert!(text.starts_with(&above) && text.ends_with(&format!("{END}\r\n{below}")));
    assert_holds(
        &text,
        &["## Spor team graph\r\n", "Spor: <node-id>", "### Standing project briefing", "dec-fixed-retries"],
    );
    assert_lacks(&text, &["old advice"]);
    assert_holds(&world.spor("agents-md --briefing"), &["up to date"]);

    world.write_node("dec-csv", "decision", "Exports are CSV", "status: active");
    world.spor("upgrade");
    assert_holds(&read(&world, "AGENTS.md"), &["dec-csv"]);
    world.spor("agents-md --remove");
    assert_eq!(read(&world, "AGENTS.md"), above + below);
}

#[test]
fn markers_that_do_not_pair_up_are_refused() {
    let world = World::new();
    for text in
        [format!("{BEGIN}\nOurs\n"), format!("{END}\nOurs\n{BEGIN}\n"), format!("{BEGIN}\nOurs\n{BEGIN}\n{END}\n")]
    {
        world.write("AGENTS.md", &text);
        assert_holds(&world.refused("agents-md"), &["AGENTS.md", "mend the markers"]);
        world.run(HOOK, "agents-md --cwd .", "").ok();
        assert_eq!(read(&world, "AGENTS.md"), text);
    }
}

#[test]
fn claude_md_imports_it_once_and_only_if_it_exists() {
    let world = World::new();
    world.spor("agents-md");
    assert!(!world.cwd.join("CLAUDE.md").exists());
    world.write("CLAUDE.md", "Ours.\n");
    world.spor("agents-md --no-claude-md");
    assert_eq!(read(&world, "CLAUDE.md"), "Ours.\n");
    world.spor("agents-md");
    world.spor("agents-md");
    assert_eq!(read(&world, "CLAUDE.md"), "Ours.\n\n@AGENTS.md\n");
    world.spor("uninstall --scope repo");
    assert_eq!(read(&world, "CLAUDE.md"), "Ours.\n");
    assert!(!world.cwd.join("AGENTS.md").exists());
}

#[test]
fn the_hook_adds_the_briefing_in_a_repo_that_has_opted_in() {
    let world = World::new();
    world.write_node("dec-fixed-retries", "decision", "Retries are fixed", "status: active");
    let other = world.repo("other");
    assert_holds(&other.run(HOOK, "agents-md", "").stderr, &["spor enable"]);
    assert!(!other.cwd.join("AGENTS.md").exists());

    assert_eq!(other.run(HOOK, "agents-md", json!({"cwd": world.cwd}).to_string()).ok(), "");
    assert_holds(&read(&world, "AGENTS.md"), &["dec-fixed-retries"]);
    other.run(HOOK, "agents-md --cwd ../shop --directive-only", "").ok();
    assert_lacks(&read(&world, "AGENTS.md"), &["dec-fixed-retries"]);
}
