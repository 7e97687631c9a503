use std::cmp::Reverse;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Lease, Queue, Readiness, Request, Viewer, rank};
use crate::event::{Fact, NodeWritten, Via};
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

/// Mostly plain work in two repos, with each thing that makes an item other than plain. An id may come twice.
fn mixed_work() -> impl Strategy<Value = Vec<Fact>> {
    let oddities = [
        "status: done",
        "wake: 2027-04-01",
        "needed_by: 2027-03-11",
        "requires: [human]",
        "readiness: agent",
        "edges:\n  - {type: blocks, to: n-1}",
        "edges:\n  - {type: blocked-by, to: n-2}",
        "edges:\n  - {type: mentions, to: n-3}",
        "edges:\n  - {type: assigned, to: n-4}",
    ];
    let kind = "(task|task|task|task|task|issue|issue|question|person|capture-pending|workflow-run)";
    let fields = "repo: (shop|shop|blog)\n(priority: p[12]\n)?(date: 202[67]-0[1-4]-0[12](T0[1-9]:00:00Z)?\n)?";
    let oddity = prop::option::weighted(0.3, prop::sample::select(oddities.to_vec()));
    let item = (0..30u8, kind, fields, oddity, prop::bool::weighted(0.15)).prop_map(
        |(n, kind, fields, oddity, by_command)| match written(
            &format!("n-{n}"),
            &format!("type: {kind}\n{fields}{}", oddity.unwrap_or_default()),
            "",
        ) {
            Fact::NodeWritten(node) if by_command => NodeWritten { via: Via::Command, ..node }.into(),
            fact => fact,
        },
    );
    prop::collection::vec(item, 10..50)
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
    fn passing_over_plain_work_changes_nothing(
        facts in mixed_work(), limit in 0..4usize, project in prop::option::of("shop"), archived: bool,
        exclude_types in prop::collection::vec("issue", 0..2),
        readiness in prop::sample::subsequence(vec![Readiness::Human, Readiness::Untriaged], 0..=2),
    ) {
        let (now, mut tables) = (parse_instant("2027-03-10").unwrap(), tables_of([]));
        let archive = archived.then(|| written("repo-blog", "type: repo\nstatus: archived", ""));
        for fact in facts.into_iter().chain(archive) {
            tables.suppose([fact], now, "Tester <t@example.com>").unwrap();
        }
        let graph = Graph::of(&tables).unwrap();
        let leases = [("n-5".to_owned(), Lease { by: "another".into(), expires: now + 1, reserved: false })].into();
        let viewer = Viewer::acting_as(&graph, "Tester <t@example.com>", 7).unwrap();
        let request = Request { now, project, viewer, exclude_types, readiness, leases, ..Request::default() };
        let mut whole = rank(&graph, &request, &NoScripts).unwrap();
        whole.items.truncate(limit);
        prop_assert_eq!(json!(rank(&graph, &Request { limit: Some(limit), ..request }, &NoScripts).unwrap()), json!(whole));
    }

    #[test]
    fn a_steward_sees_work_below_what_it_waits_for(tasks in tasks()) {
        let queue = ranked(tasks, Request { assignee: Some("person-a".into()), ..Request::default() });
        for (place, item) in queue.items.iter().enumerate() {
            prop_assert!(queue.items[place..].iter().all(|later| !item.blocked_by.contains(&later.id)));
        }
    }
}
