//! Files that a few lines of Python, JavaScript, Ruby, Perl or PHP write, where the name is a literal or a variable
//! that was set to one. The languages are alike enough in that for one rough reading.

use std::collections::HashMap;

use Token::{Mark, Name, Text};

/// They write, or remove, their first argument.
const WRITERS: &[&str] = &[
    "writeFile",
    "writeFileSync",
    "appendFile",
    "appendFileSync",
    "createWriteStream",
    "writeTextFile",
    "writeTextFileSync",
    "file_put_contents",
    "unlink",
    "unlinkSync",
    "rmSync",
    "rmtree",
];
/// They write their second.
const COPIERS: &[&str] = &["copyFile", "copyFileSync", "copyfile", "rename", "renameSync"];
/// On anything else, `write` takes the text and not a name.
const FILE_CLASSES: &[&str] = &["File", "IO", "Bun"];

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Name(&'a str),
    Text(&'a str),
    Mark(char),
}

fn tokens(code: &str) -> Vec<Token<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (mut tokens, mut rest) = (Vec::new(), code.trim_start());
    while let Some(first) = rest.chars().next() {
        let length = if first == '#' || rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if is_name(first) {
            let length = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
            // Python's `r"…"` is a string like any other.
            if &rest[..length] != "r" || !rest[length..].starts_with(['"', '\'']) {
                tokens.push(Name(&rest[..length]));
            }
            length
        } else if let Some(quote) = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote))
        {
            let inner = &rest[quote.len()..];
            let end = end_of_text(inner, quote);
            tokens.push(Text(&inner[..end]));
            quote.len() + end + if inner[end..].starts_with(quote) { quote.len() } else { 0 }
        } else {
            tokens.push(Mark(first));
            first.len_utf8()
        };
        rest = rest[length..].trim_start();
    }
    tokens
}

fn end_of_text(inner: &str, quote: &str) -> usize {
    let mut escaped = false;
    let end = inner.char_indices().find(|(at, c)| {
        let ends = !escaped && (inner[*at..].starts_with(quote) || (*c == '\n' && ["'", "\""].contains(&quote)));
        escaped = !escaped && *c == '\\';
        ends
    });
    end.map_or(inner.len(), |(at, _)| at)
}

pub fn written_by(code: &str) -> Vec<&str> {
    let tokens = tokens(code);
    let mut known: HashMap<&str, &str> = HashMap::new();
    let mut written = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let Name(name) = *token else { continue };
        let (before, after) = (&tokens[..at], &tokens[at + 1..]);
        let value = |token| value_of(token, &known);
        if let [Mark('='), assigned @ ..] = after {
            match assigned {
                [Text(file), ..]
                | [Name("Path"), Mark('('), Text(file), ..]
                | [Name("pathlib"), Mark('.'), Name("Path"), Mark('('), Text(file), ..] => known.insert(name, file),
                _ => known.remove(name),
            };
            continue;
        }
        let file = match (name, before, after.strip_prefix(&[Mark('(')]).unwrap_or(after)) {
            (
                "write_text" | "write_bytes",
                [.., Name("Path"), Mark('('), file, Mark(')'), Mark('.')] | [.., file, Mark('.')],
                _,
            ) => value(file),
            ("open", _, [Name("my"), _, Mark(','), Text(mode), rest @ ..] | [_, Mark(','), Text(mode), rest @ ..])
                if mode.starts_with('>') =>
            {
                match (mode.trim_start_matches(['>', ' ']), rest) {
                    (layer, [Mark(','), file, ..]) if layer.is_empty() || layer.starts_with(':') => value(file),
                    (file, _) => Some(file).filter(|file| !file.starts_with(['&', '$'])),
                }
            }
            (
                "open" | "fopen" | "openSync",
                _,
                [file, Mark(','), Text(mode), ..] | [file, Mark(','), Name("mode"), Mark('='), Text(mode), ..],
            ) if mode.len() <= 3 && mode.contains(['w', 'a', 'x', '+']) => value(file),
            ("write", [.., Name(class), Mark('.')], [file, Mark(','), ..]) if FILE_CLASSES.contains(class) => {
                value(file)
            }
            ("write", before, [file, Mark(','), ..]) if before.last() != Some(&Mark('.')) => value(file),
            ("remove", [.., Name("os"), Mark('.')], [file, ..]) => value(file),
            ("copy" | "move", [.., Name("shutil"), Mark('.')], [_, Mark(','), file, ..]) => value(file),
            (_, _, [file, ..]) if WRITERS.contains(&name) => value(file),
            (_, _, [_, Mark(','), file, ..]) if COPIERS.contains(&name) => value(file),
            _ => None,
        };
        written.extend(file);
    }
    written
}

fn value_of<'a>(token: &Token<'a>, known: &HashMap<&str, &'a str>) -> Option<&'a str> {
    let text = match token {
        Text(text) => text,
        Name(name) => known.get(name)?,
        Mark(_) => return None,
    };
    // A name that starts with something interpolated could be anywhere.
    Some(*text).filter(|text| !text.starts_with(['$', '#', '{', '%']))
}
