//! What a game says about its identity provider.

use hyper::Uri;
use serde::Deserialize;

/// Whose access tokens the endpoint takes, besides the game's own tokens.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "OAuthSettings"))]
pub struct OAuthOptions {
    /// The endpoint's URL as players enter it, such as `https://game.example/mcp`.
    pub resource: String,
    /// The identity provider, exactly as its tokens have it in `iss`.
    pub issuer: String,
    /// The provider's public keys: the document at its `jwks_uri`.
    #[cfg_attr(test, ts(type = "{ keys: readonly object[] }"))]
    pub keys: serde_json::Value,
    /// What a token must have in `aud`. The default is `resource`.
    #[cfg_attr(test, ts(optional))]
    pub audience: Option<String>,
    /// Clients ask for these, and a token must have them all. Default none.
    #[serde(default)]
    #[cfg_attr(test, ts(optional, type = "readonly string[]"))]
    pub scopes: Vec<String>,
}

/// Such text can stand between quotes in a header.
fn is_plain_word(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\');
    !text.is_empty() && text.bytes().all(is_plain)
}

fn read_url(name: &str, text: &str) -> Result<Uri, String> {
    let is_secure = |url: &Uri| match url.scheme_str() {
        Some("https") => true,
        Some("http") => matches!(url.host(), Some("localhost" | "127.0.0.1" | "[::1]")),
        _ => false,
    };
    let url = text.parse().ok().filter(is_secure);
    url.filter(|_| is_plain_word(text) && !text.contains(['?', '#', '@']))
        .ok_or_else(|| {
            format!(
                "{name}: {text:?} is not an https URL without a query, or an http one on loopback"
            )
        })
}

impl OAuthOptions {
    pub(in crate::mcp) fn resource_url(&self) -> Result<Uri, String> {
        read_url("resource", &self.resource)
    }

    /// Checks all but the resource and the keys, which are checked as they are read.
    pub(super) fn check(&self) -> Result<(), String> {
        read_url("issuer", &self.issuer)?;
        if let Some(scope) = self.scopes.iter().find(|scope| !is_plain_word(scope)) {
            return Err(format!(
                "scopes: {scope:?} is not one word of ASCII without quotes"
            ));
        }
        if self.audience.as_deref() == Some("") {
            return Err("audience: it is empty".into());
        }
        Ok(())
    }

    /// Clients differ in whether they keep a slash at the end of the resource.
    pub(super) fn audiences(&self) -> Vec<String> {
        let resource = self.resource.trim_end_matches('/');
        match &self.audience {
            Some(audience) => vec![audience.clone()],
            None => vec![resource.into(), format!("{resource}/")],
        }
    }
}
