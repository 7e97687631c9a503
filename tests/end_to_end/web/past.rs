//! Pages as of an earlier moment.

use super::{PAGES, Ui, small_shop};
use crate::harness::{assert_holds, assert_lacks};

#[test]
fn every_page_can_be_seen_as_it_was() {
    let world = small_shop();
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    let later = world.with("SPOR_NOW", "2027-03-12T12:00:00Z");
    // After the first change the past is rewound to, and after the others it is replayed.
    for changes in
        [&["edit dec-retries --title Overruled"][..], &["add Overruled --blocks task-plans", "rm norm-cents"]]
    {
        changes.iter().for_each(|change| drop(later.spor(change)));
        assert_holds(&visitor.text("/nodes"), &["Overruled"]);
        for path in PAGES {
            let page = visitor.get(&format!("{path}{}at=2027-03-11", if path.contains('?') { '&' } else { '?' }));
            assert_holds(&page.text(), &["As of Thu 11 Mar 2027", "Back to now"]);
            assert_lacks(&page.html, &["Overruled", "method=\"post\""]);
            assert_holds(&page.html, &["href=\"/queue?at=2027-03-11\""]);
        }
        assert_holds(&visitor.text("/nodes?q=weekly&at=2027-03-11"), &["Declined cards are retried weekly"]);
    }
    assert_holds(&visitor.get("/nodes/task-overruled?at=2027-03-11").text(), &["no node", "at that time"]);
}

#[test]
fn the_past_that_is_kept_in_memory_forgets_too() {
    let world = small_shop();
    let later = world.with("SPOR_NOW", "2027-03-12T12:00:00Z");
    later.spor("add Later");
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    assert_holds(&visitor.text("/nodes?at=2027-03-11"), &["Declined cards"]);
    later.spor("forget dec-retries --yes");
    assert_lacks(&visitor.text("/nodes?at=2027-03-11"), &["Declined cards"]);
}
