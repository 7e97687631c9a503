//! Choosing PostgreSQL as the store, and reaching it.

use std::process::Child;

use super::Server;
use super::database::{Database, certificate};
use crate::harness::{SPOR, World, assert_holds, assert_lacks};

const INIT: &str = "serve init --name Admin --email admin@example.com";
const SERVE: &str = "serve --listen 127.0.0.1:0";

fn at_home(world: &World, name: &str, database: &str) -> World {
    world.with("SPOR_HOME", world.root.join(name)).with("SPOR_DATABASE", database)
}

#[test]
fn a_bad_url_changes_nothing_and_its_password_is_not_shown() {
    let world = World::new();
    let socket = format!("postgres://spor:swordfish@/spor?host={}", world.root.display());
    for (url, cause) in [
        ("mysql://spor:swordfish@localhost/spor", "not a database's URL"),
        ("postgres://spor:a@swordfish@localhost/spor", "write @ as %40"),
        ("postgres://spor:swordfish/spor", "cannot be read"),
        ("postgres://spor:swordfish@/spor", "names no host"),
        (&format!("{socket}&sslmode=sure"), "sslmode must be"),
        (&format!("{socket}&sslrootcert=missing.pem"), "missing.pem cannot be read"),
        (&socket, "the database cannot be used"),
    ] {
        for command in [INIT, SERVE] {
            let said = world.refused(&format!("{command} --database {url}"));
            assert_holds(&said, &[cause]);
            assert_lacks(&said, &["swordfish"]);
        }
    }
    assert_lacks(&world.refused(&format!("serve {socket}")), &["swordfish"]);
    assert!(!world.home.exists());
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn a_running_team_moves_into_a_database_and_its_log_never_forks() {
    let (mut server, database) = (Server::start_on(&World::new(), "", None), Database::fresh());
    let member = server.member("dev");
    member.spor("add --type task --id task-vat Add VAT to receipts");
    member.spor("claim task-vat");
    let (alone, moved) = (server.world.clone(), server.world.with("SPOR_DATABASE", &database.url));
    assert_holds(&moved.refused(SERVE), &["a server is running"]);
    assert_holds(&at_home(&alone, "early", &database.url).refused(SERVE), &["has no team"]);

    server.world = moved;
    server.restart();
    let second = server.beside("second");
    assert_holds(&second.admin().refused("claim task-vat"), &["already claimed by dev"]);
    member.spor("add --type task --id task-tips Add tips to receipts");
    assert_holds(&second.admin().spor("get task-tips"), &["tips"]);
    let backup = server.back_up();
    server.kill();

    let other = Database::fresh();
    for command in [SERVE, INIT] {
        assert_holds(&alone.refused(command), &["keeps its log in PostgreSQL"]);
        assert_holds(&alone.refused(&format!("{command} --database {}", other.url)), &["follows another database"]);
    }
    assert_eq!(other.inside().ask("SELECT to_regclass('spor_events')"), "");
    at_home(&alone, "rival", "").spor(INIT);
    assert_holds(&at_home(&alone, "rival", &database.url).refused(SERVE), &["events that the database's log lacks"]);
    let restore = format!("serve restore {}", backup.display());
    assert_holds(&at_home(&alone, "restored", &database.url).refused(&restore), &["has a log already"]);

    // As after a restore of the database alone.
    database.inside().ask("DELETE FROM spor_events WHERE position > 2");
    assert_holds(&second.api(&second.admin_token).get("/v1/me").refused(503, "unavailable"), &["after a restore"]);
    database.inside().ask("UPDATE spor_store SET version = 2");
    assert_holds(&server.world.refused(SERVE), &["newer release"]);
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn several_servers_found_one_team_at_once() {
    let (world, database) = (World::new(), Database::fresh());
    let start = |number| at_home(&world, &format!("server-{number}"), &database.url).command(SPOR, INIT).spawn();
    let started: Vec<Child> = (0..4).map(|number| start(number).unwrap()).collect();
    for outcome in started.into_iter().map(|process| process.wait_with_output().unwrap()) {
        assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
    }
    assert_eq!(database.inside().ask("SELECT count(*) FROM spor_store"), "1");
    assert_eq!(
        database.inside().ask("SELECT count(*) FROM spor_events WHERE position('type: person' IN body) > 0"),
        "1"
    );
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn tls_takes_a_trusted_certificate_and_no_other() {
    let (world, database) = (World::new(), Database::fresh());
    let trusting = |url: &str, name: &str| format!("{url}?sslrootcert={}", certificate(name));
    // The certificate names only 127.0.0.1.
    let misnamed = trusting(&database.url.replace("@127.0.0.1", "@localhost"), "authority") + "&hostaddr=127.0.0.1";
    for (url, cause) in [
        (trusting(&database.url, "stranger"), "UnknownIssuer"),
        (trusting(&database.url, "stranger") + "&sslmode=require", "UnknownIssuer"),
        (format!("{}?sslmode=verify-full", database.url), "UnknownIssuer"),
        (misnamed.clone(), "not valid for name"),
        (database.url.replacen("spor:", "spor:swordfish", 1), "password authentication failed"),
    ] {
        let world = at_home(&world, "server", &url).with("SSL_CERT_FILE", certificate("stranger"));
        let said = world.refused(INIT);
        assert_holds(&said, &[cause]);
        assert_lacks(&said, &[database.password()]);
        assert!(!world.home.exists());
    }
    for url in [
        trusting(&database.url, "cluster"),
        format!("{misnamed}&sslmode=verify-ca"),
        format!("{}?sslmode=require", database.url),
        format!("{}?sslmode=verify-full", database.url),
    ] {
        at_home(&world, "server", &url).with("SSL_CERT_FILE", certificate("authority")).spor(INIT);
    }

    let flags = format!("--database {}&application_name=over-tls", trusting(&database.url, "authority"));
    let server = Server::start_on(&world, &flags, Some(database.clone()));
    assert_holds(&server.admin().spor("add --type task --id task-vat Add VAT"), &[&server.url]);
    let encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)";
    assert_eq!(database.inside().ask(&format!("{encrypted} WHERE application_name = 'over-tls'")), "t");
}

#[test]
#[ignore = "needs PostgreSQL: .ci/postgres"]
fn a_server_outlasts_its_database() {
    let database = Database::fresh();
    let (server, name) = (Server::start_on(&World::new(), "", Some(database.clone())), &database.name);
    let (member, api, cluster) = (server.admin(), server.api(&server.admin_token), database.outside());
    let cut = format!("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{name}'");
    cluster.ask(&cut);
    api.get("/v1/me").expect(200);

    cluster.ask(&format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false"));
    member.eventually("the outage", || {
        cluster.ask(&cut);
        api.get("/v1/me").status == 503
    });
    assert_holds(&member.run(SPOR, "add --type task --id task-vat Add VAT", "").stderr, &["database", "queued"]);
    let health = api.get("/healthz");
    assert_lacks(&format!("{}{}", health.body, server.log()), &[database.password()]);

    cluster.ask(&format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true"));
    member.spor("sync");
    assert_holds(&server.joined("laptop", &server.admin_token).spor("get task-vat"), &["Add VAT"]);
}
