//! Checks that a certificate is for the host that was asked for.

use std::net::IpAddr;

use rustls::client::verify_server_name;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, Error};
use x509_cert::Certificate;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{NameConstraints, SubjectAltName};

use super::unusual::parse;

/// As in libpq, the subject's common name counts if the certificate lists no name of the host's kind.
pub(super) fn verify<'a>(
    server: &CertificateDer<'_>,
    mut authorities: impl Iterator<Item = &'a CertificateDer<'a>>,
    host: &ServerName<'_>,
) -> Result<(), Error> {
    let refusal =
        match ParsedCertificate::try_from(server).map(|parsed| verify_server_name(&parsed, host)) {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(refusal)) => refusal,
            Err(_) => CertificateError::NotValidForName.into(),
        };
    let has_common_name = parse(server).is_ok_and(|certificate| {
        !lists_names_like(&certificate, host)
            && common_name(&certificate).is_some_and(|name| covers(name, host))
    });
    // rustls applies an authority's limits on names only to those that are listed.
    if has_common_name && !authorities.any(may_limit_names) {
        Ok(())
    } else {
        Err(refusal)
    }
}

/// One that cannot be read may.
fn may_limit_names(authority: &CertificateDer<'_>) -> bool {
    let limits = parse(authority).map(|parsed| parsed.tbs_certificate.get::<NameConstraints>());
    !matches!(limits, Ok(Ok(None)))
}

fn lists_names_like(certificate: &Certificate, host: &ServerName<'_>) -> bool {
    let is_like = |name: &GeneralName| match host {
        ServerName::IpAddress(_) => matches!(name, GeneralName::IpAddress(_)),
        _ => matches!(name, GeneralName::DnsName(_)),
    };
    match certificate.tbs_certificate.get::<SubjectAltName>() {
        Ok(Some((_, names))) => names.0.iter().any(is_like),
        Ok(None) => false,
        // A list that cannot be read must not let the common name count.
        Err(_) => true,
    }
}

fn common_name(certificate: &Certificate) -> Option<&str> {
    let parts = certificate.tbs_certificate.subject.0.iter();
    let name = parts
        .flat_map(|part| part.0.iter())
        .find(|attribute| attribute.oid == COMMON_NAME)?;
    str::from_utf8(name.value.value()).ok()
}

/// A star at the start stands for one label.
fn covers(name: &str, host: &ServerName<'_>) -> bool {
    if let ServerName::IpAddress(address) = host {
        return name.parse() == Ok(IpAddr::from(*address));
    }
    let host = host.to_str();
    match (name.strip_prefix("*."), host.split_once('.')) {
        (Some(domain), Some((_, own))) => domain.eq_ignore_ascii_case(own),
        _ => name.eq_ignore_ascii_case(&host),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_exactly_one_label() {
        for (name, host, is_covered) in [
            ("DB.example", "db.example", true),
            ("*.example", "db.example", true),
            ("*.example", "a.db.example", false),
            ("*.example", "example", false),
            ("*.0.0.1", "127.0.0.1", false),
            ("127.0.0.1", "127.0.0.1", true),
        ] {
            assert_eq!(
                covers(name, &host.try_into().unwrap()),
                is_covered,
                "{name} {host}"
            );
        }
    }
}
