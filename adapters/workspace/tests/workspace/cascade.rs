use spor_workspace::{Activation, Env, Mode, Source, Workspace};

use crate::scratch::{Scratch, only_problem};

#[test]
fn a_fresh_machine_has_defaults_and_is_left_untouched() {
    let scratch = Scratch::new();
    let workspace = scratch.at("notes");
    assert_eq!(workspace.problems, []);
    assert_eq!(workspace.nodes_dir, scratch.path("home/.spor/nodes"));
    assert_eq!((workspace.mode(), workspace.in_git, workspace.branch()), (Mode::Local, false, None));
    assert_eq!((workspace.config.budget.daily_calls, workspace.config.budget.daily_usd), (200, 5.0));
    assert_eq!(workspace.project(Vec::new), "notes");
    assert!(workspace.repos().is_empty() && workspace.trust().unwrap().is_empty());
    assert!(!workspace.personal_home.exists());
}

#[test]
fn each_layer_overrules_the_one_before() {
    let mut scratch = Scratch::new();
    let files = ["home/.config/spor/config.json", "home/.spor/config.json", ".spor.json", "a/.spor.json"];
    for (days, file) in (1..).zip(files) {
        scratch.write(file, format!(r#"{{"queue": {{"front": {{"days": {days}}}}}}}"#));
        let workspace = scratch.at("a/b");
        assert_eq!(workspace.config.queue.front.days, days);
        assert_eq!(workspace.get("queue.front.days").unwrap().source.file(), Some(&*scratch.path(file)));
    }
    scratch.set("SPOR_QUEUE_FRONT_DAYS", " ");
    assert_eq!(scratch.at("a/b").config.queue.front.days, 4);
    scratch.set("SPOR_QUEUE_FRONT_DAYS", "9");
    let setting = scratch.at("a/b").get("queue.front.days").unwrap();
    assert_eq!((&*setting.text(), setting.source), ("9", Source::Variable("SPOR_QUEUE_FRONT_DAYS")));
}

#[test]
fn maps_merge_but_lists_and_briefs_are_replaced() {
    let scratch = Scratch::new();
    let file = |n| {
        let projects = format!(r#"{{"include": ["{n}"], "boost": {{"{n}": 2}}}}"#);
        format!(r#"{{"briefs": {{"{n}": "brief-{n}"}}, "search": {{"projects": {projects}}}}}"#)
    };
    scratch.write("r/.spor.json", file("outer"));
    scratch.write("r/sub/.spor.json", file("inner"));
    let workspace = scratch.at("r/sub");
    assert_eq!(workspace.config.search.projects.include, ["inner"]);
    assert_eq!(Vec::from_iter(workspace.config.search.projects.boost.keys()), ["inner", "outer"]);
    assert_eq!(Vec::from_iter(workspace.config.briefs.keys()), ["inner"]);
    let outer = workspace.get("search.projects.boost.outer").unwrap();
    assert_eq!(outer.source, Source::Repo(scratch.path("r/.spor.json")));
}

#[test]
fn an_unknown_key_is_a_warning_with_the_near_one() {
    let scratch = Scratch::new();
    for (text, advice) in [
        (r#"{"enabeld": true}"#, "`enabled`"),
        (r#"{"distil": {"enabled": false}}"#, "`distill`"),
        (r#"{"budget": {"dailyUSD": 1}}"#, "`budget.dailyUsd`"),
        (r#"{"minSim": 0.1}"#, "`search.minSim`"),
        (r#"{"distill.enabled": false}"#, "nested"),
    ] {
        scratch.write("r/.spor.json", text);
        let (line, fatal) = only_problem(&scratch.at("r"));
        assert!(line.contains(advice) && !fatal, "{line}");
    }
    scratch.write("r/.spor.json", r#"{"gc": {"enabled": 1}, "nudge": {"async": true}, "org": "x"}"#);
    assert_eq!(scratch.at("r").problems, []);
}

#[test]
fn a_bad_variable_is_fatal_and_named() {
    for variable in ["SPOR_DISTILL", "SPOR_DAILY_USD", "SPOR_MODEL_API", "SPOR_SERVER", "SPOR_NOW"] {
        let mut scratch = Scratch::new();
        scratch.set(variable, "perhaps");
        let (line, fatal) = only_problem(&scratch.at("r"));
        assert!(line.starts_with(&format!("{variable} must be")) && fatal, "{line}");
    }
}

#[test]
fn variables_without_a_key_are_read() {
    let mut scratch = Scratch::new();
    scratch.set("SPOR_NOW", "1970-01-01T01:00:09+01:00");
    scratch.set("SPOR_DISTILLING", "1");
    scratch.set("SPOR_CODEX_CMD", "my-codex");
    let workspace = scratch.at("r");
    assert_eq!(workspace.pinned_time.unwrap().as_second(), 9);
    assert!(workspace.distilling);
    assert_eq!((workspace.claude_cmd, workspace.codex_cmd), (None, Some("my-codex".into())));
}

#[test]
fn no_home_at_all_is_fatal() {
    let workspace = Workspace::resolve(&Scratch::new().path("gone"), &Env::default());
    assert!(workspace.fatal_problem().unwrap().cause.contains("SPOR_HOME"));
}

#[test]
fn files_from_other_editors_read_like_clean_ones() {
    let scratch = Scratch::new();
    scratch.write("r/.spor.json", "\u{feff}{\r\n \"nudge\": {\"enabled\": \" OFF \"}\r\n}\r\n");
    scratch.write("r/.spor", "\u{feff}\r\n  Repo :  shop \r\nPROJECT: retail\r\n");
    let workspace = scratch.at("r");
    assert_eq!(workspace.problems, []);
    assert!(!workspace.config.nudge.enabled);
    assert_eq!(workspace.project(Vec::new), "shop");
}

#[test]
fn secrets_are_never_shown() {
    let mut scratch = Scratch::new();
    scratch.write("home/.spor/config.json", r#"{"token": "hunter2"}"#);
    scratch.set("SPOR_MODEL_KEY", "hunter2");
    assert!(!format!("{:?}", scratch.at("r")).contains("hunter2"));
    scratch.set("SPOR_SERVER", "https://ada:hunter2@spor.example/");
    let workspace = scratch.at("r");
    assert_eq!(workspace.config.token.as_ref().unwrap().expose(), "hunter2");
    assert!(!serde_json::to_string(&workspace.settings()).unwrap().contains("hunter2"));
}

#[test]
fn a_marker_binds_the_graph_in_local_mode_only() {
    let mut scratch = Scratch::new();
    scratch.set("SPOR_HOME", "~/mine");
    scratch.set("SPOR_NODES", "~/mine/n");
    scratch.write("code/shop/.spor", "graph: ../graph\n");
    let workspace = scratch.at("code/shop/src");
    assert_eq!(workspace.nodes_dir, scratch.path("code/graph/nodes"));
    assert_eq!(workspace.personal_home, scratch.path("home/mine"));

    scratch.set("SPOR_SERVER", "https://spor.example");
    let workspace = scratch.at("code/shop/src");
    assert_eq!(workspace.mode(), Mode::Remote);
    assert_eq!(workspace.graph_home.parent(), Some(&*scratch.path("home/mine/remotes")));
}

#[test]
fn a_worktree_shares_the_main_checkouts_graph_and_files() {
    let scratch = Scratch::new();
    scratch.write("code/shop/.spor", "graph: ../graph\n");
    scratch.repo("code/shop");
    scratch.git("code/shop", &["worktree", "add", "-b", "fix/tax", "../../far/away"]);
    scratch.write("code/shop/.spor.json", r#"{"enabled": false}"#);
    let workspace = scratch.at("far/away/src");
    assert_eq!(workspace.graph_home, scratch.path("code/graph"));
    assert_eq!(workspace.root, scratch.path("far/away"));
    assert_eq!(workspace.activation, Activation::Disabled);
    assert_eq!(workspace.branch().as_deref(), Some("fix/tax"));
    scratch.git("far/away", &["checkout", "--detach"]);
    assert_eq!(workspace.branch(), None);
}
