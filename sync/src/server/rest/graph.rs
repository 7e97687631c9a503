//! The graph as a whole: its size, its latest titles, and an archive of it.

use std::sync::Arc;

use axum::extract::Query;
use axum::http::header::{CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use spor_engine::reports::ChangeFilter;
use spor_engine::{Check, Result};
use spor_projections::Graph;
use spor_projections::graph::Change;
use spor_projections::node::Node;
use tokio::sync::Semaphore;

use super::is_on;
use crate::archive;
use crate::server::{ApiError, Caller, Hub};

const TITLES: usize = 150;
/// `nodes/<id>.md` must fit a tar header's 100 bytes, as clients read no extended ones.
const LONGEST_ID: usize = 91;
/// An archive is built in memory.
static EXPORTS: Semaphore = Semaphore::const_new(2);

pub fn routes() -> Router<Arc<Hub>> {
    Router::new().route("/v1/status", get(status)).route("/v1/export", get(export))
}

#[derive(Deserialize)]
struct Flags {
    titles: Option<String>,
    gzip: Option<String>,
    history: Option<String>,
    auth: Option<String>,
}

fn head(graph: &Graph<'_>) -> Result<String> {
    Ok(graph.tables().progress()?.cursor.map(|cursor| cursor.id.to_string()).unwrap_or_default())
}

async fn status(caller: Caller, headers: HeaderMap, Query(flags): Query<Flags>) -> Result<Response, ApiError> {
    let status = caller.run(move |engine, _| {
        let mut status = engine.read(Check::Nodes(&[]), |graph| {
            Ok(json!({"node_count": graph.totals()?.nodes, "head": head(graph)?, "version": env!("CARGO_PKG_VERSION")}))
        })?;
        if is_on(&flags.titles) {
            let latest = engine.changes(Check::Nodes(&[]), ChangeFilter { since: None, project: None, limit: TITLES })?;
            let nodes = latest.changes.iter().filter(|(revision, _)| revision.change != Change::Removed);
            let row = |node: &Node| json!({"id": node.id(), "title": node.title(), "type": node.kind(), "project": node.stamp()});
            status["titles"] = nodes.map(|(_, node)| row(node)).collect::<Value>();
        }
        Ok(status)
    });
    let status = status.await?;
    // The head moves with the server's own upkeep too, which is no news to a client.
    let tag = format!(
        "W/\"{:.32}\"",
        blake3::hash(format!("{}{}", status["node_count"], status["titles"]).as_bytes()).to_hex().as_str()
    );
    if headers.get(IF_NONE_MATCH).is_some_and(|known| *known == tag) {
        return Ok((StatusCode::NOT_MODIFIED, [(ETAG, tag)]).into_response());
    }
    Ok(([(ETAG, tag)], Json(status)).into_response())
}

async fn export(caller: Caller, Query(flags): Query<Flags>) -> Result<Response, ApiError> {
    if is_on(&flags.history) || is_on(&flags.auth) {
        let message = "this route gives only the nodes; `spor log --export` on the server backs up their history";
        return Err(ApiError::new(StatusCode::NOT_IMPLEMENTED, "unimplemented", message));
    }
    let (gzip, turn) = (is_on(&flags.gzip), EXPORTS.acquire().await);
    let packed = caller.read(move |_, graph| {
        // Held by the work itself, which goes on if its client hangs up.
        let _turn = &turn;
        Ok((head(graph)?, archive::pack(graph, gzip, |id, _, text| line_by_line(id, &text))?))
    });
    let (head, archive) = packed.await?;
    let counts = [("x-substrate-head", head), ("x-substrate-node-count", archive.nodes.to_string())];
    let skipped = AppendHeaders((archive.skipped > 0).then(|| ("x-substrate-skipped", archive.skipped.to_string())));
    let kind = [(CONTENT_TYPE, if gzip { "application/gzip" } else { "application/x-tar" })];
    Ok((kind, counts, skipped, archive.bytes).into_response())
}

/// Written afresh for a parser that takes a line at a time, and drops an edge that has more than words in it.
fn line_by_line(id: &str, text: &str) -> Option<(String, String)> {
    let mut node = Node::parse(text).ok().filter(|_| id.len() <= LONGEST_ID)?;
    let is_word = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    node.edges.iter_mut().for_each(|edge| edge.attributes.retain(|(key, value)| is_word(key) && is_word(value)));
    Some((format!("{id}.md"), node.render()))
}
