//! Markdown as sections of plain paragraphs, with what they link to and quote as code.

use std::fmt::Write;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

#[derive(Debug, Default)]
pub(super) struct Document {
    /// The first has no heading, and opens with one paragraph for each line of the front matter.
    pub sections: Vec<Section>,
    /// The text after the front matter.
    pub body: String,
    /// Link targets and inline code, which may be paths.
    pub mentions: Vec<String>,
}

#[derive(Debug, Default)]
pub(super) struct Section {
    pub heading: String,
    pub depth: usize,
    pub paragraphs: Vec<Paragraph>,
}

#[derive(Debug, Default)]
pub(super) struct Paragraph {
    pub text: String,
    /// The same, with each link's target in place of its label.
    pub linked: String,
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let (front_matter, body) = split_front_matter(text.trim_start());
        let mut document = Self { sections: vec![Section::default()], body: body.trim().to_owned(), ..Self::default() };
        // Read as markdown, since people put links and unquoted colons there, which YAML refuses.
        let lines = front_matter.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        lines.for_each(|line| document.read(line));
        document.read(body);
        document
    }

    fn read(&mut self, markdown: &str) {
        let mut open = Paragraph::default();
        let (mut hidden, mut in_link) = (0_usize, false);
        for event in Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH) {
            match event {
                Event::Start(Tag::CodeBlock(_) | Tag::Strikethrough | Tag::Image { .. }) => hidden += 1,
                Event::End(TagEnd::CodeBlock | TagEnd::Strikethrough | TagEnd::Image) => hidden -= 1,
                _ if hidden > 0 => {}
                Event::Start(Tag::Link { dest_url, .. }) => {
                    let _ = write!(open.linked, " {} ", dest_url.replace(' ', "%20"));
                    self.mentions.push(dest_url.into_string());
                    in_link = true;
                }
                Event::End(TagEnd::Link) => in_link = false,
                Event::Text(text) => open.push(&text, in_link),
                Event::Code(code) => {
                    open.push(&code, in_link);
                    self.mentions.push(code.into_string());
                }
                Event::SoftBreak | Event::HardBreak => open.push("\n", in_link),
                Event::End(TagEnd::Heading(level)) => {
                    let heading = std::mem::take(&mut open).text.trim().to_owned();
                    self.sections.push(Section { heading, depth: level as usize, paragraphs: Vec::new() });
                }
                Event::Start(Tag::List(_) | Tag::Paragraph | Tag::Heading { .. })
                | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                    let paragraph = Some(std::mem::take(&mut open)).filter(|done| !done.text.trim().is_empty());
                    self.sections
                        .last_mut()
                        .into_iter()
                        .zip(paragraph)
                        .for_each(|(into, done)| into.paragraphs.push(done));
                }
                _ => {}
            }
        }
    }
}

impl Paragraph {
    fn push(&mut self, text: &str, in_link: bool) {
        self.text.push_str(text);
        if !in_link {
            self.linked.push_str(text);
        }
    }
}

fn split_front_matter(text: &str) -> (&str, &str) {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| line.trim() == "---") else { return ("", text) };
    let mut end = first.len();
    for line in lines {
        if line.trim() == "---" {
            return (&text[first.len()..end], &text[end + line.len()..]);
        }
        end += line.len();
    }
    ("", text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn a_heading_in_code_opens_no_section(before in "([a-z é*_~\\[\\]()!-]{0,12}\n){0,4}", inside in "[a-z]{1,8}") {
            let before = before.replace("~~~", "").replace("---", "");
            let document = Document::parse(&format!("{before}\n# Title\n\n```\n# {inside}\n```\n\nText"));
            let last = document.sections.last().unwrap();
            prop_assert_eq!((last.heading.as_str(), last.paragraphs.len()), ("Title", 1));
        }
    }
}
