//! Random histories of commands and edits to files, and an engine to run them on.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spor_engine::ports::{Clock, Reporter, Scripts};
use spor_engine::write::{Batch, Correction, NewNode};
use spor_engine::{Check, Engine, Error, Home};
use spor_projections::Graph;
use spor_projections::event::Via;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..Config::default() }
}

/// A home with one node that no step touches, so that its folder is never empty.
pub fn started(scratch: &Path) -> Engine {
    let engine = engine(Home::at(&scratch.join("home")));
    std::fs::create_dir_all(engine.home.folder.path()).unwrap();
    std::fs::write(engine.home.folder.path().join("art-keel.md"), "---\nid: art-keel\ntype: artifact\n---\n").unwrap();
    engine.read(Check::AllFiles, |_| Ok(())).unwrap();
    engine
}

struct Quiet;

impl Reporter for Quiet {
    fn progress(&self, _: &str, _: u64, _: u64) {}
    fn progress_ended(&self) {}
    fn warn(&self, _: &str) {}
}

impl Scripts for Quiet {
    fn call(&self, _: &str, _: &str, _: &[serde_json::Value]) -> Result<Option<serde_json::Value>, String> {
        Ok(None)
    }
}

pub fn engine(home: Home) -> Engine {
    Engine::new(home, Clock::default(), Box::new(Quiet), Box::new(Quiet))
}

#[derive(Clone, Debug)]
pub enum Step {
    Add {
        id: String,
        kind: String,
        text: String,
    },
    Status(String, String),
    Edge(String, String, String),
    DropEdge(String, String, String),
    Correct(String),
    Remove(String),
    /// Files may state what commands refuse: cycles, dangling edges, new types, another file's id.
    WriteFile {
        file: String,
        text: String,
    },
    DeleteFile(String),
}

const ID: &str = "n-[a-e]";
const KIND: &str = "(task|task|decision|question|norm)";
const STATUS: &str = "(open|active|rejected|done|shipped)";
const EDGE: &str = "(blocks|blocked-by|supersedes|resolves|answers|mentions|needs)";
const WORDS: &str = "((billing|retries|Cache|索引|userId) ){1,4}";

fn any_file() -> impl Strategy<Value = Step> {
    let edges = prop::collection::vec((EDGE, ID), 0..4);
    let node = (ID, prop::option::weighted(0.1, ID), KIND, STATUS, WORDS, edges, "(\n|\r\n)").prop_map(|(id, file, kind, status, words, edges, newline)| {
        let edges: String = edges.iter().map(|(kind, to)| format!("- type: {kind}\n  to: {to}\n")).collect();
        let text = format!("---\nid: {id}\ntype: {kind}\nrepo: shop\ntitle: {words}\nsummary: s\nstatus: {status}\nedges:\n{edges}---\n");
        Step::WriteFile { file: file.unwrap_or(id), text: text.replace('\n', &newline) }
    });
    let schemas = vec![
        ("edge-schema", r#"{"edge_type": "blocks", "inverse_label": "needs"}"#),
        ("node-schema", r#"{"node_type": "task", "traversable": false, "status": {"terminal": ["shipped"]}}"#),
    ];
    let schema = prop::sample::select(schemas).prop_map(|(kind, payload)| Step::WriteFile {
        file: "n-a".into(),
        text: format!(
            "---\nid: n-a\ntype: schema\nkind: {kind}\nschema_version: 2027.01.01.1\n---\n```json\n{payload}\n```\n"
        ),
    });
    prop_oneof![8 => node, 1 => schema]
}

pub fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        2 => (ID, KIND, WORDS).prop_map(|(id, kind, text)| Step::Add { id, kind, text }),
        2 => (ID, STATUS).prop_map(|(id, status)| Step::Status(id, status)),
        3 => (ID, EDGE, ID).prop_map(|(from, kind, to)| Step::Edge(from, kind, to)),
        2 => (ID, EDGE, ID).prop_map(|(from, kind, to)| Step::DropEdge(from, kind, to)),
        1 => ID.prop_map(Step::Correct),
        1 => ID.prop_map(Step::Remove),
        6 => any_file(),
        1 => ID.prop_map(Step::DeleteFile),
    ]
}

pub fn take(engine: &Engine, step: &Step) {
    let path = |file: &str| engine.home.folder.path().join(format!("{file}.md"));
    let command = |decide: &dyn Fn(&mut Batch<'_>) -> spor_engine::Result<()>| match engine.write(
        Check::AllFiles,
        Via::Command,
        decide,
    ) {
        Ok(()) | Err(Error::Refused(_) | Error::Denied(..)) => {}
        Err(error) => panic!("{error}"),
    };
    match step.clone() {
        Step::Add { id, kind, text } => {
            let new = NewNode { id: Some(id), kind, text, project: Some("shop".into()), ..NewNode::default() };
            command(&|batch| batch.add(&new).map(drop));
        }
        Step::Status(id, status) => command(&|batch| batch.set_status(&id, &status).map(drop)),
        Step::Edge(from, kind, to) => command(&|batch| batch.add_edge(&from, &kind, &to, &[]).map(drop)),
        Step::DropEdge(from, kind, to) => command(&|batch| batch.remove_edge(&from, &kind, &to).map(drop)),
        Step::Correct(target) => {
            let correction = Correction { target, guidance: "Mind".into(), ..Correction::default() };
            command(&|batch| batch.correct(&correction).map(drop));
        }
        Step::Remove(id) => command(&|batch| batch.remove(&id)),
        Step::WriteFile { file, text } => std::fs::write(path(&file), text).unwrap(),
        Step::DeleteFile(file) => drop(std::fs::remove_file(path(&file))),
    }
    engine.read(Check::AllFiles, |_| Ok(())).unwrap();
}

/// The bytes on disk of each node's file.
pub fn node_files(engine: &Engine) -> BTreeMap<String, Vec<u8>> {
    let read = |file: &str| std::fs::read(engine.home.folder.path().join(file)).unwrap();
    let files = |graph: &Graph<'_>| {
        Ok(graph.heads("")?.map(Result::unwrap).map(|head| (head.trail.file.clone(), read(&head.trail.file))).collect())
    };
    engine.read(Check::AllFiles, files).unwrap()
}
