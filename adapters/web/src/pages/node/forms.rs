//! The three ways to mend a node: guidance beside it, a change to its words, or a successor.

use maud::{Markup, html};
use spor_engine::Result;
use spor_engine::text::one_line;
use spor_projections::Graph;
use spor_projections::node::{Node, revision_of};

use crate::address::node_path;
use crate::page::Page;

pub fn all(page: &Page<'_>, graph: &Graph<'_>, node: &Node) -> Result<Markup> {
    let opened = page.query().choice("open", &["none", "correct", "edit", "supersede"])?;
    let revision = revision_of(&graph.text(node.id())?.unwrap_or_default());
    let form = |action: &str, name: &str, hint: &str, fields: Markup| {
        html! {
            details.fold #(action) name="mend" open[opened == action] {
                summary { (name) " " small { (hint) } }
                form.stack method="post" action={ (node_path(node.id())) "/" (action) } { (fields) }
            }
        }
    };
    Ok(html! {
        section.card #mend aria-label="Mend this node" {
            (form("correct", "Correct", "Tell agents what is wrong with it", correction_fields(node)))
            (form("edit", "Edit", "Change its words or its status", html! {
                input type="hidden" name="revision" value=(revision);
                (wording_fields(node))
                (status_field(graph, node))
                button.primary { "Save" }
            }))
            (form("supersede", "Supersede", "Replace it, and keep it on record", html! {
                label { "What holds now" textarea name="text" rows="4" required {} }
                label { "Title" input type="text" name="title" placeholder="By default, its first words"; }
                button.primary { "Replace it" }
            }))
        }
    })
}

fn correction_fields(node: &Node) -> Markup {
    let briefings =
        node.stamp().map_or("every briefing".to_owned(), |stamp| format!("every briefing of {}", one_line(stamp, 60)));
    let effects = [
        ("pin", format!("Beside this node, in {briefings}")),
        ("exclude", format!("In place of this node, in {briefings}")),
        ("note", "Only when a prompt brings this node up".to_owned()),
    ];
    html! {
        label { "What agents should know" textarea name="text" rows="3" required {} }
        fieldset {
            legend { "Where to say it" }
            @for (effect, meaning) in effects {
                label.inline { input type="radio" name="effect" value=(effect) checked[effect == "pin"]; (meaning) }
            }
        }
        button.primary { "Record the correction" }
    }
}

pub fn wording_fields(node: &Node) -> Markup {
    html! {
        label { "Title" input type="text" name="title" value=(one_line(node.title(), usize::MAX)) required; }
        label { "Summary" textarea name="summary" rows="3" { (node.summary()) } }
        label { "Body, in markdown" textarea.source name="text" rows="10" { (node.body) } }
    }
}

fn status_field(graph: &Graph<'_>, node: &Node) -> Markup {
    let current = node.status().unwrap_or_default();
    let valid = graph.registry().node_type(node.kind()).map_or(&[][..], |kind| &kind.status.valid);
    html! {
        label {
            "Status"
            @if valid.is_empty() { input type="text" name="status" value=(current); } @else {
                select name="status" {
                    option value=(current) selected { @if current.is_empty() { "none" } @else { (current) } }
                    @for status in valid.iter().filter(|status| *status != current) { option { (status) } }
                }
            }
        }
    }
}
