//! Verifies the two kinds of server's certificate that OpenSSL makes by default and rustls refuses.
//!
//! Before 3.2, `openssl x509` makes one of X.509's version 1. `openssl req -x509` makes one that may also issue others.

use rustls::CertificateError;
use rustls::pki_types::{
    CertificateDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{Certificate, Version};

const MAX_INTERMEDIATES: usize = 6;

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

pub(super) struct UnusualCertificate(Certificate);

pub(super) fn parse(der: &CertificateDer<'_>) -> Result<Certificate, CertificateError> {
    Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)
}

fn check_dates(certificate: &Certificate, now: UnixTime) -> Result<(), CertificateError> {
    let validity = certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else {
        Ok(())
    }
}

/// Checks what a server's own certificate says of itself.
pub(super) fn check_for_server(
    certificate: &Certificate,
    now: UnixTime,
) -> Result<(), CertificateError> {
    if is_for_servers(certificate) != Ok(true) {
        return Err(CertificateError::InvalidPurpose);
    }
    check_dates(certificate, now)
}

impl UnusualCertificate {
    /// `None` for a certificate of another kind.
    pub fn read(der: &CertificateDer<'_>) -> Option<Self> {
        let certificate = parse(der).ok()?;
        let content = &certificate.tbs_certificate;
        let is_authority = content
            .get::<BasicConstraints>()
            .ok()?
            .is_some_and(|(_, rules)| rules.ca);
        (content.version == Version::V1 || is_authority).then_some(Self(certificate))
    }

    pub fn public_key(&self) -> Result<SubjectPublicKeyInfoDer<'static>, CertificateError> {
        let der = self.0.tbs_certificate.subject_public_key_info.to_der();
        Ok(der.map_err(|_| CertificateError::BadEncoding)?.into())
    }

    pub fn has_signed<'a>(
        &self,
        message: &[u8],
        signature: &[u8],
        algorithms: impl Iterator<Item = &'a Algorithm>,
    ) -> bool {
        has_signed(&self.0, message, signature, algorithms)
    }

    /// Follows its issuers through the `intermediates` that the server sent, up to one of the `roots`.
    pub fn verify(
        &self,
        intermediates: &[CertificateDer<'_>],
        roots: &[CertificateDer<'_>],
        now: UnixTime,
        algorithms: &[Algorithm],
    ) -> Result<(), CertificateError> {
        let intermediates = intermediates.iter().take(MAX_INTERMEDIATES);
        let intermediates: Vec<_> = intermediates.filter_map(|der| parse(der).ok()).collect();
        let roots: Vec<_> = roots.iter().filter_map(|der| parse(der).ok()).collect();
        check_for_server(&self.0, now)?;
        let mut current = &self.0;
        for below in 0..=intermediates.len() {
            let is_issuer = |issuer: &Certificate, is_root| {
                may_issue(issuer, is_root, below) == Ok(true)
                    && has_issued(issuer, current, algorithms)
            };
            let issuing_roots = roots.iter().filter(|root| is_issuer(root, true));
            // A root that has been renewed may be listed beside its old certificate.
            if let Some(dates) = issuing_roots
                .map(|root| check_dates(root, now))
                .max_by_key(Result::is_ok)
            {
                return dates;
            }
            let next = intermediates.iter().find(|other| is_issuer(other, false));
            current = next.ok_or(CertificateError::UnknownIssuer)?;
            check_dates(current, now)?;
        }
        Err(CertificateError::UnknownIssuer)
    }
}

/// Whether it is an authority for servers, with so many others `below` it.
fn may_issue(issuer: &Certificate, is_root: bool, below: usize) -> x509_cert::der::Result<bool> {
    let content = &issuer.tbs_certificate;
    let is_authority = match content.get::<BasicConstraints>()? {
        Some((_, rules)) => {
            rules.ca
                && rules
                    .path_len_constraint
                    .is_none_or(|most| below <= most.into())
        }
        // A root of version 1 cannot say that it is one.
        None => is_root && content.version == Version::V1,
    };
    let signs_certificates = content
        .get::<KeyUsage>()?
        .is_none_or(|(_, uses)| uses.key_cert_sign());
    Ok(is_authority && signs_certificates && is_for_servers(issuer)?)
}

/// One with rules that this does not check is not.
fn is_for_servers(certificate: &Certificate) -> x509_cert::der::Result<bool> {
    let content = &certificate.tbs_certificate;
    let purposes = content.get::<ExtendedKeyUsage>()?;
    let checked = [
        BasicConstraints::OID,
        KeyUsage::OID,
        ExtendedKeyUsage::OID,
        SubjectAltName::OID,
    ];
    let has_other_rules = content.extensions.iter().flatten().any(|extension| {
        extension.extn_id == NameConstraints::OID
            || (extension.critical && !checked.contains(&extension.extn_id))
    });
    Ok(!has_other_rules
        && purposes.is_none_or(|(_, purposes)| purposes.0.contains(&ID_KP_SERVER_AUTH)))
}

fn has_issued(issuer: &Certificate, issued: &Certificate, algorithms: &[Algorithm]) -> bool {
    let is_stated = |algorithm: &&Algorithm| {
        is_same(&issued.signature_algorithm, &algorithm.signature_alg_id())
    };
    let (Ok(content), Some(signature)) =
        (issued.tbs_certificate.to_der(), issued.signature.as_bytes())
    else {
        return false;
    };
    issued.tbs_certificate.issuer == issuer.tbs_certificate.subject
        && has_signed(
            issuer,
            &content,
            signature,
            algorithms.iter().filter(is_stated),
        )
}

fn has_signed<'a>(
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
    mut algorithms: impl Iterator<Item = &'a Algorithm>,
) -> bool {
    let key = &signer.tbs_certificate.subject_public_key_info;
    algorithms.any(|algorithm| {
        is_same(&key.algorithm, &algorithm.public_key_alg_id())
            && algorithm
                .verify_signature(key.subject_public_key.raw_bytes(), message, signature)
                .is_ok()
    })
}

/// rustls names an algorithm by its DER without the header.
fn is_same(stated: &AlgorithmIdentifierOwned, known: &[u8]) -> bool {
    let mut bytes = Vec::new();
    stated.encode_value(&mut bytes).is_ok() && bytes == known
}
