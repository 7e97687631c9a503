//! Showing a conflict, and settling it.

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::conflict::{Clash, Conflict};
use spor_projections::node::{self, Edit, Node};

use crate::distill::Verdict;
use crate::text::one_line;
use crate::write::Batch;
use crate::{Result, refuse};

const SHOWN_CHARS: usize = 60;

/// What a verdict would do, and the two versions in a line.
pub(crate) fn describe(graph: &Graph<'_>, conflict: &Conflict) -> Result<String> {
    let standing = graph.node(&conflict.target)?.unwrap_or_default();
    let other = conflict.other.as_deref().and_then(|text| Node::parse(text).ok()).unwrap_or_default();
    let contrast = |part: &str| {
        let (stands, other) = (standing.part(part), other.part(part));
        // Long texts are shown from the line where they part.
        let common = stands.iter().zip(&other).flat_map(|(one, two)| one.lines().zip(two.lines()));
        let common = common.take_while(|(one, two)| one == two).count();
        let [stands, other] = [stands, other].map(|text| match text {
            Some(text) => format!("\"{}\"", one_line(&text.lines().skip(common).join(" "), SHOWN_CHARS)),
            None => "none".to_owned(),
        });
        format!(" {part}: {stands} stands, the other is {other}.")
    };
    let versions = match &conflict.clash {
        Clash::Parts(parts) => parts.iter().map(|part| contrast(part)).collect(),
        Clash::Whole => contrast("title"),
        Clash::Removal => String::new(),
    };
    Ok(format!("{}{versions}", conflict.choices()))
}

impl Batch<'_> {
    pub(crate) fn judge_conflict(&mut self, record: &Node, verdict: Verdict<'_>) -> Result<String> {
        let id = record.id();
        let outcome = match (Conflict::read(record), verdict) {
            (None, _) | (_, Verdict::Reject) => format!("rejected {id}"),
            (Some(_), Verdict::Accept(Some(_))) => refuse!("{id} is a conflict, which takes no type; leave out --type"),
            (Some(conflict), Verdict::Accept(None)) => format!("accepted {id}: {}", self.take_other(id, &conflict)?),
        };
        self.remove(id)?;
        Ok(outcome)
    }

    fn take_other(&mut self, id: &str, Conflict { target, clash, other }: &Conflict) -> Result<String> {
        let standing = self.graph()?.node(target)?;
        if *clash == Clash::Removal {
            standing.map(|_| self.remove(target)).transpose()?;
            return Ok(format!("removed {target}"));
        }
        let Some((text, other)) = other.as_deref().and_then(|text| Some((text, Node::parse(text).ok()?))) else {
            refuse!("{id} holds no version that can be read; change {target} by hand, then reject {id}")
        };
        match (standing, clash) {
            (None, _) => Ok(format!("restored {}", self.put_text(text)?)),
            (Some(standing), Clash::Parts(parts)) => {
                self.edit(target, standing.edits_taking(&other, parts))?;
                Ok(format!("changed {} of {target}", parts.join(", ")))
            }
            (Some(_), _) => {
                let renamed = node::apply(text, &[Edit::set("id", self.free_id_like(target)?)])?;
                Ok(format!("added {}", self.put_text(&renamed)?))
            }
        }
    }
}
