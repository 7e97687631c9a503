use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use spor_hosts::Host;
use spor_models::{Backend, Usage};
use tempfile::TempDir;

use crate::{PATIENCE, ask};

fn script(text: &str) -> Backend {
    Backend::Command(format!("PATH=/usr/bin:/bin; {text}"))
}

/// Stands in for `host` with a shell script.
fn fake_host(host: Host, text: &str) -> (TempDir, Backend) {
    let folder = TempDir::new().unwrap();
    let program = folder.path().join("fake");
    // A child writes it: a parallel test's fork could inherit our open file and make it busy.
    let content = format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{text}\n");
    script("cat >fake; echo done").complete(&content, folder.path(), PATIENCE).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
    (folder, Backend::Host { host, program: Some(program), model: Some("small".into()) })
}

/// A folder with a FIFO named `alive`, which reaches its end once every holder has died.
fn folder_with_fifo() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    script("mkfifo alive && echo done").complete("", folder.path(), PATIENCE).unwrap();
    let fifo = folder.path().join("alive");
    (folder, fifo)
}

/// Leaves a child that holds the FIFO and our pipes, and tells if it lives to the end.
const FORK: &str = "exec 3>alive; (trap '' TERM; sleep 50; echo survived >&3) & echo forked >&3;";

fn last_words(fifo: PathBuf) -> std::thread::JoinHandle<String> {
    std::thread::spawn(move || fs::read_to_string(fifo).unwrap())
}

#[test]
fn a_script_gets_the_prompt_the_folder_and_the_guard() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("here"), "").unwrap();
    let backend = script("ls; echo $SPOR_DISTILLING; echo noise >&2; cat");
    let prompt = "é\n".repeat(400_000);
    let reply = backend.complete(&prompt, folder.path(), PATIENCE).unwrap();
    assert!(reply.text == format!("here\n1\n{prompt}"));
    assert_eq!((reply.model, reply.usage, reply.cost_usd), (None, None, None));
}

#[test]
fn a_script_may_ignore_its_input_and_outlast_its_folder() {
    let folder = TempDir::new().unwrap();
    let gone = folder.path().join("gone");
    let reply = script("echo NOTHING").complete(&"x".repeat(1 << 20), &gone, PATIENCE);
    assert_eq!(reply.unwrap().text, "NOTHING\n");
}

#[test]
fn failures_say_why() {
    for (text, reason, permanent) in [
        ("echo half; echo no quota >&2; exit 3", "(exit status: 3): half: no quota", false),
        ("kill -9 $$", "signal: 9", false),
        ("./no-such-program", "127", true),
        ("echo", "empty", false),
        ("yes", "longer than 16 MiB", false),
        ("yes noise | head -c 3000000 >&2; exit 1", "noise …", false),
    ] {
        let failure = ask(&script(text)).unwrap_err();
        assert!(failure.message.contains(reason), "{text}: {failure}");
        assert!(failure.message.len() < 2100, "{text}");
        assert_eq!(failure.permanent, permanent, "{text}");
    }
}

#[test]
fn a_forked_child_neither_delays_the_reply_nor_survives_it() {
    let (folder, fifo) = folder_with_fifo();
    let words = last_words(fifo);
    let reply = script(&format!("{FORK} echo ok")).complete("", folder.path(), PATIENCE);
    assert_eq!(reply.unwrap().text, "ok\n");
    assert_eq!(words.join().unwrap(), "forked\n");
}

#[test]
fn a_timeout_kills_the_whole_group() {
    let (folder, fifo) = folder_with_fifo();
    let words = last_words(fifo.clone());
    // Held open so that the reader ends even if the script is killed before it gets that far.
    let held = File::options().write(true).open(fifo).unwrap();
    let timeout = Duration::from_millis(300);
    let failure = script(&format!("{FORK} wait")).complete("", folder.path(), timeout).unwrap_err();
    drop(held);
    assert_eq!((failure.message.as_str(), failure.permanent), ("timed out after 300ms", false));
    assert!(!words.join().unwrap().contains("survived"));
}

#[test]
fn children_die_when_the_caller_is_killed() {
    const FOLDER: &str = "SPOR_TEST_CALLER_FOLDER";
    // The test runs a second copy of itself as the caller.
    if let Some(folder) = std::env::var_os(FOLDER) {
        // More output than a pipe holds: it gets past that only once the caller is reading.
        let text = format!("head -c 2000000 /dev/zero; {FORK} wait");
        script(&text).complete("", Path::new(&folder), PATIENCE).ok();
        return;
    }
    let (folder, fifo) = folder_with_fifo();
    let mut caller = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "commands::children_die_when_the_caller_is_killed"])
        .env(FOLDER, folder.path())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut fifo = File::open(fifo).unwrap();
    fifo.read_exact(&mut [0; "forked\n".len()]).unwrap();
    caller.kill().unwrap();
    caller.wait().unwrap();
    assert_eq!(std::io::read_to_string(fifo).unwrap(), "");
}

#[test]
fn a_host_runs_in_an_empty_folder_that_is_then_removed() {
    let text = r#"echo "[$(ls -A)] $SPOR_DISTILLING $(cat) $*"; pwd
        echo '{"modelMetrics":{"m1":{"usage":{"inputTokens":5,"outputTokens":2}}}}' >usage.json"#;
    let (_folder, backend) = fake_host(Host::Copilot, text);
    assert!(backend.is_available());
    let reply = ask(&backend).unwrap();
    let (seen, folder) = reply.text.split_once('\n').unwrap();
    assert!(seen.starts_with("[] 1 Why? -s ") && seen.ends_with("--model small"), "{seen}");
    assert!(!Path::new(folder).exists());
    assert_eq!(reply.model.as_deref(), Some("m1"));
    assert_eq!(reply.usage, Some(Usage { input: 5, output: 2, ..Usage::default() }));
}

#[test]
fn a_failed_host_call_keeps_its_figures() {
    let result = r#"{"is_error":true,"result":"Limit reached","total_cost_usd":0.5,
        "usage":{"input_tokens":5}}"#;
    for status in [0, 1] {
        let text = format!("echo '{result}'; exit {status}");
        let (_folder, backend) = fake_host(Host::ClaudeCode, &text);
        let failure = ask(&backend).unwrap_err();
        assert!(failure.message.ends_with("Limit reached"), "{failure}");
        assert_eq!((failure.cost_usd, failure.usage.unwrap().input), (Some(0.5), 5));
        assert_eq!((failure.model.as_deref(), failure.permanent), (Some("small"), false));
    }
}

#[test]
fn a_missing_host_is_unavailable() {
    let folder = TempDir::new().unwrap();
    let program = Some(folder.path().join("absent"));
    let backend = Backend::Host { host: Host::ClaudeCode, program, model: None };
    assert_eq!(backend.label(), "cli:claude --model haiku");
    assert!(!backend.is_available());
    assert!(ask(&backend).unwrap_err().permanent);
}
