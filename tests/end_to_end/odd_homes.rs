//! Homes in an awkward state: read-only, behind a symlink, or with git left somewhere unusual.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::harness::{SPOR, World, assert_holds};

/// A home with `task-a` committed.
fn started() -> World {
    let world = World::new();
    world.write_node("task-a", "task", "First", "");
    world.spor("drain");
    world
}

fn set_modes(path: &Path, mode: u32) {
    if !path.is_symlink() {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        fs::read_dir(path).into_iter().flatten().for_each(|entry| set_modes(&entry.unwrap().path(), mode));
    }
}

/// Runs `spor` where nothing can be written, and gives all that it printed.
fn read_only(world: &World, line: &str) -> String {
    // Permissions do not bind root, so root runs it as nobody, from a folder that nobody can reach.
    let program = world.root.join("spor");
    if !program.exists() {
        fs::copy(SPOR, &program).unwrap();
    }
    let mut command = world.command(program.to_str().unwrap(), line);
    if program.metadata().unwrap().uid() == 0 {
        command.uid(65534);
    }
    set_modes(&world.root, 0o555);
    // Another test's child may hold the new copy open for a moment.
    let output = std::cell::RefCell::new((command, None));
    world.eventually("a run of the copy", || {
        let (command, output) = &mut *output.borrow_mut();
        *output = command.output().ok();
        output.is_some()
    });
    set_modes(&world.root, 0o755);
    let output = output.into_inner().1.unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn a_home_that_cannot_be_written_is_read_with_its_edits() {
    let world = started();
    world.write_node("task-b", "task", "Second", "");
    assert_eq!(read_only(&world, "query --ids"), "task-a\ntask-b\n");
    fs::remove_dir_all(world.home.join("store")).unwrap();
    assert_eq!(read_only(&world, "get task-b"), world.node_file("task-b"));
    assert_holds(&read_only(&world, "add Third"), &["error", "graph/store", "Permission denied"]);
}

#[test]
fn a_file_that_cannot_be_written_holds_up_no_other_and_is_committed_later() {
    let world = started();
    let (link, elsewhere) = (world.node_path("task-a"), world.write(world.root.join("elsewhere/a.md"), ""));
    fs::rename(&link, &elsewhere).unwrap();
    symlink(&elsewhere, &link).unwrap();
    let in_the_way = elsewhere.with_file_name(".spor-writing");
    fs::create_dir(&in_the_way).unwrap();
    world.spor("edit task-a --title Renamed");
    world.spor("add --id task-b Second");
    let drained = world.run(SPOR, "drain", "");
    assert_eq!(drained.stderr.matches("could not be written").count(), 1);
    assert_holds(&drained.ok(), &["waiting", "task-a.md could not be written"]);
    assert_holds(&world.in_home().git("show HEAD:nodes/task-b.md"), &["Second"]);

    fs::rename(&elsewhere, &link).unwrap();
    world.spor("drain");
    assert_holds(&world.in_home().git("show HEAD:nodes/task-a.md"), &["title: Renamed"]);
}

#[test]
fn a_node_written_on_a_detached_head_outlives_the_next_checkout() {
    let world = started();
    world.in_home().git("checkout -q --detach");
    world.spor("add --id task-b Second");
    assert_holds(&world.spor("drain"), &["waiting", "HEAD is detached", "check out a branch"]);
    world.in_home().git("checkout -q -");
    world.spor("drain");
    assert_eq!(world.in_home().git("ls-tree --name-only HEAD:nodes"), "task-a.md\ntask-b.md\n");
}

#[test]
fn a_lock_that_git_left_behind_is_named_and_keeps_no_edit_out() {
    for name in ["index.lock", "HEAD.lock"] {
        let world = started();
        let lock = world.home.join(".git").join(name);
        fs::File::create(&lock).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
        world.write_node("task-b", "task", "Second", "");
        assert_eq!(world.spor("query --ids"), "task-a\ntask-b\n");
        for report in [world.spor("drain"), world.run(SPOR, "doctor", "").stdout] {
            assert_holds(&report, &[name, "left behind", "delete it"]);
        }
        fs::remove_file(lock).unwrap();
        world.spor("drain");
        assert_eq!(world.in_home().git("status --porcelain"), "");
    }
}

#[test]
fn a_checkout_with_crlf_is_committed_as_git_would() {
    let world = started();
    world.git("config --global core.autocrlf true");
    world.at(&world.root).git("clone -q graph windows");
    let clone = world.with_home("windows");
    clone.spor("drain");
    assert_eq!(clone.in_home().git("rev-parse HEAD"), world.in_home().git("rev-parse HEAD"));
    clone.spor("set-status task-a active");
    clone.spor("drain");
    assert_eq!(clone.in_home().git("show --numstat --format="), "1\t0\tnodes/task-a.md\n");
}

#[test]
fn files_behind_a_linked_folder_are_left_for_their_owner_to_commit() {
    let world = World::new();
    let notes = world.repo("notes");
    symlink(&notes.cwd, world.in_home().cwd.join("nodes")).unwrap();
    world.spor("add --id task-a First");
    world.spor("drain");
    assert_eq!(notes.git("status --porcelain"), "?? task-a.md\n");
    assert!(!world.home.join(".git").exists());
}
