//! Settings, the guide, and bad input.

use serde_json::{Value, json};

use crate::harness::{World, assert_holds};
use crate::install::tree;

#[test]
fn bad_input_gets_one_line_and_changes_nothing() {
    let world = World::sparring();
    world.spar("log --session s --concept a --model b --reality c");
    world.write("empty.md", "# No steps\n");
    let before =
        (tree(&world.spar_home().join("state")), tree(&world.cwd), world.spar("stats --json"), world.spar("setup"));
    let long = format!("predict --session t --q1 {}", "x".repeat(4_001));
    for (line, cause) in [
        ("statz", "'stats'"),
        ("stats --colour", "--colour"),
        ("predict --q1 a", "--session"),
        ("next --session ' '", "empty"),
        ("next --session t --cwd nowhere", "not a folder"),
        ("level --session t 4", "0, 1, 2 or 3"),
        ("level --session t -1", "0, 1, 2 or 3"),
        ("mark --session t", "--trivial"),
        ("suggest-level --session t --concept ''", "empty"),
        (&long, "4000 characters"),
        ("propose --session t --file a.js", "empty"),
        ("propose --session t --file . --text x", "folder"),
        ("log --session t --concept a --model b", "--reality"),
        ("log --session t --concept a --model b --reality ' '", "what is true"),
        ("log --session t --concept a --model b --reality c --kind oops", "typo-bug"),
        ("log --session t --concept a --model b --reality c --question 4", "1, 2 or 3"),
        ("review g-0001", "--ok"),
        ("review g-0001 --ok --nok", "--nok"),
        ("review g-0009 --ok", "no gap \"g-0009\""),
        ("focus a --clear", "--clear"),
        ("plan --from missing.md", "missing.md"),
        ("plan --from empty.md", "## Task"),
        ("plan --step ''", "empty"),
        ("plan --title Alone", "--step"),
        ("plan --cwd .. --step a", "not in a tracked project"),
        ("step done --session t", "no plan"),
        ("setup --project empty.md", "not a folder"),
        ("setup --project .. --remove", "not tracked"),
        ("activation never", "always"),
        ("guide nothing", "the-loop"),
        ("install vim", "claude-code"),
        ("emit empty.md", "not a folder"),
    ] {
        assert_holds(&world.spar_refused(line), &[cause]);
    }
    let after =
        (tree(&world.spar_home().join("state")), tree(&world.cwd), world.spar("stats --json"), world.spar("setup"));
    assert_eq!(after, before);
}

#[test]
fn setup_updates_a_project_and_keeps_what_it_does_not_know() {
    let world = World::new();
    let entry = json!({"path": format!("{}/", world.cwd.display()), "stack": ".NET", "note": "mine"});
    let file = world.write(
        world.spar_home().join("config.json"),
        json!({"mine": 1, "focusDays": -3, "projects": [entry]}).to_string(),
    );
    world.spar("setup --project ../shop --test-command 'dotnet test' --language nl");
    let config = world.at("src").spar_json("setup --stack C#");
    assert_eq!(config["projects"], json!([{"path": world.cwd, "stack": "C#", "testCommand": "dotnet test"}]));
    assert_eq!(config["focusDays"], 14);
    let written: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert_eq!((&written["mine"], &written["projects"][0]["note"]), (&json!(1), &json!("mine")));
    assert_eq!(std::fs::read_to_string(world.cwd.join(".gitignore")).unwrap(), ".spar/\n");
    assert_holds(&world.spar("suggest-level --session s"), &["in the language \"nl\""]);
    assert!(world.spar_json("setup --test-command ''")["projects"][0]["testCommand"].is_null());
}

#[test]
fn the_guide_prints_the_skill_that_is_installed() {
    let world = World::new();
    world.spar("install claude");
    let skill = std::fs::read_to_string(world.root.join("user/.claude/skills/spar/SKILL.md")).unwrap();
    let topics = world.spar_json("guide")["topics"].take();
    assert_eq!(topics.as_array().unwrap().len(), 9);
    for topic in topics.as_array().unwrap() {
        assert_holds(&skill, &[&world.spar(&format!("guide {topic}"))]);
    }
}
