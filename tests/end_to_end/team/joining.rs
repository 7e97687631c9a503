//! Joining a team, and where a token may go.

use std::os::unix::fs::PermissionsExt;

use super::Server;
use super::link::{Link, Weather};
use crate::harness::{SPOR, World, assert_holds, assert_lacks};

#[test]
fn a_write_on_one_machine_is_briefed_on_another() {
    let server = Server::start(&World::new());
    let (one, two) = (server.admin(), server.joined("laptop", &server.admin_token));
    assert_holds(
        &one.spor("add --type decision --id dec-cents Prices are whole cents"),
        &["added dec-cents", &server.url],
    );
    assert_holds(&two.spor("get dec-cents"), &["author: Admin <admin@example.com>"]);
    assert_holds(&two.briefing(), &["dec-cents"]);
    for world in [&one, &two, &server.world] {
        world.spor("verify");
    }
    one.eventually("the server's own file", || server.world.node_path("dec-cents").exists());
}

#[test]
fn join_names_what_is_wrong_and_stores_only_a_token_that_works() {
    let server = Server::start(&World::new());
    let (world, url, token) = (server.machine("new"), &server.url, &server.admin_token);
    for (line, cause) in [
        (format!("join {token}"), "no default server"),
        (format!("join {url}"), "token is missing"),
        (format!("join {url} spor_pat_wrong"), "does not accept"),
        (format!("join http://spor.invalid {token}"), "plain HTTP only to this machine"),
        (format!("join http://user:word@127.0.0.1:1 {token}"), "not a server's address"),
    ] {
        let refusal = world.refused(&line);
        assert!(refusal.contains(cause) && !refusal.contains(token), "{line}: {refusal}");
    }
    assert!(!world.home.exists());
    assert_holds(
        &world.run(SPOR, &format!("join {}/ -", url.to_uppercase()), format!(" {token}\r\n")).ok(),
        &["Admin", "admin)"],
    );
    let mode = world.home.join("auth/credentials.json").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    assert_holds(&world.spor("whoami"), &["Admin <admin@example.com>", url]);
    world.spor("auth logout");
    assert_eq!(world.json("status")["mode"], "local");
}

#[test]
fn a_token_goes_only_to_the_server_that_it_was_stored_for() {
    let server = Server::start(&World::new());
    let (world, other) = (server.admin(), Link::to(&server));
    assert_holds(&world.with("SPOR_SERVER", &other.url).refused("next"), &["no usable token"]);

    world.write(".spor.json", format!(r#"{{"server": "{}"}}"#, other.url));
    world.spor("trust");
    world.spor(&format!("config set token {}", server.admin_token));
    assert_holds(&world.with("SPOR_TOKEN", &server.admin_token).refused("next"), &["no usable token"]);
    world.briefing();
    world.write(".spor.json", "{}");

    let (redirected, link) = Link::with_member(&server, "redirected");
    link.set(Weather::Answer(format!("307 Elsewhere\r\nlocation: {}/v1/sync", other.url)));
    redirected.refused("sync");
    assert!(other.requests().is_empty());
    world.with("http_proxy", &other.url).with("ALL_PROXY", &other.url).spor("sync");
    assert!(other.requests().is_empty());
}

#[test]
fn an_organisation_chooses_among_stored_credentials() {
    let (work, club) = (Server::start(&World::new()), Server::start(&World::new()));
    let world = work.machine("both");
    world.spor(&format!("join {} {} --org work", work.url, work.admin_token));
    world.spor(&format!("join {} {} --org club", club.url, club.admin_token));
    assert_holds(&world.spor("add --id task-club Book the hall"), &[&club.url]);
    assert_holds(&world.with("SPOR_ORG", "Work").spor("add --id task-work Ship it"), &[&work.url]);
    world.write(".spor", "org: work\n");
    assert_eq!(world.spor("query --type task --ids"), "task-work\n");
    assert_holds(&world.with("SPOR_ORG", "elsewhere").refused("add Lost"), &["no credential", "elsewhere"]);
}

#[test]
fn variables_alone_make_a_member_whose_first_session_is_briefed() {
    let server = Server::start(&World::new());
    server.admin().spor("add --type decision --id dec-cents Prices are whole cents");
    let world = server.machine("ci").with("SPOR_SERVER", &server.url).with("SPOR_TOKEN", &server.admin_token);
    world.briefing();
    assert_holds(&world.briefing(), &["dec-cents"]);
    assert!(!world.home.join("nodes").exists());
}

#[test]
fn the_personal_graph_stays_at_home_until_one_project_is_brought_over() {
    let server = Server::start(&World::new());
    let world = server.machine("own");
    world.spor("add --id task-till Mend the till");
    world.spor("resolve task-till --id art-till A new drawer");
    world.spor("add --id task-diary --project diary A private thought");
    world.write_node("odd-one", "oddity", "Of no known type", "");
    world.spor(&format!("join {} {}", server.url, server.admin_token));
    world.hook(
        "prompt-context",
        serde_json::json!({"session_id": "secret-session", "prompt": "who is the Admin of this"}),
    );
    world.spor("drain");
    assert_eq!(server.world.spor("query --type task --ids"), "");

    assert_holds(
        &world.spor("sync --import-local --project shop"),
        &["imported 2 nodes", "left out odd-one", "unknown type"],
    );
    assert_holds(&world.spor("sync --import-local --project shop"), &["imported 0 nodes", "had 2 already"]);
    let on_the_server = server.world.spor("log --json");
    assert_holds(&on_the_server, &["art-till", "task-till"]);
    assert_lacks(&on_the_server, &["diary", "secret-session", "context.served"]);
}

#[test]
fn a_servers_home_is_written_only_by_the_server() {
    let world = World::new();
    assert_holds(&world.with("SPOR_HOME", "").refused("serve init"), &["personal graph", "SPOR_HOME"]);
    assert_holds(&world.refused("serve"), &["serve init"]);
    let server = Server::start(&world);
    assert_holds(&server.world.refused("add Behind its back"), &["team server's"]);
    assert_holds(&server.world.refused("serve init --name Other --email other@example.com"), &["has an admin"]);
    server.world.write_node("task-planted", "task", "Planted", "");
    assert_eq!(server.admin().spor("query --type task --ids") + &server.world.spor("query --type task --ids"), "");
}
