//! What the forms do.

use super::{Ui, small_shop};
use crate::harness::{World, assert_holds, assert_lacks};
use crate::model::{DECISION, node_block};

#[test]
fn a_correction_reaches_the_briefing_or_the_digest() {
    let world = small_shop();
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    let page = visitor.submit("/nodes/issue-rounding/correct", &[("effect", "note"), ("text", "Only in euros")]);
    assert_holds(&page, &["Recorded corr-issue-rounding-1", "Corrected. Only in euros"]);
    assert_holds(&world.digest("look at issue-rounding"), &["Only in euros"]);
    visitor.submit("/nodes/dec-retries/correct", &[("effect", "exclude"), ("text", "The gateway retries for us")]);
    visitor.submit("/corrections", &[("project", "shop"), ("text", "Log in with password=hunter2hunter2")]);
    let briefing = world.briefing();
    assert_holds(&briefing, &["Log in with", "The gateway retries for us"]);
    assert_lacks(&briefing, &["Declined cards", "Only in euros"]);
    assert_lacks(&world.node_file("corr-project-shop-2"), &["hunter2"]);
}

#[test]
fn an_edit_changes_only_what_differs_and_a_stale_one_nothing() {
    let world = small_shop();
    let ui = Ui::start(&world);
    let (visitor, before) = (ui.visitor(), world.node_file("task-plans"));
    let page = visitor.get("/nodes/task-plans");
    let form = |text| {
        [("revision", page.field("revision")), ("title", "Launch annual plans"), ("status", "active"), ("text", text)]
    };
    assert_holds(&visitor.submit("/nodes/task-plans/edit", &form("One\r\nTwo")), &["Edited task-plans"]);
    let after = before.replace("open", "active").replace("\nLaunch annual plans.\n", "\nOne\nTwo\n");
    assert_eq!(world.node_file("task-plans"), after);

    let stale = visitor.post("/nodes/task-plans/edit", &form("Hard-won words"));
    assert_holds(&stale.text(), &["has changed since", "Nothing was changed", "Hard-won words"]);
    assert_eq!((stale.status, world.node_file("task-plans")), (400, after));

    let edit = visitor.get("/nodes/task-plans");
    visitor.submit("/undo", &[("event", edit.field("event")), ("back", edit.field("back"))]);
    assert_eq!(world.node_file("task-plans"), before);
    visitor.submit("/nodes/dec-retries/supersede", &[("text", "Never retry")]);
    assert_holds(&visitor.text("/nodes/dec-retries"), &["Superseded. In force now: Never retry"]);
    world.spor("verify");
}

#[test]
fn drafts_are_accepted_corrected_rejected_and_undone() {
    let drafts =
        [("dec-sessions", "Sessions live in Postgres"), ("dec-expiry", "Carts expire"), ("dec-wrong", "Use tapes")];
    let world = World::new().with_model(&drafts.map(|(id, title)| node_block(id, "decision", title, "")).concat());
    world.spor("config set distill.review true");
    world.end_session("one", &[DECISION]);
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    assert_holds(&visitor.text("/review"), &["3 items", "Distilled draft", "Carts expire", "The body."]);
    assert_eq!(visitor.post("/review", &[("id", "dec-wrong")]).status, 400);
    visitor.submit("/review", &[("id", "dec-wrong"), ("verdict", "reject"), ("type", "decision")]);
    visitor.submit("/review", &[("id", "dec-sessions"), ("verdict", "accept"), ("type", "decision")]);
    let corrected = [("id", "dec-expiry"), ("verdict", "accept"), ("type", "norm"), ("title", "Carts last a day")];
    let page = visitor.submit("/review", &corrected);
    assert_holds(&page, &["as norm-carts-expire", "Nothing waits", "Lately written by a model", "Carts last a day"]);
    assert_eq!(world.spor("query --ids"), "dec-sessions\nnorm-carts-expire\n");

    let page = visitor.submit("/undo", &[("event", visitor.get("/review").field("event")), ("back", "/review")]);
    assert_holds(&page, &["Undid", "1 item", "Carts expire"]);
    assert_eq!(world.spor("query --ids"), "dec-sessions\n");
}

#[test]
fn a_conflict_shows_both_versions_and_is_settled() {
    let one = small_shop();
    let two = one.with_home("two");
    one.git("init -q --bare ../remote.git");
    one.spor("push ../remote.git");
    two.spor("sync ../remote.git");
    for (person, title) in [(&one, "Aardvarks"), (&two, "Zebras")] {
        person.spor(&format!("edit task-plans --title {title}"));
        person.spor("sync");
    }
    let ui = Ui::start(&two);
    let visitor = ui.visitor();
    let page = visitor.get("/review");
    assert_holds(&page.html, &["<del>title: Aardvarks</del>", "<ins>title: Zebras</ins>", "Take the other version"]);
    assert_holds(&visitor.submit("/review", &[("id", page.field("id")), ("verdict", "accept")]), &["Nothing waits"]);
    assert_holds(&two.node_file("task-plans"), &["title: Zebras"]);
}
