//! Tokens and leases in `spor_records`.

use spor_engine::Result;
use spor_engine::team::State;
use tokio_postgres::Row;

use super::Database;
use super::pool::{bytes, unavailable};

/// Each lost attempt is another writer's success.
const ATTEMPTS: usize = 200;

impl State for Database {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let select = "SELECT value FROM spor_records WHERE key = $1";
        Ok(self.0.query(select, &[bytes(&key.as_bytes())])?.first().map(|row| row.get(0)))
    }

    fn list(&self, prefix: &str) -> Result<Vec<(String, Vec<u8>)>> {
        // No text has the byte 0xff.
        let (first, end) = (prefix.as_bytes(), [prefix.as_bytes(), &[0xff]].concat());
        let select = "SELECT key, value FROM spor_records WHERE key >= $1 AND key < $2 ORDER BY key";
        let record = |row: &Row| (String::from_utf8_lossy(row.get(0)).into_owned(), row.get(1));
        Ok(self.0.query(select, &[bytes(&first), bytes(&end)])?.iter().map(record).collect())
    }

    /// Compares and swaps, so that a server which stops half way has locked nothing.
    fn update(&self, key: &str, change: &mut dyn FnMut(Option<Vec<u8>>) -> Result<Option<Vec<u8>>>) -> Result<()> {
        for _ in 0..ATTEMPTS {
            let old = self.get(key)?;
            let new = change(old.clone())?;
            let key = key.as_bytes();
            let (statement, values) = match (&old, &new) {
                _ if old == new => return Ok(()),
                (None, _) => ("INSERT INTO spor_records VALUES ($1, $2) ON CONFLICT DO NOTHING", vec![bytes(&new)]),
                (_, None) => ("DELETE FROM spor_records WHERE key = $1 AND value = $2", vec![bytes(&old)]),
                _ => {
                    ("UPDATE spor_records SET value = $3 WHERE key = $1 AND value = $2", vec![bytes(&old), bytes(&new)])
                }
            };
            let parameters = [vec![bytes(&key)], values].concat();
            // Never sent twice: the second would take the first one's work for a rival's.
            let (session, ()) = self.0.begin(async |client| client.check_connection().await)?;
            let changed = session.run(async |client| client.execute_typed(statement, &parameters).await)?;
            session.finish();
            if changed == 1 {
                return Ok(());
            }
        }
        Err(unavailable("others keep changing the same record"))
    }
}
