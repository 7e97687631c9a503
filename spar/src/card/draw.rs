//! A card as markup. The browser lays the boxes out, because only it knows where a line of any script breaks.

use maud::{Markup, html};

use super::content::{Card, Figure, Label};
use super::role::Role;
use crate::page::{Page, Text};

const GEOMETRY: &str = include_str!("geometry.css");
const NEON: &str = include_str!("neon.css");
const PLAIN: &str = include_str!("plain.css");

/// `theme` is `plain`, or anything else for neon.
pub fn page(card: &Card, theme: &str) -> String {
    let paint = if theme == "plain" { PLAIN } else { NEON };
    let body = html! {
        main {
            h1 dir="auto" { (Text(&card.title)) }
            p.subtitle dir="auto" { (Text(&card.subtitle)) }
            (figure(&card.figure))
            @if !card.bullets.is_empty() {
                ul.bullets {
                    @for bullet in &card.bullets {
                        li dir="auto" {
                            (Text(&bullet.text))
                            @if let Some(muted) = &bullet.muted { span.muted { " — " (Text(muted)) } }
                        }
                    }
                }
            }
            @if let Some(close) = &card.close { p.close dir="auto" { (Text(close)) } }
        }
    };
    Page { title: &card.title, styles: &[GEOMETRY, paint], script: None, body }.into_html()
}

fn figure(figure: &Figure) -> Markup {
    let roles = figure.roles();
    let boxed = |label: &Label| boxed(label, None, &roles);
    html! {
        @match figure {
            Figure::Chain { steps, back } => figure.chain style={ "--steps:" (steps.len()) } {
                ol { @for step in steps { li { (boxed(step)) } } }
                @if let Some(caption) = back {
                    .back role="img" aria-label="and back to the first step" {}
                    @if !caption.is_empty() { figcaption dir="auto" { (Text(caption)) } }
                }
            },
            Figure::Fanout { from, via, to } => figure.fanout {
                (boxed(from))
                @if let Some(via) = via { .arrow {} (boxed(via)) }
                .trunk {}
                ul { @for target in to { li { .arrow {} (boxed(target)) } } }
            },
            Figure::Sequence { actors, messages } => figure.sequence {
                .actors { @for actor in actors { (boxed(actor)) } }
                ol {
                    @for message in messages {
                        @let sender = &actors[usize::from(!message.from_the_first)];
                        li.role[sender.role.is_some()] style=[paint(sender, &roles)] {
                            p dir="auto" { (Text(&message.text)) }
                            .arrow.left[!message.from_the_first] role="img" aria-label={ "from " (Text(&sender.text)) } {}
                        }
                    }
                }
            },
            Figure::Compare { panes } => figure.compare {
                @for pane in panes { (self::boxed(&pane.title, Some(&pane.body), &roles)) }
            },
        }
    }
}

/// The role is named as well as coloured, for readers who cannot tell the colours apart.
fn boxed(label: &Label, body: Option<&str>, roles: &[&Role]) -> Markup {
    html! {
        .box.role[label.role.is_some()] style=[paint(label, roles)] {
            @if let Some(role) = &label.role { small dir="auto" { (Text(role.name())) } }
            strong dir="auto" { (Text(&label.text)) }
            @if let Some(body) = body { p dir="auto" { (Text(body)) } }
        }
    }
}

fn paint(label: &Label, roles: &[&Role]) -> Option<String> {
    label.role.as_ref().map(|role| format!("--hue:{};--outline:{}", role.hue(), role.outline(roles)))
}
