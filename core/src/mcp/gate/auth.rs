//! The one place where a request becomes an agent. Another kind of credential belongs here.

use hyper::header::{AUTHORIZATION, HeaderMap};

use crate::agents::{Agent, Gateway};
use crate::mcp::reply::Rejection;

/// The agent that sent these headers.
pub fn authenticate(gateway: &Gateway, headers: &HeaderMap) -> Result<Agent, Rejection> {
    let token = bearer_token(headers).ok_or(Rejection::Token)?;
    // A client that gets 401 gives up on its token, which may well be good.
    let refusal = || {
        if gateway.cannot_verify_commanders() {
            Rejection::Unverified
        } else {
            Rejection::Token
        }
    };
    gateway.authenticate(token).ok_or_else(refusal)
}

/// Removes the credential, so that nothing further on can log it.
pub fn conceal(headers: &mut HeaderMap) {
    headers.remove(AUTHORIZATION);
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
