//! `spar card`: its layouts, limits and colours.

use std::path::Path;

use crate::harness::{World, assert_holds, assert_lacks};

const CARD: &str = "card --no-open --title Idea --subtitle Sentence";
const CHAIN: &str = "--layout chain --step a --step b";

impl World {
    /// Runs a command that prints the path of a page, and gives the page.
    #[track_caller]
    pub fn page(&self, line: &str) -> String {
        std::fs::read_to_string(self.spar(line).trim_end()).unwrap()
    }
}

pub fn body(page: &str) -> &str {
    page.split_once("<body>").unwrap().1
}

#[test]
fn each_layout_shows_all_that_it_was_given() {
    let world = World::sparring();
    for (flags, shown) in [
        ("chain --step you:One --step Two --loop Again", &["chain", ">you<", "One", "Two", "back", "Again"][..]),
        ("fanout --from One --via Two --to Three --to Four", &["fanout", "One", "Two", "Three", "Four"]),
        ("sequence --actor A --actor B --msg '>:Ask' --msg '<:Tell'", &["sequence", "Ask", "from A", "Tell", "from B"]),
        ("compare --card-pane 'x:One|a | b' --card-pane 'Two|c'", &["compare", "One", "a | b", "Two", ">c<"]),
    ] {
        let page = world.page(&format!("{CARD} --layout {flags} --bullet 'Point|aside' --close Last"));
        assert_holds(body(&page), &[&["Idea", "Sentence"], shown, &["Point", "muted", "aside", "Last"]].concat());
        assert_lacks(&page, &["<script", "src=", "href=", "url("]);
    }
}

#[test]
fn a_card_past_a_limit_is_refused_and_nothing_is_written() {
    let world = World::sparring();
    let long = format!("{CHAIN} --step {}", "界".repeat(121));
    for (flags, cause) in [
        ("--layout chain --step a", "2 to 5 of --step, not 1"),
        (&format!("{CHAIN}{}", " --step c".repeat(4)), "not 6; make it two cards"),
        (&format!("{CHAIN}{}", " --bullet c".repeat(4)), "at most 3 of --bullet"),
        ("--layout chain --step a:1 --step b:2 --step c:3 --step d:4", "3 colour roles, not 4 (a, b, c, d)"),
        ("--layout fanout --to a --to b", "exactly 1 of --from"),
        ("--layout fanout --from a --to b --to c --to d --to e --to f", "2 to 4 of --to"),
        ("--layout sequence --actor a --msg '>:b' --msg '>:c'", "exactly 2 of --actor"),
        ("--layout sequence --actor a --actor b --msg 界 --msg '>:c'", "start each --msg"),
        ("--layout compare --card-pane 'a|b' --card-pane c", "has no body"),
        (&format!("{CHAIN} --to c"), "--to belongs to `--layout fanout`"),
        (&format!("{CHAIN} --step 'you: '"), "--step has no text"),
        (&long, "121 characters"),
        (&format!("{CHAIN} --out ."), "is a folder"),
        ("--layout pie", "invalid value"),
    ] {
        assert_holds(&world.spar_refused(&format!("{CARD} {flags}")), &[cause]);
    }
    assert!(!world.spar_home().join("cards").exists());
    world.spar(&format!("{CARD} --layout chain --step a:1 --step b:2 --step c:3 --step A:4 --step neutral"));
}

#[test]
fn a_role_keeps_its_colour_from_card_to_card() {
    let world = World::sparring();
    let hues = |steps: &str| -> Vec<String> {
        let page = world.page(&format!("{CARD} --layout chain {steps}"));
        body(&page).split("--hue:").skip(1).map(|rest| rest.split(';').next().unwrap().to_owned()).collect()
    };
    let first = hues("--step you:1 --step agent:2 --step db:3");
    let mut second = hues("--step DB:1 --step Agent:2 --step 'you :3'");
    second.reverse();
    assert_eq!(first, second);
    assert!(first[0] != first[1] && first[1] != first[2] && first[0] != first[2], "{first:?}");
}

#[test]
fn the_theme_changes_the_paint_and_not_the_picture() {
    let world = World::sparring();
    let themed = |theme: &str| {
        world.write(world.spar_home().join("config.json"), format!(r#"{{"cards": {{"theme": "{theme}"}}}}"#));
        world.page(&format!("{CARD} {CHAIN}"))
    };
    let (neon, plain) = (themed("neon"), themed("Plain"));
    assert_holds(&neon, &["color-scheme: dark"]);
    assert_holds(&plain, &["color-scheme: light"]);
    assert_eq!(body(&neon), body(&plain));
    assert_eq!(themed("sepia"), neon);
}

#[test]
fn markup_in_a_card_stays_text() {
    let tag = r#"</title><i a="b">&"#;
    let texts = ["title", "subtitle", "bullet", "close", "actor", "actor"].map(|flag| format!("--{flag} '{tag}'"));
    let line = format!("card --no-open --layout sequence {} --msg '>:{tag}' --msg '<:a\u{202e}b'", texts.join(" "));
    let page = World::sparring().page(&line);
    assert_lacks(&page, &["<i ", r#"a="b""#, "\u{202e}"]);
    assert_eq!(page.matches("&lt;/title&gt;&lt;i a=&quot;b&quot;&gt;&amp;").count(), 10);
}

#[test]
fn the_file_is_named_after_the_title() {
    let world = World::sparring();
    let name = |title: &str| {
        let answer = world.spar_json(&format!("card --no-open --title '{title}' --subtitle s {CHAIN}"));
        let file = Path::new(answer["path"].as_str().unwrap());
        assert!(file.is_file());
        file.strip_prefix(world.spar_home().join("cards")).unwrap().display().to_string()
    };
    assert_eq!(name("../Predict, then compare!"), "predict-then-compare.html");
    assert_eq!(name("事务 边界"), "事务-边界.html");
    assert_eq!(name(&"𠀀".repeat(100)), "𠀀".repeat(60) + ".html");
    assert_ne!(name("?"), name("!"));
    world.spar(&format!("{CARD} {CHAIN} --out pictures/idea.html"));
    assert!(world.cwd.join("pictures/idea.html").is_file());
}

#[test]
fn before_setup_a_page_is_written_without_making_the_home() {
    let world = World::new();
    let world = world.with("TMPDIR", &world.root);
    assert_holds(&world.page(&format!("{CARD} {CHAIN}")), &["Idea"]);
    assert_holds(&world.page("dashboard --no-open"), &["No predictions yet", "No gaps yet"]);
    assert!(!world.spar_home().exists());
}
