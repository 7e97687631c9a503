//! What a member may not do. Authority is plain graph data, so nobody may write their own.
//!
//! The rules compare the graph before a batch with the graph after it, so it makes no difference how a change is put.

use std::collections::BTreeSet;

use spor_projections::Graph;
use spor_projections::git::name_and_email;
use spor_projections::graph::Facet;
use spor_projections::node::Node;
use spor_projections::registry::Schema;

use super::attribution::is_attribution;
use crate::team::{Member, admins, owners};
use crate::{Result, deny};

const APPROVAL: &str = "reviewed-by";
const OBJECTION: &str = "changes-requested-by";

pub(super) struct Authority<'a> {
    pub member: &'a Member,
    pub before: &'a Graph<'a>,
    pub after: &'a Graph<'a>,
}

impl Authority<'_> {
    pub fn check(&self, changed: &BTreeSet<&str>) -> Result<()> {
        let is_admin = self.member.is_admin(self.before)?;
        let admins_after = admins(self.after)?;
        if admins_after != admins(self.before)? {
            if !is_admin {
                deny!(Forbidden, "only an admin changes who is an admin");
            }
            if admins_after.is_empty() {
                deny!(Forbidden, "the team would have no admin left; make another first");
            }
        }
        for id in changed {
            let (old, new) = (self.before.node(id)?, self.after.node(id)?);
            let of_kind = |kind: &str| [&old, &new].map(|node| node.as_ref().filter(|node| node.kind() == kind));
            self.check_person(id, of_kind("person"), is_admin)?;
            self.check_schema(id, of_kind("schema"), is_admin)?;
            if !is_admin {
                // An edge can be stated at either of its ends.
                let ends = old.iter().chain(&new).flat_map(|node| &node.edges).map(|edge| edge.to.as_str());
                let agents = ends.chain([*id]).collect::<BTreeSet<_>>();
                agents.into_iter().try_for_each(|end| self.check_agent(end, end == *id))?;
                self.check_reviews(id)?;
            }
        }
        Ok(())
    }

    fn check_person(&self, id: &str, [old, new]: [Option<&Node>; 2], is_admin: bool) -> Result<()> {
        let differs = |key: &str| old.and_then(|old| old.value(key)) != new.and_then(|new| new.value(key));
        if let Some(email) = new.and_then(|new| new.text("email")).filter(|_| differs("email")) {
            let people = self.after.heads_listed(Facet::Kind, "person")?;
            let has_it = |theirs: &str| theirs.eq_ignore_ascii_case(email);
            if let Some(other) = people.iter().find(|other| other.id() != id && other.text("email").is_some_and(has_it))
            {
                deny!(Forbidden, "{} has that e-mail address already", other.id());
            }
        }
        match (old, new) {
            _ if is_admin => {}
            (Some(_), None) => deny!(Forbidden, "only an admin removes a person"),
            // Tokens name their person by id.
            (None, Some(_)) if self.before.record(id)?.is_some() || self.before.is_forgotten(id)? => {
                deny!(Forbidden, "only an admin makes a person of {id}, as that id has been in use")
            }
            (Some(_), Some(_)) if differs("email") => {
                deny!(Forbidden, "only an admin changes a person's e-mail address")
            }
            (Some(_), Some(_)) if id != self.member.person && (differs("name") || differs("title")) => {
                deny!(Forbidden, "only an admin renames someone else")
            }
            _ if differs("roles") => deny!(Forbidden, "only an admin changes a person's roles"),
            _ => {}
        }
        Ok(())
    }

    fn check_schema(&self, id: &str, [old, new]: [Option<&Node>; 2], is_admin: bool) -> Result<()> {
        let substance = |node: &Node| {
            let fields =
                node.fields.iter().filter(|(key, _)| !is_attribution(key) && key != "status" && key != "session");
            (fields.cloned().collect::<Vec<_>>(), node.body.clone())
        };
        let is_active = |node: Option<&Node>| node.is_some_and(|node| Schema::is_active(node));
        match (is_active(old), is_active(new)) {
            (true, false) if !is_admin => deny!(Forbidden, "only an admin retires a schema that is in force"),
            (true, true) if old.map(substance) != new.map(substance) => {
                deny!(TransitionDenied, "{id} is in force; propose the change as a new schema node of a later version")
            }
            (false, true) => {
                let author = old.and_then(|old| old.text("author")).map(|author| name_and_email(author).1);
                if old.map(substance) != new.map(substance)
                    || author.is_some_and(|author| author.eq_ignore_ascii_case(&self.member.email))
                {
                    deny!(TransitionDenied, "{id} must be activated by someone other than its author, and unchanged");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check_agent(&self, id: &str, is_written: bool) -> Result<()> {
        for graph in [self.before, self.after] {
            if graph.head(id)?.is_none_or(|head| head.kind() != "agent") {
                continue;
            }
            if is_written && self.member.agent.is_some() {
                deny!(Forbidden, "an agent cannot make or change agents; its owner can");
            }
            let is_own = owners(graph, id)?.iter().all(|owner| *owner == self.member.person);
            let service = |graph: &Graph<'_>| {
                Ok::<_, crate::Error>((owners(graph, id)?, graph.head(id)?.map(|head| head.standing.is_open())))
            };
            if !is_own && (is_written || service(self.before)? != service(self.after)?) {
                deny!(Forbidden, "{id} acts for someone else, so only they or an admin may change it");
            }
        }
        Ok(())
    }

    /// Gates count these edges, so nobody adds another's review or takes away their objection.
    fn check_reviews(&self, id: &str) -> Result<()> {
        let (before, after) = (self.before.links(id)?, self.after.links(id)?);
        let added = after.iter().filter(|link| [APPROVAL, OBJECTION].contains(&&*link.kind) && !before.contains(link));
        let is_there = self.after.contains(id)?;
        let withdrawn = before.iter().filter(|link| is_there && link.kind == OBJECTION && !after.contains(link));
        for link in added.chain(withdrawn) {
            let reviewer = if link.outbound { &link.other } else { id };
            if reviewer != self.member.person {
                deny!(Forbidden, "only {reviewer} or an admin can record or withdraw their review");
            }
        }
        Ok(())
    }
}
