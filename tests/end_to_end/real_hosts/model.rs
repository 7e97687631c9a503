//! A model on loopback that speaks each vendor's streaming protocol. It makes the tool calls that it is given,
//! and then answers.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// Only the distiller's prompt shows how to write a node.
const DISTILLING: &str = "===NODE";
const ANSWER: &str = "Done. We settled that invoices stay in CSV, because customers open them in spreadsheets.";
const NODE: &str = "===NODE dec-keep-csv.md===\n---\nid: dec-keep-csv\ntype: decision\ntitle: Invoices stay in CSV\n\
    summary: Customers open invoices in spreadsheets.\n---\n\nNo other format was asked for.\n===END===";

enum Reply {
    Text(&'static str),
    /// A tool's name and its arguments. A string is a free-form tool's input.
    Call(&'static str, Value),
}

#[derive(Default)]
struct State {
    calls: VecDeque<Reply>,
    requests: Vec<String>,
}

pub struct Model {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = model.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        model
    }

    /// One more call, to be made when a request offers that tool. `{session}` in its arguments stands for the
    /// id that the request last named after `--session`.
    pub fn will_call(&self, tool: &'static str, arguments: Value) {
        self.state.lock().unwrap().calls.push_back(Reply::Call(tool, arguments));
    }

    /// The bodies of the session's requests, and those of the distiller's.
    pub fn requests(&self) -> (Vec<String>, Vec<String>) {
        self.state.lock().unwrap().requests.iter().cloned().partition(|body| !body.contains(DISTILLING))
    }
}

/// It is also every host's proxy, and as that it refuses everything.
fn serve(stream: TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut stream = BufReader::new(stream);
    let head: Vec<String> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    let protocol: Option<fn(Reply, usize) -> Vec<Value>> = match head.first()?.split([' ', '?']).nth(1)? {
        "/v1/messages" => Some(anthropic),
        "/v1/responses" => Some(responses),
        "/v1/chat/completions" => Some(chat),
        path if path.starts_with('/') && path.ends_with(":streamGenerateContent") => Some(gemini),
        _ => None,
    };
    let (status, text) = match protocol {
        Some(protocol) => {
            let mut state = state.lock().unwrap();
            // Hosts merge messages and calls that share an id, so each reply has a number.
            ("200 OK", protocol(choose(body, &mut state), state.requests.len()).iter().map(event).collect())
        }
        None => ("404 Not Found", String::new()),
    };
    let headers = format!("content-type: text/event-stream\r\ncontent-length: {}\r\nconnection: close", text.len());
    stream.get_mut().write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{text}").as_bytes()).ok()
}

fn choose(body: String, state: &mut State) -> Reply {
    let tools = serde_json::from_str::<Value>(&body).unwrap_or_default()["tools"].to_string();
    let is_offered =
        |call: &mut Reply| matches!(call, Reply::Call(tool, _) if tools.contains(&format!("\"name\":\"{tool}\"")));
    let reply = if body.contains(DISTILLING) { Some(Reply::Text(NODE)) } else { state.calls.pop_front_if(is_offered) };
    let reply = match reply {
        Some(Reply::Call(tool, arguments)) => {
            let session = body.rsplit("--session ").next().and_then(|rest| rest.split(' ').next()).unwrap_or_default();
            Reply::Call(tool, serde_json::from_str(&arguments.to_string().replace("{session}", session)).unwrap())
        }
        reply => reply.unwrap_or(Reply::Text(ANSWER)),
    };
    state.requests.push(body);
    reply
}

fn event(data: &Value) -> String {
    match (data.as_str(), data["type"].as_str()) {
        (Some(word), _) => format!("data: {word}\n\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {data}\n\n"),
        _ => format!("data: {data}\n\n"),
    }
}

fn anthropic(reply: Reply, number: usize) -> Vec<Value> {
    let (block, delta, stop) = match reply {
        Reply::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Reply::Call(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 50, "output_tokens": 5});
    let message = json!({"id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(reply: Reply, number: usize) -> Vec<Value> {
    let item = match reply {
        Reply::Text(text) => {
            json!({"type": "message", "id": format!("msg_{number}"), "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Call(name, arguments @ Value::Object(_)) => {
            json!({"type": "function_call", "call_id": format!("call_{number}"), "name": name, "arguments": arguments.to_string()})
        }
        Reply::Call(name, input) => {
            json!({"type": "custom_tool_call", "call_id": format!("call_{number}"), "name": name, "input": input})
        }
    };
    let usage = json!({"input_tokens": 50, "output_tokens": 5, "total_tokens": 55});
    vec![
        json!({"type": "response.created", "response": {"id": "resp_a"}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": "resp_a", "status": "completed", "usage": usage}}),
    ]
}

fn chat(reply: Reply, number: usize) -> Vec<Value> {
    let (delta, stop) = match reply {
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Call(name, input) => {
            let call = json!({"index": 0, "id": format!("call_{number}"), "type": "function", "function": {"name": name, "arguments": input.to_string()}});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    let chunk = |delta: Value, stop: Option<&str>| {
        let usage = stop.map(|_| json!({"prompt_tokens": 50, "completion_tokens": 5, "total_tokens": 55}));
        let choices = json!([{"index": 0, "delta": delta, "finish_reason": stop}]);
        json!({"id": "chat_a", "object": "chat.completion.chunk", "created": 1, "model": "mock", "choices": choices, "usage": usage})
    };
    vec![chunk(delta, None), chunk(json!({}), Some(stop)), json!("[DONE]")]
}

fn gemini(reply: Reply, _: usize) -> Vec<Value> {
    let part = match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call(name, args) => json!({"functionCall": {"name": name, "args": args}}),
    };
    let usage = json!({"promptTokenCount": 50, "candidatesTokenCount": 5, "totalTokenCount": 55});
    vec![
        json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "usageMetadata": usage}),
    ]
}
