//! The commands that a host is told to run, and how to know them again.

use std::path::Path;

use super::Product;
use super::layout::{Scope, Trigger};
use crate::Host;

pub(super) struct Programs {
    /// With its closing slash. Empty in a repo, which is shared between machines and so relies on PATH.
    folder: String,
    pub product: Product,
    pub host: Host,
    scope: Scope,
}

impl Programs {
    pub fn new(product: Product, bin: Option<&str>, host: Host, scope: Scope) -> Self {
        let folder =
            bin.filter(|_| scope == Scope::User).map_or(String::new(), |bin| format!("{}/", bin.trim_end_matches('/')));
        Self { folder, product, host, scope }
    }

    /// The hook program and its flags. The event goes between them.
    pub fn hook_argv(&self) -> Vec<String> {
        let mut argv = vec![
            self.folder.clone() + self.product.hook_program(),
            self.product.host_flag().into(),
            self.host.name().into(),
        ];
        if self.scope == Scope::Repo {
            argv.extend(["--scope".into(), self.scope.to_string()]);
        }
        argv
    }

    /// Succeeds in silence if the program is gone: some hosts stop the agent when a hook fails.
    pub fn hook_line(&self, trigger: &Trigger) -> String {
        let mut argv = self.hook_argv();
        argv.insert(1, trigger.verb.into());
        if self.product == Product::Spar {
            argv.insert(1, "hook".into());
        }
        let words: Vec<String> =
            argv.iter().map(String::as_str).chain(trigger.flags.iter().copied()).map(quote).collect();
        let otherwise = trigger.otherwise.map_or("true".into(), |answer| format!("echo {}", quote(answer)));
        format!("{} 2>/dev/null || {otherwise}", words.join(" "))
    }

    pub fn mcp_argv(&self) -> Vec<String> {
        let program = self.folder.clone() + self.product.name();
        if program.contains('$') {
            vec!["sh".into(), "-c".into(), format!("{} mcp", quote(&program))]
        } else {
            vec![program, "mcp".into()]
        }
    }
}

/// One shell word. Some hosts expand `$NAME` in their settings, quoted or not, so no name may follow a `$`.
fn quote(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace('$', "$''"))
}

fn names(word: &str, program: &str) -> bool {
    Path::new(word).file_name().is_some_and(|name| name == program)
}

/// Whether a hook's command is one of ours, wherever the program was at the time.
pub(super) fn is_our_hook(product: Product, line: &str) -> bool {
    let words = shlex::split(line).unwrap_or_default();
    match &words[..] {
        // The npm package's. Left beside ours, they would brief every session twice, and pay to distil it twice.
        [node, script, ..] if names(node, "node") => names(script, "spor-hook.js"),
        [program, verb, ..] => names(program, product.hook_program()) && product.is_hook_verb(verb),
        _ => false,
    }
}

pub(super) fn is_our_server(product: Product, argv: &[String]) -> bool {
    match argv {
        [program, verb] => names(program, product.name()) && verb == "mcp",
        [shell, flag, line] => {
            shell == "sh" && flag == "-c" && shlex::split(line).is_some_and(|argv| is_our_server(product, &argv))
        }
        _ => false,
    }
}
