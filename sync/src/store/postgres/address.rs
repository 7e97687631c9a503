//! A database's URL. No error quotes it, as it may hold a password.

use std::error::Error as _;
use std::net::IpAddr;

use spor_engine::{Error, Result, refuse};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};

use super::tls::{Roots, Trust};

const FORM: &str = "write it as postgres://user:password@host/name";

pub struct Address {
    pub config: Config,
    pub trust: Trust,
}

impl Address {
    /// The driver checks no certificates, so the parameters for that are read here, and the rest by it.
    pub fn parse(url: &str) -> Result<Self> {
        let url = url.trim();
        let Some(rest) = ["postgres://", "postgresql://"].iter().find_map(|scheme| url.strip_prefix(scheme)) else {
            refuse!("that is not a database's URL; {FORM}")
        };
        // Otherwise a part of the password could pass for a host or a user, and be named in an error.
        if rest.rsplit_once('@').is_some_and(|(credentials, _)| credentials.contains(['@', '/', '?'])) {
            refuse!(
                "the database's URL is ambiguous; in its names and password, write @ as %40, / as %2F and ? as %3F"
            );
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", "system")) => roots = Some(Roots::System),
                Some(("sslrootcert", path)) => {
                    roots = Some(Roots::File(percent_encoding::percent_decode_str(path).decode_utf8_lossy().into()))
                }
                _ => others.push(parameter),
            }
        }
        let mut config: Config =
            format!("{base}?{}", others.join("&")).parse().map_err(|error: tokio_postgres::Error| {
                let cause = error.source().filter(|_| !query.contains("password="));
                let cause = cause.map_or(String::new(), |cause| format!(" ({cause})"));
                Error::Refused(format!("the database's URL cannot be read{cause}; {FORM}"))
            })?;
        if config.get_hosts().is_empty() {
            refuse!("the database's URL names no host; {FORM}, or add ?host=FOLDER for a socket");
        }
        let default = if is_on_this_machine(&config) && roots.is_none() { "disable" } else { "verify-full" };
        let (encryption, trust) = match (mode.unwrap_or(default), roots) {
            ("disable", _) => (SslMode::Disable, Trust::Anyone),
            ("allow" | "prefer", _) => (SslMode::Prefer, Trust::Anyone),
            ("require", None) => (SslMode::Require, Trust::Anyone),
            ("require" | "verify-ca", Some(Roots::File(path))) => (SslMode::Require, Trust::AnyHost(path)),
            ("verify-ca", None) => refuse!("sslmode=verify-ca needs sslrootcert=FILE in the database's URL"),
            ("require" | "verify-ca" | "verify-full", roots) => {
                (SslMode::Require, Trust::ThisHost(roots.unwrap_or(Roots::System)))
            }
            _ => refuse!("the database's sslmode must be verify-full, verify-ca, require, prefer or disable"),
        };
        // A standby would answer from the past.
        config.ssl_mode(encryption).target_session_attrs(TargetSessionAttrs::ReadWrite);
        if config.get_application_name().is_none() {
            config.application_name("spor");
        }
        Ok(Self { config, trust })
    }
}

fn is_on_this_machine(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_database_elsewhere_is_verified_unless_the_url_says_otherwise() {
        let (plain, verified) = ((SslMode::Disable, Trust::Anyone), (SslMode::Require, Trust::ThisHost(Roots::System)));
        let file = || String::from("/a b.pem");
        for (rest, expected) in [
            ("db.example.com/spor", verified.clone()),
            ("localhost,db.example.com/spor", verified.clone()),
            ("localhost/spor?hostaddr=192.0.2.1", verified.clone()),
            ("localhost/spor?host=db.example.com", verified.clone()),
            ("db.example.com?sslmode=require&sslrootcert=system", verified),
            ("u:p@127.0.0.1:5433/spor", plain.clone()),
            ("[::1]/spor", plain.clone()),
            ("/spor?host=/run/postgresql", plain.clone()),
            ("db.example.com/spor?sslmode=disable", plain),
            ("db.example.com/spor?sslmode=prefer", (SslMode::Prefer, Trust::Anyone)),
            ("db.example.com/spor?sslmode=require", (SslMode::Require, Trust::Anyone)),
            ("db.example.com?sslmode=require&sslrootcert=/a%20b.pem", (SslMode::Require, Trust::AnyHost(file()))),
            ("localhost?sslrootcert=/a%20b.pem", (SslMode::Require, Trust::ThisHost(Roots::File(file())))),
        ] {
            let Address { config, trust } = Address::parse(&format!("postgres://{rest}")).unwrap();
            assert_eq!((config.get_ssl_mode(), trust), expected, "{rest}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_part_of_a_password_is_shown_or_taken_for_a_name(password in "(zq[@/?:%#=, ]{0,2}){1,3}", form in 0..2usize) {
            let urls = [format!("postgres://u:{password}@db/spor"), format!("postgres://u@db/spor?password={password}")];
            let shown = Address::parse(&urls[form]).map_or_else(|error| error.to_string(), |it| format!("{:?}", it.config));
            prop_assert!(!shown.contains("zq"), "{shown}");
        }
    }
}
