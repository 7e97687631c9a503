//! Clearing the state store of what has expired.

use spor_engine::{Drained, Engine, Result};

use super::Hub;
use super::tokens::DAY_MS;

/// Each kind of record, and how long it outlasts its `expires`. An old token still shows in its owner's list, and
/// an old lease still says whom the next claim displaces.
const KEPT_FOR: [(&str, i64); 3] = [("token/", 30 * DAY_MS), ("lease/", 30 * DAY_MS), ("key/", 0)];

#[derive(serde::Deserialize)]
struct Expiring {
    expires: i64,
}

pub fn sweep(hub: &Hub, engine: &Engine, _: &mut Drained) -> Result<()> {
    let mut swept = 0;
    for (prefix, kept_for) in KEPT_FOR {
        let cutoff = engine.clock.now() - kept_for;
        let is_over = |record: &[u8]| serde_json::from_slice(record).is_ok_and(|it: Expiring| it.expires <= cutoff);
        for (key, _) in hub.state().list(prefix)?.into_iter().filter(|(_, record)| is_over(record)) {
            // It may have been taken up again since the listing.
            hub.state().update(&key, &mut |record| Ok(record.filter(|record| !is_over(record))))?;
            swept += 1;
        }
    }
    if swept > 0 {
        tracing::info!(records = swept, "swept");
    }
    Ok(())
}
