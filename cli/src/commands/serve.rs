//! `serve`: the team's server, with its data in the personal home.

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use spor_engine::model::{Models, Purpose};
use spor_engine::ports::Clock;
use spor_engine::text::counted;
use spor_engine::write::NewPerson;
use spor_engine::{Check, Engine, Home};
use spor_hook::Site;
use spor_sync::server::{self, Hub, Log, Wiring};
use spor_sync::store::Stores;
use spor_workspace::{Env, Workspace, is_slug};

use crate::context::Context;
use crate::{models, output, say, wiring};

#[derive(clap::Args)]
pub struct Serve {
    #[command(subcommand)]
    action: Option<Action>,
    /// The address to answer on; put a proxy with TLS in front of any but a loopback one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7878")]
    listen: String,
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
}

fn slug(typed: &str) -> Result<String, &'static str> {
    let slug = typed.trim().to_lowercase();
    if is_slug(&slug) { Ok(slug) } else { Err("use letters, digits and dashes") }
}

struct Adapters {
    env: Env,
    clock: Clock,
    has_a_model: bool,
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
        match &self.action {
            Some(Action::Init { name, email, org }) => {
                let admin = NewPerson { name: name.clone(), email: email.clone(), id: None };
                let hub = self.open(context, &workspace, take_over(context, home, &admin)?)?;
                say!("{}", hub.found(&admin)?);
                org.as_deref().map_or(Ok(()), |org| hub.name_org(org))?;
                output::note(
                    "That token is shown once. Run `spor serve`, and `spor join <url> <token>` from another home.",
                );
                Ok(())
            }
            None if !home.is_servers() => {
                bail!("{} is not a server's home; run `spor serve init` first", dir.display())
            }
            None => {
                let listener = TcpListener::bind(&self.listen).with_context(|| {
                    format!("cannot listen on {} (choose another address with --listen)", self.listen)
                })?;
                Log::start();
                let hub = self.open(context, &workspace, home)?;
                if !hub.is_founded()? {
                    bail!("the team has no admin; run `spor serve init` first");
                }
                say!("http://{}", listener.local_addr()?);
                let pages = spor_web::routes(super::ui::for_team(hub.clone(), &Site::resolve(dir, &context.env)));
                Ok(server::serve(hub, listener, pages)?)
            }
        }
    }

    fn open(&self, context: &Context, workspace: &Workspace, home: Home) -> Result<Arc<Hub>> {
        let has_a_model = models::backend(workspace, &context.env, Purpose::Capture, None).is_ok();
        let adapters = Adapters { env: context.env.clone(), clock: context.site.clock, has_a_model };
        let stores = Stores::in_home(&home)?;
        Ok(Hub::open(home, stores, Arc::new(adapters))?)
    }
}

/// Takes in what the home holds, for the last time. A personal graph becomes the team's only if it was named.
fn take_over(context: &Context, home: Home, admin: &NewPerson) -> Result<Home> {
    if home.is_servers() {
        return Ok(home);
    }
    if context.env.get("SPOR_HOME").is_none() {
        bail!("{} is the home of your personal graph; set SPOR_HOME to a folder for the server", home.dir.display());
    }
    let engine = wiring::engine(home.clone(), context.site.clock);
    let nodes = engine.read(Check::AllFiles, |graph| Ok(graph.totals()?.nodes))?;
    engine.rehearse(|batch| batch.enrol(admin))?;
    if nodes > 0 {
        output::note(&format!("The {} in {} become the team's.", counted(nodes, "node"), home.dir.display()));
    }
    Ok(home.give_to_server()?)
}
