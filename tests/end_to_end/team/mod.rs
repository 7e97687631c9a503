//! Team mode, with a real server on a free loopback port.

mod api;
mod authority;
mod backing_up;
mod costs;
mod database;
mod joining;
mod link;
mod mcp;
mod offline;
mod operating;
mod postgres;
mod rest;
mod several_servers;
mod simulation;
mod tokens;
mod working;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::rc::Rc;

use serde_json::json;

use crate::harness::{SPOR, World};
use database::Database;

/// A running `spor serve`. It is killed when dropped.
pub struct Server {
    /// The machine as the server sees it: `home` is the server's own.
    pub world: World,
    pub url: String,
    pub admin_token: String,
    flags: String,
    process: Option<Child>,
    /// With `SPOR_TEST_DATABASE`, every team has a database of its own in that cluster.
    pub database: Option<Rc<Database>>,
}

impl Server {
    /// A new team on `world`'s machine, whose admin is `admin@example.com`.
    pub fn start(world: &World) -> Self {
        Self::start_with(world, "")
    }

    pub fn start_with(world: &World, flags: &str) -> Self {
        Self::start_on(world, flags, Database::if_asked_for())
    }

    fn start_on(world: &World, flags: &str, database: Option<Rc<Database>>) -> Self {
        let world = world.at(&world.root).with("SPOR_HOME", world.root.join("server"));
        let world = world.with("SPOR_DATABASE", database.as_ref().map_or("", |database| &database.url));
        let admin_token = world.spor("serve init --name Admin --email admin@example.com").trim().to_owned();
        let (url, flags) = (String::new(), flags.to_owned());
        let mut server = Self { world, url, admin_token, flags, process: None, database };
        server.restart();
        server
    }

    /// One more server on the same database, with an empty home.
    pub fn beside(&self, name: &str) -> Self {
        let world = self.world.with("SPOR_HOME", self.world.root.join(name));
        let (admin_token, flags, database) = (self.admin_token.clone(), self.flags.clone(), self.database.clone());
        let mut server = Self { world, url: String::new(), admin_token, flags, process: None, database };
        server.restart();
        server
    }

    /// A new backup file, made whether or not the server is running.
    pub fn back_up(&self) -> PathBuf {
        let file = self.unused_path("backup");
        self.world.spor(&format!("serve backup {}", file.display()));
        file
    }

    /// Loses the home and the database, and starts again from `backup` on the same port.
    pub fn restore(&mut self, backup: impl AsRef<Path>) {
        self.kill();
        // Not removed, as the server may have left git at work in it.
        std::fs::rename(&self.world.home, self.unused_path("lost")).unwrap();
        self.database.iter().for_each(|database| database.empty());
        self.world.spor(&format!("serve restore {}", backup.as_ref().display()));
        self.restart();
    }

    fn unused_path(&self, name: &str) -> PathBuf {
        (1..u32::MAX).map(|number| self.world.root.join(format!("{name}-{number}"))).find(|it| !it.exists()).unwrap()
    }

    /// On the port that it had before.
    pub fn restart(&mut self) {
        self.kill();
        if let Some(database) = &self.database {
            self.world = self.world.with("SPOR_DATABASE", &database.url);
        }
        let address = self.url.strip_prefix("http://").unwrap_or("127.0.0.1:0");
        let log = std::fs::OpenOptions::new().create(true).append(true).open(self.log_path()).unwrap();
        let mut command = self.world.command(SPOR, &format!("serve --listen {address} {}", self.flags));
        let mut process = command.stderr(Stdio::from(log)).spawn().unwrap();
        let first_line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        self.process = Some(process);
        self.url = first_line.unwrap_or_else(|| panic!("the server did not start:\n{}", self.log())).unwrap();
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    fn log_path(&self) -> PathBuf {
        self.world.home.with_extension("log")
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log_path()).unwrap()
    }

    /// A home of its own, in the repo `shop`, that has not joined yet.
    pub fn machine(&self, name: &str) -> World {
        let shop = self.world.at(self.world.root.join("shop"));
        shop.with("SPOR_HOME", shop.root.join("homes").join(name)).with("SPOR_SYNC_TIMEOUT", "60000")
    }

    pub fn joined(&self, name: &str, token: &str) -> World {
        let world = self.machine(name);
        world.spor(&format!("join {} {token}", self.url));
        world
    }

    /// The token of a new member: `person-<name>`, with the address `<name>@example.com`.
    pub fn invite(&self, name: &str) -> String {
        let invitation = json!({"name": name, "email": format!("{name}@example.com"), "id": format!("person-{name}")});
        self.api(&self.admin_token).post("/v1/admin/tokens", invitation).expect(201)["token"].as_str().unwrap().into()
    }

    /// A new member who has joined.
    pub fn member(&self, name: &str) -> World {
        self.joined(name, &self.invite(name))
    }

    pub fn admin(&self) -> World {
        self.joined("admin", &self.admin_token)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
