//! Reading a model's reply: `NODE` and `FACT` blocks, or `NOTHING`.

use crate::text::one_line;

/// The model is asked for a few. Many more is a model that has run away.
const MAX_BLOCKS: usize = 16;
const MAX_BLOCK_BYTES: usize = 32 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Block {
    /// A node file. The name after `NODE` is never used: an id comes from the text, and is checked.
    Node(String),
    Fact(String),
}

impl Block {
    pub fn text(&self) -> &str {
        let (Self::Node(text) | Self::Fact(text)) = self;
        text
    }
}

/// The blocks, none for `NOTHING`, or why this is not an answer.
pub(super) fn read(reply: &str) -> Result<Vec<Block>, String> {
    let mut blocks = Vec::new();
    let mut open: Option<(bool, Vec<&str>)> = None;
    for line in reply.trim_start_matches('\u{feff}').lines() {
        let marker = line.trim().strip_prefix("===").and_then(|rest| rest.strip_suffix("==="));
        match (marker.and_then(|marker| marker.split_whitespace().next()), &mut open) {
            (Some("END"), _) => blocks.extend(open.take().and_then(|(is_node, lines)| block(is_node, &lines))),
            (Some(kind @ ("NODE" | "FACT")), None) => open = Some((kind == "NODE", Vec::new())),
            (Some("NODE" | "FACT"), Some(_)) => break,
            (_, Some((_, lines))) => lines.push(line),
            (_, None) => {}
        }
    }
    let mut words =
        reply.lines().map(|line| line.trim_matches(|c: char| !c.is_alphanumeric())).filter(|line| !line.is_empty());
    match blocks.len() {
        _ if open.is_some() => Err("the reply was cut off inside a block".into()),
        0 if words.next_back().is_some_and(|last| last.eq_ignore_ascii_case("NOTHING")) => Ok(blocks),
        0 if reply.trim().is_empty() => Err("the reply was empty".into()),
        0 => Err(format!("the reply has no block and is not NOTHING: {}", one_line(reply, 160))),
        count if count > MAX_BLOCKS => Err(format!("the reply has {count} blocks, and at most {MAX_BLOCKS} are taken")),
        _ if blocks.iter().any(|block| block.text().len() > MAX_BLOCK_BYTES) => {
            Err(format!("a block is over {} KiB", MAX_BLOCK_BYTES >> 10))
        }
        _ => Ok(blocks),
    }
}

fn block(is_node: bool, lines: &[&str]) -> Option<Block> {
    let text = lines.join("\n");
    // Models like to put a file in a code fence.
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.split_once('\n')?.1.strip_suffix("```"));
    let text = fenced.unwrap_or(&text).trim().to_owned();
    (!text.is_empty()).then(|| if is_node { Block::Node(text + "\n") } else { Block::Fact(text) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_whole_answer_counts() {
        for nothing in ["NOTHING", "**NOTHING**\r\n", "No lasting facts here.\n\nNOTHING."] {
            assert_eq!(read(nothing), Ok(Vec::new()));
        }
        for not_an_answer in ["", "Usage limit reached.", "I can do NOTHING with this.", "===NODE a.md===\n---\nid: a"]
        {
            assert!(read(not_an_answer).is_err(), "{not_an_answer}");
        }
        let fenced =
            "Here:\r\n=== NODE ../x.md ===\r\n```markdown\r\nON CONFLICT DO\r\nNOTHING\r\n```\r\n===END===\r\n";
        assert_eq!(read(fenced), Ok(vec![Block::Node("ON CONFLICT DO\nNOTHING\n".into())]));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn facts_come_back_whatever_lies_between(facts in prop::collection::vec("[a-z][a-zN=\n ]{0,20}[a-z]", 1..4), chatter in "[a-zA-Z \n]{0,20}") {
            let reply: String = facts.iter().map(|fact| format!("{chatter}\n===FACT===\n{fact}\n===END===\n")).collect();
            prop_assert_eq!(read(&reply), Ok(facts.into_iter().map(Block::Fact).collect()));
        }
    }
}
