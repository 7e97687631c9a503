use std::cmp::Reverse;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Queue, Request, rank};
use crate::event::Fact;
use crate::node::parse_instant;
use crate::testing::{seeded, tables_of, written};
use crate::{Graph, Scripts};

struct NoScripts;

impl Scripts for NoScripts {
    fn call(&self, _: &str, export: &str, _: &[Value]) -> Result<Option<Value>, String> {
        panic!("`{export}` was called in a graph without schemas")
    }
}

/// Tasks of one steward. Each may block the next, so there are chains and no cycles.
fn tasks() -> impl Strategy<Value = Vec<Fact>> {
    let task = (0..4u8, 1..4u8, prop::option::weighted(0.2, 2..5u8), prop::bool::weighted(0.3));
    prop::collection::vec(task, 0..10).prop_map(|tasks| {
        let fact = |(n, (priority, month, wake, blocks)): (usize, (u8, u8, Option<u8>, bool))| {
            let wake = wake.map_or(String::new(), |month| format!("wake: 2027-0{month}-01\n"));
            let blocks = if blocks { format!("\n  - {{type: blocks, to: task-{}}}", n + 1) } else { String::new() };
            let edges = format!("edges:\n  - {{type: assigned, to: person-a}}{blocks}");
            written(
                &format!("task-{n}"),
                &format!("type: task\npriority: p{priority}\ndate: 2027-0{month}-01\n{wake}{edges}"),
                "",
            )
        };
        tasks.into_iter().enumerate().map(fact).collect()
    })
}

fn ranked(facts: impl IntoIterator<Item = Fact>, request: Request) -> Queue {
    let request = Request { now: parse_instant("2027-03-10").unwrap(), ..request };
    rank(&Graph::of(&tables_of(facts)).unwrap(), &request, &NoScripts).unwrap()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn items_go_by_score_then_age_then_id_and_none_is_lost(tasks in tasks()) {
        let queue = ranked(tasks.clone(), Request::default());
        let in_order = queue.items.is_sorted_by_key(|item| (-item.score, Reverse(item.signals["age_days"].as_i64()), &item.id));
        prop_assert!(in_order, "{:#?}", queue.items);
        prop_assert_eq!(queue.count + queue.hidden.values().sum::<usize>(), tasks.len());
        prop_assert!(queue.items.iter().all(|item| !item.why.is_empty() && item.blocked_by.is_empty()));
    }

    #[test]
    fn the_order_of_writing_does_not_matter_and_a_limit_only_cuts(tasks in tasks(), limit in 0..6usize) {
        let mut whole = ranked(tasks.clone(), Request::default());
        let cut = ranked(tasks.into_iter().rev(), Request { limit: Some(limit), ..Request::default() });
        whole.items.truncate(limit);
        prop_assert_eq!(json!(cut), json!(whole));
    }

    #[test]
    fn a_steward_sees_work_below_what_it_waits_for(tasks in tasks()) {
        let queue = ranked(tasks, Request { assignee: Some("person-a".into()), ..Request::default() });
        for (place, item) in queue.items.iter().enumerate() {
            prop_assert!(queue.items[place..].iter().all(|later| !item.blocked_by.contains(&later.id)));
        }
    }
}
