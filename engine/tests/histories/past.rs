//! The graph at any event equals a replay of the journal cut there.

use std::path::Path;

use proptest::prelude::*;
use spor_engine::{Check, Home};
use spor_journal::Event;
use spor_projections::graph::{Link, Portion, Standing};
use spor_projections::{Graph, Tables};

use crate::generate::{Step, any_step, engine, node_files, seeded, started, take};

/// All that `get --json` draws on.
fn around(graph: &Graph<'_>, id: &str) -> (Option<String>, Standing, Vec<Link>, Vec<Option<String>>) {
    let others = graph.linked(id, |_| true).unwrap().into_iter().map(|(_, other)| other.standing.superseded_by.clone());
    let standing = graph.head(id).unwrap().unwrap().standing.clone();
    (graph.text(id).unwrap(), standing, graph.links(id).unwrap(), others.collect())
}

fn check(scratch: &Path, steps: &[Step], copied: prop::sample::Index) {
    let original = started(scratch);
    let head = || original.read(Check::AllFiles, |graph| Ok(graph.tables().progress()?.cursor)).unwrap().unwrap();
    let mut moments = Vec::new();
    for step in steps {
        take(&original, step);
        moments.push((head().id.to_string(), node_files(&original)));
    }
    let events = original.read_log(Check::AllFiles, |_, log| Ok(log.after(0)?.collect::<Result<Vec<Event>, _>>()?));
    let mut replay = Tables::in_memory();
    for event in events.unwrap().unwrap() {
        replay.fold([&event]).unwrap();
        let (at, expected) = (event.id.to_string(), Graph::of(&replay).unwrap());
        let different =
            original.read_at(Some(&at), Portion::Everything, |graph| Ok(graph.tables().differences(&replay)?));
        assert_eq!(different.unwrap(), Vec::<&str>::new());
        let different = original.read_at(Some(&at), Portion::Nodes, |graph| Ok(graph.tables().differences(&replay)?));
        let of_nodes =
            |table: &&str| !["markdown.", "past.", "graph.totals"].iter().any(|other| table.starts_with(other));
        assert_eq!(different.unwrap().into_iter().find(of_nodes), None);
        let count = original.read_at(Some(&at), Portion::Nodes, |graph| Ok(graph.totals()?.nodes));
        let grouped: u64 = expected.groups().unwrap().iter().map(|(_, size)| size).sum();
        assert_eq!([count.unwrap(), grouped], [expected.totals().unwrap().nodes; 2]);
        for id in ["n-a", "n-b", "n-c", "n-d", "n-e"] {
            let found = [Portion::Node(id), Portion::Around(id)]
                .map(|portion| original.read_at(Some(&at), portion, |graph| Ok(around(graph, id))).ok());
            let expected = expected.contains(id).unwrap().then(|| around(&expected, id));
            assert_eq!(found[1], expected);
            let [alone, expected] =
                [&found[0], &expected].map(|node| node.as_ref().map(|node| (&node.0, &node.1.superseded_by)));
            assert_eq!(alone, expected);
        }
    }

    let (at, files) = copied.get(&moments);
    let copy = engine(Home { may_commit: false, ..original.copy_journal_to(&scratch.join("copy"), Some(at)).unwrap() });
    copy.restore().unwrap();
    assert_eq!(&node_files(&copy), files);
    assert_eq!(copy.verify().unwrap().faults, Vec::<String>::new());
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn any_event_gives_the_graph_of_a_replay_cut_there(
        steps in prop::collection::vec(any_step(), 5..20),
        copied in any::<prop::sample::Index>(),
    ) {
        check(tempfile::tempdir().unwrap().path(), &steps, copied);
    }
}
