//! Two versions of a file, as the lines that differ.

use diffy::{DiffOptions, Line};
use maud::{Markup, html};

use crate::parts::{amount, visible};

const LINES_SHOWN: usize = 200;
/// Comparing takes time that grows with the square of the lines, when few of them agree.
const LINES_COMPARED: usize = 4_000;

pub fn diff(before: &str, after: &str) -> Markup {
    if !before.is_empty() && !after.is_empty() && before.lines().chain(after.lines()).count() > LINES_COMPARED {
        return html! { p.quiet { "Too long to compare here. " code { "spor history" } " shows the change." } };
    }
    let patch = DiffOptions::new().set_context_len(2).create_patch(before, after);
    // `None` is the gap before a hunk.
    let lines = patch.hunks().iter().flat_map(|hunk| [None].into_iter().chain(hunk.lines().iter().map(Some)));
    let lines: Vec<Option<&Line<'_, str>>> = lines.skip(1).collect();
    let shown = |text: &str| visible(text.trim_end());
    html! {
        div.diff {
            @for line in lines.iter().take(LINES_SHOWN) {
                @match line {
                    None => div.gap { "⋯" },
                    Some(Line::Context(text)) => div { (shown(text)) },
                    Some(Line::Delete(text)) => del { (shown(text)) },
                    Some(Line::Insert(text)) => ins { (shown(text)) },
                }
            }
            @if lines.len() > LINES_SHOWN {
                div.gap { "and " (amount((lines.len() - LINES_SHOWN) as u64, "more line")) }
            }
        }
    }
}
