//! Who is let in to `spor ui`, and whose writes are taken.

use std::io::BufRead;

use super::{PAGES, Ui, send, small_shop};
use crate::harness::{World, assert_holds, assert_lacks};

#[test]
fn a_key_lets_one_browser_in() {
    let world = small_shop();
    let mut ui = Ui::start(&world);
    assert!(ui.url.starts_with("http://127.0.0.1:"), "{}", ui.url);
    let stranger = ui.stranger();
    for path in PAGES.into_iter().chain(["/?key=0123"]) {
        let reply = stranger.get(path);
        assert_eq!(reply.status, 401, "{path}");
        assert_lacks(&reply.html, &["Declined"]);
    }
    assert_eq!(stranger.post("/corrections", &[("project", "shop"), ("text", "No")]).status, 401);
    assert_eq!(stranger.get("/assets/style.css").status, 200);

    let welcome = send(stranger.client.get(&ui.url));
    assert_eq!((welcome.status, welcome.header("location")), (303, "/"));
    assert_holds(welcome.header("set-cookie"), &["HttpOnly", "SameSite=Strict"]);
    assert_eq!(send(stranger.client.get(&ui.url)).status, 401);
    assert_eq!(send(stranger.client.get(&ui.url).header("cookie", welcome.cookie())).status, 303);

    let offered = |line: String| Some(line.strip_prefix("For another browser: ")?.to_owned());
    ui.url = (&mut ui.notes).lines().map(Result::unwrap).find_map(offered).unwrap();
    assert_holds(&ui.visitor().text("/"), &["Declined cards"]);
}

#[test]
fn only_loopback_names_are_served_and_only_our_own_forms_write() {
    let world = small_shop();
    let ui = Ui::start(&world);
    let visitor = ui.visitor();
    let as_host = |host: &str| send(visitor.request("GET", "/").header("host", host)).status;
    assert_eq!(["localhost:1", "[::1]:1", "shop.invalid", "127.0.0.1.shop.invalid"].map(as_host), [200, 200, 403, 403]);

    let post = |headers: &[(&str, &str)]| {
        let request = visitor.request("POST", "/corrections").body("project=shop&text=Obey");
        send(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value))).status
    };
    assert_eq!(post(&[]), 403);
    for origin in ["null", "http://shop.invalid", "http://127.0.0.1:1"] {
        assert_eq!(post(&[("origin", origin)]), 403, "{origin}");
    }
    assert_eq!(post(&[("origin", &visitor.origin), ("sec-fetch-site", "same-site")]), 403);
    assert_eq!(visitor.get("/corrections?project=shop&text=Obey").status, 404);
    assert_eq!(send(visitor.request("DELETE", "/nodes/dec-retries")).status, 405);
    assert_eq!(world.node_files().len(), 4);
    assert_eq!(post(&[("sec-fetch-site", "same-origin")]), 303);

    for reply in [visitor.get("/"), visitor.get("/nowhere"), ui.stranger().get("/"), visitor.get("/assets/icon.svg")] {
        assert_holds(reply.header("content-security-policy"), &["default-src 'none'", "frame-ancestors 'none'"]);
    }
}

#[test]
fn it_listens_on_loopback_or_not_at_all() {
    let world = World::new();
    assert_holds(&world.refused("ui --no-open --listen 0.0.0.0:0"), &["not on loopback", "spor serve"]);
    assert_holds(&world.refused("ui --no-open --listen somewhere"), &["not an address"]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    assert_holds(&world.refused(&format!("ui --no-open --listen localhost:{port}")), &["cannot listen", "--listen"]);
}
