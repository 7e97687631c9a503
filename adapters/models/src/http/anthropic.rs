//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Api, count};
use crate::{Failure, Reply, Usage};

/// The API demands a limit. This one is far above any distillation.
const MAX_OUTPUT_TOKENS: u32 = 8192;

pub(crate) const API: Api = Api {
    route: "/messages",
    key_header: "x-api-key",
    key_prefix: "",
    fill: |request, model, prompt| {
        request.header("anthropic-version", "2023-06-01").json(&json!({
            "model": model,
            "max_tokens": MAX_OUTPUT_TOKENS,
            "messages": [{"role": "user", "content": prompt}],
        }))
    },
    read,
};

fn read(body: &Value) -> Result<Reply, Failure> {
    let blocks = body["content"].as_array().into_iter().flatten();
    let texts = blocks.filter(|block| block["type"] == "text").map(|block| block["text"].as_str());
    let usage = &body["usage"];
    let reply = Reply {
        text: texts.flatten().collect(),
        model: body["model"].as_str().map(str::to_owned),
        usage: usage.is_object().then(|| Usage {
            input: count(&usage["input_tokens"]),
            output: count(&usage["output_tokens"]),
            cache_read: count(&usage["cache_read_input_tokens"]),
            cache_creation: count(&usage["cache_creation_input_tokens"]),
        }),
        cost_usd: None,
    };
    match body["stop_reason"].as_str() {
        None | Some("end_turn" | "stop_sequence") => Ok(reply),
        Some("refusal") => Err(reply.rejected("the model refused")),
        Some(reason) => Err(reply.rejected(format!("the reply was cut off ({reason})"))),
    }
}
