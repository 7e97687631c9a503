//! Commands that change the graph, and the bad input that they refuse.

use serde_json::json;

use crate::harness::{SPOR, World, assert_holds, assert_lacks, column};

#[test]
fn the_first_write_makes_the_home_and_lands_in_git() {
    let world = World::new();
    let said = world.spor("add Rotate the signing keys: all of them --needed-by '1 April 2027'");
    assert_eq!(
        said,
        format!("added task-rotate-the-signing-keys-all-of-them (task) to {}/nodes\n", world.home.display())
    );
    assert_eq!(
        world.node_file("task-rotate-the-signing-keys-all-of-them"),
        "---\nid: task-rotate-the-signing-keys-all-of-them\ntype: task\nrepo: shop\n\
         title: \"Rotate the signing keys: all of them\"\nsummary: \"Rotate the signing keys: all of them\"\n\
         needed_by: 2027-04-01\ndate: 2027-03-10\n---\n\nRotate the signing keys: all of them\n"
    );
    world.spor("drain");
    let home = world.in_home();
    assert_eq!(home.git("status --porcelain"), "");
    assert_eq!(home.git("log '--format=%an %s'"), "Tester add task-rotate-the-signing-keys-all-of-them\n");
    assert_eq!(home.git("ls-files"), ".gitignore\nnodes/task-rotate-the-signing-keys-all-of-them.md\n");
    home.git("fsck --strict");
}

#[test]
fn reading_or_a_refusal_makes_no_home() {
    let world = World::new();
    for line in ["next", "query", "brief", "search keys", "log", "status", "validate", "verify", "drain", "changes"] {
        world.spor(line);
    }
    world.refused("add x --type tsak");
    world.refused("get task-x");
    assert!(!world.home.join("store").exists() && !world.home.join("nodes").exists());
}

#[test]
fn bad_input_gets_one_line_and_changes_nothing() {
    let world = World::new();
    world.spor("add --id task-a First");
    world.spor("add --id task-b Second --blocks task-a");
    world.spor("add --id dec-a --type decision Old");
    world.spor("supersede dec-a --id dec-b New");
    let (files, events) = (world.node_files(), world.events("--stream graph"));
    for (line, cause) in [
        ("add x --type tsak", "did you mean 'task'?"),
        ("add x --projcet shop", "'--project'"),
        ("add ' '", "no text"),
        ("add x --id ../evil", "cannot be an id"),
        ("add x --id task-a", "exists"),
        ("add x --blocks task-z", "no node 'task-z'"),
        ("add x --needed-by 03/04/2027", "day or the month"),
        ("ask '{{question}}'", "placeholder"),
        ("set-status task-a activ", "did you mean 'active'?"),
        ("set-status task-a done", "spor resolve task-a"),
        ("priority task-a urgent", "p1, p2, p3"),
        ("edge task-a blokcs task-b", "did you mean 'blocks'?"),
        ("edge task-a relates-to task-a", "itself"),
        ("edge task-a blocks task-b", "cycle"),
        ("edge task-b blocked-by task-a", "cycle"),
        ("edge dec-a supersedes dec-b", "cycle"),
        ("edge task-a mentions task-b --remove", "no edge"),
        ("supersede dec-a Again", "supersede dec-b instead"),
        ("resolve dec-b Done", "not open work"),
        ("correct dec-c Wrong", "no node 'dec-c'"),
        ("correct global", "needs guidance"),
        ("correct global --pin nothing-here", "no node"),
        ("edit task-a --title New --revision 0000", "stale revision"),
        ("edit task-a --set id=task-c", "not a field"),
        ("edit task-a --unset title", "missing title"),
        ("get ../../etc/passwd", "is a path"),
        ("get taks-a", "did you mean 'task-a'?"),
        ("rm task-a task-z", "no node 'task-z'"),
        ("brief task-z", "no node"),
        ("query --type decisoin", "did you mean 'decision'?"),
        ("nxet", "'next'"),
    ] {
        assert_holds(&world.refused(line), &[cause]);
    }
    assert_eq!((world.node_files(), world.events("--stream graph")), (files, events));
}

#[test]
fn piped_text_is_refused_for_what_is_wrong_with_it() {
    let world = World::new();
    assert_holds(&world.run(SPOR, "add -", b"caf\xe9").refusal(), &["not UTF-8", "save it as UTF-8"]);
    // The limit falls inside a character.
    assert_holds(&world.run(SPOR, "add -", "é".repeat(1 << 20)).refusal(), &["MiB"]);
}

#[test]
fn ids_are_unique_in_any_script_and_text_is_never_a_flag() {
    let world = World::new();
    let add = |text: &str| world.json(&format!("add '{text}'"))["id"].as_str().unwrap().to_owned();
    assert_eq!([add("Same words"), add("Same words")], ["task-same-words", "task-same-words-2"]);
    assert_eq!([add("缓存失效"), add("!!!")], ["task-huan-cun-shi-xiao", "task-2027-03-10"]);
    assert_eq!(world.json(&format!("get {}", add("--force is a trap")))["body"], "--force is a trap");
}

#[test]
fn an_inverse_edge_is_stored_on_the_other_node_and_removed_by_either_name() {
    let world = World::new();
    world.spor("add --id task-a First");
    world.spor("add --id task-b Second");
    let before = world.node_files();
    assert_eq!(
        world.spor("edge task-a blocked-by task-b"),
        "edge added: task-a -[blocked-by]-> task-b (stored on task-b)\n"
    );
    assert_holds(&world.spor("edge task-b blocks task-a"), &["already present"]);
    assert_eq!(
        world.json("get task-a")["edges"],
        json!({"outbound": [], "inbound": [{"from": "task-b", "type": "blocks"}]})
    );
    assert_eq!(world.json("query --edges"), json!([{"from": "task-b", "type": "blocks", "to": "task-a"}]));
    world.spor("edge task-a blocked-by task-b --remove");
    assert_eq!(world.node_files(), before);
}

#[test]
fn resolving_closes_work_and_frees_what_it_blocked() {
    let world = World::new();
    world.spor("add --id task-ship Ship");
    world.spor("add --id issue-bug --type issue Bug --blocks task-ship");
    assert_eq!(column(&world.json("next")["items"], "id"), ["issue-bug"]);
    world.spor("resolve issue-bug Fixed by an idempotency key");
    assert_eq!(world.json("get issue-bug")["frontmatter"]["status"], "resolved");
    assert_eq!(column(&world.json("next")["items"], "id"), ["task-ship"]);
}

#[test]
fn an_update_must_name_the_current_revision() {
    let world = World::new();
    let text =
        |title: &str| format!("---\nid: dec-a\ntype: decision\ntitle: {title}\nsummary: s\ndate: 2027-01-01\n---\n");
    let put = |flags: &str, title: &str| world.run(SPOR, &format!("put-node {flags}"), text(title));
    put("", "one").ok();
    let revision = world.json("get dec-a")["revision"].as_str().unwrap().to_owned();
    assert_eq!(world.in_home().git("hash-object nodes/dec-a.md").trim(), revision);
    assert_holds(&put("", "two").refusal(), &["exists"]);
    assert_holds(&put("--if-exists skip", "two").ok(), &["skipped"]);
    assert_holds(&put("--if-exists update", "two").refusal(), &["needs --revision"]);
    let update = format!("--if-exists update --revision {revision}");
    put(&update, "two").ok();
    assert_holds(&put(&update, "three").refusal(), &["stale revision"]);
    assert_eq!(world.node_file("dec-a"), text("two"));
}

#[test]
fn the_editor_works_on_a_copy_that_is_checked() {
    let world = World::new();
    world.spor("add --id task-a Typo hree");
    let editor = |script: &str| {
        world.with("EDITOR", world.script("editor", &format!("text=$(sed '{script}' \"$1\"); echo \"$text\" > \"$1\"")))
    };
    editor("s/hree/here/").spor("edit task-a");
    let refusal = editor("s/type: task/type: tsak/").with("TMPDIR", &world.root).refused("edit task-a");
    assert_holds(&refusal, &["your text is kept", "unknown type"]);
    assert_holds(&world.node_file("task-a"), &["type: task", "Typo here"]);
}

#[test]
fn history_and_changes_tell_what_happened() {
    let world = World::new();
    world.spor("add --id task-a First");
    let later = world.with("SPOR_NOW", "2027-03-12T09:00:00Z");
    later.spor("add --id task-b Second");
    later.spor("priority task-a p1");
    later.spor("rm task-b");
    let history = world.json("history task-a");
    assert_eq!(column(&history["history"], "message"), ["change task-a: priority p1", "add task-a"]);
    let [newest, oldest] = column(&history["history"], "short")[..] else { panic!("{history}") };
    assert_holds(&world.spor(&format!("history task-a {newest}")), &["+priority: p1"]);
    assert_lacks(&world.spor(&format!("history task-a {oldest} --content")), &["priority"]);
    assert_eq!(world.json(&format!("show {newest}"))["body"]["base"], history["history"][1]["sha"]);
    assert_eq!(column(&world.json("changes --since 2027-03-11")["changes"], "change"), ["D", "M"]);
    assert_eq!(column(&world.json(&format!("changes --since {newest}"))["changes"], "title"), ["Second"]);
}

#[test]
fn a_terminal_is_shown_text_and_never_escapes() {
    let world = World::new();
    world.write_node("task-a", "task", "Red \u{1b}[31m alert", "");
    for line in ["query", "next", "brief", "brief task-a", "search alert", "changes"] {
        let shown = world.spor(line);
        assert_holds(&shown, &["alert"]);
        assert_lacks(&shown, &["\u{1b}"]);
    }
}

#[test]
fn only_the_edge_that_closes_a_cycle_is_refused_and_only_its_nodes_are_reported() {
    let world = World::new();
    for (id, to) in [("task-a", "task-b"), ("task-b", "task-a"), ("task-c", "task-d"), ("task-d", "task-e")] {
        world.write_node(id, "task", id, &format!("edges:\n  - {{type: blocks, to: {to}}}"));
    }
    world.write_node("task-e", "task", "Last", "");
    world.spor("edge task-a blocks task-c");
    assert!(world.refused("edge task-e blocks task-c").contains("would close a cycle"));
    let report = world.spor("validate");
    let in_cycle: Vec<&str> = report.lines().filter(|line| line.contains("cycle")).collect();
    assert!(matches!(in_cycle[..], [a, b] if a.contains("task-a.md") && b.contains("task-b.md")), "{report}");
}

#[test]
fn the_first_write_has_the_author_that_git_would_give_it() {
    let world = World::new().with("GIT_AUTHOR_NAME", "Override");
    world.spor("add --id task-a First");
    assert_eq!(world.events("--node task-a")[0]["actor"], "Override <tester@example.com>");
}
