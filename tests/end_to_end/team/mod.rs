//! Team mode, with a real server on a free loopback port.

mod api;
mod joining;
mod link;
mod offline;
//mod simulation;
mod tokens;
mod working;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::harness::{SPOR, World};

/// A running `spor serve`. It is killed when dropped.
pub struct Server {
    /// The machine as the server sees it: `home` is the server's own.
    pub world: World,
    pub url: String,
    pub admin_token: String,
    flags: String,
    process: Option<Child>,
}

impl Server {
    /// A new team on `world`'s machine, whose admin is `admin@example.com`.
    pub fn start(world: &World) -> Self {
        Self::start_with(world, "")
    }

    pub fn start_with(world: &World, flags: &str) -> Self {
        let world = world.at(&world.root).with("SPOR_HOME", world.root.join("server"));
        let admin_token = world.spor("serve init --name Admin --email admin@example.com").trim().to_owned();
        let mut server = Self { world, url: String::new(), admin_token, flags: flags.to_owned(), process: None };
        server.restart();
        server
    }

    /// On the port that it had before.
    pub fn restart(&mut self) {
        self.kill();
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

    fn log_path(&self) -> std::path::PathBuf {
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
