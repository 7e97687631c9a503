use spor_workspace::{Changes, CodeRepo, Error, Version};

use crate::scratch::Scratch;

impl Scratch {
    fn code(&self) -> CodeRepo {
        self.at("r").code_repo().unwrap()
    }

    fn commit_file(&self, name: &str, text: &str) -> String {
        self.write(&format!("r/{name}"), text);
        self.commit("r", name)
    }
}

#[test]
fn any_revision_resolves_and_nothing_else_does() {
    let scratch = Scratch::new();
    let first = scratch.repo("r");
    scratch.git("r", &["tag", "--annotate", "--message=one", "v1"]);
    scratch.commit_file("a", "a");
    let code = scratch.code();
    for revision in ["HEAD~1", "v1", &first[..8], ":/Start"] {
        assert_eq!(code.resolve(revision).unwrap(), first, "{revision}");
    }
    for revision in ["", "nope", "--all", "^HEAD", "HEAD:a", "v1..HEAD", "@{99}", &"1".repeat(40)] {
        assert!(matches!(code.resolve(revision), Err(Error::UnknownRevision(_))), "{revision}");
    }
}

#[test]
fn commits_come_with_their_trailers_and_paths() {
    let mut scratch = Scratch::new();
    scratch.set("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    let first = scratch.repo("r");
    scratch.set("GIT_COMMITTER_DATE", "2020-02-01T00:00:00Z");
    scratch.write("r/-odd \"é\"\nname", "x");
    scratch.write("r/plain", "x");
    let second = scratch.commit("r", "Retry twice\n\nWhy.\n\nSpor: dec-retry, task-a\nspor: task-b");
    let empty = scratch.commit("r", "Spor: only-a-subject");
    let code = scratch.code();

    let commits = code.recent_commits(2).unwrap();
    assert_eq!(commits, [code.commit(&empty).unwrap(), code.commit(&second).unwrap()]);
    assert!(commits[0].node_ids.is_empty() && commits[0].paths.is_empty());
    assert_eq!(commits[1].subject, "Retry twice");
    assert_eq!(commits[1].node_ids, ["dec-retry", "task-a", "task-b"]);
    assert_eq!(commits[1].paths, ["-odd \"é\"\nname", "plain"]);
    assert_eq!(commits[1].time.to_string(), "2020-02-01T00:00:00Z");
    for after in [None, Some(first.as_str()), Some(&"1".repeat(40))] {
        assert_eq!(code.commits_with_trailers(after).unwrap(), commits[1..]);
    }
    assert_eq!(code.commits_with_trailers(Some(&second)).unwrap(), []);
    assert_eq!(code.commits(&["1111111", &second[..7]]).unwrap(), commits[1..]);
    assert_eq!(code.commits(&["1111111"]).unwrap(), []);
}

#[test]
fn a_repo_without_commits_answers_plainly() {
    let scratch = Scratch::new();
    scratch.git("r", &["init"]);
    scratch.write("r/a", "a");
    scratch.git("r", &["add", "a"]);
    let code = scratch.code();
    assert_eq!(code.recent_commits(5).unwrap(), []);
    assert_eq!(code.default_branch().unwrap(), None);
    assert_eq!(code.changed_files(Changes::Staged).unwrap(), ["a"]);
}

#[test]
fn each_set_of_changes_and_each_version_is_its_own() {
    let scratch = Scratch::new();
    scratch.repo("r");
    scratch.git("r", &["branch", "old"]);
    scratch.commit_file("src/a", "committed\n");
    scratch.write("r/src/a", "staged");
    scratch.git("r", &["add", "."]);
    scratch.write("r/src/a", "edited");
    scratch.write("r/new/b c", "");
    let code = scratch.code();
    assert_eq!(code.changed_files(Changes::Uncommitted).unwrap(), ["new/b c", "src/a"]);
    for changes in [Changes::Staged, Changes::Range("old"), Changes::Range("old...main")] {
        assert_eq!(code.changed_files(changes).unwrap(), ["src/a"]);
    }
    assert!(code.changed_files(Changes::Range("main...old")).unwrap().is_empty());
    assert!(code.changed_files(Changes::Range("--stat")).is_err());

    let versions = [Version::WorkTree, Version::Index, Version::Revision("HEAD")];
    let texts = versions.map(|version| code.text("./src/a", version).unwrap().unwrap());
    assert_eq!(texts, ["edited", "staged", "committed\n"]);
    for version in versions {
        assert_eq!(["src", "missing"].map(|path| code.text(path, version).unwrap()), [None, None]);
        assert!(matches!(code.text("../home/.gitconfig", version), Err(Error::OutsideRepo(_))));
    }
    std::os::unix::fs::symlink("../home/.gitconfig", scratch.path("r/link")).unwrap();
    assert!(code.text("link", Version::WorkTree).is_err());
    std::fs::File::create(scratch.path("r/huge")).unwrap().set_len(8 << 30).unwrap();
    assert!(code.text("huge", Version::WorkTree).unwrap_err().to_string().contains("over 16 MiB"));
}

#[test]
fn inside_a_git_hook_only_the_index_variable_counts() {
    let mut scratch = Scratch::new();
    let head = scratch.repo("r");
    scratch.repo("other");
    scratch.write("r/a", "about to be committed");
    scratch.set("GIT_INDEX_FILE", scratch.path("r/.git/next-index"));
    scratch.git("r", &["add", "a"]);
    scratch.set("GIT_DIR", scratch.path("other/.git"));
    let code = scratch.code();
    assert_eq!(code.head().unwrap(), Some(head));
    assert_eq!(code.changed_files(Changes::Staged).unwrap(), ["a"]);
    assert_eq!(code.text("a", Version::Index).unwrap().unwrap(), "about to be committed");
}

#[test]
fn the_default_branch_is_origins_or_the_only_one() {
    let scratch = Scratch::new();
    scratch.repo("source");
    scratch.git("source", &["branch", "--move", "stable"]);
    let source = scratch.at("source").code_repo().unwrap();
    assert_eq!(source.default_branch().unwrap().as_deref(), Some("stable"));
    scratch.git(".", &["clone", "source", "r"]);
    scratch.git("r", &["switch", "--create", "main"]);
    assert_eq!(scratch.code().default_branch().unwrap().as_deref(), Some("stable"));
}

#[test]
fn merges_squashes_and_rebases_all_count_as_merged() {
    for landing in [&["merge", "work"][..], &["merge", "--squash", "work"], &["cherry-pick", "..work"]] {
        let scratch = Scratch::new();
        scratch.repo("r");
        scratch.git("r", &["switch", "--create", "work"]);
        let midway = scratch.commit_file("a", "one\n");
        scratch.commit_file("b", "two\n");
        scratch.git("r", &["switch", "main"]);
        scratch.commit_file("c", "meanwhile\n");
        let code = scratch.code();
        assert!(!code.is_merged("work").unwrap() && !code.is_merged(&midway).unwrap());

        scratch.git("r", landing);
        scratch.commit("r", "Land it");
        scratch.commit_file("a", "changed again\n");
        assert!(code.is_merged("work").unwrap() && code.is_merged(&midway).unwrap(), "{landing:?}");
        scratch.git("r", &["switch", "work"]);
        scratch.commit_file("d", "later\n");
        assert!(!code.is_merged("work").unwrap(), "{landing:?}");
    }
}
