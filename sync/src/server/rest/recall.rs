//! What a client's hooks tell an agent: the briefing, and the digest on a prompt.

use std::sync::Arc;

use axum::extract::{Path, Query};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;
use spor_engine::brief::{self, Prompt, Said, Session, Subject};
use spor_engine::replies::given;
use spor_engine::{Check, Denial, Engine, Result, refuse};
use spor_projections::compile::Outlook;
use spor_projections::event::Via;
use spor_projections::node::{Edit, Value};

use super::{Reply, slug};
use crate::server::{Caller, Hub};

/// A client cuts off the rest.
const BRIEFING_BYTES: usize = 7_000;
const MOST_FINGERPRINTS: usize = 40;
const FINGERPRINT_BYTES: usize = 300;

pub fn routes() -> Router<Arc<Hub>> {
    Router::new().route("/v1/briefing/{project}", get(briefing)).route("/v1/digest", post(digest))
}

#[derive(Deserialize)]
struct Checkout {
    fp: Option<String>,
}

/// The briefing that a replica's hook would give, which holds the stored ones of the repo and its project.
async fn briefing(caller: Caller, Path(project): Path<String>, Query(Checkout { fp }): Query<Checkout>) -> Reply {
    let slug = slug(&Some(project))?.unwrap_or_default();
    let briefed = caller.run(move |engine, caller| {
        given(&fp).map_or(Ok(()), |prints| learn_fingerprints(engine, &slug, prints))?;
        engine.read(Check::Nodes(&[]), |graph| {
            let viewer = &engine.viewer(graph, caller.hub.wiring.front_days())?;
            let session = Session { slug: &slug, viewer, now: engine.clock.now(), briefings: &[], serve_stored: true };
            let briefing = brief::briefing_within(graph, &session, BRIEFING_BYTES)?;
            let stored = briefing.nodes.iter().find(|node| node.kind() == "briefing");
            let version = stored.and_then(|stored| stored.text("version")?.parse::<u64>().ok()).unwrap_or(1);
            Ok(json!({
                "found": !briefing.nodes.is_empty(), "body": briefing.text, "version": version,
                "graph_status": {"node_count": graph.totals()?.nodes},
            }))
        })
    });
    briefed.await.map(Json)
}

/// They let a renamed checkout find its repo. A briefing does not fail for them.
fn learn_fingerprints(engine: &Engine, slug: &str, listed: &str) -> Result<()> {
    let learnt = engine.write(Check::Nodes(&[]), Via::Upkeep, |batch| {
        let Some(repo) = batch.graph()?.repo(slug)? else { return Ok(()) };
        let mut all = repo.list("fingerprints").to_vec();
        for print in listed.split(',').map(str::trim).filter(|print| print.len() <= FINGERPRINT_BYTES) {
            let is_one = matches!(print.split_once(':'), Some(("root" | "remote", _)));
            if is_one && all.len() < MOST_FINGERPRINTS && all.iter().all(|known| known != print) {
                all.push(print.to_owned());
            }
        }
        if all == repo.list("fingerprints") {
            return Ok(());
        }
        batch.edit(repo.id(), vec![Edit::set("fingerprints", Value::List(all))]).map(drop)
    });
    learnt.or_else(|error| if error.is_refusal() { Ok(()) } else { Err(error) })
}

#[derive(Deserialize)]
struct Question {
    query: Option<String>,
    root: Option<String>,
    project: Option<String>,
    min_sim: Option<f64>,
}

async fn digest(caller: Caller, Json(asked): Json<Question>) -> Reply {
    let usual = caller.hub.wiring.outlook(slug(&asked.project)?);
    let outlook = Outlook { min_similarity: asked.min_sim.or(usual.min_similarity), ..usual };
    let digested = caller.read(move |_, graph| {
        let found = match (given(&asked.root), given(&asked.query)) {
            (Some(id), _) => match brief::compile(graph, &outlook, Subject::Node(id), true) {
                // To a client, 404 means that the server has no such route.
                Err(error) if error.denial() == Some(Denial::NotFound) => refuse!("{error}"),
                compiled => compiled?,
            },
            (None, Some(text)) => {
                let prompt = Prompt { text, root: "".as_ref(), cwd: "".as_ref() };
                brief::digest(graph, &prompt, &outlook, &Said::default())?.unwrap_or_default()
            }
            (None, None) => refuse!("give a `query` or a `root`"),
        };
        let ids: Vec<&str> = found.nodes.iter().map(|node| node.id()).collect();
        Ok(json!({"found": !ids.is_empty(), "text": brief::listing(graph, &found.nodes)?, "node_ids": ids}))
    });
    digested.await.map(Json)
}
