//! Which files are tests, and whether one has really been written.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Machine;
use crate::config::Place;

const WORDS: [&str; 4] = ["test", "tests", "spec", "specs"];
/// How languages that keep tests beside the code begin one.
const INLINE: [&str; 4] = ["#[cfg(test)]", "#[test]", "#[tokio::test", "if (import.meta.vitest"];

/// A test that the agent set out to write. The gate sees a write before it happens, and it may yet be refused or fail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFile {
    pub path: PathBuf,
    before: Option<Stamp>,
}

type Stamp = (i64, i64, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    let found = path.metadata().ok().filter(|found| found.is_file() && found.len() > 0)?;
    Some((found.mtime(), found.mtime_nsec(), found.len()))
}

impl TestFile {
    pub fn about_to_be_written(path: PathBuf) -> Self {
        Self { before: stamp(&path), path }
    }

    pub fn was_written(&self) -> bool {
        stamp(&self.path).is_some_and(|now| Some(now) != self.before)
    }
}

pub fn is_test(machine: &Machine, place: &Place<'_>) -> bool {
    let relative = place.relative.to_string_lossy();
    is_named_as_test(&place.relative)
        || place.project.test_globs.iter().any(|glob| (machine.shared.glob_matches)(glob, &relative))
}

fn is_named_as_test(relative: &Path) -> bool {
    let is_word = |word: &str| WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
    let ends_in_word = |name: &str| ["Test", "Tests", "Spec", "Specs"].iter().any(|word| name.ends_with(word));
    let mut folders = relative.parent().into_iter().flatten().filter_map(|folder| folder.to_str());
    let stem = relative.file_stem().unwrap_or_default().to_string_lossy();
    folders.any(|folder| is_word(folder.trim_matches('_')) || folder.ends_with("Tests"))
        || stem.split(['.', '_', '-']).any(is_word)
        || ends_in_word(&stem)
}

pub fn holds_inline_test(text: &str) -> bool {
    text.lines().any(begins_with_inline_test)
}

pub fn begins_with_inline_test(text: &str) -> bool {
    INLINE.iter().any(|opening| text.trim_start().starts_with(opening))
}

#[test]
fn tests_are_known_by_whole_words() {
    for test in ["test/a.ts", "a/__tests__/b.js", "a.spec.ts", "test_a.py", "a_test.go", "ATests.cs", "Shop.Tests/A.cs"]
    {
        assert!(is_named_as_test(Path::new(test)), "{test}");
    }
    for code in ["src/latest.ts", "contest/a.rs", "src/special.ts", "attestation.go", "Protest.cs"] {
        assert!(!is_named_as_test(Path::new(code)), "{code}");
    }
}
