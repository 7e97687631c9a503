//! The pages on a team's server, and on a member's replica.

use super::{PAGES, Ui, Visitor, send};
use crate::harness::{SPOR, World, assert_holds, assert_lacks};
use crate::team::Server;

#[test]
fn a_token_signs_in_and_changes_are_its_holders() {
    let server = Server::start(&World::new());
    let admin = server.admin();
    admin.spor("add --type decision --id dec-retries Declined cards are retried weekly");
    let stranger = Visitor::at(&server.url);
    for path in PAGES {
        let reply = stranger.get(path);
        assert_eq!((reply.status, reply.field("next")), (401, path));
        assert_lacks(&reply.html, &["Declined"]);
    }
    let correction = [("project", "shop"), ("text", "Mind the yen")];
    assert_eq!(stranger.post("/corrections", &correction).status, 401);
    assert_holds(&stranger.post("/sign-in", &[("token", "spor_pat_0")]).text(), &["unknown, expired or revoked"]);
    let forged = Visitor { cookie: format!("spor-token={}", hex::encode("spor_pat_0")), ..Visitor::at(&server.url) };
    assert_eq!(forged.get("/").status, 401);

    let from = |headers: [(&str, &str); 2], next: &str| {
        let request = stranger.request("POST", "/sign-in").body(format!("token={}&next={next}", server.admin_token));
        send(headers.into_iter().fold(request, |request, (name, value)| request.header(name, value)))
    };
    assert_eq!(from([("origin", "https://other.invalid"), ("sec-fetch-site", "cross-site")], "/").status, 403);
    let proxied = from([("origin", "https://spor.invalid"), ("sec-fetch-site", "same-origin")], "//other.invalid");
    assert_eq!((proxied.header("location"), proxied.header("set-cookie").contains("Secure")), ("/", true));
    let welcome = stranger.post("/sign-in", &[("token", &server.admin_token), ("next", "/queue")]);
    assert_eq!(welcome.header("location"), "/queue");
    assert_holds(welcome.header("set-cookie"), &["HttpOnly", "SameSite=Lax"]);

    let visitor = Visitor { cookie: welcome.cookie(), ..stranger };
    PAGES.into_iter().for_each(|path| assert_holds(&visitor.text(path), &["Admin Sign out"]));
    assert_holds(&visitor.text("/"), &["briefing for shop", "Declined cards"]);
    assert_lacks(&visitor.text("/timeline?stream=all"), &["files.", "Activity"]);
    visitor.submit("/corrections", &correction);
    admin.spor("sync");
    assert_holds(&admin.briefing(), &["by Admin", "Mind the yen"]);
    visitor.submit("/undo", &[("event", visitor.get("/nodes/dec-retries").field("event"))]);
    assert_holds(&visitor.text("/nodes/dec-retries"), &["Removed"]);
    assert_holds(visitor.post("/sign-out", &[]).header("set-cookie"), &["spor-token=;", "Max-Age=0"]);
    assert_lacks(&server.log(), &[&server.admin_token]);
}

#[test]
fn a_dead_letter_shows_its_reason_and_is_proposed_again() {
    let mut server = Server::start(&World::new());
    let (one, two) = (server.admin(), server.joined("laptop", &server.admin_token));
    one.spor("add --id task-plans Launch annual plans");
    two.spor("sync");
    one.spor("edit task-plans --title Aardvarks");
    server.kill();
    let ui = Ui::start(&two);
    let visitor = ui.visitor();
    let page = visitor.get("/nodes/task-plans");
    let edit = [("revision", page.field("revision")), ("title", "Zebras")];
    assert_holds(&visitor.submit("/nodes/task-plans/edit", &edit), &["goes to the server when", "Zebras"]);
    let proposed = two.events("--kind node.changed").pop().unwrap();
    server.restart();
    two.run(SPOR, "sync", "");

    let page = visitor.get("/review");
    assert_holds(&page.html, &["Refused by the server", "<del>title: Aardvarks</del>", "<ins>title: Zebras</ins>"]);
    assert_holds(&visitor.text(&format!("/nodes/task-plans?at={}", proposed["id"].as_str().unwrap())), &["Zebras"]);
    assert_holds(&visitor.submit("/review", &[("id", page.field("id")), ("verdict", "accept")]), &["Nothing waits"]);
    two.spor("sync");
    assert_holds(&one.spor("get task-plans"), &["title: Zebras"]);
}
