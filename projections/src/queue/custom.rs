//! Signals and rankings that belong to one node type or one graph.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::assess::Assessment;
use super::{Item, PolicyOutcome, number, score};
use crate::graph::Graph;
use crate::node::{Header, Node};
use crate::registry::{Attached, exports, fenced};
use crate::{Result, Scripts};

const ERROR_CHARS: usize = 120;
/// A script that runs away costs its whole time limit on each call, so one that keeps failing is not called again.
const FAILURES_ALLOWED: usize = 8;

pub(super) struct Custom<'a> {
    scripts: &'a dyn Scripts,
    /// By schema: the failures in a row, and the last one.
    failures: HashMap<String, (usize, String)>,
}

impl<'a> Custom<'a> {
    pub fn new(scripts: &'a dyn Scripts) -> Self {
        Self { scripts, failures: HashMap::new() }
    }

    /// Adds the signals of the node's type to `signals`, and gives their sum.
    pub fn add_signals(
        &mut self,
        graph: &Graph<'_>,
        found: &Assessment<'_>,
        signals: &mut Map<String, Value>,
    ) -> Result<f64> {
        let head = found.head;
        let node = || Ok::<_, crate::Error>(graph.node(head.id())?.unwrap_or_default());
        let result = match graph.registry().node_type(head.kind()).and_then(|kind| kind.attached.as_ref()) {
            _ if !has_signals(graph, head) => return Ok(0.0),
            Some(attached) => {
                let neighbours: Vec<&str> = found.neighbours.iter().map(|(link, _)| link.other.as_str()).collect();
                self.call(
                    attached,
                    &[node()?.to_script_argument(), json!({"neighbors": neighbours, "signals": signals})],
                )
            }
            None => Ok(run_signals(&node()?, found)),
        };
        let mut sum = 0.0;
        match result {
            Ok(Value::Object(extra)) => {
                for (name, value) in extra {
                    if let Some(value) = value.as_f64().filter(|_| !signals.contains_key(&name)) {
                        signals.insert(name, number(value));
                        sum += value;
                    }
                }
            }
            Ok(_) => {}
            Err(error) => drop(
                signals
                    .insert("queue_signals_error".into(), error.chars().take(ERROR_CHARS).collect::<String>().into()),
            ),
        }
        Ok(sum)
    }

    fn call(&mut self, attached: &Attached, arguments: &[Value]) -> Result<Value, String> {
        let (failures, last) = self.failures.entry(attached.schema.clone()).or_default();
        if *failures >= FAILURES_ALLOWED {
            return Err(last.clone());
        }
        let result = self.scripts.call(&attached.code, "queueSignals", arguments);
        (*failures, *last) =
            result.as_ref().map_or_else(|error| (*failures + 1, error.clone()), |_| (0, String::new()));
        result.map(Option::unwrap_or_default)
    }

    /// Lets the graph's queue policy replace scores. If it fails, they stay as they are.
    pub fn apply_policy(&self, policy: &Attached, items: &mut [Item]) -> PolicyOutcome {
        let shown = items.iter().map(|Item { id, title, kind, status, project, priority, score, signals, .. }| {
            json!({
                "id": id, "title": title, "type": kind, "status": status, "project": project,
                "priority": priority, "score": score, "signals": signals,
            })
        });
        let scores = self.scripts.call(&policy.code, "rank", &[shown.collect()]).and_then(|scores| match scores {
            Some(Value::Object(scores)) => Ok(scores),
            Some(Value::Array(rows)) => {
                Ok(rows.iter().filter_map(|row| Some((row["id"].as_str()?.to_owned(), row["score"].clone()))).collect())
            }
            _ => Err("`rank` must return a list of {id, score}, or scores by id".to_owned()),
        });
        for item in items {
            if let Some(new) = scores.as_ref().ok().and_then(|scores| scores.get(&item.id)?.as_f64()) {
                let old = std::mem::replace(&mut item.score, score::round(new));
                if old != item.score {
                    item.why += &format!("; {} moved it from {old}", policy.schema);
                }
            }
        }
        PolicyOutcome { id: policy.schema.clone(), applied: scores.is_ok(), error: scores.err() }
    }
}

/// Whether a node's type adds signals of its own.
pub(super) fn has_signals(graph: &Graph<'_>, node: &Header) -> bool {
    let attached = graph.registry().node_type(node.kind()).and_then(|kind| kind.attached.as_ref());
    attached.map_or(node.kind() == "workflow-run", |attached| exports(&attached.code, "queueSignals"))
}

/// A run rises when it waits for a person, or has gone cold with steps still out.
fn run_signals(run: &Node, found: &Assessment<'_>) -> Value {
    let cold = 0.3 * found.signals.age_days.unwrap_or(0).min(14) as f64 + 2.0 * found.staleness;
    let state: Value =
        fenced(&run.body, &["json"]).first().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let steps = state["reducer_state"]["steps"].as_object().into_iter().flat_map(Map::values);
    let out =
        steps.filter(|step| matches!(step.as_str().or(step["status"].as_str()), Some("claimed" | "ready"))).count();
    json!({
        "run_held": (run.status() == Some("held")).then_some(8),
        "run_cold": (cold > 0.0).then(|| score::round(cold)),
        "run_inflight_stale": (cold > 1.0 && out > 0).then_some(out.min(5)),
    })
}
