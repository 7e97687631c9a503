//! Where a server keeps what is not in its home's journal.

pub mod backup;
mod postgres;
mod redb;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use spor_engine::team::{SharedLog, State, shared_events, shared_tip};
use spor_engine::{Home, Result, refuse};
use spor_journal::{FileLock, Journal, Snapshot};

pub use postgres::Database;

use self::redb::RedbState;

const PATIENCE: Duration = Duration::from_secs(90);
/// Long enough for a server that was killed a moment ago to be gone.
const PATIENCE_WITH_A_SERVER: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Stores {
    pub state: Arc<dyn State>,
    /// `None` if the home's own journal is the team's log.
    pub log: Option<Arc<dyn SharedLog>>,
}

impl Stores {
    /// Without a database everything is in the home, for one server. With one, the home is bound to it for good,
    /// and what the home held moves there.
    pub fn open(home: &Home, database: Option<&Database>) -> Result<Self> {
        check_fit(home, database)?;
        let Some(database) = database else {
            return Ok(Self { state: Arc::new(RedbState::open(&home.store)?), log: None });
        };
        // The second case is a move that was cut short.
        if bound_to(home)?.is_none() || database.last()?.is_none() || RedbState::path(&home.store).exists() {
            move_in(home, database)?;
        }
        Ok(Self { state: Arc::new(database.clone()), log: Some(Arc::new(database.clone())) })
    }
}

/// Refuses whatever would give a team two logs. It changes nothing.
pub fn check_fit(home: &Home, database: Option<&Database>) -> Result<()> {
    let (dir, identity) = (home.dir.display(), database.map(Database::identity).transpose()?.flatten());
    match (bound_to(home)?, database) {
        (Some(_), None) => refuse!("{dir} keeps its log in PostgreSQL; name that with --database or SPOR_DATABASE"),
        (bound @ Some(_), _) if bound != identity => {
            refuse!("{dir} follows another database; name that one, or set SPOR_HOME to an empty folder")
        }
        (_, Some(database)) if identity.is_some() => {
            let tip = Snapshot::open(&home.store, PATIENCE)?.map(|log| shared_tip(&log)).transpose()?.flatten();
            if tip.is_some() && database.last()?.is_some() && database.after(tip)?.is_none() {
                refuse!(
                    "{dir} has events that the database's log lacks; to serve that log, set SPOR_HOME to an empty folder"
                );
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Whether a database has a team's log.
pub fn has_a_log(database: &Database) -> Result<bool> {
    Ok(database.identity()?.is_some() && database.last()?.is_some())
}

/// Held by the server that runs on a home, so that its log cannot move away under it.
pub fn occupy(home: &Home) -> Result<FileLock> {
    match home.store.named_lock("serve", PATIENCE_WITH_A_SERVER) {
        Err(spor_journal::Error::Busy { .. }) => {
            refuse!("a server is running on {}; stop it first, or use another SPOR_HOME", home.dir.display())
        }
        lock => Ok(lock?),
    }
}

/// Whether [`Stores::open`] would bind the home to a database now, for which it must be [occupied](occupy).
pub fn is_unbound(home: &Home) -> bool {
    !binding(home).exists()
}

/// The binding comes first, so that a crash can leave no home that would serve the same log by itself.
fn move_in(home: &Home, database: &Database) -> Result<()> {
    let identity = database.create()?;
    let state = RedbState::path(&home.store);
    let records = state.exists().then(|| RedbState::open(&home.store)?.list("")).transpose()?.unwrap_or_default();
    let writers = home.store.lock(PATIENCE)?;
    let journal = Journal::open(&writers)?;
    let mut turn = database.turn()?;
    check_fit(home, Some(database))?;

    let unfinished = binding(home).with_extension("new");
    let mut file = fs_err::File::create(&unfinished)?;
    file.write_all(identity.as_bytes())?;
    file.sync_all()?;
    fs_err::rename(unfinished, binding(home))?;
    fs_err::File::open(home.store.dir())?.sync_all()?;

    if database.last()?.is_none() {
        turn.fill(shared_events(&journal.snapshot()?)?, &records)?;
    }
    if state.exists() {
        fs_err::remove_file(state)?;
    }
    Ok(())
}

fn binding(home: &Home) -> PathBuf {
    home.store.dir().join("database")
}

/// The identity of the database that a home follows.
fn bound_to(home: &Home) -> Result<Option<String>> {
    Ok((!is_unbound(home)).then(|| fs_err::read_to_string(binding(home))).transpose()?)
}
