use std::collections::BTreeSet;
use std::fs;

use spor_workspace::{Claim, Project};

use crate::scratch::Scratch;

impl Scratch {
    fn remember(&self, folder: &str) -> Project {
        let workspace = self.at(folder);
        let looked_up = workspace.project(Vec::new);
        let project = workspace.remember_project(Vec::new).unwrap();
        assert_eq!(looked_up, project.slug);
        project
    }

    fn slug(&self, folder: &str) -> String {
        self.remember(folder).slug
    }

    fn clone_with_remote(&self, from: &str, to: &str, remote: &str) {
        self.git(".", &["clone", from, to]);
        self.git(to, &["remote", "set-url", "origin", remote]);
    }
}

#[test]
fn subfolders_worktrees_clones_and_moves_are_one_project() {
    let scratch = Scratch::new();
    scratch.repo("Shop_API");
    scratch.git("Shop_API", &["worktree", "add", "../tree"]);
    scratch.git(".", &["clone", "Shop_API", "renamed"]);
    for folder in ["tree/src", "Shop_API/src/deep", "renamed"] {
        assert_eq!(scratch.slug(folder), "shop-api", "{folder}");
    }
    fs::remove_dir_all(scratch.path("renamed")).unwrap();
    fs::rename(scratch.path("Shop_API"), scratch.path("moved")).unwrap();
    assert_eq!(scratch.slug("moved"), "shop-api");
    assert_eq!(scratch.at(".").repos()["shop-api"], scratch.path("moved"));
}

#[test]
fn worktrees_of_a_bare_repository_take_its_name() {
    let scratch = Scratch::new();
    scratch.repo("source");
    scratch.git(".", &["clone", "--bare", "source", "shop.git"]);
    scratch.git("shop.git", &["worktree", "add", "../feature"]);
    assert_eq!(scratch.slug("feature"), "shop");
}

#[test]
fn a_submodule_and_its_worktrees_have_its_own_name() {
    let scratch = Scratch::new();
    scratch.repo("source");
    scratch.repo("shop");
    scratch.write("shop/.spor", "repo: store\n");
    scratch.git("shop", &["submodule", "add", "../source", "vendor/parser"]);
    scratch.git("shop/vendor/parser", &["worktree", "add", "../../../tree"]);
    assert_eq!(scratch.slug("shop/vendor/parser/src"), "parser");
    assert_eq!(scratch.slug("tree"), "parser");
}

#[test]
fn the_nearest_marker_names_a_part_without_claiming_the_repo() {
    let scratch = Scratch::new();
    scratch.repo("mono");
    scratch.write("mono/apps/web/.spor", "project: web\n");
    let part = Project { slug: "web".into(), fingerprints: Vec::new() };
    assert_eq!(scratch.remember("mono/apps/web/src"), part);
    assert_eq!(scratch.slug("mono/apps"), "mono");
}

#[test]
fn a_marker_wins_while_it_is_there() {
    let scratch = Scratch::new();
    scratch.repo("shop");
    scratch.at("shop").link("store").unwrap();
    assert_eq!(scratch.slug("shop"), "store");
    fs::remove_file(scratch.path("shop/.spor")).unwrap();
    assert_eq!(scratch.slug("shop"), "shop");
}

#[test]
fn unrelated_repos_of_one_name_stay_apart_even_when_seen_together() {
    let scratch = &Scratch::new();
    let folders = ["a/api", "b/api", "c/api", "d/api"];
    for folder in folders {
        scratch.repo(folder);
    }
    let slugs = std::thread::scope(|threads| {
        let remember = |folder| scratch.at(folder).remember_project(Vec::new).unwrap().slug;
        folders.map(|folder| threads.spawn(move || remember(folder))).map(|t| t.join().unwrap())
    });
    assert_eq!(BTreeSet::from_iter(&slugs).len(), 4);
    assert!(slugs.contains(&"api".to_owned()));
    assert_eq!(folders.map(|folder| scratch.slug(folder)), slugs);
}

#[test]
fn a_templates_offspring_is_separate_but_a_fork_of_the_same_name_is_not() {
    let scratch = Scratch::new();
    scratch.repo("starter");
    scratch.git("starter", &["remote", "add", "origin", "https://git.example/org/starter"]);
    scratch.clone_with_remote("starter", "billing", "https://git.example/org/billing");
    scratch.git("billing", &["remote", "add", "upstream", "https://git.example/org/starter"]);
    scratch.clone_with_remote("starter", "my-fork", "git@git.example:ada/starter.git");
    assert_eq!(["starter", "billing", "my-fork"].map(|f| scratch.slug(f)), ["starter", "billing", "starter"]);
}

#[test]
fn the_graph_recognises_a_clone_and_defends_a_name() {
    let scratch = Scratch::new();
    let root = scratch.repo("renamed");
    scratch.repo("shop");
    let claims = || vec![("shop".to_owned(), vec![format!("root:{root}")])];
    assert_eq!(scratch.at("renamed").project(claims), "shop");
    let stranger = scratch.at("shop").project(claims);
    assert!(stranger.starts_with("shop-"), "{stranger}");
    scratch.git(".", &["clone", "shop", "elsewhere/shop"]);
    assert_eq!(scratch.at("elsewhere/shop").project(claims), stranger);
    assert_eq!(scratch.at("shop").project(|| vec![("shop".into(), Vec::new())]), "shop");
}

#[test]
fn a_remembered_checkout_needs_neither_git_nor_the_graph() {
    let mut scratch = Scratch::new();
    scratch.repo("shop");
    scratch.git(".", &["clone", "shop", "renamed"]);
    scratch.slug("shop");
    let project = scratch.remember("renamed");
    scratch.commit("renamed", "More work");
    scratch.set("PATH", scratch.path("no-programs"));
    let unasked = || -> Vec<Claim> { panic!("the graph was consulted") };
    assert_eq!(scratch.at("renamed").project(unasked), "shop");
    assert_eq!(scratch.at("renamed").remember_project(unasked).unwrap(), project);
}

#[test]
fn a_repo_first_seen_without_git_is_looked_at_again() {
    let mut scratch = Scratch::new();
    scratch.repo("shop");
    let working = scratch.env.clone();
    scratch.set("PATH", scratch.path("no-programs"));
    assert_eq!(scratch.remember("shop"), Project { slug: "shop".into(), fingerprints: Vec::new() });
    scratch.env = working;
    assert_eq!(scratch.remember("shop").fingerprints.len(), 1);
}

#[test]
fn another_repo_at_the_same_path_is_another_project() {
    let scratch = Scratch::new();
    scratch.repo("shop");
    scratch.git(".", &["clone", "shop", "backup"]);
    assert_eq!(scratch.slug("shop"), "shop");
    fs::remove_dir_all(scratch.path("shop")).unwrap();
    scratch.git("shop", &["init"]);
    scratch.commit("shop", "Something else");
    assert!(scratch.slug("shop").starts_with("shop-"));
    assert_eq!(scratch.slug("backup"), "shop");
}

#[test]
fn a_folder_keeps_its_slug_as_it_gains_git_a_commit_and_a_remote() {
    let scratch = Scratch::new();
    assert_eq!(scratch.slug("shop"), "shop");
    scratch.git("shop", &["init"]);
    assert_eq!(scratch.remember("shop"), Project { slug: "shop".into(), fingerprints: Vec::new() });
    let root = format!("root:{}", scratch.commit("shop", "First"));
    assert_eq!(scratch.remember("shop").fingerprints, std::slice::from_ref(&root));
    scratch.git("shop", &["remote", "add", "origin", "https://ada:hunter2@Git.example/org/Shop.git"]);
    let fingerprints = vec![root, "remote:git.example/org/shop".into()];
    assert_eq!(scratch.remember("shop"), Project { slug: "shop".into(), fingerprints });
}

#[test]
fn a_first_commit_is_noticed_however_the_empty_repo_was_made() {
    let scratch = Scratch::new();
    scratch.git("empty.git", &["init", "--bare"]);
    scratch.git(".", &["clone", "empty.git", "cloned"]);
    scratch.git("rebranched", &["init"]);
    scratch.git("rebranched", &["branch", "-M", "trunk"]);
    for folder in ["cloned", "rebranched"] {
        assert!(scratch.remember(folder).fingerprints.is_empty());
        let root = scratch.commit(folder, folder);
        assert_eq!(scratch.remember(folder).fingerprints, [format!("root:{root}")], "{folder}");
    }
}

#[test]
fn a_shallow_clone_is_known_by_its_remote() {
    let scratch = Scratch::new();
    let remote = "https://git.example/org/shop";
    scratch.repo("shop");
    scratch.commit("shop", "Second");
    scratch.git("shop", &["remote", "add", "origin", remote]);
    let url = format!("file://{}", scratch.path("shop").display());
    scratch.git(".", &["clone", "--depth=1", &url, "ci"]);
    scratch.git("ci", &["remote", "set-url", "origin", remote]);
    scratch.slug("shop");
    let fingerprints = vec!["remote:git.example/org/shop".into()];
    assert_eq!(scratch.remember("ci"), Project { slug: "shop".into(), fingerprints });
}

#[test]
fn outside_git_the_opted_in_folder_is_the_project() {
    let scratch = Scratch::new();
    scratch.at("notes").enable().unwrap();
    assert_eq!(scratch.slug("notes/drafts"), "notes");
    assert_ne!(scratch.slug("other/notes"), "notes");
    fs::rename(scratch.path("notes"), scratch.path("moved")).unwrap();
    assert_eq!(scratch.slug("moved"), "notes");
    scratch.at("home").enable().unwrap();
    assert_eq!(scratch.slug("home/essay"), "essay");
}

#[test]
fn a_damaged_register_mends_itself() {
    let scratch = Scratch::new();
    scratch.repo("shop");
    let project = scratch.remember("shop");
    for file in fs::read_dir(scratch.path("home/.spor/cache/checkouts")).unwrap() {
        fs::write(file.unwrap().path(), "{").unwrap();
    }
    assert_eq!(scratch.remember("shop"), project);
}

#[test]
fn repos_can_be_added_listed_and_removed() {
    let scratch = Scratch::new();
    scratch.slug("shop");
    scratch.at("docs");
    scratch.at("shop").add_repo("manual", "../docs".as_ref()).unwrap();
    assert!(scratch.at("shop").add_repo("manual", "missing".as_ref()).is_err());
    let workspace = scratch.at(".");
    let expected = [("manual".into(), scratch.path("docs")), ("shop".into(), scratch.path("shop"))];
    assert_eq!(workspace.repos(), expected.into());
    let removed = ["manual", "shop", "shop"].map(|slug| workspace.remove_repo(slug).unwrap());
    assert_eq!(removed, [true, true, false]);
    assert!(scratch.at(".").repos().is_empty());
}
