//! Each rule of authority holds on every door.

use serde_json::{Value, json};

use super::Server;
use super::api::{Answer, Api, node, text};
use crate::harness::{SPOR, World, assert_holds, assert_lacks, column};

enum Door {
    Command(World),
    Rest(Api),
    Mcp(Api),
}

/// What someone tries. A put carries the revision to update from.
#[derive(Debug)]
enum Deed {
    Put(String, Option<String>),
    Edge([&'static str; 3]),
    Unlink([String; 3]),
    Set(&'static str, &'static str, &'static str),
    Lease(&'static str, &'static str),
}

impl Door {
    fn all(server: &Server, name: &str, token: &str) -> [Self; 3] {
        [Self::Command(server.joined(name, token)), Self::Rest(server.api(token)), Self::Mcp(server.api(token))]
    }

    /// The reason, if it was refused.
    fn refusal(&self, deed: &Deed) -> Option<String> {
        match self {
            Self::Command(world) => {
                let (line, input) = deed.as_command();
                let outcome = world.run(SPOR, &line, input);
                (outcome.code != Some(0)).then(|| outcome.refusal())
            }
            Self::Rest(api) => {
                let Answer { status, body } = deed.over_rest(api);
                assert!([200, 207, 403, 409].contains(&status), "{status}: {body:#}");
                body["error"]["message"].as_str().or(body["results"][0]["message"].as_str()).map(str::to_owned)
            }
            Self::Mcp(api) => {
                let (tool, arguments) = deed.as_tool();
                api.tool(&tool, arguments).err()
            }
        }
    }
}

impl Deed {
    fn as_command(&self) -> (String, &str) {
        let line = match self {
            Self::Put(text, None) => return ("put-node".into(), text),
            Self::Put(text, Some(from)) => return (format!("put-node --if-exists update --revision {from}"), text),
            Self::Edge(words) => format!("edge {}", words.join(" ")),
            Self::Unlink(words) => format!("edge --remove {}", words.join(" ")),
            Self::Set(id, "status", value) => format!("set-status {id} {value}"),
            Self::Set(id, field, value) => format!("{field} {id} {value}"),
            Self::Lease(id, verb) => format!("{verb} {id}"),
        };
        (line, "")
    }

    fn as_tool(&self) -> (String, Value) {
        match self {
            Self::Put(text, from) => {
                let if_exists = if from.is_some() { "update" } else { "error" };
                ("put_node".into(), json!({"node": text, "if_exists": if_exists, "revision": from}))
            }
            Self::Edge([id, kind, to]) => ("add_edge".into(), json!({"id": id, "type": kind, "to": to})),
            Self::Unlink([id, kind, to]) => ("remove_edge".into(), json!({"id": id, "type": kind, "to": to})),
            Self::Set(id, field, value) => (format!("set_{field}"), json!({"id": id, *field: value})),
            Self::Lease(id, verb) => ((*verb).into(), json!({"id": id})),
        }
    }

    /// The routes take the tools' arguments.
    fn over_rest(&self, api: &Api) -> Answer {
        let body = self.as_tool().1;
        match self {
            Self::Put(..) => api.post("/v1/nodes", json!({"nodes": [body]})),
            Self::Edge([id, ..]) => api.act(id, "edges", body),
            Self::Unlink([id, ..]) => {
                Answer::to(api.request(reqwest::Method::DELETE, &format!("/v1/nodes/{id}/edges")).json(&body))
            }
            Self::Set(id, verb, _) | Self::Lease(id, verb) => api.act(id, verb, body),
        }
    }
}

fn policy(id: &str) -> String {
    let gate = "export const gate = (now, next) => ({allow: next.priority !== 'p1', reason: 'ask a lead'});";
    let governs = json!({"governs": {"types": ["task"]}});
    node(id, "schema", "Leads set p1", "kind: policy\nschema_version: 2027.03.01.1")
        + &format!("\n```json\n{governs}\n```\n\n```js\n{gate}\n```\n")
}

#[test]
fn no_door_lets_a_member_or_an_agent_exceed_their_authority() {
    let server = Server::start(&World::new());
    let token = server.invite("dev");
    let (admin, dev) = (server.api(&server.admin_token), server.api(&token));
    dev.put(&[policy("schema-leads"), policy("schema-own"), node("task-tax", "task", "Collect sales tax", "")]);
    admin.act("schema-leads", "status", json!({"status": "active"})).expect(200);
    let stale = admin.node("task-tax");
    admin.act("task-tax", "claim", json!({})).expect(200);
    admin.post("/v1/agents", json!({"label": "ci"})).expect(201);
    let agent_token = admin.post("/v1/agents/agent-ci/token", json!({})).expect(201);
    let admin_id = text(&admin.get("/v1/me").expect(200), "person").to_owned();

    let rewrite = |node: Value, old: &str, new: &str| {
        Deed::Put(text(&node, "raw").replace(old, new), Some(text(&node, "revision").to_owned()))
    };
    let owned_by = |person: &str| format!("edges:\n  - {{type: owned-by, to: {person}}}");
    let for_a_member = [
        (
            Deed::Put(node("person-two", "person", "Two", "edges:\n  - {type: stewards, to: org-root}"), None),
            "who is an admin",
        ),
        (Deed::Unlink([admin_id.clone(), "stewards".into(), "org-root".into()]), "who is an admin"),
        (rewrite(dev.node("person-dev"), "email: dev@", "email: boss@"), "e-mail address"),
        (Deed::Set("schema-own", "status", "active"), "other than its author"),
        (Deed::Set("schema-leads", "status", "proposed"), "only an admin retires"),
        (Deed::Set("task-tax", "status", "done"), "until a decision or an artifact resolves it"),
        (Deed::Set("task-tax", "priority", "p1"), "ask a lead"),
        (rewrite(stale, "The body.", "Written over."), "stale revision"),
        (Deed::Edge(["agent-ci", "owned-by", "person-dev"]), "acts for someone else"),
        (Deed::Put(node("agent-mole", "agent", "Mole", &owned_by(&admin_id)), None), "acts for someone else"),
        (Deed::Lease("task-tax", "claim"), "claimed by Admin"),
        (Deed::Lease("task-tax", "renew"), "claimed by Admin"),
        (Deed::Lease("task-tax", "release"), "claimed by Admin"),
    ];
    let for_the_admins_agent = [
        (rewrite(dev.node("person-dev"), "email: dev@", "email: boss@"), "only an admin"),
        (Deed::Put(node("agent-more", "agent", "More", &owned_by(&admin_id)), None), "an agent cannot"),
    ];
    let changes = || column(&admin.get("/v1/changes").expect(200)["changes"], "event").join(" ");
    let (before, doors) = (changes(), Door::all(&server, "dev", &token));
    let agents_doors = Door::all(&server, "ci", text(&agent_token, "token"));
    for (doors, rules) in [(&doors, &for_a_member[..]), (&agents_doors, &for_the_admins_agent)] {
        for (place, door) in doors.iter().enumerate() {
            for (deed, reason) in rules {
                assert_holds(&door.refusal(deed).unwrap_or_else(|| panic!("door {place} allowed {deed:?}")), &[reason]);
            }
        }
    }
    assert_eq!(changes(), before);

    let forged = "author: Admin <admin@example.com>\nauthored_via: gardener\nauthored_by_agent: agent-ci";
    for (door, via) in doors.iter().zip(["sync", "rest", "mcp"]) {
        let id = format!("dec-{via}");
        assert_eq!(door.refusal(&Deed::Put(node(&id, "decision", "Signed by another", forged), None)), None);
        let stored = admin.node(&id);
        assert_holds(text(&stored, "raw"), &["author: dev <dev@example.com>", &format!("authored_via: {via}")]);
        assert_lacks(text(&stored, "raw"), &["agent-ci"]);
    }

    // No tool forgets, or manages tokens.
    let Door::Command(command) = &doors[0] else { unreachable!() };
    let tokens = admin.get("/v1/me/tokens").expect(200);
    let prefix = text(&tokens["tokens"][0], "hash_prefix");
    for (line, reason) in [
        (format!("token revoke {prefix}"), "no such token"),
        (format!("token revoke --all {prefix}"), "only an admin"),
        (format!("invite --person {admin_id}"), "only an admin"),
        ("agent token agent-ci".into(), "acts for someone else"),
        ("agent list --all".into(), "only an admin"),
        ("forget agent-ci --yes".into(), "only the person who first wrote"),
    ] {
        assert_holds(&command.refused(&line), &[reason]);
    }
    dev.delete(&format!("/v1/me/tokens/{prefix}")).refused(404, "not_found");
    dev.delete(&format!("/v1/admin/tokens/{prefix}")).refused(403, "forbidden");
    dev.post("/v1/admin/tokens", json!({"person": admin_id})).refused(403, "forbidden");
    dev.post("/v1/agents/agent-ci/token", json!({})).refused(403, "forbidden");
    dev.post("/v1/sync/forget", json!({"id": "agent-ci", "only_plan": false})).refused(403, "forbidden");
}
