//! Reading and appending to spar's journal.

use std::time::Duration;

use jiff::tz::TimeZone;
use spor_journal::{Journal, Snapshot, Store};

use crate::fact::Fact;
use crate::record::Record;
use crate::{Error, Machine, Result, import, refuse};

const PATIENCE: Duration = Duration::from_secs(10);

fn store(machine: &Machine) -> Store {
    Store::at(machine.home.join("store"))
}

fn guarded(store: &Store, work: impl FnOnce() -> Result<Record>) -> Result<Record> {
    match spor_journal::database::guarded(work) {
        Err(Error::Journal(spor_journal::Error::Damaged(how))) => refuse!(
            "{} is damaged ({how}); restore it from a backup, or move it away to start afresh",
            store.events_path().display()
        ),
        outcome => outcome,
    }
}

fn fold(snapshot: &Snapshot) -> Result<Record> {
    let mut record = Record::new(TimeZone::system());
    for event in snapshot.after(0)? {
        let event = event?;
        if let Some(fact) = Fact::of(&event) {
            record.apply(event.envelope.time, fact);
        }
    }
    Ok(record)
}

/// Writes only if something waits to be taken in, so it creates nothing on a fresh machine.
pub fn read(machine: &Machine) -> Result<Record> {
    let store = store(machine);
    let record = guarded(&store, || match Snapshot::open(&store, PATIENCE)? {
        Some(snapshot) => fold(&snapshot),
        None => Ok(Record::new(TimeZone::system())),
    })?;
    if import::is_pending(machine, &record) || store.inbox().depth(1)? > 0 {
        return decide(machine, |_| Ok(Vec::new()));
    }
    Ok(record)
}

/// Appends what `choose` makes of the record, with no other writer in between. Gives the record afterwards.
pub fn decide(machine: &Machine, choose: impl FnOnce(&Record) -> Result<Vec<Fact>>) -> Result<Record> {
    let lock = store(machine).lock(PATIENCE)?;
    guarded(lock.store(), || {
        let journal = Journal::open(&lock)?;
        let mut record = fold(&journal.snapshot()?)?;
        let append = |record: &mut Record, actor: &str, facts: Vec<(i64, Fact)>| -> Result<()> {
            if !facts.is_empty() {
                let drafts = facts.iter().map(|(time, fact)| fact.draft(*time, actor)).collect();
                journal.append(drafts, journal.snapshot()?.head()?)?;
            }
            facts.into_iter().for_each(|(time, fact)| record.apply(time, fact));
            Ok(())
        };
        let older = import::facts(machine, &record)?;
        append(&mut record, "import", older)?;
        if !journal.take_inbox()?.is_empty() {
            record = fold(&journal.snapshot()?)?;
        }
        let facts = choose(&record)?.into_iter().map(|fact| (machine.millis(), fact)).collect();
        append(&mut record, machine.actor, facts)?;
        Ok(record)
    })
}

/// Keeps facts that need no check. A journal that is busy or broken must not keep the gate shut, so they then wait
/// in the inbox.
pub fn note(machine: &Machine, facts: Vec<Fact>) -> Result<()> {
    if decide(machine, |_| Ok(facts.clone())).is_err() {
        let drafts: Vec<_> = facts.iter().map(|fact| fact.draft(machine.millis(), machine.actor)).collect();
        store(machine).inbox().post(&drafts)?;
    }
    Ok(())
}
