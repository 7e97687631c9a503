use spor_workspace::Activation::{Broken, Disabled, Enabled, OffByDefault};
use spor_workspace::Error;

use crate::scratch::{Scratch, only_problem};

#[test]
fn only_a_file_or_a_flag_opts_in() {
    let mut scratch = Scratch::new();
    scratch.write("home/.spor/config.json", r#"{"server": "https://spor.example"}"#);
    assert_eq!(scratch.at("home/shop").activation, OffByDefault);
    scratch.write("home/shop/.spor", "");
    assert_eq!(scratch.at("home/shop/src").activation, Enabled);
    scratch.set("SPOR_ENABLED", "No");
    assert_eq!(scratch.at("home/shop").activation, Disabled);
    scratch.set("SPOR_ENABLED", "on");
    assert_eq!(scratch.at("home/other").activation, Enabled);
    scratch.write("home/other/.spor.json", r#"{"mode": "off"}"#);
    assert_eq!(scratch.at("home/other").activation, Disabled);
}

#[test]
fn enable_and_disable_write_at_the_top_level() {
    let scratch = Scratch::new();
    scratch.repo("shop");
    assert!(scratch.at("shop/src").enable().unwrap().changed);
    assert!(!scratch.at("shop/src").enable().unwrap().changed);
    assert_eq!(scratch.at("shop").activation, Enabled);
    scratch.at("shop").disable().unwrap();
    assert_eq!(scratch.at("shop/src").activation, Disabled);
    assert_eq!(scratch.git("shop", &["status", "--porcelain"]), "?? .spor.json");
    assert!(!scratch.path("home/.spor").exists());
}

#[test]
fn a_malformed_file_never_opts_in_and_is_never_overwritten() {
    let scratch = Scratch::new();
    scratch.write("shop/.spor", "repo: shop\n");
    for bytes in [&b"{\"enabled\": false,"[..], b"[]", b"\xff\x00"] {
        scratch.write("shop/.spor.json", bytes);
        let workspace = scratch.at("shop");
        let (line, fatal) = only_problem(&workspace);
        assert!(fatal && line.contains("shop/.spor.json: not"), "{line}");
        assert_eq!(workspace.activation, Broken);
        assert!(matches!(workspace.enable(), Err(Error::Malformed { .. })));
        assert_eq!(std::fs::read(scratch.path("shop/.spor.json")).unwrap(), bytes);
    }
}

#[test]
fn a_bad_value_is_fatal_until_it_is_set_again() {
    let scratch = Scratch::new();
    scratch.write("shop/.spor.json", r#"{"enabled": "nope"}"#);
    assert_eq!(scratch.at("shop").activation, Broken);
    scratch.at("shop").disable().unwrap();
    assert_eq!(scratch.at("shop").activation, Disabled);
}

#[test]
fn link_puts_the_slug_first_and_keeps_the_rest() {
    let scratch = Scratch::new();
    scratch.write("shop/.spor", "# ours\r\ngraph: ../g\r\nREPO: old\r\n");
    let refusal = scratch.at("shop").link("My Shop").unwrap_err().to_string();
    assert!(refusal.contains("`my-shop`"), "{refusal}");
    scratch.at("shop").link("store").unwrap();
    assert_eq!(scratch.read("shop/.spor"), "repo: store\r\n# ours\r\ngraph: ../g\r\n");
    assert!(matches!(scratch.at("home").link("x"), Err(Error::MarkerIsHome(_))));
}

#[test]
fn a_marker_in_conflict_is_fatal_and_a_bad_line_is_not() {
    let scratch = Scratch::new();
    scratch.write("shop/.spor", "<<<<<<< HEAD\ngraph: a\n=======\ngraph: b\n>>>>>>> other\n");
    assert_eq!(scratch.at("shop").activation, Broken);
    assert!(scratch.at("shop").link("shop").is_err());
    scratch.write("shop/.spor", "repo: ../up\n");
    assert!(!only_problem(&scratch.at("shop")).1);
    assert_eq!(scratch.at("shop").project(Vec::new), "shop");
}
