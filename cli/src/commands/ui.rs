//! `ui`: the web view, on this machine or on a team's server.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use spor_engine::Check;
use spor_engine::text::one_line;
use spor_hook::Site;
use spor_sync::server::{ApiError, Hub};
use spor_web::{Arrival, Kept, Knock, LocalDoor, Request, Response, Settings, StatusCode, Visit};

use crate::context::Context;
use crate::{models, output, say};

#[derive(clap::Args)]
pub struct Ui {
    /// A loopback address with a port, or a port alone [default: a free port on 127.0.0.1]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Only print the URL, and open no browser
    #[arg(long)]
    no_open: bool,
}

impl Ui {
    pub fn run(self, context: &Context) -> Result<()> {
        let address = loopback(self.listen.as_deref().unwrap_or("0"))?;
        let listener = TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address} (choose another port with --listen)"))?;
        // A first take-in can be long, and the terminal is the place to show its progress.
        let project = context.engine.read(Check::Nodes(&[]), |graph| Ok(context.project_here(graph)))?;
        context.finish_and_reap();
        let door = LocalDoor::new(listener.local_addr()?)?;
        say!("{}", door.url());
        output::note("The link lets one browser in. Stop with Ctrl-C.");
        if !self.no_open
            && let Err(error) = open::that_detached(door.url())
        {
            output::note(&format!("warning: could not open a browser ({error}); open the link yourself"));
        }

        let (cwd, env, launcher) = (context.site.workspace.cwd.clone(), context.env.clone(), context.launcher);
        let kept = Kept::default();
        Ok(spor_web::listen(listener, move |request| match door.knock(request) {
            // The settings are read afresh, so a change to them needs no restart.
            Knock::Admitted => answer(&Context::new(&cwd, env.clone(), launcher), project.clone(), &kept, request),
            Knock::KeySpent(response) => {
                output::note(&format!("For another browser: {}", door.url()));
                response
            }
            Knock::Answered(response) => response,
        })?)
    }
}

fn answer(context: &Context, project: Option<String>, kept: &Kept, request: &Request) -> Response {
    if let Err(problem) = context.get_ready() {
        return spor_web::error_page(StatusCode::INTERNAL_SERVER_ERROR, &problem.to_string());
    }
    let settings = settings(&context.site, project);
    let visit = Visit { engine: &context.engine, settings: &settings, kept, person: None };
    let response = spor_web::respond(&visit, request);
    context.finish_and_reap();
    response
}

/// Answers for a team's pages. Whoever signs in reads and writes as their token's holder.
pub fn for_team(hub: Arc<Hub>, site: &Site) -> impl Fn(&Request) -> Response + use<> {
    let (settings, kept) = (settings(site, None), Kept::default());
    move |request| {
        let server = hub.engine();
        let holder = |token: &str| match hub.tokens().holder(&server, token, "web") {
            Ok(member) => member.ok_or("that token is unknown, expired or revoked".to_owned()),
            Err(error) => Err(ApiError::from(error).message),
        };
        match spor_web::sign_in(request, holder) {
            Arrival::Answered(response) => response,
            Arrival::SignedIn(member) => {
                let (engine, person) = (&server.as_member(member.clone()), Some(member.name.as_str()));
                spor_web::respond(&Visit { engine, settings: &settings, kept: &kept, person }, request)
            }
        }
    }
}

fn settings(site: &Site, project: Option<String>) -> Settings {
    Settings {
        outlook: site.outlook(project),
        briefings: Vec::from_iter(site.subtree_briefing()),
        front_days: site.front_days(),
        root: site.workspace.root.clone(),
        cwd: site.workspace.cwd.clone(),
        budget: models::budget(&site.workspace),
    }
}

fn loopback(typed: &str) -> Result<SocketAddr> {
    let typed = typed.trim().to_lowercase();
    let port = typed.trim_start_matches("localhost").trim_start_matches(':').parse::<u16>();
    match port.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))).or_else(|_| typed.parse()) {
        Ok(address) if address.ip().is_loopback() => Ok(address),
        Ok(address) => bail!("{address} is not on loopback; `spor serve` shows these pages to other machines"),
        Err(_) => bail!("'{}' is not an address; give one like 127.0.0.1:7070, or a port", one_line(&typed, 80)),
    }
}
