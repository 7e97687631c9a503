//! A replica's side of sync. Every step can be cut short or done twice.

use std::collections::HashSet;
use std::time::Duration;

use spor_journal::{Draft, EventId, Snapshot, database};
use spor_projections::event::{DeadLetterSettled, Fact, GRAPH, ProposalRefused, Via};
use spor_projections::{Tables, ViewsWriter};

use super::{Fault, MOST_PROPOSAL_BYTES, MOST_PROPOSALS, Page, Proposal, Remote, Request};
use crate::engine::PATIENCE;
use crate::ports::wall_clock;
use crate::redact::redact;
use crate::text::{counted, one_line};
use crate::writer::open_journal;
use crate::{Caller, Check, Denial, Drained, Engine, Error, Result, refuse};

/// The first page is small, so that a command learns quickly whether the server is there.
const FIRST_PAGE_BYTES: u64 = 256 << 10;
const PAGE_BYTES: u64 = 8 << 20;
const SILENCE_MS: i64 = 30_000;
const MEMBERS_REMEMBERED: usize = 32;
const PAUSES: usize = 4;
const REASON_CHARS: usize = 600;

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// In passing, for a command that works without it.
    Brief,
    /// As the work in hand: `sync`, `join` and the drain.
    Full,
}

impl Effort {
    /// The longest `Retry-After` to sit out.
    fn longest_pause(self) -> Duration {
        Duration::from_secs(if self == Self::Full { 60 } else { 1 })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Synced {
    pub pulled: u64,
    /// Proposals that were answered, the refused ones included.
    pub pushed: usize,
    pub refused: usize,
    /// Whether the server had lost events, so that all was pulled afresh.
    pub restarted: bool,
}

impl Synced {
    /// `None` if nothing passed either way.
    pub fn describe(&self) -> Option<String> {
        let parts = [
            (self.pushed > 0).then(|| format!("pushed {}", counted(self.pushed, "change"))),
            (self.pulled > 0).then(|| format!("pulled {}", counted(self.pulled, "event"))),
            (self.refused > 0).then(|| format!("the server refused {}; see `spor review`", self.refused)),
        ];
        parts.into_iter().flatten().reduce(|all, part| format!("{all}, {part}"))
    }
}

impl Engine {
    /// Pushes the outbox and pulls what is new. Fails with [`Denial::Unavailable`] if the server gives no answer.
    pub fn sync(&self, effort: Effort) -> Result<Synced> {
        let Some(remote) = self.remote() else { refuse!("this graph has no team server; `spor join` names one") };
        self.home.note_pull_tried()?;
        let synced = self.transfer(remote, effort);
        self.reporter.progress_ended();
        let synced = synced?;
        let mut drained = Drained::default();
        self.finish_forgetting(Caller::Background, &mut drained)?;
        drained.failures.into_iter().for_each(|failure| self.warn_once(failure));
        Ok(synced)
    }

    /// Brings a replica up to date if its server is at hand, and otherwise leaves it as it is.
    pub fn refresh(&self) -> Result<()> {
        match self.remote().map(|_| self.sync(Effort::Brief)) {
            Some(Err(error)) if error.denial() == Some(Denial::Unavailable) || error.is_unwritable() => {
                self.staleness.set(Some(error.to_string()))
            }
            Some(Err(error)) => return Err(error),
            _ => {}
        }
        Ok(())
    }

    /// Why [`Self::refresh`] came to nothing, unless a write has said so since. Asking resets it.
    pub fn take_staleness(&self) -> Option<String> {
        self.staleness.take()
    }

    /// Takes a new proposal to the server. A refusal is this command's own, unless nobody is there to read it.
    pub(crate) fn deliver(&self, proposal: EventId, via: Via) -> Result<()> {
        self.staleness.take();
        if let Err(error) = self.sync(Effort::Brief) {
            self.warn_once(format!("{error}; the change is queued, and goes out when the server is back"));
        }
        let (waits, letter) = self.read(Check::Nodes(&[]), |graph| {
            Ok((graph.tables().is_unanswered(proposal)?, graph.tables().dead_letter(proposal)?))
        })?;
        self.queued.set(self.queued.get() || waits);
        match letter {
            Some(letter) if matches!(via, Via::Capture | Via::Correction | Via::Command) => {
                self.append_one(DeadLetterSettled { proposal }.into(), proposal)?;
                refuse!("the server refused: {}", letter.reason)
            }
            Some(letter) => self.warn_once(format!("the server refused: {}; `spor review` has it", letter.reason)),
            None => {}
        }
        Ok(())
    }

    fn transfer(&self, remote: &dyn Remote, effort: Effort) -> Result<Synced> {
        let (mut synced, mut sent) = (Synced::default(), HashSet::new());
        let mut request = Request { cursor: self.cursor()?, page_bytes: FIRST_PAGE_BYTES, proposals: Vec::new() };
        // A replica that starts afresh learns from the pull which of its proposals the server has.
        if request.cursor.is_some() {
            request.proposals = self.next_proposals(&mut sent)?;
        }
        loop {
            let page = self.exchange(remote, &request, effort)?;
            let (at_the_end, proposed) = (page.remaining == 0, request.proposals.len());
            if page.cursor_unknown && !std::mem::replace(&mut synced.restarted, true) {
                self.drop_the_servers_events()?;
                sent.clear();
                request = Request { page_bytes: PAGE_BYTES, ..Request::default() };
                continue;
            }
            if page.cursor_unknown || (page.events.is_empty() && !at_the_end) {
                return Err(self.unanswered(remote, Fault::Failed("its events do not follow on".into())));
            }
            synced.pulled += page.events.len() as u64;
            (synced.pushed, synced.refused) = (synced.pushed + proposed, synced.refused + page.refusals.len());
            self.reporter.progress("pulling", synced.pulled, synced.pulled + page.remaining);
            self.store(remote, page)?;
            let proposals = if at_the_end { self.next_proposals(&mut sent)? } else { Vec::new() };
            if at_the_end && proposals.is_empty() {
                return Ok(synced);
            }
            request = Request { cursor: self.cursor()?, page_bytes: PAGE_BYTES, proposals };
        }
    }

    fn cursor(&self) -> Result<Option<EventId>> {
        let tip = || Snapshot::open(&self.home.store, PATIENCE)?.map_or(Ok(None), |log| log.tip(GRAPH));
        // It takes a writer to deal with a damaged journal.
        let tip = database::guarded(tip).or_else(|_| self.read(Check::Nodes(&[]), |_| Ok(tip()?)))?;
        Ok(tip.map(|(_, id)| id))
    }

    /// The oldest of this member's proposals that have not been sent yet. Reading them folds what was pulled.
    fn next_proposals(&self, sent: &mut HashSet<EventId>) -> Result<Vec<Proposal>> {
        let (Some(member), ours) = (self.member(), self.proposal_made()) else { return Ok(Vec::new()) };
        let choose = |tables: &Tables| {
            let (mut chosen, mut bytes, mut others) = (Vec::new(), 0, HashSet::new());
            for position in tables.outbox()? {
                let Some(proposal) = Proposal::of(&tables.proposal_at(position)?, &ours) else { continue };
                let is_anothers = proposal.proposer.as_ref().is_some_and(|proposer| !member.may_send(proposer));
                if is_anothers || proposal.after.iter().any(|earlier| others.contains(earlier)) {
                    others.insert(proposal.id);
                }
                if sent.contains(&proposal.id) || others.contains(&proposal.id) {
                    continue;
                }
                bytes += proposal.bytes();
                if chosen.len() == MOST_PROPOSALS || (bytes > MOST_PROPOSAL_BYTES && !chosen.is_empty()) {
                    break;
                }
                chosen.push(proposal);
            }
            Ok(chosen)
        };
        let chosen = self.read(Check::Nodes(&[]), |graph| choose(graph.tables()))?;
        sent.extend(chosen.iter().map(|proposal| proposal.id));
        Ok(chosen)
    }

    fn exchange(&self, remote: &dyn Remote, request: &Request, effort: Effort) -> Result<Page> {
        let (contact, is_first) = (self.contact(), request.page_bytes == FIRST_PAGE_BYTES);
        // A clock that was set back must not keep us away for longer than we ever stay away.
        let is_silent = (1..=SILENCE_MS).contains(&(contact.silent_until - wall_clock()));
        if effort == Effort::Brief && is_first && is_silent {
            self.leave_work();
            return Err(Error::Denied(Denial::Unavailable, format!("{} {}", remote.name(), Fault::Silent)));
        }
        let mut pause = Duration::from_millis(contact.paused_until.saturating_sub(wall_clock()).max(0) as u64);
        for _ in 0..PAUSES {
            if pause > effort.longest_pause() {
                break;
            }
            std::thread::sleep(pause);
            match remote.exchange(request, effort == Effort::Full || !is_first) {
                Ok(page) => return Ok(page),
                Err(Fault::Busy(asked)) => pause = asked,
                Err(fault) => return Err(self.unanswered(remote, fault)),
            }
        }
        Err(self.unanswered(remote, Fault::Busy(pause)))
    }

    /// Remembers a fault, and gives it as an error.
    fn unanswered(&self, remote: &dyn Remote, fault: Fault) -> Error {
        let message = one_line(&redact(&format!("{} {fault}", remote.name())), REASON_CHARS);
        // A drain has more patience.
        if fault == Fault::Silent {
            self.leave_work();
        }
        let remembered = self.update_contact(|contact| {
            contact.problem = Some(message.clone());
            contact.token_refused = matches!(fault, Fault::Unauthorised(_));
            match fault {
                Fault::Busy(pause) => contact.paused_until = wall_clock() + pause.as_millis() as i64,
                Fault::Silent => contact.silent_until = wall_clock() + SILENCE_MS,
                _ => {}
            }
        });
        remembered.err().unwrap_or(Error::Denied(Denial::Unavailable, message))
    }

    /// Adds a page to the journal. The next reader folds it, so a long pull is folded in one go.
    fn store(&self, remote: &dyn Remote, page: Page) -> Result<()> {
        let Page { events, refusals, remaining, member, leases, types_captures, .. } = page;
        self.update_contact(|contact| {
            // Each run of an agent may have a token of its own.
            if contact.members.len() > MEMBERS_REMEMBERED {
                contact.members.clear();
            }
            contact.members.insert(remote.credential(), member);
            (contact.leases, contact.types_captures) = (leases, types_captures);
        })?;
        let refusal = |(proposal, reason): (EventId, String)| {
            let refused = ProposalRefused { proposal, reason: one_line(&redact(&reason), REASON_CHARS) };
            Fact::from(refused).draft(self.clock.now(), "", None)
        };
        let refusals: Vec<Draft> = refusals.into_iter().map(refusal).collect();
        let events =
            events.into_iter().map(|sealed| sealed.open(0).ok().filter(|it| it.event.envelope.stream == GRAPH));
        let Some(events) = events.collect::<Option<Vec<_>>>() else {
            return Err(self.unanswered(remote, Fault::Failed("it sent a damaged event".into())));
        };
        if !events.is_empty() || !refusals.is_empty() || !self.home.store.exists() {
            let lock = self.home.store.lock(PATIENCE)?;
            match database::guarded(|| open_journal(self, &lock)?.import(events.into_iter().map(Ok), refusals)) {
                Err(spor_journal::Error::HeadMoved) => {
                    return Err(self.unanswered(remote, Fault::Failed("its events do not follow on".into())));
                }
                imported => imported?,
            }
        }
        if remaining > 0 {
            return Ok(());
        }
        self.update_contact(|contact| {
            (contact.synced_at, contact.problem, contact.token_refused) = (Some(wall_clock()), None, false);
            (contact.paused_until, contact.silent_until) = (0, 0);
        })
    }

    /// Without the server's answers every proposal is unanswered again, so those that it has lost go out once more.
    fn drop_the_servers_events(&self) -> Result<()> {
        self.reporter.warn("the server has been restored to an earlier state, so the graph is pulled afresh");
        self.send_all_calls_again()?;
        let lock = self.home.store.lock(PATIENCE)?;
        ViewsWriter::discard(&lock)?;
        Ok(open_journal(self, &lock)?.drop_stream(&lock, GRAPH)?)
    }
}
