//! The one place where a request becomes an agent. Another kind of credential belongs here.

use hyper::header::{AUTHORIZATION, HeaderMap};

use crate::agents::{Agent, Gateway};
use crate::mcp::Options;
use crate::mcp::oauth::ResourceServer;
use crate::mcp::reply::Rejection;

/// A name for whoever has shown a valid token, under which their requests are counted.
pub type CallerName = String;

pub struct Credentials {
    gateway: Gateway,
    oauth: Option<ResourceServer>,
}

impl Credentials {
    pub fn new(gateway: &Gateway, options: &Options) -> Result<Self, String> {
        let oauth = options.oauth.as_ref();
        let oauth = oauth.map(|oauth| ResourceServer::new(gateway.clone(), oauth));
        Ok(Self {
            gateway: gateway.clone(),
            oauth: oauth
                .transpose()
                .map_err(|fault| format!("oauth.{fault}"))?,
        })
    }

    pub fn oauth(&self) -> Option<&ResourceServer> {
        self.oauth.as_ref()
    }

    /// Checks the token in these headers, without the game.
    pub fn caller(&self, headers: &HeaderMap) -> Result<CallerName, Rejection> {
        let token = bearer_token(headers)?;
        match self.oauth_for(token) {
            // No session id has a space.
            Some(oauth) => Ok(format!("subject {}", oauth.subject_of(token)?)),
            None => Ok(self.holder_of(token)?.session_id().into()),
        }
    }

    /// The agent that sent these headers.
    pub async fn agent(&self, headers: &HeaderMap) -> Result<Agent, Rejection> {
        let token = bearer_token(headers)?;
        match self.oauth_for(token) {
            Some(oauth) => oauth.agent_of(token).await,
            None => self.holder_of(token),
        }
    }

    /// A JWT has dots, and the game's own tokens have none.
    fn oauth_for(&self, token: &str) -> Option<&ResourceServer> {
        self.oauth().filter(|_| token.contains('.'))
    }

    fn holder_of(&self, token: &str) -> Result<Agent, Rejection> {
        // A client that gets 401 gives up on its token, which may well be good.
        let refusal = || {
            if self.gateway.cannot_verify_commanders() {
                Rejection::Unverified
            } else {
                Rejection::Token
            }
        };
        self.gateway.authenticate(token).ok_or_else(refusal)
    }
}

/// Removes the credential, so that nothing further on can log it.
pub fn conceal(headers: &mut HeaderMap) {
    headers.remove(AUTHORIZATION);
}

fn bearer_token(headers: &HeaderMap) -> Result<&str, Rejection> {
    let value = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    match value.and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Rejection::NoToken),
    }
}
