use spor_workspace::{Activation, Mode, Scope};

use crate::scratch::{Scratch, only_problem};

const ASKING: &str = r#"{"distill": {"cmd": "./model"}, "server": "https://spor.example",
    "home": "../graph", "budget": {"dailyUsd": 99}, "queue": {"project": "shop"}}"#;

#[test]
fn guarded_values_wait_for_approval() {
    let scratch = Scratch::new();
    scratch.write("shop/.spor.json", ASKING);
    let before = scratch.at("shop");
    let (line, fatal) = only_problem(&before);
    assert!(line.contains("`spor trust`") && line.contains("`distill.cmd`") && !fatal, "{line}");
    assert_eq!((before.mode(), before.activation), (Mode::Local, Activation::Enabled));
    assert_eq!((&before.config.distill.cmd, before.config.budget.daily_usd), (&None, 5.0));
    assert_eq!(before.graph_home, before.personal_home);
    assert_eq!(before.config.queue.project.as_deref(), Some("shop"));

    let approved = before.trust().unwrap();
    let names = Vec::from_iter(approved[0].values.keys());
    assert_eq!(names, ["budget.dailyUsd", "distill.cmd", "home", "server"]);
    let after = scratch.at("shop/src");
    assert_eq!(after.problems, []);
    assert_eq!(after.config.distill.cmd.as_deref(), Some("./model"));
    assert_eq!(after.config.home, Some(scratch.path("graph")));
    assert_eq!(after.graph_home, after.team.as_ref().unwrap().replica_in(&after.personal_home));

    assert_eq!(after.distrust().unwrap(), [scratch.path("shop/.spor.json")]);
    assert_eq!(scratch.at("shop").config.distill.cmd, None);
}

#[test]
fn approval_covers_those_values_in_that_repo_and_its_worktrees() {
    let scratch = Scratch::new();
    scratch.write("shop/.spor.json", ASKING);
    scratch.repo("shop");
    scratch.at("shop").trust().unwrap();
    scratch.git("shop", &["worktree", "add", "../tree"]);
    scratch.git(".", &["clone", "shop", "clone"]);
    let is_trusted = |folder| scratch.at(folder).problems.is_empty();
    assert!(is_trusted("tree") && !is_trusted("clone"));

    scratch.write("shop/.spor.json", ASKING.replace(r#""shop""#, r#""other""#));
    assert!(is_trusted("shop"));
    scratch.write("shop/.spor.json", ASKING.replace("./model", "./other"));
    assert!(!is_trusted("shop"));
    assert_eq!(scratch.at("shop").config.server, None);
}

#[test]
fn a_repo_may_lower_a_limit_but_not_raise_the_users() {
    let scratch = Scratch::new();
    scratch.write("home/.spor/config.json", r#"{"budget": {"dailyUsd": 1}}"#);
    assert!(!scratch.at("shop").set(Scope::Repo, "budget.dailyCalls", "10").unwrap().needs_trust);
    assert!(scratch.at("shop").set(Scope::Repo, "budget.dailyUsd", "2").unwrap().needs_trust);
    let budget = scratch.at("shop").config.budget;
    assert_eq!((budget.daily_calls, budget.daily_usd), (10, 1.0));
}

#[test]
fn secrets_in_a_repo_are_dropped_even_when_trusted() {
    let scratch = Scratch::new();
    scratch.write("shop/.spor.json", r#"{"token": "t", "model": {"key": "k", "api": "openai"}}"#);
    assert_eq!(scratch.at("shop").trust().unwrap()[0].values.len(), 1);
    let workspace = scratch.at("shop");
    assert_eq!(workspace.problems.len(), 2);
    assert_eq!((workspace.config.token, workspace.config.model.key), (None, None));
}

#[test]
fn damaged_approvals_approve_nothing() {
    let scratch = Scratch::new();
    scratch.write("shop/.spor.json", ASKING);
    scratch.write("home/.spor/auth/trust.json", "{");
    let workspace = scratch.at("shop");
    assert_eq!((workspace.fatal_problem(), &workspace.config.server), (None, &None));
    assert!(workspace.trust().is_err());
}
