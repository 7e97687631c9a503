//! Repo aliases, project groupings, and where norms ride along.

use super::edges;
use crate::harness::{World, assert_holds, assert_lacks};

/// `shop`, once called `store`, and `api` make up one project. `blog` stands alone.
fn world() -> World {
    let world = World::new();
    let grouped = edges(&["grouped-under proj-retail"]);
    world.write_node("proj-retail", "project", "Retail", "repo:");
    world.write_node("repo-shop", "repo", "Front", &format!("slugs: [store, shop]\ntags: [rust]\n{grouped}"));
    world.write_node("repo-api", "repo", "Back", &format!("repo: api\nslugs: [api]\n{grouped}"));
    for stamp in ["shop", "store", "api", "blog"] {
        world.write_task(&format!("task-{stamp}"), &format!("repo: {stamp}"));
    }
    world.write_task("task-nowhere", "repo:");
    world
}

#[test]
fn a_slug_means_its_group_and_a_repo_node_means_itself() {
    let world = world();
    for flags in ["", "--project store", "--project api", "--project proj-retail"] {
        assert_eq!(world.queued(flags), ["task-api", "task-shop", "task-store"], "{flags}");
    }
    assert_eq!(world.queued("--project repo-shop"), ["task-shop", "task-store"]);
    assert_eq!(world.repo("blog").queued(""), ["task-blog"]);
    assert_eq!(world.queued("--all").len(), 5);
    let start = world.briefing();
    ["task-api", "task-shop", "task-store"].iter().for_each(|id| assert_holds(&start, &[id]));
    assert_lacks(&start, &["task-blog", "task-nowhere"]);
}

#[test]
fn a_project_correction_follows_an_alias_but_not_a_group() {
    let world = world();
    world.spor("correct project:store 'Under the old name'");
    world.spor("correct project:api 'For the sibling'");
    assert_holds(&world.briefing(), &["Under the old name"]);
    assert_lacks(&world.briefing(), &["For the sibling"]);
}

#[test]
fn an_archived_repo_is_queued_only_when_asked_for_alone() {
    let world = world();
    world.spor("set-status repo-api archived");
    assert_eq!(world.queued(""), ["task-shop", "task-store"]);
    assert_eq!(world.json("next")["archived"], 1);
    assert_eq!(world.queued("--project repo-api"), ["task-api"]);
}

#[test]
fn norms_ride_by_their_selectors_or_else_their_stamp() {
    let world = world();
    let riding = [
        ("norm-global", "repo:"),
        ("norm-sibling", "repo: api"),
        ("norm-by-tag", "repo: blog\napplies_to_tags: [Rust]"),
        ("norm-by-alias", "repo: blog\napplies_to_repos: [store]"),
        ("norm-by-project", "repo: blog\napplies_to_projects: [proj-retail]"),
    ];
    let staying = [
        ("norm-foreign", "repo: blog"),
        ("norm-other-tag", "applies_to_tags: [python]"),
        ("norm-other-repo", "applies_to_repos: [api]"),
        ("norm-withdrawn", "status: retired"),
    ];
    for (id, more) in riding.iter().chain(&staying) {
        world.write_node(id, "norm", "Keep it tidy", more);
    }
    for text in [world.spor("brief task-shop"), world.briefing()] {
        riding.iter().for_each(|(id, _)| assert_holds(&text, &[id]));
        assert_lacks(&text, &staying.map(|(id, _)| id));
    }
    assert_lacks(&world.spor("brief task-shop --digest"), &["norm-"]);
}
