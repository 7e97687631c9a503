//! The door of `spor ui`: loopback names only, and a key that works once and leaves a cookie.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, PoisonError};

use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};

use crate::address::{Address, Fields};
use crate::guard::{self, Cookie};
use crate::{Request, Response, assets, error_page};

pub struct LocalDoor {
    address: SocketAddr,
    /// Other users of the machine can read it in the browser's command line, so it is spent on first use.
    key: Mutex<String>,
    session: String,
    /// Cookies know no ports, so each port has a name of its own.
    cookie_name: String,
}

pub enum Knock {
    Admitted,
    /// The key has become a cookie, and [`LocalDoor::url`] has a new one.
    KeySpent(Response),
    Answered(Response),
}

impl LocalDoor {
    pub fn new(address: SocketAddr) -> io::Result<Self> {
        let cookie_name = format!("spor-ui-{}", address.port());
        Ok(Self { address, key: Mutex::new(secret()?), session: secret()?, cookie_name })
    }

    /// The address that lets one browser in.
    pub fn url(&self) -> String {
        format!("http://{}/?key={}", self.address, self.key.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn knock(&self, request: &Request) -> Knock {
        // Any other name is a site that has pointed its own name at this machine.
        if !guard::header(request, "host").is_some_and(names_loopback) {
            let message = format!("these pages are served only as http://{}", self.address);
            return Knock::Answered(error_page(StatusCode::FORBIDDEN, &message));
        }
        if let Some(asset) = assets::asset(request) {
            return Knock::Answered(asset);
        }
        let cookie = Cookie { name: &self.cookie_name, attributes: "SameSite=Strict" };
        let query = Fields::parse(request.uri().query().unwrap_or_default().as_bytes());
        let key = query.get("key").filter(|_| request.method() == Method::GET);
        let onwards = || {
            let address = Address { path: request.uri().path().to_owned(), query: query.clone() };
            guard::redirect(&address.without("key").to_string())
        };
        match (key, cookie.read(request).is_some_and(|session| same(&session, &self.session))) {
            (None, true) => Knock::Admitted,
            (Some(key), _) if self.spend(key) => Knock::KeySpent(cookie.set(&self.session, onwards())),
            (Some(_), true) => Knock::Answered(onwards()),
            (_, false) => Knock::Answered(error_page(
                StatusCode::UNAUTHORIZED,
                "open the address that `spor ui` printed last; each one lets one browser in",
            )),
        }
    }

    fn spend(&self, offered: &str) -> bool {
        let mut key = self.key.lock().unwrap_or_else(PoisonError::into_inner);
        same(offered, &key) && secret().map(|next| *key = next).is_ok()
    }
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(hex::encode(bytes))
}

/// Hashes compare in constant time.
fn same(one: &str, other: &str) -> bool {
    blake3::hash(one.as_bytes()) == blake3::hash(other.as_bytes())
}

/// The port is not compared, as an SSH tunnel may change it.
fn names_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        let is_loopback =
            name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        is_loopback && !host.contains('@')
    })
}
