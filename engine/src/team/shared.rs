//! A server's journal as one of several that follow a shared log.

use spor_journal::{Appending, Cursor, Draft, Envelope, Event, EventId, Journal, Sealed, Snapshot};
use spor_projections::event::{GRAPH, LEDGER, LOCAL, REFUSALS};

use super::Turn;
use super::proposal::arranged;
use crate::{Engine, Result, deny, refuse};

const SHARED: [&str; 3] = [GRAPH, LEDGER, REFUSALS];

/// Where a writer's events have to go before they count.
pub(crate) enum Publisher {
    /// Nowhere: the home is a person's own.
    Alone,
    /// Nowhere, but replicas will pull them.
    Server,
    Shared(Box<dyn Turn>),
    /// A server's home, opened by anything other than a writer of that server.
    OnlyLocal,
}

impl Publisher {
    pub fn take_turn(engine: &Engine) -> Result<Self> {
        match engine.hosting().map(|hosting| &hosting.log) {
            Some(Some(log)) => log.take_turn().map(Self::Shared),
            Some(None) => Ok(Self::Server),
            None => Ok(Self::only_local(engine)),
        }
    }

    pub fn only_local(engine: &Engine) -> Self {
        if engine.home.is_servers() { Self::OnlyLocal } else { Self::Alone }
    }

    pub fn arrange(&self, drafts: Vec<Draft>) -> Result<Vec<Draft>> {
        match self {
            Self::OnlyLocal if drafts.iter().any(|draft| draft.stream != LOCAL) => {
                refuse!(
                    "this home is a team server's, and only the server writes to it; `spor join` it from another home"
                )
            }
            Self::Alone | Self::OnlyLocal => Ok(drafts),
            _ => Ok(arranged(drafts, |draft| (draft.stream != GRAPH, draft.stream == LOCAL))),
        }
    }

    pub fn append(
        &mut self,
        journal: &Journal,
        head: Option<Cursor>,
        drafts: Vec<Draft>,
        erased: &[EventId],
    ) -> Result<Vec<Event>> {
        let appending = journal.begin(head)?;
        let events = appending.append(self.arrange(drafts)?)?;
        self.commit(journal, appending, &events, erased).map(|()| events)
    }

    /// The shared log comes first. If we die before our own commit, following it brings the events back.
    pub fn commit(
        &mut self,
        journal: &Journal,
        appending: Appending<'_>,
        events: &[Event],
        erased: &[EventId],
    ) -> Result<()> {
        if let Self::Shared(turn) = self {
            let shared = events.iter().filter(|event| is_shared(&event.envelope));
            let sealed = shared.map(|event| appending.sealed(event.position)).collect::<Result<Vec<_>, _>>()?;
            if !sealed.is_empty() {
                turn.append(shared_tip(&journal.snapshot()?)?.map_or(0, |tip| tip.position), &sealed, erased)?;
            }
        }
        Ok(appending.commit()?)
    }
}

pub fn is_shared(envelope: &Envelope) -> bool {
    SHARED.contains(&envelope.stream.as_str())
}

/// What a shared log would have of a journal.
pub fn shared_events(log: &Snapshot) -> Result<impl Iterator<Item = Result<Sealed>>> {
    let shared = log.after(0)?.filter(|event| event.as_ref().map_or(true, |event| is_shared(&event.envelope)));
    Ok(shared.map(|event| Ok(log.sealed(event?.position)?)))
}

/// The last shared event that a journal has, and its position in the shared log.
pub fn shared_tip(log: &Snapshot) -> Result<Option<Cursor>> {
    let (mut length, mut last) = (0, None);
    for stream in SHARED {
        let Some((sequence, id)) = log.tip(stream)? else { continue };
        length += sequence;
        last = last.max(Some((log.position_of(id)?, id)));
    }
    Ok(last.map(|(_, id)| Cursor { position: length, id }))
}

/// Adds what the shared log has and the journal lacks, and says whether there was any.
pub(crate) fn follow(engine: &Engine, journal: &Journal) -> Result<bool> {
    let Some(log) = engine.hosting().and_then(|hosting| hosting.log.as_ref()) else { return Ok(false) };
    let mut followed = false;
    loop {
        let Some(events) = log.after(shared_tip(&journal.snapshot()?)?)? else {
            deny!(
                Unavailable,
                "the database lacks events that {} has, as after a restore; start this server on an empty home",
                engine.home.dir.display()
            )
        };
        if events.is_empty() {
            return Ok(followed);
        }
        journal.import(events.into_iter().map(|sealed| sealed.open(0)), Vec::new())?;
        followed = true;
    }
}
