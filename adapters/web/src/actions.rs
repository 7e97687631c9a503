//! What the forms do. Each is the engine call of the command with the same name.

use spor_engine::distill::Verdict;
use spor_engine::text::one_line;
use spor_engine::write::{Batch, Correction, NewNode};
use spor_engine::{Check, Engine, Result};
use spor_projections::event::Via;
use spor_projections::node::Edit;

use crate::address::{Address, Fields, node_path};

/// What came of a change, and the page to show next.
pub struct Done {
    pub message: String,
    pub next: String,
}

/// `None` if no form posts to this path.
pub fn perform(engine: &Engine, path: &[&str], form: &Fields) -> Option<Result<Done>> {
    Some(match path {
        ["corrections"] => correct_project(engine, form),
        ["nodes", id, "correct"] => correct_node(engine, id, form),
        ["nodes", id, "edit"] => edit(engine, id, form),
        ["nodes", id, "supersede"] => supersede(engine, id, form),
        ["review"] => judge(engine, form),
        ["undo"] => undo(engine, form),
        _ => return None,
    })
}

fn correct_project(engine: &Engine, form: &Fields) -> Result<Done> {
    let project = form.required("project")?;
    let (target, guidance) = (format!("project:{project}"), form.required("text")?.to_owned());
    let correction = Correction { target, guidance, ..Correction::default() };
    let id = engine.write(Check::Nodes(&[]), Via::Correction, |batch| batch.correct(&correction))?;
    Ok(Done { message: format!("recorded {id}"), next: Address::of("/").with("project", project).to_string() })
}

/// A briefing carries only its project's corrections, so one that is to show there is aimed at the project.
fn correct_node(engine: &Engine, id: &str, form: &Fields) -> Result<Done> {
    let (effect, guidance) = (form.choice("effect", &["pin", "exclude", "note"])?, form.required("text")?);
    let made = engine.write(Check::Nodes(&[id]), Via::Correction, |batch| {
        let project = batch.require(id)?.stamp().map_or("global".to_owned(), |stamp| format!("project:{stamp}"));
        let listed = |wanted| Vec::from_iter((effect == wanted).then(|| id.to_owned()));
        batch.correct(&Correction {
            target: if effect == "note" { id.to_owned() } else { project },
            guidance: guidance.to_owned(),
            title: Some(format!("correction for {id}")),
            pin: listed("pin"),
            exclude: listed("exclude"),
        })
    })?;
    Ok(Done { message: format!("recorded {made}"), next: node_path(id) })
}

fn edit(engine: &Engine, id: &str, form: &Fields) -> Result<Done> {
    let changed = engine.write(Check::Nodes(&[id]), Via::Command, |batch| {
        batch.expect_revision(id, form.required("revision")?)?;
        reword(batch, id, form)
    })?;
    Ok(Done { message: format!("{} {id}", if changed { "edited" } else { "no change to" }), next: node_path(id) })
}

/// Changes only what the form has otherwise than the node, so that the rest of the file keeps its bytes.
fn reword(batch: &mut Batch<'_>, id: &str, form: &Fields) -> Result<bool> {
    let node = batch.graph()?.node(id)?.unwrap_or_default();
    let mut edits = Vec::new();
    for key in ["title", "summary", "status"] {
        let Some(typed) = form.raw(key).map(|typed| one_line(typed, usize::MAX)) else { continue };
        if typed != one_line(node.text(key).unwrap_or_default(), usize::MAX) {
            edits.push(if typed.is_empty() { Edit::unset(key) } else { Edit::set(key, typed) });
        }
    }
    let body = form.raw("text").filter(|body| body.trim() != node.body.trim());
    edits.extend(body.map(|body| Edit::Body(body.trim_end().to_owned())));
    batch.edit(id, edits)
}

fn supersede(engine: &Engine, id: &str, form: &Fields) -> Result<Done> {
    let (text, title) = (form.required("text")?.to_owned(), form.get("title").map(str::to_owned));
    let new = NewNode { text, title, ..NewNode::default() };
    let made = engine.write(Check::Nodes(&[id]), Via::Command, |batch| batch.supersede(id, &new))?;
    Ok(Done { message: format!("{made} replaces {id}"), next: node_path(&made) })
}

fn judge(engine: &Engine, form: &Fields) -> Result<Done> {
    let id = form.required("id")?;
    form.required("verdict")?;
    let verdict = match form.choice("verdict", &["accept", "reject"])? {
        "accept" => Verdict::Accept(form.get("type")),
        _ => Verdict::Reject,
    };
    let message = engine.write(Check::AllFiles, Via::Command, |batch| {
        let outcome = batch.judge(id, verdict)?;
        if let Some(accepted) =
            batch.last_changed().filter(|_| verdict != Verdict::Reject && form.raw("title").is_some())
        {
            reword(batch, &accepted, form)?;
        }
        Ok(outcome)
    })?;
    Ok(Done { message, next: "/review".into() })
}

fn undo(engine: &Engine, form: &Fields) -> Result<Done> {
    let undone = engine.undo(Some(form.required("event")?))?;
    let message = format!("undid {}: {}", undone.event.short(), undone.undone.join("; "));
    Ok(Done { message, next: form.get("back").unwrap_or("/timeline").to_owned() })
}
