//! `spar dashboard`: what the page says with no script and no network.

use super::cards::body;
use crate::harness::{World, assert_holds, assert_lacks};

const DASHBOARD: &str = "dashboard --no-open";

fn predict(world: &World) {
    world.spar("next --session s");
    world.spar("suggest-level --session s --concept retries");
    world.spar("predict --session s --q1 here --q2 so --q3 there");
}

fn without_script(page: &str) -> &str {
    body(page).split_once("<script>").unwrap().0
}

#[test]
fn every_figure_is_in_the_markup() {
    let world = World::sparring();
    // The first week has one miss and one that held. Two weeks later there is one that nobody examined.
    let first = world.on_day("2027-02-23");
    predict(&first);
    first.spar("log --session s --concept retries --model 'They are free' --reality 'Each one charges'");
    predict(&first);
    first.spar("done --session s");
    predict(&world);
    world.spar("focus retries");

    assert_eq!(world.spar(DASHBOARD).trim_end(), world.spar_home().join("dashboard.html").to_str().unwrap());
    let page = world.page(DASHBOARD);
    let headlines = ["Calibration", "50%", "1 of 2 judged predictions", "Open gaps", ">1<", "1 overdue"];
    let charts = ["<svg", "<circle", ">50%<", "22 Feb", "1/2", "8 Mar", "0/0", "<svg", "1 at level 1", "1.5"];
    let table = ["2027-03-08</th><td>–", "2027-02-22</th><td>50%"];
    let concept = ["retries", "in focus", "They are free", "Each one charges", "spar focus retries"];
    assert_holds(without_script(&page), &[&headlines[..], &charts, &table, &concept, &["Health", "rush"]].concat());
    assert_eq!(page.matches("<circle").count(), 1);
    assert_holds(&page, &["default-src 'none'", "prefers-color-scheme: dark"]);
    assert_lacks(&page, &["http:", "https:", "src=", "href=", "url(", "@import", "NaN", "streak", "badge"]);
}

#[test]
fn markup_in_a_gap_stays_text_and_its_focus_line_works() {
    let world = World::sparring();
    let tag = r#"</script><i a="b">"#;
    world.spar(&format!("log --session s --concept='--force $HOME' --model '{tag}' --reality r"));
    world.spar(&format!("log --session s --concept '{tag}' --model m --reality '{tag}'"));
    let page = world.page(DASHBOARD);
    assert_lacks(&page, &["<i a", r#"a="b""#]);
    assert_eq!(page.matches("</script>").count(), 1);

    let line = without_script(&page).split(">spar ").nth(2).unwrap().split('<').next().unwrap();
    world.spar(line);
    let first = &world.spar_json("stats")["concepts"][0];
    assert_eq!((first["concept"].as_str(), first["focused"].as_bool()), (Some("--force $HOME"), Some(true)));
}
