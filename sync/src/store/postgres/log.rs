//! The shared log in `spor_events`.

use std::time::Duration;

use spor_engine::Result;
use spor_engine::team::{SharedLog, Turn};
use spor_journal::{Cursor, EventId, Sealed};
use tokio::task::AbortHandle;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::pool::{Session, number, unavailable};
use super::{Database, TURN_LOCK, VACUUM_LOCK};

const EVENTS_IN_AN_INSERT: usize = 1000;
/// A server at work shows that it lives, for as long as the erasure of a large graph may need.
const HEARTBEAT: Duration = Duration::from_secs(2);
const MOST_HEARTBEATS: usize = 30;
const LONGEST_VACUUM: Duration = Duration::from_secs(600);

/// The event at `$1` without its bytes, and then up to 5,000 events or about 16 MB.
const PAGE: &str = "
    SELECT position, id, ''::bytea AS envelope, ''::bytea AS body FROM spor_events WHERE position = $1
    UNION ALL
    SELECT position, id, envelope, body FROM (
        SELECT *, sum(octet_length(body)) OVER (ORDER BY position) - octet_length(body) AS earlier
        FROM (SELECT * FROM spor_events WHERE position > $1 ORDER BY position LIMIT 5000) counted
    ) sized WHERE earlier < 16000000
    ORDER BY position";

/// Inserts nothing unless the log has `$1` events.
const INSERT: &str = "
    INSERT INTO spor_events
    SELECT $1 + place, id, envelope, body FROM unnest($2, $3, $4) WITH ORDINALITY AS added (id, envelope, body, place)
    WHERE $1 = (SELECT coalesce(max(position), 0) FROM spor_events)";

const ERASE: &str = "
    WITH noted AS (UPDATE spor_store SET unvacuumed = txid_current())
    UPDATE spor_events SET body = '' WHERE id = ANY ($1)";

/// A vacuum keeps old rows for any transaction that could still see them, so it waits until there is none.
/// A number from the future has come from another cluster, in a dump.
const VACUUM_DUE: &str = "
    SELECT unvacuumed FROM spor_store
    WHERE unvacuumed > txid_snapshot_xmax(txid_current_snapshot()) OR unvacuumed IS NOT NULL AND NOT EXISTS (
        SELECT FROM pg_stat_activity
        WHERE (datname = current_database() OR datname IS NULL)
            AND age(backend_xmin) >= age((unvacuumed % 4294967296)::text::xid)
    )";

impl SharedLog for Database {
    fn last(&self) -> Result<Option<Cursor>> {
        let rows = self.0.query("SELECT position, id FROM spor_events ORDER BY position DESC LIMIT 1", &[])?;
        rows.first().map(cursor).transpose()
    }

    fn after(&self, known: Option<Cursor>) -> Result<Option<Vec<Sealed>>> {
        let rows = self.0.query(PAGE, &[number(&known.map_or(0, |known| known.position as i64))])?;
        let mut rows = rows.iter();
        if known.is_some() && rows.next().map(cursor).transpose()? != known {
            return Ok(None);
        }
        Ok(Some(rows.map(|row| Sealed { envelope: row.get(2), salted_body: row.get(3) }).collect()))
    }

    fn take_turn(&self) -> Result<Box<dyn Turn>> {
        Ok(Box::new(self.turn()?))
    }

    /// A plain vacuum would leave the bytes in the table's free space.
    fn vacuum(&self) -> Result<()> {
        let Some(erasure) = self.0.query(VACUUM_DUE, &[])?.first().map(|row| row.get::<_, i64>(0)) else {
            return Ok(());
        };
        let ours = format!("SELECT FROM spor_store WHERE unvacuumed = $1 AND pg_try_advisory_lock({VACUUM_LOCK})");
        let (session, rows) = self.0.begin(async |client| client.query_typed(&ours, &[number(&erasure)]).await)?;
        if rows.is_empty() {
            return Ok(());
        }
        session.run_within(LONGEST_VACUUM, async |client| {
            // All readers would queue behind a vacuum that waits for a dump to end.
            client.batch_execute("SET lock_timeout = '2s'; SET statement_timeout = '10min'").await?;
            client.batch_execute("VACUUM FULL spor_events").await?;
            let done = "UPDATE spor_store SET unvacuumed = NULL WHERE unvacuumed = $1";
            client.execute_typed(done, &[number(&erasure)]).await.map(drop)
        })
    }
}

fn cursor(row: &Row) -> Result<Cursor> {
    let id = row.get::<_, &[u8]>(1).try_into().map_err(|_| unavailable("an event's id is damaged"))?;
    Ok(Cursor { position: row.get::<_, i64>(0) as u64, id: EventId(id) })
}

impl Database {
    pub(in crate::store) fn turn(&self) -> Result<Holding> {
        let take = format!("BEGIN; SELECT pg_advisory_lock({TURN_LOCK})");
        let (session, ()) = self.0.begin(async |client| client.batch_execute(&take).await)?;
        let client = session.client();
        let heartbeat = self.0.runtime.spawn(async move {
            for _ in 0..MOST_HEARTBEATS {
                tokio::time::sleep(HEARTBEAT).await;
                if client.batch_execute("SELECT").await.is_err() {
                    break;
                }
            }
        });
        Ok(Holding { session: Some(session), heartbeat: heartbeat.abort_handle() })
    }
}

/// The turn. Its session is always in a transaction, where the database allows no long silence.
pub struct Holding {
    /// `None` once it has failed.
    session: Option<Session>,
    heartbeat: AbortHandle,
}

impl Holding {
    /// Gives an empty database its log and its records: all, or nothing.
    pub fn fill(&mut self, events: impl Iterator<Item = Result<Sealed>>, records: &[(String, Vec<u8>)]) -> Result<()> {
        self.commit(|session| {
            let (mut events, mut length) = (events.peekable(), 0);
            while events.peek().is_some() {
                let some = events.by_ref().take(EVENTS_IN_AN_INSERT).collect::<Result<Vec<_>>>()?;
                insert(session, length, &some)?;
                length += some.len() as u64;
            }
            let (keys, values): (Vec<&[u8]>, Vec<&[u8]>) =
                records.iter().map(|(key, value)| (key.as_bytes(), value.as_slice())).unzip();
            let insert = "INSERT INTO spor_records SELECT * FROM unnest($1, $2)";
            let columns = [(&keys as _, Type::BYTEA_ARRAY), (&values as _, Type::BYTEA_ARRAY)];
            session.run(async |client| client.execute_typed(insert, &columns).await.map(drop))
        })
    }

    fn commit(&mut self, work: impl FnOnce(&Session) -> Result<()>) -> Result<()> {
        let session = self.session.take().ok_or_else(|| unavailable("the turn to write was lost"))?;
        work(&session)?;
        // A transaction that has failed would take `COMMIT` for a rollback, and report no error.
        session.run(async |client| client.batch_execute("SELECT; COMMIT; BEGIN").await)?;
        self.session = Some(session);
        Ok(())
    }
}

impl Turn for Holding {
    fn append(&mut self, length: u64, events: &[Sealed], erased: &[EventId]) -> Result<()> {
        self.commit(|session| {
            for (some, length) in events.chunks(EVENTS_IN_AN_INSERT).zip((length..).step_by(EVENTS_IN_AN_INSERT)) {
                insert(session, length, some)?;
            }
            if erased.is_empty() {
                return Ok(());
            }
            let ids: Vec<&[u8]> = erased.iter().map(|id| &id.0[..]).collect();
            session.run(async |client| client.execute_typed(ERASE, &[(&ids, Type::BYTEA_ARRAY)]).await.map(drop))
        })
    }
}

fn insert(session: &Session, length: u64, events: &[Sealed]) -> Result<()> {
    let ids: Vec<Vec<u8>> = events.iter().map(|event| event.id().0.to_vec()).collect();
    let (envelopes, bodies): (Vec<&[u8]>, Vec<&[u8]>) =
        events.iter().map(|event| (event.envelope.as_slice(), event.salted_body.as_slice())).unzip();
    let length = length as i64;
    let columns =
        [number(&length), (&ids, Type::BYTEA_ARRAY), (&envelopes, Type::BYTEA_ARRAY), (&bodies, Type::BYTEA_ARRAY)];
    let inserted = session.run(async |client| client.execute_typed(INSERT, &columns).await)?;
    if inserted == events.len() as u64 { Ok(()) } else { Err(unavailable("its log does not end where ours does")) }
}

impl Drop for Holding {
    fn drop(&mut self) {
        self.heartbeat.abort();
        let Some(session) = self.session.take() else { return };
        if session.run(async |client| client.batch_execute("ROLLBACK; SELECT pg_advisory_unlock_all()").await).is_ok() {
            session.finish();
        }
    }
}
