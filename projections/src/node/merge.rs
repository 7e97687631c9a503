//! The three-way merge of a node file: by field, list item, edge and body line.
//!
//! The result does not depend on which side is whose, so two clones that make the same merge get the same bytes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use itertools::Itertools;

use super::layout::{Layout, lines};
use super::{Edge, Edit, Node, Value, apply};

/// What is merged on its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Field(String),
    Edge { kind: String, to: String },
    Body,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Content {
    Value(Value),
    /// A file may state one edge twice, with different attributes.
    Edges(Vec<Edge>),
    Body(String),
}

type Parts = BTreeMap<Part, Content>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Merged {
    pub text: String,
    /// The parts that the two sides changed in different ways, and the merge with those decided the other way.
    pub clash: Option<(Vec<String>, String)>,
}

/// Whichever side changed, or `None` if both did, in different ways.
pub fn changed_side<T: PartialEq>(base: T, one: T, two: T) -> Option<T> {
    if one == base { Some(two) } else { (two == base || two == one).then_some(one) }
}

/// `None` if one of the three is no node, or the changes together would not make one.
pub fn merge(base: &str, one: &str, two: &str) -> Option<Merged> {
    let (first, second) = (one.min(two), one.max(two));
    let (text, clashes) = favouring(base, first, second)?;
    let clash = if clashes.is_empty() {
        None
    } else {
        Some((clashes.iter().map(Part::to_string).collect(), favouring(base, second, first)?.0))
    };
    Some(Merged { text, clash })
}

fn favouring(base_text: &str, kept_text: &str, other_text: &str) -> Option<(String, Vec<Part>)> {
    let read = |text: &str| Node::parse(text).ok().map(|node| parts_of(&node));
    let (base, kept, other) = (read(base_text)?, read(kept_text)?, read(other_text)?);
    let both_changed = |part: &Part| kept.get(part) != base.get(part) && other.get(part) != base.get(part);
    let (mut wanted, mut clashes) = (Parts::new(), Vec::new());
    for part in kept.keys().chain(other.keys()).collect::<BTreeSet<_>>() {
        let [old, ours, theirs] = [&base, &kept, &other].map(|parts| parts.get(part));
        let merged = match changed_side(old, ours, theirs) {
            _ if part.signed_field().is_some_and(|field| both_changed(&field)) => Some(ours.cloned()),
            Some(content) => Some(content.cloned()),
            None => merge_within(part, old, ours, theirs),
        };
        if merged.is_none() {
            clashes.push(part.clone());
        }
        wanted.extend(merged.unwrap_or_else(|| ours.cloned()).map(|content| (part.clone(), content)));
    }
    let is_right = |text: &String| read(text).as_ref() == Some(&wanted);
    // A merge by lines keeps the spelling of both sides, so it is used whenever it means the right thing.
    let by_lines = diffy::merge(base_text, kept_text, other_text).ok().filter(is_right);
    let by_parts = || {
        let text = rewrite(kept_text, &kept, &wanted).filter(is_right)?;
        Some(with_new_comments(&text, base_text, other_text).filter(is_right).unwrap_or(text))
    };
    Some((by_lines.or_else(by_parts)?, clashes))
}

/// Two changes to one part, joined if they concern different items or lines of it.
fn merge_within(
    part: &Part,
    base: Option<&Content>,
    kept: Option<&Content>,
    other: Option<&Content>,
) -> Option<Option<Content>> {
    use Content::Body;
    match (base, kept, other) {
        (Some(Body(base)), Some(Body(kept)), Some(Body(other))) => {
            let [base, kept, other] = [base, kept, other].map(|body| format!("{body}\n"));
            Some(Some(Body(diffy::merge(&base, &kept, &other).ok()?.trim().to_owned())))
        }
        (_, Some(Content::Value(Value::Text(one))), Some(Content::Value(Value::Text(two))))
            if *part == Part::Field("updated_at".into()) =>
        {
            Some(Some(Content::Value(one.max(two).into())))
        }
        _ => {
            let (old, ours, theirs) = (items(base)?, items(kept)?, items(other)?);
            let [in_old, in_ours, in_theirs] = [old, ours, theirs].map(HashSet::<&String>::from_iter);
            let staying = ours.iter().filter(|item| in_theirs.contains(item) || !in_old.contains(item));
            let added = theirs.iter().filter(|item| !in_old.contains(item) && !in_ours.contains(item));
            let merged: Vec<String> = staying.chain(added).cloned().collect();
            Some((!merged.is_empty() || kept.and(other).is_some()).then_some(Content::Value(Value::List(merged))))
        }
    }
}

fn items(content: Option<&Content>) -> Option<&[String]> {
    match content {
        None => Some(&[]),
        Some(Content::Value(Value::List(items))) => Some(items),
        Some(_) => None,
    }
}

fn rewrite(text: &str, from: &Parts, to: &Parts) -> Option<String> {
    let mut edits = edits_between(from, to, |_| true);
    let mut text = text.to_owned();
    // `Edit::Body` would also tidy the space round the body.
    if let (Some(Content::Body(old)), Some(Edit::Body(new))) = (from.get(&Part::Body), edits.last()) {
        let Layout { newline, closer, .. } = Layout::of(&text).ok()?;
        let old = old.replace('\n', newline);
        if let Some(at) = text[closer.end..].find(&old).filter(|_| !old.is_empty()).map(|at| closer.end + at) {
            text.replace_range(at..at + old.len(), &new.replace('\n', newline));
            edits.pop();
        }
    }
    apply(&text, &edits).ok()
}

/// Comments in the header belong to no part, so those that the other side added are carried over by themselves.
fn with_new_comments(text: &str, base: &str, other: &str) -> Option<String> {
    fn comments(text: &str) -> Option<Vec<&str>> {
        let header = &text[..Layout::of(text).ok()?.closer.start];
        Some(lines(header).map(|(_, line)| line.trim_end()).filter(|line| line.starts_with('#')).collect())
    }
    let known: HashSet<&str> = comments(base)?.into_iter().chain(comments(text)?).collect();
    let Layout { newline, closer, .. } = Layout::of(text).ok()?;
    let new = comments(other)?.into_iter().filter(|line| !known.contains(line)).flat_map(|line| [line, newline]);
    Some([&text[..closer.start]].into_iter().chain(new).chain([&text[closer.start..]]).collect())
}

fn parts_of(node: &Node) -> Parts {
    let fields = node.fields.iter().map(|(key, value)| (Part::Field(key.clone()), Content::Value(value.clone())));
    let edges = node.edges.iter().cloned().into_group_map_by(|edge| (edge.kind.clone(), edge.to.clone()));
    let edges = edges.into_iter().map(|((kind, to), edges)| (Part::Edge { kind, to }, Content::Edges(edges)));
    fields.chain(edges).chain([(Part::Body, Content::Body(node.body.clone()))]).collect()
}

fn edits_between(from: &Parts, to: &Parts, chosen: impl Fn(&Part) -> bool) -> Vec<Edit> {
    let parts: BTreeSet<&Part> = from.keys().chain(to.keys()).collect();
    let mut edits = Vec::new();
    for part in parts.into_iter().filter(|part| from.get(part) != to.get(part) && chosen(part)) {
        match (part, to.get(part)) {
            (_, Some(Content::Body(body))) => edits.push(Edit::Body(body.clone())),
            (Part::Field(key), Some(Content::Value(value))) => edits.push(Edit::set(key, value.clone())),
            (Part::Field(key), _) => edits.push(Edit::unset(key)),
            (Part::Edge { kind, to }, content) => {
                edits.push(Edit::RemoveEdge { kind: kind.clone(), to: to.clone() });
                if let Some(Content::Edges(edges)) = content {
                    edits.extend(edges.iter().cloned().map(Edit::AddEdge));
                }
            }
            (Part::Body, _) => {}
        }
    }
    edits
}

impl Node {
    /// The edits that give this node the named parts of `other`.
    pub fn edits_taking(&self, other: &Self, names: &[String]) -> Vec<Edit> {
        let named = |part: &Part| names.contains(&part.to_string());
        let chosen = |part: &Part| named(part) || part.signed_field().is_some_and(|field| named(&field));
        edits_between(&parts_of(self), &parts_of(other), chosen)
    }

    /// What a part named in [`Merged::clash`] holds.
    pub fn part(&self, name: &str) -> Option<String> {
        Some(match parts_of(self).into_iter().find(|(part, _)| part.to_string() == name)?.1 {
            Content::Value(Value::Text(text)) | Content::Body(text) => text,
            Content::Value(Value::List(items)) => items.join(", "),
            Content::Edges(edges) => {
                edges.iter().flat_map(|edge| &edge.attributes).map(|(key, value)| format!("{key}: {value}")).join(", ")
            }
        })
    }
}

impl Part {
    /// `priority_by`, `priority_at` and `priority_via` say who set `priority`, so they go with it.
    fn signed_field(&self) -> Option<Self> {
        let Self::Field(key) = self else { return None };
        ["_by", "_at", "_via"].into_iter().find_map(|suffix| Some(Self::Field(key.strip_suffix(suffix)?.to_owned())))
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(key) => f.write_str(key),
            Self::Edge { kind, to } => write!(f, "edge {kind} {to}"),
            Self::Body => f.write_str("body"),
        }
    }
}

/// The base and the two files that git folded into one with conflict markers.
/// Unless git wrote the base out too, it is taken to be what the two have in common.
pub fn sides_of_markers(text: &str) -> [String; 3] {
    let mut sides = [const { String::new() }; 3];
    let mut reading = 0..3;
    for (_, line) in lines(text) {
        let inside = reading.len() == 1;
        reading = match line.trim_end() {
            marker if !inside && marker.starts_with("<<<<<<< ") => 1..2,
            marker if inside && marker.starts_with("|||||||") => 0..1,
            "=======" if inside && reading.start < 2 => 2..3,
            marker if inside && marker.starts_with(">>>>>>> ") => 0..3,
            _ => {
                sides[reading.clone()].iter_mut().for_each(|side| side.push_str(line));
                continue;
            }
        };
    }
    sides
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const BASE: &str = "\u{feff}---\r\nid:   task-a\r\n# why\r\nodd:  'spelled  so'\r\ntitle: T\r\ntags: [a, b]\r\nedges:\r\n    - { to: x, type: blocks }\r\n---\r\none\r\n\r\ntwo\r\n\r\nthree";

    fn edited(edits: &[Edit]) -> String {
        apply(BASE, edits).unwrap()
    }

    #[test]
    fn neighbouring_changes_all_stay_and_other_lines_keep_their_bytes() {
        let one = BASE.replace("title: T", "title: U\r\n# new").replace("[a, b]", "[a, c]").replace("one", "1");
        let two = BASE.replace("[a, b]", "[a, b, d]").replace("three", "3");
        let merged = merge(BASE, &one, &two).unwrap();
        let node = Node::parse(&merged.text).unwrap();
        assert_eq!((merged.clash, node.title()), (None, "U"));
        assert_eq!(node.list("tags").iter().sorted().join(" "), "a c d");
        assert!(merged.text.starts_with(&BASE[..BASE.find("title").unwrap()]) && merged.text.contains("# new\r\n"));
        assert!(merged.text.contains("    - { to: x, type: blocks }\r\n"));
        assert!(merged.text.ends_with("---\r\n1\r\n\r\ntwo\r\n\r\n3"));
    }

    #[test]
    fn who_set_a_field_goes_with_the_field() {
        let signed =
            |priority: &str, by: &str| edited(&[Edit::set("priority", priority), Edit::set("priority_by", by)]);
        assert_eq!(merge(BASE, &signed("p1", "A"), &signed("p1", "B")).unwrap().clash, None);
        let Merged { text, clash } = merge(BASE, &signed("p2", "A"), &signed("p1", "B")).unwrap();
        assert_eq!((text, clash), (signed("p1", "B"), Some((vec!["priority".into()], signed("p2", "A")))));
    }

    #[test]
    fn markers_give_both_sides_back() {
        let marked = "a\n<<<<<<< HEAD\nb\n||||||| base\nx\n=======\nc\n>>>>>>> theirs\n=======\n";
        assert_eq!(sides_of_markers(marked), ["a\nx\n=======\n", "a\nb\n=======\n", "a\nc\n=======\n"]);
    }

    fn any_edit() -> impl Strategy<Value = Edit> {
        let edge = ("[xyz]", prop::option::of("[pq]")).prop_map(|(to, note)| Edge {
            attributes: note.map(|note| ("note".to_owned(), note)).into_iter().collect(),
            ..Edge::new("blocks", to)
        });
        prop_oneof![
            ("title|odd|status", "[a-c]").prop_map(|(key, value)| Edit::set(&key, value)),
            "title|tags|odd".prop_map(|key| Edit::unset(&key)),
            prop::collection::btree_set("[a-d]", 0..4)
                .prop_map(|tags| Edit::set("tags", Value::List(tags.into_iter().collect()))),
            edge.prop_map(Edit::AddEdge),
            "[xyz]".prop_map(|to| Edit::RemoveEdge { kind: "blocks".into(), to }),
            "(one|1|I)\n\ntwo\n\n(three|3|III)".prop_map(Edit::Body),
        ]
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn a_merge_is_symmetric_and_loses_no_change(
            one in prop::collection::vec(any_edit(), 0..4),
            two in prop::collection::vec(any_edit(), 0..4),
        ) {
            let (one, two) = (edited(&one), edited(&two));
            let merged = merge(BASE, &one, &two).unwrap();
            prop_assert_eq!(&merged, &merge(BASE, &two, &one).unwrap());
            prop_assert_eq!(&merge(BASE, BASE, &one).unwrap().text, &one);
            prop_assert!(merged.text.starts_with(&BASE[..BASE.find("odd").unwrap()]));

            let read = |text: &str| parts_of(&Node::parse(text).unwrap());
            let base = read(BASE);
            let kept = [&merged.text].into_iter().chain(merged.clash.as_ref().map(|(_, other)| other));
            let kept: Vec<Parts> = kept.map(|text| read(text)).collect();
            for side in [read(&one), read(&two)] {
                for part in side.keys().chain(base.keys()).filter(|part| side.get(part) != base.get(part)) {
                    let (old, new) = (base.get(part), side.get(part));
                    let holds = |parts: &Parts| match (old, new, parts.get(part)) {
                        (Some(Content::Body(old)), Some(Content::Body(new)), Some(Content::Body(now))) => {
                            new.lines().all(|line| old.contains(line) || now.lines().contains(&line))
                        }
                        (_, _, now) if *part == Part::Field("tags".into()) => {
                            let [old, new, now] = [old, new, now].map(|list| items(list).unwrap());
                            old.iter().chain(new).all(|tag| {
                                old.contains(tag) == new.contains(tag) || now.contains(tag) == new.contains(tag)
                            })
                        }
                        (_, _, now) => now == new,
                    };
                    prop_assert!(kept.iter().any(holds), "{part} is lost");
                }
            }
        }
    }
}
