//! A database for one test, in the cluster that `.ci/postgres` starts.

use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::runtime::Runtime;
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

/// It is dropped with the last server that uses it.
pub struct Database {
    pub url: String,
    pub name: String,
    cluster: String,
}

/// A connection of the test's own.
pub struct Session(Client, Runtime);

/// The path of the cluster's own certificate (`cluster`), its issuer's (`authority`), or another (`stranger`).
pub fn certificate(name: &str) -> String {
    format!("{}/{name}.crt", std::env::var("SPOR_TEST_CERTIFICATES").unwrap())
}

impl Database {
    pub fn if_asked_for() -> Option<Rc<Self>> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let cluster = std::env::var("SPOR_TEST_DATABASE").ok().filter(|url| !url.is_empty())?;
        let name = format!("spor_test_{}_{}", std::process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let database = Self { url: format!("{}/{name}", cluster.rsplit_once('/').unwrap().0), name, cluster };
        database.empty();
        Some(Rc::new(database))
    }

    pub fn fresh() -> Rc<Self> {
        Self::if_asked_for().expect("run this through .ci/postgres, which sets SPOR_TEST_DATABASE")
    }

    pub fn password(&self) -> &str {
        self.url.split(['@', ':']).nth(2).unwrap()
    }

    pub fn empty(&self) {
        self.remove();
        self.outside().ask(&format!("CREATE DATABASE {}", self.name));
    }

    fn remove(&self) {
        self.outside().ask(&format!("DROP DATABASE IF EXISTS {} WITH (FORCE)", self.name));
    }

    pub fn inside(&self) -> Session {
        Session::open(&self.url)
    }

    pub fn outside(&self) -> Session {
        Session::open(&self.cluster)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.remove();
        }
    }
}

impl Session {
    fn open(url: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (client, connection) = runtime.block_on(tokio_postgres::connect(url, NoTls)).unwrap();
        runtime.spawn(connection);
        Self(client, runtime)
    }

    /// The first value of the last row, or nothing.
    #[track_caller]
    pub fn ask(&self, sql: &str) -> String {
        let messages = self.1.block_on(self.0.simple_query(sql)).unwrap();
        let mut values = messages.iter().rev().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0),
            _ => None,
        });
        values.next().unwrap_or_default().to_owned()
    }
}
