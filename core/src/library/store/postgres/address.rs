//! Reads a connection URL, and decides how the connection is secured.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::errors::describe;
use crate::host::{Error, ErrorCode};

#[derive(Clone)]
pub(super) struct DatabaseAddress {
    pub config: Config,
    /// A PEM file to trust in place of the system's authorities.
    root_certificate: Option<String>,
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    ErrorCode::Invalid.because(format_args!("the database URL {reason}"))
}

fn is_local(config: &Config) -> bool {
    let is_this_machine = |host: &Host| !matches!(host, Host::Tcp(name) if name != "localhost" && !name.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback()));
    config.get_hosts().iter().all(is_this_machine)
        && config.get_hostaddrs().iter().all(|ip| ip.is_loopback())
}

impl DatabaseAddress {
    /// No error repeats the URL, which may hold a password.
    pub fn parse(url: &str) -> Result<Self, Error> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(invalid("must start with postgres://"));
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut root_certificate, mut others) = (None, None, Vec::new());
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", path)) => {
                    root_certificate =
                        Some(percent_decode_str(path).decode_utf8_lossy().into_owned())
                }
                _ => others.push(parameter),
            }
        }
        let mut config: Config = format!("{base}?{}", others.join("&")).parse().map_err(|_| {
            invalid(
                "is malformed or has an unknown parameter; percent-encode special characters in a password",
            )
        })?;
        let needs_tls = match mode {
            Some("disable") => false,
            Some("require" | "verify-ca" | "verify-full") => true,
            None | Some("allow" | "prefer") => root_certificate.is_some() || !is_local(&config),
            Some(_) => return Err(invalid("has an unknown sslmode")),
        };
        config.ssl_mode(if needs_tls {
            SslMode::Require
        } else {
            SslMode::Disable
        });
        if config.get_application_name().is_none() {
            config.application_name("playerthree");
        }
        Ok(Self {
            config,
            root_certificate: root_certificate.filter(|path| path != "system"),
        })
    }

    /// The server's certificate and name are always verified.
    pub fn tls(&self) -> Result<MakeRustlsConnect, String> {
        let mut roots = RootCertStore::empty();
        let trusted = match &self.root_certificate {
            _ if self.config.get_ssl_mode() == SslMode::Disable => Vec::new(),
            Some(path) => CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .map_err(|error| format!("cannot read the sslrootcert {path}: {error}"))?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        roots.add_parsable_certificates(trusted);
        #[allow(
            deprecated,
            reason = "the provider with post-quantum key exchange is several times the size"
        )]
        let builder =
            ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let builder = builder
            .with_safe_default_protocol_versions()
            .map_err(|error| describe(&error))?;
        Ok(MakeRustlsConnect::new(
            builder.with_root_certificates(roots).with_no_client_auth(),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_without_tls_by_default() {
        let mode = |url| DatabaseAddress::parse(url).unwrap().config.get_ssl_mode();
        for local in [
            "postgres://u@localhost/d",
            "postgres://u@127.0.0.1:1/d",
            "postgres://u@[::1]/d",
            "postgres:///d?host=/run/pg",
        ] {
            assert_eq!(mode(local), SslMode::Disable, "{local}");
        }
        for secured in [
            "postgres://u@db.example/d",
            "postgres://u@db.example/d?sslmode=prefer",
            "postgres://u@localhost/d?hostaddr=192.0.2.1",
            "postgres://u@localhost/d?sslmode=verify-full",
        ] {
            assert_eq!(mode(secured), SslMode::Require, "{secured}");
        }
        assert_eq!(
            mode("postgres://u@db.example/d?sslmode=disable"),
            SslMode::Disable
        );
    }
}
