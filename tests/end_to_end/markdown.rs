//! `nodes/` as a working copy: hand edits, git, and homes that the reference wrote.

use std::fs;

use crate::harness::{SPOR, World, assert_holds, assert_lacks, column};

/// A home of markdown in git with no store, and two authors in its history.
fn home_with_history() -> World {
    let world = World::new();
    let home = world.in_home();
    home.git("init -q");
    home.write(".gitignore", "journal/\n");
    world.write_node("dec-a", "decision", "Old title", "");
    world.write_node("dec-gone", "decision", "Short lived", "");
    home.git("add -A");
    home.git("commit -qm 'First thoughts' --author 'First <first@example.com>' --date 2026-01-05T10:00:00Z");
    world.rewrite_node("dec-a", "Old title", "New title");
    fs::remove_file(world.node_path("dec-gone")).unwrap();
    home.git("commit -qam 'Second thoughts' --author 'Second <second@example.com>' --date 2026-02-05T10:00:00Z");
    world
}

#[test]
fn a_home_without_a_store_opens_as_it_is_with_its_history() {
    let world = home_with_history();
    let (files, head) = (world.node_files(), world.in_home().git("rev-parse HEAD"));
    let history = &world.json("history dec-a")["history"];
    assert_eq!(column(history, "actor_name"), ["Second", "First"]);
    assert_eq!(column(history, "date"), ["2026-02-05T10:00:00.000Z", "2026-01-05T10:00:00.000Z"]);
    assert_holds(&world.spor("history dec-gone"), &["Second thoughts", "First thoughts"]);
    assert_eq!(world.spor("query --ids"), "dec-a\n");
    world.spor("drain");
    assert_eq!((world.node_files(), world.in_home().git("rev-parse HEAD")), (files, head));
    assert_eq!(world.in_home().git("status --porcelain"), "");
}

#[test]
fn a_hand_edit_is_taken_in_before_a_write_and_keeps_its_bytes() {
    let world = World::new();
    world.spor("add --id task-a First");
    let by_hand = "\u{feff}---\r\nid: task-a\r\nType: Task \r\n# mine\r\ntitle: Fix: #12\r\nsummary: >-\r\n  two\r\n  lines\r\nowner: {team: a}\r\n---\r\nBody\r\n";
    world.write(world.node_path("task-a"), by_hand);
    world.spor("set-status task-a active");
    assert_eq!(world.node_file("task-a"), by_hand.replace("---\r\nBody", "status: active\r\n---\r\nBody"));
    assert_eq!(column(&world.json("history task-a")["history"], "via"), ["command", "file", "capture"]);
    assert_eq!(world.json("get task-a")["frontmatter"]["title"], "Fix: #12");
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_still_seen() {
    let world = World::new();
    let path = world.write_node("dec-a", "decision", "Use tabs", "");
    world.spor("drain");
    let modified = path.metadata().unwrap().modified().unwrap();
    world.rewrite_node("dec-a", "tabs", "spac");
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert_holds(&world.spor("query"), &["Use spac"]);
}

#[test]
fn a_broken_file_is_reported_and_left_alone_while_all_else_is_served() {
    let world = World::new();
    world.spor("add --id dec-a --type decision Good text");
    world.spor("drain");
    let conflicted = world.node_file("dec-a") + "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n";
    world.write(world.node_path("dec-a"), &conflicted);
    world.write(world.node_path("notes"), "just notes");
    world.write(world.node_path("latin"), b"---\nid: latin\ntitle: caf\xe9\n---\n");
    fs::create_dir(world.node_path("folder")).unwrap();

    world.spor("add --id task-b Another");
    let listed = world.run(SPOR, "query --ids", "");
    assert_holds(
        &listed.stderr,
        &["dec-a.md", "conflict markers", "folder.md", "latin.md", "UTF-8", "notes.md", "no frontmatter"],
    );
    assert_eq!(listed.ok(), "dec-a\ntask-b\n");
    assert_holds(&world.briefing(), &["Good text"]);
    assert_holds(&world.run(SPOR, "edit dec-a --title New", "").stderr, &["mend that file first"]);
    assert_holds(&world.run(SPOR, "add --id notes Clash", "").stderr, &["notes.md exists"]);
    world.spor("drain");
    assert_eq!(world.node_file("dec-a"), conflicted);
    assert_lacks(&world.in_home().git("show HEAD:nodes/dec-a.md"), &["<<<<<<<"]);
    assert_eq!(world.run(SPOR, "validate", "").code, Some(1));
}

#[test]
fn a_copy_of_a_file_never_displaces_the_node() {
    let world = World::new();
    world.spor("add --id task-a Original");
    world.write(world.node_path("task-a copy"), world.node_file("task-a").replace("Original", "Copy"));
    assert_holds(&world.run(SPOR, "query", "").stderr, &["duplicate id 'task-a'"]);
    assert_eq!(world.json("get task-a")["body"], "Original");
    fs::remove_file(world.node_path("task-a")).unwrap();
    assert_eq!(world.json("get task-a")["body"], "Copy");
}

#[test]
fn a_deleted_file_retires_its_node_until_it_returns() {
    let world = World::new();
    world.spor("add --id task-a First");
    world.spor("add --id task-b Second");
    let text = world.node_file("task-a");
    fs::remove_file(world.node_path("task-a")).unwrap();
    assert_holds(&world.refused("get task-a"), &["was removed"]);
    world.write(world.node_path("task-a"), &text);
    assert_eq!(world.spor("get task-a"), text);
}

#[test]
fn a_missing_or_empty_folder_is_written_again() {
    let world = World::new();
    world.spor("add --id task-a First");
    world.spor("drain");
    let files = world.node_files();
    fs::remove_dir_all(world.home.join("nodes")).unwrap();
    assert_eq!(world.spor("query --ids"), "task-a\n");
    assert_eq!(world.node_files(), files);
}

#[test]
fn a_pull_is_taken_in_under_its_author_and_not_before_git_has_finished() {
    let world = World::new();
    world.spor("add --id dec-a --type decision Ours");
    world.spor("drain");
    let home = world.in_home();
    world.at(&world.root).git("clone -q graph theirs");
    let theirs = world.with_home("theirs");
    theirs.rewrite_node("dec-a", "Ours", "Theirs");
    theirs.in_home().git("commit -qam Reword --author 'Other <other@example.com>'");

    home.git("fetch -q ../theirs main");
    home.git("merge -q --no-ff --no-commit FETCH_HEAD");
    assert_holds(&world.spor("drain"), &["waiting", "merge"]);
    assert_eq!(world.json("get dec-a")["body"], "Ours");
    home.git("commit -qm Merge");
    assert_eq!(world.json("get dec-a")["body"], "Theirs");
    assert_eq!(world.json("history dec-a")["history"][0]["actor_name"], "Other");
}

#[test]
fn an_edit_to_a_file_that_lags_is_merged_with_what_it_missed() {
    let world = World::new();
    world.spor("add --id task-a First");
    world.spor("drain");
    // While git is at work nothing is taken in, so the change below cannot reach the edited file.
    let lock = world.write(world.home.join(".git/index.lock"), "");
    world.rewrite_node("task-a", "\n\nFirst", "\n\nBy hand");
    world.spor("edit task-a --title Renamed");
    assert_lacks(&world.node_file("task-a"), &["Renamed"]);
    fs::remove_file(lock).unwrap();
    world.spor("drain");
    assert_holds(&world.node_file("task-a"), &["title: Renamed", "By hand"]);
}

#[test]
fn only_nodes_are_committed_and_never_in_a_code_repo() {
    let world = World::new();
    world.spor("config set token hush-hush");
    world.write(world.home.join("scratch.txt"), "mine");
    world.spor("add --id task-a First");
    world.spor("drain");
    assert_eq!(world.in_home().git("status --porcelain"), "?? scratch.txt\n");

    world.write(".spor", "repo: shop\ngraph: memory\n");
    world.spor("add --id task-b Second");
    world.spor("drain");
    assert_eq!(world.git("status --porcelain -uall memory"), "?? memory/nodes/task-b.md\n");
    assert_eq!(world.git("rev-list --count HEAD"), "1\n");
}

#[test]
fn a_files_mode_is_kept_on_disk_and_in_git() {
    let world = World::new();
    let path = world.write_node("task-a", "task", "First", "");
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    world.spor("priority task-a p1");
    world.spor("drain");
    assert_holds(&world.in_home().git("ls-tree HEAD nodes/"), &["100755"]);
    assert_eq!(world.in_home().git("status --porcelain"), "");
}
