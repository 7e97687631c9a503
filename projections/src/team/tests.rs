use proptest::prelude::*;
use spor_journal::{Event, EventId};

use crate::event::*;
use crate::node::Edit;
use crate::{Graph, Tables};

#[derive(Clone, Debug)]
enum Step {
    FromServer(Fact),
    Propose(Vec<Fact>),
    Answer { accept: bool },
}

fn any_change() -> impl Strategy<Value = Fact> {
    (0..3u8, 0..4u8, 0..3u8).prop_map(|(node, kind, value)| {
        let (id, via) = (format!("task-{node}"), Via::Command);
        match kind {
            0 => {
                let text = format!("---\nid: {id}\ntype: task\ntitle: Word{value}\n---\n");
                NodeWritten { file: format!("{id}.md"), id, text, base: None, via, git: None }.into()
            }
            1 => NodeRemoved { id, base: None, via, git: None }.into(),
            _ => NodeChanged { id, edits: vec![Edit::set(&format!("f{kind}"), format!("v{value}"))], base: None, via }
                .into(),
        }
    })
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        any_change().prop_map(Step::FromServer),
        prop::collection::vec(any_change(), 1..3).prop_map(Step::Propose),
        any::<bool>().prop_map(|accept| Step::Answer { accept }),
    ]
}

/// A replica's journal, and the changes that its graph should be the plain fold of.
fn play(steps: Vec<Step>) -> (Vec<Event>, Vec<Fact>) {
    let mut log: Vec<Event> = Vec::new();
    let mut append = |facts: Vec<Fact>, stream: Option<&str>| -> EventId {
        let first = log.len();
        for (index, fact) in facts.iter().enumerate() {
            let mut event = fact.draft(0, "", None).supposed_at(log.len() as u64 + 1);
            event.envelope.index_in_batch = index as u64;
            event.envelope.stream = stream.unwrap_or(fact.stream()).to_owned();
            log.push(event);
        }
        log[first].id
    };
    append(vec![ReplicaStarted {}.into()], None);
    let (mut confirmed, mut pending) = (Vec::new(), Vec::<(EventId, Vec<Fact>)>::new());
    for step in steps {
        match step {
            Step::FromServer(fact) => {
                append(vec![fact.clone()], None);
                confirmed.push(fact);
            }
            Step::Propose(facts) => {
                let batch = [vec![ProposalMade::default().into()], facts.clone()].concat();
                pending.push((append(batch, Some(OUTBOX)), facts));
            }
            Step::Answer { .. } if pending.is_empty() => {}
            Step::Answer { accept: true } => {
                let (proposal, facts) = pending.remove(0);
                append([vec![ProposalAccepted { proposal }.into()], facts.clone()].concat(), None);
                confirmed.extend(facts);
            }
            Step::Answer { accept: false } => {
                append(vec![ProposalRefused { proposal: pending.remove(0).0, reason: "no".into() }.into()], None);
            }
        }
    }
    (log, confirmed.into_iter().chain(pending.into_iter().flat_map(|(_, facts)| facts)).collect())
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    #[test]
    fn a_replica_shows_the_servers_changes_and_then_its_own_however_they_were_batched(
        steps in prop::collection::vec(any_step(), 0..24),
    ) {
        let (log, changes) = play(steps);
        let (mut at_once, mut one_by_one, mut plain) = (Tables::in_memory(), Tables::in_memory(), Tables::in_memory());
        at_once.fold(&log)?;
        log.iter().try_for_each(|event| one_by_one.fold([event]))?;
        plain.suppose(changes, 0, "")?;
        prop_assert_eq!(at_once.differences(&one_by_one)?, Vec::<&str>::new());
        let (replica, plain) = (Graph::of(&at_once)?, Graph::of(&plain)?);
        prop_assert_eq!((replica.ids()?, replica.totals()?.nodes), (plain.ids()?, plain.totals()?.nodes));
        for id in ["task-0", "task-1", "task-2"] {
            prop_assert_eq!(replica.text(id)?, plain.text(id)?);
            prop_assert_eq!(replica.record(id)?.is_some(), plain.record(id)?.is_some());
            prop_assert_eq!(replica.revisions(id)?.len(), plain.revisions(id)?.len());
        }
    }
}

#[test]
fn a_server_cannot_start_work_on_a_members_machine() {
    let origin = Origin { folder: "/".into(), project: "shop".into(), host: None, session: Some("s".into()) };
    let ended = Fact::from(SessionEnded { origin, transcript: "/private".into(), branch: None, not_before: None });
    let mut event = ended.draft(0, "", None).supposed_at(1);
    event.envelope.stream = GRAPH.into();
    let mut tables = Tables::in_memory();
    tables.fold([&event]).unwrap();
    assert_eq!(tables.jobs().unwrap(), []);
}
