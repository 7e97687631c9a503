//! Mending a damaged journal, or setting it aside and saying what went with it.

use std::time::Duration;

use itertools::Itertools;
use spor_journal::WriteLock;
use spor_projections::git::Repository;
use spor_projections::ledger::UNFILED;
use spor_projections::{Graph, Views, guarded};

use crate::text::{counted, one_line};
use crate::{Engine, Result, deny};

/// Renames the journal, and gives a sentence that says so.
pub(crate) fn set_aside(lock: &WriteLock, damage: &str) -> Result<String> {
    let path = lock.store().events_path();
    let aside = path.with_extension(format!("damaged-{}.redb", jiff::Timestamp::now().as_millisecond()));
    fs_err::rename(path, &aside)?;
    Ok(format!("the journal could not be read ({}) and is kept as {}", one_line(damage, 120), aside.display()))
}

/// Leaves the store with a sound journal, or with none.
pub(crate) fn recover(engine: &Engine, lock: &WriteLock, damage: &str) -> Result<()> {
    match spor_journal::mend(lock) {
        Ok(()) => {
            let news =
                format!("the journal's file was damaged ({}) and is mended; no event was lost", one_line(damage, 120));
            engine.home.log_error(engine.clock.now(), "journal", &news);
            engine.reporter.warn(&news);
            Ok(())
        }
        Err(error @ spor_journal::Error::Io(_)) => Err(error.into()),
        Err(_) => start_afresh(engine, lock, damage),
    }
}

/// The files and their git history then make a new journal, as for a home that never had one.
fn start_afresh(engine: &Engine, lock: &WriteLock, damage: &str) -> Result<()> {
    if engine.home.is_servers() {
        deny!(
            Unavailable,
            "the server's journal cannot be read ({}); restore {} from a backup, or start on an empty home if a \
             database has the log",
            one_line(damage, 120),
            engine.home.dir.display()
        );
    }
    if engine.home.is_replica() {
        let said = set_aside(lock, damage)? + ". The team's graph is pulled afresh; changes not yet sent are lost";
        engine.home.log_error(engine.clock.now(), "journal", &said);
        engine.reporter.warn(&said);
        return Ok(());
    }
    let in_git = Repository::around(&engine.home.folder).ok().flatten().and_then(|git| git.head()).is_some();
    let (history, revisions) = if in_git {
        ("their committed revisions from git, ", "revisions between commits")
    } else {
        ("", "all earlier revisions (there is no git history)")
    };
    let pending = guarded(|| pending_work(engine)).ok().flatten().unwrap_or_else(|| {
        "Any pending model work, unreviewed drafts, and changes or calls not yet in a file are lost too".to_owned()
    });
    let sentences = [
        set_aside(lock, damage)?,
        format!("Restored: the nodes from their files, {history}and the ledger from journal/llm-calls"),
        format!("Not restored: event ids and causes, {revisions}, session activity and the list of forgotten nodes"),
        pending,
        "To go back to a backup, move the store folder away and run `spor log --import FILE`".to_owned(),
    ];
    sentences.iter().for_each(|sentence| engine.home.log_error(engine.clock.now(), "journal", sentence));
    engine.reporter.warn(&sentences.join(". "));
    Ok(())
}

/// The views outlive the journal by a moment, and know what was pending. `None` if they cannot be read either.
fn pending_work(engine: &Engine) -> Result<Option<String>> {
    let Some(views) = Views::open(&engine.home.store, Duration::ZERO)? else { return Ok(None) };
    let unwritten = Graph::of(&views)?.unwritten_files()?;
    let counts = [
        (views.jobs()?.len(), "pending model job"),
        (views.held_drafts()?.len(), "unreviewed draft"),
        (views.scan_with(&UNFILED, "", |_, _| Ok(()))?.count(), "unfiled model call"),
    ];
    let mut lost =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect_vec();
    if !unwritten.is_empty() {
        lost.push(format!("the latest change to {}", one_line(&unwritten.join(", "), 300)));
    }
    let events = counted(views.progress()?.position(), "event");
    Ok(Some(match &lost[..] {
        [] => format!("It held {events}, and no work was pending"),
        lost => format!("It held {events}, and this pending work, which is lost: {}", lost.join(", ")),
    }))
}
