//! `person`: the people of a graph.

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use spor_engine::Check;
use spor_engine::write::NewPerson;
use spor_projections::event::Via;
use spor_projections::graph::Facet;
use spor_projections::queue::Viewer;

use super::Format;
use crate::context::Context;
use crate::{output, say};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Person {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Record a person, by default you as git knows you
    Create(Create),
    /// List the people, and mark which one you are
    List(Format),
}

#[derive(clap::Args)]
struct Create {
    /// [default: git's user.name]
    #[arg(value_name = "NAME")]
    words: Vec<String>,
    /// The name, as a flag
    #[arg(long, conflicts_with = "words")]
    name: Option<String>,
    /// [default: git's user.email]
    #[arg(long)]
    email: Option<String>,
    /// [default: person-<a hash of the address>]
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Person {
    pub fn run(self, context: &Context) -> Result<()> {
        match self.action.unwrap_or(Action::List(self.format)) {
            Action::Create(create) => create.run(context),
            Action::List(format) => list(context, format),
        }
    }
}

impl Create {
    fn run(self, context: &Context) -> Result<()> {
        let name = self.name.or((!self.words.is_empty()).then(|| self.words.join(" ")));
        let new = NewPerson { name, email: self.email, id: self.id };
        let person = context.engine.write(Check::AllFiles, Via::Command, |batch| batch.enrol(&new))?;
        let did = if person.created { "created person" } else { "already there:" };
        self.format.report(&person, &format!("{did} {} ({}) <{}>", person.name, person.id, person.email))
    }
}

fn list(context: &Context, format: Format) -> Result<()> {
    let (people, you) = context.engine.read(Check::AllFiles, |graph| {
        Ok((graph.heads_listed(Facet::Kind, "person")?, Viewer::acting_as(graph, context.engine.actor(), 0)?.person))
    })?;
    let rows = people.iter().map(|person| {
        let name = person.text("name").unwrap_or(person.title());
        (name, person.text("email"), person.id(), Some(person) == you.as_ref())
    });
    if format.json {
        let rows = rows.map(|(name, email, id, you)| json!({"id": id, "name": name, "email": email, "you": you}));
        return Ok(output::json(&rows.collect_vec())?);
    }
    if people.is_empty() {
        say!("no people yet; `spor person create` adds you");
    }
    let rows = rows.map(|(name, email, id, you)| {
        [name, email.unwrap_or("-"), id, if you { "(you)" } else { "" }].map(str::to_owned)
    });
    Ok(output::table(&rows.collect_vec())?)
}
