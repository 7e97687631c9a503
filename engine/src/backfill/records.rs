//! Finding a repo's decision records, and what they say of each other and of the code.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use spor_projections::node::MAX_FILE_BYTES;

use super::record::{Record, Status};
use super::supersession::{Claim, claims};
use super::{Finding, PATHS_KEPT, Repo, Skipped, SourceKind, cleaned, day_of, split_path, words};
use crate::Result;
use crate::ports::Reporter;

const EXTENSIONS: [&str; 6] = ["md", "markdown", "mdx", "rst", "adoc", "asciidoc"];
const FOLDER_ENDINGS: [&str; 6] = ["-adr", "-adrs", "-madr", "-decisions", "-decision-records", "-decision-log"];
const INDEXES: [&str; 6] = ["readme", "index", "toc", "summary", "contributing", "changelog"];
const TEMPLATE_WORDS: [&str; 9] = ["template", "adr", "madr", "decision", "record", "bare", "minimal", "short", "full"];
const RELATED_KEPT: usize = 8;

/// A record's name: its file's, or its folder's if it has a folder to itself.
pub(super) struct Name<'a> {
    pub folder: &'a str,
    pub stem: String,
}

impl<'a> Name<'a> {
    pub fn of(path: &'a str) -> Self {
        let (folder, file) = split_path(path);
        let stem = text_stem(file).unwrap_or(file).replace("%20", " ").to_lowercase();
        let (outer, own) = split_path(folder);
        let by_folder = Self { folder: outer, stem: own.to_lowercase() };
        if INDEXES.contains(&stem.as_str()) && by_folder.number().is_some() { by_folder } else { Self { folder, stem } }
    }

    /// As in `0007-use-x` and `adr-007`. A date is not one.
    pub fn number(&self) -> Option<u32> {
        let stem = self.stem.strip_prefix("adr").unwrap_or(&self.stem);
        let mut words = words(stem);
        let (first, rest) = (words.next()?, words.take(2).collect_vec());
        let is_date = first.len() == 4 && rest.len() == 2 && rest.iter().all(|word| word.parse::<u8>().is_ok());
        first.parse().ok().filter(|_| !is_date)
    }

    /// Whether this is `old` moved or retitled. A number alone is not enough: two branches often take the same one.
    pub fn may_have_been(&self, old: &Self) -> bool {
        let telling =
            |stem: &str| words(stem).filter(|word| word.len() > 3 && word.parse::<u64>().is_err()).collect_vec();
        let shares_a_word = || telling(&self.stem).iter().any(|word| telling(&old.stem).contains(word));
        let has_its_place = self.folder == old.folder && self.number().is_some() && self.number() == old.number();
        self.stem == old.stem || (has_its_place && shares_a_word())
    }

    fn is_scaffolding(&self) -> bool {
        let is_filler =
            |word: String| TEMPLATE_WORDS.contains(&word.as_str()) || word.chars().all(|c| "0xn".contains(c));
        INDEXES.contains(&self.stem.trim_start_matches('_'))
            || self.folder.ends_with("templates")
            || (self.stem.contains("template") && words(&self.stem).all(is_filler))
    }
}

/// A document's file name without its extension. `None` for any other kind of file.
pub(super) fn text_stem(file: &str) -> Option<&str> {
    file.rsplit_once('.')
        .filter(|(_, end)| EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(end)))
        .map(|(stem, _)| stem)
}

/// The documents in the usual folders and in those that an `.adr-dir` names.
pub(super) fn candidates<'r>(repo: &'r Repo<'_>) -> Vec<&'r str> {
    let pointers = repo.own_files().filter(|path| split_path(path).1 == ".adr-dir");
    let named = pointers.filter_map(|path| joined(split_path(path).0, cleaned(&repo.code.text(path)?).trim()));
    let named = named.collect_vec();
    let is_usual = |folder: &str| {
        let name = format!("-{}", words(folder).join("-"));
        FOLDER_ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    let holds_records = |path: &&str| {
        let (folder, name) = (split_path(path).0, Name::of(path));
        folder.split('/').any(is_usual)
            || named.iter().any(|named| folder == named || path.starts_with(&format!("{named}/")))
            || (name.stem.starts_with("adr") && name.number().is_some())
    };
    repo.own_files().filter(|path| text_stem(path).is_some()).filter(holds_records).collect()
}

pub(super) fn find(repo: &Repo<'_>, reporter: &dyn Reporter, skipped: &mut Vec<Skipped>) -> Result<Vec<Finding>> {
    let candidates = candidates(repo).into_iter().filter(|path| !Name::of(path).is_scaffolding()).collect_vec();
    let mut records = Vec::new();
    for (done, path) in candidates.iter().enumerate() {
        reporter.progress("reading decision records", done as u64, candidates.len() as u64);
        match read(repo, path) {
            Ok(record) => records.push((*path, record)),
            Err(reason) => skipped.push(Skipped::new(path, reason)),
        }
    }
    let undated = records.iter().filter(|(_, record)| record.date.is_none());
    let added = repo.code.first_added(&undated.map(|(path, _)| split_path(path).0).unique().collect_vec())?;

    let shelf = Shelf::of(records.iter().map(|(path, _)| *path).collect());
    let replacements = replacements(&records, &shelf);
    let finding = |(position, (path, record)): (usize, &(&str, Record))| {
        let successors = replacements.range((position, 0)..(position + 1, 0)).map(|(_, new)| *new).collect_vec();
        let linked = record.document.mentions.iter().filter_map(|target| shelf.by_name(position, target));
        let is_plain = |other: &usize| {
            *other != position && !successors.contains(other) && !replacements.contains(&(*other, position))
        };
        Finding {
            identity: shelf.identity(position),
            date: record.date.clone().or_else(|| added.get(*path).map(|time| day_of(*time))),
            related: linked.filter(is_plain).unique().take(RELATED_KEPT).collect(),
            paths: anchors(repo, path, record, |path| shelf.paths.binary_search(&path).is_ok()),
            ..worded(path, record, successors.clone())
        }
    };
    Ok(records.iter().enumerate().map(finding).collect())
}

fn read(repo: &Repo<'_>, path: &str) -> Result<Record, &'static str> {
    let text = repo.code.text(path).ok_or("it is a link, or cannot be read")?;
    if text.len() > MAX_FILE_BYTES {
        return Err("it is over 1 MiB");
    }
    let mut text = cleaned(&text);
    // Markdown reads the underlined headings of reStructuredText as they are, but not AsciiDoc's.
    if path.ends_with("doc") {
        let heading = |line: &str| match line.split_once(' ') {
            Some((marks, rest)) if marks.chars().all(|c| c == '=') => format!("{} {rest}", "#".repeat(marks.len())),
            _ => line.to_owned(),
        };
        text = text.lines().map(heading).join("\n");
    }
    match Record::parse(&text) {
        None => Err("it has no title"),
        Some(record) if record.title.starts_with(['{', '[']) && record.title.ends_with(['}', ']']) => {
            Err("it is a template that was not filled in")
        }
        Some(record) if record.status.is_none() && record.outcome().is_none() && Name::of(path).number().is_none() => {
            Err("it has no number, status or decision")
        }
        Some(record) => Ok(record),
    }
}

fn worded(path: &str, record: &Record, superseded_by: Vec<usize>) -> Finding {
    let (status, state) = match record.status.unwrap_or(Status::Accepted) {
        Status::Rejected => ("rejected", "rejected"),
        _ if !superseded_by.is_empty() => ("superseded", "superseded"),
        Status::Superseded => ("superseded", "superseded"),
        Status::Deprecated => ("superseded", "deprecated"),
        Status::Accepted => ("active", "accepted"),
        Status::Proposed => ("proposed", "proposed"),
    };
    Finding {
        summary: record.outcome().or_else(|| record.context()).unwrap_or_else(|| record.title.clone()),
        title: record.title.clone(),
        body: record.document.body.clone(),
        status: Some(status),
        state,
        superseded_by,
        ..Finding::new(SourceKind::Adr, path.to_owned(), "decision")
    }
}

/// Each old record with a new one that replaces it, whichever of the two says so.
fn replacements(records: &[(&str, Record)], shelf: &Shelf<'_>) -> BTreeSet<(usize, usize)> {
    let mut pairs = BTreeSet::new();
    for (position, (_, record)) in records.iter().enumerate() {
        let resolve = |token: &str| shelf.by_name(position, token).or_else(|| shelf.by_number(position, token));
        let is_in_force = !matches!(record.status, Some(Status::Proposed | Status::Rejected));
        pairs.extend(claims(record, &resolve).into_iter().filter_map(|claim| match claim {
            Claim::Replaces(old) => is_in_force.then_some((old, position)),
            Claim::ReplacedBy(new) => Some((position, new)),
        }));
    }
    // Of two that each claim to replace the other, the later one does.
    pairs.iter().copied().filter(|(old, new)| old < new || !pairs.contains(&(*new, *old))).collect()
}

/// The record's own file, then the files and folders of the repo that it names.
fn anchors(repo: &Repo<'_>, path: &str, record: &Record, is_record: impl Fn(&str) -> bool) -> Vec<String> {
    let folder = split_path(path).0;
    let in_repo = |mention: &String| {
        // A bare word such as `test` is a folder only by chance.
        let mention = mention.split(['#', ':']).next().filter(|mention| mention.contains(['/', '.']))?;
        [folder, &repo.part, ""].into_iter().filter_map(|from| joined(from, mention)).find(|path| repo.has(path))
    };
    let named = record.document.mentions.iter().filter_map(in_repo).filter(|path| !is_record(path) && path != folder);
    [path.to_owned()].into_iter().chain(named).unique().take(PATHS_KEPT).collect()
}

/// `relative` as seen from `folder`, unless that leaves the repo.
fn joined(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            part => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Finds records by the names that other records call them.
struct Shelf<'a> {
    /// Sorted.
    paths: Vec<&'a str>,
    stems: HashMap<String, Vec<usize>>,
    numbers: HashMap<Option<u32>, Vec<usize>>,
}

impl<'a> Shelf<'a> {
    fn of(paths: Vec<&'a str>) -> Self {
        let stems = (0..paths.len()).into_group_map_by(|record| Name::of(paths[*record]).stem);
        let numbers = (0..paths.len()).into_group_map_by(|record| Name::of(paths[*record]).number());
        Self { paths, stems, numbers }
    }

    /// The name alone where that is enough, so that a record is the same one after its folder has moved.
    fn identity(&self, record: usize) -> String {
        let stem = Name::of(self.paths[record]).stem;
        if self.stems[&stem].len() == 1 { stem } else { self.paths[record].to_owned() }
    }

    fn by_name(&self, from: usize, target: &str) -> Option<usize> {
        let target = target.split(['#', '?']).next()?.trim_end_matches('/');
        let exact = joined(split_path(self.paths[from]).0, target);
        let exact = exact.and_then(|path| self.paths.binary_search(&path.as_str()).ok());
        exact.or_else(|| self.nearest(from, self.stems.get(&Name::of(target).stem)?))
    }

    /// Also mends a link to a record that has been retitled since.
    fn by_number(&self, from: usize, token: &str) -> Option<usize> {
        let number = Name::of(token.trim_start_matches('#')).number().filter(|_| !token.contains("://"))?;
        self.nearest(from, self.numbers.get(&Some(number))?)
    }

    /// The one record that shares the most folders with `from`.
    fn nearest(&self, from: usize, records: &[usize]) -> Option<usize> {
        let folders = |record: usize| Name::of(self.paths[record]).folder.split('/');
        let shared = |record: &usize| folders(from).zip(folders(*record)).take_while(|(a, b)| a == b).count();
        records.iter().copied().max_set_by_key(shared).into_iter().exactly_one().ok()
    }
}
