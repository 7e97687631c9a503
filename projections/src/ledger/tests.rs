use proptest::prelude::*;
use spor_journal::Event;

use super::*;
use crate::event::{CallFinished, CallStarted, CallsImported, Fact, Usage};

fn event(fact: impl Into<Fact>, time: i64, position: usize) -> Event {
    fact.into().draft(time, "", None).supposed_at(position as u64 + 1)
}

/// Clustered, so that periods are shared and the same call comes twice.
fn time() -> impl Strategy<Value = i64> {
    (prop::sample::select(vec![-1, 0, 1, 31, 32, 40, 1023, 1024, 3000]), 0..6i64, 0..3i64)
        .prop_map(|(day, step, jitter)| day * DAY + step * 19 * QUARTER_HOUR + jitter * 400_000)
}

fn call() -> impl Strategy<Value = Call> {
    let label = || prop::option::of("[ab]");
    (time(), "[ab]", label(), label(), label(), prop::option::of(0.0..2.0), 0..999u64).prop_map(
        |(time, source, project, model, session, cost_usd, input_tokens)| {
            let usage = Some(Usage { input_tokens, ..Usage::default() });
            Call { time, source, project, model, session, cost_usd, usage, ..Call::default() }
        },
    )
}

proptest! {
    #![proptest_config(crate::testing::seeded(96))]

    #[test]
    fn sums_equal_a_plain_count_however_events_are_batched(
        calls in prop::collection::vec(call(), 0..60),
        (start, end) in (time(), time()),
        project in prop::option::of("[ab]"),
        offset in prop::sample::select(vec![0, 22 * QUARTER_HOUR, -1_234_567]),
        batch in 1..9usize,
    ) {
        let imported = |call: &Call| CallsImported { file: String::new(), calls: vec![call.clone()] };
        let events: Vec<Event> = calls.iter().enumerate().map(|(at, call)| event(imported(call), 0, at)).collect();
        let (mut whole, mut pieces) = (Tables::in_memory(), Tables::in_memory());
        whole.fold(&events).unwrap();
        events.chunks(batch).for_each(|events| pieces.fold(events).unwrap());
        prop_assert!(whole.differences(&pieces).unwrap().is_empty());

        let filter = Filter { span: start..end, project };
        let latest: BTreeMap<_, _> = calls.iter().map(|call| (call_key(call), call)).collect();
        let matching = || latest.values().filter(|call| {
            filter.span.contains(&call.time) && (filter.project.is_none() || filter.project == call.project)
        });
        for label in [Label::Project, Label::Source, Label::Model, Label::Session] {
            let mut expected: HashMap<String, Tally> = HashMap::new();
            matching().for_each(|call| *expected.entry(label.of(call).into()).or_default() += Tally::of(call));
            prop_assert_eq!(Ledger(&pieces).by_label(label, &filter).unwrap(), expected);
        }
        let midnight = |time| floor(time + offset, DAY) - offset;
        let mut expected: BTreeMap<i64, Tally> = BTreeMap::new();
        matching().for_each(|call| *expected.entry(midnight(call.time)).or_default() += Tally::of(call));
        prop_assert_eq!(Ledger(&pieces).by_day(&filter, |time| midnight(time)..midnight(time) + DAY).unwrap(), expected);
    }
}

#[test]
fn a_start_counts_unpriced_until_its_outcome_replaces_it() {
    let model = Some("asked".into());
    let start =
        event(CallStarted { source: "s".into(), backend: "b".into(), model, session: None, project: None }, 5, 0);
    let mut tables = Tables::in_memory();
    let by_model = |tables: &Tables| Ledger(tables).by_label(Label::Model, &Filter { span: ALL_TIME, project: None });
    tables.fold([&start]).unwrap();
    assert_eq!(by_model(&tables).unwrap(), [("asked".into(), Tally { calls: 1, ..Tally::default() })].into());

    for (position, cost) in [(1, 0.25), (2, 0.5)] {
        let model = Some("answered".into());
        let outcome = CallFinished { model, usage: None, cost_usd: Some(cost), latency_ms: 1, error: None };
        let mut finish = event(outcome, 2 * DAY, position);
        finish.envelope.cause = Some(start.id);
        tables.fold([&finish]).unwrap();
    }
    let paid = Tally { calls: 1, priced: 1, nanodollars: 500_000_000, ..Tally::default() };
    assert_eq!(by_model(&tables).unwrap(), [("answered".into(), paid)].into());
}
