//! A node's markdown as HTML that can do nothing: markup in it is text, images are not fetched, and only links
//! to nodes, web pages and e-mail addresses are links.

use std::cell::Cell;

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use spor_projections::Graph;

use crate::page::Page;
use crate::parts::visible;

/// A pasted log can hold thousands of words that look like ids.
const LOOKUPS: usize = 1000;
const OUTSIDE: [&str; 3] = ["http://", "https://", "mailto:"];

/// The address of the node with this id, if there is one.
type AddressOf<'a> = Box<dyn Fn(&str) -> Option<String> + 'a>;

pub struct Prose<'a> {
    address_of: AddressOf<'a>,
}

impl<'a> Prose<'a> {
    pub fn new(page: &'a Page<'a>, graph: &'a Graph<'a>) -> Self {
        let lookups = Cell::new(0);
        let address_of = move |id: &str| {
            lookups.update(|count| count + 1);
            let exists = lookups.get() <= LOOKUPS && graph.contains(id).is_ok_and(|exists| exists);
            exists.then(|| page.node_link(id).to_string())
        };
        Self { address_of: Box::new(address_of) }
    }

    /// Plain text, in which each node's id is a link.
    pub fn linked(&self, text: &str) -> Markup {
        let text = visible(text);
        let in_an_id = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        html! {
            @for piece in text.split_inclusive(|c| !in_an_id(c)) {
                @let word = piece.trim_end_matches(|c| !in_an_id(c));
                @match word.contains('-').then(|| (self.address_of)(word)).flatten() {
                    Some(address) => { a href=(address) { (word) } (piece[word.len()..]) }
                    None => (piece),
                }
            }
        }
    }

    pub fn markdown(&self, text: &str) -> Markup {
        let extensions = Options::ENABLE_TABLES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_TASKLISTS
            | Options::ENABLE_WIKILINKS;
        // The tag that ends each link or image that is open.
        let mut open: Vec<&'static str> = Vec::new();
        let ours = |markup: Markup| Event::InlineHtml(markup.into_string().into());
        let events = Parser::new_ext(text, extensions).map(|event| match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(visible(&text).into()),
            Event::Text(text) if open.is_empty() => ours(self.linked(&text)),
            Event::Text(text) => Event::Text(visible(&text).into()),
            Event::Code(text) if open.is_empty() => ours(html! { code { (self.linked(&text)) } }),
            Event::Code(text) => Event::Code(visible(&text).into()),
            Event::Start(Tag::HtmlBlock) => Event::Html("<pre>".into()),
            Event::End(TagEnd::HtmlBlock) => Event::Html("</pre>".into()),
            Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                let address = self.destination(link_type, &dest_url);
                open.push(if address.is_some() { "</a>" } else { "</span>" });
                Event::InlineHtml(address.map_or("<span>".to_owned(), |address| start_of_link(&address)).into())
            }
            Event::Start(Tag::Image { .. }) => {
                open.push("</span>");
                Event::InlineHtml("<span class=\"image\">image: ".into())
            }
            Event::End(TagEnd::Link | TagEnd::Image) => Event::InlineHtml(open.pop().unwrap_or_default().into()),
            Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
                level: below_ours(level),
                id: None,
                classes: Vec::new(),
                attrs: Vec::new(),
            }),
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_ours(level))),
            // Alignment is written as an inline style, which the policy forbids.
            Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
            event => event,
        });
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, events);
        PreEscaped(html)
    }

    fn destination(&self, kind: LinkType, written: &str) -> Option<String> {
        if kind == LinkType::Email {
            return Some(format!("mailto:{written}"));
        }
        if OUTSIDE.iter().any(|scheme| written.to_ascii_lowercase().starts_with(scheme)) {
            return Some(written.to_owned());
        }
        (self.address_of)(written.rsplit('/').next()?.trim_end_matches(".md"))
    }
}

fn start_of_link(address: &str) -> String {
    format!("<a href=\"{}\" rel=\"noreferrer\">", html! { (visible(address)) }.into_string())
}

/// The page's own title is the only first-level heading.
fn below_ours(level: HeadingLevel) -> HeadingLevel {
    level.max(HeadingLevel::H2)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rendered(text: &str) -> String {
        let address_of = Box::new(|id: &str| (id == "dec-a").then(|| "/nodes/dec-a".to_owned()));
        Prose { address_of }.markdown(text).into_string()
    }

    #[test]
    fn a_node_is_linked_however_it_is_named() {
        for text in ["See dec-a.", "`dec-a`", "[it](./dec-a.md)", "[[dec-a]]"] {
            assert_eq!(rendered(text).matches("<a href=\"/nodes/dec-a\"").count(), 1, "{text}");
        }
        assert_eq!(rendered("dec-ab [x](dec-b.md)"), "<p>dec-ab <span>x</span></p>\n");
    }

    #[test]
    fn hidden_characters_show_even_as_entities() {
        assert_eq!(rendered("a\u{202e}b&#x202e;"), "<p>a\u{fffd}b\u{fffd}</p>\n");
    }

    const HARMLESS: &str = "a p pre code span h2 blockquote table thead tbody tr th td";
    const PIECES: [&str; 24] = [
        "<script>",
        "<img src=x onerror=y>",
        "<!--",
        "<",
        ">",
        "\"",
        "[",
        "](",
        ")",
        "![",
        "]]",
        "[[",
        "javascript:x",
        "https://a.invalid/\" onclick=\"y",
        "dec-a",
        "\n",
        "\n\n",
        "```",
        "`",
        "|:-:|",
        "|a|",
        "# ",
        "[r]: data:x",
        "[r]",
    ];

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn no_text_yields_a_tag_or_an_address_of_its_own(
            pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..24),
        ) {
            let html = rendered(&pieces.concat());
            for tag in html.split('<').skip(1).map(|rest| rest.split('>').next().unwrap_or_default()) {
                let mut parts = tag.split('"');
                let (start, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
                let allowed = match start.trim_start_matches('/') {
                    "a href=" => ["/nodes/", "https://", "mailto:"].iter().any(|safe| value.starts_with(safe)),
                    "span class=" | "code class=" => true,
                    name => name == "br /" || HARMLESS.split(' ').any(|harmless| harmless == name),
                };
                let rest: String = parts.collect();
                prop_assert!(allowed && ["", " rel=noreferrer"].contains(&rest.as_str()), "<{tag}> in {html}");
            }
        }
    }
}
