//! Decides what an HTTP failure means for the next attempt.

use std::error::Error;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::Failure;

/// A wrong header must not park the work for good.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
/// Parts of the error codes with which a 429 means that the money has run out.
const OUT_OF_MONEY: [&str; 4] = ["insufficient_quota", "credit_balance", "spend_limit", "usage_limit"];

pub(super) fn of_transport(error: reqwest::Error, timeout: Duration) -> Failure {
    if error.is_timeout() {
        return Failure::timed_out(timeout);
    }
    Failure::transient(with_causes(&error.without_url()))
}

pub(super) fn with_causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

pub(super) fn of_response(status: StatusCode, headers: &HeaderMap, text: &str) -> Failure {
    let body: Value = serde_json::from_str(text).unwrap_or_default();
    let error = &body["error"];
    let reason = if status.is_redirection() {
        "redirects are not followed; configure the final URL"
    } else {
        // Ollama's own errors are bare strings.
        error["message"].as_str().or(error.as_str()).unwrap_or(text.trim())
    };
    let out_of_money = [&error["type"], &error["code"], &error["details"]["error_code"]]
        .into_iter()
        .filter_map(Value::as_str)
        .any(|code| OUT_OF_MONEY.iter().any(|part| code.contains(part)));
    let may_pass = matches!(status.as_u16(), 200..300 | 408 | 409 | 425 | 429 | 500..);
    Failure {
        retry_after: retry_after(headers),
        permanent: out_of_money || !may_pass,
        ..Failure::transient(format!("HTTP {}: {reason}", status.as_u16()))
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    let until_date = || {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let precise = seconds("retry-after-ms").map(|thousandfold| thousandfold / 1000);
    let wait = precise.or_else(|| seconds("retry-after")).or_else(until_date)?;
    Some(wait.min(LONGEST_WAIT))
}
