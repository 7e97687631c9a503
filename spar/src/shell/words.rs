//! From a word as it is written to the text that a program would get.

use brush_parser::ParserOptions;
use brush_parser::word::{self, Parameter, ParameterExpr, TildeExpr, WordPiece, WordPieceWithSource};

use super::{HOLE, LARGEST_BYTES, Shell};

impl Shell<'_> {
    /// Also follows the commands that are substituted into it.
    pub(super) fn expand(&mut self, word: &str) -> String {
        if !word.contains(['$', '`', '~', '\\', '\'', '"']) {
            return word.to_owned();
        }
        word::parse(word, &ParserOptions::default()).map_or(HOLE.into(), |pieces| self.join(&pieces))
    }

    pub(super) fn expand_document(&mut self, text: &str) -> String {
        if !text.contains(['$', '`']) {
            return text.to_owned();
        }
        word::parse_heredoc(text, &ParserOptions::default()).map_or(HOLE.into(), |pieces| self.join(&pieces))
    }

    pub(super) fn variable(&self, name: &str) -> Option<String> {
        if name == "PWD" {
            return Some(self.scope.cwd.as_ref().map_or(HOLE.into(), |cwd| cwd.to_string_lossy().into_owned()));
        }
        // The hook's own last folder is not the shell's.
        let inherited = || (self.surroundings.variable)(name).filter(|_| name != "OLDPWD");
        self.scope.variables.get(name).cloned().or_else(inherited)
    }

    fn join(&mut self, pieces: &[WordPieceWithSource]) -> String {
        let mut text = String::new();
        for piece in pieces {
            text += &self.piece(&piece.piece).unwrap_or(HOLE.into());
            // A loop can double a variable at each turn.
            if text.len() > LARGEST_BYTES {
                return HOLE.into();
            }
        }
        text
    }

    fn piece(&mut self, piece: &WordPiece) -> Option<String> {
        match piece {
            WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => Some(text.clone()),
            WordPiece::AnsiCQuotedText(text) => Some(text.replace("\\n", "\n").replace("\\'", "'")),
            WordPiece::EscapeSequence(escape) => Some(escape.strip_prefix('\\').unwrap_or(escape).to_owned()),
            WordPiece::DoubleQuotedSequence(inner) | WordPiece::GettextDoubleQuotedSequence(inner) => {
                Some(self.join(inner))
            }
            WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
            WordPiece::TildeExpansion(TildeExpr::WorkingDir) => self.variable("PWD"),
            WordPiece::TildeExpansion(_) | WordPiece::ArithmeticExpression(_) => None,
            WordPiece::ParameterExpansion(ParameterExpr::Parameter { parameter, indirect: false }) => {
                self.parameter(parameter)
            }
            WordPiece::ParameterExpansion(ParameterExpr::UseDefaultValues { parameter, default_value, .. }) => {
                self.parameter(parameter).or_else(|| Some(self.expand(default_value.as_ref()?)))
            }
            // Without its ending, a path is still in the same folder.
            WordPiece::ParameterExpansion(ParameterExpr::RemoveSmallestSuffixPattern { parameter, .. }) => {
                self.parameter(parameter).map(|path| format!("{path}{HOLE}"))
            }
            WordPiece::ParameterExpansion(_) => None,
            WordPiece::CommandSubstitution(script) | WordPiece::BackquotedCommandSubstitution(script) => {
                self.output_of(script)
            }
        }
    }

    fn parameter(&self, parameter: &Parameter) -> Option<String> {
        match parameter {
            Parameter::Named(name) => self.variable(name),
            Parameter::Positional(number) => self.scope.variables.get(&number.to_string()).cloned(),
            _ => None,
        }
    }

    fn output_of(&mut self, script: &str) -> Option<String> {
        match script.trim() {
            "pwd" => self.variable("PWD"),
            "git rev-parse --show-toplevel" => {
                let top = self.scope.cwd.as_ref()?.ancestors().find(|folder| folder.join(".git").exists())?;
                Some(top.to_string_lossy().into_owned())
            }
            _ => {
                self.subshell(|shell| shell.source(script));
                None
            }
        }
    }
}
