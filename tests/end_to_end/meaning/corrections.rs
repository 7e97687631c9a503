//! Where a correction applies, what it pins and excludes, and when it stops.

use super::edges;
use crate::harness::{World, assert_holds, assert_lacks};

fn world() -> World {
    let world = World::new();
    world.write_node("task-export", "task", "Export invoices", &edges(&["derived-from dec-csv"]));
    world.write_node("dec-csv", "decision", "Comma separated", &edges(&["derived-from dec-locale"]));
    world.write_node("dec-locale", "decision", "German locale", "");
    world.write_node("art-audit", "artifact", "Auditor letter", "");
    world
}

#[test]
fn a_correction_applies_globally_to_a_project_or_to_a_node() {
    let world = world();
    world.spor("correct global 'Said everywhere'");
    world.spor("correct project:shop 'Said in shop'");
    world.spor("correct project:blog 'Said in blog'");
    world.spor("correct task-export 'Said of the export'");
    let start = world.briefing();
    assert_holds(&start, &["Said in shop", "Said everywhere"]);
    assert_lacks(&start, &["Said in blog", "Said of the export"]);
    for subject in ["task-export", "export invoices"] {
        assert_holds(
            &world.spor(&format!("brief {subject}")),
            &["Said of the export", "Said in shop", "Said everywhere"],
        );
    }
    let elsewhere = world.spor("brief dec-csv --project blog");
    assert_holds(&elsewhere, &["Said in blog", "Said everywhere"]);
    assert_lacks(&elsewhere, &["Said in shop", "Said of the export"]);
}

#[test]
fn an_excluded_node_still_carries_the_walk_and_a_pin_beats_an_exclude() {
    let world = world();
    world.spor("correct task-export --pin art-audit --exclude dec-csv");
    let brief = world.spor("brief task-export");
    assert_holds(&brief, &["### art-audit", "pinned by corr-task-export-1", "### dec-locale"]);
    assert_lacks(&brief, &["### dec-csv"]);
    world.spor("correct global --pin dec-csv");
    assert_holds(&world.spor("brief task-export"), &["Pinned by a correction", "### dec-csv", "## Linked"]);
}

#[test]
fn pins_and_excludes_shape_the_start_of_a_session() {
    let world = world();
    world.spor("correct project:shop 'Mind the audit' --pin art-audit --exclude dec-locale");
    let start = world.briefing();
    assert_holds(&start, &["Mind the audit", "art-audit", "dec-csv"]);
    assert_lacks(&start, &["dec-locale"]);
}

#[test]
fn a_correction_outlasts_a_save_and_ends_when_applied_or_superseded() {
    let world = world();
    world.spor("correct task-export 'Semicolons now' --exclude dec-csv");
    world.spor("brief task-export --save");
    assert_holds(&world.node_file("brief-task-export"), &["{type: shaped-by, to: corr-task-export-1}"]);
    assert_lacks(&world.spor("brief task-export"), &["### dec-csv"]);

    world.spor("supersede corr-task-export-1 'Tabs now'");
    let brief = world.spor("brief task-export");
    assert_holds(&brief, &["Tabs now"]);
    assert_lacks(&brief, &["Semicolons now"]);
    world.spor("set-status corr-tabs-now applied");
    assert_lacks(&world.spor("brief task-export"), &["Tabs now"]);
}

#[test]
fn a_correction_of_nothing_is_refused() {
    let world = world();
    assert_holds(&world.refused("correct task-exprot Guidance"), &["task-export"]);
    assert_holds(&world.refused("correct global --pin dec-none"), &["dec-none"]);
}
