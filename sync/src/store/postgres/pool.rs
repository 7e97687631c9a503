//! Connections for threads that block. One that fails is never used again, which also ends its transaction.

use std::error::Error as _;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use spor_engine::text::one_line;
use spor_engine::{Denial, Error, Result};
use tokio::runtime::Runtime;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::AbortHandle;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::Address;

const MOST_CONNECTIONS: usize = 8;
/// For each host, through to the end of the handshake.
const CONNECTING: Duration = Duration::from_secs(10);
/// Longer than the database's own limit, so it ends only the wait for one that has gone silent.
const ANSWERING: Duration = Duration::from_secs(25);

/// The database cuts off a server that goes silent in a transaction, and so frees what that server had locked.
/// A stricter `synchronous_commit`, which waits for a standby, is left as it is.
const SETTINGS: &str = "
    SET statement_timeout = '20s';
    SET idle_in_transaction_session_timeout = '10s';
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub type Parameter<'v> = (&'v (dyn ToSql + Sync), Type);
type Answer<T> = Result<T, tokio_postgres::Error>;

pub fn bytes(value: &(impl ToSql + Sync)) -> Parameter<'_> {
    (value, Type::BYTEA)
}

pub fn number(value: &i64) -> Parameter<'_> {
    (value, Type::INT8)
}

pub struct Pool {
    config: Config,
    tls: MakeRustlsConnect,
    idle: Mutex<Vec<Connection>>,
    places: Arc<Semaphore>,
    pub runtime: &'static Runtime,
}

struct Connection {
    client: Arc<Client>,
    driver: AbortHandle,
}

impl Drop for Connection {
    /// A driver would otherwise wait for the answer that we have given up on.
    fn drop(&mut self) {
        self.driver.abort();
    }
}

/// A connection that one thread has to itself.
pub struct Session {
    pool: Arc<Pool>,
    connection: Connection,
    _place: OwnedSemaphorePermit,
}

impl Pool {
    pub fn new(Address { mut config, trust }: Address) -> Result<Self> {
        // It is never dropped, as the last owner of a pool may be an async task, where that is forbidden.
        static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
        let start = || tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = RUNTIME.get_or_init(start).as_ref().map_err(unavailable)?;
        let connecting = config.get_connect_timeout().copied().unwrap_or(CONNECTING);
        config.connect_timeout(connecting).keepalives_idle(Duration::from_secs(60));
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        Ok(Self { config, tls: trust.connector()?, idle: Mutex::default(), places, runtime })
    }

    /// One statement that may safely run twice.
    pub fn query(self: &Arc<Self>, statement: &str, parameters: &[Parameter<'_>]) -> Result<Vec<Row>> {
        let (session, rows) = self.begin(async |client| client.query_typed(statement, parameters).await)?;
        session.finish();
        Ok(rows)
    }

    /// Starts a session with `work`. A connection can die unnoticed while idle, so that may run again on a new one.
    pub fn begin<T>(self: &Arc<Self>, work: impl AsyncFn(&Client) -> Answer<T>) -> Result<(Session, T)> {
        let place = self.within(ANSWERING, self.places.clone().acquire_owned())?.map_err(unavailable)?;
        let session = |connection| Session { pool: self.clone(), connection, _place: place };
        let idle = self.idle().pop();
        if let Some(connection) = idle {
            match self.within(ANSWERING, work(&connection.client)) {
                Ok(Ok(outcome)) => return Ok((session(connection), outcome)),
                Ok(Err(error)) if error.as_db_error().is_some_and(|error| error.severity() == "ERROR") => {
                    return Err(failed(&error));
                }
                lost => {
                    self.idle().clear();
                    drop(lost?);
                }
            }
        }
        let session = session(self.connect()?);
        let outcome = session.run(&work)?;
        Ok((session, outcome))
    }

    fn connect(&self) -> Result<Connection> {
        let hosts = self.config.get_hosts().len() as u32;
        let limit = self.config.get_connect_timeout().unwrap_or(&CONNECTING).saturating_mul(hosts);
        let connecting = async {
            let (client, driver) = self.config.connect(self.tls.clone()).await?;
            let connection = Connection { client: Arc::new(client), driver: tokio::spawn(driver).abort_handle() };
            connection.client.batch_execute(SETTINGS).await.map(|()| connection)
        };
        self.within(limit, connecting)?.map_err(|error| failed(&error))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Result<T> {
        let outcome = self.runtime.block_on(async { tokio::time::timeout(limit, work).await });
        outcome.map_err(|_| unavailable(format!("no answer in {} s", limit.as_secs())))
    }
}

impl Session {
    pub fn run<T>(&self, work: impl AsyncFnOnce(&Client) -> Answer<T>) -> Result<T> {
        self.run_within(ANSWERING, work)
    }

    pub fn run_within<T>(&self, limit: Duration, work: impl AsyncFnOnce(&Client) -> Answer<T>) -> Result<T> {
        self.pool.within(limit, work(&self.connection.client))?.map_err(|error| failed(&error))
    }

    pub fn client(&self) -> Arc<Client> {
        self.connection.client.clone()
    }

    /// Gives the connection back. It must hold no lock and be in no transaction. Dropping a session closes it.
    pub fn finish(self) {
        self.pool.idle().push(self.connection);
    }
}

/// Leaves out the database's details, which can quote a row.
fn failed(error: &tokio_postgres::Error) -> Error {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => unavailable(refusal.message()),
        (None, Some(cause)) => unavailable(format!("{error}: {cause}")),
        (None, None) => unavailable(error),
    }
}

pub fn unavailable(cause: impl ToString) -> Error {
    Error::Denied(Denial::Unavailable, format!("the database cannot be used ({})", one_line(&cause.to_string(), 300)))
}
