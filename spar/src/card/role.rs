//! Colour marks what something is. It is a function of the role's name alone, so it is the same on every card.

/// Hues far enough apart to tell at a glance, with the common roles that are dealt to each, so that those which
/// tend to meet on a card differ. Any other name is hashed.
const PALETTE: [(u16, &[&str]); 8] = [
    (188, &["you"]),
    (322, &["agent"]),
    (8, &["wrong", "bad", "error", "before"]),
    (42, &["db", "database", "store", "data"]),
    (84, &["worker", "job", "test"]),
    (146, &["right", "good", "after", "server", "service", "api"]),
    (222, &["client", "browser", "user", "controller"]),
    (268, &["queue", "cache", "tool", "system"]),
];
/// The first two hues belong to `you` and `agent` alone.
const RESERVED: usize = 2;
const LONGEST_NAME: usize = 24;

/// A kind of thing on a card, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Role(String);

impl Role {
    /// Splits `role:label`. A role is one word, so a sentence, `std::io`, `10:30` or a URL is all label, as is
    /// whatever follows a leading colon.
    pub fn split(typed: &str) -> (Option<Self>, &str) {
        let Some((name, label)) = typed.split_once(':') else { return (None, typed) };
        let name = name.trim();
        if label.starts_with(':') || label.starts_with("//") {
            return (None, typed);
        }
        if name.is_empty() {
            return (None, label);
        }
        let is_word = name.starts_with(char::is_alphabetic)
            && name.chars().count() <= LONGEST_NAME
            && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
        if is_word { (Some(Self(name.to_lowercase())), label) } else { (None, typed) }
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn hue(&self) -> u16 {
        let hashed = || RESERVED + crc32fast::hash(self.0.as_bytes()) as usize % (PALETTE.len() - RESERVED);
        PALETTE[PALETTE.iter().position(|(_, names)| names.contains(&self.name())).unwrap_or_else(hashed)].0
    }

    /// Roles of one card that happen to share a hue differ in their outline.
    pub fn outline(&self, on_the_card: &[&Self]) -> &'static str {
        match on_the_card.iter().filter(|other| other.hue() == self.hue() && **other < self).count() {
            0 => "solid",
            1 => "dashed",
            _ => "dotted",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leading_word_is_a_role() {
        for (typed, role, label) in [
            ("you:You predict", Some("you"), "You predict"),
            (" You : note: twice", Some("you"), " note: twice"),
            ("数据库:提交", Some("数据库"), "提交"),
            ("No role", None, "No role"),
            ("Two words: text", None, "Two words: text"),
            ("std::io fails", None, "std::io fails"),
            ("https://example.com", None, "https://example.com"),
            ("10:30 deploy", None, "10:30 deploy"),
            (":Note: escaped", None, "Note: escaped"),
        ] {
            let (found, rest) = Role::split(typed);
            assert_eq!((found.as_ref().map(Role::name), rest), (role, label), "{typed}");
        }
    }

    #[test]
    fn no_two_roles_of_a_card_look_alike() {
        let roles: Vec<Role> = (0..20).map(|n| Role(format!("role{n}"))).collect();
        for card in roles.windows(3).map(|roles| roles.iter().collect::<Vec<_>>()) {
            let looks: std::collections::BTreeSet<_> = card.iter().map(|it| (it.hue(), it.outline(&card))).collect();
            assert_eq!(looks.len(), 3);
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_label_is_the_end_of_what_was_typed(typed in "[ a-c:/İ界\\-]{0,12}") {
            let (role, label) = Role::split(&typed);
            assert!(typed.ends_with(label));
            assert!(role.is_none_or(|role| !role.name().contains([' ', ':'])));
        }
    }
}
