//! The daily caps. They are a person's, so they count the calls of every graph that the person uses.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufReader;
use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;
use spor_journal::Store;
use spor_projections::event::Call;
use spor_projections::ledger::{DAY, Ledger, Tally, call_key};
use spor_projections::{Views, guarded};

use super::files;
use super::record::{self, Content};
use crate::engine::PATIENCE;
use crate::home::replace_json;
use crate::moment::day_around;
use crate::text::counted;
use crate::{Check, Engine, Home, Result};

#[derive(Clone, Debug)]
pub struct Budget {
    pub daily_calls: u64,
    pub daily_usd: f64,
    /// Its store holds the lock that all of a person's calls start under, and the list of their graphs.
    pub personal_home: PathBuf,
}

/// The local day so far, over all of a person's graphs.
#[derive(Clone, Debug, serde::Serialize)]
pub struct SpentToday {
    pub calls: u64,
    pub daily_calls: u64,
    pub usd: f64,
    pub daily_usd: f64,
    /// Calls that the dollar cap cannot see.
    pub unpriced: u64,
}

impl SpentToday {
    /// Why no further call may start today, and the way out.
    pub fn cap_reached(&self) -> Option<String> {
        let (cap, key, is_zero) = if self.calls >= self.daily_calls {
            (counted(self.daily_calls, "model call"), "budget.dailyCalls", self.daily_calls == 0)
        } else if self.usd >= self.daily_usd {
            (format!("${}", self.daily_usd), "budget.dailyUsd", self.daily_usd <= 0.0)
        } else {
            return None;
        };
        Some(format!(
            "the daily cap of {cap} is reached; raise {key}{}",
            if is_zero { "" } else { " or wait until tomorrow" }
        ))
    }
}

impl Engine {
    pub fn spent_today(&self, budget: &Budget) -> Result<SpentToday> {
        // Catches the views up with a start that its process did not live to fold.
        self.read(Check::Nodes(&[]), |_| Ok(()))?;
        let today = day_around(self.clock.now());
        let mut homes = budget.graphs();
        homes.extend([real(&budget.personal_home), real(&self.home.dir)]);
        // By key, because a copied home holds the same calls as its original.
        let calls = homes.iter().flat_map(|dir| calls_in(&Home::at(dir), &today));
        let tallies: BTreeMap<_, _> = calls.map(|call| (call_key(&call), Tally::of(&call))).collect();
        let spent: Tally = tallies.into_values().sum();
        let Budget { daily_calls, daily_usd, .. } = *budget;
        Ok(SpentToday { calls: spent.calls, daily_calls, usd: spent.dollars(), daily_usd, unpriced: spent.unpriced() })
    }

    /// Runs `start`, which appends a `call.started`, unless a cap is reached: then it gives the reason.
    /// No other call of this person's can start between the check and the append.
    pub fn within_budget<T>(&self, budget: &Budget, start: impl FnOnce() -> Result<T>) -> Result<Result<T, String>> {
        let _lock = budget.store().named_lock("budget", PATIENCE)?;
        if let Some(reason) = self.spent_today(budget)?.cap_reached() {
            return Ok(Err(reason));
        }
        budget.enrol(real(&self.home.dir))?;
        start().map(Ok)
    }
}

impl Budget {
    fn store(&self) -> Store {
        Home::at(&self.personal_home).store
    }

    fn graphs_path(&self) -> PathBuf {
        self.store().dir().join("graphs.json")
    }

    /// The homes that have made calls. If the list is lost, each joins it again with its next call.
    fn graphs(&self) -> BTreeSet<PathBuf> {
        serde_json::from_slice(&std::fs::read(self.graphs_path()).unwrap_or_default()).unwrap_or_default()
    }

    fn enrol(&self, home: PathBuf) -> std::io::Result<()> {
        let mut graphs = self.graphs();
        if graphs.insert(home) {
            let names = graphs.iter().filter_map(|home| home.to_str()).collect_vec();
            replace_json(&self.graphs_path(), &names)?;
        }
        Ok(())
    }
}

fn real(dir: &std::path::Path) -> PathBuf {
    dir.canonicalize().unwrap_or_else(|_| dir.to_owned())
}

/// A home's calls on one day, from its files and then its views. It is only read, and either may be
/// missing or damaged: another graph's troubles must not stop this one's work.
fn calls_in(home: &Home, day: &Range<i64>) -> Vec<Call> {
    let mut calls = Vec::new();
    // A file may have been named in another time zone.
    for name in [day.start - DAY / 2, day.start, day.end].map(files::file_name) {
        let Ok(file) = std::fs::File::open(files::folder(home).join(&name)) else { continue };
        for line in record::lines(&name, BufReader::new(file), 0).map_while(|line| line.ok()) {
            if let Content::Call(call) = line.content {
                calls.extend(day.contains(&call.time).then_some(*call));
            }
        }
    }
    let folded: spor_projections::Result<Vec<Call>> = guarded(|| {
        let Some(views) = Views::open(&home.store, PATIENCE)? else { return Ok(Vec::new()) };
        Ledger(&views).calls(day.clone())?.collect()
    });
    // A server's caps are not used up by its members' calls.
    calls.extend(folded.unwrap_or_default().into_iter().filter(|call| call.person.is_none()));
    calls
}
