//! `serve`: the team's server, with its data in the personal home.

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use serde_json::json;
use spor_engine::model::{Models, Purpose};
use spor_engine::ports::Clock;
use spor_engine::text::counted;
use spor_engine::write::NewPerson;
use spor_engine::{Check, Engine, Home};
use spor_hook::Site;
use spor_projections::compile::Outlook;
use spor_sync::server::{self, Hub, Limits, Log, Wiring};
use spor_sync::store::{self, Database, Stores, backup};
use spor_workspace::{Env, Workspace, is_slug};

use super::Format;
use crate::context::Context;
use crate::{models, output, say, wiring};

#[derive(clap::Args)]
pub struct Serve {
    #[command(subcommand)]
    action: Option<Action>,
    /// The address to answer on; put a proxy with TLS in front of any but a loopback one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7878")]
    listen: String,
    /// Requests a minute for each token; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = 60_000)]
    rate_limit: u32,
    /// Requests a minute with a bad token from each address; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = 300)]
    bad_token_limit: u32,
    /// How long a request's body may take to arrive
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=3600))]
    body_timeout: u64,
    /// Keep the log, tokens and leases in PostgreSQL; SPOR_DATABASE does the same, and hides a password from `ps`
    #[arg(long, value_name = "URL", global = true)]
    database: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make the first admin, and print their token; run again for an admin, it prints them another
    Init {
        /// [default: git's user.name]
        #[arg(long)]
        name: Option<String>,
        /// [default: git's user.email]
        #[arg(long)]
        email: Option<String>,
        /// What members call this team in SPOR_ORG and in a marker's `org:` [default: local]
        #[arg(long, value_name = "SLUG", value_parser = slug)]
        org: Option<String>,
    },
    /// Write the log and the tokens' hashes to a file; the server may be running
    Backup {
        file: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Fill an empty home, and an empty database if one is named, from a backup
    Restore {
        file: PathBuf,
        #[command(flatten)]
        format: Format,
    },
}

fn slug(typed: &str) -> Result<String, &'static str> {
    let slug = typed.trim().to_lowercase();
    if is_slug(&slug) { Ok(slug) } else { Err("use letters, digits and dashes") }
}

struct Adapters {
    env: Env,
    clock: Clock,
    has_a_model: bool,
    outlook: Outlook,
    front_days: u32,
}

impl Wiring for Adapters {
    fn engine(&self, home: Home) -> Engine {
        wiring::quiet_engine(home, self.clock)
    }

    fn models(&self) -> Box<dyn Models + '_> {
        Box::new(models::Configured { env: &self.env })
    }

    fn has_a_model(&self) -> bool {
        self.has_a_model
    }

    fn outlook(&self, slug: Option<String>) -> Outlook {
        Outlook { slug, ..self.outlook.clone() }
    }

    fn front_days(&self) -> u32 {
        self.front_days
    }
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<()> {
        // The settings of the folder that the server happens to be started in are not its own.
        let dir = &context.site.workspace.personal_home;
        let workspace = Workspace::resolve(dir, &context.env);
        if let Some(problem) = workspace.fatal_problem() {
            bail!("{problem}");
        }
        let home = Home { may_commit: !workspace.in_git || workspace.root == *dir, ..Home::at(dir) }.or_servers();
        let url = self.database.as_deref().or(context.env.get("SPOR_DATABASE"));
        let database = url.map(Database::at).transpose()?;
        let database = database.as_ref();
        let open = |home: Home| {
            let _moving = (database.is_some() && store::is_unbound(&home)).then(|| store::occupy(&home)).transpose()?;
            open(context, &workspace, home, database)
        };
        match &self.action {
            Some(Action::Init { name, email, org }) => {
                let admin = NewPerson { name: name.clone(), email: email.clone(), id: None };
                let hub = open(take_over(context, home, &admin, database)?)?;
                say!("{}", hub.found(&admin)?);
                org.as_deref().map_or(Ok(()), |org| hub.name_org(org))?;
                output::note(
                    "That token is shown once. Run `spor serve`, and `spor join <url> <token>` from another home.",
                );
                Ok(())
            }
            Some(Action::Backup { file, format }) => {
                let engine = open(servers_home(context, home, database)?)?.engine();
                let kind = ("server's", backup::MAGIC);
                let (file, events) = super::backup::save(context.path(file), kind, |out| backup::write(&engine, out))?;
                let line = format!("backed up {} to {}", counted(events, "event"), file.display());
                format.report(&json!({"file": file, "events": events}), &line)
            }
            Some(Action::Restore { file, format }) => {
                require_own_home(context, &home)?;
                if home.exists() || home.is_servers() {
                    bail!("{} is in use; move it away, or set SPOR_HOME to an empty folder", dir.display());
                }
                if database.map(store::has_a_log).transpose()? == Some(true) {
                    bail!("the database has a log already; restore into a new one");
                }
                let engine = open(backup::restore(&context.path(file), home)?)?.engine();
                let nodes = engine.read(Check::Nodes(&[]), |graph| Ok(graph.totals()?.nodes))?;
                let line = format!("restored {} to {}; run `spor serve`", counted(nodes, "node"), dir.display());
                format.report(&json!({"home": dir, "nodes": nodes}), &line)
            }
            None => {
                let home = servers_home(context, home, database)?;
                let listener = TcpListener::bind(&self.listen).with_context(|| {
                    format!("cannot listen on {} (choose another address with --listen)", self.listen)
                })?;
                let _running = store::occupy(&home)?;
                Log::start();
                let hub = self::open(context, &workspace, home, database)?;
                if !hub.is_founded()? {
                    bail!("the team has no admin; run `spor serve init` first");
                }
                say!("http://{}", listener.local_addr()?);
                let pages = spor_web::routes(super::ui::for_team(hub.clone(), &Site::resolve(dir, &context.env)));
                let limits = Limits {
                    per_token_a_minute: self.rate_limit,
                    bad_tokens_a_minute: self.bad_token_limit,
                    body_timeout: Duration::from_secs(self.body_timeout),
                };
                Ok(server::serve(hub, listener, limits, pages.merge(super::team_mcp::routes()))?)
            }
        }
    }
}

fn open(context: &Context, workspace: &Workspace, home: Home, database: Option<&Database>) -> Result<Arc<Hub>> {
    let has_a_model = models::backend(workspace, &context.env, Purpose::Capture, None).is_ok();
    let site = Site::resolve(&home.dir, &context.env);
    let (outlook, front_days) = (site.outlook(None), site.front_days());
    let adapters = Adapters { env: context.env.clone(), clock: context.site.clock, has_a_model, outlook, front_days };
    let stores = Stores::open(&home, database)?;
    Ok(Hub::open(home, stores, Arc::new(adapters))?)
}

/// An empty home will do for a further server of a database's team.
fn servers_home(context: &Context, home: Home, database: Option<&Database>) -> Result<Home> {
    match database {
        _ if home.is_servers() => Ok(home),
        Some(database) if !home.exists() => {
            require_own_home(context, &home)?;
            if !store::has_a_log(database)? {
                bail!("the database has no team; run `spor serve init` with it first");
            }
            Ok(home.give_to_server()?)
        }
        _ => bail!("{} is not a server's home; run `spor serve init` first", home.dir.display()),
    }
}

fn require_own_home(context: &Context, home: &Home) -> Result<()> {
    if context.env.get("SPOR_HOME").is_none() {
        bail!("{} is the home of your personal graph; set SPOR_HOME to a folder for the server", home.dir.display());
    }
    Ok(())
}

/// Takes in what the home holds, for the last time. A personal graph becomes the team's only if it was named.
fn take_over(context: &Context, home: Home, admin: &NewPerson, database: Option<&Database>) -> Result<Home> {
    if home.is_servers() {
        return Ok(home);
    }
    require_own_home(context, &home)?;
    let engine = wiring::engine(home.clone(), context.site.clock);
    let nodes = engine.read(Check::AllFiles, |graph| Ok(graph.totals()?.nodes))?;
    engine.rehearse(|batch| batch.enrol(admin))?;
    store::check_fit(&home, database)?;
    if nodes > 0 {
        output::note(&format!("The {} in {} become the team's.", counted(nodes, "node"), home.dir.display()));
    }
    Ok(home.give_to_server()?)
}
