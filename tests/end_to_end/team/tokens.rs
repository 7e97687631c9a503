//! Inviting people, and their tokens and agents.

use serde_json::json;

use super::Server;
use super::api::text;
use crate::harness::{World, assert_holds, assert_lacks, column};

#[test]
fn an_admin_invites_and_revokes() {
    let server = Server::start(&World::new());
    let admin = server.admin();
    let token = admin.spor("invite --name Newcomer --email new@example.com --expires 30d");
    let newcomer = server.joined("new", token.trim());
    assert_holds(&newcomer.spor("whoami"), &["Newcomer <new@example.com>"]);
    assert_holds(&newcomer.spor("token list"), &["new@example.com", "until 2027-04-09"]);
    assert_holds(&newcomer.refused("invite --name Other --email other@example.com"), &["only an admin"]);
    assert_holds(&admin.refused("invite --name Other --email other@example.com --expires 400d"), &["365 days"]);
    assert_holds(&admin.refused("invite --person person-nobody"), &["no person"]);
    assert_lacks(&admin.spor("person list"), &["other@example.com"]);

    let prefix = column(&newcomer.json("token list")["tokens"], "hash_prefix")[0].to_owned();
    assert_holds(&admin.spor("admin token list"), &[&prefix]);
    assert_holds(&admin.refused(&format!("token revoke {prefix}")), &["no such token"]);
    assert_holds(&admin.spor(&format!("token revoke --all {prefix}")), &["revoked"]);
    assert_holds(&newcomer.refused("whoami"), &["does not accept the token"]);
}

#[test]
fn a_token_ends_when_it_expires_or_is_revoked() {
    let mut server = Server::start(&World::new());
    let member = server.member("dev");
    let [short, revoked] = ["2d", "2027-12-01"].map(|when| member.json(&format!("token create --expires {when}")));
    let api = server.api(text(&short, "token"));
    assert_eq!(api.get("/v1/me").expect(200)["person"], "person-dev");
    for expires in ["0d", "2027-01-01", "2029-01-01", "soon"] {
        api.post("/v1/me/tokens", json!({"expires": expires})).refused(422, "invalid_node");
    }
    api.get("/v1/admin/tokens").refused(403, "forbidden");
    api.delete("/v1/me/tokens/abc").refused(422, "invalid_node");
    api.delete(&format!("/v1/me/tokens/{}", text(&revoked, "hash_prefix"))).expect(200);
    server.api(text(&revoked, "token")).get("/v1/me").refused(401, "unauthorized");

    server.world = server.world.with("SPOR_NOW", "2027-03-13T12:00:00Z");
    server.world.spor("serve init --name Admin --email admin@example.com --org Acme");
    server.restart();
    server.api(text(&short, "token")).get("/v1/me").refused(401, "unauthorized");
    assert_holds(&member.spor("token list"), &["expired 2027-03-12"]);
    assert_eq!(member.json("whoami")["org"], "acme");
}

#[test]
fn an_agent_writes_for_its_owner_and_has_none_of_their_authority() {
    let server = Server::start(&World::new());
    let admin = server.admin();
    assert_holds(&admin.spor("agent create CI"), &["created agent-ci"]);
    assert_holds(&admin.refused("agent create ci"), &["in use"]);
    assert_holds(&admin.spor("agent list"), &["agent-ci", "active"]);
    let made = admin.json("agent token agent-ci --label nightly");
    let (api, agent) = (server.api(text(&made, "token")), server.joined("ci", text(&made, "token")));

    let bind = |session: &str| api.post("/v1/agents/session", json!({"session": session}));
    assert_eq!([bind("s1").expect(200), bind("s1").expect(200)].map(|it| it["unchanged"] == true), [false, true]);
    bind("s2").refused(409, "conflict");
    agent.spor("add --type decision --id dec-cents Prices are whole cents");
    assert_holds(&admin.spor("get dec-cents"), &["author: Admin", "authored_by_agent: agent-ci", "session: s1"]);

    assert_eq!(api.get("/v1/me").expect(200)["is_admin"], false);
    for line in ["token create", "token list", "agent create more", "agent token agent-ci"] {
        assert_holds(&agent.refused(line), &["an agent cannot"]);
    }
    assert_holds(&agent.refused("invite --name Other --email other@example.com"), &["only an admin"]);
    let owner = server.api(&server.admin_token);
    owner.post("/v1/agents/session", json!({"session": "s1"})).refused(403, "forbidden");
    owner.post("/v1/agents/agent-ci/token", json!({"expires": "8d"})).refused(422, "invalid_node");
    let for_a_run = owner.post("/v1/agents/agent-ci/token", json!({})).expect(201);
    assert_holds(text(&for_a_run, "expires_at"), &["2027-03-17"]);

    assert_holds(&admin.spor("agent token agent-ci list"), &["nightly"]);
    admin.spor(&format!("agent token agent-ci revoke {}", text(&made, "hash_prefix")));
    api.get("/v1/me").refused(401, "unauthorized");
    admin.spor("rm agent-ci");
    server.api(text(&for_a_run, "token")).get("/v1/me").refused(401, "unauthorized");
}

#[test]
fn install_joins_a_team_too() {
    let server = Server::start(&World::new());
    let (laptop, team) = (server.machine("laptop"), format!("--server {} --token", server.url));
    assert_holds(&laptop.refused(&format!("install claude {team} spor_pat_wrong")), &["does not accept"]);
    assert!(!laptop.root.join("user/.claude").exists());
    assert_holds(&laptop.spor(&format!("install claude --mcp {team} {}", server.admin_token)), &["installed Spor"]);
    assert_holds(&laptop.spor("whoami"), &["Admin", &server.url]);
}
