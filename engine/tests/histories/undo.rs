//! An undo restores the earlier graph, or changes nothing.

use std::path::Path;

use proptest::prelude::*;
use spor_engine::{Check, Engine, Error};

use crate::generate::{Step, any_step, node_files, seeded, started, take};

/// The id of the last event that changed a node.
fn last_change(engine: &Engine) -> String {
    let event = engine.read_log(Check::AllFiles, |graph, log| Ok(log.at(graph.totals()?.last_change)?));
    event.unwrap().flatten().unwrap().id.to_string()
}

/// A file that is no node is left alone, and could become one when an undo frees its id.
fn take_cleanly(engine: &Engine, step: &Step) {
    if !matches!(step, Step::WriteFile { file, text } if !text.contains(&format!("id: {file}"))) {
        take(engine, step);
    }
}

fn unwind(scratch: &Path, steps: &[Step]) {
    let engine = started(scratch);
    let mut earlier = Vec::new();
    for step in steps {
        let (change, files) = (last_change(&engine), node_files(&engine));
        take_cleanly(&engine, step);
        earlier.extend((last_change(&engine) != change).then_some(files));
    }
    for files in earlier.into_iter().rev() {
        engine.undo(None).unwrap();
        assert_eq!(node_files(&engine), files);
    }
    assert!(matches!(engine.undo(None), Err(Error::Refused(_))));
    assert_eq!(engine.verify().unwrap().faults, Vec::<String>::new());
}

fn undo_each_and_redo(scratch: &Path, steps: &[Step]) {
    let engine = started(scratch);
    let mut changes = Vec::new();
    for step in steps {
        take_cleanly(&engine, step);
        changes.push(last_change(&engine));
    }
    let files = node_files(&engine);
    for change in changes {
        let before = last_change(&engine);
        match engine.undo(Some(&change)) {
            Ok(_) if last_change(&engine) != before => drop(engine.undo(Some(&last_change(&engine))).unwrap()),
            Ok(_) | Err(Error::Refused(_) | Error::Denied(..)) => {}
            Err(error) => panic!("{error}"),
        }
        assert_eq!(node_files(&engine), files);
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn each_undo_restores_the_files_of_the_step_before(steps in prop::collection::vec(any_step(), 5..20)) {
        unwind(tempfile::tempdir().unwrap().path(), &steps);
    }

    #[test]
    fn an_older_change_is_refused_or_can_be_undone_and_redone(steps in prop::collection::vec(any_step(), 5..14)) {
        undo_each_and_redo(tempfile::tempdir().unwrap().path(), &steps);
    }
}
