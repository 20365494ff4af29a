//! What a game may set about its endpoint.

use std::time::Duration;

use hyper::http::uri::PathAndQuery;
use serde::Deserialize;

use super::oauth::OAuthOptions;
use crate::agents::ConsentRule;
use crate::data::Value;
use crate::object;

/// How an endpoint is reached, and what it puts up with.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EndpointOptions"))]
pub struct Options {
    /// Where the listener serves. Default `/mcp`.
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub path: String,
    /// The web pages that may call, such as `https://play.example`. Default none: any request with an
    /// `Origin` is refused.
    #[cfg_attr(test, ts(optional, type = "readonly string[]"))]
    pub allowed_origins: Vec<String>,
    /// The `Host` values accepted besides loopback: `game.example` on any port, or `game.example:8443`.
    #[cfg_attr(test, ts(optional, type = "readonly string[]"))]
    pub allowed_hosts: Vec<String>,
    /// The most connections that the listener keeps. Default 4096.
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub max_connections: usize,
    /// The most requests that one token may have open. Default 32.
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub max_requests_per_token: usize,
    /// How long an agent's connection may rest between requests. Default 60.
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub idle_seconds: f64,
    /// How long a new connection has to show a valid token, and a request to send its body. Default 10.
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub request_seconds: f64,
    /// When a player is asked whether their agent may play. Default `ask`.
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub consent: ConsentRule,
    /// With it, players can also sign in with the game's identity provider.
    #[cfg_attr(test, ts(optional))]
    pub oauth: Option<OAuthOptions>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            path: "/mcp".into(),
            allowed_origins: Vec::new(),
            allowed_hosts: Vec::new(),
            max_connections: 4096,
            max_requests_per_token: 32,
            idle_seconds: 60.0,
            request_seconds: 10.0,
            consent: ConsentRule::default(),
            oauth: None,
        }
    }
}

impl Options {
    /// The error names the option that is wrong.
    pub(super) fn read(given: Value<'_>) -> Result<Self, String> {
        let members = given.as_object().ok_or("they must be an object")?;
        let parse = |options: Value<'_>| {
            serde_json::from_str(&options.to_json()).and_then(serde_json::from_value::<Self>)
        };
        for (name, value) in members.iter() {
            parse(object! { name.as_str() => value }.root())
                .map_err(|fault| format!("{}: {fault}", name.as_str()))?;
        }
        parse(given).map_err(|fault| fault.to_string())
    }

    /// Checks all but the lists and `oauth`, which `AllowedSites` and `ResourceServer` check as they read them.
    pub(super) fn check(&self) -> Result<(), String> {
        let is_path = self
            .path
            .parse::<PathAndQuery>()
            .is_ok_and(|parsed| parsed.path() == self.path);
        if !is_path || !self.path.starts_with('/') {
            return Err(format!(
                "path: {:?} is not a URL path such as \"/mcp\"",
                self.path
            ));
        }
        for (name, value, range) in [
            ("maxConnections", self.max_connections as f64, 1.0..=65536.0),
            (
                "maxRequestsPerToken",
                self.max_requests_per_token as f64,
                2.0..=1024.0,
            ),
            ("idleSeconds", self.idle_seconds, 0.1..=3600.0),
            ("requestSeconds", self.request_seconds, 0.1..=3600.0),
        ] {
            if !range.contains(&value) {
                return Err(format!(
                    "{name}: {value} is not between {} and {}",
                    range.start(),
                    range.end()
                ));
            }
        }
        Ok(())
    }

    pub(super) fn idle_time(&self) -> Duration {
        Duration::from_secs_f64(self.idle_seconds)
    }

    pub(super) fn request_time(&self) -> Duration {
        Duration::from_secs_f64(self.request_seconds)
    }
}
