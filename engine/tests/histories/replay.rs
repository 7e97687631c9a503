//! For any history, the views built step by step equal a replay from zero, and so do the files.

use std::path::Path;

use proptest::prelude::*;
use spor_engine::{Check, Home, read_folder};
use spor_projections::graph::Standing;
use spor_projections::{Graph, Tables};

use crate::generate::{Step, any_step, engine, node_files, seeded, started, take};

fn standings(tables: &Tables) -> Vec<(String, Standing)> {
    let graph = Graph::of(tables).unwrap();
    graph.heads("").unwrap().map(Result::unwrap).map(|head| (head.id().to_owned(), head.standing)).collect()
}

fn check(scratch: &Path, steps: &[Step]) {
    let original = started(scratch);
    steps.iter().for_each(|step| take(&original, step));
    assert_eq!(original.verify().unwrap().faults, Vec::<String>::new());

    let copy = engine(Home { may_commit: false, ..original.copy_journal_to(&scratch.join("copy"), None).unwrap() });
    copy.restore().unwrap();
    assert_eq!(node_files(&copy), node_files(&original));
    let from_files = standings(&read_folder(&copy.home.folder).unwrap());
    assert_eq!(original.read(Check::AllFiles, |graph| Ok(standings(graph.tables()))).unwrap(), from_files);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_history_replays_to_the_same_views_and_files(steps in prop::collection::vec(any_step(), 5..24)) {
        check(tempfile::tempdir().unwrap().path(), &steps);
    }
}
