//! The table of settings in the manual is true.

use spor_workspace::{Guard, KEYS};

const PAGE: &str = include_str!("../../docs/configuration.md");

#[test]
fn the_page_has_a_true_row_for_every_key() {
    let quoted = |text: Option<&str>| text.map_or(String::new(), |text| format!("`{text}`"));
    for key in KEYS {
        let in_a_repo = match key.guard {
            Guard::Open => "",
            Guard::Trust => "trust",
            Guard::TrustToRaise => "trust to raise",
            Guard::Secret => "never",
        };
        let (variable, default) = (quoted(key.variable), quoted(key.default));
        let row = format!("| `{}` | {variable} | {default} | {in_a_repo} |", key.name);
        assert!(PAGE.contains(&row), "docs/configuration.md lacks: {row}");
    }
}
