//! A team at work: claims, questions, captures, distilled sessions and forgetting.

use std::path::Path;

use serde_json::json;

use super::Server;
use super::link::{Link, Weather};
use crate::harness::{SPOR, World, assert_holds, assert_lacks, column};
use crate::model::{DECISION, node_block};

fn person(world: &World) -> String {
    world.json("whoami")["person"].as_str().unwrap().to_owned()
}

fn files_holding(folder: &Path, text: &str) -> Vec<String> {
    let holding = |entry: std::fs::DirEntry| match std::fs::read(entry.path()) {
        Ok(bytes) if bytes.windows(text.len()).any(|window| window == text.as_bytes()) => {
            vec![entry.path().display().to_string()]
        }
        _ => files_holding(&entry.path(), text),
    };
    folder.read_dir().into_iter().flatten().flatten().flat_map(holding).collect()
}

#[test]
fn a_claim_has_one_winner_and_leaves_the_others_queue() {
    let server = Server::start(&World::new());
    let (one, two) = (server.member("one"), server.member("two"));
    one.spor("add --id task-a Round the total");
    one.spor("add --id task-b Tidy the receipts");
    two.spor("sync");
    let racers: Vec<_> =
        [&one, &two].repeat(4).iter().map(|it| it.command(SPOR, "claim task-a").spawn().unwrap()).collect();
    let won: Vec<bool> = racers.into_iter().map(|racer| racer.wait_with_output().unwrap().status.success()).collect();
    assert_eq!(won.iter().filter(|won| **won).count(), 1);
    let (winner, loser) = if won.iter().position(|won| *won).unwrap() % 2 == 0 { (one, two) } else { (two, one) };

    assert_eq!(column(&loser.json("next")["items"], "id"), ["task-b"]);
    assert_holds(&loser.spor("get task-a"), &["assigned", &person(&winner)]);
    assert_holds(&loser.refused("release task-a"), &["claimed by"]);
    winner.spor("release task-a");
    assert_lacks(&loser.spor("get task-a"), &["assigned"]);
    loser.spor("claim task-a");
}

#[test]
fn work_on_files_keeps_a_claim_alive() {
    let mut server = Server::start(&World::new());
    let member = server.member("member");
    member.spor("add --id task-a Round the total");
    member.spor("claim task-a");
    let mut at = |time: &str| {
        server.world = server.world.with("SPOR_NOW", time);
        server.restart();
        member.with("SPOR_NOW", time)
    };
    let edit = json!({"session_id": "s", "tool_name": "Edit", "tool_input": {"file_path": "till.rs"}});
    at("2027-03-10T12:40:00Z").hook("post-tool", edit);
    at("2027-03-10T13:10:00Z").spor("renew task-a");
    assert_holds(&at("2027-03-10T14:00:00Z").refused("renew task-a"), &["lapsed"]);
}

#[test]
fn a_question_goes_to_the_steward_of_what_it_is_about() {
    let server = Server::start(&World::new());
    let (steward, asker) = (server.member("steward"), server.member("asker"));
    steward.spor("add --type decision --id dec-refunds Refunds go back to the card that paid");
    steward.spor(&format!("edge {} stewards dec-refunds", person(&steward)));
    asker.spor("ask --id question-named Is that wise --mention dec-refunds");
    asker.spor("ask --id question-found Do refunds go back to an expired card that paid");
    for id in ["question-named", "question-found"] {
        assert_holds(
            &steward.spor(&format!("get {id}")),
            &["asker: ", &person(&asker), "routed-to", &person(&steward)],
        );
    }
}

#[test]
fn the_servers_model_types_a_capture_on_its_authors_behalf() {
    let world = World::new();
    let mut server = Server::start(&world);
    let member = server.member("member");
    let with_model = world.with_model(&node_block("dec-cents", "decision", "Prices are whole cents", ""));
    server.world = with_model.at(&world.root).with("SPOR_HOME", &server.world.home);
    server.restart();
    assert_holds(&member.spor("add We keep prices as whole cents"), &["capture-pending"]);
    member.eventually("the typing", || member.spor("query --type decision --ids") == "dec-cents\n");
    assert_holds(&member.spor("get dec-cents"), &["member@example.com", "authored_via: capture", "We keep prices"]);
    assert_eq!(member.spor("query --type capture-pending --ids"), "");
    assert_eq!(world.prompts().len(), 1);
}

#[test]
fn a_session_is_distilled_at_home_and_only_its_nodes_travel() {
    let server = Server::start(&World::new());
    let member =
        server.member("member").with_model(&node_block("dec-sessions", "decision", "Sessions live in Postgres", ""));
    member.end_session("one", &[DECISION]);
    assert_holds(&server.admin().spor("get dec-sessions"), &["member@example.com", "authored_via: distill"]);
    assert_eq!(files_holding(&server.world.home, "every failover"), [""; 0]);
    assert_holds(&member.spor("why dec-sessions"), &["session one"]);
    assert_holds(&member.spor("undo"), &["dec-sessions"]);
    assert_eq!(server.admin().spor("query --type decision --ids"), "");
}

#[test]
fn forgetting_reaches_the_server_and_each_replica_at_its_next_pull() {
    const SECRET: &str = "periwinkle4417walrus";
    let server = Server::start(&World::new());
    let (author, bystander) = (server.member("author"), server.member("bystander"));
    author.spor(&format!("add --type decision --id dec-vault The vault opens with {SECRET}"));
    author.spor("add --id task-kept Something else --blocks dec-vault");
    let (away, link) = Link::with_member(&server, "away");
    link.set(Weather::Down);
    away.spor("priority dec-vault p1");
    away.spor("add --id task-queued Still to be sent");
    assert_holds(&bystander.refused("forget dec-vault --yes"), &["only the person who first wrote"]);

    author.spor("claim dec-vault");
    author.spor("forget dec-vault --yes");
    link.set(Weather::Clear);
    for world in [&bystander, &away, &author, &server.member("newcomer")] {
        world.spor("sync");
        assert_eq!(files_holding(&world.home, SECRET), [""; 0]);
        assert_holds(&world.refused("get dec-vault"), &["forgotten"]);
        assert!(files_holding(&world.home, "dec-vault").iter().all(|file| !file.ends_with("contact.json")));
        world.spor("get task-kept");
        world.spor("verify");
    }
    assert_eq!(files_holding(&server.world.home, SECRET), [""; 0]);
    author.spor("get task-queued");
    server.world.spor("verify");
}

#[test]
fn a_dead_letter_can_be_forgotten_where_it_lies() {
    const SECRET: &str = "periwinkle4417walrus";
    let server = Server::start(&World::new());
    let member = server.member("member");
    member.refused(&format!(
        "put-node {}",
        member
            .write(
                "person.md",
                format!("---\nid: person-x\ntype: person\ntitle: X\nsummary: {SECRET}\nroles: [boss]\n---\n"),
            )
            .display()
    ));
    assert_ne!(files_holding(&member.home, SECRET), [""; 0]);
    member.spor("forget person-x --yes");
    assert_eq!(files_holding(&member.home, SECRET), [""; 0]);
}

#[test]
fn everyday_commands_work_as_they_do_alone() {
    let server = Server::start(&World::new());
    let member = server.member("member");
    for line in [
        "add --type decision --id dec-a Prices are whole cents",
        "add --id task-a Round the total --during dec-a",
        "supersede dec-a --id dec-b Prices are tenths of cents",
        "correct global Never use floats",
        "ready task-a",
        "edge task-a relates-to dec-b",
        "edge task-a relates-to dec-b --remove",
        "resolve task-a --id art-a Rounded",
        "repos tag shop rust",
        "brief --save",
        "backfill",
        "rm art-a",
        "undo",
        "rebuild",
        "init",
    ] {
        member.spor(line);
    }
    for (line, shown) in [
        ("search cents", "dec-b"),
        ("brief", "dec-b"),
        ("history task-a", "member"),
        ("changes", "task-a"),
        ("get dec-a --at 2027-03-10", "whole cents"),
        ("query --at 2027-03-10", "dec-b"),
        ("why dec-b", "member"),
        ("analytics", "1 completed"),
        ("validate", "0 errors"),
        ("doctor", "No problems"),
        ("log", "accept proposal"),
    ] {
        assert_holds(&member.spor(line), &[shown]);
    }
    assert_holds(&member.refused("push"), &["spor sync"]);
}

#[test]
fn no_detour_reaches_anothers_node_agent_or_objection() {
    let server = Server::start(&World::new());
    let (owner, other) = (server.member("owner"), server.member("other"));
    owner.spor("add --id task-a Round the total");
    owner.spor(&format!("edge task-a changes-requested-by {}", person(&owner)));
    let agent = owner.json("agent create helper")["id"].take();
    other.spor("add --id task-mine Mine");
    assert_holds(&other.refused(&format!("edge task-mine supersedes {agent}")), &["acts for someone else"]);
    assert_holds(
        &other.refused(&format!("edge task-a changes-requested-by {} --remove", person(&owner))),
        &["withdraw"],
    );

    let disguised = other.spor("get task-a").replace("type: task", "type: conflict\ntarget: task-mine");
    let revision = other.json("get task-a")["revision"].take();
    other.run(SPOR, &format!("put-node --if-exists update --revision {revision}"), disguised).ok();
    assert_holds(&other.refused("forget task-mine --yes"), &["first wrote task-a"]);
}
