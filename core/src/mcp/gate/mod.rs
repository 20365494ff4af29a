//! The checks that need no body. Both the listener and a game's own server run them first.

pub mod auth;
pub mod sites;

use hyper::Method;
use hyper::header::{AUTHORIZATION, CONTENT_LENGTH, HOST, ORIGIN};
use hyper::http::request::Parts;

use super::BODY_MAX_BYTES;
use super::reply::{HttpReply, Rejection};
use auth::{CallerName, Credentials};
use sites::AllowedSites;

/// What becomes of a request after its head.
pub enum Verdict {
    Admitted(CallerName),
    /// A refusal, the answer to a preflight, or OAuth's metadata.
    Answered(HttpReply),
}

pub fn check(
    credentials: &Credentials,
    sites: &AllowedSites,
    head: &Parts,
) -> Result<Verdict, Rejection> {
    // A proxy might have judged the other copy.
    if [HOST, ORIGIN, AUTHORIZATION]
        .iter()
        .any(|name| head.headers.get_all(name).iter().count() > 1)
    {
        return Err(Rejection::BadHead);
    }
    sites.check(head)?;
    // Browsers send no credential with a preflight.
    if head.method == Method::OPTIONS {
        return Ok(Verdict::Answered(sites::preflight()));
    }
    let oauth = credentials.oauth().filter(|_| head.method == Method::GET);
    if let Some(metadata) = oauth.and_then(|oauth| oauth.metadata_at(head.uri.path())) {
        return Ok(Verdict::Answered(metadata));
    }
    let caller = credentials.caller(&head.headers)?;
    if head.method != Method::POST && head.method != Method::DELETE {
        return Err(Rejection::Method);
    }
    if let Some(length) = head.headers.get(CONTENT_LENGTH) {
        let length: u64 = length
            .to_str()
            .ok()
            .and_then(|text| text.parse().ok())
            .ok_or(Rejection::BadHead)?;
        if length > BODY_MAX_BYTES as u64 {
            return Err(Rejection::BodyTooLarge);
        }
    }
    Ok(Verdict::Admitted(caller))
}
