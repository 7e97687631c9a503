//! Two servers on one PostgreSQL.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, Mutex};

use reqwest::Method;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde_json::{Value, json};

use super::Server;
use super::api::Api;
use super::database::{Database, Session};
use crate::forgetting::{SECRET, holders};
use crate::harness::{World, assert_holds, assert_lacks};

fn two_servers() -> ([Server; 2], Session) {
    let database = Database::fresh();
    let (session, one) = (database.inside(), Server::start_on(&World::new(), "", Some(database)));
    let two = one.beside("second");
    ([one, two], session)
}

/// One request that writes a node and a token. `None` unless the server said that it had.
fn invite(api: &Api, name: &str) -> Option<Value> {
    let invitation = json!({"name": name, "email": format!("{name}@example.com")});
    let response = api.request(Method::POST, "/v1/admin/tokens").json(&invitation).send().ok()?;
    response.error_for_status().ok()?.json().ok()
}

/// Ends the load even if the test fails, as the scope would otherwise wait for ever.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn a_server_killed_under_load_loses_nothing_that_it_acknowledged() {
    let (mut servers, _) = two_servers();
    let (world, acknowledged) = (servers[1].world.clone(), [Mutex::new(Vec::new()), Mutex::new(Vec::new())]);
    let count = |side: usize| acknowledged[side].lock().unwrap().len();
    for victim in [0, 1] {
        let stop = &AtomicBool::new(false);
        std::thread::scope(|scope| {
            let _stop = SetOnDrop(stop);
            for writer in 0..8 {
                let (api, kept) = (servers[writer % 2].api(&servers[0].admin_token), &acknowledged[writer % 2]);
                scope.spawn(move || {
                    for number in (0..).take_while(|_| !stop.load(Ordering::Relaxed)) {
                        match invite(&api, &format!("dev-{victim}-{writer}-{number}")) {
                            Some(made) => kept.lock().unwrap().push(made),
                            None => std::thread::sleep(std::time::Duration::from_millis(50)),
                        }
                    }
                });
            }
            let before = [count(0), count(1)];
            world.eventually("load on both", || (0..2).all(|side| count(side) >= before[side] + 8));
            servers[victim].kill();
            let before = count(1 - victim);
            world.eventually("the survivor's writes", || count(1 - victim) >= before + 8);
        });
        servers[victim].restart();
    }
    for made in acknowledged.into_iter().flat_map(|side| side.into_inner().unwrap()) {
        for server in &servers {
            assert_eq!(server.api(made["token"].as_str().unwrap()).get("/v1/me").expect(200)["email"], made["email"]);
        }
    }
    let [one, two] = servers.each_ref().map(|server| {
        server.api(&server.admin_token).get("/v1/me").expect(200);
        server.world.spor("verify");
        Vec::from_iter(server.world.events("--stream graph").into_iter().map(|event| event["id"].clone()))
    });
    assert_eq!(one, two);
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn of_sixteen_claims_at_once_one_wins() {
    let (servers, _) = two_servers();
    let tokens = [servers[0].invite("one"), servers[0].invite("two"), servers[0].admin_token.clone()];
    let (admin, line) = (servers[0].admin(), &Barrier::new(16));
    for id in ["task-vat", "task-tips"] {
        admin.spor(&format!("add --type task --id {id} Work on {id}"));
        let mut statuses: Vec<u16> = std::thread::scope(|scope| {
            let claim = |number: usize| {
                let api = servers[number % 2].api(&tokens[number % 3]);
                let (holder, action) = (json!({"session": format!("s{number}")}), json!({"Claim": {"force": false}}));
                scope.spawn(move || {
                    line.wait();
                    api.post("/v1/sync/lease", json!({"id": id, "holder": holder, "action": action})).status
                })
            };
            Vec::from_iter((0..16).map(claim)).into_iter().map(|claim| claim.join().unwrap()).collect()
        });
        statuses.sort_unstable();
        assert_eq!(statuses, [&[200][..], &[409; 15]].concat());
        assert_eq!(admin.spor(&format!("get {id}")).matches("type: assigned").count(), 1);
    }
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn a_write_and_a_revocation_hold_at_once_on_the_other_server() {
    let (servers, _) = two_servers();
    let members = [servers[0].member("one"), servers[1].member("two")];
    for (here, there) in [(0, 1), (1, 0)] {
        members[here].spor(&format!("add --type task --id task-{here} Written on server {here}"));
        assert_holds(&members[there].spor(&format!("get task-{here}")), &["Written on server"]);

        let admin = servers[here].api(&servers[here].admin_token);
        let made = invite(&admin, &format!("guest-{here}")).unwrap();
        let statuses = || [there, here].map(|at| servers[at].api(made["token"].as_str().unwrap()).get("/v1/me").status);
        assert_eq!(statuses(), [200, 200]);
        admin.delete(&format!("/v1/admin/tokens/{}", made["hash_prefix"].as_str().unwrap())).expect(200);
        assert_eq!(statuses(), [401, 401]);
    }
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn a_server_that_hangs_loses_its_turn() {
    let ([one, two], database) = two_servers();
    let apis = [&one, &two].map(|server| server.api(&server.admin_token));
    database.ask("BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0; LOCK spor_events IN SHARE MODE");
    let stuck = std::thread::scope(|scope| {
        let stuck = scope.spawn(|| invite(&apis[0], "stuck"));
        let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'spor_events'::regclass
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        one.world.eventually("the write", || database.ask(waiting) != "0");
        let pid = Pid::from_child(one.process.as_ref().unwrap());
        kill_process(pid, Signal::STOP).unwrap();
        waitpid(Some(pid), WaitOptions::UNTRACED).unwrap();
        database.ask("COMMIT");
        let passed = (0..3).any(|_| invite(&apis[1], "passing").is_some());
        kill_process(pid, Signal::CONT).unwrap();
        assert!(passed, "{}", two.log());
        stuck.join().unwrap()
    });
    assert_eq!(stuck, None);
    assert!(invite(&apis[0], "later").is_some(), "{}", one.log());
    let people = one.admin().spor("person list");
    assert_holds(&people, &["passing@example.com"]);
    assert_lacks(&people, &["stuck"]);
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn forgetting_reaches_the_table_and_every_server_even_one_that_was_down() {
    let ([one, two], database) = two_servers();
    let (mut down, member) = (one.beside("down"), one.member("dev"));
    member.spor("add --type decision --id dec-carts Carts expire after a week");
    member.spor(&format!("add --type decision --id dec-door The staging door opens with {SECRET}"));
    member.spor("edit dec-door --body 'Ask the platform team.'");
    for Server { world, .. } in [&one, &two, &down] {
        let committed = || world.in_home().run("git", "show HEAD:nodes/dec-door.md", "").code == Some(0);
        world.eventually("a commit", committed);
    }
    down.kill();
    let in_the_table = || {
        database.ask("CHECKPOINT");
        let file = "pg_read_binary_file(pg_relation_filepath('spor_events'))";
        database.ask(&format!("LOCK spor_events IN ACCESS SHARE MODE; SELECT position('{SECRET}' IN {file}) > 0"))
            == "t"
    };
    assert!(in_the_table());

    member.spor("forget dec-door --yes");
    assert_eq!(database.ask(&format!("SELECT count(*) FROM spor_events WHERE position('{SECRET}' IN body) > 0")), "0");
    two.admin().refused("get dec-door");
    member.eventually("the vacuum", || database.ask("SELECT unvacuumed FROM spor_store").is_empty());
    assert!(!in_the_table());
    down.restart();
    for server in [&one, &two, &down, &one.beside("new")] {
        let world = &server.world;
        world.eventually("the erasure", || !world.events("--kind forget.finished").is_empty());
        world
            .eventually("the files", || world.in_home().run("git", "show HEAD:nodes/dec-carts.md", "").code == Some(0));
        assert_eq!(holders(world, SECRET), Vec::<String>::new(), "{}", server.log());
        server.api(&server.admin_token).get("/v1/me").expect(200);
        world.spor("verify");
    }
}
