//! An event in words, for the log, a commit message or an undo.

use itertools::Itertools;
use spor_journal::Event;
use spor_projections::event::{Fact, Via};
use spor_projections::node::{Edit, Value};

use crate::text::{counted, one_line};

/// Any event in one line, whether or not its body can be read.
pub fn summary(event: &Event) -> String {
    match (Fact::of(event), &event.body) {
        (Some(fact), _) => {
            fact.node().map_or_else(|| describe(&fact), |(_, via)| format!("{} ({})", describe(&fact), via.name()))
        }
        (None, None) => "(erased)".to_owned(),
        (None, Some(_)) => "(from a later release)".to_owned(),
    }
}

/// What an event did, in one line.
pub fn describe(fact: &Fact) -> String {
    let line = match fact {
        Fact::NodeWritten(written) if written.via == Via::File => format!("take in {}", written.id),
        Fact::NodeWritten(written) if written.base.is_none() => format!("add {}", written.id),
        Fact::NodeWritten(written) => format!("rewrite {}", written.id),
        Fact::NodeChanged(changed) => {
            format!("change {}: {}", changed.id, changed.edits.iter().filter_map(describe_edit).join(", "))
        }
        Fact::NodeRemoved(removed) => format!("remove {}", removed.id),
        Fact::ChangeUndone(undo) => format!("undo {}", undo.events.iter().map(|event| event.short()).join(", ")),
        Fact::NodeForgotten(_) => "forget a node".to_owned(),
        Fact::BodiesErased(erased) => {
            format!("erase {} everywhere", counted(erased.events.len(), "event"))
        }
        Fact::ReplicaStarted(_) => "start a replica of a team's graph".to_owned(),
        Fact::ProposalMade(_) => "propose to the server".to_owned(),
        Fact::NodeSeen(seen) => format!("{} as it was before", seen.id),
        Fact::ProposalAccepted(accepted) => format!("accept proposal {}", accepted.proposal.short()),
        Fact::ProposalRefused(refused) => format!("refuse proposal {}: {}", refused.proposal.short(), refused.reason),
        Fact::DeadLetterSettled(settled) => format!("settle proposal {}", settled.proposal.short()),
        Fact::ForgetBegun(begun) => format!("erase {}", begun.ids.join(", ")),
        Fact::ForgetFinished(finished) => format!("erased {}", counted(finished.erased, "event")),
        Fact::CallStarted(call) => format!("ask {} ({})", call.backend, call.source),
        Fact::CallFinished(call) => call
            .error
            .as_ref()
            .map_or_else(|| format!("answered in {} ms", call.latency_ms), |error| format!("failed: {error}")),
        Fact::CallsImported(found) => {
            format!("{} from {}", counted(found.calls.len(), "call"), found.file)
        }
        Fact::SessionDistilled(distilled) => {
            format!("distil session {} up to turn {}", distilled.session, distilled.turns)
        }
        Fact::SourcesRead(read) => format!("distil {}", read.sources.join(", ")),
        Fact::ContextServed(served) => format!("show {}", served.nodes.join(", ")),
        Fact::FilesTouched(touched) => format!("edit {}", touched.files.join(", ")),
        Fact::SessionEnded(ended) => format!("session {} ended", ended.origin.session.as_deref().unwrap_or_default()),
        Fact::CaptureQueued(capture) => format!("{} waits for its type", capture.node),
        Fact::NudgeQueued(nudge) => format!("{} may hold facts", nudge.file),
        Fact::NudgeRaised(nudge) => format!("{} holds facts to capture", nudge.file),
        Fact::WorkDone(done) => done.outcome.clone(),
        Fact::WorkFailed(failed) => failed.error.clone(),
        Fact::DraftHeld(draft) => format!("{} waits for review", draft.id),
        Fact::DraftJudged(verdict) => format!("{} {}", if verdict.accepted { "accept" } else { "reject" }, verdict.id),
        Fact::CommitNoticed(noticed) => format!("{} may have new commits", noticed.project),
        Fact::CommitRead(commit) => format!("{:.7} changes {}", commit.sha, commit.paths.join(", ")),
        Fact::CodeScanned(scan) => scan.head.as_ref().map_or_else(
            || format!("scan {}, which has no commit", scan.project),
            |head| format!("scan {} at {head:.7}", scan.project),
        ),
        Fact::FreshnessChanged(changed) => {
            format!(
                "{}: {}",
                changed.id,
                crate::brief::quote::doubts(&changed.freshness).as_deref().unwrap_or("current")
            )
        }
        Fact::FilesWritten(_) => "the files are up to date".to_owned(),
        Fact::FilesLost(_) => "the nodes folder was missing or empty".to_owned(),
        Fact::FilesCommitted(committed) => match &committed.commit {
            Some(commit) => format!("commit {commit:.7}"),
            None => "git has every change".to_owned(),
        },
    };
    one_line(&line, 200)
}

fn describe_edit(edit: &Edit) -> Option<String> {
    let signature = |key: &str| ["_by", "_at", "_via"].iter().any(|suffix| key.ends_with(suffix)) && key != "needed_by";
    Some(match edit {
        Edit::Set { key, .. } | Edit::Unset { key } if signature(key) => return None,
        Edit::Set { key, value: Value::Text(word) } if !word.contains(' ') => format!("{key} {word}"),
        Edit::Set { key, .. } => key.clone(),
        Edit::Unset { key } => format!("no {key}"),
        Edit::AddEdge(edge) => format!("{} {}", edge.kind, edge.to),
        Edit::RemoveEdge { kind, to } => format!("drop {kind} {to}"),
        Edit::Body(_) => "body".to_owned(),
    })
}
