//! Changes that were reverted and stayed so, as rejected approaches.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Finding, PATHS_KEPT, Repo, SourceKind, cleaned, day_of, has_word, words};
use crate::Result;
use crate::code::{Message, Stored};
use crate::ports::Reporter;

const UNDOING: [&str; 3] = ["revert", "reverts", "reverted"];
const REDOING: [&str; 4] = ["reapply", "re-apply", "reland", "re-land"];
const TEMPORARY: &[&str] = &["temporary", "temporarily", "temp", "tmp", "wip"];
const LANDED_AGAIN: &str = "the change landed again";
/// A revert of more files says nothing about any one of them.
const SWEEP_FILES: usize = 50;
/// Bounds how many files are in memory at once.
const REVERTS_PER_READ: usize = 64;
/// A shorter line, such as a brace, could be from any change.
const TELLING_LINE_BYTES: usize = 8;

/// What a commit does to a change, which goes by the subject that it first had.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Turn<'m> {
    change: &'m str,
    undoes: bool,
}

struct Revert<'m> {
    message: &'m Message,
    change: &'m str,
    original: Option<&'m Message>,
    /// Later commits that have the change's subject, each with whether it names the revert or the change too.
    returns: Vec<(&'m str, bool)>,
    is_repeated: bool,
}

pub(super) fn find(repo: &Repo<'_>, reporter: &dyn Reporter) -> Result<Vec<Finding>> {
    let reverts = reverts(&repo.messages);
    let mut findings = Vec::new();
    for (done, reverts) in reverts.chunks(REVERTS_PER_READ).enumerate() {
        reporter.progress("reading reverts", (done * REVERTS_PER_READ) as u64, 0);
        let returns = reverts.iter().flat_map(|revert| revert.returns.iter().map(|(sha, _)| *sha));
        let shas = reverts.iter().map(|revert| revert.message.sha.as_str()).chain(returns).unique().collect_vec();
        let paths: HashMap<_, _> = repo.code.commits(&shas)?.into_iter().map(|it| (it.sha, it.paths)).collect();
        let paths_of = |sha: &str| paths.get(sha).map_or(&[][..], Vec::as_slice);
        let changed = reverts.iter().map(|revert| (revert.message.sha.as_str(), paths_of(&revert.message.sha)));
        for (revert, is_back) in reverts.iter().zip(are_back(repo, &changed.collect_vec())?) {
            let own = paths_of(&revert.message.sha);
            // "Fix the tests" may be the subject of any number of changes.
            let returned = |(sha, sure): &(&str, bool)| *sure || paths_of(sha).iter().any(|path| own.contains(path));
            if repo.is_touched_by(own) {
                findings.push(revert.finding(repo.project, own, is_back || revert.returns.iter().any(returned)));
            }
        }
    }
    Ok(findings)
}

pub(super) fn is_revert(message: &Message) -> bool {
    unwrapped(&message.subject).undoes || target(&message.body).is_some()
}

fn reverts(messages: &[Message]) -> Vec<Revert<'_>> {
    let by_sha = (0..messages.len()).sorted_by_key(|position| &messages[*position].sha).collect_vec();
    let position_of = |digits: &str| {
        let first = by_sha.partition_point(|position| messages[*position].sha.as_str() < digits);
        by_sha.get(first).copied().filter(|position| messages[*position].sha.starts_with(digits))
    };
    let (mut turns, mut reverts) = (Vec::<Turn<'_>>::new(), Vec::<Revert<'_>>::new());
    let mut by_change: HashMap<String, Vec<usize>> = HashMap::new();
    let mut requests = HashMap::new();
    for message in messages {
        let title = request_title(message);
        requests.extend(title.map(|_| (message.subject.as_str(), turns.len())));
        let by_subject = unwrapped(title.unwrap_or(&message.subject));
        let named = target(&message.body).filter(|_| !message.is_merge);
        let original = named.and_then(position_of).or_else(|| requests.get(by_subject.change).copied());
        // Any other merge's subject names a branch, not the change.
        let has_subject =
            |position: usize| !messages[position].is_merge || request_title(&messages[position]).is_some();
        let original = original.filter(|position| *position < turns.len() && has_subject(*position));
        let turn = match original {
            Some(position) => Turn { undoes: !turns[position].undoes, ..turns[position] },
            None if named.is_some() && by_subject.change == without_request(&message.subject) => {
                Turn { undoes: true, ..by_subject }
            }
            None => by_subject,
        };
        turns.push(turn.clone());
        // The commits that a merge brings in speak for themselves.
        if message.is_merge || (reverts.is_empty() && !turn.undoes) {
            continue;
        }
        let key = words(turn.change).join(" ");
        let is_explicit = turn.change != without_request(&message.subject);
        for earlier in by_change.get(&key).into_iter().flatten() {
            let earlier = &mut reverts[*earlier];
            if turn.undoes {
                earlier.is_repeated |= earlier.returns.is_empty();
            } else {
                earlier.returns.push((&message.sha, is_explicit));
            }
        }
        if turn.undoes {
            by_change.entry(key).or_default().push(reverts.len());
            let original = original.map(|position| &messages[position]).filter(|original| !original.is_merge);
            reverts.push(Revert { message, change: turn.change, original, returns: Vec::new(), is_repeated: false });
        }
    }
    reverts
}

/// The title of the pull request that a merge brings in.
fn request_title(message: &Message) -> Option<&str> {
    message.body.lines().next().filter(|_| message.is_merge && message.subject.starts_with("Merge pull request #"))
}

/// Peels `Revert "…"` and `Reapply "…"` off a subject.
fn unwrapped(subject: &str) -> Turn<'_> {
    let mut turn = Turn { change: without_request(subject), undoes: false };
    while let Some((word, rest)) = turn.change.split_once(' ') {
        let verb = word.split([':', '(']).next().unwrap_or_default().to_lowercase();
        let undoes = UNDOING.contains(&verb.as_str());
        let quoted = rest.trim().strip_prefix('"').map(|rest| rest.rsplit_once('"').map_or(rest, |(inner, _)| inner));
        // "Revert to polling" names what came back, not what was turned down.
        let is_unclear = undoes && quoted.is_none() && !word.ends_with(':') && has_word(rest, &["to", "back"]);
        if is_unclear || !(undoes || REDOING.contains(&verb.as_str())) {
            break;
        }
        turn = Turn { change: without_request(quoted.unwrap_or(rest)), undoes: turn.undoes != undoes };
    }
    turn
}

/// Without the ` (#12)` that a squashed pull request adds.
fn without_request(subject: &str) -> &str {
    let split = subject.trim().strip_suffix(')').and_then(|rest| rest.rsplit_once(" (#"));
    split.filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(subject, |(rest, _)| rest).trim()
}

/// The commit that git's own line names. One further down is a step of a squashed branch, not its point.
fn target(body: &str) -> Option<&str> {
    let (before, rest) = body.split_once("This reverts commit ")?;
    let digits = rest.split(|c: char| !c.is_ascii_hexdigit()).next()?;
    (digits.len() >= 7 && !before.contains("* Revert")).then_some(digits)
}

/// Whether what each revert took out is in `HEAD` again, by whatever commit.
fn are_back(repo: &Repo<'_>, reverts: &[(&str, &[String])]) -> Result<Vec<bool>> {
    let commits = reverts.iter().map(|(sha, _)| [format!("{sha}^"), (*sha).to_owned(), "HEAD".into()]).collect_vec();
    let files = |paths: &[String]| paths.len().min(PATHS_KEPT);
    let wanted = reverts.iter().zip(&commits).flat_map(|((_, paths), commits)| {
        paths[..files(paths)].iter().flat_map(|path| commits.iter().map(|commit| (commit.as_str(), path.as_str())))
    });
    let stored = repo.code.stored(&wanted.collect_vec())?;
    let ids = stored.iter().map(|stored| match stored {
        Some(Stored::File(id)) => Some(id.as_str()),
        _ => None,
    });
    let distinct = ids.clone().flatten().unique().collect_vec();
    let contents: HashMap<_, _> = distinct.iter().copied().zip(repo.code.contents(&distinct)?).collect();
    let mut versions = ids.map(|id| id.and_then(|id| contents.get(id)).map_or("", String::as_str)).tuples();
    Ok(reverts.iter().map(|(_, paths)| is_back(versions.by_ref().take(files(paths)))).collect())
}

/// Takes each file with the change, after the revert, and now.
fn is_back<'t>(versions: impl Iterator<Item = (&'t str, &'t str, &'t str)>) -> bool {
    let lines = |text: &'t str| text.lines().map(str::trim).filter(|line| line.len() >= TELLING_LINE_BYTES).collect();
    let (mut added, mut removed) = (Vec::new(), Vec::new());
    for (tried, reverted, now) in versions {
        let [tried, reverted, now]: [HashSet<&str>; 3] = [tried, reverted, now].map(lines);
        added.extend(tried.difference(&reverted).map(|line| now.contains(line)));
        removed.extend(reverted.difference(&tried).map(|line| !now.contains(line)));
    }
    // Lines also go for other reasons, so those count only for a change that added none.
    let signs = if added.is_empty() { removed } else { added };
    !signs.is_empty() && signs.iter().filter(|is_back| **is_back).count() * 5 >= signs.len() * 4
}

impl Revert<'_> {
    fn finding(&self, project: &str, paths: &[String], is_back: bool) -> Finding {
        let Message { sha, time, .. } = self.message;
        let (change, date, reason) = (cleaned(self.change), day_of(*time), prose(&self.message.body));
        let mut body = format!("Reverted in {sha:.12} on {date}.\n\n{reason}").trim().to_owned();
        if let Some(original) = self.original {
            let said = format!("\n\nThe change was {:.12}: {change}\n\n{}", original.sha, prose(&original.body));
            body.push_str(said.trim_end());
        }
        let reason = if reason.is_empty() { "The commit gives no reason." } else { &reason };
        let passed_over = [
            (is_back, LANDED_AGAIN),
            (self.is_repeated, "a later commit reverts the same change"),
            (has_word(&change, TEMPORARY), "the change was meant to be temporary"),
        ];
        Finding {
            title: format!("Reverted: {change}"),
            summary: format!("Tried and reverted on {date}. {reason}"),
            body,
            date: Some(date),
            status: Some(if is_back { "superseded" } else { "rejected" }),
            state: if is_back { "landed again" } else { "reverted" },
            passed_over: passed_over.into_iter().find_map(|(applies, reason)| applies.then_some(reason)),
            paths: paths.iter().filter(|_| paths.len() <= SWEEP_FILES).take(PATHS_KEPT).cloned().collect(),
            commits: vec![format!("{project}@{sha}")],
            ..Finding::new(SourceKind::Revert, format!("commit {sha:.12}"), "decision")
        }
    }
}

/// A message's body without its trailers and the lines that git writes for a revert.
pub(super) fn prose(body: &str) -> String {
    let is_trailer = |line: &str| {
        let key = line.split_once(": ").map_or("", |(key, _)| key);
        key.eq_ignore_ascii_case("spor") || (key.contains('-') && !key.contains(' '))
    };
    let is_pointer = |line: &str| line.trim().strip_prefix("Reverts ").is_some_and(|what| !what.contains(' '));
    let body = cleaned(body);
    let lines =
        body.lines().filter(|line| !is_trailer(line) && !line.starts_with("changes made to ") && !is_pointer(line));
    let mut lines = lines.map(|line| match line.strip_prefix("This reverts commit ") {
        Some(rest) => {
            let rest = rest.trim_start_matches(|c: char| c.is_ascii_hexdigit()).trim_start_matches(['.', ',', ' ']);
            rest.strip_prefix("reversing").unwrap_or(rest)
        }
        None => line,
    });
    lines.join("\n").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn each_revert_turns_the_change_over(
            change in "Use [a-zé\"]{1,6} [a-z]{3,6}",
            layers in prop::collection::vec(("Revert|Reapply|Reland", "| \\(#[1-9]\\)"), 0..5),
        ) {
            let wrap = |inner, (verb, request): &(String, String)| format!("{verb} \"{inner}\"{request}");
            let subject = layers.iter().fold(change.clone(), wrap);
            let undoes = layers.iter().filter(|(verb, _)| verb == "Revert").count() % 2 == 1;
            prop_assert_eq!(unwrapped(&subject), Turn { change: &change, undoes });
        }
    }
}
