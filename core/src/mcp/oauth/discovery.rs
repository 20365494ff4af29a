//! Tells a client where to sign in: the protected-resource metadata of RFC 9728, and the challenge that points to it.

use hyper::StatusCode;
use hyper::body::Bytes;
use serde_json::json;

use super::options::OAuthOptions;
use crate::mcp::reply::{self, HttpReply, Rejection};

const WELL_KNOWN: &str = "/.well-known/oauth-protected-resource";

pub(super) struct Discovery {
    metadata: Bytes,
    metadata_path: String,
    challenge: String,
}

impl Discovery {
    pub fn new(options: &OAuthOptions, game_title: &str) -> Result<Self, String> {
        let resource = options.resource_url()?;
        let origin = options.resource.strip_suffix(resource.path());
        let origin = origin.unwrap_or(&options.resource);
        let metadata_path = format!("{WELL_KNOWN}{}", resource.path().trim_end_matches('/'));
        let mut challenge =
            format!(r#"Bearer realm="playerthree", resource_metadata="{origin}{metadata_path}""#);
        let mut metadata = json!({
            "resource": options.resource,
            "resource_name": game_title,
            "authorization_servers": [options.issuer],
            "bearer_methods_supported": ["header"],
        });
        if !options.scopes.is_empty() {
            challenge += &format!(r#", scope="{}""#, options.scopes.join(" "));
            metadata["scopes_supported"] = json!(options.scopes);
        }
        Ok(Self {
            metadata: metadata.to_string().into(),
            metadata_path,
            challenge,
        })
    }

    /// A client that ignores the challenge tries the path without the resource's own too.
    pub fn metadata_at(&self, path: &str) -> Option<HttpReply> {
        [WELL_KNOWN, &self.metadata_path]
            .contains(&path.trim_end_matches('/'))
            .then(|| reply::json(StatusCode::OK, self.metadata.clone()))
    }

    /// For a rejection that another token could mend.
    pub fn challenge(&self, rejection: Rejection) -> Option<String> {
        let error = match rejection {
            Rejection::NoToken => return Some(self.challenge.clone()),
            Rejection::Token | Rejection::AccessToken(_) => "invalid_token",
            Rejection::Scope => "insufficient_scope",
            _ => return None,
        };
        Some(format!(r#"{}, error="{error}""#, self.challenge))
    }
}
