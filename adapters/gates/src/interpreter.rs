//! One call, in an interpreter made for it.

use std::cell::Cell;
use std::rc::Rc;

use rquickjs::function::Rest;
use rquickjs::{Ctx, Error, Module, Runtime, Value};

use crate::error::{ScriptError, one_line};
use crate::limits::{self, Deadline};
use crate::realm;

const MODULE_NAME: &str = "script";

pub type Outcome = Result<Option<serde_json::Value>, ScriptError>;

pub struct Call {
    pub code: String,
    pub export: String,
    /// Each as JSON text.
    pub args: Vec<String>,
}

pub fn run(call: &Call) -> Outcome {
    let runtime = Runtime::new().map_err(host_error)?;
    let context = realm::create(&runtime).map_err(host_error)?;
    let args_len: usize = call.args.iter().map(String::len).sum();
    runtime.set_memory_limit(limits::MEMORY_BYTES + args_len * limits::MEMORY_PER_ARGUMENT_BYTE);
    runtime.set_max_stack_size(limits::STACK_BYTES);
    let deadline = Rc::new(Cell::new(None));
    let watched = Rc::clone(&deadline);
    let is_late = move || watched.get().is_some_and(Deadline::has_passed);
    runtime.set_interrupt_handler(Some(Box::new(is_late.clone())));

    let json = context.with(|ctx| {
        let args = call.args.iter().map(|json| ctx.json_parse(json.as_str()));
        let args = args.collect::<Result<_, _>>().map_err(|e| caught(&ctx, e, ScriptError::Host))?;
        deadline.set(Some(Deadline::start()));
        match call_export(&ctx, call, args) {
            // An oversized result is refused as such, however long it took to write out.
            Ok(Some(json)) if json.len() > limits::RESULT_BYTES => Err(ScriptError::ResultLimit),
            // The clock decides, not the exception: a promise's executor swallows an interruption.
            _ if is_late() => Err(ScriptError::TimeLimit),
            json => json,
        }
    })?;
    json.map(|json| parse(&json)).transpose()
}

fn call_export<'js>(ctx: &Ctx<'js>, call: &Call, args: Vec<Value<'js>>) -> Result<Option<String>, ScriptError> {
    let thrown = |error| caught(ctx, error, ScriptError::Thrown);
    let (module, evaluation) = Module::declare(ctx.clone(), MODULE_NAME, call.code.as_str())
        .map_err(|error| caught(ctx, error, ScriptError::Syntax))?
        .eval()
        .map_err(thrown)?;
    // No job ever runs, so a module that awaits stays pending.
    evaluation.result::<()>().ok_or(ScriptError::Promise)?.map_err(thrown)?;
    let export: Value = module.get(call.export.as_str()).map_err(thrown)?;
    if export.is_undefined() {
        return Ok(None);
    }
    let function = export.into_function().ok_or_else(|| ScriptError::NotAFunction(one_line(&call.export)))?;
    stringify(ctx, function.call((Rest(args),)).map_err(thrown)?).map(Some)
}

fn stringify<'js>(ctx: &Ctx<'js>, result: Value<'js>) -> Result<String, ScriptError> {
    if result.is_promise() {
        return Err(ScriptError::Promise);
    }
    if result.is_undefined() {
        return Ok("null".to_owned());
    }
    let not_json = |error| caught(ctx, error, ScriptError::NotJson);
    let json = ctx.json_stringify(&result).map_err(not_json)?;
    let json = json.ok_or_else(|| ScriptError::NotJson(format!("a {}", result.type_name())))?;
    json.to_string().map_err(not_json)
}

fn parse(json: &str) -> Result<serde_json::Value, ScriptError> {
    serde_json::from_str(json)
        .or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
        .map_err(|error| ScriptError::NotJson(error.to_string()))
}

/// An honest `slice` can cut an emoji in half. `JSON.stringify` escapes only such halves as
/// `\ud…`, and Rust strings cannot hold them.
fn without_lone_surrogates(json: &str) -> String {
    let mend = |part: &str| {
        let mut pieces = part.split("\\ud");
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |mended, piece| mended + "\u{fffd}" + piece.get(3..).unwrap_or_default())
    };
    json.split("\\\\").map(mend).collect::<Vec<_>>().join("\\\\")
}

/// Takes the pending exception. Unless it is one of the limits, `kind` wraps its message.
fn caught(ctx: &Ctx<'_>, error: Error, kind: fn(String) -> ScriptError) -> ScriptError {
    if !error.is_exception() {
        return kind(one_line(&error.to_string()));
    }
    let exception = ctx.catch();
    // QuickJS throws null when it lacks even the memory for an error.
    if exception.is_null() {
        return ScriptError::MemoryLimit;
    }
    let property = |name| text(&exception.as_object()?.get(name).ok()?);
    let message = property("message").or_else(|| text(&exception)).unwrap_or_default();
    match message.as_str() {
        "out of memory" | "out of memory in regexp execution" => ScriptError::MemoryLimit,
        "Maximum call stack size exceeded" | "stack overflow" => ScriptError::StackLimit,
        "" => kind("an exception without a message".to_owned()),
        _ => match kind(one_line(&message)) {
            ScriptError::Syntax(message) => {
                let line = property("stack").as_deref().and_then(line_number);
                let place = line.map(|line| format!(" (line {line})")).unwrap_or_default();
                ScriptError::Syntax(message + &place)
            }
            other => other,
        },
    }
}

fn text(value: &Value<'_>) -> Option<String> {
    if value.is_undefined() {
        return None;
    }
    // By way of JSON, which shows a plain object's fields and survives half an emoji.
    let json = value.ctx().json_stringify(value).ok()??.to_string().ok()?;
    Some(parse(&json).ok()?.as_str().map_or(json, str::to_owned))
}

fn line_number(stack: &str) -> Option<u32> {
    let (_, place) = stack.split_once(&format!("{MODULE_NAME}:"))?;
    place.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn host_error(error: Error) -> ScriptError {
    ScriptError::Host(one_line(&error.to_string()))
}
