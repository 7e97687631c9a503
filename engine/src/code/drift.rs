//! What became of files since given commits, with a handful of questions to git however many there are.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Code, Step, Stored};
use crate::Result;

/// A file is rewritten when it has kept less than this percentage of its lines.
const LINES_KEPT: usize = 40;
/// How far back renames and first versions are looked for.
const MOST_STEPS: usize = 5_000;
/// Bounds the memory that old versions take.
const FILES_READ_AT_ONCE: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Anchor {
    pub path: String,
    pub commit: String,
    /// Work on it was under way, so the next commit to change it is the one to measure from.
    pub unfinished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Intact,
    Rewritten,
    Gone,
}

pub(super) struct History<'a> {
    code: &'a dyn Code,
    pub head: &'a str,
    times: HashMap<String, i64>,
    /// Newest first, with times that never rise.
    mainline: Vec<(String, i64)>,
    places: HashMap<String, usize>,
}

/// By path, each change to it, newest first: its place on the mainline, and the name that the file had after it.
struct Changes<'s>(HashMap<&'s str, Vec<(usize, &'s str)>>);

impl<'a> History<'a> {
    pub fn of(code: &'a dyn Code, head: &'a str) -> Result<Self> {
        let mut mainline = code.mainline()?;
        let mut earliest = i64::MAX;
        for (_, time) in &mut mainline {
            earliest = earliest.min(*time);
            *time = earliest;
        }
        let places = mainline.iter().enumerate().map(|(place, (sha, _))| (sha.clone(), place)).collect();
        Ok(Self { code, head, times: code.ancestry(&[head.to_owned()], &[])?.into_iter().collect(), mainline, places })
    }

    /// `None` for a commit that `HEAD` does not reach.
    pub fn time_of(&self, sha: &str) -> Option<i64> {
        self.times.get(sha).copied()
    }

    /// The last commit by that time, or else the first of all.
    pub fn at(&self, time: i64) -> &str {
        self.mainline.get(self.place_at(time)).or(self.mainline.last()).map_or(self.head, |(sha, _)| sha)
    }

    fn place_at(&self, time: i64) -> usize {
        self.mainline.partition_point(|(_, made)| *made > time)
    }

    /// How many commits of the mainline came after this one.
    fn place(&self, sha: &str) -> usize {
        self.places.get(sha).copied().unwrap_or_else(|| self.place_at(self.time_of(sha).unwrap_or(0)))
    }

    /// An anchor that git never had, such as a glob or an ignored file, gets no fate.
    pub fn fates<'n>(&self, anchors: Vec<&'n Anchor>) -> Result<HashMap<&'n Anchor, Fate>> {
        let code = self.code;
        let mut stored = code.stored(&anchors.iter().map(|anchor| (&*anchor.commit, &*anchor.path)).collect_vec())?;
        let missing: HashSet<&str> =
            anchors.iter().map(|anchor| &*anchor.path).unique().filter(|path| !code.exists(path)).collect();
        let starts_later = |anchor: &Anchor, stored: &Option<Stored>| anchor.unfinished || stored.is_none();
        let to_trace = anchors
            .iter()
            .zip(&stored)
            .filter(|(anchor, stored)| starts_later(anchor, stored) || missing.contains(&*anchor.path));
        let depth = to_trace.map(|(anchor, _)| self.place(&anchor.commit)).max();
        let steps = depth.map(|depth| code.latest_steps(depth.min(MOST_STEPS))).transpose()?.unwrap_or_default();
        let changes = Changes::of(&steps);
        let staged = if missing.is_empty() { None } else { code.changed_since(self.head)? };
        let staged: HashMap<String, String> = staged.into_iter().flatten().collect();

        let mut later = Vec::new();
        for (index, anchor) in anchors.iter().enumerate() {
            if starts_later(anchor, &stored[index]) {
                stored[index] = None;
                let first = changes.since(&anchor.path, self.place(&anchor.commit)).next();
                later.extend(first.map(|(place, name)| (index, (steps[place].0.as_str(), name))));
            }
        }
        let first_versions = code.stored(&later.iter().map(|(_, wanted)| *wanted).collect_vec())?;
        later.iter().zip(first_versions).for_each(|((index, _), version)| stored[*index] = version);

        let (mut fates, mut to_compare) = (HashMap::new(), Vec::new());
        for (anchor, stored) in anchors.into_iter().zip(stored) {
            let Some(stored) = stored else { continue };
            let mut name = anchor.path.as_str();
            if missing.contains(name) {
                name = changes.last_name(name, self.place(&anchor.commit));
                name = staged.get(name).map_or(name, String::as_str);
            }
            match stored {
                _ if missing.contains(&*anchor.path) && !code.exists(name) => drop(fates.insert(anchor, Fate::Gone)),
                Stored::Folder => drop(fates.insert(anchor, Fate::Intact)),
                Stored::File(contents) => to_compare.push(((name, contents), anchor)),
            }
        }
        let versions =
            to_compare.into_iter().into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).collect_vec();
        for versions in versions.chunks(FILES_READ_AT_ONCE) {
            let texts = code.contents(&versions.iter().map(|((_, id), _)| id.as_str()).collect_vec())?;
            for (name, versions) in &versions.iter().zip(&texts).chunk_by(|(((name, _), _), _)| *name) {
                let text = code.text(name);
                let lines: Option<HashSet<&str>> = text.as_deref().map(|text| telling_lines(text).collect());
                for ((_, anchors), old) in versions {
                    let rewritten = lines.as_ref().is_some_and(|lines| is_rewritten(old, lines));
                    fates.extend(
                        anchors.iter().map(|anchor| (*anchor, if rewritten { Fate::Rewritten } else { Fate::Intact })),
                    );
                }
            }
        }
        Ok(fates)
    }
}

impl<'s> Changes<'s> {
    fn of(steps: &'s [Step]) -> Self {
        let mut changes: HashMap<_, Vec<_>> = HashMap::new();
        for (place, (_, files)) in steps.iter().enumerate() {
            for (old, new) in files {
                [old, new]
                    .into_iter()
                    .dedup()
                    .for_each(|path| changes.entry(path.as_str()).or_default().push((place, new.as_str())));
            }
        }
        Self(changes)
    }

    /// Oldest first.
    fn since(&self, path: &str, place: usize) -> impl Iterator<Item = (usize, &'s str)> + use<'_, 's> {
        self.0.get(path).into_iter().flatten().rev().copied().filter(move |(changed, _)| *changed < place)
    }

    fn last_name(&self, mut path: &'s str, mut place: usize) -> &'s str {
        while let Some(renamed) = self.since(path, place).find(|(_, name)| *name != path) {
            (place, path) = renamed;
        }
        path
    }
}

/// Indentation and lone brackets say nothing of what a file does.
fn telling_lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric))
}

/// Lines that were only moved or added do not count.
fn is_rewritten(old: &str, now: &HashSet<&str>) -> bool {
    let (kept, all) =
        telling_lines(old).fold((0, 0), |(kept, all), line| (kept + usize::from(now.contains(line)), all + 1));
    kept * 100 < all * LINES_KEPT
}
