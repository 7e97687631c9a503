//! The log, tokens and leases in PostgreSQL, for any number of servers.

mod address;
mod log;
mod pool;
mod state;
mod tls;

use std::sync::Arc;

use spor_engine::{Result, refuse};

use address::Address;
use pool::{Pool, bytes};

const VERSION: i32 = 1;

/// Advisory locks. The high half of each spells `spor`.
const SCHEMA_LOCK: i64 = 0x7370_6f72_0000_0001;
const TURN_LOCK: i64 = SCHEMA_LOCK + 1;
const VACUUM_LOCK: i64 = SCHEMA_LOCK + 2;

/// `unvacuumed` is the last transaction that erased bodies, until the table has been written anew.
/// Statistics would keep samples of bodies, out of an erasure's reach.
const TABLES: &str = "
    CREATE TABLE spor_store (version integer NOT NULL, identity text NOT NULL, unvacuumed bigint);
    CREATE TABLE spor_events (
        position bigint PRIMARY KEY, id bytea NOT NULL, envelope bytea NOT NULL, body bytea NOT NULL
    );
    ALTER TABLE spor_events ALTER body SET STATISTICS 0;
    CREATE TABLE spor_records (key bytea PRIMARY KEY, value bytea NOT NULL);";

/// Its methods block, so they are not for an async task.
#[derive(Clone)]
pub struct Database(Arc<Pool>);

impl Database {
    /// Reads the URL. Connections are made as they are needed.
    pub fn at(url: &str) -> Result<Self> {
        Ok(Self(Arc::new(Pool::new(Address::parse(url)?)?)))
    }

    /// The random name that tells this team's database from any other. `None` if it has no tables of ours.
    pub(super) fn identity(&self) -> Result<Option<String>> {
        let (session, row) = self.0.begin(async |client| {
            if !has_tables(client).await? {
                return Ok(None);
            }
            client.query_typed_one("SELECT version, identity FROM spor_store", &[]).await.map(Some)
        })?;
        session.finish();
        match row.map(|row| (row.get::<_, i32>(0), row.get(1))) {
            Some((version, _)) if version != VERSION => {
                refuse!("the database's tables have version {version}, which needs a newer release")
            }
            found => Ok(found.map(|(_, identity)| identity)),
        }
    }

    /// Makes the tables, unless another server has, and gives the database's identity.
    pub(super) fn create(&self) -> Result<String> {
        if let Some(identity) = self.identity()? {
            return Ok(identity);
        }
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(std::io::Error::other)?;
        self.0.begin(async |client| {
            client.batch_execute(&format!("BEGIN; SELECT pg_advisory_xact_lock({SCHEMA_LOCK})")).await?;
            if !has_tables(client).await? {
                client.batch_execute(TABLES).await?;
                let insert = format!("INSERT INTO spor_store VALUES ({VERSION}, encode($1, 'hex'))");
                client.execute_typed(&insert, &[bytes(&&random[..])]).await?;
            }
            client.batch_execute("COMMIT").await
        })?;
        self.create()
    }
}

/// Asks the catalogue itself. `to_regclass` may answer from what the session knew before it waited for a lock.
async fn has_tables(client: &tokio_postgres::Client) -> Result<bool, tokio_postgres::Error> {
    let query = "SELECT FROM pg_tables WHERE tablename = 'spor_store' AND schemaname = ANY (current_schemas(false))";
    Ok(!client.query_typed(query, &[]).await?.is_empty())
}
