//! Homes that earlier releases wrote, which every later one must open whole.
//!
//! A fixture is never made again: a release that changes a stored format adds one of its own. Each holds a `graph`
//! home and a `spar` home, written through the real programs by a user whose folder was `/home/user`.

use std::fs::File;

use crate::harness::{SPOR, World, assert_holds, assert_lacks};

const LAST_EVENT: &str = "cfc6acfa51945b11725efea1053cfd5e9e52210caba57befd5cca855b302be48";
const NODES: &str = "brief-shop cap-invoices-need-a-tax-number dec-billing-retries-back-off-exponentially \
    dec-postgres dec-retries norm-tabs task-ship";

fn unpacked() -> World {
    let world = World::new();
    let fixture = File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/home-0.1.0.tar.gz")).unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(fixture)).unpack(&world.root).unwrap();
    world.with("SPAR_HOME", world.root.join("spar"))
}

#[test]
fn the_graph_of_0_1_0_opens_with_its_past_its_costs_and_its_pending_work() {
    let world = unpacked();
    let files = world.node_files();
    let listed = world.run(SPOR, "query --ids", "");
    assert_lacks(&listed.stderr, &["warning"]);
    assert_eq!(listed.ok().split_whitespace().collect::<Vec<_>>().join(" "), NODES);
    world.spor("verify");

    // The last is the one that waited in the inbox.
    let events = world.events("");
    assert_eq!(
        (events.len(), &events[70]["id"], &events[71]["kind"]),
        (72, &LAST_EVENT.into(), &"context.served".into())
    );
    let doctor = world.spor("doctor");
    assert_holds(
        &doctor,
        &["72 events, every hash", "every change is committed", "1 pending", "1 problem", "Usage limit"],
    );
    assert_holds(&world.spor("history dec-retries"), &["3 revisions", "superseded", "重试三次"]);
    assert_holds(&world.spor("why dec-postgres"), &["session s1 ended", "cmd:model", "served   1 time"]);
    assert_eq!(world.spor("query --ids --at 2027-03-01"), "dec-retries\ntask-ship\n");
    assert_eq!(world.json("cost")["total"]["calls"], 2);
    assert_holds(&world.on_day("2027-03-02").refused("claim task-ship"), &["already claimed"]);

    world.spor("rebuild --into ../replayed");
    assert_eq!(world.with_home("replayed").node_files(), files);
    world.write_node("dec-door", "decision", "Back after it was forgotten", "");
    assert_holds(&world.run(SPOR, "query --ids", "").stderr, &["forgotten"]);
    world.spor("priority task-ship p2");
    world.spor("verify");
    assert_holds(&world.in_home().git("show HEAD:nodes/task-ship.md"), &["p2"]);
}

#[test]
fn the_spar_home_of_0_1_0_opens_with_its_gaps_and_predictions() {
    let world = unpacked();
    assert_holds(&world.spar("due"), &["g-0001", "2027-03-07", "box 2", "idempotency", "g-0002", "clock skew"]);
    assert_holds(&world.spar("stats"), &["0/1", "* idempotency"]);
    assert_holds(&world.spar("review g-0001 --ok"), &["box 3"]);
}
