//! Commands that change the shell, or that run other commands.

use std::rc::Rc;

use super::options::Options;
use super::{DEEPEST, HOLE, Shell, scripts};

impl Shell<'_> {
    pub(super) fn run(&mut self, argv: &[&str]) {
        let Some((path, words)) = argv.split_first().filter(|_| self.depth < DEEPEST) else { return };
        self.depth += 1;
        if let Some(function) = self.scope.functions.get(*path).cloned() {
            self.set_arguments(words, 1);
            self.compound(&function.0, &function.1);
        } else if !self.builtin(path, words) {
            self.launch(path, words);
        }
        self.depth -= 1;
    }

    fn set_arguments(&mut self, words: &[&str], first: usize) {
        self.scope
            .variables
            .extend(words.iter().zip(first..).map(|(word, number)| (number.to_string(), word.to_string())));
    }

    fn builtin(&mut self, name: &str, words: &[&str]) -> bool {
        match name {
            "cd" | "pushd" => {
                let folder = match Options::parse(words, "").operands.first() {
                    None => self.variable("HOME"),
                    Some(&"-") => self.variable("OLDPWD"),
                    Some(folder) => Some(folder.to_string()),
                };
                if name == "pushd" {
                    self.scope.pushed.push(self.scope.cwd.clone());
                }
                self.change_folder(&folder.unwrap_or(HOLE.into()));
            }
            "popd" => self.scope.cwd = self.scope.pushed.pop().flatten(),
            "export" | "local" | "declare" | "readonly" => {
                let pairs = words.iter().filter_map(|word| word.split_once('='));
                self.scope.variables.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
            }
            "read" => {
                let line = self.piped_file();
                let names = Options::parse(words, "d n p t u").operands;
                self.scope.variables.extend(names.iter().map(|name| (name.to_string(), line.clone())));
            }
            "eval" => self.source(&words.join(" ")),
            "source" | "." => {
                if let Some(script) = words.first().and_then(|file| self.script_in(file)) {
                    self.source(&script);
                }
            }
            _ => return false,
        }
        true
    }

    fn launch(&mut self, path: &str, words: &[&str]) {
        let name = path.rsplit('/').next().unwrap_or(path);
        let leading = |valued| Options::leading(words, valued);
        match (name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), words) {
            ("command", ["-v" | "-V", ..]) => {}
            ("command" | "builtin" | "exec" | "nohup" | "time" | "setsid" | "bunx", _) => {
                self.run(&leading("").operands)
            }
            ("sudo" | "doas" | "nice" | "stdbuf" | "npx", _) => self.run(&leading("u g n o e p package").operands),
            ("timeout", _) => self.run(leading("k s signal kill-after").after_first()),
            ("env", _) => {
                let options = leading("u C unset chdir");
                let command: Vec<&str> =
                    options.operands.iter().copied().skip_while(|word| word.contains('=')).collect();
                self.within(options.value("C chdir"), |shell| shell.run(&command));
            }
            ("uv" | "poetry" | "pipenv" | "pipx", ["run", rest @ ..])
            | ("npm" | "pnpm" | "yarn" | "bundle", ["exec" | "dlx", rest @ ..]) => {
                self.run(&Options::leading(rest, "with python").operands);
            }
            ("xargs", _) => {
                let (options, file) = (leading("I n P d L s a E"), self.piped_file());
                match options.value("I") {
                    Some(mark) => self.run_replacing(&options.operands, mark, &file),
                    None if options.operands.is_empty() => {}
                    None => self.run(&[&options.operands[..], &[&file]].concat()),
                }
            }
            ("find", _) => self.find(words),
            ("sh" | "bash" | "zsh" | "dash" | "ksh", _) => self.other_shell(&leading("o O")),
            ("python" | "pypy", _) => match words.iter().position(|word| *word == "-m") {
                Some(at) => self.run(&words[at + 1..]),
                None => self.interpreter(&leading("c W X"), "c"),
            },
            ("node" | "bun" | "tsx", _) => {
                self.interpreter(&leading("e p r eval print require import"), "e p eval print")
            }
            ("deno", ["eval", .., code]) => self.code(code),
            ("php", _) => self.interpreter(&leading("r d"), "r"),
            ("perl" | "ruby", _) => {
                let options = Options::parse(words, "e E r I M m F? x? i?");
                if options.has("i") {
                    self.write_all(if options.has("e E") { &options.operands } else { options.after_first() });
                }
                self.interpreter(&options, "e E");
            }
            _ if path.contains('/') && path.ends_with(".sh") => {
                self.other_shell(&Options::leading(&[&[path], words].concat(), ""))
            }
            _ => self.program(name, words),
        }
    }

    /// One of the files whose names come down the pipe.
    fn piped_file(&self) -> String {
        format!("{}/{HOLE}", self.scope.listed.as_deref().unwrap_or("."))
    }

    fn run_replacing(&mut self, argv: &[&str], mark: &str, file: &str) {
        let argv: Vec<String> = argv.iter().map(|word| word.replace(mark, file)).collect();
        self.run(&argv.iter().map(String::as_str).collect::<Vec<_>>());
    }

    fn find(&mut self, words: &[&str]) {
        let (roots, tests) = words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        for root in if roots.is_empty() { &["."] } else { roots } {
            if tests.contains(&"-delete") {
                self.write_in(root);
            }
            for action in tests.split(|word| ["-exec", "-execdir"].contains(word)).skip(1) {
                let argv = action.split(|word| [";", "+"].contains(word)).next().unwrap_or_default();
                self.run_replacing(argv, "{}", &format!("{root}/{HOLE}"));
            }
        }
    }

    fn other_shell(&mut self, options: &Options<'_>) {
        let script = if options.has("c") {
            options.operands.first().map(|script| Rc::from(*script))
        } else {
            self.script_of(options)
        };
        if let Some(script) = script.filter(|_| !options.has("n")) {
            self.subshell(|shell| {
                shell.scope.input = None;
                shell.set_arguments(options.after_first(), usize::from(!options.has("c")));
                shell.source(&script);
            });
        }
    }

    /// `inline` names the flags that carry code.
    fn interpreter(&mut self, options: &Options<'_>, inline: &str) {
        let code =
            if options.has(inline) { Some(options.values(inline).join("\n").into()) } else { self.script_of(options) };
        self.code(&code.unwrap_or_default());
    }

    pub(super) fn code(&mut self, code: &str) {
        scripts::written_by(code).iter().for_each(|file| self.write(file));
    }

    fn script_of(&self, options: &Options<'_>) -> Option<Rc<str>> {
        match options.operands.first() {
            None | Some(&"-") => self.scope.input.clone(),
            Some(file) => self.script_in(file),
        }
    }

    pub(super) fn script_in(&self, file: &str) -> Option<Rc<str>> {
        let file = self.resolve(file)?;
        self.made.get(&file).cloned().or_else(|| Some((self.surroundings.script)(&file)?.into()))
    }
}
