//! Which project and which graph a folder means.

use crate::harness::{World, assert_holds, assert_lacks};

fn project(world: &World) -> String {
    world.json("status")["project"].as_str().unwrap().to_owned()
}

#[test]
fn subfolders_worktrees_and_renamed_clones_share_a_project() {
    let world = World::new();
    world.git("add .spor.json");
    world.git("commit -qm 'Opt in'");
    world.spor("add --type decision Prices include tax");
    world.git("worktree add -q ../feature");
    world.git("clone -q . ../store-front");
    for folder in ["src/deep", "../feature", "../store-front"] {
        assert_holds(&world.at(folder).briefing(), &["for shop", "Prices include tax"]);
    }
    world.write("parts/api/.spor", "\u{feff}Repo:  api \r\n");
    assert_eq!(project(&world.at("parts/api/src")), "api");
}

#[test]
fn unrelated_repos_of_one_name_stay_apart() {
    let world = World::new();
    let other = world.repo("elsewhere/shop");
    std::fs::remove_file(world.cwd.join(".spor.json")).unwrap();
    world.spor("add --type decision Prices include tax");
    other.spor("enable");
    other.spor("add --type decision Prices exclude tax");
    world.spor("enable");
    assert_eq!(project(&world), "shop");
    assert_lacks(&world.briefing(), &["exclude tax"]);
    assert_lacks(&other.briefing(), &["include tax"]);
    other.spor("link shop");
    assert_holds(&other.briefing(), &["include tax"]);
}

#[test]
fn submodules_and_names_in_any_script_get_their_own() {
    let world = World::new();
    world.repo("library");
    world.git("-c protocol.file.allow=always submodule add -q ../library vendor/library");
    assert_eq!(project(&world.at("vendor/library")), "library");
    assert_ne!(project(&world.repo("商店")), project(&world.repo("仓库")));
}

#[test]
fn a_marker_binds_a_repo_to_a_shared_graph() {
    let world = World::new();
    world.spor("add --type decision A personal thought");
    world.write(".spor", "repo: shop\ngraph: ../team-graph\n");
    world.spor("add --id dec-team --type decision A team decision");
    world.spor("drain");
    assert_eq!(world.at("../team-graph").git("ls-files nodes"), "nodes/dec-team.md\n");
    assert_holds(&world.briefing(), &["A team decision"]);
    assert_lacks(&world.briefing(), &["personal thought"]);
}

#[test]
fn the_nearest_setting_wins() {
    let world = World::new();
    let days = |world: &World| world.spor("config get queue.front.days");
    for (scope, value) in [("--global", "1"), ("--user", "2"), ("--repo", "3")] {
        world.spor(&format!("config set queue.front.days {value} {scope}"));
        assert_eq!(days(&world).trim(), value);
    }
    assert_eq!(days(&world.with("SPOR_QUEUE_FRONT_DAYS", "4")), "4\n");
    assert_holds(&world.refused("config set queue.frnt.days 1"), &["queue.front.days"]);
}
