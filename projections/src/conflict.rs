//! Two versions of a node that cannot both stand.
//!
//! One stays in the node's file. The other is kept in a node of type `conflict`, so that it travels through git like
//! any node, and a verdict given in one clone reaches them all. That type is never part of a briefing.

use crate::node::{Node, ParseError, Value, blob_id, changed_side, merge, sides_of_markers};

pub const CONFLICT: &str = "conflict";

/// Of tildes, because backticks would change which conflict markers in the text count as fenced.
const FENCE: &str = "~~~~~~~~";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clash {
    /// Both changed these parts.
    Parts(Vec<String>),
    /// One removed the node, and the other changed it.
    Removal,
    /// Two nodes were made under one id, or their files cannot be compared.
    Whole,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The id of the node.
    pub target: String,
    pub clash: Clash,
    /// The version that does not stand; for a removal, the one that was removed. `None` if no node could hold it.
    pub other: Option<String>,
}

/// What two people's versions of a node come to. `None` is no node. It makes no difference which side is whose.
pub fn reconcile(
    id: &str,
    base: Option<&str>,
    one: Option<&str>,
    two: Option<&str>,
) -> (Option<String>, Option<Conflict>) {
    if let Some(text) = changed_side(base, one, two) {
        return (text.map(str::to_owned), None);
    }
    let conflict = |clash, other: &str| Some(Conflict { target: id.to_owned(), clash, other: Some(other.to_owned()) });
    let same = |one: &str, two: &str| Node::parse(one).is_ok_and(|node| Ok(node) == Node::parse(two));
    let (Some(one), Some(two)) = (one, two) else {
        let (base, edited) = (base.unwrap_or_default(), one.or(two).unwrap_or_default());
        return if same(base, edited) {
            (None, None)
        } else {
            (Some(edited.to_owned()), conflict(Clash::Removal, base))
        };
    };
    if let Some(merged) = base.and_then(|base| merge(base, one, two)) {
        return (Some(merged.text), merged.clash.and_then(|(parts, other)| conflict(Clash::Parts(parts), &other)));
    }
    let mut sides = [one, two];
    sides.sort_by_key(|text| (Node::parse(text).is_err(), *text));
    let [kept, other] = sides;
    // Two clones may each have recorded the same conflict, on different days.
    let agree = same(kept, other) || Node::parse(kept).is_ok_and(|node| node.kind() == CONFLICT);
    (Some(kept.to_owned()), conflict(Clash::Whole, other).filter(|_| !agree))
}

/// Redoes a merge that someone committed with git's markers in it. `None` if the text has none.
pub fn without_markers(id: &str, text: &str) -> Option<(Option<String>, Option<Conflict>)> {
    (Node::parse(text) == Err(ParseError::ConflictMarkers)).then(|| {
        let [base, one, two] = sides_of_markers(text);
        reconcile(id, Some(&base), Some(&one), Some(&two))
    })
}

impl Conflict {
    /// The same in every clone that meets this conflict.
    pub fn id(&self) -> String {
        let words: String =
            self.target.chars().take(100).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let hash =
            blob_id(&format!("{}\n{}\n{}", self.target, self.title(), self.other.as_deref().unwrap_or_default()));
        format!("{CONFLICT}-{}-{}", words.to_lowercase(), hex::encode(&hash[..4]))
    }

    fn title(&self) -> String {
        match &self.clash {
            Clash::Parts(parts) => format!("Two changes to {} of {}", parts.join(", "), self.target),
            Clash::Removal => format!("{} was both changed and removed", self.target),
            Clash::Whole => format!("Two nodes have the id {}", self.target),
        }
    }

    /// What each verdict does.
    pub fn choices(&self) -> &'static str {
        match self.clash {
            Clash::Parts(_) => "Accept takes the other version; reject keeps the one that stands.",
            Clash::Removal => "Accept removes the node; reject keeps it.",
            Clash::Whole => "Accept adds the other node under a new id; reject drops it.",
        }
    }

    /// The file of the node that records this.
    pub fn render(&self, date: &str) -> String {
        let mut node = Node::default();
        let (clash, parts) = match &self.clash {
            Clash::Parts(parts) => ("parts", Some(parts)),
            Clash::Removal => ("removal", None),
            Clash::Whole => ("whole", None),
        };
        let (id, title) = (self.id(), self.title());
        let summary = format!("This waits in `spor review`. {}", self.choices());
        let header = [
            ("id", &*id),
            ("type", CONFLICT),
            ("title", &title),
            ("summary", &summary),
            ("date", date),
            ("target", &self.target),
            ("clash", clash),
        ];
        header.into_iter().for_each(|(key, text)| node.set(key, text));
        parts.into_iter().for_each(|parts| node.set("parts", Value::List(parts.clone())));
        let other = self.other.as_deref().unwrap_or_default().trim_end();
        node.body = format!("The other version:\n\n{FENCE}\n{other}\n{FENCE}");
        if Node::parse(&node.render()).is_err() {
            node.body =
                "The other version is too large or too broken to keep here. `git log --full-history` has it.".into();
        }
        node.render()
    }

    pub fn read(node: &Node) -> Option<Self> {
        let clash = match node.text("clash")? {
            "parts" => Clash::Parts(node.list("parts").to_vec()),
            "removal" => Clash::Removal,
            _ => Clash::Whole,
        };
        let fenced = node.body.split_once(&format!("{FENCE}\n")).and_then(|(_, rest)| rest.rsplit_once(FENCE));
        Some(Self { target: node.text("target")?.to_owned(), clash, other: fenced.map(|(text, _)| text.to_owned()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::node::MAX_FILE_BYTES;

    fn recorded(other: &str) -> Conflict {
        let conflict = Conflict {
            target: "../Odd".into(),
            clash: Clash::Parts(vec!["edge blocks x".into()]),
            other: Some(other.into()),
        };
        let node = Node::parse(&conflict.render("2027-01-01")).unwrap();
        assert!(node.id().starts_with("conflict----odd-"), "{}", node.id());
        let read = Conflict::read(&node).unwrap();
        assert_eq!((&read.target, &read.clash), (&conflict.target, &conflict.clash));
        read
    }

    #[test]
    fn the_other_version_comes_back_whatever_it_holds() {
        let other = format!("---\nid: a\n---\n{FENCE}\n```\n<<<<<<< a\n=======\n>>>>>>> b\n```\n{FENCE}\n");
        assert_eq!(recorded(&other).other, Some(other));
    }

    #[test]
    fn a_version_too_large_to_hold_still_makes_a_readable_conflict() {
        assert_eq!(recorded(&"x".repeat(MAX_FILE_BYTES)).other, None);
    }

    #[test]
    fn a_broken_file_never_wins() {
        let (kept, conflict) = reconcile("a", None, Some("!"), Some("---\nid: a\n---\n"));
        assert_eq!((kept.unwrap().as_str(), conflict.unwrap().other.unwrap().as_str()), ("---\nid: a\n---\n", "!"));
    }
}
