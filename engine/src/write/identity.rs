//! The nodes that stand for a person or a repo.

use itertools::Itertools;
use serde::Serialize;
use spor_projections::git::{FALLBACK_IDENTITY, name_and_email};
use spor_projections::node::{Edit, Value, blob_id};

use super::{Batch, NewNode};
use crate::text::one_line;
use crate::{Result, refuse};

const NAME_CHARS: usize = 120;
const TAG_BYTES: usize = 64;

/// What is left out comes from git's identity.
#[derive(Clone, Debug, Default)]
pub struct NewPerson {
    pub name: Option<String>,
    pub email: Option<String>,
    pub id: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Enrolled {
    pub id: String,
    pub name: String,
    pub email: String,
    pub created: bool,
}

impl Batch<'_> {
    /// An address has one person, so enrolling it again changes nothing.
    pub fn enrol(&mut self, new: &NewPerson) -> Result<Enrolled> {
        let own = (self.actor() != FALLBACK_IDENTITY).then(|| name_and_email(self.actor()));
        let Some(email) = new.email.as_deref().or(own.map(|(_, email)| email)).map(str::trim) else {
            refuse!("git does not know who you are; give a name and --email, or set git's user.name and user.email");
        };
        let has_two_parts =
            email.split('@').collect_tuple().is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
        if !has_two_parts || email.contains(|c: char| c.is_whitespace() || c.is_control() || "<>,".contains(c)) {
            refuse!("'{}' is not an e-mail address; write it as name@example.com", one_line(email, 80));
        }
        if let Some(known) = self.graph()?.person_with_email(email)? {
            let name = known.text("name").unwrap_or(known.title()).to_owned();
            return Ok(Enrolled { id: known.id().to_owned(), name, email: email.to_owned(), created: false });
        }
        // Somebody else's address must not get our name.
        let own_name = own.filter(|(_, own)| own.eq_ignore_ascii_case(email)).map(|(name, _)| name);
        let name = one_line(new.name.as_deref().or(own_name).unwrap_or_default(), NAME_CHARS);
        if name.is_empty() {
            refuse!("the person needs a name; run `spor person create <name> --email {email}`");
        }
        // The same on every machine, so that two clones do not enrol one person twice.
        let derived = || format!("person-{}", hex::encode(&blob_id(&email.to_lowercase())[..8]));
        let id = new.id.clone().unwrap_or_else(derived);
        if !id.starts_with("person-") {
            refuse!("a person's id starts with `person-`; try --id person-{}", one_line(&id, 60));
        }
        let id = self.add(&NewNode {
            kind: "person".into(),
            text: format!("{name} <{email}>"),
            title: Some(name.clone()),
            id: Some(id),
            fields: vec![("name".into(), (&name).into()), ("email".into(), email.into())],
            ..NewNode::default()
        })?;
        Ok(Enrolled { id, name, email: email.to_owned(), created: true })
    }

    /// The id of the repo node that goes by `slug`, which is made if there is none.
    pub fn repo_node(&mut self, slug: &str) -> Result<String> {
        if let Some(repo) = self.graph()?.repo(slug)? {
            return Ok(repo.id().to_owned());
        }
        self.add(&NewNode {
            kind: "repo".into(),
            text: format!("The repo {slug}"),
            title: Some(slug.to_owned()),
            id: Some(format!("repo-{slug}")),
            fields: vec![("slugs".into(), Value::List(vec![slug.to_owned()]))],
            ..NewNode::default()
        })
    }

    /// Replaces a repo node's tags, and gives them as stored.
    pub fn set_tags(&mut self, repo: &str, tags: &[String]) -> Result<Vec<String>> {
        let tags =
            tags.iter().map(|tag| tag.trim().to_lowercase()).filter(|tag| !tag.is_empty()).unique().collect_vec();
        let is_word =
            |tag: &str| tag.len() <= TAG_BYTES && tag.chars().all(|c| c.is_alphanumeric() || "-_.+#".contains(c));
        if let Some(bad) = tags.iter().find(|tag| !is_word(tag)) {
            refuse!("'{}' cannot be a tag; use one short word, such as python or data-eng", one_line(bad, 60));
        }
        let edit = if tags.is_empty() { Edit::unset("tags") } else { Edit::set("tags", Value::List(tags.clone())) };
        self.edit(repo, vec![edit]).map(|_| tags)
    }
}
