//! Turning a folder's name into a slug.

use std::path::Path;

use unicode_normalization::UnicodeNormalization;

const LONGEST_TRANSLITERATION: usize = 40;

/// Whether `text` matches `[a-z0-9][a-z0-9-]*`.
pub fn is_slug(text: &str) -> bool {
    let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    !text.is_empty() && !text.starts_with('-') && text.bytes().all(allowed)
}

/// The slug for any name: `Shop_API` is `shop-api`. A name beyond ASCII is transliterated and
/// given a short hash, because different names can share a transliteration.
pub fn slug_of(name: &str) -> String {
    if name.is_ascii() {
        return dashed(name);
    }
    // macOS and Linux may store the same accented name in different forms.
    let name = name.to_lowercase().nfc().collect::<String>();
    let mut readable = deunicode::deunicode(&name);
    readable.truncate(LONGEST_TRANSLITERATION);
    with_suffix(&dashed(&readable), &name)
}

/// The slug for a checkout, or for a bare repository such as `shop.git` or `shop/.bare`.
pub(super) fn slug_of_folder(folder: &Path) -> String {
    let folder = if folder.ends_with(".bare") { crate::files::folder_of(folder) } else { folder };
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    slug_of(name.strip_suffix(".git").unwrap_or(&name))
}

pub(super) fn with_suffix(slug: &str, distinction: &str) -> String {
    format!("{slug}-{}", &digest(distinction.as_bytes())[..6])
}

pub(super) fn digest(bytes: &[u8]) -> String {
    hex::encode(<sha1::Sha1 as sha1::Digest>::digest(bytes))
}

fn dashed(text: &str) -> String {
    let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "project".into() } else { words.join("-").to_ascii_lowercase() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Nodes carry these, so a new version of a dependency must not change them.
    #[test]
    fn slugs_are_pinned() {
        assert_eq!(slug_of("Shop_API"), "shop-api");
        assert_eq!(slug_of("__"), "project");
        assert_eq!(slug_of("Café"), "cafe-f42445");
        assert_eq!(slug_of("商店"), "shang-dian-83eff4");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_name_gives_a_slug_that_gives_itself(name in any::<String>()) {
            let slug = slug_of(&name);
            prop_assert!(is_slug(&slug));
            prop_assert_eq!(slug_of(&slug), slug);
        }

        #[test]
        fn names_beyond_ascii_stay_apart_in_any_normal_form(
            one in "[à-åè-ë一-丟가-갛]{1,3}",
            other in "[à-åè-ë一-丟가-갛]{1,3}",
        ) {
            prop_assert_eq!(slug_of(&one) == slug_of(&other), one == other);
            prop_assert_eq!(slug_of(&one.nfd().collect::<String>()), slug_of(&one));
        }
    }
}
