//! Reads what each host prints after a headless run.

use serde_json::value::RawValue;

use super::{Outcome, Usage};
use crate::json::Json;

/// Notices before the object are tried and passed over; this bounds the work on hostile output.
const OBJECT_ATTEMPTS: usize = 16;

/// Claude Code and Cursor: one object, or with verbose output a list of events that ends in it.
pub(super) fn result_object(stdout: &str) -> Outcome {
    let mut object = object_with(stdout, &["result", "is_error"]);
    Json::new(stdout).for_each_item(|event| object = Some(event));
    let Some(object) = object else { return unrecognised(stdout) };
    let [result, is_error, subtype, cost, usage, models] =
        object.fields(["result", "is_error", "subtype", "total_cost_usd", "usage", "modelUsage"]);
    let names = ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let mut outcome = Outcome {
        model: by_model(models, |figures| usage_in(figures, CAMEL_CASE_USAGE)).model,
        usage: usage_in(usage, names).or_else(|| usage_in(usage, CAMEL_CASE_USAGE)),
        cost_usd: price(cost),
        ..Outcome::default()
    };
    if is_error.is_true() || subtype.keyword().starts_with("error") {
        outcome.error = Some(result.text().unwrap_or_else(|| error_message(subtype)));
    } else {
        outcome.text = result.text().unwrap_or_default();
    }
    outcome
}

pub(super) fn codex(stdout: &str) -> Outcome {
    events(stdout, |outcome, kind, event| match kind {
        "item.completed" => {
            let [kind, text] = event.get("item").fields(["type", "text"]);
            if kind.keyword() == "agent_message" {
                outcome.text = text.text().unwrap_or_default();
            }
        }
        "turn.completed" => {
            let names = ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"];
            outcome.usage = usage_in(event.get("usage"), names).map(Usage::with_cache_taken_from_input);
            // Codex reports each reconnection as an error, then carries on.
            outcome.error = None;
        }
        "turn.failed" | "error" => outcome.error = Some(error_message(event.get("error").or(event))),
        _ => {}
    })
}

pub(super) fn gemini(stdout: &str) -> Outcome {
    let Some(object) = object_with(stdout, &["response", "error"]) else {
        return unrecognised(stdout);
    };
    let [response, error, stats] = object.fields(["response", "error", "stats"]);
    let figures = by_model(stats.get("models"), |model| {
        let [input, answer, thoughts, cached] =
            model.get("tokens").fields(["input", "candidates", "thoughts", "cached"]);
        input.is_present().then(|| Usage {
            input: input.count(),
            output: answer.count().saturating_add(thoughts.count()),
            cache_read: cached.count(),
            cache_creation: 0,
        })
    });
    Outcome {
        text: response.text().unwrap_or_default(),
        error: error.is_present().then(|| error_message(error)),
        ..figures
    }
}

pub(super) fn copilot(stdout: &str, usage_file: &str) -> Outcome {
    let figures = by_model(Json::new(usage_file).get("modelMetrics"), |model| {
        usage_in(model.get("usage"), CAMEL_CASE_USAGE).map(Usage::with_cache_taken_from_input)
    });
    Outcome { text: stdout.trim().to_owned(), ..figures }
}

pub(super) fn opencode(stdout: &str) -> Outcome {
    events(stdout, |outcome, kind, event| match kind {
        "text" => {
            if !outcome.text.is_empty() {
                outcome.text.push('\n');
            }
            outcome.text.extend(event.get("part").get("text").text());
        }
        "step_finish" => {
            let [tokens, cost, reason] = event.get("part").fields(["tokens", "cost", "reason"]);
            let [input, output, reasoning, cache] = tokens.fields(["input", "output", "reasoning", "cache"]);
            if tokens.is_object() {
                outcome.usage = Some(outcome.usage.unwrap_or_default().plus(Usage {
                    input: input.count(),
                    output: output.count().saturating_add(reasoning.count()),
                    cache_read: cache.get("read").count(),
                    cache_creation: cache.get("write").count(),
                }));
            }
            // OpenCode writes 0 for a model whose price it does not know.
            if let Some(cost) = price(cost).filter(|cost| *cost > 0.0) {
                *outcome.cost_usd.get_or_insert(0.0) += cost;
            }
            if reason.keyword() == "length" {
                outcome.error = Some("the reply was cut off at the token limit".to_owned());
            }
        }
        "error" => outcome.error = Some(error_message(event.get("error"))),
        _ => {}
    })
}

const CAMEL_CASE_USAGE: [&str; 4] = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"];

/// `names` are the host's words for input, output, cache read and cache creation.
fn usage_in(object: Json, names: [&str; 4]) -> Option<Usage> {
    let counts = object.fields(names);
    let [input, output, cache_read, cache_creation] = counts.map(Json::count);
    let usage = Usage { input, output, cache_read, cache_creation };
    counts.into_iter().any(Json::is_present).then_some(usage)
}

/// Sums an object keyed by model, and names the model that wrote most: the others only routed.
fn by_model(models: Json, usage_of: impl Fn(Json) -> Option<Usage>) -> Outcome {
    let mut outcome = Outcome::default();
    let mut most_output = None;
    models.for_each_field(|name, figures| {
        let usage = usage_of(figures);
        let output = Some(usage.unwrap_or_default().output);
        if output > most_output {
            most_output = output;
            outcome.model = Some(name.to_owned());
        }
        outcome.usage = outcome.usage.into_iter().chain(usage).reduce(Usage::plus);
    });
    outcome
}

fn price(cost: Json) -> Option<f64> {
    cost.decode().filter(|cost| *cost >= 0.0)
}

/// Folds output that has one typed event on each line.
fn events(stdout: &str, mut apply: impl FnMut(&mut Outcome, &str, Json)) -> Outcome {
    let mut outcome = None;
    for event in stdout.lines().map(Json::new) {
        let kind = event.get("type").keyword();
        if !kind.is_empty() {
            apply(outcome.get_or_insert_default(), kind, event);
        }
    }
    outcome.unwrap_or_else(|| unrecognised(stdout))
}

/// The first object that starts a line and has one of `keys`.
fn object_with<'a>(stdout: &'a str, keys: &[&str]) -> Option<Json<'a>> {
    let line_starts = std::iter::once(0).chain(stdout.match_indices('\n').map(|(at, _)| at + 1));
    let candidates = line_starts.map(|at| &stdout[at..]).filter(|rest| rest.starts_with('{'));
    candidates
        .take(OBJECT_ATTEMPTS)
        .filter_map(|rest| serde_json::Deserializer::from_str(rest).into_iter().next()?.ok())
        .map(|object: &RawValue| Json::new(object.get()))
        .find(|object| keys.iter().any(|key| object.get(key).is_present()))
}

fn error_message(error: Json) -> String {
    let [message, data, name] = error.fields(["message", "data", "name"]);
    let text = [error, message, data.get("message"), name].into_iter().find_map(Json::text);
    text.unwrap_or_else(|| "the host reported an error and gave no reason".to_owned())
}

fn unrecognised(stdout: &str) -> Outcome {
    let error = match stdout.trim() {
        "" => "the host printed nothing".to_owned(),
        printed => format!("the host printed no result, only: {printed}"),
    };
    Outcome { error: Some(error), ..Outcome::default() }
}
