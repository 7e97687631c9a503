//! Which of its operands each well-known program writes.

use super::Shell;
use super::options::Options;

impl Shell<'_> {
    pub(super) fn program(&mut self, name: &str, words: &[&str]) {
        if words.iter().any(|word| ["--help", "--version", "--dry-run"].contains(word)) {
            return;
        }
        let parse = |valued| Options::parse(words, valued);
        match name {
            "tee" | "sponge" | "rm" | "unlink" => self.write_all(&parse("").operands),
            "touch" | "truncate" | "shred" => self.write_all(&parse("d r t s n date reference size").operands),
            "ed" | "ex" => self.write_all(&parse("c p").operands),
            "dd" => words.iter().filter_map(|word| word.strip_prefix("of=")).for_each(|file| self.write(file)),
            "sort" => self.write_all(&parse("o k t output").values("o output")),
            "sed" | "gsed" => self.sed(&parse("e f l expression file i?")),
            "awk" | "gawk" => self.awk(&parse("i f v F")),
            "cp" | "mv" | "ln" | "install" => {
                self.copy(name, &parse("t m o g S target-directory mode owner group suffix"))
            }
            "rsync" | "scp" => {
                let options = parse("e f i? P? o exclude include filter rsh");
                if let [_, .., target] = options.operands[..]
                    && !options.has("n")
                    && !target.split('/').next().is_some_and(|host| host.contains(':'))
                {
                    self.write(target);
                }
            }
            "curl" => {
                let options = parse("o d H X u A b c e F m T w x D output output-dir data header");
                self.within(options.value("output-dir"), |shell| {
                    shell.write_all(&options.values("o output"));
                    if options.has("O remote-name") {
                        shell.write_in(".");
                    }
                });
            }
            "wget" => match parse("O P o U T t output-document directory-prefix") {
                options if options.has("O output-document") => self.write_all(&options.values("O output-document")),
                options if options.has("spider") => {}
                options => self.write_in(options.value("P directory-prefix").unwrap_or(".")),
            },
            "tar" => self.tar(words),
            "unzip" => match parse("d x") {
                options if options.has("l p t v Z c") => {}
                options => self.write_in(options.value("d").unwrap_or(".")),
            },
            "patch" => self.patch(&parse("p d i o r F B directory input output strip")),
            "git" => {
                let options = Options::leading(words, "C c git-dir work-tree");
                self.within(options.value("C"), |shell| shell.git(&options.operands));
            }
            _ => self.formatter(name, words),
        }
    }

    fn sed(&mut self, options: &Options<'_>) {
        // On macOS the backup's ending is a word of its own, and nearly always empty.
        let operands = options.operands.strip_prefix(&[""]).unwrap_or(&options.operands);
        if options.has("i in-place") {
            self.write_all(operands.get(usize::from(!options.has("e f expression file"))..).unwrap_or_default());
        }
    }

    fn awk(&mut self, options: &Options<'_>) {
        if options.value("i") == Some("inplace") {
            self.write_all(if options.has("f") { &options.operands } else { options.after_first() });
        }
        let statements = options.operands.first().into_iter().flat_map(|program| program.split([';', '}', '\n']));
        // After `print`, a `>` outside quotation marks redirects. Elsewhere it compares.
        for printed in statements.filter_map(|statement| Some(statement.split_once("print")?.1)) {
            let pieces: Vec<&str> = printed.split('"').collect();
            let redirects = pieces.as_chunks().0.iter().filter(|[code, _]| code.trim_end().ends_with('>'));
            redirects.for_each(|[_, file]| self.write(file));
        }
    }

    fn copy(&mut self, name: &str, options: &Options<'_>) {
        let (sources, target) = match (options.value("t target-directory"), &options.operands[..]) {
            _ if name == "install" && options.has("d directory") => return,
            (Some(folder), sources) => (sources, folder),
            (None, sources @ [_]) if name == "ln" => (sources, "."),
            (None, [sources @ .., target]) => (sources, *target),
            (None, []) => return,
        };
        let is_folder = options.has("t target-directory")
            || target.ends_with('/')
            || self.resolve(target).is_some_and(|path| path.is_dir());
        for source in sources {
            let file = source.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            if is_folder {
                self.write(&format!("{target}/{file}"));
            }
            if name == "mv" {
                self.write(source);
            }
        }
        if !is_folder {
            self.write(target);
        }
    }

    fn tar(&mut self, words: &[&str]) {
        // Its first word may be flags without a dash.
        let Some((first, rest)) = words.split_first() else { return };
        let dashed = if first.starts_with('-') { first.to_string() } else { format!("-{first}") };
        let options = Options::parse(&[&[dashed.as_str()], rest].concat(), "f C file directory");
        if options.has("x extract") && !options.has("O to-stdout") {
            self.write_in(options.value("C directory").unwrap_or("."));
        } else if options.has("c r create append") {
            self.write_all(&options.values("f file"));
        }
    }

    fn patch(&mut self, options: &Options<'_>) {
        self.within(options.value("d directory"), |shell| {
            match options.value("o output").or(options.operands.first().copied()) {
                Some(file) => shell.write(file),
                None => shell.apply_diff(options.value("i input"), options.value("p strip") != Some("0")),
            }
        });
    }

    /// Writes the files that a unified diff names, or else some file here.
    fn apply_diff(&mut self, file: Option<&str>, has_prefix: bool) {
        let diff = file
            .filter(|file| *file != "-")
            .map_or(self.scope.input.clone(), |file| self.script_in(file))
            .unwrap_or_default();
        let headers = diff.lines().filter_map(|line| line.strip_prefix("+++ ")?.split('\t').next());
        let names: Vec<&str> =
            headers.map(|name| name.split_once('/').filter(|_| has_prefix).map_or(name, |(_, rest)| rest)).collect();
        if names.is_empty() || names.contains(&"dev/null") || names.contains(&"/dev/null") {
            self.write_in(".");
        } else {
            self.write_all(&names);
        }
    }

    /// Moving between commits is let through: that is not the agent writing code.
    fn git(&mut self, words: &[&str]) {
        let Some((verb, words)) = words.split_first() else { return };
        let options = Options::parse(words, "p s source directory include exclude");
        match *verb {
            "apply" | "am" if options.has("apply") || !options.has("check stat numstat summary cached abort") => {
                self.apply_diff(options.operands.first().copied(), options.value("p") != Some("0"));
            }
            "mv" | "rm" if !options.has("cached n") => self.write_all(&options.operands),
            "restore" if options.has("W worktree") || !options.has("S staged") => self.write_all(&options.operands),
            "checkout" => self.write_all(words.split(|word| *word == "--").nth(1).unwrap_or_default()),
            _ => {}
        }
    }
}
