//! The verbs. Each one's flags, help and output sit together in its file.

mod add;
mod agent;
mod analytics;
mod backfill;
mod backup;
mod blame;
mod brief;
mod check;
mod claim;
mod config;
mod cost;
mod demo;
mod dispatch;
mod doctor;
mod drain;
mod edit;
mod export;
mod forget;
mod get;
mod history;
mod install;
mod log;
mod mcp;
mod next;
mod person;
mod program;
mod put_node;
mod repos;
mod review;
mod schema;
mod search;
mod serve;
mod setup;
mod share;
mod status;
mod team;
mod team_mcp;
mod tokens;
mod ui;
mod undo;
mod upkeep;
mod why;

use anyhow::Result;
use clap::CommandFactory;

use crate::arguments::Arguments;
use crate::context::Context;
use crate::output::Format;
use crate::say;

// Help lists them in this order, under the headings of `help::GROUPS`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the whole loop on a sample project, in a throwaway home
    Demo(demo::Demo),
    /// Create the graph home (the first write does too)
    Init,
    /// Wire Spor's hooks, skills and MCP server into coding agents
    #[command(alias = "setup")]
    Install(install::Install),
    /// Refresh what `install` wrote, after Spor was updated or moved
    #[command(alias = "update")]
    Upgrade(install::Upgrade),
    /// Take out what `install` wrote; the graph stays
    Uninstall(install::Uninstall),
    /// Write or refresh Spor's block in this repo's AGENTS.md
    #[command(alias = "agents")]
    AgentsMd(install::AgentsMd),
    /// Turn the hooks on in this repo
    Enable(setup::Enable),
    /// Turn the hooks off in this repo
    Disable,
    /// Name this repo's project
    Link(setup::Link),
    /// Give this repo a memory from its decision records, reverts and issues
    Backfill(backfill::Backfill),
    /// Show the mode, the project and the graph in use here
    Status(status::Status),
    /// List, read or change settings
    Config(config::Config),
    /// Approve the commands, servers and paths that this repo's .spor.json names
    Trust(config::Trust),

    /// Record a task, a decision or any other node
    #[command(visible_alias = "capture")]
    Add(add::Add),
    /// Record a question that nobody has answered yet
    #[command(alias = "question")]
    Ask(add::Ask),
    /// Record guidance that later briefings must carry
    #[command(alias = "propose-correction")]
    Correct(add::Correct),
    /// Replace a node with a new one
    Supersede(add::Follow),
    /// Record what settled a task, issue or question, and close it
    Resolve(add::Follow),
    /// Change a node's fields or body, or open it in your editor
    Edit(edit::Edit),
    /// Add or remove an edge
    #[command(alias = "add-edge")]
    Edge(edit::Edge),
    /// Set a node's status
    #[command(alias = "status-set")]
    SetStatus(edit::SetStatus),
    /// Set or clear a node's priority
    #[command(alias = "set-priority")]
    Priority(edit::Priority),
    /// Mark work as ready for an agent
    Ready(edit::Ready),
    /// Store a whole node file
    PutNode(put_node::PutNode),
    /// Remove nodes; the journal and git keep their past
    Rm(edit::Remove),
    /// Create or list the people of this graph
    Person(person::Person),
    /// Say where repos are checked out, and tag them for norms
    Repos(repos::Repos),
    /// Take back the last change, or the command or distillation of some event
    Undo(undo::Undo),
    /// Erase a node from the journal, the files and the git history
    Forget(forget::Forget),
    /// List what waits for a person, and give verdicts on it
    Review(review::Review),

    /// Take a piece of work, so that no other agent does
    Claim(claim::Claim),
    /// Keep a claim for another 45 minutes
    Renew(claim::Renew),
    /// Keep a claim for longer
    Extend(claim::Extend),
    /// Give a claim up
    Release(claim::Release),
    /// Hand a task to an agent in the background
    #[command(alias = "bg")]
    Dispatch(Box<dispatch::Dispatch>),
    /// Serve the tools for agents over MCP, on stdin and stdout
    Mcp,
    #[command(hide = true)]
    Supervise(dispatch::Supervise),

    /// Print a node
    Get(get::Get),
    /// List nodes or edges by type and field
    Query(get::Query),
    /// Rank nodes against some words
    Search(search::Search),
    /// Look at the memory in a browser, and mend it there
    Ui(ui::Ui),
    /// Show the queue of open work
    #[command(alias = "queue")]
    Next(next::Next),
    /// Brief on this repo, a task or a node
    Brief(brief::Brief),
    /// Compile the neighbourhood of a node or a query
    Compile(brief::Compile),
    /// Show how far along the work that blocks a node is
    Program(program::Program),
    /// Show work created and completed by week, and what has been open longest
    Analytics(analytics::Analytics),
    /// Show the types of node and edge in force
    Schema(schema::Schema),
    /// Show a node's revisions
    History(history::History),
    /// Trace a node to its origin, and show how it has been used
    Why(why::Why),
    /// Show the nodes that changed most recently
    Changes(history::Changes),
    /// Show the nodes behind a commit
    #[command(alias = "commits")]
    Blame(blame::Blame),
    /// Check changed files against the coupling norms
    Check(check::Check),
    /// Write the nodes as a tar archive
    Export(export::Export),

    /// Pull and push, with the team's server or the graph's git remote
    Sync(share::Sync),
    /// Push the graph to a git remote
    #[command(visible_alias = "migrate")]
    Push(share::Transfer),
    /// Store a token for a team's server, and pull its graph
    #[command(alias = "login")]
    Join(team::Join),
    /// Show who the server takes you to be
    Whoami(team::Whoami),
    /// List, choose or delete stored credentials
    Auth(team::Auth),
    /// Add someone to the team, and print their token
    Invite(tokens::Invite),
    /// Make, list or revoke tokens
    Token(tokens::Token),
    /// Make agents that write on your behalf, and their tokens
    Agent(agent::Agent),
    #[command(subcommand, hide = true)]
    Admin(tokens::Admin),
    /// Run a team's server
    Serve(serve::Serve),

    /// Show what model calls have cost
    Cost(cost::Cost),
    /// List the journal's events, back it up or restore it
    Log(log::Log),
    /// Show one event
    Show(log::Show),
    /// Check the node files and the settings
    Validate(upkeep::Validate),
    /// Check every hash and chain, and that the views equal a replay
    Verify(upkeep::Verify),
    /// Replay the journal into fresh views, here or as a new home
    Rebuild(upkeep::Rebuild),
    /// Check the hooks, the journal and the models, and say how to mend what is wrong
    Doctor(doctor::Doctor),
    /// Do all pending work now
    Drain(drain::Drain),
    /// Print a completion script for your shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    Man(crate::help::man::Man),
    /// Print the version
    Version,
}

impl Command {
    pub fn run_in(self, context: &Context) -> Result<()> {
        // These are how broken settings get found and mended, or do not depend on them.
        if !matches!(
            self,
            Self::Status(_)
                | Self::Config(_)
                | Self::Validate(_)
                | Self::Doctor(_)
                | Self::Enable(_)
                | Self::Disable
                | Self::Mcp
                | Self::Join(_)
                | Self::Auth(_)
                | Self::Serve(_)
                | Self::Install(_)
                | Self::Upgrade(_)
                | Self::Uninstall(_)
                | Self::AgentsMd(_)
                | Self::Demo(_)
                | Self::Completions { .. }
                | Self::Man(_)
                | Self::Version
        ) {
            // These sync in their own time, or look at the store as it is.
            let as_it_is = matches!(
                self,
                Self::Sync(_)
                    | Self::Drain(_)
                    | Self::Whoami(_)
                    | Self::Verify(_)
                    | Self::Rebuild(_)
                    | Self::Supervise(_)
            );
            if as_it_is { context.require_usable_settings() } else { context.get_ready() }?;
        }
        let outcome = self.run(context);
        if let Some(problem) = context.engine.take_staleness().filter(|_| outcome.is_ok()) {
            crate::output::note(&format!("warning: {problem}; this is the graph as of the last pull"));
        }
        context.finish();
        outcome
    }

    fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Demo(command) => command.run(context),
            Self::Init => setup::init(context),
            Self::Install(command) => command.run(context),
            Self::Upgrade(command) => command.run(context),
            Self::Uninstall(command) => command.run(context),
            Self::AgentsMd(command) => command.run(context),
            Self::Enable(command) => command.run(context),
            Self::Disable => setup::disable(context),
            Self::Backfill(command) => command.run(context),
            Self::Link(command) => command.run(context),
            Self::Status(command) => command.run(context),
            Self::Config(command) => command.run(context),
            Self::Trust(command) => command.run(context),
            Self::Add(command) => command.run(context),
            Self::Ask(command) => command.run(context),
            Self::Correct(command) => command.run(context),
            Self::Supersede(command) => command.supersede(context),
            Self::Resolve(command) => command.resolve(context),
            Self::Edit(command) => command.run(context),
            Self::Edge(command) => command.run(context),
            Self::SetStatus(command) => command.run(context),
            Self::Priority(command) => command.run(context),
            Self::Ready(command) => command.run(context),
            Self::PutNode(command) => command.run(context),
            Self::Rm(command) => command.run(context),
            Self::Undo(command) => command.run(context),
            Self::Forget(command) => command.run(context),
            Self::Review(command) => command.run(context),
            Self::Person(command) => command.run(context),
            Self::Repos(command) => command.run(context),
            Self::Program(command) => command.run(context),
            Self::Analytics(command) => command.run(context),
            Self::Schema(command) => command.run(context),
            Self::Claim(command) => command.run(context),
            Self::Renew(command) => command.run(context),
            Self::Extend(command) => command.run(context),
            Self::Release(command) => command.run(context),
            Self::Dispatch(command) => command.run(context),
            Self::Mcp => mcp::serve(context),
            Self::Supervise(command) => command.run(context),
            Self::Ui(command) => command.run(context),
            Self::Get(command) => command.run(context),
            Self::Query(command) => command.run(context),
            Self::Search(command) => command.run(context),
            Self::Next(command) => command.run(context),
            Self::Brief(command) => command.run(context),
            Self::Compile(command) => command.run(context),
            Self::History(command) => command.run(context),
            Self::Why(command) => command.run(context),
            Self::Changes(command) => command.run(context),
            Self::Blame(command) => command.run(context),
            Self::Check(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Sync(command) => command.run(context),
            Self::Join(command) => command.run(context),
            Self::Whoami(command) => command.run(context),
            Self::Auth(command) => command.run(context),
            Self::Invite(command) => command.run(context),
            Self::Token(command) => command.run(context),
            Self::Agent(command) => command.run(context),
            Self::Admin(command) => command.run(context),
            Self::Serve(command) => command.run(context),
            Self::Push(command) => command.run(context, false),
            Self::Cost(command) => command.run(context),
            Self::Log(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Validate(command) => command.run(context),
            Self::Verify(command) => command.run(context),
            Self::Rebuild(command) => command.run(context),
            Self::Doctor(command) => command.run(context),
            Self::Drain(command) => command.run(context),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "spor", &mut script);
                Ok(crate::output::file(&String::from_utf8(script)?)?)
            }
            Self::Man(command) => command.run(context),
            Self::Version => {
                say!("{}", env!("CARGO_PKG_VERSION"));
                Ok(())
            }
        }
    }
}
