//! What two people did to one node.

use super::{converge, only_conflict, pair, retitle};
use crate::harness::{assert_holds, assert_lacks};

#[test]
fn changes_to_different_fields_items_and_edges_all_stay() {
    let (one, two) = pair();
    retitle(&one, "task-a", "Ship invoices");
    one.rewrite_node("task-a", "[src, docs]", "[src, docs, web]");
    one.spor("edge task-a blocks task-b");
    one.spor("priority task-a p1");
    two.rewrite_node("task-a", "[src, docs]", "[docs]");
    two.rewrite_node("task-a", "\nShip billing.\n", "\nShip billing.\n\nBy spring.\n");
    two.spor("edge task-a blocks task-c");
    two.with("SPOR_NOW", "2027-03-11T12:00:00Z").spor("priority task-a p1");
    converge(&[&one, &two]);

    let text = one.node_file("task-a");
    assert_holds(&text, &["title: Ship invoices", "owner:   'as  typed'\npaths: [docs, web]", "p1", "By spring."]);
    assert!(text.contains("to: task-b") && text.contains("to: task-c"), "{text}");
    assert_eq!(one.json("review")["count"], 0);
}

#[test]
fn two_changes_to_one_field_wait_for_a_verdict_that_reaches_everyone() {
    let (one, two) = pair();
    retitle(&one, "task-a", "Ship aardvarks");
    retitle(&two, "task-a", "Ship zebras");
    one.spor("sync");
    assert_holds(&two.spor("sync"), &["pulled", "pushed", "1 conflict", "spor review"]);
    converge(&[&one, &two]);

    assert_holds(&one.spor("review"), &["conflict", "title of task-a", "\"Ship aardvarks\" stands", "\"Ship zebras\""]);
    assert_holds(&one.spor("review --full"), &["title: Ship zebras", "stands", "title: Ship aardvarks"]);
    assert_holds(&one.spor("validate"), &["0 errors, 0 warnings"]);
    let told = one.briefing() + &one.digest("ship zebras and aardvarks, task-a") + &one.spor("brief task-a");
    assert_holds(&told, &["Ship aardvarks"]);
    assert_lacks(&told, &["Ship zebras", "conflict-"]);

    one.spor("edit task-a --set owner=later");
    one.spor(&format!("review accept {}", only_conflict(&one)));
    converge(&[&one, &two]);
    assert_holds(&two.node_file("task-a"), &["title: Ship zebras", "owner: later"]);
    assert_eq!(two.json("review")["count"], 0);
}

#[test]
fn rejecting_keeps_the_body_that_stands() {
    let (one, two) = pair();
    one.rewrite_node("task-b", "\nWrite the manual.", "\nIn French.");
    two.rewrite_node("task-b", "\nWrite the manual.", "\nIn German.");
    converge(&[&one, &two]);
    let standing = two.node_file("task-b");
    assert_holds(&two.spor("review"), &["body", "In French.", "In German."]);
    two.spor(&format!("review reject {}", only_conflict(&two)));
    converge(&[&two, &one]);
    assert_eq!((one.node_file("task-b"), one.node_files().len()), (standing, 3));
}

#[test]
fn an_edit_outlives_a_removal_until_someone_accepts_it() {
    let (one, two) = pair();
    one.spor("rm task-a task-c");
    retitle(&two, "task-a", "Still wanted");
    converge(&[&one, &two]);
    assert_holds(&one.spor("get task-a"), &["Still wanted"]);
    assert!(!two.node_path("task-c").exists());
    assert_holds(&one.spor(&format!("review accept {}", only_conflict(&one))), &["removed task-a"]);
    converge(&[&one, &two]);
    assert_eq!(two.spor("query --ids"), "task-b\n");

    one.spor("rm task-b");
    converge(&[&one, &two]);
    assert!(two.node_files().is_empty());
}

#[test]
fn different_nodes_under_one_id_are_never_blended() {
    let (one, two) = pair();
    one.spor("add --id task-new Alpha work");
    two.spor("add --id task-new Omega work");
    let written = one.node_file("task-new");
    converge(&[&one, &two]);
    assert_eq!(two.node_file("task-new"), written);
    let accepted = two.spor(&format!("review accept {}", only_conflict(&two)));
    assert_holds(&two.node_file(accepted.split_whitespace().last().unwrap()), &["id: task-new-", "Omega work"]);
    assert_eq!(two.node_file("task-new"), written);
}

#[test]
fn a_renamed_file_meets_the_edits_to_its_node() {
    let (one, two) = pair();
    std::fs::rename(one.node_path("task-a"), one.node_path("billing")).unwrap();
    retitle(&two, "task-a", "Ship invoices");
    converge(&[&one, &two]);
    assert_holds(&two.node_file("billing"), &["Ship invoices"]);
    assert_eq!(two.node_files().len(), 3);
}

#[test]
fn generated_ids_differ_between_people_only_once_the_graph_is_shared() {
    let alone = super::machine();
    assert_eq!(alone.json("add Fix the build")["id"], "task-fix-the-build");
    assert_eq!(alone.json("correct global 'Be brief'")["id"], "corr-global-1");

    let (one, two) = pair();
    for person in [&one, &two, &two] {
        assert!(person.json("add Fix the build")["id"].as_str().unwrap().starts_with("task-fix-the-build-"));
        person.spor("correct global 'Be brief'");
    }
    converge(&[&one, &two]);
    assert_eq!((one.node_files().len(), &one.json("review")["count"]), (9, &0.into()));
}

#[test]
fn forgetting_a_node_takes_its_conflict_along() {
    let (one, two) = pair();
    retitle(&one, "task-a", "Ship giraffes");
    retitle(&two, "task-a", "Ship zebras");
    converge(&[&one, &two]);
    let conflict = only_conflict(&one);
    assert_eq!(one.json("forget task-a --yes")["nodes"], serde_json::json!([conflict, "task-a"]));
    let objects = one.in_home().git("cat-file --batch-all-objects --batch");
    assert!(!objects.contains("giraffes") && !objects.contains("zebras"));
}

#[test]
fn a_forgotten_node_does_not_come_back_from_the_remote() {
    let (one, two) = pair();
    retitle(&two, "task-a", "Ship zebras");
    two.spor("sync");
    one.spor("forget task-a --yes");
    converge(&[&one, &two]);
    assert_eq!(one.node_files().into_keys().collect::<Vec<_>>(), ["task-b.md", "task-c.md"]);
}
