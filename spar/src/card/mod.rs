//! `spar card`: one idea as a small picture.

mod content;
mod draw;
mod role;

use std::path::Path;

use content::Card;

use crate::page::Destination;
use crate::{Machine, Reply, Result, text};

const LONGEST_NAME: usize = 60;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// The shape of the picture
    #[arg(long, ignore_case = true)]
    layout: Layout,
    /// The idea in a few words; it also names the file
    #[arg(long, value_name = "TEXT")]
    title: String,
    /// The idea in a sentence
    #[arg(long, value_name = "TEXT")]
    subtitle: String,
    /// A point under the picture; what follows a `|` is muted (up to 3)
    #[arg(long, value_name = "TEXT|MUTED")]
    bullet: Vec<String>,
    /// A closing line
    #[arg(long, value_name = "TEXT")]
    close: Option<String>,
    #[command(flatten)]
    destination: Destination,

    /// A step (2 to 5)
    #[arg(long, value_name = "ROLE:LABEL", help_heading = "Chain")]
    step: Vec<String>,
    /// Draw an arrow from the last step back to the first
    #[arg(long = "loop", value_name = "CAPTION", num_args = 0..=1, default_missing_value = "", help_heading = "Chain")]
    back: Option<String>,

    /// The source
    #[arg(long, value_name = "ROLE:LABEL", help_heading = "Fanout")]
    from: Vec<String>,
    /// What it all passes through
    #[arg(long, value_name = "ROLE:LABEL", help_heading = "Fanout")]
    via: Option<String>,
    /// A target (2 to 4)
    #[arg(long, value_name = "ROLE:LABEL", help_heading = "Fanout")]
    to: Vec<String>,

    /// A party (2)
    #[arg(long, value_name = "ROLE:LABEL", help_heading = "Sequence")]
    actor: Vec<String>,
    /// `>:text` from the first party, or `<:text` from the second (2 to 4)
    #[arg(long, value_name = "MESSAGE", help_heading = "Sequence")]
    msg: Vec<String>,

    /// One side (2)
    #[arg(long, value_name = "ROLE:TITLE|BODY", help_heading = "Compare")]
    card_pane: Vec<String>,
}

const EXAMPLES: &str = r#"A role gives its label a colour, the same on every card. A card has at most 3 roles.

Example:
  spar card --layout chain --title "Predict first" --subtitle "A guess gives you a position." \
    --step "you:You predict" --step "agent:It implements" --step "you:You compare" --loop"#;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    Chain,
    Fanout,
    Sequence,
    Compare,
}

impl Flags {
    pub fn run(self, machine: &Machine) -> Result<Reply> {
        let card = Card::check(&self)?;
        let html = draw::page(&card, &machine.config()?.cards.theme);
        self.destination.deliver(machine, &Path::new("cards").join(file_name(&card.title)), &html)
    }
}

/// The title's words in whatever script. A title that has none still gets a name of its own.
fn file_name(title: &str) -> String {
    let title = title.to_lowercase();
    let slug: String = text::slug(&title).chars().take(LONGEST_NAME).collect();
    match slug.trim_end_matches('-') {
        "" => format!("card-{:08x}.html", crc32fast::hash(title.as_bytes())),
        slug => format!("{slug}.html"),
    }
}
