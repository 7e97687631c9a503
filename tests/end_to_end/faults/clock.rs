//! The clock is set back.

use std::time::{Duration, SystemTime};

use spor_engine::ports::wall_clock;
use spor_projections::event::{Fact, Origin, SessionEnded};

use super::{cures, fire_hooks, sample};
use crate::harness::{World, assert_holds};
use crate::model::DECISION;

const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

#[test]
fn the_later_write_wins_and_old_claims_lapse() {
    let world = World::new();
    sample(&world);
    world.spor("claim task-ship");
    let earlier = world.with("SPOR_NOW", "2001-01-01T00:00:00Z");
    assert_holds(&cures(&earlier), &["set the clock"]);
    fire_hooks(&earlier);
    earlier.spor("claim task-ship");
    earlier.spor("priority task-ship p3");
    earlier.spor("rebuild");
    assert_holds(&world.spor("get task-ship"), &["p3"]);
    earlier.spor("undo");
    assert_holds(&world.spor("get task-ship"), &["p1"]);
    earlier.assert_settles();
}

#[test]
fn a_git_lock_from_the_future_keeps_no_edit_out() {
    let world = World::new();
    sample(&world);
    let lock = std::fs::File::create(world.home.join(".git/index.lock")).unwrap();
    lock.set_modified(SystemTime::now() + YEAR).unwrap();
    world.write_node("task-later", "task", "Later", "");
    assert_holds(&world.spor("query --ids"), &["task-later"]);
    assert_holds(&cures(&world), &["delete it"]);
}

#[test]
fn work_that_was_put_off_does_not_wait_for_the_clock_to_catch_up() {
    let world = World::new().with_model("NOTHING");
    sample(&world);
    let (folder, session) = (world.cwd.display().to_string(), Some("s1".to_owned()));
    let ended = Fact::from(SessionEnded {
        origin: Origin { folder, project: "shop".into(), host: Some("claude-code".into()), session },
        transcript: world.transcript("s1", &[DECISION]).display().to_string(),
        branch: None,
        not_before: Some(wall_clock() + YEAR.as_millis() as i64),
    });
    spor_engine::Home::at(&world.home).store.inbox().post(&[ended.draft(wall_clock(), "", None)]).unwrap();
    world.spor("drain --background");
    assert_eq!(world.prompts().len(), 1);
}
