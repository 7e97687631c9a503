//! The globs in node files. They have no braces or classes, so `src/[id].ts` means that very file.
//!
//! A glob library would read those as syntax, and compiles a regex, which costs more than a whole hook may.

/// Whether `glob` matches the whole of a repo-relative path.
///
/// `*` and `?` stay within a folder, `**/` is any number of folders, any other `**` is anything, and a
/// trailing `/` covers all that is below.
pub fn matches(glob: &str, path: &str) -> bool {
    let path: Vec<char> = path.chars().collect();
    // `reached[n]`: the glob so far can match the first `n` characters.
    let mut reached = vec![false; path.len() + 1];
    reached[0] = true;
    let mut rest = glob.trim_start_matches("./");
    while let Some(c) = rest.chars().next() {
        let token = ["**/", "**"].into_iter().find(|token| rest.starts_with(token)).unwrap_or(&rest[..c.len_utf8()]);
        rest = &rest[token.len()..];
        let mut next = vec![false; reached.len()];
        let mut any_before = false;
        for n in 0..reached.len() {
            let last = n.checked_sub(1).map(|before| path[before]);
            let in_name = last.is_some_and(|last| last != '/');
            next[n] = match token {
                "**/" => reached[n] || (any_before && last == Some('/')),
                "**" => reached[n] || any_before,
                "*" => reached[n] || (in_name && next[n - 1]),
                "?" => in_name && reached[n - 1],
                _ => last == Some(c) && reached[n - 1],
            };
            any_before |= reached[n];
        }
        reached = next;
    }
    if glob.ends_with('/') { reached.contains(&true) } else { reached[path.len()] }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::matches;

    #[test]
    fn stars_respect_folders() {
        for (glob, path, expected) in [
            ("*.md", "API.md", true),
            ("*.md", "docs/API.md", false),
            ("**/*.md", "API.md", true),
            ("src/**/mod.rs", "src/a/b/mod.rs", true),
            ("**/mod.rs", "xmod.rs", false),
            ("src/**", "src/a/b.rs", true),
            ("src/", "src/a/b.rs", true),
            ("src/", "srcs/a.rs", false),
            ("a?c", "a/c", false),
            ("src/[id].ts", "src/[id].ts", true),
            ("api.md", "API.md", false),
        ] {
            assert_eq!(matches(glob, path), expected, "{glob} on {path}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn a_path_matches_itself_and_wider_globs(folder in "[a-cé]{1,3}", name in "[a-c\\[{]{1,4}") {
            let path = format!("{folder}/{name}");
            for glob in [path.clone(), format!("*/{name}"), format!("**/{name}"), format!("{folder}/"), "**".into()] {
                prop_assert!(matches(&glob, &path), "{}", glob);
            }
            prop_assert!(!matches("*", &path));
        }
    }
}
