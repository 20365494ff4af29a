//! The identity provider's public keys.

use jsonwebtoken::jwk::{AlgorithmParameters, EllipticCurve, Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header};
use serde::Deserialize;

const MAX_KEYS: usize = 64;
/// A token that names no key is tried with so many at most, since each try takes time.
const MAX_TRIES: usize = 4;
const ED25519_KEY_BYTES: usize = 32;

struct PublicKey {
    id: Option<String>,
    algorithms: Vec<Algorithm>,
    key: DecodingKey,
}

pub(super) struct KeySet(Vec<PublicKey>);

impl PublicKey {
    /// `None` for a key that checks no signatures, or is of another kind. A shared secret is of another kind.
    fn of(jwk: &Jwk) -> Option<Self> {
        let purpose = jwk.common.public_key_use.as_ref();
        if purpose.is_some_and(|purpose| *purpose != PublicKeyUse::Signature) {
            return None;
        }
        let key = DecodingKey::from_jwk(jwk).ok()?;
        let mut algorithms = match &jwk.algorithm {
            AlgorithmParameters::RSA(_) => AlgorithmFamily::Rsa.algorithms().to_vec(),
            AlgorithmParameters::EllipticCurve(parameters) => match parameters.curve {
                EllipticCurve::P256 => vec![Algorithm::ES256],
                EllipticCurve::P384 => vec![Algorithm::ES384],
                _ => return None,
            },
            AlgorithmParameters::OctetKeyPair(_)
                if key.try_get_as_bytes().ok()?.len() == ED25519_KEY_BYTES =>
            {
                vec![Algorithm::EdDSA]
            }
            _ => return None,
        };
        if let Some(stated) = jwk.common.key_algorithm {
            algorithms.retain(|algorithm| stated == (*algorithm).into());
        }
        (!algorithms.is_empty()).then(|| Self {
            id: jwk.common.key_id.clone(),
            algorithms,
            key,
        })
    }
}

impl KeySet {
    /// As RFC 7517 asks, it passes over the keys that it cannot use.
    pub fn read(set: &serde_json::Value) -> Result<Self, String> {
        let listed = set["keys"].as_array();
        let listed = listed.ok_or("they must be a JSON Web Key Set, as {keys: [...]}")?;
        if listed.len() > MAX_KEYS {
            return Err(format!("there are more than {MAX_KEYS}"));
        }
        let usable = |jwk| PublicKey::of(&Jwk::deserialize(jwk).ok()?);
        let keys: Vec<_> = listed.iter().filter_map(usable).collect();
        if keys.is_empty() {
            return Err("none is a public RSA, P-256, P-384 or Ed25519 key for signatures".into());
        }
        Ok(Self(keys))
    }

    /// Those that may have signed a token with `header`.
    pub fn candidates(&self, header: &Header) -> impl Iterator<Item = &DecodingKey> {
        let is_named =
            |key: &PublicKey| header.kid.is_none() || key.id.is_none() || key.id == header.kid;
        let fits = move |key: &&PublicKey| is_named(key) && key.algorithms.contains(&header.alg);
        self.0
            .iter()
            .filter(fits)
            .map(|key| &key.key)
            .take(MAX_TRIES)
    }
}
