//! `forget`: afterwards, no byte of the secret is left in the home.

use std::path::Path;

use serde_json::json;
use spor_projections::git::files_under;

use crate::harness::{SPOR, World, assert_holds, assert_lacks};
use crate::model::node_block;

/// Of no shape that the redaction gate knows.
pub const SECRET: &str = "plum7harbour";

/// The files that hold `text`, and "git" if any object does, reachable or not.
pub fn holders(world: &World, text: &str) -> Vec<String> {
    let holds = |path: &Path| std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text));
    let files = files_under(&world.home).into_iter().filter(|path| holds(path));
    let in_git = world.in_home().git("cat-file --batch-all-objects --batch").contains(text);
    files.map(|path| path.display().to_string()).chain(in_git.then(|| "git".to_owned())).collect()
}

#[track_caller]
fn assert_clean(world: &World) {
    world.assert_settles();
    assert_eq!(holders(world, SECRET), Vec::<String>::new());
}

fn with_a_leak() -> World {
    let world = World::new();
    world.spor("add --type decision --id dec-carts 'Carts expire after a week'");
    world.spor(&format!("add --type decision --id dec-door 'The staging door opens with {SECRET}'"));
    world.spor("drain");
    world
}

#[test]
fn a_captured_secret_goes_from_every_place_that_it_reached() {
    let world =
        World::new().with_model(&node_block("dec-door", "decision", &format!("Staging opens with {SECRET}"), ""));
    world.spor("add --type decision --id dec-carts 'Carts expire after a week'");
    world.spor(&format!("add 'the staging door is {SECRET} for now'"));
    world.spor("drain");
    for _ in 0..2 {
        world.spor("brief --save");
        world.spor("brief dec-door --save");
        world.spor("edit dec-door --body 'Ask the platform team.'");
        world.spor("drain");
    }
    let prose =
        format!("We agreed that staging is reached with {SECRET}, and that it must be changed monthly. ").repeat(8);
    let input = json!({"file_path": world.write("NOTES.md", &prose), "content": prose});
    world.hook("post-tool", json!({"session_id": "one", "tool_name": "Write", "tool_input": input}));
    world.spor("drain");
    world.hook("session-start", json!({"session_id": "two", "source": "startup"}));
    let home = world.in_home();
    home.write("store/errors.log", format!("an old error\nmodel: refused {SECRET}\n"));
    home.write("nodes/dec-door.md~", format!("half of {SECRET}"));
    std::fs::copy(world.home.join("store/events.redb"), world.home.join("store/events.damaged-1.redb")).unwrap();
    let (calls, served) = (world.json("cost"), world.json("why dec-carts")["served"].clone());
    assert!(holders(&world, SECRET).len() > 10);

    let done = world.json("forget dec-door --yes");
    assert_eq!((&done["briefings"], &done["text_survives_in"]), (&json!(["brief-shop"]), &json!([])));
    assert_clean(&world);
    assert_eq!(holders(&world, "dec-door"), Vec::<String>::new());
    assert_eq!(world.spor("query --ids"), "brief-shop\ndec-carts\n");
    assert_holds(&home.git("show HEAD:history/brief-shop.v1.md"), &["Carts expire"]);
    assert_holds(&world.briefing(), &["Carts expire"]);
    assert_holds(&std::fs::read_to_string(world.home.join("store/errors.log")).unwrap(), &["an old error"]);
    assert_eq!(world.json("cost"), calls);
    assert_eq!(world.json("why dec-carts")["served"].as_u64(), served.as_u64().map(|times| times + 1));
    assert_holds(&world.refused("get dec-door --at today"), &["was forgotten"]);
}

#[test]
fn git_keeps_its_branches_tags_stashes_and_staged_work() {
    let world = with_a_leak();
    let home = world.in_home();
    world.write_node("dec-other", "decision", "Another matter", "");
    home.git("add nodes");
    home.git(&format!("commit -q -m 'Note the matter, after {SECRET}'"));
    world.spor("drain");
    home.git(&format!("tag -a v1 -m 'Has {SECRET}'"));
    home.git("branch side");
    for stash in ["one", "two"] {
        home.write("notes.txt", stash);
        home.git("add notes.txt");
        home.git("stash -q");
    }
    home.git("gc -q");
    home.run("git", "hash-object -w --stdin", SECRET).ok();
    home.git("remote add origin ../elsewhere.git");
    home.git("update-ref refs/remotes/origin/main HEAD");
    home.write("staged.txt", "staged");
    home.git("add staged.txt");

    assert_holds(&world.spor("forget dec-door --yes"), &["forgot dec-door", "the remote origin"]);
    assert_eq!(home.git("status --porcelain"), "A  staged.txt\n");
    home.git("rm -qf staged.txt");
    assert_clean(&world);
    assert_eq!((home.git("show stash@{1}:notes.txt").as_str(), home.git("stash list").lines().count()), ("one", 2));
    assert_eq!(home.git("show v1:nodes/dec-other.md"), home.git("show side:nodes/dec-other.md"));
    for id in ["dec-carts", "dec-other"] {
        home.git(&format!("cat-file -e {}", world.json(&format!("history {id}"))["history"][0]["commit"]));
    }
}

#[test]
fn it_asks_first_and_names_what_it_leaves() {
    let world = with_a_leak();
    world.spor("edge dec-carts relates-to dec-door");
    world.spor(&format!("add --type task --id task-rotate 'Replace {SECRET}'"));
    let unanswered = world.run(SPOR, "forget dec-door", "");
    assert_eq!(unanswered.code, Some(1));
    assert_holds(&unanswered.stderr, &["nodes/dec-door.md", "git history", "nothing was forgotten", "--yes"]);
    assert_eq!(world.json("forget dec-door --dry-run")["nodes"], json!(["dec-door"]));
    assert_holds(&world.spor("get dec-door"), &[SECRET]);
    assert_holds(&world.refused("forget dec-dor --yes"), &["did you mean 'dec-door'?"]);

    let said = world.run(SPOR, "forget dec-door", "y\n").ok();
    assert_holds(&said, &["text stays in task-rotate", "id stays in dec-carts"]);
    world.spor("rm task-rotate");
    world.spor("forget task-rotate --yes");
    assert_clean(&world);
    assert_lacks(&world.spor("undo"), &["task-rotate"]);
}

#[test]
fn a_file_that_comes_back_stays_out_of_the_graph() {
    let world = with_a_leak();
    let text = world.node_file("dec-door");
    world.spor("forget dec-door --yes");
    world.write(world.node_path("dec-door"), text);
    world.in_home().git("add nodes");
    world.in_home().git("commit -q -m Pulled");
    let listed = world.run(SPOR, "query --ids", "");
    assert_holds(&listed.stderr, &["was forgotten"]);
    assert_eq!(listed.ok(), "dec-carts\n");

    world.spor("forget dec-door --yes");
    assert_clean(&world);
    world.spor("add --type decision --id dec-door 'Staging has a new key'");
    world.write_node("dec-door", "decision", "Edited by hand", "");
    assert_holds(&world.spor("get dec-door"), &["Edited by hand"]);
}

#[test]
fn a_distilled_node_takes_its_draft_and_its_model_text_along() {
    let world = World::new().with_model(&node_block("dec-door", "decision", &format!("Staging is {SECRET}"), ""));
    world.spor("config set distill.review true");
    world.end_session(
        "one",
        &["How do I get in?", &format!("Use {SECRET}, which everyone on the platform team has long known.")],
    );
    world.spor("review accept --all");
    world.spor("forget dec-door --yes");
    assert_clean(&world);
    assert_eq!((world.prompts().len(), world.json("review")["count"].as_u64()), (1, Some(0)));
}

#[test]
fn the_next_drain_finishes_after_a_crash() {
    let git = which::which("git").unwrap();
    for step in ["update-ref", "gc"] {
        let world = with_a_leak();
        let fatal = world.root.join("fatal");
        world.write(&fatal, "");
        std::fs::remove_file(world.root.join("bin/git")).unwrap();
        let die = format!("rm '{}' && kill -9 $PPID && exit 1", fatal.display());
        world.script("git", &format!("case \"$*\" in *' {step} '*) {die};; esac\nexec '{}' \"$@\"", git.display()));

        assert_eq!(world.run(SPOR, "forget dec-door --yes", "").code, None);
        assert_lacks(&world.briefing(), &[SECRET]);
        assert_clean(&world);
        assert_eq!(world.spor("query --ids"), "dec-carts\n");
    }
}
