//! Formatters and fixers, which rewrite the files that they are given, or else the folder that they run in.

use super::Shell;
use super::options::Options;

enum Writes {
    With(&'static str),
    Unless(&'static str),
}

use Writes::{Unless, With};

const ONLY_CHECKING: &str = "check diff check-only verify-no-changes";
const VALUED: &str = "config config-path ignore-path edition line-length ext p package manifest-path select style";

/// A program, its subcommand if it has one, and the flags that decide whether it writes.
const FORMATTERS: &[(&str, &str, Writes)] = &[
    ("prettier", "", With("write w")),
    ("eslint", "", With("fix")),
    ("stylelint", "", With("fix")),
    ("biome", "format", With("write")),
    ("biome", "check", With("write fix")),
    ("deno", "fmt", Unless(ONLY_CHECKING)),
    ("black", "", Unless(ONLY_CHECKING)),
    ("isort", "", Unless("c check check-only diff")),
    ("ruff", "format", Unless(ONLY_CHECKING)),
    ("ruff", "check", With("fix")),
    ("autopep8", "", With("i in-place")),
    ("yapf", "", With("i in-place")),
    ("gofmt", "", With("w")),
    ("goimports", "", With("w")),
    ("go", "fmt", Unless("n")),
    ("rustfmt", "", Unless(ONLY_CHECKING)),
    ("cargo", "fmt", Unless(ONLY_CHECKING)),
    ("cargo", "fix", Unless(ONLY_CHECKING)),
    ("cargo", "clippy", With("fix")),
    ("clang-format", "", With("i")),
    ("dotnet", "format", Unless(ONLY_CHECKING)),
    ("rubocop", "", With("a A autocorrect")),
    ("shfmt", "", With("w")),
    ("mix", "format", Unless("check-formatted")),
];

impl Shell<'_> {
    pub(super) fn formatter(&mut self, name: &str, words: &[&str]) {
        for (_, subcommand, writes) in FORMATTERS.iter().filter(|(program, ..)| *program == name) {
            let Some(words) = (if subcommand.is_empty() { Some(words) } else { words.strip_prefix(&[*subcommand]) })
            else {
                continue;
            };
            // In `cargo fmt -- --check`, what follows the dashes is still flags. `-style=llvm` is no run of letters.
            let is_plain = |word: &&str| *word != "--" && (word.starts_with("--") || !word.contains('='));
            let options = Options::parse(&words.iter().copied().filter(is_plain).collect::<Vec<_>>(), VALUED);
            match writes {
                With(flags) if !options.has(flags) => {}
                Unless(flags) if options.has(flags) => {}
                _ if options.operands.is_empty() => self.write_in("."),
                _ => self.write_all(&options.operands),
            }
        }
    }
}
