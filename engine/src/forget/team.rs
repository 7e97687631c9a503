//! Forgetting in a team. The server erases first, and says which bodies. Every other journal then erases
//! those, and whatever of its own holds the text.

use std::collections::BTreeSet;

use spor_journal::{Cause, Snapshot};
use spor_projections::Graph;
use spor_projections::event::{BodiesErased, Fact, ForgetFinished, GRAPH, LOCAL, NodeForgotten, NodeWritten, Via};
use spor_projections::git::name_and_email;

use super::Forgetting;
use super::search::Found;
use crate::team::{Effort, Remote};
use crate::writer::Writer;
use crate::{Caller, Check, Denial, Engine, Result, deny};

impl Found {
    pub(super) fn notice(&self) -> BodiesErased {
        let shared = self.events.values().filter(|event| event.envelope.stream != LOCAL);
        let digests = self.traces.ids.iter().map(|id| NodeForgotten::of(id).digest);
        BodiesErased { events: shared.map(|event| event.id).collect(), digests: digests.collect() }
    }
}

impl Engine {
    pub(super) fn require_right_to_forget(&self, graph: &Graph<'_>, id: &str) -> Result<()> {
        let Some(member) = self.member.as_ref() else { return Ok(()) };
        let is_author = |creator: &str| name_and_email(creator).1.eq_ignore_ascii_case(&member.email);
        let wrote_it = member.agent.is_none() && graph.record(id)?.is_some_and(|it| is_author(&it.trail.creator));
        if !wrote_it && !member.is_admin(graph)? {
            deny!(Forbidden, "only the person who first wrote {id}, or an admin, may forget it");
        }
        Ok(())
    }

    /// A node that the server never had, as in a dead letter, is this replica's to erase.
    pub(super) fn plan_on_replica(&self, remote: &dyn Remote, id: &str) -> Result<Forgetting> {
        let unknown = match remote.forget(id, true) {
            Err(error) if error.denial() == Some(Denial::NotFound) => error,
            plan => return plan.map(|plan| Forgetting { on_the_server: true, ..plan }),
        };
        let found =
            self.read_log(Check::AllFiles, |graph, log| self.own_traces(graph, log, &[NodeForgotten::of(id).digest]))?;
        let found = found.flatten().ok_or(unknown)?;
        Ok(Forgetting { id: id.to_owned(), ..self.outline(&found, &found.rule_on_files(&self.home)?)? })
    }

    pub(super) fn forget_on_replica(&self, remote: &dyn Remote, plan: &Forgetting) -> Result<Forgetting> {
        let done = if plan.on_the_server {
            let done = remote.forget(&plan.id, false)?;
            self.sync(Effort::Full)?;
            Forgetting { on_the_server: true, ..done }
        } else {
            let digests = plan.nodes.iter().map(|id| NodeForgotten::of(id).digest).collect();
            self.write(Check::AllFiles, Via::Command, |batch| {
                batch.record(BodiesErased { events: Vec::new(), digests: Vec::clone(&digests) })
            })?;
            plan.clone()
        };
        let _locks = self.keep_drains_out(Caller::Person)?;
        self.follow_erasures().map(|()| done)
    }

    /// `None` if this journal has never had any of the nodes.
    fn own_traces(&self, graph: &Graph<'_>, log: &Snapshot, digests: &[String]) -> Result<Option<Found>> {
        let ids = BTreeSet::from_iter(graph.ids_behind(digests)?);
        let refused = graph.tables().dead_letters()?.into_iter().flat_map(|letter| letter.events);
        let mut strays: Vec<String> = self.strays(graph, &ids)?.into_iter().map(|stray| stray.text).collect();
        strays.extend(refused.filter_map(|event| match event.fact()? {
            Fact::NodeWritten(NodeWritten { id, text, .. }) if ids.contains(&id) => Some(text),
            _ => None,
        }));
        (!ids.is_empty()).then(|| Found::search(graph, log, ids, &strays)).transpose()
    }

    /// Carries out here every erasure that the journal has been told of.
    pub(super) fn follow_erasures(&self) -> Result<()> {
        while let Some((asked, notice)) = self.read(Check::Nodes(&[]), |graph| Ok(graph.tables().erasure_due()?))? {
            let found = self.read_log(Check::Nodes(&[]), |graph, log| self.own_traces(graph, log, &notice.digests))?;
            let commits = found.flatten().map(|found| self.purge_copies(&found)).transpose()?.unwrap_or_default().1;
            let mut writer = self.mending_views(|| Writer::open_to_read(self, Check::Nodes(&[])))?;
            let (erased, mut batch) = {
                let (graph, log) = (Graph::of(&writer.views)?, writer.snapshot()?);
                let mut found = self.own_traces(&graph, &log, &notice.digests)?.unwrap_or_default();
                // What becomes of the shared events is for the server that erased them to say.
                let is_own = |stream: &str| if self.home.is_replica() { stream != GRAPH } else { stream == LOCAL };
                found.events.retain(|_, event| is_own(&event.envelope.stream));
                found.reissued.clear();
                let mut erased: BTreeSet<u64> = found.events.keys().copied().collect();
                for id in &notice.events {
                    let event = log.position_of(*id)?.map(|position| log.at(position)).transpose()?.flatten();
                    erased.extend(event.filter(|event| event.body.is_some()).map(|event| event.position));
                }
                (erased, found.reissues(&graph, &log)?)
            };
            let finished = Fact::from(ForgetFinished { erased: erased.len() as u64, commits });
            batch.push(finished.draft(self.clock.now(), self.actor(), Some(Cause::Event(asked))));
            if erased.is_empty() {
                let events = writer.append(batch)?;
                self.project(writer, &events)?;
            } else {
                writer.erase(&erased, &[], batch)?;
            }
        }
        Ok(())
    }
}
