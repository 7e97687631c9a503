//! The team's cost report.

use serde_json::json;

use super::Server;
use crate::harness::{World, assert_holds, assert_lacks};
use crate::model::{DECISION, node_block};

#[test]
fn each_members_calls_count_once_and_only_their_figures_travel() {
    let world = World::new().with_model(&node_block("dec-sessions", "decision", "Sessions are in Postgres", ""));
    let mut server = Server::start(&world);
    let (dev, admin) = (server.member("dev"), server.admin());
    let turns = [DECISION, "Agreed, and that settles where the sessions live from now on."].repeat(12);
    dev.end_session("s1", &turns);
    let backup = server.back_up();
    server.kill();
    world.with_model_script("echo 'a reason that quotes the model' >&2; exit 1");
    dev.hook("distill", json!({"session_id": "s2", "transcript_path": dev.transcript("s2", &turns)}));
    server.restart();
    let own = dev.json("cost")["total"].take();
    assert_eq!((&own["calls"], &own["errors"]), (&json!(2), &json!(1)));

    assert_eq!(admin.json("cost --team")["total"]["calls"], 1);
    assert_eq!(dev.json("cost --team --by person")["byPerson"], json!({"person-dev": own}));
    dev.spor("add --type decision Something that the backup lacks");
    server.restore(backup);
    assert_eq!(dev.json("cost --team --project shop --by day")["byDay"]["2027-03-10"], own);
    assert_lacks(&server.world.spor("log --json --stream ledger"), &["quotes the model", "Postgres", "bin/model"]);

    let api = server.api(&server.admin_token);
    let forged = json!({"id": "c1", "time": 1, "source": "capture", "finished": true, "person": "person-dev"});
    assert_eq!(api.post("/v1/costs/calls", json!({"calls": [forged]})).expect(200)["kept"], 1);
    api.post("/v1/capture", json!({"text": "something for the server's model"})).expect(200);
    assert_eq!(admin.json("cost --team --by person")["byPerson"]["person-dev"], own);
    assert_holds(&admin.spor("cost --team --by person"), &[&server.url, "person-dev", "server", "total"]);
    assert_holds(&admin.refused("cost --by person"), &["--team"]);
}
