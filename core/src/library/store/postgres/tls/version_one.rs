//! Verifies a server's certificate of X.509's version 1, which rustls does not read.
//!
//! OpenSSL before 3.2 makes one whenever it is given no extensions.

use rustls::CertificateError;
use rustls::pki_types::{
    CertificateDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::rfc5280::ID_KP_SERVER_AUTH;
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints};
use x509_cert::spki::AlgorithmIdentifierOwned;
use x509_cert::{Certificate, Version};

const MAX_INTERMEDIATES: usize = 6;

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

pub(super) struct VersionOne(Certificate);

pub(super) fn parse(der: &CertificateDer<'_>) -> Result<Certificate, CertificateError> {
    Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)
}

pub(super) fn check_dates(
    certificate: &Certificate,
    now: UnixTime,
) -> Result<(), CertificateError> {
    let validity = certificate.tbs_certificate.validity;
    if now.as_secs() < validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now.as_secs() > validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else {
        Ok(())
    }
}

impl VersionOne {
    /// `None` for a certificate of another version.
    pub fn read(der: &CertificateDer<'_>) -> Option<Self> {
        let certificate = parse(der).ok()?;
        let content = &certificate.tbs_certificate;
        (content.version == Version::V1 && content.extensions.is_none())
            .then_some(Self(certificate))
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
        let mut current = &self.0;
        for below in 0..=intermediates.len() {
            check_dates(current, now)?;
            let is_issuer = |issuer: &Certificate, is_root| {
                may_issue(issuer, is_root, below) == Ok(true)
                    && has_issued(issuer, current, algorithms)
            };
            if roots.iter().any(|root| is_issuer(root, true)) {
                return Ok(());
            }
            let next = intermediates.iter().find(|other| is_issuer(other, false));
            current = next.ok_or(CertificateError::UnknownIssuer)?;
        }
        Err(CertificateError::UnknownIssuer)
    }
}

/// Whether it is an authority for servers, with so many others `below` it. One with rules that this does not check is none.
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
    let is_for_servers = content
        .get::<ExtendedKeyUsage>()?
        .is_none_or(|(_, uses)| uses.0.contains(&ID_KP_SERVER_AUTH));
    let checked = [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID];
    let has_other_rules = content.extensions.iter().flatten().any(|extension| {
        extension.extn_id == NameConstraints::OID
            || (extension.critical && !checked.contains(&extension.extn_id))
    });
    Ok(is_authority && signs_certificates && is_for_servers && !has_other_rules)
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
