//! The model port: which backend a folder's settings choose, and how a host's transcript is read.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use spor_engine::ledger::{Budget, Price, Prices};
use spor_engine::model::{Access, Completion, Failure, Model, Models, Purpose, Turn};
use spor_hosts::transcript::{self, Role};
use spor_hosts::{Host, headless};
use spor_models::Backend;
use spor_projections::event::{Origin, Usage};
use spor_workspace::{Activation, Env, ModelApi, Workspace};

pub struct Configured<'a> {
    pub env: &'a Env,
}

impl Configured<'_> {
    fn workspace(&self, origin: &Origin) -> Workspace {
        Workspace::resolve(Path::new(&origin.folder), self.env)
    }
}

impl Models for Configured<'_> {
    fn access(&self, purpose: Purpose, origin: &Origin) -> Result<Access, String> {
        let workspace = self.workspace(origin);
        if purpose != Purpose::Capture && workspace.activation == Activation::Disabled {
            return Err(format!("Spor is turned off in {}", workspace.root.display()));
        }
        let config = &workspace.config;
        let backend = backend(&workspace, self.env, purpose, host_of(origin))?;
        let timeout = Duration::from_millis(if purpose == Purpose::Nudge {
            config.nudge.timeout_ms
        } else {
            config.distill.timeout_ms
        });
        // A worktree is often removed as its session ends.
        let cwd = workspace.cwd.ancestors().find(|folder| folder.is_dir()).unwrap_or(&workspace.cwd).to_owned();
        Ok(Access {
            model: Box::new(Bound { backend, cwd, timeout }),
            review: config.distill.review,
            budget: budget(&workspace),
            prices: prices(&workspace),
        })
    }

    fn read_conversation(&self, origin: &Origin, path: &Path, turn: &mut dyn FnMut(Turn)) -> io::Result<u64> {
        let mut turns = transcript::read(host_of(origin).unwrap_or(Host::ClaudeCode), path)?;
        turns.by_ref().for_each(|said| turn(Turn { from_user: said.role == Role::User, text: said.text }));
        turns.take_error().map_or(Ok(turns.skipped()), Err)
    }

    fn side_branch_tip(&self, origin: &Origin, branch: &str) -> Option<String> {
        let code = self.workspace(origin).code_repo()?;
        let default = code.default_branch().ok()??;
        (default != branch && !default.ends_with(&format!("/{branch}")))
            .then(|| code.resolve(&format!("refs/heads/{branch}")).ok())?
    }
}

/// The daily caps in force in a folder.
pub fn budget(workspace: &Workspace) -> Budget {
    let caps = &workspace.config.budget;
    Budget { daily_calls: caps.daily_calls, daily_usd: caps.daily_usd, personal_home: workspace.personal_home.clone() }
}

fn prices(workspace: &Workspace) -> Prices {
    Prices::with_overrides(workspace.config.prices.iter().map(|(model, price)| {
        let spor_workspace::Price { input, output, cache_read, cache_write } = *price;
        (model.clone(), Price { input, output, cache_read, cache_write })
    }))
}

/// The program that a variable names in place of the host's own.
pub fn chosen_program(workspace: &Workspace, host: Host) -> Option<&str> {
    match host {
        Host::ClaudeCode => workspace.claude_cmd.as_deref(),
        Host::Codex => workspace.codex_cmd.as_deref(),
        _ => None,
    }
}

fn host_of(origin: &Origin) -> Option<Host> {
    origin.host.as_deref()?.parse().ok()
}

/// The purpose's own command, else the configured API, else the calling host's headless mode. Or why there is none.
pub fn backend(workspace: &Workspace, env: &Env, purpose: Purpose, host: Option<Host>) -> Result<Backend, String> {
    if let Some(problem) = workspace.fatal_problem() {
        return Err(problem.to_string());
    }
    let config = &workspace.config;
    let (key, enabled, command) = match purpose {
        Purpose::Nudge => ("nudge", config.nudge.enabled, &config.nudge.cmd),
        Purpose::Distill | Purpose::Capture | Purpose::Backfill => {
            ("distill", config.distill.enabled, &config.distill.cmd)
        }
    };
    let model =
        config.distill.model.clone().filter(|_| purpose != Purpose::Nudge).or_else(|| config.model.name.clone());
    match (command, config.model.api, host) {
        _ if !enabled => Err(format!("`{key}.enabled` is off")),
        (Some(command), ..) => Ok(Backend::Command(command.clone())),
        (None, Some(api), _) => {
            http_backend(workspace, env, api, model.ok_or("`model.api` is set but `model.name` is not")?)
        }
        (None, None, Some(host)) => {
            let program = chosen_program(workspace, host);
            let backend = Backend::Host { host, program: program.map(Into::into), model };
            let missing =
                || format!("`{}` is not on the PATH; set `{key}.cmd` or `model.api`", host.headless().program);
            if backend.is_available() { Ok(backend) } else { Err(missing()) }
        }
        (None, None, None) => Err(format!("no model is configured; set `{key}.cmd` or `model.api`")),
    }
}

fn http_backend(workspace: &Workspace, env: &Env, api: ModelApi, model: String) -> Result<Backend, String> {
    let settings = &workspace.config.model;
    let (vendor_url, vendor_key) = match api {
        ModelApi::Anthropic => ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
        ModelApi::OpenAi => ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    };
    // A vendor's key goes to that vendor alone.
    let key = settings
        .key
        .as_ref()
        .map(|key| key.expose())
        .or(env.get(vendor_key).filter(|_| settings.url.is_none()))
        .map(str::to_owned);
    let url = settings.url.clone().unwrap_or_else(|| vendor_url.to_owned());
    Ok(match api {
        ModelApi::Anthropic => {
            Backend::Anthropic { url, key: key.ok_or("the Anthropic API needs `model.key`")?, model }
        }
        ModelApi::OpenAi => Backend::OpenAi { url, key, model },
    })
}

struct Bound {
    backend: Backend,
    cwd: PathBuf,
    timeout: Duration,
}

impl Model for Bound {
    fn label(&self) -> String {
        self.backend.label()
    }

    fn name(&self) -> Option<String> {
        self.backend.model().map(str::to_owned)
    }

    fn complete(&self, prompt: &str) -> Completion {
        match self.backend.complete(prompt, &self.cwd, self.timeout) {
            Ok(spor_models::Reply { text, model, usage, cost_usd }) => {
                Completion { text: Ok(text), model, usage: usage.map(tokens), cost_usd }
            }
            Err(spor_models::Failure { message, model, usage, cost_usd, retry_after, permanent }) => Completion {
                text: Err(Failure { message, retry_after, permanent }),
                model: model.map(String::from),
                usage: usage.map(tokens),
                cost_usd,
            },
        }
    }
}

fn tokens(usage: headless::Usage) -> Usage {
    Usage {
        input_tokens: usage.input,
        output_tokens: usage.output,
        cache_read_input_tokens: usage.cache_read,
        cache_creation_input_tokens: usage.cache_creation,
    }
}
