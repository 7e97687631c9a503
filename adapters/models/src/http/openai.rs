//! OpenAI's Chat Completions API, and the servers that imitate it.

use serde_json::{Value, json};

use super::{Api, count};
use crate::{Failure, Reply, Usage};

pub(crate) const API: Api = Api {
    route: "/chat/completions",
    key_header: "authorization",
    key_prefix: "Bearer ",
    // No output limit is sent: servers disagree on its name, and some reject the other one.
    fill: |request, model, prompt| {
        request.json(&json!({
            "model": model,
            "stream": false,
            "messages": [{"role": "user", "content": prompt}],
        }))
    },
    read,
};

fn read(body: &Value) -> Result<Reply, Failure> {
    let choice = &body["choices"][0];
    let usage = &body["usage"];
    let cached = &usage["prompt_tokens_details"];
    let reply = Reply {
        text: choice["message"]["content"].as_str().unwrap_or_default().to_owned(),
        model: body["model"].as_str().map(str::to_owned),
        usage: usage.is_object().then(|| {
            let reported = Usage {
                input: count(&usage["prompt_tokens"]),
                output: count(&usage["completion_tokens"]),
                cache_read: count(&cached["cached_tokens"]),
                cache_creation: count(&cached["cache_write_tokens"]),
            };
            reported.with_cache_taken_from_input()
        }),
        cost_usd: None,
    };
    if let Some(refusal) = choice["message"]["refusal"].as_str().filter(|text| !text.is_empty()) {
        return Err(reply.rejected(format!("the model refused: {refusal}")));
    }
    // Imitators have their own words for a normal end, so only the bad ends are listed.
    match choice["finish_reason"].as_str() {
        Some("content_filter") => Err(reply.rejected("the model refused (content_filter)")),
        Some(reason @ ("length" | "tool_calls" | "error")) => {
            Err(reply.rejected(format!("the reply was cut off ({reason})")))
        }
        _ => Ok(reply),
    }
}
