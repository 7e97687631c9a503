use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use spor_workspace::{Error, Scope};

use crate::scratch::Scratch;

#[test]
fn set_keeps_other_keys_their_order_permissions_and_symlinks() {
    let scratch = Scratch::new();
    let before = "{\n\t\"zebra\": 1,\n\t\"mode\": \"auto\",\n\t\"gc\": {}\n}\n";
    scratch.write("dotfiles/spor.json", before);
    let (target, link) = (scratch.path("dotfiles/spor.json"), scratch.path("home/.spor/config.json"));
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(scratch.path("home/.spor")).unwrap();
    symlink("../../dotfiles/spor.json", &link).unwrap();

    scratch.at("r").set(Scope::User, "mode", "Local").unwrap();
    assert_eq!(scratch.read("dotfiles/spor.json"), before.replace("auto", "local"));
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_new_personal_file_is_private() {
    let scratch = Scratch::new();
    let file = scratch.at("r").set(Scope::Global, "token", "hunter2").unwrap().file;
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn refused_changes_write_nothing() {
    let scratch = Scratch::new();
    let workspace = scratch.at("r");
    let refusal = |scope, key, value| workspace.set(scope, key, value).unwrap_err().to_string();
    assert!(refusal(Scope::User, "budget.dailyUsd", "-1").contains("a number from 0"));
    assert!(refusal(Scope::User, "budget.dailyusd", "1").contains("`budget.dailyUsd`?"));
    assert!(refusal(Scope::User, "prices.m", r#"{"input": 1}"#).contains("a price like"));
    assert!(refusal(Scope::Repo, "model.key", "k").contains("user config"));
    assert!(!workspace.unset(Scope::User, "mode").unwrap().changed);
    assert!(!workspace.personal_home.exists() && !scratch.path("r/.spor.json").exists());
}

#[test]
fn map_entries_lists_and_paths_can_be_typed() {
    let scratch = Scratch::new();
    let workspace = scratch.at("r");
    workspace.set(Scope::User, "prices.gpt-4.1", r#"{"input": 2, "output": 8}"#).unwrap();
    workspace.set(Scope::User, "search.projects.exclude", "a, b").unwrap();
    workspace.set(Scope::User, "home", "../graph").unwrap();
    let after = scratch.at("elsewhere/deep");
    assert_eq!(after.config.prices["gpt-4.1"].output, 8.0);
    assert_eq!(after.config.search.projects.exclude, ["a", "b"]);
    assert_eq!(after.graph_home, scratch.path("graph"));
    assert!(after.unset(Scope::User, "prices.gpt-4.1").unwrap().changed);
    assert!(!scratch.read("home/.spor/config.json").contains("prices"));
}

#[test]
fn unset_clears_a_typo_once() {
    let scratch = Scratch::new();
    scratch.write("r/.spor.json", r#"{"enabeld": true}"#);
    assert!(scratch.at("r").unset(Scope::Repo, "enabeld").unwrap().changed);
    assert!(matches!(scratch.at("r").unset(Scope::Repo, "enabeld"), Err(Error::UnknownKey { .. })));
}

#[test]
fn parallel_writers_lose_nothing() {
    let scratch = Scratch::new();
    let workspace = &scratch.at("r");
    std::thread::scope(|threads| {
        for n in 0..8 {
            threads.spawn(move || workspace.set(Scope::User, &format!("briefs.{n}"), "b").unwrap());
        }
    });
    assert_eq!(scratch.at("r").config.briefs.len(), 8);
}
