//! From a session's end to the next session's briefing.

use serde_json::json;

use crate::harness::{HOOK, World, assert_holds, assert_lacks, column};
use crate::model::{DECISION, node_block};

fn sessions_node() -> String {
    node_block("dec-sessions", "decision", "Sessions live in Postgres", "")
}

#[test]
fn what_one_session_learns_briefs_the_next_and_replays_without_a_model() {
    let bare = World::new();
    let world = bare.with_model(&sessions_node());
    world.hook(
        "post-tool",
        json!({"session_id": "one", "tool_name": "Edit", "tool_input": {"file_path": "src/session.rs"}}),
    );
    world.hook(
        "distill",
        json!({"session_id": "one", "transcript_path": world.transcript("one", &["Where do sessions go?", DECISION])}),
    );
    world.eventually("the commit", || {
        world.run("git", "-C ../graph show HEAD:nodes/dec-sessions.md", "").code == Some(0)
    });
    world.spor("drain");

    assert_holds(
        &world.prompts()[0],
        &["## Files touched this session\nsrc/session.rs", "user: Where do", "assistant: We decided"],
    );
    assert_holds(
        &world.node_file("dec-sessions"),
        &["repo: shop", "paths: [src/session.rs]", "authored_via: distill", "session: one"],
    );
    assert_holds(&world.briefing(), &["dec-sessions", "machine-written", "Sessions live in Postgres"]);
    let mut chain = vec![world.events("--node dec-sessions").remove(0)];
    while let Some(cause) = chain.last().unwrap()["cause"].as_str() {
        chain.push(world.json(&format!("show {cause}")));
    }
    assert_eq!(
        column(&chain.into(), "kind"),
        ["node.written", "session.distilled", "call.finished", "call.started", "session.ended"]
    );
    assert_eq!(world.json("cost")["total"]["calls"], 1);

    let copy = bare.with_home("copy");
    bare.spor("rebuild --into ../copy");
    assert_eq!((copy.node_files(), copy.json("cost")), (world.node_files(), world.json("cost")));
    assert_eq!(world.prompts().len(), 1);
}

#[test]
fn a_repeated_or_resumed_end_distils_only_what_is_new() {
    let world = World::new().with_model(&sessions_node());
    world.end_session("one", &["Where do sessions go?", DECISION]);
    world.end_session("one", &["Where do sessions go?", DECISION]);
    assert_eq!(world.prompts().len(), 1);
    let later = "<spor-context>\ninjected memory\n</spor-context>And should the sessions in Postgres expire after thirty days without a visit?";
    world.end_session("one", &["Where do sessions go?", DECISION, later, "They should."]);
    let prompts = world.prompts();
    assert_holds(&prompts[1], &["## Existing graph index", "dec-sessions", "BEGIN TRANSCRIPT", "thirty days"]);
    assert_lacks(&prompts[1], &["Where do sessions go", "injected memory"]);
    assert_eq!(world.spor("query --ids"), "dec-sessions\n");
}

#[test]
fn a_known_fact_makes_no_second_node_but_a_changed_one_does() {
    let world = World::new();
    let distil = |session: &str, id: &str, title: &str| {
        world.with_model(&node_block(id, "decision", title, "")).end_session(session, &[DECISION])
    };
    distil("a", "dec-retry", "Failed charges are retried 3 times");
    distil("b", "dec-other-name", "Failed charges get retried 3 times");
    assert_eq!(world.spor("query --ids"), "dec-retry\n");
    distil("c", "dec-retry", "Failed charges are retried 5 times");
    distil("d", "dec-retry", "Failed charges are not retried 3 times");
    assert_eq!(world.spor("query --ids"), "dec-retry\ndec-retry-2\ndec-retry-3\n");
    assert_holds(&world.node_file("dec-retry"), &["are retried 3 times"]);
}

#[test]
fn a_reversal_or_a_resolution_in_the_old_words_is_not_a_repeat() {
    let world = World::new();
    let distil = |id: &str, kind: &str, title: &str, more: &str| {
        world.with_model(&node_block(id, kind, title, more)).end_session(id, &[DECISION])
    };
    distil("dec-redis", "decision", "Use Redis instead of Postgres", "");
    distil("dec-postgres", "decision", "Use Postgres instead of Redis", "");
    distil("task-retry", "task", "Retry failed charges at checkout", "");
    let resolves = "edges:\n  - {type: resolves, to: task-retry}";
    distil("dec-retry", "decision", "Retry failed charges at checkout", resolves);
    assert_eq!(world.spor("query --ids"), "dec-postgres\ndec-redis\ndec-retry\ntask-retry\n");
    assert_lacks(&world.spor("next"), &["task-retry"]);
}

#[test]
fn the_model_may_link_supersede_and_resolve_within_its_project() {
    let world = World::new();
    world.spor("add --id dec-redis --type decision Sessions are kept in Redis");
    world.spor("add --id task-failover Survive a failover");
    world.spor("add --id dec-theirs --project other --type decision Their sessions are kept in Redis");
    let edges = [
        "supercedes, to: dec-redis",
        "resolves, to: task-failover",
        "supersedes, to: dec-theirs",
        "mentions, to: dec-imagined",
    ];
    let edges = edges.map(|edge| format!("  - {{type: {edge}}}")).join("\n");
    let reply = node_block(
        "../../escape",
        "decision",
        "Sessions live in Postgres",
        &format!("repo: other\nauthor: Someone\nedges:\n{edges}"),
    );
    world.with_model(&reply).end_session("one", &[DECISION]);

    assert_holds(&world.prompts()[0], &["dec-redis", "task-failover"]);
    assert_lacks(&world.prompts()[0], &["dec-theirs"]);
    let node = world.json("get dec-sessions-live-in-postgres");
    assert_eq!(
        node["edges"]["outbound"],
        json!([{"type": "supersedes", "to": "dec-redis"}, {"type": "resolves", "to": "task-failover"}])
    );
    assert_eq!([&node["frontmatter"]["repo"], &node["frontmatter"]["author"]], ["shop", "Tester <tester@example.com>"]);
    assert_eq!(world.json("next")["count"], 0);
}

#[test]
fn a_long_session_is_covered_from_start_to_end_in_a_few_calls() {
    let world = World::new().with_model("NOTHING");
    let mut turns: Vec<String> =
        (0..900).map(|number| format!("Step {number}. {}", "More of the same work. ".repeat(40))).collect();
    turns[1] = DECISION.to_owned();
    turns[451] = "We agreed on weekly releases.".to_owned();
    world.end_session("one", &turns.iter().map(String::as_str).collect::<Vec<_>>());
    let prompts = world.prompts();
    assert!((2..=6).contains(&prompts.len()) && prompts.iter().all(|prompt| prompt.len() < 64 << 10));
    assert_holds(&prompts.concat(), &[DECISION, "weekly releases", "Step 899."]);
}

#[test]
fn only_a_valid_answer_completes_the_work() {
    for script in [
        "echo Usage limit reached",
        "echo I cannot help with that",
        "true",
        "echo NOTHING; exit 3",
        "kill -9 $$",
        "echo '===NODE a.md==='",
    ] {
        let world = World::new();
        assert_holds(&world.with_model_script(script).end_session("one", &[DECISION]), &["still pending"]);
        assert_eq!(world.spor("query --ids"), "");
        assert_holds(&world.spor("doctor"), &["distilling session one", "spor drain"]);
        assert_holds(&world.with_model(&sessions_node()).spor("drain"), &["added dec-sessions"]);
    }
}

#[test]
fn retries_are_bounded_and_what_is_given_up_waits_for_a_person() {
    let world = World::new().with_model("Usage limit reached");
    world.end_session("one", &[DECISION]);
    while world.prompts().len() < 3 {
        world.spor("drain");
    }
    world.spor("drain --background");
    assert_eq!(world.prompts().len(), 3);
    let waiting = world.json("review");
    assert_eq!(column(&waiting["items"], "kind"), ["failed"]);
    world.spor(&format!("review reject {}", waiting["items"][0]["id"]));
    assert_eq!(world.spor("drain"), "nothing is pending\n");
}

#[test]
fn a_draft_that_stays_invalid_is_kept_for_a_person() {
    let world =
        World::new().with_model(&(sessions_node() + &node_block("idea-a", "brainwave", "Expire old carts", "")));
    world.end_session("one", &[DECISION]);
    assert_holds(&world.prompts()[1], &["Refused: unknown type 'brainwave'"]);
    assert_eq!(world.spor("query --ids"), "cap-expire-old-carts\ndec-sessions\n");
    assert_eq!(
        world.spor("review accept cap-expire-old-carts --type issue"),
        "accepted cap-expire-old-carts as issue-expire-old-carts\n"
    );
    assert_holds(
        &world.node_file("issue-expire-old-carts"),
        &["for good reasons", "authored_via: distill", "The body."],
    );
}

#[test]
fn under_review_results_wait_for_a_verdict() {
    let world =
        World::new().with_model(&(sessions_node() + &node_block("task-migrate", "task", "Migrate old sessions", "")));
    world.spor("config set distill.review true");
    world.end_session("one", &[DECISION]);
    world.end_session("two", &[DECISION]);
    assert_eq!(column(&world.json("review")["items"], "id"), ["dec-sessions", "task-migrate"]);
    assert_lacks(&world.briefing(), &["dec-sessions"]);
    assert_holds(&world.refused("review accept dec-session"), &["did you mean 'dec-sessions'?"]);
    world.spor("review reject task-migrate");
    world.spor("review accept --all");
    assert_eq!((world.spor("query --ids"), world.json("review")["count"].as_u64()), ("dec-sessions\n".into(), Some(0)));
}

#[test]
fn debounced_ends_make_one_call_once_the_session_is_quiet() {
    let world = World::new().hasty().with_model(&sessions_node());
    for (seconds, turns) in
        [(600, &[DECISION][..]), (600, &[DECISION, "Good."]), (1, &[DECISION, "Good.", "Last words."])]
    {
        world.hook(
            &format!("distill --debounce {seconds}"),
            json!({"session_id": "one", "transcript_path": world.transcript("one", turns)}),
        );
    }
    world.eventually("the distillation", || world.node_path("dec-sessions").exists());
    assert_eq!(world.prompts().len(), 1);
    assert_holds(&world.prompts()[0], &["Last words."]);
}

#[test]
fn a_hung_backend_is_killed_with_its_children_and_holds_up_no_write() {
    let world = World::new().hasty();
    let child = world.root.join("child.pid");
    let hung = world
        .with_model_script(&format!("sleep 600 & echo $! > '{}'; wait", child.display()))
        .with("SPOR_DISTILL_TIMEOUT", "3000");
    hung.hook("distill", json!({"session_id": "one", "transcript_path": world.transcript("one", &[DECISION])}));
    world.eventually("the call", || std::fs::read_to_string(&child).is_ok_and(|pid| pid.ends_with('\n')));
    world.spor("add --id task-a Meanwhile");
    world.eventually("the timeout", || !world.events("--kind work.failed").is_empty());
    let state = format!("/proc/{}/stat", std::fs::read_to_string(child).unwrap().trim());
    world
        .eventually("the child's end", || std::fs::read_to_string(&state).map_or(true, |state| state.contains(") Z ")));
}

#[test]
fn the_calling_host_is_the_default_model_and_its_hooks_then_do_nothing() {
    let world = World::new();
    world.spor("add --type decision Sessions matter");
    let answer =
        json!({"result": sessions_node(), "total_cost_usd": 0.25, "usage": {"input_tokens": 7, "output_tokens": 3}});
    let payload = json!({"cwd": world.cwd, "session_id": "inner", "prompt": "sessions", "transcript_path": world.transcript("inner", &[DECISION])});
    let [answer, payload, printed] = [("answer", answer), ("payload", payload), ("printed", json!(null))]
        .map(|(name, json)| world.write(world.root.join(name), json.to_string()));
    let hooks = format!(
        "for event in session-start prompt-context distill; do '{HOOK}' $event < {payload:?}; done > {printed:?}"
    );
    world.script("claude", &format!("cat > /dev/null\n{hooks}\ncat {answer:?}"));
    world.end_session("one", &[DECISION]);
    assert!(world.node_path("dec-sessions").exists());
    assert_eq!(
        (std::fs::read_to_string(printed).unwrap(), world.events("--kind session.ended").len()),
        (String::new(), 1)
    );
    let total = &world.json("cost")["total"];
    assert_eq!(json!([total["calls"], total["input_tokens"], total["cost_usd"]]), json!([1, 7, 0.25]));
}

#[test]
fn switched_off_or_without_a_model_nothing_is_asked() {
    let world = World::new();
    world.with_model("NOTHING").with("SPOR_DISTILL", "0").end_session("one", &[DECISION]);
    assert_holds(&world.end_session("two", &[DECISION]), &["waiting", "session two", "`claude` is not on the PATH"]);
    assert!(world.prompts().is_empty() && world.events("--stream ledger").is_empty());
}
