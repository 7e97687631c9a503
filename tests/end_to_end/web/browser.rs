//! The pages in a real browser.

use std::net::TcpListener;

use serde_json::json;

use super::chromium::{Chromium, ENTER, TAB};
use super::{PAGES, Ui, small_shop};
use crate::harness::{World, assert_holds, assert_lacks};
use crate::team::Server;

/// The pages asked for nothing but their own site, and the policy had nothing to stop.
#[track_caller]
fn assert_kept_to(browser: &Chromium, origin: &str) {
    // The browser draws the icons of its own controls from `data:` addresses.
    let (ours, others): (Vec<_>, Vec<_>) = browser
        .requests()
        .into_iter()
        .filter(|url| !url.starts_with("data:image/svg"))
        .partition(|url| url.starts_with(&format!("{origin}/")));
    assert!(ours.iter().any(|url| url.contains("style.css")) && others.is_empty(), "{ours:?} {others:?}");
    assert_eq!(browser.complaints(), Vec::<String>::new());
}

#[test]
#[ignore = "needs chromium and chromedriver; .ci/run installs them"]
fn a_node_is_found_followed_and_corrected_and_the_briefing_changes() {
    let world = small_shop();
    let (ui, browser) = (Ui::start(&world), Chromium::start(&world));
    browser.open(&ui.url);
    assert_eq!(browser.value("location.search + document.cookie"), "");
    assert_holds(&browser.text("#briefing"), &["Money is integer cents"]);

    browser.leaving(|browser| browser.type_in(".find input[name=q]", &format!("declined cards{ENTER}")));
    browser.follow(".list a.title");
    assert_eq!(browser.text("h1"), "Declined cards are retried weekly");
    assert_holds(&browser.text(".map .out"), &["governed-by"]);
    browser.follow(".map .out a");
    assert_eq!(browser.text("h1"), "Money is integer cents");

    browser.click("#correct summary");
    browser.type_in("#correct textarea", "Yen have no cents: use the smallest unit.");
    browser.click("#correct input[value=exclude]");
    browser.follow("#correct button");
    assert_holds(&browser.text("main"), &["Recorded corr-", "Left out of briefings"]);
    browser.follow(".bar nav a");
    for briefing in [browser.text("#briefing"), world.briefing()] {
        assert_holds(&briefing, &["Yen have no cents"]);
        assert_lacks(&briefing, &["Money is integer cents"]);
    }

    browser.follow(".bar nav a[href='/timeline']");
    browser.follow(".events li:nth-child(2) a.button");
    assert_holds(&browser.text("body"), &["As of", "Money is integer cents"]);
    assert_kept_to(&browser, &ui.stranger().origin);
}

#[test]
#[ignore = "needs chromium and chromedriver; .ci/run installs them"]
fn a_node_full_of_markup_is_inert_on_every_page() {
    let (world, elsewhere) = (small_shop(), TcpListener::bind("127.0.0.1:0").unwrap());
    let there = format!("http://{}", elsewhere.local_addr().unwrap());
    let markup =
        format!("\"'></title></textarea></pre><script>window.ran=1</script><img src={there}/a onerror=window.ran=1>");
    let body = format!(
        "{markup}\n\n<iframe src={there}/b></iframe>\n\n<style>@import '{there}/c';</style>\n\n\
         <meta http-equiv=refresh content='0;{there}/d'>\n\n![picture]({there}/e) [one](javascript:window.ran=1) \
         [two](JaVa&#115;cript:window.ran=1) [three](data:text/html,x) <javascript:window.ran=1> [four]({there}/f)\n\n\
         | a |\n|--:|\n| b |\n"
    );
    let fields =
        ["title", "summary", "status", "author", "session", "priority"].map(|key| format!("{key}: x{markup}\n"));
    let edges =
        "edges:\n  - {type: <b>, to: dec-retries}\n  - {type: blocks, to: task-plans}\n  - {type: mentions, to: <i>}";
    let file = format!("---\nid: task-markup\ntype: task\nrepo: shop\n{}{edges}\n---\n{body}", fields.concat());
    world.write(world.node_path("task-markup"), file);

    let (ui, browser) = (Ui::start(&world), Chromium::start(&world));
    let origin = ui.stranger().origin;
    browser.open(&ui.url);
    let event = format!("/events/{}", world.events("--node task-markup")[0]["id"].as_str().unwrap());
    let echo = serde_urlencoded::to_string(["q", "prompt", "project"].map(|name| (name, &markup))).unwrap();
    let more = [format!("/?{echo}"), format!("/nodes?{echo}"), event, "/nodes/task-markup".to_owned()];
    for path in PAGES.map(String::from).into_iter().chain(more) {
        browser.open(&format!("{origin}{path}"));
        let active = "script, iframe, style, [style], [onerror], [http-equiv], img:not(.brand img), i";
        assert_eq!(
            browser.value(&format!("[window.ran, document.querySelectorAll('{active}').length]")),
            json!([null, 0]),
            "{path}"
        );
    }
    assert_holds(&browser.text("h1"), &["<script>window.ran=1</script>"]);
    assert_holds(&browser.text(".prose"), &["<script>", "<iframe", "image: picture", "one two three"]);
    assert_eq!(
        browser.value("[...document.querySelectorAll('.prose a')].map(a => a.href)"),
        json!([format!("{there}/f")])
    );
    assert_kept_to(&browser, &origin);
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
}

#[test]
#[ignore = "needs chromium and chromedriver; .ci/run installs them"]
fn the_pages_fit_a_phone_follow_the_colour_scheme_and_need_no_mouse() {
    let world = small_shop();
    world.spor(&format!("edit dec-retries --title {0} --body '    {0}'", "Unbroken".repeat(14)));
    let (ui, browser) = (Ui::start(&world), Chromium::start(&world));
    let origin = ui.stranger().origin;
    browser.open(&ui.url);
    let background = |scheme| {
        browser.prefer(scheme);
        browser.value("getComputedStyle(document.body).backgroundColor")
    };
    assert_ne!(background("light"), background("dark"));

    // Past the bar by its skip link, then past the four figures to the prompt.
    browser.press(&format!("{TAB}{ENTER}"));
    browser.leaving(|browser| browser.press(&format!("{}annual plans{ENTER}", TAB.repeat(5))));
    assert_holds(&browser.text("#digest"), &["task-plans"]);

    browser.resize(340);
    for path in PAGES {
        browser.open(&format!("{origin}{path}"));
        assert_eq!(browser.value("document.documentElement.scrollWidth <= innerWidth"), true, "{path}");
    }
}

#[test]
#[ignore = "needs chromium and chromedriver; .ci/run installs them"]
fn a_link_to_a_teams_server_leads_through_signing_in() {
    let world = World::new();
    let (server, browser) = (Server::start(&world), Chromium::start(&world));
    browser.open(&format!("{}/nodes?type=person", server.url));
    browser.leaving(|browser| browser.type_in("[name=token]", &format!("{}{ENTER}", server.admin_token)));
    assert_eq!(browser.text(".list .title"), "Admin");
    browser.follow(".person button");
    browser.open(&server.url);
    assert_eq!(browser.text("h1"), "Sign in");
}

#[test]
#[ignore = "needs chromium and chromedriver; .ci/run installs them"]
fn a_node_with_five_thousand_neighbours_draws_legibly() {
    let world = small_shop();
    for number in 0..5000 {
        let edges = format!("edges:\n  - {{type: {}, to: norm-cents}}", ["mentions", "relates-to"][number % 2]);
        world.write_node(&format!("art-{number}"), "artifact", &format!("Invoice layout {number}"), &edges);
    }
    let (ui, browser) = (Ui::start(&world), Chromium::start(&world));
    browser.open(&ui.url);
    for width in [1200, 360] {
        browser.resize(width);
        browser.open(&format!("{}/nodes/norm-cents", ui.stranger().origin));
        let boxes = browser
            .value("[...document.querySelectorAll('.map .box')].map(box => box.getBoundingClientRect().toJSON())");
        let sides =
            |rect: &serde_json::Value| ["left", "right", "top", "bottom"].map(|side| rect[side].as_f64().unwrap());
        let boxes: Vec<[f64; 4]> = boxes.as_array().unwrap().iter().map(sides).collect();
        assert_eq!(boxes.len(), 10);
        for (place, [left, right, top, bottom]) in boxes.iter().enumerate() {
            assert!(right - left >= 150.0 && bottom - top >= 30.0 && *right <= f64::from(width), "{boxes:?}");
            let is_clear = |[l, r, t, b]: &[f64; 4]| r <= left || l >= right || b <= top || t >= bottom;
            assert!(boxes[..place].iter().all(is_clear), "{boxes:?}");
        }
    }
    assert_holds(&browser.text(".map"), &["Declined cards", "Invoice layout", "2,497 more", "2,497 more"]);
    browser.follow(".map .more");
    assert_holds(&browser.text("main"), &["2,500 links", "Invoice layout"]);
}
