use serde_json::json;

use crate::harness::{World, assert_holds, assert_lacks, column};

fn world_with_decision() -> World {
    let world = World::new();
    world.write_node("dec-retry-payments", "decision", "Retry failed payments twice", "paths: [src/pay.rs]");
    world.spor("drain");
    world
}

fn file(world: &World) -> String {
    world.node_file("dec-retry-payments")
}

#[test]
fn a_sessions_commit_is_linked_once_with_its_cause() {
    let world = world_with_decision();
    let sha = world.commit_all("Retry\n\nSpor: dec-retry-payments, dec-unknown");
    let shell =
        json!({"session_id": "s", "tool_name": "Bash", "tool_input": {"command": "git add . && git commit -F m"}});
    assert_eq!(world.hook("post-tool", shell.clone()), "");
    world.eventually("the link", || file(&world).contains(&format!("commits: [shop@{sha}]")));
    world.hook("post-tool", shell);
    world.spor("drain");

    let [noticed, read, linked] =
        ["commit.noticed", "commit.read", "node.changed"].map(|kind| world.events(&format!("--kind {kind}")));
    assert_eq!((read.len(), linked.len()), (1, 1));
    assert_eq!((&linked[0]["cause"], &read[0]["cause"]), (&read[0]["id"], &noticed[0]["id"]));
    assert_holds(&world.in_home().git("show HEAD:nodes/dec-retry-payments.md"), &[&sha]);
    let events = world.events("");
    assert_eq!(world.spor("drain"), "nothing is pending\n");
    assert_eq!(world.events(""), events);
    world.spor("verify");
}

#[test]
fn the_next_session_finds_commits_made_without_one() {
    let world = world_with_decision();
    let sha = world.commit_all("Retry\n\nSpor: dec-retry-payments");
    (0..35).for_each(|number| drop(world.commit_all(&format!("Step {number}"))));
    world.briefing();
    world.eventually("the link", || file(&world).contains(&sha));
}

#[test]
fn a_node_that_arrives_after_its_commit_is_linked() {
    let world = world_with_decision();
    let sha = world.commit_all("Cache\n\nSpor: dec-cache");
    world.spor("drain");
    world.write_node("dec-cache", "decision", "Cache prices", "");
    assert_holds(&world.spor("drain"), &[&format!("linked dec-cache to shop@{sha}")]);
}

#[test]
fn an_amend_replaces_its_link_and_a_removed_link_stays_removed() {
    let world = world_with_decision();
    let first = world.commit_all("Retry\n\nSpor: dec-retry-payments");
    world.spor("drain");
    world.write("a", "a");
    world.git("add a");
    world.git("commit -q --amend --no-edit");
    world.spor("drain");
    assert_holds(&file(&world), &[&format!("commits: [shop@{}]", world.git("rev-parse HEAD").trim())]);
    assert_lacks(&file(&world), &[&first]);

    world.spor("edit dec-retry-payments --unset commits");
    world.spor("drain");
    assert_lacks(&file(&world), &["commits"]);
}

#[test]
fn a_node_keeps_its_latest_forty_commits() {
    let world = world_with_decision();
    let shas: Vec<String> =
        (0..42).map(|number| world.commit_all(&format!("Step {number}\n\nSpor: dec-retry-payments"))).collect();
    world.spor("drain");
    world.spor("drain");
    assert_holds(&file(&world), &shas[2..].iter().map(String::as_str).collect::<Vec<_>>());
    assert_lacks(&file(&world), &[&shas[0], &shas[1]]);
}

#[test]
fn blame_takes_any_revision_and_the_shas_of_other_repos() {
    let world = world_with_decision();
    world.write_node("dec-far", "decision", "Elsewhere", "commits: [web@ABCDEF1]");
    let sha = world.commit_all("Retry\n\nSpor: dec-retry-payments");
    world.git("tag v1");
    let found = json!({"repo": "shop", "sha": sha, "id": "dec-retry-payments", "type": "decision", "title": "Retry failed payments twice",
        "summary": "Retry failed payments twice.", "status": null, "project": "shop", "inferred": false});
    assert_eq!(world.json("blame v1"), json!({"sha": sha, "matches": [found]}));
    assert_eq!(world.at("../plain").json(&format!("blame {sha:.8}"))["matches"], json!([found]));
    assert_eq!(world.json("blame HEAD --repo web")["matches"], json!([]));
    assert_holds(&world.spor("blame abcdef1234"), &["1 node", "dec-far", "web"]);
    assert_holds(&world.spor("blame HEAD~1"), &["no nodes"]);
    assert_holds(&world.refused("blame nope"), &["nope", "not a commit"]);

    world.git("switch -qc side");
    world.commit_all("Aside\n\nSpor: dec-far");
    world.git("switch -q main");
    assert_eq!(column(&world.json("blame side")["matches"], "id"), ["dec-far"]);
}

#[test]
fn only_strong_evidence_links_a_commit_with_no_trailer() {
    let world = world_with_decision();
    let change = |path: &str, message: &str| {
        world.write(path, message);
        world.commit_all(message)
    };
    let weak = [change("src/pay.rs", "Fix a typo"), change("notes.txt", "Retry failed payments twice")];
    let mut strong = vec![change("src/pay.rs", "Retry a failed payment"), change("b", "Follow dec-retry-payments")];
    world.git("switch -qc fix/retry-payments");
    strong.push(change("c", "Begin"));
    world.with("SPOR_INFER_COMMITS", "0").spor("drain");
    assert_lacks(&file(&world), &["commits"]);

    world.spor("drain");
    assert_holds(&file(&world), &["inferred_commits", &strong[0], &strong[1], &strong[2]]);
    assert_lacks(&file(&world), &[&weak[0], &weak[1], "\ncommits"]);
    assert_eq!(world.json("blame HEAD")["matches"][0]["inferred"], true);
}

#[test]
fn a_repo_with_no_commits_has_nothing_to_link() {
    let fresh = world_with_decision().at("../fresh");
    fresh.git("init -q");
    assert_eq!(fresh.spor("drain"), "nothing is pending\n");
}
