//! A server's one writer. It takes all that has queued up, so that many writes share each sync of the disk.

use spor_journal::{Cause, Draft, EventId};
use spor_projections::Tables;
use spor_projections::event::{Fact, ProposalAccepted, ProposalRefused, Proposer, Via};

use super::proposal::may_be_proposed;
use super::{Committer, Member, Proposal, acts_for};
use crate::leases::Holder;
use crate::text::one_line;
use crate::write::Batch;
use crate::writer::Writer;
use crate::{Check, Denial, Engine, Error, Result, deny, refuse};

/// How often a door decides again when others keep changing the same nodes.
const ATTEMPTS: usize = 64;

/// A write that waits for the server's writer.
#[derive(Clone, Debug)]
pub struct Submission {
    member: Member,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    Replica(Proposal),
    /// Decided in this process, at this time, on views that may be behind by now.
    Door(Vec<(Fact, Option<Cause>)>, i64),
}

impl Submission {
    pub fn proposed(member: Member, proposal: Proposal) -> Self {
        Self { member, source: Source::Replica(proposal) }
    }

    /// An agent's proposal stays the agent's, whichever of its owner's tokens sent it.
    fn author(&self) -> Member {
        match &self.source {
            Source::Replica(Proposal { proposer: Some(Proposer { agent, session, .. }), .. })
                if self.member.agent.is_none() && agent.is_some() =>
            {
                Member { agent: agent.clone(), session: Holder::of(session.as_deref()).session, ..self.member.clone() }
            }
            _ => self.member.clone(),
        }
    }

    fn proposal(&self) -> Option<EventId> {
        if let Source::Replica(proposal) = &self.source { Some(proposal.id) } else { None }
    }
}

impl Engine {
    /// Checks each submission against all before it, and commits the lot. Gives a verdict on each.
    pub fn commit_group(&self, group: &[Submission]) -> Result<Vec<Result<()>>> {
        let (writer, verdicts) = self.mending_views(|| {
            let (mut writer, mut verdicts) = (Writer::open(self, Check::Nodes(&[]))?, Vec::new());
            writer.append_each(group, |views, submission| {
                let (drafts, verdict) = self.answer(views, submission)?;
                verdicts.push(verdict);
                Ok(drafts)
            })?;
            Ok((writer, verdicts))
        })?;
        self.project(writer, &[]).map(|()| verdicts)
    }

    fn answer(&self, views: &Tables, submission: &Submission) -> Result<(Vec<Draft>, Result<()>)> {
        if let Some(earlier) = submission.proposal().map(|id| views.answer_to(id)).transpose()?.flatten() {
            return Ok((Vec::new(), earlier.map_err(Error::Refused)));
        }
        let theirs = self.as_member(submission.author());
        let refusal = match theirs.checked_drafts(views, &submission.source) {
            Ok(drafts) => return Ok((drafts, Ok(()))),
            Err(error) if error.is_refusal() => error,
            Err(error) => return Err(error),
        };
        let kept = submission.proposal().map(|proposal| {
            Fact::from(ProposalRefused { proposal, reason: refusal.to_string() }).draft(
                self.clock.now(),
                theirs.actor(),
                Some(Cause::Event(proposal)),
            )
        });
        Ok((Vec::from_iter(kept), Err(refusal)))
    }

    fn checked_drafts(&self, views: &Tables, source: &Source) -> Result<Vec<Draft>> {
        let mut batch = Batch::new(self, views, Via::Command);
        match source {
            Source::Door(facts, now) => {
                batch.now = *now;
                batch.take_over(facts, None)?;
            }
            Source::Replica(proposal) => {
                let Some(Proposer { person, agent, .. }) = &proposal.proposer else {
                    deny!(Forbidden, "it was made under another token, which never reached the server")
                };
                if let Some(agent) = agent
                    && !acts_for(&batch.graph()?, agent, person)?
                {
                    deny!(Forbidden, "it was made by {}, which is not an agent of yours", one_line(agent, 120));
                }
                for earlier in &proposal.after {
                    if views.answer_to(*earlier)? != Some(Ok(())) {
                        deny!(Conflict, "it builds on an earlier change that was refused ({})", earlier.short());
                    }
                }
                batch.cause = Some(Cause::Event(proposal.id));
                let accepted = batch.record(ProposalAccepted { proposal: proposal.id })?;
                let facts = facts_of(proposal)?;
                batch.take_over(&facts, Some(accepted))?;
                batch.queue_captures(&facts)?;
            }
        }
        batch.into_checked_drafts()
    }

    /// A door's write: decided without the writers' lock, and again if the writer finds that it has been overtaken.
    pub(crate) fn write_through<T>(
        &self,
        (committer, member): (&dyn Committer, &Member),
        via: Via,
        decide: impl Fn(&mut Batch<'_>) -> Result<T>,
    ) -> Result<T> {
        for _ in 0..ATTEMPTS {
            let (outcome, facts, now) = self.read(Check::Nodes(&[]), |graph| {
                let mut batch = Batch::new(self, graph.tables(), via);
                Ok((decide(&mut batch)?, batch.with_what_was_seen()?, batch.now))
            })?;
            if facts.is_empty() {
                return Ok(outcome);
            }
            let submission = Submission { member: member.clone(), source: Source::Door(facts, now) };
            match committer.submit(vec![submission])?.into_iter().collect::<Result<()>>() {
                Err(error) if error.denial() == Some(Denial::Conflict) => {}
                verdict => return verdict.map(|()| outcome),
            }
        }
        deny!(Conflict, "others keep changing the same node; try again")
    }
}

fn facts_of(proposal: &Proposal) -> Result<Vec<(Fact, Option<Cause>)>> {
    let fact = |change: &super::Change| match Fact::decode(&change.kind, change.version, &change.body) {
        Some(fact) if may_be_proposed(&fact) => Ok((fact, change.cause.map(Cause::InBatch))),
        _ => refuse!("the server takes no '{}' events of version {}", one_line(&change.kind, 40), change.version),
    };
    proposal.changes.iter().map(fact).collect()
}
