//! Where a database is, and how the connection to it is secured.

use std::net::IpAddr;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{LoadBalanceHosts, SslMode, TargetSessionAttrs};

use super::tls::Trust;
use super::url::{Parameters, invalid, parameters_of};
use crate::host::Error;
use crate::model::random_number;
use crate::process::platform::USUAL_POSTGRES_HOST;

const USUAL_PORT: u16 = 5432;
const USUAL_CONNECT_LIMIT: Duration = Duration::from_secs(5);
const LONGEST_CONNECT_LIMIT: Duration = Duration::from_secs(120);

/// Parameters that the driver takes as they are.
const DRIVERS_OWN: [&str; 14] = [
    "application_name",
    "channel_binding",
    "connect_timeout",
    "dbname",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "load_balance_hosts",
    "options",
    "password",
    "sslnegotiation",
    "tcp_user_timeout",
    "user",
];

/// Parameters of libpq, Prisma and hosted databases that ask for nothing but what we do anyway. Each has the
/// values for which that is so, or none if it is so for all.
const WITHOUT_EFFECT: [(&str, &[&str]); 17] = [
    ("client_encoding", &["UTF8", "UTF-8", "auto"]),
    ("connection_limit", &[]),
    ("gssdelegation", &[]),
    ("gssencmode", &["disable", "prefer"]),
    ("gsslib", &[]),
    ("krbsrvname", &[]),
    ("pgbouncer", &[]),
    ("pool_timeout", &[]),
    ("schema", &["public"]),
    ("ssl_min_protocol_version", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("sslaccept", &["strict"]),
    ("sslcertmode", &["disable", "allow"]),
    ("sslcompression", &[]),
    ("sslsni", &["1"]),
    ("statement_cache_size", &[]),
    ("supa", &[]),
    ("uselibpqcompat", &[]),
];

#[derive(Clone)]
pub(super) struct DatabaseAddress {
    /// In the order in which they are tried.
    pub servers: Vec<Server>,
    pub trust: Trust,
    /// For each server.
    pub connect_limit: Duration,
}

#[derive(Clone)]
pub(super) struct Server {
    /// Its host and port, for messages.
    pub name: String,
    pub config: Config,
}

#[derive(Clone, Copy)]
enum TlsUse {
    Never,
    ToOtherMachines,
    Always,
}

fn bad_value(name: &str, wanted: &str) -> Error {
    invalid(format_args!(
        "has a value for {name} that is not supported; it takes {wanted}"
    ))
}

impl DatabaseAddress {
    pub fn parse(url: &str) -> Result<Self, Error> {
        let mut parameters = parameters_of(url)?;
        let (tls_use, trust) = take_security(&mut parameters)?;
        let places = take_places(&mut parameters)?;
        let needs_primary = take_session_kind(&mut parameters)? || places.len() > 1;
        let mut shared = driver_config(parameters)?;
        if needs_primary {
            shared.target_session_attrs(TargetSessionAttrs::ReadWrite);
        }
        let mut servers: Vec<_> = places
            .iter()
            .map(|place| place.server(&shared, tls_use))
            .collect();
        if shared.get_load_balance_hosts() == LoadBalanceHosts::Random {
            servers.sort_by_cached_key(|_| random_number());
        }
        let connect_limit = shared.get_connect_timeout().unwrap_or(&USUAL_CONNECT_LIMIT);
        Ok(Self {
            servers,
            trust,
            connect_limit: LONGEST_CONNECT_LIMIT.min(*connect_limit),
        })
    }
}

fn take_security(parameters: &mut Parameters) -> Result<(TlsUse, Trust), Error> {
    let root_file = parameters.shift_remove("sslrootcert");
    let needs_binding = parameters
        .get("channel_binding")
        .is_some_and(|binding| binding == "require");
    let has_ssl = match parameters.shift_remove("ssl").as_deref() {
        None => false,
        Some("true" | "1") => true,
        Some(_) => return Err(bad_value("ssl", "true")),
    };
    let implies_tls = has_ssl || needs_binding || root_file.is_some();
    let mode = parameters.shift_remove("sslmode");
    let tls_use = match mode.as_deref() {
        Some("disable") => TlsUse::Never,
        None | Some("allow" | "prefer") if !implies_tls => TlsUse::ToOtherMachines,
        None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => TlsUse::Always,
        _ => {
            return Err(bad_value(
                "sslmode",
                "disable, allow, prefer, require, verify-ca or verify-full",
            ));
        }
    };
    let trust = match root_file.filter(|path| path != "system") {
        // Anyone can get a certificate from the system's authorities, so with those the name always counts.
        None => Trust::System,
        Some(path) => Trust::File {
            path,
            checks_name: mode.as_deref() != Some("verify-ca"),
        },
    };
    Ok((tls_use, trust))
}

/// Says whether it asks for a server that takes writes.
fn take_session_kind(parameters: &mut Parameters) -> Result<bool, Error> {
    match parameters.shift_remove("target_session_attrs").as_deref() {
        None | Some("any") => Ok(false),
        Some("read-write" | "primary" | "prefer-standby") => Ok(true),
        Some(_) => Err(bad_value(
            "target_session_attrs",
            "any, read-write or primary, since the store writes",
        )),
    }
}

struct Place {
    host: String,
    address: Option<IpAddr>,
    port: u16,
}

fn take_places(parameters: &mut Parameters) -> Result<Vec<Place>, Error> {
    let [hosts, addresses, ports] = ["host", "hostaddr", "port"].map(|name| {
        let list = parameters.shift_remove(name).unwrap_or_default();
        list.split(',').map(String::from).collect::<Vec<_>>()
    });
    let count = hosts.len().max(addresses.len());
    let fits = |list: &Vec<String>| list.len() == count || list.iter().all(String::is_empty);
    if !fits(&hosts) || !fits(&addresses) || !(fits(&ports) || ports.len() == 1) {
        return Err(invalid(
            "has lists of different lengths for host, hostaddr and port",
        ));
    }
    let place = |index: usize| {
        let item = |list: &[String]| {
            Some(list[index % list.len()].clone()).filter(|item| !item.is_empty())
        };
        let address = item(&addresses).map(|address| address.parse()).transpose();
        let port = item(&ports).map_or(Ok(USUAL_PORT), |port| port.parse());
        Ok(Place {
            host: item(&hosts)
                .or(item(&addresses))
                .unwrap_or(USUAL_POSTGRES_HOST.into()),
            address: address.map_err(|_| bad_value("hostaddr", "IP addresses"))?,
            port: port.map_err(|_| bad_value("port", "numbers up to 65535"))?,
        })
    };
    (0..count).map(place).collect()
}

impl Place {
    fn is_socket(&self) -> bool {
        self.address.is_none() && self.host.starts_with('/')
    }

    fn is_loopback(&self) -> bool {
        match self.address.or(self.host.parse().ok()) {
            Some(address) => address.is_loopback(),
            None => self.host == "localhost",
        }
    }

    fn server(&self, shared: &Config, tls_use: TlsUse) -> Server {
        // PostgreSQL has no TLS on a Unix socket.
        let needs_tls = !self.is_socket()
            && match tls_use {
                TlsUse::Never => false,
                TlsUse::ToOtherMachines => !self.is_loopback(),
                TlsUse::Always => true,
            };
        let mut config = shared.clone();
        config.host(&self.host).port(self.port);
        config.ssl_mode(if needs_tls {
            SslMode::Require
        } else {
            SslMode::Disable
        });
        if let Some(address) = self.address {
            config.hostaddr(address);
        }
        Server {
            name: format!("{} port {}", self.host, self.port),
            config,
        }
    }
}

fn driver_config(mut parameters: Parameters) -> Result<Config, Error> {
    if let Some(count) = parameters.shift_remove("keepalives_count") {
        parameters.insert("keepalives_retries".into(), count);
    }
    let fallback = parameters.shift_remove("fallback_application_name");
    parameters
        .entry("application_name".into())
        .or_insert(fallback.unwrap_or("playerthree".into()));
    let mut settings = Vec::new();
    for (name, value) in &parameters {
        if let Some((_, taken)) = WITHOUT_EFFECT.iter().find(|(known, _)| known == name) {
            if !taken.is_empty() && !taken.iter().any(|taken| taken.eq_ignore_ascii_case(value)) {
                return Err(bad_value(name, &taken.join(" or ")));
            }
            continue;
        }
        if !DRIVERS_OWN.contains(&name.as_str()) {
            return Err(invalid(format_args!(
                "has the parameter {name}, which is not supported"
            )));
        }
        let setting = format!(
            "{name}='{}'",
            value.replace('\\', r"\\").replace('\'', r"\'")
        );
        if setting.parse::<Config>().is_err() {
            return Err(bad_value(name, "what libpq does"));
        }
        settings.push(setting);
    }
    Ok(settings
        .join(" ")
        .parse()
        .expect("each setting has been parsed"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(url: &str) -> Server {
        DatabaseAddress::parse(url).unwrap().servers.remove(0)
    }

    #[test]
    fn only_this_machine_is_reached_without_tls_by_default() {
        for (url, mode) in [
            ("u@localhost/d", SslMode::Disable),
            ("u@127.0.0.1:1/d", SslMode::Disable),
            ("u@[::1]/d", SslMode::Disable),
            ("/d?host=/run/pg&sslmode=require", SslMode::Disable),
            ("u@db.example/d?sslmode=disable", SslMode::Disable),
            ("u@db.example/d", SslMode::Require),
            ("u@db.example,localhost/d?sslmode=prefer", SslMode::Require),
            ("u@localhost/d?host=db.example", SslMode::Require),
            ("u@localhost/d?hostaddr=192.0.2.1", SslMode::Require),
            ("u@localhost/d?sslmode=verify-full", SslMode::Require),
            (
                "u@localhost/d?sslmode=prefer&sslrootcert=root.crt",
                SslMode::Require,
            ),
            ("u@localhost/d?ssl=true", SslMode::Require),
            ("u@localhost/d?channel_binding=require", SslMode::Require),
            ("u@localhost/d?sslrootcert=", SslMode::Disable),
        ] {
            assert_eq!(
                first(&format!("postgres://{url}")).config.get_ssl_mode(),
                mode,
                "{url}"
            );
        }
    }

    #[test]
    fn the_query_replaces_what_came_before_it() {
        for (url, names) in [
            ("a/d?port=6543", vec!["a port 6543"]),
            ("a:1/d?port=2&host=b", vec!["b port 2"]),
            (
                "a:1,[::1],c:3/d",
                vec!["a port 1", "::1 port 5432", "c port 3"],
            ),
            ("a:1?password=b@c&sslcert=", vec!["a port 1"]),
            ("a,b/d?port=7", vec!["a port 7", "b port 7"]),
            ("/d?host=a,b&port=1,2", vec!["a port 1", "b port 2"]),
            ("%2Frun%2Fpg/d", vec!["/run/pg port 5432"]),
        ] {
            let servers = DatabaseAddress::parse(&format!("postgres://{url}"))
                .unwrap()
                .servers;
            assert!(servers.iter().map(|server| &server.name).eq(names), "{url}");
        }
    }

    #[test]
    fn a_password_may_hold_anything() {
        for (written, password) in [
            ("a/b", "a/b"),
            ("a?b", "a?b"),
            (r"a'b\ c", r"a'b\ c"),
            ("%40%C3%A9", "@é"),
        ] {
            let config = first(&format!("postgres://u:{written}@host/d?user=me@there")).config;
            assert_eq!(config.get_password(), Some(password.as_bytes()));
            assert_eq!(config.get_user(), Some("me@there"));
        }
    }

    #[test]
    fn a_refusal_names_its_parameter_and_no_password() {
        for (rest, named) in [
            ("secret@h/d?sslcert=secret", "sslcert"),
            ("secret@h/d?gssencmode=require", "gssencmode"),
            (
                "secret@h/d?target_session_attrs=standby",
                "target_session_attrs",
            ),
            ("secret@h/d?connect_timeout=secret", "connect_timeout"),
            ("secret@h/d?port=1,2", "port"),
            ("a@secret@h/d", "password"),
            ("a/b?secret=c@h/d", "password"),
            ("1/b?secret=c@h/d", "password"),
            ("a@secret/b@h/d", "password"),
            ("a@secret?b=c@h/d", "password"),
        ] {
            let error = DatabaseAddress::parse(&format!("postgres://u:{rest}"))
                .err()
                .unwrap();
            assert!(
                error.message.contains(named) && !error.message.contains("secret"),
                "{rest}: {error}"
            );
        }
    }
}
