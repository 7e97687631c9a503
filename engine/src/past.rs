//! Reading the graph as it was.

use spor_journal::Snapshot;
use spor_projections::event::GRAPH;
use spor_projections::graph::{Cut, Portion};
use spor_projections::{Graph, Tables};

use crate::history::Since;
use crate::ports::when;
use crate::{Check, Engine, Result, lookup, moment, refuse};

impl Engine {
    /// Runs `query` on the graph as it was at a date, a time, an event or a commit of the graph, or else as it is.
    pub fn read_at<T>(
        &self,
        at: Option<&str>,
        portion: Portion<'_>,
        query: impl Fn(&Graph<'_>) -> Result<T>,
    ) -> Result<T> {
        let about = match portion {
            Portion::Everything | Portion::Nodes => None,
            Portion::Node(id) | Portion::Around(id) => Some(id),
        };
        let check = if about.is_some() { Check::Nodes(about.as_slice()) } else { Check::AllFiles };
        let Some(at) = at else { return self.read(check, query) };
        let answer = self.read_log(check, |graph, log| {
            let cut = self.cut(graph, log, at, portion)?;
            let past = self.earlier(graph, log, cut, portion)?;
            let past = Graph::of(&past)?;
            about.map_or(Ok(()), |id| require_then(graph, &past, id, cut))?;
            query(&past)
        })?;
        answer.map_or_else(
            || moment::end_of(at, self.clock.now()).and_then(|_| query(&Graph::of(&Tables::in_memory())?)),
            Ok,
        )
    }

    /// The time by which to judge dates in `graph`: its own if it is an earlier one.
    pub fn time_of(&self, graph: &Graph<'_>) -> Result<i64> {
        Ok(graph.as_of()?.unwrap_or_else(|| self.clock.now()))
    }

    pub(crate) fn earlier(&self, graph: &Graph<'_>, log: &Snapshot, cut: Cut, portion: Portion<'_>) -> Result<Tables> {
        let past = graph.earlier(log, cut, portion, |done| self.reporter.progress("going back", done, cut.position));
        self.reporter.progress_ended();
        Ok(past?)
    }

    /// The place in the journal that a date, a time, an event or a commit of the graph stands for.
    pub fn cut(&self, graph: &Graph<'_>, log: &Snapshot, at: &str, portion: Portion<'_>) -> Result<Cut> {
        Ok(match Since::parse_by(moment::end_of, self, graph, log, at)? {
            Since::Time(time) if matches!(portion, Portion::Everything | Portion::Nodes) => {
                with_what_followed(log, graph.cut_at(time)?)?
            }
            Since::Time(time) => graph.cut_at(time)?,
            Since::Position(position) => {
                Cut { position, time: log.at(position)?.map_or(0, |event| event.envelope.time) }
            }
        })
    }
}

/// Moves a cut past the other events of its time, up to the next change to a node.
fn with_what_followed(log: &Snapshot, mut cut: Cut) -> Result<Cut> {
    for event in log.after(cut.position)? {
        let event = event?;
        if event.envelope.time > cut.time || event.envelope.stream == GRAPH {
            break;
        }
        cut.position = event.position;
    }
    Ok(cut)
}

fn require_then(present: &Graph<'_>, past: &Graph<'_>, id: &str, cut: Cut) -> Result<()> {
    if past.contains(id)? {
        return Ok(());
    }
    if present.record(id)?.is_none() {
        lookup::require(present, id)?;
    }
    let state = if past.record(id)?.is_some() { "had been removed" } else { "did not exist yet" };
    refuse!("{id} {state} at {}; `spor history {id}` shows its revisions", when(cut.time))
}
