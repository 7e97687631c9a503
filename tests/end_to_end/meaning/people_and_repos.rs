//! `person` and `repos`.

use serde_json::json;

use crate::harness::{World, assert_holds, assert_lacks};

#[test]
fn a_person_is_made_from_the_git_identity_once() {
    let world = World::new();
    let me = world.json("person create");
    assert_eq!(
        [&me["name"], &me["email"], &me["created"]],
        [&json!("Tester"), &json!("tester@example.com"), &json!(true)]
    );
    let again = world.json("person create Other --email TESTER@example.com");
    assert_eq!((&again["id"], &again["created"]), (&me["id"], &json!(false)));
    world.spor("person create Second Tester --email second@example.com --id person-second");
    assert_holds(&world.spor("person list"), &["tester@example.com", "(you)", "Second Tester"]);
    assert_eq!(
        world.json("person")[1],
        json!({"id": "person-second", "name": "Second Tester", "email": "second@example.com", "you": false})
    );
}

#[test]
fn a_person_needs_a_name_an_address_and_a_proper_id() {
    let world = World::new();
    assert_holds(&world.refused("person create --email other@example.com"), &["needs a name"]);
    assert_holds(&world.refused("person create X --email nowhere"), &["not an e-mail address"]);
    assert_holds(&world.refused("person create --id me"), &["person-me"]);
    world.refused("person create --id person-../x");
    world.write(world.root.join("user/.gitconfig"), "");
    assert_holds(&world.refused("person create"), &["--email"]);
    assert!(world.node_files().is_empty());
}

#[test]
fn a_slug_is_mapped_to_a_folder_and_forgotten() {
    let world = World::new();
    let api = world.repo("the api").cwd;
    world.spor("repos set api '../the api'");
    assert_eq!(std::fs::canonicalize(world.json("repos list")["api"].as_str().unwrap()).unwrap(), api);
    assert_holds(&world.spor("repos"), &["api\t/"]);
    world.refused("repos add web ../nowhere");
    world.refused("repos add 'No Slug' .");
    world.spor("repos rm api");
    assert_holds(&world.refused("repos rm api"), &["no folder"]);
}

#[test]
fn tagging_a_repo_turns_its_norms_on() {
    let world = World::new();
    world.write_node("norm-clippy", "norm", "Run clippy", "applies_to_tags: [rust]");
    assert_lacks(&world.spor("brief"), &["norm-clippy"]);
    assert_eq!(world.spor("repos tag shop Rust web,rust"), "tags set: repo-shop -> [rust, web]\n");
    assert_holds(&world.briefing(), &["norm-clippy"]);
    world.spor("repos untag repo-shop RUST");
    assert_eq!(world.json("repos tags"), json!([{"id": "repo-shop", "slugs": ["shop"], "tags": ["web"]}]));
    assert_lacks(&world.briefing(), &["norm-clippy"]);
    world.spor("repos untag shop");
    assert_eq!(world.spor("repos tag shop"), "repo-shop: []\n");
    assert_holds(&world.refused("repos tag shpo rust"), &["no repo goes by 'shpo'"]);
    assert_holds(&world.refused("repos tag shop 'two words'"), &["cannot be a tag"]);
}
