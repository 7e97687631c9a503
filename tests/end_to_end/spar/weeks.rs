//! Six weeks on a pinned clock. Every expected figure is worked out in the comments.

use serde_json::{Value, json};

use crate::harness::{World, assert_holds, column};

const ORM: &str = "transaction boundaries in an ORM";
const HOOKS: &str = "idempotency in webhooks";
const TRACKING: &str = "change tracking";
const SURE: [&str; 3] = ["the service", "load, change, save", "a second request"];

impl World {
    /// Starts a task in the one session that lasts all six weeks, and checks the level that it is given.
    #[track_caller]
    fn task(&self, concept: &str, level: u8, [q1, q2, q3]: [&str; 3]) -> &Self {
        self.spar("next --session s");
        assert_eq!(self.spar_json(&format!("suggest-level --session s --concept '{concept}'"))["level"], level);
        self.spar(&format!("predict --session s --q1 '{q1}' --q2 '{q2}' --q3 '{q3}'"));
        self
    }

    #[track_caller]
    fn found(&self, kind: &str, concept: &str) -> &Self {
        self.spar(&format!("log --session s --kind {kind} --concept '{concept}' --model thought --reality is"));
        self
    }

    #[track_caller]
    fn held(&self) {
        self.spar("done --session s");
    }

    #[track_caller]
    fn reviewed(&self, gap: &str, verdict: &str, box_number: u8, due: &str) {
        let moved = self.spar_json(&format!("review --{verdict} {gap}"));
        assert_eq!((&moved["box"], &moved["due"]), (&json!(box_number), &json!(due)));
    }
}

fn rows(list: &Value, fields: &[&str]) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|row| fields.iter().map(|field| row[field].clone()).collect::<Value>())
        .collect()
}

#[test]
fn six_weeks_give_the_calibration_and_curriculum_worked_out_by_hand() {
    let world = World::sparring();
    let on = |day: &str| world.on_day(&format!("2027-{day}"));

    // Week 1: levels 1, 2, 1. Only the third held, and a miss in the same session does not spoil it.
    on("03-01").task(ORM, 1, SURE).found("misconception", ORM); // g-0001
    on("03-02").task(ORM, 2, SURE).found("misconception", &ORM.to_uppercase()).found("misconception", ORM); // 2, 3
    on("03-07").task(TRACKING, 1, SURE).held();

    // Week 2: levels 3, 1, 2. A typo is a gap but no miss. The last task is never examined.
    on("03-08").task(ORM, 3, SURE).found("misconception", ORM); // g-0004
    on("03-09").task(TRACKING, 1, SURE).found("typo-bug", TRACKING); // g-0005
    on("03-10").reviewed("g-0005", "ok", 2, "2027-03-13");
    on("03-11").task(TRACKING, 2, SURE);
    on("03-13").reviewed("g-0005", "ok", 3, "2027-03-20");

    // Week 3: levels 1, 3. Three blanks are neither right nor wrong, and raise the next level with no gap logged.
    on("03-15").task(HOOKS, 1, ["no idea", "?", "dunno"]).held();
    on("03-16").task(HOOKS, 3, SURE).found("misconception", HOOKS); // g-0006
    on("03-17").spar("next --session s");
    on("03-17").spar("mark --session s --trivial");
    on("03-20").reviewed("g-0005", "ok", 4, "2027-04-05");

    // Week 4: reviews only, so no row. Two of the four ORM gaps close, and one starts over.
    for gap in ["g-0001", "g-0002", "g-0003"] {
        on("03-22").reviewed(gap, "ok", 2, "2027-03-25");
    }
    on("03-25").reviewed("g-0001", "ok", 3, "2027-04-01");
    on("03-25").reviewed("g-0002", "ok", 3, "2027-04-01");
    on("03-25").reviewed("g-0003", "nok", 1, "2027-03-26");
    on("03-26").spar("rush --session other");

    // Week 5: levels 2, 1 (overruled from 2), 1, 2. An improvement is no gap. The last one misses.
    on("03-29").task(ORM, 2, SURE).held();
    on("03-30").task(HOOKS, 2, SURE).spar("level --session s 1");
    on("03-30").held();
    on("03-31").task(TRACKING, 1, SURE).found("improvement", TRACKING); // g-0007
    on("04-01").task(ORM, 2, SURE).found("misconception", ORM); // g-0008

    // Week 6: levels 1, and 2 plus 1 for focus. Both hold, one with a blank answer.
    on("04-05").reviewed("g-0005", "ok", 5, "2027-05-10");
    on("04-05").task(TRACKING, 1, ["the model", "attach it", "idk"]).held();
    on("04-06").spar(&format!("focus '{HOOKS}'"));
    on("04-07").task(HOOKS, 3, SURE).held();
    on("04-08").reviewed("g-0004", "nok", 1, "2027-04-09");
    on("04-08").reviewed("g-0001", "ok", 4, "2027-04-24");
    on("04-08").reviewed("g-0008", "ok", 2, "2027-04-11");

    let stats = on("04-09").spar_json("stats");
    assert_eq!(
        rows(&stats["calibration"], &["week", "clean", "judged", "unexamined", "blank", "rate", "meanLevel", "levels"]),
        json!([
            ["2027-03-01", 1, 3, 0, 0, 1.0 / 3.0, 4.0 / 3.0, [0, 2, 1, 0]],
            ["2027-03-08", 1, 2, 1, 0, 0.5, 2.0, [0, 1, 1, 1]],
            ["2027-03-15", 0, 1, 0, 1, 0.0, 2.0, [0, 1, 0, 1]],
            ["2027-03-29", 3, 4, 0, 0, 0.75, 1.5, [0, 2, 2, 0]],
            ["2027-04-05", 2, 2, 0, 0, 1.0, 2.0, [0, 1, 0, 1]],
        ])
    );
    // The ORM gaps are in boxes 4, 3, 1, 1 and 2: three open, and 11 / 5 on average. Focus outranks that.
    assert_eq!(
        rows(&stats["concepts"], &["concept", "focused", "open", "total", "meanBox"]),
        json!([[HOOKS, true, 1, 1, 1.0], [ORM, false, 3, 5, 2.2], [TRACKING, false, 0, 1, 5.0]])
    );
    // Overdue: 6 (since 03-17), 3 (03-26) and 2 (04-01). Today: 4. This week: 8.
    assert_eq!(stats["due"], json!({"overdue": 3, "today": 1, "week": 1}));
    assert_eq!(column(&on("04-09").spar_json("due")["due"], "id"), ["g-0006", "g-0003", "g-0002", "g-0004"]);
    // 14 predictions and 1 trivial task were gated. 4 of 42 answers were blank.
    let health = &stats["health"];
    let signals = json!([health["rush"], health["overrides"], health["trivial"], stats["noIdea"]]);
    assert_eq!(rows(&signals, &["count", "of"]), json!([[1, 16], [1, 14], [1, 15], [4, 42]]));
    assert_holds(
        &on("04-09").spar("stats"),
        &[
            "2027-03-01  ███▁▁▁▁▁▁▁   33%     1/3   clean   mean level 1.3",
            "1 unexamined",
            "* idempotency",
            "3 open / 5   box 2.2",
        ],
    );

    // Focus held through 04-06 plus 14 days.
    assert_eq!(column(&on("04-20").spar_json("stats")["concepts"], "concept"), [HOOKS, ORM, TRACKING]);
    assert_eq!(column(&on("04-21").spar_json("stats")["concepts"], "concept"), [ORM, HOOKS, TRACKING]);
}

#[test]
fn days_and_weeks_are_local() {
    // Sunday evening in UTC is Monday morning thirteen hours east.
    let world = World::sparring().with("SPOR_NOW", "2027-03-07T20:00:00Z").with("TZ", "NZDT-13");
    world.task(ORM, 1, SURE).found("misconception", ORM);
    let stats = world.spar_json("stats");
    assert_eq!(stats["calibration"][0]["week"], "2027-03-08");
    assert_eq!(stats["concepts"][0]["incidents"][0]["due"], "2027-03-09");
}

#[test]
fn a_good_review_clears_no_idea() {
    let world = World::sparring();
    world.task(ORM, 1, ["here", "so", "No idea"]).found("misconception", ORM);
    let suggested = || world.spar(&format!("suggest-level --session t --concept '{ORM}'"));
    assert_holds(&suggested(), &["level 3", "no idea"]);
    world.spar("review g-0001 --nok");
    assert_holds(&suggested(), &["level 3"]);
    world.spar("review g-0001 --ok");
    assert_holds(&suggested(), &["level 2 (skeleton), 1 open gap"]);
}
