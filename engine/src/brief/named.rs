//! The nodes that a prompt names outright: by id, or by a file that they are about.

use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;
use spor_projections::Graph;
use spor_projections::graph::{Head, Scope};

use crate::Result;

/// A pasted log can hold thousands of words that look like ids or paths.
const WORDS_LOOKED_UP: usize = 48;
const BYTES_READ: usize = 64 << 10;

pub(crate) fn by_id(graph: &Graph<'_>, text: &str) -> Result<Vec<Rc<Head>>> {
    let words = start_of(text).split(|c: char| !(c.is_ascii_alphanumeric() || "-_".contains(c)));
    let mut found = Vec::new();
    for word in
        words.map(|word| word.trim_matches(['-', '_'])).filter(|word| word.contains('-')).unique().take(WORDS_LOOKED_UP)
    {
        let lower = word.to_lowercase();
        found.extend(match graph.head(word)? {
            None if lower != word => graph.head(&lower)?,
            head => head,
        });
    }
    Ok(found)
}

/// `root` is the top of the work tree, and `cwd` is where relative paths start.
pub(super) fn by_file(
    graph: &Graph<'_>,
    text: &str,
    root: &Path,
    cwd: &Path,
    scope: Option<&Scope>,
) -> Result<Vec<Rc<Head>>> {
    let words = start_of(text).split(|c: char| c.is_whitespace() || "`\"'(),;:<>#@".contains(c));
    let paths = words
        .map(|word| word.trim_end_matches(['.', '?', '!']).trim_start_matches("./"))
        .filter(|word| word.contains(['/', '.']));
    let mut found = Vec::new();
    for path in paths.unique().take(WORDS_LOOKED_UP) {
        let from_cwd = cwd.join(path);
        let in_repo = from_cwd.strip_prefix(root).ok().and_then(Path::to_str);
        for path in in_repo.into_iter().chain([path]).dedup() {
            found.extend(graph.about_file(path, scope)?);
        }
    }
    Ok(found)
}

fn start_of(text: &str) -> &str {
    &text[..text.floor_char_boundary(BYTES_READ)]
}
