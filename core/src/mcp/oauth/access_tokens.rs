//! Checks access tokens, which are signed JWTs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Validation, decode, decode_header, get_current_timestamp};
use parking_lot::Mutex;
use serde_json::Value as Json;

use super::budget::FailureBudget;
use super::keys::KeySet;
use super::options::OAuthOptions;
use crate::control::principal::{TokenHash, hash_token};
use crate::data::Tape;
use crate::mcp::reply::{AccessTokenFault, Rejection};

const MAX_REMEMBERED: usize = 16_384;
/// OpenID Connect allows no longer one.
const SUBJECT_MAX_BYTES: usize = 255;

/// The identity provider's id for a player.
pub type Subject = Arc<str>;

pub(super) struct AccessTokens {
    validation: Validation,
    scopes: Vec<String>,
    trust: Mutex<Trust>,
    failures: Mutex<FailureBudget>,
}

struct Trust {
    keys: KeySet,
    /// The tokens that have passed, each with when it expires. A signature costs more to check than a call.
    passed: HashMap<TokenHash, (Subject, u64)>,
}

impl AccessTokens {
    pub fn new(options: &OAuthOptions, keys: KeySet) -> Self {
        let mut validation = Validation::default();
        validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
        validation.set_issuer(&[&options.issuer]);
        validation.set_audience(&options.audiences());
        validation.validate_nbf = true;
        Self {
            validation,
            scopes: options.scopes.clone(),
            failures: Mutex::new(FailureBudget::new(Instant::now())),
            trust: Mutex::new(Trust {
                keys,
                passed: HashMap::new(),
            }),
        }
    }

    pub fn set_keys(&self, keys: KeySet) {
        *self.trust.lock() = Trust {
            keys,
            passed: HashMap::new(),
        };
    }

    pub fn subject_of(&self, token: &str) -> Result<Subject, Rejection> {
        let (hash, mut trust) = (hash_token(token), self.trust.lock());
        let (subject, expires) = match trust.passed.get(&hash) {
            Some(passed) => passed.clone(),
            None => {
                let passed = self.check_new(&trust.keys, token)?;
                if trust.passed.len() >= MAX_REMEMBERED {
                    trust.passed.clear();
                }
                trust.passed.insert(hash, passed.clone());
                passed
            }
        };
        // The library's minute of leeway is right for `nbf`, but a client can renew a token that has expired.
        if get_current_timestamp() >= expires {
            return Err(AccessTokenFault::Expired.into());
        }
        Ok(subject)
    }

    /// A flood of wrong tokens delays the tokens that have not been seen yet, and nothing else.
    fn check_new(&self, keys: &KeySet, token: &str) -> Result<(Subject, u64), Rejection> {
        let (began, mut failures) = (Instant::now(), self.failures.lock());
        if failures.is_spent(began) {
            return Err(Rejection::Unverified);
        }
        let check = || self.read(&self.verify(keys, token)?);
        check().inspect_err(|_| failures.note_failure(began, began.elapsed()))
    }

    pub fn claims_of(&self, token: &str) -> Result<Tape, Rejection> {
        let claims = self.verify(&self.trust.lock().keys, token)?;
        Tape::try_of(&claims).map_err(|_| AccessTokenFault::Malformed.into())
    }

    fn verify(&self, keys: &KeySet, token: &str) -> Result<Json, AccessTokenFault> {
        let header = decode_header(token).map_err(|_| AccessTokenFault::Malformed)?;
        let mut validation = self.validation.clone();
        validation.algorithms = vec![header.alg];
        let mut outcomes = keys.candidates(&header).map(|key| {
            let decoded = decode::<Json>(token, key, &validation);
            decoded
                .map(|token| token.claims)
                .map_err(|error| fault_of(error.kind()))
        });
        outcomes
            .find(|outcome| !matches!(outcome, Err(AccessTokenFault::Signature)))
            .unwrap_or(Err(AccessTokenFault::Signature))
    }

    /// The subject of verified `claims`, and when they expire.
    fn read(&self, claims: &Json) -> Result<(Subject, u64), Rejection> {
        // Only the holder of a key may use such a token, and we do not check that.
        if claims.get("cnf").is_some() {
            return Err(AccessTokenFault::Bound.into());
        }
        let is_subject = |subject: &&str| (1..=SUBJECT_MAX_BYTES).contains(&subject.len());
        let subject = claims["sub"].as_str().filter(is_subject);
        let (Some(subject), Some(expires)) = (subject, claims["exp"].as_f64()) else {
            return Err(AccessTokenFault::Claims.into());
        };
        if !self.scopes.iter().all(|scope| has_scope(claims, scope)) {
            return Err(Rejection::Scope);
        }
        Ok((subject.into(), expires as u64))
    }
}

/// Providers write scopes in `scope` or `scp`, as one string or as a list.
fn has_scope(claims: &Json, scope: &str) -> bool {
    ["scope", "scp"].iter().any(|name| match &claims[name] {
        Json::String(granted) => granted.split(' ').any(|granted| granted == scope),
        Json::Array(granted) => granted.iter().any(|granted| granted == scope),
        _ => false,
    })
}

fn fault_of(kind: &ErrorKind) -> AccessTokenFault {
    match kind {
        ErrorKind::ExpiredSignature => AccessTokenFault::Expired,
        ErrorKind::ImmatureSignature => AccessTokenFault::Early,
        ErrorKind::InvalidIssuer => AccessTokenFault::Issuer,
        ErrorKind::InvalidAudience => AccessTokenFault::Audience,
        ErrorKind::MissingRequiredClaim(_) | ErrorKind::InvalidClaimFormat(_) => {
            AccessTokenFault::Claims
        }
        ErrorKind::InvalidSignature => AccessTokenFault::Signature,
        _ => AccessTokenFault::Malformed,
    }
}
