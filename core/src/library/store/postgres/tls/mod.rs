//! Decides whether a server's certificate is to be trusted.
//!
//! With `sslrootcert` it also takes what libpq takes and the web's rules refuse, since PostgreSQL's manual makes such
//! certificates: one that is itself in that file, one of X.509's version 1, one that may also issue others, and one
//! with its name only in its subject.

mod names;
mod unusual;

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::crypto::{
    WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
    verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use unusual::{UnusualCertificate, check_for_server, parse};

/// Whose certificates are trusted.
#[derive(Clone)]
pub(super) enum Trust {
    System,
    /// A PEM file of authorities, or of the server's own certificate.
    File {
        path: String,
        checks_name: bool,
    },
}

impl Trust {
    /// It reads the certificates anew each time, and none unless it `is_used`.
    pub fn connector(&self, is_used: bool) -> Result<MakeRustlsConnect, String> {
        #[allow(
            deprecated,
            reason = "the provider with post-quantum key exchange is several times the size"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?;
        let (listed, checks_name) = match self {
            _ if !is_used => (Vec::new(), true),
            Self::System => (rustls_native_certs::load_native_certs().certs, true),
            Self::File { path, checks_name } => {
                let read = read_certificates(path);
                (
                    read.map_err(|error| format!("cannot read the sslrootcert {path}: {error}"))?,
                    *checks_name,
                )
            }
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(listed.iter().cloned());
        let builder = match self {
            Self::System => builder.with_root_certificates(roots),
            Self::File { .. } => {
                let verifier = FileVerifier {
                    listed,
                    roots,
                    checks_name,
                    algorithms,
                };
                builder
                    .dangerous()
                    .with_custom_certificate_verifier(Arc::new(verifier))
            }
        };
        let mut config = builder.with_no_client_auth();
        // With `sslnegotiation=direct`, a server insists on it.
        config.alpn_protocols = vec![b"postgresql".into()];
        Ok(MakeRustlsConnect::new(config))
    }

    /// What to do about a certificate that was refused.
    pub fn advice(&self, refusal: &Error) -> Option<&'static str> {
        let Error::InvalidCertificate(fault) = refusal else {
            return None;
        };
        match (self, fault) {
            (
                _,
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            ) => Some(
                "the certificate is for another name; with sslrootcert, sslmode=verify-ca does not check that",
            ),
            (Self::System, CertificateError::UnknownIssuer | CertificateError::Other(_)) => {
                Some("give the certificate of the server or of its authority as sslrootcert")
            }
            (Self::File { .. }, CertificateError::UnknownIssuer) => {
                Some("sslrootcert must hold the certificate of the server or of its authority")
            }
            _ => None,
        }
    }
}

fn read_certificates(
    path: &str,
) -> Result<Vec<CertificateDer<'static>>, Box<dyn std::error::Error>> {
    let file = std::fs::read(path)?;
    let pem = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file);
    let certificates = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>()?;
    if certificates.is_empty() {
        return Err("it has no certificate in PEM, as ASCII or UTF-8".into());
    }
    Ok(certificates)
}

#[derive(Debug)]
struct FileVerifier {
    listed: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for FileVerifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.listed.contains(server) {
            check_for_server(&parse(server)?, now)?;
        } else if let Some(unusual) = UnusualCertificate::read(server) {
            unusual.verify(intermediates, &self.listed, now, self.algorithms.all)?;
        } else {
            let parsed = ParsedCertificate::try_from(server)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        if self.checks_name {
            names::verify(server, intermediates.iter().chain(&self.listed), name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(unusual) = UnusualCertificate::read(server) else {
            return verify_tls12_signature(message, server, signed, &self.algorithms);
        };
        let schemes = self.algorithms.mapping.iter();
        let algorithms = schemes
            .filter(|(scheme, _)| *scheme == signed.scheme)
            .flat_map(|(_, each)| *each);
        if !unusual.has_signed(message, signed.signature(), algorithms) {
            return Err(CertificateError::BadSignature.into());
        }
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match UnusualCertificate::read(server) {
            Some(unusual) => verify_tls13_signature_with_raw_key(
                message,
                &unusual.public_key()?,
                signed,
                &self.algorithms,
            ),
            None => verify_tls13_signature(message, server, signed, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
