//! A server's side of sync, and its own upkeep.

use spor_journal::{EventId, Sealed, Snapshot};
use spor_projections::event::{FilesLost, GRAPH, Via};
use spor_projections::git::name_and_email;
use spor_projections::node::Node;

use super::{MOST_CHANGES, MOST_PROPOSALS, Member, Page, Request, Submission, shared_tip};
use crate::engine::PATIENCE;
use crate::writer::Writer;
use crate::{Caller, Check, Engine, Result, deny, refuse};

const LARGEST_PAGE_BYTES: u64 = 8 << 20;

impl Engine {
    /// Answers a replica's request, as the member that this engine acts for.
    pub fn exchange_with_replica(&self, request: Request) -> Result<Page> {
        let (Some(hosting), Some(member)) = (self.hosting(), self.member()) else { refuse!("this is not a server") };
        let Request { cursor, page_bytes, proposals } = request;
        if proposals.len() > MOST_PROPOSALS || proposals.iter().any(|proposal| proposal.changes.len() > MOST_CHANGES) {
            deny!(TooLarge, "a request holds up to {MOST_PROPOSALS} proposals of up to {MOST_CHANGES} changes");
        }
        if proposals.iter().filter_map(|proposal| proposal.proposer.as_ref()).any(|proposer| !member.may_send(proposer))
        {
            deny!(Forbidden, "a proposal can be put forward only with its author's token");
        }
        let mut page = Page {
            cursor_unknown: false,
            events: Vec::new(),
            remaining: 0,
            refusals: Vec::new(),
            member: member.clone(),
            leases: self.leases(),
            types_captures: hosting.types_captures,
        };
        let mut log = self.log()?;
        let Some(start) = cursor.map_or(Ok(Some(0)), |cursor| log.position_of(cursor))? else {
            return Ok(Page { cursor_unknown: true, ..page });
        };
        if !proposals.is_empty() {
            let ids: Vec<EventId> = proposals.iter().map(|proposal| proposal.id).collect();
            let group = Vec::from_iter(proposals.into_iter().map(|it| Submission::proposed(member.clone(), it)));
            let verdicts = match &hosting.committer {
                Some(committer) => committer.submit(group)?,
                None => self.commit_group(&group)?,
            };
            let refused = ids.into_iter().zip(verdicts).filter_map(|(id, verdict)| Some((id, verdict.err()?)));
            page.refusals = refused.map(|(id, reason)| (id, reason.to_string())).collect();
            log = self.log()?;
        }
        (page.events, page.remaining) = graph_events(&log, start, page_bytes.clamp(1, LARGEST_PAGE_BYTES))?;
        Ok(page)
    }

    /// On a server, an engine that writes as a node's author: its model types a capture on their behalf.
    pub(crate) fn as_author_of(&self, node: &Node) -> Result<Option<Self>> {
        let Some(author) = node.text("author").filter(|_| self.hosting().is_some()) else { return Ok(None) };
        let member =
            self.read(Check::Nodes(&[]), |graph| match graph.person_with_email(name_and_email(author).1)? {
                Some(person) => Member::of(graph, person.id(), "capture"),
                None => Ok(None),
            })?;
        let [agent, session] = ["authored_by_agent", "session"].map(|key| node.text(key).map(str::to_owned));
        Ok(member.map(|member| self.as_member(Member { agent, session, ..member })))
    }

    fn log(&self) -> Result<Snapshot> {
        let Some(log) = Snapshot::open(&self.home.store, PATIENCE)? else { refuse!("the server has no journal") };
        Ok(log)
    }

    /// Repairs and catches up a server's store. Its requests read the views as they are, so this comes first.
    pub fn open_for_serving(&self) -> Result<()> {
        self.bring_views_up_to_date()?;
        // Nodes that were taken in from files count as written, though a new server or a restored one has none.
        let has_nodes = self.read(Check::Nodes(&[]), |graph| Ok(graph.totals()?.nodes > 0))?;
        if has_nodes && self.home.folder.names().is_ok_and(|names| names.is_empty()) {
            self.write(Check::Nodes(&[]), Via::Upkeep, |batch| batch.record(FilesLost {}))?;
        }
        Ok(())
    }

    fn bring_views_up_to_date(&self) -> Result<()> {
        self.mending_views(|| Writer::open_to_read(self, Check::Nodes(&[])).map(drop))
    }

    /// Takes in what other servers have appended to a shared log.
    pub fn follow_shared_log(&self) -> Result<()> {
        let Some(shared) = self.hosting().and_then(|hosting| hosting.log.as_ref()) else { return Ok(()) };
        let last = shared.last()?;
        // The views are what a request reads, and they may be a moment behind the journal.
        let is_current = || {
            let current = self.read_log(Check::Nodes(&[]), |graph, log| {
                let position = last.map_or(Ok(Some(0)), |last| log.position_of(last.id))?;
                let (folded, tip) = (graph.tables().progress()?.position(), shared_tip(log)?);
                // The journal is ahead if the log has grown since we asked, or has been restored.
                Ok(position.is_some_and(|position| position <= folded) && (tip == last || shared.after(tip)?.is_some()))
            });
            current.map(|current| current == Some(true))
        };
        if is_current()? {
            return Ok(());
        }
        // One request catches up for all that wait, so that they do not crowd out the writer.
        let _following = self.job_lock("follow", Caller::Person)?;
        if is_current()? { Ok(()) } else { self.bring_views_up_to_date() }
    }
}

/// The `graph` events after the position `start`, and how many more there are.
/// A page ends between batches, unless a batch is larger than any proposal.
fn graph_events(log: &Snapshot, start: u64, page_bytes: u64) -> Result<(Vec<Sealed>, u64)> {
    let (mut events, mut bytes) = (Vec::new(), 0);
    for position in start + 1..=log.head()?.map_or(0, |head| head.position) {
        let sealed = log.sealed(position)?;
        let envelope = sealed.read_envelope()?;
        if envelope.stream != GRAPH {
            continue;
        }
        if bytes >= page_bytes && !(1..=MOST_CHANGES as u64).contains(&envelope.index_in_batch) {
            return Ok((events, log.stream_length(GRAPH)? + 1 - envelope.sequence));
        }
        bytes += (sealed.envelope.len() + sealed.salted_body.len()) as u64;
        events.push(sealed);
    }
    Ok((events, 0))
}
