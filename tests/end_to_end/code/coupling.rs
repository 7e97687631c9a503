use serde_json::{Value, json};

use super::edit;
use crate::harness::{SPOR, World, assert_holds, assert_lacks, column};

fn world_with_norm(fields: &str) -> World {
    let world = World::new();
    world.commit_all("Opt in");
    world.write_node("norm-api", "norm", "The API and its docs move together", fields);
    world
}

fn api_world() -> World {
    world_with_norm("couples_when: [src/api/**]\ncouples_also: [API.md, web:src/client.ts]")
}

#[test]
fn each_set_of_changes_is_held_against_the_norms() {
    let world = api_world();
    world.write("src/api/orders.rs", "a");
    let report = world.json("check");
    let finding = json!({"kind": "untouched", "norm": "norm-api", "title": "The API and its docs move together",
        "triggered": ["src/api/orders.rs"], "cross_repo": ["web:src/client.ts"], "untouched": ["API.md"]});
    let expected = json!({"project": "shop", "changed": ["src/api/orders.rs"], "checked": 1, "findings": [finding],
        "reminders": [], "strict": false});
    assert_eq!(report, expected);
    let strict = world.run(SPOR, "check --strict", "");
    assert_eq!(strict.code, Some(1));
    assert_holds(&strict.stdout, &["1 finding", "norm-api", "untouched: API.md", "web:src/client.ts"]);

    assert_eq!(world.json("check --staged")["changed"], json!([]));
    world.commit_all("Add orders");
    assert_eq!(world.json("check --range HEAD~1..HEAD"), expected);
    assert_eq!(world.at("src").json("check --files api/orders.rs"), expected);
    let met = world.json("check --strict --files src/api/orders.rs API.md");
    assert_eq!((&met["findings"], column(&met["reminders"], "norm")), (&json!([]), vec!["norm-api"]));
    let elsewhere = world.with_home("none");
    assert_eq!(elsewhere.json("check --nodes ../graph/nodes --files src/api/orders.rs"), expected);
}

#[test]
fn bad_arguments_are_refused() {
    let world = api_world();
    assert_holds(&world.refused("check --range nope..HEAD"), &["nope", "not a commit"]);
    assert_holds(&world.refused("check --files ../other"), &["outside this repository"]);
    assert_holds(&world.refused("check --staged --files a"), &["--staged"]);
    assert_holds(&world.at("../plain").refused("check"), &["not a git repository"]);
}

#[test]
fn a_norm_binds_its_own_repo_unless_an_entry_names_another() {
    let world = world_with_norm("couples_when: [src/**, repo-web:api/*.ts]\ncouples_also: [web:README.md]");
    let web = world.repo("web");
    assert_eq!(web.json("check --files src/a.rs")["findings"], json!([]));
    assert_eq!(web.json("check --files api/a.ts")["findings"][0]["untouched"], json!(["web:README.md"]));
    assert_eq!(world.json("check --files api/a.ts")["reminders"], json!([]));
    world.spor("set-status norm-api superseded");
    assert_eq!(web.json("check --files api/a.ts")["checked"], 0);
}

#[test]
fn symlinks_and_aliases_lead_to_the_same_file() {
    let world = api_world();
    world.write(".spor.json", r#"{"enabled": true, "coupling": {"aliases": {"vendor/api": "src/api"}}}"#);
    world.write("src/api/a.rs", "a");
    std::os::unix::fs::symlink("src/api", world.cwd.join("linked")).unwrap();
    for file in ["linked/a.rs", "linked/new/b.rs", "vendor/api/a.rs"] {
        assert_eq!(world.json(&format!("check --files {file}"))["findings"][0]["triggered"], json!([file]));
        assert_holds(&edit(&world, file, file), &["norm-api"]);
    }
    std::os::unix::fs::symlink(&world.cwd, world.root.join("door")).unwrap();
    assert_holds(&edit(&world.at(world.root.join("door")), "s", "src/api/a.rs"), &["norm-api"]);
}

#[test]
fn values_are_compared_in_the_version_that_is_checked() {
    let world = world_with_norm(
        "couples_when: [.nvmrc]\ncouples_also: [Dockerfile]\n\
         couples_value_a: .nvmrc#^v?(\\d+)$\ncouples_value_b: Dockerfile#(?<=node:)\\d+",
    );
    let finding = |flags: &str| world.json(&format!("check {flags}"))["findings"][0].clone();
    world.write(".nvmrc", "\u{feff}v22\r\n");
    assert_holds(&finding("").to_string(), &["value-unverifiable", "unreadable", "Dockerfile"]);
    world.write("Dockerfile", "FROM node:20\n");
    world.git("add -A");
    world.write("Dockerfile", "FROM node:22\n");
    assert_eq!(finding(""), Value::Null);
    let staged = finding("--staged");
    assert_eq!(staged["kind"], "value-disagreement");
    assert_eq!(
        [&staged["a"], &staged["b"]],
        [&json!({"file": ".nvmrc", "value": "22"}), &json!({"file": "Dockerfile", "value": "20"})]
    );
    assert_eq!(finding("--files .nvmrc"), Value::Null, "values that agree need no change");

    world.write(".nvmrc", "a".repeat(64) + "!");
    for pattern in ["(", "^(a+)+$"] {
        world.spor(&format!("edit norm-api --set 'couples_value_a=.nvmrc#{pattern}'"));
        assert_eq!(finding("--files .nvmrc")["reason"], "malformed");
    }
}

#[test]
fn an_edit_gets_each_reminder_once_a_session() {
    let world = api_world();
    world.spor("drain");
    assert_eq!(edit(&world, "one", "src/other.rs"), "");
    assert_holds(&edit(&world, "one", "src/api/a.rs"), &["norm-api", "src/api/a.rs", "API.md, web:src/client.ts"]);
    assert_eq!(edit(&world, "one", "src/api/b.rs"), "");
    assert_lacks(&edit(&world.with("SPOR_COUPLING_NUDGE", "0"), "two", "src/api/a.rs"), &["norm-api"]);
    assert_holds(&edit(&world, "two", "src/api/a.rs"), &["norm-api"]);
}
