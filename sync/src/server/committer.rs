//! Group commit: one thread takes every write that has queued up while it was syncing the last ones.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use spor_engine::team::{Committer, Submission};
use spor_engine::{Denial, Engine, Error, Result};

/// Requests beyond this many wait for their place in the queue.
const LONGEST_QUEUE: usize = 256;

type Verdicts = Result<Vec<Result<()>>>;

struct Job {
    submissions: Vec<Submission>,
    reply: SyncSender<Verdicts>,
}

/// Its thread ends when this is dropped.
pub struct Queue(SyncSender<Job>);

impl Queue {
    pub fn start(engine: impl Fn() -> Engine + Send + 'static) -> Result<Self> {
        let (sender, jobs) = sync_channel(LONGEST_QUEUE);
        std::thread::Builder::new().name("committer".into()).spawn(move || commit_all(&engine(), &jobs))?;
        Ok(Self(sender))
    }
}

impl Committer for Queue {
    fn submit(&self, submissions: Vec<Submission>) -> Verdicts {
        let (reply, verdicts) = sync_channel(1);
        let answered = self.0.send(Job { submissions, reply }).ok().and_then(|()| verdicts.recv().ok());
        answered.unwrap_or_else(|| Err(unavailable("the writer has stopped")))
    }
}

fn commit_all(engine: &Engine, jobs: &Receiver<Job>) {
    while let Ok(first) = jobs.recv() {
        let (mut group, mut replies) = (Vec::new(), Vec::new());
        for Job { submissions, reply } in [first].into_iter().chain(jobs.try_iter().take(LONGEST_QUEUE)) {
            replies.push((submissions.len(), reply));
            group.extend(submissions);
        }
        let mut verdicts = engine.commit_group(&group).map(Vec::into_iter);
        if let Err(error) = &verdicts {
            tracing::error!(%error, writes = group.len(), "could not commit");
        }
        for (count, reply) in replies {
            let theirs = verdicts.as_mut().map(|verdicts| verdicts.take(count).collect());
            // A request that has gone away needs no answer.
            let _ = reply.send(theirs.map_err(|_| unavailable("its log has the cause")));
        }
    }
}

fn unavailable(cause: &str) -> Error {
    Error::Denied(Denial::Unavailable, format!("the server could not store the change; {cause}"))
}
