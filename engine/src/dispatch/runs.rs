//! The record of dispatched agents: a numbered folder each in `store/runs/`, with its prompt and its log.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::home::replace_json;
use crate::leases::{Action, Claims, Holder, LONGEST_MS};
use crate::ports::iso;
use crate::{Denial, Engine, Result, presence};

const FOLDER: &str = "runs";
const RECORD: &str = "run.json";
/// The agent inherits this file with its lock, so the run counts as alive for as long as the agent is.
const LOG: &str = "output.log";
/// How many runs back the folders of ended ones are kept.
const KEPT: u64 = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub number: u64,
    pub name: String,
    pub node: Option<String>,
    pub host: String,
    pub dir: PathBuf,
    /// The program and its arguments, without the prompt.
    pub command: Vec<String>,
    /// What a host that keeps its own background sessions calls this one.
    pub host_id: Option<String>,
    pub started_at: i64,
    pub end: Option<End>,
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    pub at: i64,
    pub failure: Option<String>,
}

impl Run {
    pub fn log(&self) -> PathBuf {
        self.folder.join(LOG)
    }

    pub fn prompt_file(&self) -> PathBuf {
        self.folder.join("prompt.md")
    }

    /// The session under which the agent holds its claim.
    pub fn session(&self) -> String {
        format!("run-{}", self.number)
    }

    pub fn is_on(&self, id: &str) -> bool {
        self.node.as_deref() == Some(id)
    }

    /// `running`, `done`, `failed`, or `lost` if it went away without a word, as in a restart.
    pub fn state(&self) -> &'static str {
        match &self.end {
            Some(End { failure: None, .. }) => "done",
            Some(_) => "failed",
            None if presence::is_present(&self.log()) => "running",
            None => "lost",
        }
    }

    pub fn save(&self) -> Result<()> {
        Ok(replace_json(&self.folder.join(RECORD), self)?)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let run = serde_json::from_slice(&fs_err::read(folder.join(RECORD))?).map_err(std::io::Error::from)?;
        Ok(Self { folder: folder.to_owned(), ..run })
    }

    pub fn to_json(&self) -> Value {
        json!({
            "run": self.number, "name": self.name, "node": self.node, "host": self.host, "host_id": self.host_id,
            "state": self.state(), "cwd": self.dir.to_string_lossy(), "log": self.log().to_string_lossy(),
            "started_at": iso(self.started_at), "ended_at": self.end.as_ref().map(|end| iso(end.at)),
            "failure": self.end.as_ref().and_then(|end| end.failure.as_ref()),
        })
    }

    fn holder(&self) -> Holder {
        let log = Path::new(FOLDER).join(self.number.to_string()).join(LOG);
        Holder { session: Some(self.session()), presence: Some(log), ..Holder::default() }
    }
}

impl Engine {
    /// Newest first.
    pub fn runs(&self) -> Vec<Run> {
        let folders = std::fs::read_dir(self.home.store.dir().join(FOLDER)).into_iter().flatten().flatten();
        let mut runs: Vec<Run> = folders.filter_map(|folder| Run::load(&folder.path()).ok()).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.number));
        runs
    }

    pub fn runs_in_flight(&self) -> Vec<Run> {
        self.runs().into_iter().filter(|run| run.state() == "running").collect()
    }

    /// Records how a run ended, and frees what it had claimed.
    pub fn end_run(&self, run: &Run, failure: Option<String>) -> Result<()> {
        // A store that was deleted in the meantime is not brought back.
        if !run.folder.exists() {
            return Ok(());
        }
        let mut claims = self.claims()?;
        claims.release_all(&run.holder())?;
        let failure = failure.map(|failure| crate::redact::redact(&failure).into_owned());
        Run { end: Some(End { at: self.clock.now(), failure }), ..run.clone() }.save()
    }
}

impl Claims<'_> {
    /// Numbers and records a run, and claims its node for it. The run is in flight while the returned log is open.
    pub fn begin_run(&mut self, mut run: Run, prompt: &str, claim: Option<Action>) -> Result<(Run, File)> {
        let earlier = self.engine.runs();
        run.number = earlier.first().map_or(0, |last| last.number) + 1;
        run.folder = self.engine.home.store.dir().join(FOLDER).join(run.number.to_string());
        run.started_at = self.engine.clock.now();
        for old in earlier.iter().filter(|old| old.number + KEPT <= run.number && old.state() != "running") {
            fs_err::remove_dir_all(&old.folder)?;
        }
        // What is left of a run whose record was damaged may still be locked by its agent.
        if run.folder.exists() {
            fs_err::remove_dir_all(&run.folder)?;
        }
        fs_err::create_dir_all(&run.folder)?;
        fs_err::write(run.prompt_file(), prompt)?;
        let log = presence::announce(&run.log())?;
        run.save()?;
        if let Some((id, claim)) = run.node.as_ref().zip(claim) {
            // Nobody renews it: it ends with the run.
            let mut steps = [claim, Action::Extend { ms: LONGEST_MS }].into_iter();
            match steps.try_for_each(|action| self.apply(id, &run.holder(), action).map(drop)) {
                Err(error) if error.denial() == Some(Denial::Unavailable) => {
                    self.engine.warn_once(format!("{id} is not claimed, as {error}"))
                }
                Err(error) => {
                    return fs_err::remove_dir_all(&run.folder).map_or_else(|io| Err(io.into()), |()| Err(error));
                }
                Ok(()) => {}
            }
        }
        Ok((run, log))
    }
}
