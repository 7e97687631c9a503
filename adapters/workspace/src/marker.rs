//! The `.spor` marker: a few `key: value` lines that name a project and bind it to a graph.

use std::path::{Path, PathBuf};

use spor_engine::text::nearest;

use crate::{Error, Problem, Result, files, is_slug, slug_of};

pub(crate) const MARKER_FILE: &str = ".spor";
const MARKER_KEYS: [&str; 4] = ["repo", "project", "graph", "org"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Marker {
    pub folder: PathBuf,
    repo: Option<String>,
    project: Option<String>,
    pub graph: Option<String>,
    pub org: Option<String>,
}

impl Marker {
    pub fn read(folder: &Path, problems: &mut Vec<Problem>) -> Result<Option<Self>> {
        let file = folder.join(MARKER_FILE);
        let Some(text) = read_text(&file)? else { return Ok(None) };
        let (marker, complaints) = Self::parse(&text);
        problems.extend(complaints.into_iter().map(|cause| Problem::warning(&file, cause)));
        Ok(Some(Self { folder: folder.to_owned(), ..marker }))
    }

    fn parse(text: &str) -> (Self, Vec<String>) {
        let mut marker = Self::default();
        let mut complaints = Vec::new();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if !line.is_empty()
                && !line.starts_with('#')
                && let Err(cause) = marker.take_line(line)
            {
                complaints.push(format!("line {number} is ignored: {cause}"));
            }
        }
        (marker, complaints)
    }

    fn take_line(&mut self, line: &str) -> Result<(), String> {
        let (key, value) = split_line(line).ok_or("it is not `key: value`")?;
        let slot = match key.as_str() {
            "repo" | "project" if !is_slug(value) => {
                return Err(bad_slug(value).to_string());
            }
            "repo" => &mut self.repo,
            "project" => &mut self.project,
            "graph" => &mut self.graph,
            "org" => &mut self.org,
            _ => {
                return Err(match nearest(&key, MARKER_KEYS) {
                    Some(near) => format!("unknown key {key:?}; did you mean `{near}`?"),
                    None => format!("unknown key {key:?}; use {}", MARKER_KEYS.join(", ")),
                });
            }
        };
        if value.is_empty() {
            return Err(format!("`{key}` has no value"));
        }
        slot.get_or_insert_with(|| value.to_owned());
        Ok(())
    }

    pub fn slug(&self) -> Option<&str> {
        self.repo.as_deref().or(self.project.as_deref())
    }
}

pub(crate) fn bad_slug(given: &str) -> Error {
    Error::BadSlug { given: given.to_owned(), suggestion: slug_of(given) }
}

/// A marker's text, unless it is damaged in a way that could bind the wrong graph.
pub(crate) fn read_text(file: &Path) -> Result<Option<String>> {
    match files::read_text(file)? {
        Some(text) if text.contains('\0') => Err(Error::malformed(file, "not UTF-8 text")),
        Some(text) if text.lines().any(|line| line.starts_with("<<<<<<<")) => {
            Err(Error::malformed(file, "holds an unresolved merge conflict"))
        }
        text => Ok(text),
    }
}

/// The marker's text with `repo: <slug>` as its first and only `repo` line.
pub(crate) fn with_repo(text: &str, slug: &str) -> String {
    let first = format!("repo: {slug}");
    let others = text.lines().filter(|line| split_line(line).is_none_or(|(key, _)| key != "repo"));
    let ending = files::line_ending(text);
    [first.as_str()].into_iter().chain(others).flat_map(|line| [line, ending]).collect()
}

fn split_line(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(':')?;
    let value = value.split(" #").next().unwrap_or_default().trim();
    let unquoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    Some((key.trim().to_ascii_lowercase(), unquoted('"').or(unquoted('\'')).unwrap_or(value)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_untidy_marker_reads_like_a_clean_one(
            slug in "[a-z0-9][a-z0-9-]{0,12}",
            graph in "[a-z./]{1,6}( [a-z]{1,6})?",
            key in "[rR][eE][pP][oO]",
            pad in "[ \t]{0,3}",
            quote in "[\"']?",
            end in "( # why)?\r?\n(\r?\n)?",
        ) {
            let untidy = format!(
                "# note{end}{pad}{key}{pad}:{pad}{quote}{slug}{quote}{pad}{end}GRAPH:{graph}{end}"
            );
            let (marker, complaints) = Marker::parse(&untidy);
            prop_assert_eq!(complaints, Vec::<String>::new());
            prop_assert_eq!(marker.slug(), Some(slug.as_str()));
            prop_assert_eq!(marker.graph, Some(graph));
        }

        #[test]
        fn linking_changes_only_the_repo(
            text in "((repo|Repo|project|graph|org|x)?:? ?[a-z é]{0,6}\r?\n){0,6}",
            slug in "[a-z]{1,8}",
        ) {
            let linked = with_repo(&text, &slug);
            let expected = Marker { repo: Some(slug.clone()), ..Marker::parse(&text).0 };
            prop_assert_eq!(Marker::parse(&linked).0, expected);
            prop_assert_eq!(with_repo(&linked, &slug), linked);
        }
    }
}
