//! Nodes from a few words: captures and questions.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::json;
use spor_engine::distill::PENDING;
use spor_engine::ports::local;
use spor_engine::replies::given;
use spor_engine::write::NewNode;
use spor_engine::{Check, Engine, Result, lookup};
use spor_projections::event::Via;
use spor_projections::node::{Edge, parse_date};
use tokio::sync::Semaphore;

use super::{Created, Reply, created, slug};
use crate::server::caller::blocking;
use crate::server::tokens::{DAY_MS, hash_of};
use crate::server::{ApiError, Caller, Hub};

/// Clients give up after 30 s. A slower model finishes after the answer.
const MODEL_WAIT: Duration = Duration::from_secs(25);
/// The model takes one capture at a time, and those that wait for it must not use up the threads.
static MODEL: Semaphore = Semaphore::const_new(1);
const KEY_LASTS_MS: i64 = 30 * DAY_MS;

pub fn routes() -> Router<Arc<Hub>> {
    Router::new()
        .route("/v1/capture", post(capture))
        .route("/v1/questions", post(ask))
        .route("/v1/distill/report", post(note_distillation))
}

#[derive(Deserialize)]
struct Capture {
    text: String,
    context: Option<Context>,
    idempotency_key: Option<String>,
}

#[derive(Default, Deserialize)]
struct Context {
    project: Option<String>,
    during: Option<String>,
    blocks: Option<String>,
    needed_by: Option<String>,
}

impl Context {
    fn node(&self, text: String) -> Result<NewNode> {
        let deadline = given(&self.needed_by).map(parse_date).transpose()?;
        let fields = deadline.map(|date| ("needed_by".to_owned(), date.to_string().into())).into_iter().collect();
        let edges = given(&self.blocks).map(|id| Edge::new("blocks", id)).into_iter().collect();
        Ok(NewNode { kind: PENDING.into(), text, project: slug(&self.project)?, fields, edges, ..NewNode::default() })
    }
}

async fn capture(caller: Caller, headers: HeaderMap, Json(asked): Json<Capture>) -> Reply {
    let in_header = headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    let key = given(&asked.idempotency_key).or(in_header).filter(|key| !key.is_empty()).map(hash_of);
    let context = asked.context.unwrap_or_default();
    let mut new = context.node(asked.text)?;
    let kept = caller.clone().run(move |engine, caller| {
        new.id = key.map(|key| id_for_key(engine, caller, &key)).transpose()?;
        engine.write(Check::Nodes(&[]), Via::Capture, |batch| {
            let (mut new, graph) = (new.clone(), batch.graph()?);
            if let Some(id) = &new.id
                && (graph.record(id)?.is_some() || graph.is_forgotten(id)?)
            {
                return Ok(id.clone());
            }
            // `during` may be any words, so it makes an edge only if it names a node.
            if let Some(work) = given(&context.during).map(|id| graph.head(id)).transpose()?.flatten() {
                new.edges.push(Edge::new("derived-from", work.id()));
            }
            drop(graph);
            caller.hub.add(batch, &new, true)
        })
    });
    let id = kept.await?;
    if caller.hub.wiring.has_a_model() {
        let (hub, id) = (caller.hub.clone(), id.clone());
        let typing = async move {
            let turn = MODEL.acquire().await;
            blocking(move || {
                let _turn = turn;
                hub.engine().type_capture_now(&id, hub.wiring.models().as_ref(), MODEL_WAIT)
            })
            .await
        };
        // Whatever becomes of the typing, the words are kept, and the answer says how they stand.
        drop(tokio::time::timeout(MODEL_WAIT, typing).await);
    }
    caller.run(move |engine, _| engine.capture_reply(&id)).await.map(Json)
}

#[derive(Serialize, Deserialize)]
struct Key {
    node: String,
    expires: i64,
}

/// A key is tied to its node's id before the node is written, so neither a crash nor a twin request makes two.
fn id_for_key(engine: &Engine, Caller { hub, member, .. }: &Caller, key: &str) -> Result<String> {
    let (name, now) = (format!("key/{}/{key}", member.person), engine.clock.now());
    let mut node = format!("cap-{}-{:.12}", local(now).date(), hash_of(&name));
    hub.state().update(&name, &mut |stored| {
        let known =
            stored.and_then(|stored| serde_json::from_slice::<Key>(&stored).ok()).filter(|key| key.expires > now);
        let key = known.unwrap_or_else(|| Key { node: node.clone(), expires: now + KEY_LASTS_MS });
        node.clone_from(&key.node);
        Ok(Some(json!(key).to_string().into_bytes()))
    })?;
    Ok(node)
}

#[derive(Deserialize)]
struct Question {
    text: String,
    title: Option<String>,
    mentions: Option<Vec<String>>,
    project: Option<String>,
}

async fn ask(caller: Caller, Json(asked): Json<Question>) -> Created {
    let project = slug(&asked.project).map_err(|error| ApiError { status: StatusCode::BAD_REQUEST, ..error.into() })?;
    let (title, mentions) = (given(&asked.title).map(str::to_owned), asked.mentions.unwrap_or_default());
    let new = NewNode { kind: "question".into(), text: asked.text, title, ..NewNode::default() }.asking(&mentions);
    let filed = caller.run(move |engine, _| {
        let id = engine.write(Check::Nodes(&[]), Via::Capture, |batch| {
            let mut project = project.clone();
            for id in &mentions {
                project = project.or(lookup::require(&batch.graph()?, id)?.stamp().map(str::to_owned));
            }
            batch.add(&NewNode { project, ..new.clone() })
        })?;
        engine.question_reply(&id)
    });
    filed.await.map(created)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Distillation {
    facts: u64,
    captured: u64,
    spooled: u64,
    rejected: u64,
}

/// How a client's distiller fared. It only goes to the log.
async fn note_distillation(caller: Caller, Json(report): Json<Distillation>) -> Reply {
    let Distillation { facts, captured, spooled, rejected } = report;
    tracing::info!(person = caller.member.person, facts, captured, spooled, rejected, "distilled");
    Ok(Json(json!({"status": "reported"})))
}
