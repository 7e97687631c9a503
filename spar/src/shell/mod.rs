//! Which files a shell command would write, worked out from its syntax tree.
//!
//! What cannot be known without running the command is let through: stopping ordinary work costs more than missing
//! one write.

mod formatters;
mod launchers;
mod options;
mod programs;
mod scripts;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use brush_parser::ParserOptions;
use brush_parser::ast::{
    AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    FunctionBody, IoFileRedirectKind as Redirect, IoFileRedirectTarget as Target, IoRedirect, Pipeline, RedirectList,
    SeparatorOperator, SimpleCommand,
};
use spor_hosts::without_dots;

/// Stands in a word for a part that only running the command would tell.
const HOLE: char = '\u{fffc}';
const LARGEST_BYTES: usize = 1 << 20;
/// The parser recurses, so these two keep it within its stack.
const MOST_TOKENS: usize = 4_000;
const MOST_OPEN_BRACKETS: i32 = 500;
/// Loops and functions multiply the commands to look at.
const MOST_COMMANDS: usize = 5_000;
const DEEPEST: usize = 40;

/// What a command can see of the machine.
pub struct Surroundings<'a> {
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    /// The text of a script, if it is one to look into.
    pub script: &'a dyn Fn(&Path) -> Option<String>,
}

/// Absolute paths. Where a name is only partly known, or is a pattern, the folder is still right.
pub fn written_by(command: &str, cwd: &Path, surroundings: &Surroundings<'_>) -> Vec<PathBuf> {
    let scope = Scope { cwd: Some(cwd.to_owned()), ..Scope::default() };
    let mut shell = Shell { surroundings, scope, written: Vec::new(), made: HashMap::new(), commands: 0, depth: 0 };
    shell.source(command);
    shell.written
}

/// What a subshell cannot change for its parent.
#[derive(Clone, Default)]
struct Scope {
    /// `None` after a `cd` to somewhere unknown.
    cwd: Option<PathBuf>,
    pushed: Vec<Option<PathBuf>>,
    variables: HashMap<String, String>,
    functions: HashMap<String, Rc<FunctionBody>>,
    /// Text that is known to arrive on standard input.
    input: Option<Rc<str>>,
    /// The folder whose files an earlier stage of the pipeline lists, if it names one.
    listed: Option<String>,
}

struct Shell<'a> {
    surroundings: &'a Surroundings<'a>,
    scope: Scope,
    written: Vec<PathBuf>,
    /// Files that the command itself fills with known text, and may go on to run.
    made: HashMap<PathBuf, Rc<str>>,
    commands: usize,
    depth: usize,
}

/// What one stage of a pipeline hands to the next.
#[derive(Default)]
struct Output {
    text: Option<Rc<str>>,
    listed: Option<String>,
}

impl Shell<'_> {
    fn source(&mut self, script: &str) {
        let open = script.bytes().scan(0, |open, byte| {
            *open = (*open + i32::from(b"({[".contains(&byte)) - i32::from(b")}]".contains(&byte))).max(0);
            Some(*open)
        });
        if script.len() > LARGEST_BYTES || open.max() > Some(MOST_OPEN_BRACKETS) {
            return;
        }
        let options = ParserOptions::default();
        let tokens = brush_parser::uncached_tokenize_str(script, &options.tokenizer_options()).ok();
        let program = tokens
            .filter(|tokens| tokens.len() <= MOST_TOKENS)
            .and_then(|tokens| brush_parser::parse_tokens(&tokens, &options).ok());
        program.iter().flat_map(|program| &program.complete_commands).for_each(|list| self.list(list));
    }

    fn subshell<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let result = run(self);
        self.scope = outer;
        result
    }

    fn list(&mut self, list: &CompoundList) {
        for item in &list.0 {
            let run = |shell: &mut Self| item.0.iter().for_each(|(_, pipeline)| shell.pipeline(pipeline));
            if matches!(item.1, SeparatorOperator::Async) { self.subshell(run) } else { run(self) }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        if let [only] = &pipeline.seq[..] {
            self.command(only);
            return;
        }
        let mut piped = Output::default();
        for stage in &pipeline.seq {
            let output = self.subshell(|shell| {
                (shell.scope.input, shell.scope.listed) = (piped.text.take(), piped.listed.clone());
                shell.command(stage)
            });
            piped = Output { text: output.text, listed: piped.listed.or(output.listed) };
        }
    }

    fn command(&mut self, command: &Command) -> Output {
        let mut output = Output::default();
        if self.commands >= MOST_COMMANDS || self.depth >= DEEPEST {
            return output;
        }
        (self.commands, self.depth) = (self.commands + 1, self.depth + 1);
        match command {
            Command::Simple(simple) => output = self.simple(simple),
            Command::Compound(compound, redirects) => self.compound(compound, redirects),
            Command::Function(function) => {
                self.scope.functions.insert(function.fname.value.clone(), Rc::new(function.body.clone()));
            }
            Command::ExtendedTest(_, redirects) => self.redirects(redirects),
        }
        self.depth -= 1;
        output
    }

    /// Every branch is taken, since any of them might be.
    fn compound(&mut self, compound: &CompoundCommand, redirects: &Option<RedirectList>) {
        self.redirects(redirects);
        match compound {
            CompoundCommand::Arithmetic(_) => {}
            CompoundCommand::ArithmeticForClause(clause) => self.list(&clause.body.list),
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(inner) => self.subshell(|shell| shell.list(&inner.list)),
            CompoundCommand::Coprocess(inner) => drop(self.subshell(|shell| shell.command(&inner.body))),
            CompoundCommand::ForClause(clause) => {
                for word in clause.values.iter().flatten() {
                    let value = self.expand(&word.value);
                    self.scope.variables.insert(clause.variable_name.clone(), value);
                    self.list(&clause.body.list);
                }
            }
            CompoundCommand::CaseClause(clause) => {
                clause.cases.iter().flat_map(|case| &case.cmd).for_each(|list| self.list(list));
            }
            CompoundCommand::IfClause(clause) => {
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(others).for_each(|list| self.list(list));
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0);
                self.list(&clause.1.list);
            }
        }
    }

    fn simple(&mut self, simple: &SimpleCommand) -> Output {
        let outer_input = self.scope.input.clone();
        let (mut argv, mut assignments, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        let name = simple.word_or_name.clone().map(Item::Word);
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        for item in prefix.chain(&name).chain(simple.suffix.iter().flat_map(|suffix| &suffix.0)) {
            match item {
                Item::IoRedirect(redirect) => outputs.extend(self.redirect(redirect)),
                Item::AssignmentWord(assignment, _) if argv.is_empty() => {
                    if let (AssignmentName::VariableName(name), AssignmentValue::Scalar(value)) =
                        (&assignment.name, &assignment.value)
                    {
                        assignments.push((name.clone(), self.expand(&value.value)));
                    }
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => argv.push(self.expand(&word.value)),
                Item::ProcessSubstitution(_, inner) => {
                    self.subshell(|shell| shell.list(&inner.list));
                    argv.push("/dev/fd/63".into());
                }
            }
        }
        let argv: Vec<&str> = argv.iter().map(String::as_str).collect();
        let text = match argv[..] {
            ["cat"] | ["cat", "-"] => self.scope.input.clone(),
            ["echo" | "printf", .., last] => Some(last.into()),
            _ => None,
        };
        if let Some(text) = &text {
            self.made.extend(outputs.into_iter().map(|file| (file, text.clone())));
        }
        if argv.is_empty() {
            self.scope.variables.extend(assignments);
        }
        self.run(&argv);
        self.scope.input = outer_input;
        let listed = argv.iter().skip(1).find(|word| word.starts_with(['/', HOLE]) || word.starts_with("../"));
        Output { text, listed: listed.map(|word| word.to_string()) }
    }

    fn redirects(&mut self, redirects: &Option<RedirectList>) {
        redirects.iter().flat_map(|list| &list.0).for_each(|redirect| drop(self.redirect(redirect)));
    }

    /// Gives the file that it writes, if it does.
    fn redirect(&mut self, redirect: &IoRedirect) -> Option<PathBuf> {
        let word = match redirect {
            IoRedirect::HereDocument(_, here) => {
                let text = if here.requires_expansion {
                    self.expand_document(&here.doc.value)
                } else {
                    here.doc.value.clone()
                };
                self.scope.input = Some(text.into());
                return None;
            }
            IoRedirect::HereString(_, word) => {
                self.scope.input = Some(self.expand(&word.value).into());
                return None;
            }
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, inner)) => {
                self.subshell(|shell| shell.list(&inner.list));
                return None;
            }
            IoRedirect::File(_, Redirect::Read, Target::Filename(word)) => {
                let file = self.expand(&word.value);
                self.scope.input = self.resolve(&file).and_then(|file| self.made.get(&file).cloned());
                return None;
            }
            IoRedirect::File(_, Redirect::DuplicateInput, _) | IoRedirect::File(_, _, Target::Fd(_)) => return None,
            // `>&2` names a descriptor, and `>&log` a file.
            IoRedirect::File(_, _, Target::Duplicate(word))
                if word.value.chars().all(|c| c.is_ascii_digit() || c == '-') =>
            {
                return None;
            }
            IoRedirect::File(_, _, Target::Filename(word) | Target::Duplicate(word))
            | IoRedirect::OutputAndError(word, _) => word,
        };
        let file = self.expand(&word.value);
        self.write(&file);
        self.resolve(&file)
    }

    fn resolve(&self, word: &str) -> Option<PathBuf> {
        match word.chars().next()? {
            HOLE => None,
            '/' => Some(without_dots(Path::new(word))),
            _ => Some(without_dots(&self.scope.cwd.as_ref()?.join(word))),
        }
    }

    fn write(&mut self, word: &str) {
        let is_device = |file: &PathBuf| file.starts_with("/dev") && !file.starts_with("/dev/shm");
        let file = self.resolve(word).filter(|file| word != "-" && !is_device(file) && !self.written.contains(file));
        self.written.extend(file);
    }

    fn write_all(&mut self, words: &[&str]) {
        words.iter().for_each(|word| self.write(word));
    }

    /// Some files in a folder, whose names are not known.
    fn write_in(&mut self, folder: &str) {
        self.write(&format!("{folder}/{HOLE}"));
    }

    fn change_folder(&mut self, folder: &str) {
        let before = self.variable("PWD");
        self.scope.cwd = self.resolve(folder);
        self.scope.variables.insert("OLDPWD".into(), before.unwrap_or(HOLE.into()));
    }

    /// For a program's own flag that changes its folder.
    fn within(&mut self, folder: Option<&str>, run: impl FnOnce(&mut Self)) {
        self.subshell(|shell| {
            shell.change_folder(folder.unwrap_or("."));
            run(shell);
        });
    }
}
