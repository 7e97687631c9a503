use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::event::{Fact, NodeRemoved, Via};
use crate::testing::{seeded, tables_of, written};
use crate::{Graph, Tables};

fn decision(id: &str, title: &str, more_header: &str, body: &str) -> Fact {
    written(id, format!("type: decision\ntitle: {title}\n{more_header}").trim_end(), body)
}

fn removed(id: &str) -> Fact {
    NodeRemoved { id: id.into(), base: None, via: Via::File, git: None }.into()
}

fn five_decisions() -> Vec<Fact> {
    vec![
        decision("dec-billing", "Billing retries", "summary: Charges back off for three days.", "We use a queue."),
        decision("dec-uploads", "Uploads go to object storage", "", "The bucket is on S3. Call `get_file`."),
        decision("dec-sessions", "Use signed cookies for sessions", "tags: [auth]", "Redis was one more server."),
        decision("dec-schema", "Migrations only add columns", "paths: [db/migrate.rs]", "A drop breaks rollback."),
        decision("dec-zones", "Timestamps are stored in UTC", "", "Reports convert to the local zone."),
    ]
}

/// Nodes that share a small vocabulary, each with a word of its own.
fn filler(count: usize) -> impl Iterator<Item = Fact> {
    let topics = ["parser", "scheduler", "renderer", "gateway", "compiler"];
    (0..count).map(move |n| decision(&format!("dec-f{n}"), &format!("Split the {} part{n}", topics[n % 5]), "", ""))
}

fn ranked(tables: &Tables, text: &str, project: Option<&str>) -> Ranking {
    let graph = Graph::of(tables).unwrap();
    let scope = project.map(|project| graph.scope(project).unwrap());
    search(&graph, &Query { text, limit: 5, scope: scope.as_ref() }).unwrap()
}

/// What a digest would hold.
fn shown(tables: &Tables, text: &str, project: Option<&str>) -> Vec<String> {
    let Ranking { hits, relevant, .. } = ranked(tables, text, project);
    hits.into_iter().filter(|hit| relevant && !hit.weak).map(|hit| hit.id).collect()
}

#[track_caller]
fn check(tables: &Tables, text: &str, expected: &[&str]) {
    assert_eq!(shown(tables, text, None), expected, "{text}");
}

#[test]
fn the_gate_holds_on_small_and_large_graphs() {
    for others in [0, 5000] {
        let tables = tables_of(five_decisions().into_iter().chain(filler(others)));
        check(&tables, "retrying my bill", &["dec-billing"]);
        check(&tables, "S3", &["dec-uploads"]);
        check(&tables, "could you please take a quick look at the S3 thing", &["dec-uploads"]);
        check(&tables, "what about cookies?", &["dec-sessions"]);
        check(&tables, "who calls get_file", &["dec-uploads"]);
        check(&tables, "use", &[]);
        check(&tables, "use a lighter shade of green on the landing page", &[]);
        check(&tables, "thanks, go ahead and add that", &[]);
        check(&tables, "the sprite flickers when the boss leaves the lava zone at low health", &[]);
    }
}

#[test]
fn a_graph_of_one_node_or_none_is_searched() {
    check(&tables_of(five_decisions().into_iter().take(1)), "why does billing stall", &["dec-billing"]);
    check(&Tables::in_memory(), "billing", &[]);
}

#[test]
fn a_shut_gate_still_gives_hits_to_a_search() {
    let ranking = ranked(&tables_of(five_decisions()), "use", None);
    assert!(!ranking.relevant);
    assert_eq!(ranking.hits[0].id, "dec-sessions");
}

#[test]
fn ids_tags_and_paths_are_searched() {
    let tables = tables_of(five_decisions());
    check(&tables, "schema", &["dec-schema"]);
    check(&tables, "auth", &["dec-sessions"]);
    check(&tables, "DB", &["dec-schema"]);
}

#[test]
fn words_are_found_inside_chinese_japanese_and_korean() {
    let tables = tables_of([
        decision("dec-zh", "我们决定用Redis做会话缓存", "", ""),
        decision("dec-ja", "請求の再試行はWebhookで通知する", "", ""),
        decision("dec-ko", "결제는 Kafka로 처리한다", "", ""),
    ]);
    for text in ["缓存", "redis", "为什么缓存会失效？"] {
        check(&tables, text, &["dec-zh"]);
    }
    for text in ["請求", "webhookを直して", "請求が失敗したらどうなりますか"] {
        check(&tables, text, &["dec-ja"]);
    }
    for text in ["결제", "kafka", "결제가 실패해요"] {
        check(&tables, text, &["dec-ko"]);
    }
    check(&tables, "好的，谢谢", &[]);
}

#[test]
fn accents_and_case_are_folded_alike_in_nodes_and_prompts() {
    let tables =
        tables_of([decision("dec-a", "Résumé uploads", "", ""), decision("dec-b", "Очередь платежей", "", "")]);
    check(&tables, "RESUME", &["dec-a"]);
    check(&tables, "re\u{301}sume\u{301}", &["dec-a"]);
    check(&tables, "ОЧЕРЕДЬ", &["dec-b"]);
}

#[test]
fn a_prompt_is_never_query_syntax() {
    let tables = tables_of(five_decisions());
    for text in ["--billing", "`billing` AND NOT \"retries", "billing:* \\ (retries OR -x)^"] {
        check(&tables, text, &["dec-billing"]);
    }
}

#[test]
fn a_prompt_without_terms_finds_nothing() {
    let tables = tables_of(five_decisions());
    for text in ["", " \n\0", "is it this or the other", "?!*", &"é".repeat(1 << 20)] {
        let ranking = ranked(&tables, text, None);
        assert!(!ranking.relevant && ranking.hits.is_empty());
    }
}

#[test]
fn a_request_is_found_at_either_end_of_a_huge_paste() {
    let tables = tables_of(five_decisions());
    let paste = "worker → heartbeat ok\n".repeat(200_000);
    check(&tables, &format!("billing retries hang:\n{paste}"), &["dec-billing"]);
    check(&tables, &format!("{paste}billing retries hang"), &["dec-billing"]);
}

#[test]
fn a_phrase_beats_the_same_words_apart() {
    let tables = tables_of([
        decision("dec-1", "Limits", "", "The connection pool guards the thread."),
        decision("dec-2", "Limits", "", "The thread pool guards the connection."),
    ]);
    check(&tables, "limits of the connection pool", &["dec-1", "dec-2"]);
    check(&tables, "limits of the thread pool", &["dec-2", "dec-1"]);
}

#[test]
fn a_live_node_leads_a_rejected_one_that_matches_as_well() {
    let tables = tables_of([
        decision("dec-1", "Shard invoices by tenant", "", ""),
        decision("dec-2", "Shard invoices by month", "status: rejected", ""),
    ]);
    check(&tables, "shard invoices", &["dec-1", "dec-2"]);
    check(&tables, "shard invoices by month", &["dec-2", "dec-1"]);
}

#[test]
fn the_own_project_leads_even_from_behind_a_crowd() {
    let crowd = (0..40).map(|n| decision(&format!("dec-{n}"), "Billing retries", "repo: other", ""));
    let ours =
        [decision("dec-ours", "Billing retries", "repo: shop", ""), decision("dec-any", "Billing retries", "", "")];
    let tables = tables_of(ours.into_iter().chain(crowd));
    assert_eq!(shown(&tables, "billing retries", Some("shop"))[..3], ["dec-ours", "dec-any", "dec-39"]);
}

#[test]
fn another_project_needs_a_stronger_match() {
    let tables = tables_of(filler(300).chain([decision("dec-billing", "Billing retries", "repo: other", "")]));
    assert_eq!(shown(&tables, "billing", Some("other")), ["dec-billing"]);
    assert!(shown(&tables, "billing", Some("shop")).is_empty());
    assert_eq!(shown(&tables, "billing retries", Some("shop")), ["dec-billing"]);
}

#[test]
fn a_constraint_comes_along_with_the_node_that_it_binds() {
    let tables = tables_of([
        decision("dec-billing", "Billing retries", "edges:\n  - {type: constrained-by, to: dec-keys}", ""),
        decision("dec-keys", "Charges carry idempotency keys", "", ""),
    ]);
    check(&tables, "billing retries", &["dec-billing", "dec-keys"]);
}

#[test]
fn a_hub_lends_nothing() {
    let edge = "edges:\n  - {type: derived-from, to: dec-hub}";
    let spokes = (0..40).map(|n| decision(&format!("dec-{n}"), "Ledger", edge, ""));
    let tables = tables_of(spokes.chain([decision("dec-hub", "Ledger roadmap", "", "")]));
    let hits = ranked(&tables, "ledger roadmap", None).hits;
    assert_eq!(hits[0].id, "dec-hub");
    assert!(hits[1..].iter().all(|hit| hit.parts.edges.is_empty()));
}

#[test]
fn the_parts_add_up_to_the_score() {
    let more = "repo: shop\nstatus: rejected\nedges:\n  - {type: relates-to, to: dec-billing}";
    let tables =
        tables_of(five_decisions().into_iter().chain([decision("dec-mail", "Mail on billing retries", more, "")]));
    let hits = ranked(&tables, "billing retries in the queue", Some("shop")).hits;
    assert_eq!(hits.len(), 2);
    for Hit { score, similarity, parts, .. } in hits {
        assert_eq!((&*parts.phrases[0].phrase, &*parts.edges[0].edge), ("bill retri", "relates-to"));
        let text = parts.terms.iter().map(|term| term.score).sum::<f32>() + parts.phrases[0].score;
        let sum = (text * parts.title + parts.edges[0].score) * parts.project * parts.standing;
        assert!((sum - score).abs() < 1e-4 && similarity > 0.0 && similarity < 1.0);
    }
}

#[test]
fn only_present_traversable_nodes_are_found() {
    let mut tables = tables_of(five_decisions());
    let changes = [
        removed("dec-billing"),
        decision("dec-uploads", "Uploads stay on disk", "", ""),
        written("brief-shop", "type: briefing\ntitle: Billing on S3", ""),
    ];
    tables.suppose(changes, 0, "tester").unwrap();
    assert_eq!(ranked(&tables, "billing S3", None).hits, []);
    check(&tables, "disk", &["dec-uploads"]);
    check(&tables, "UTC", &["dec-zones"]);
}

fn change() -> impl Strategy<Value = (u8, Option<String>)> {
    (0..5u8, proptest::option::weighted(0.8, "((cache|caching|retryCount|S3|缓存层|the) ){1,6}"))
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn batching_does_not_change_the_index(batches in vec(vec(change(), 1..5), 1..5)) {
        let fact = |(n, text): &(u8, Option<String>)| match text {
            Some(text) => decision(&format!("dec-{n}"), text, "", text),
            None => removed(&format!("dec-{n}")),
        };
        let mut tables = Tables::in_memory();
        for batch in &batches {
            tables.suppose(batch.iter().map(fact), 0, "tester").unwrap();
        }
        let mut different = tables.differences(&tables_of(batches.concat().iter().map(fact))).unwrap();
        different.retain(|table| table.starts_with("index."));
        prop_assert!(different.is_empty(), "{different:?}");
    }
}
