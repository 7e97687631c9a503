//! Nothing leaks: not to a model, the store, markdown, git or an agent.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use serde_json::json;

use crate::harness::{SPOR, World, assert_holds, assert_lacks};
use crate::model::{DECISION, node_block};

const MARK: &str = "Zq7Lw3Xv9Rt2";
const COMMIT: &str = "9fceb02d0ae598e95dc970b74767f19372d61af8";

/// Several kinds of secret, each holding [`MARK`], round a commit hash that must survive.
fn leaky() -> String {
    let token = format!("{}_{}", "ghp", MARK.repeat(3));
    format!(
        "Use {token} at {COMMIT} with postgres://app:{MARK}@db/app and DB_PASSWORD={MARK} <private>my {MARK} diary</private> today"
    )
}

#[track_caller]
fn assert_clean(path: &Path) {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.for_each(|entry| assert_clean(&entry.unwrap().path())),
        Err(_) => assert_lacks(
            &String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).to_lowercase(),
            &[&MARK.to_lowercase()],
        ),
    }
}

#[test]
fn secrets_reach_neither_the_model_nor_the_home() {
    let bare = World::new();
    let world = bare
        .with_model(&node_block("dec-a", "decision", &leaky(), ""))
        .with("SPOR_NUDGE_CMD", format!("echo '{}' >&2; exit 1", leaky()));
    let text = leaky();
    for line in [
        format!("add --id task-a '{text}'"),
        format!("add --type norm '{text}'"),
        format!("add '{text} again'"),
        format!("correct global '{text}' --title '{text}'"),
        format!("edit task-a --body '{text}' --summary '{text}' --set api_key={MARK}"),
    ] {
        world.spor(&line);
    }
    world
        .run(SPOR, "put-node", format!("---\nid: art-a\ntype: artifact\ntitle: t\nsummary: s\n# {text}\n---\n{text}"))
        .ok();
    let input = json!({"file_path": "notes.md", "content": format!("{text} {}", "word ".repeat(60))});
    world.hook("post-tool", json!({"session_id": "one", "tool_name": "Write", "tool_input": input}));
    world.hook("prompt-context", json!({"session_id": "one", "prompt": text}));
    // The second is cut to size, right through a token.
    world.end_session("one", &[&text, &format!("{}{text}{}", "x ".repeat(2040), " y".repeat(4000))]);

    assert_clean(&world.home);
    assert_clean(&world.root.join("prompts.txt"));
    assert_lacks(&world.in_home().git("log -p"), &[MARK]);
    assert_holds(&world.prompts().concat(), &["[redacted]", COMMIT, "[private]"]);
}

#[test]
fn a_secret_in_a_hand_written_file_is_flagged_and_kept_from_agents() {
    let world = World::new().with_model("NOTHING");
    world.write_node("dec-db", "decision", &format!("Sessions are at postgres://app:{MARK}@db/app"), "");
    world.end_session("one", &[DECISION]);
    for shown in [world.briefing(), world.digest("dec-db"), world.spor("brief dec-db"), world.prompts().concat()] {
        assert_holds(&shown, &["dec-db", "[redacted]"]);
        assert_lacks(&shown, &[MARK]);
    }
    let report = world.spor("doctor");
    assert_holds(&report, &["dec-db.md", "password"]);
    assert_lacks(&report, &[MARK]);
    assert_holds(&world.node_file("dec-db"), &[MARK]);
}

#[test]
fn a_repos_own_command_runs_only_while_that_content_is_trusted() {
    let world = World::new();
    let name_command = |mark: &str| {
        world.write(".spor.json", json!({"distill": {"cmd": format!("echo NOTHING; : > ../{mark}")}}).to_string())
    };
    name_command("first");
    world.end_session("one", &[DECISION]);
    assert!(!world.root.join("first").exists());
    assert_holds(&world.spor("trust"), &["approved", "distill.cmd", "echo NOTHING"]);
    world.spor("drain");
    assert!(world.root.join("first").exists());
    name_command("second");
    world.end_session("two", &[DECISION]);
    assert!(!world.root.join("second").exists());
}

#[test]
fn an_api_gets_its_key_and_the_home_does_not() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let text = node_block("dec-sessions", "decision", "Sessions live in Postgres", "");
    let reply = json!({"model": "small", "stop_reason": "end_turn", "content": [{"type": "text", "text": text}], "usage": {"input_tokens": 11, "output_tokens": 5}});
    let server = std::thread::spawn(move || {
        let mut request = BufReader::new(listener.accept().unwrap().0);
        let head: Vec<String> =
            request.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        request.read_exact(&mut vec![0; length]).unwrap();
        write!(request.get_mut(), "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{reply}", reply.to_string().len())
            .unwrap();
        head.join("\n")
    });
    let world = World::new()
        .with("SPOR_MODEL_API", "anthropic")
        .with("SPOR_MODEL_URL", url)
        .with("SPOR_MODEL_NAME", "small")
        .with("SPOR_MODEL_KEY", MARK);
    world.end_session("one", &[DECISION]);
    assert!(world.node_path("dec-sessions").exists());
    assert_holds(&server.join().unwrap(), &["POST /v1/messages", MARK]);
    assert_eq!(world.json("cost")["total"]["input_tokens"], 11);
    assert_clean(&world.home);
}

#[test]
fn a_secret_is_caught_in_an_edge_attribute_and_before_it_is_made_a_slug() {
    let world = World::new();
    world.spor("add --id task-a First");
    world.spor(&format!("add --id task-b --project {}_{} Second", "ghp", MARK.repeat(3)));
    world.spor(&format!("edge task-a relates-to task-b --attr password={MARK}"));
    world.spor("drain");
    assert_holds(&world.node_file("task-a"), &["to: task-b", "password", "[redacted]"]);
    assert_clean(&world.home);
}
