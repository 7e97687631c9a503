//! Telling a program's flags from its operands, as getopt does.

pub struct Options<'a> {
    /// Each name without its dashes, and its value if it has one.
    flags: Vec<(&'a str, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Options<'a> {
    /// `valued` lists the flags that take a value, between spaces. One that ends in `?` takes it only if attached.
    pub fn parse(words: &[&'a str], valued: &str) -> Self {
        Self::read(words, valued, false)
    }

    /// For a program that leaves everything from its first operand on to another.
    pub fn leading(words: &[&'a str], valued: &str) -> Self {
        Self::read(words, valued, true)
    }

    fn read(words: &[&'a str], valued: &str, stops: bool) -> Self {
        let takes = |name: &str| valued.split(' ').any(|known| known == name);
        let may_take = |name: &str| valued.split(' ').any(|known| known.strip_suffix('?') == Some(name));
        let mut options = Self { flags: Vec::new(), operands: Vec::new() };
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            match (word.strip_prefix("--"), word.strip_prefix('-')) {
                (Some(""), _) => break,
                (Some(long), _) => options.flags.push(match long.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None => (long, if takes(long) { words.next() } else { None }),
                }),
                (None, Some(mut cluster)) if !cluster.is_empty() => {
                    while let Some(letter) = cluster.chars().next() {
                        let (name, rest) = cluster.split_at(letter.len_utf8());
                        let value = match rest {
                            "" if takes(name) => words.next(),
                            _ => (takes(name) || may_take(name)).then_some(rest),
                        };
                        options.flags.push((name, value));
                        cluster = if value.is_some() { "" } else { rest };
                    }
                }
                _ => {
                    options.operands.push(word);
                    if stops {
                        break;
                    }
                }
            }
        }
        options.operands.extend(words);
        options
    }

    /// Whether any of the names, between spaces, was given.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(flag, _)| names.split(' ').any(|name| name == *flag))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        let named = self.flags.iter().filter(|(flag, _)| names.split(' ').any(|name| name == *flag));
        named.filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    pub fn after_first(&self) -> &[&'a str] {
        self.operands.get(1..).unwrap_or_default()
    }
}
