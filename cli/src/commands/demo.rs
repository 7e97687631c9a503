//! `demo`: the whole loop on a small sample project, through the same code as the real commands and hooks.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context as _, Result};
use serde_json::{Value, json};
use spor_hook::{Invocation, Launcher};
use spor_hosts::{HookEvent, Host};
use spor_workspace::Env;

use crate::context::Context;
use crate::{arguments, say};

const MEMORY: &[&str] = &[
    "add --type decision --id dec-retry-schedule 'Failed card charges are retried after 1, 3 and 7 days. Faster retries got us flagged by the card network.' --title 'Billing retry schedule'",
    "add --type decision --status rejected --id dec-redis-invoice-cache 'Cache invoices in Redis: tried in March, and it served stale totals after refunds.' --title 'Cache invoices in Redis'",
    "add --type norm --id norm-money-in-cents 'Amounts of money are integer cents, never floats.'",
    "add --type task --id task-launch-annual-plans 'Launch annual plans.'",
    "add --type issue --id issue-double-charge --blocks task-launch-annual-plans 'A webhook delivered twice charges the customer twice.'",
    "correct project:parcel 'The staging payment gateway is gone. Test against the sandbox.'",
];

const CONVERSATION: [(&str, &str); 2] = [
    ("user", "Fix the double charge. Should we lock the customer row, or remember which events we have seen?"),
    (
        "assistant",
        "A lock does not stop a redelivery an hour later, so every webhook handler now stores the event id first.",
    ),
];

const MODEL_REPLY: &str = "===NODE dec-idempotent-webhooks.md===
---
id: dec-idempotent-webhooks
type: decision
title: Webhook handlers are idempotent
summary: Every webhook handler stores the event id before it acts. A row lock would not stop a late redelivery.
edges:
  - {type: resolves, to: issue-double-charge}
---
===END===
";

#[derive(clap::Args)]
pub struct Demo {
    /// Keep the sample home, to look round it
    #[arg(long)]
    keep: bool,
}

struct Stage {
    repo: PathBuf,
    env: Env,
}

impl Demo {
    pub fn run(self, outer: &Context) -> Result<()> {
        let mut scratch = tempfile::Builder::new().prefix("spor-demo-").tempdir()?;
        scratch.disable_cleanup(self.keep);
        let root = scratch.path().canonicalize()?;
        let home = root.join("memory");
        let env = Env::from_pairs([("HOME", &root), ("SPOR_HOME", &home)])
            .with("PATH", outer.env.get("PATH").unwrap_or_default());
        let stage = Stage { repo: root.join("parcel"), env };
        fs_err::create_dir(&stage.repo)?;

        heading("1. Turn Spor on in a project, and record what the team knows")?;
        ["enable --quiet"].iter().chain(MEMORY).try_for_each(|command| stage.spor(command))?;

        heading("2. An agent starts a session and is briefed")?;
        stage.hook(HookEvent::SessionStart, json!({"session_id": "monday"}))?;

        heading("3. Each prompt gets the few nodes that bear on it, or nothing")?;
        stage.prompt("monday", "Invoice pages are slow. Could we cache invoices in Redis?")?;
        stage.prompt("monday", "yes, go ahead and commit that")?;

        heading("4. A decision is replaced, and the old wording finds the new one")?;
        stage.spor("supersede dec-retry-schedule --id dec-smart-retries 'The gateway now picks when to try a declined payment again.'")?;
        stage.prompt("tuesday", "What is our billing retry schedule?")?;
        stage.spor("next")?;

        heading("5. A session ends, and what it learned briefs the next one")?;
        say!("(A canned reply stands in for the model here. In real use it is your agent's own headless command.)");
        let transcript = root.join("transcript.jsonl");
        let rows = CONVERSATION
            .map(|(role, text)| json!({"type": role, "message": {"role": role, "content": text}}).to_string());
        fs_err::write(&transcript, rows.join("\n"))?;
        fs_err::write(root.join("reply.txt"), MODEL_REPLY)?;
        for (role, text) in CONVERSATION {
            say!("\n{role}: {text}");
        }
        let with_model =
            Stage { repo: stage.repo.clone(), env: stage.env.clone().with("SPOR_DISTILL_CMD", "cat ../reply.txt") };
        with_model.hook(HookEvent::SessionEnd, json!({"session_id": "tuesday", "transcript_path": transcript}))?;
        with_model.spor("drain")?;
        stage.prompt("wednesday", "Add a handler for the refund webhook")?;

        heading("6. All of it is a journal, and the rest can be thrown away")?;
        stage.spor("log --stream graph")?;
        say!("\n$ rm -r memory/nodes memory/store/views.redb");
        fs_err::remove_dir_all(home.join("nodes"))?;
        fs_err::remove_file(home.join("store/views.redb"))?;
        ["rebuild", "verify"].into_iter().try_for_each(|command| stage.spor(command))?;

        if self.keep {
            say!("\nThe sample is kept. Try: cd {} && SPOR_HOME={} spor brief", stage.repo.display(), home.display());
        }
        Ok(())
    }
}

fn heading(text: &str) -> Result<()> {
    say!("\n━━ {text}");
    Ok(())
}

impl Stage {
    fn context(&self) -> Context {
        Context::new(&self.repo, self.env.clone(), Launcher::Off)
    }

    fn spor(&self, line: &str) -> Result<()> {
        say!("\n$ spor {line}");
        let words = shlex::split(&format!("spor {line}")).context("unbalanced quotes")?;
        arguments::parse(words)?.map_or(Ok(()), |command| command.run_in(&self.context()))
    }

    fn prompt(&self, session: &str, prompt: &str) -> Result<()> {
        say!("\n> {prompt}");
        self.hook(HookEvent::Prompt, json!({"session_id": session, "prompt": prompt}))
    }

    fn hook(&self, event: HookEvent, mut payload: Value) -> Result<()> {
        payload["cwd"] = json!(self.repo);
        let invocation = Invocation { event, host: Host::ClaudeCode, scope: Default::default(), debounce_seconds: 0 };
        let start = Instant::now();
        let answer = spor_hook::respond(invocation, payload.to_string().as_bytes(), &self.env, Launcher::Off)?;
        let took = start.elapsed().as_secs_f64() * 1000.0;
        let answer: Value = answer.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        let context = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or("(silence)");
        say!("\n{context}\n[{took:.1} ms]");
        Ok(())
    }
}
