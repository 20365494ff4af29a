//! Keeps other people's web pages out: `Host` against DNS rebinding, `Origin` against cross-site calls.

use std::net::IpAddr;

use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{StatusCode, Uri};

use crate::mcp::reply::{self, HttpReply, METHODS, Rejection};
use crate::mcp::{OAuthOptions, Options};

const REQUEST_HEADERS: &str = "authorization, content-type, last-event-id, mcp-method, mcp-name, mcp-protocol-version, mcp-session-id";
const RESPONSE_HEADERS: &str = "mcp-session-id, retry-after, www-authenticate";

/// The hosts that the endpoint answers as, and the origins that it answers to.
pub struct AllowedSites {
    hosts: Vec<Authority>,
    origins: Vec<String>,
}

impl AllowedSites {
    pub fn new(options: &Options) -> Result<Self, String> {
        let hosts = options.allowed_hosts.iter().map(|host| {
            parse_host(host).ok_or_else(|| {
                format!("allowedHosts: {host:?} is not a host such as \"game.example\" or \"10.0.0.5:8080\"")
            })
        });
        let origins = options.allowed_origins.iter().map(|origin| {
            as_browsers_send(origin).ok_or_else(|| {
                format!(
                    "allowedOrigins: {origin:?} is not an origin such as \"https://play.example\""
                )
            })
        });
        let resource = options.oauth.as_ref().map(OAuthOptions::resource_url);
        let public_host = resource
            .transpose()?
            .and_then(|url| parse_host(url.host()?));
        Ok(Self {
            hosts: hosts.chain(public_host.map(Ok)).collect::<Result<_, _>>()?,
            origins: origins.collect::<Result<_, _>>()?,
        })
    }

    pub fn check(&self, head: &Parts) -> Result<(), Rejection> {
        let host = match head.headers.get(header::HOST) {
            Some(host) => host.to_str().ok(),
            None => head.uri.authority().map(Authority::as_str),
        };
        if !host
            .and_then(parse_host)
            .is_some_and(|host| self.answers_as(&host))
        {
            return Err(Rejection::Host);
        }
        if head.headers.contains_key(header::ORIGIN) && self.listed_origin(&head.headers).is_none()
        {
            return Err(Rejection::Origin);
        }
        Ok(())
    }

    fn answers_as(&self, host: &Authority) -> bool {
        let name = host.host();
        name.eq_ignore_ascii_case("localhost")
            || name
                .trim_matches(['[', ']'])
                .parse::<IpAddr>()
                .is_ok_and(|address| address.is_loopback())
            || self.hosts.iter().any(|listed| {
                listed.host().eq_ignore_ascii_case(name)
                    && listed
                        .port_u16()
                        .is_none_or(|port| host.port_u16() == Some(port))
            })
    }

    /// The request's `Origin`, if it is listed.
    pub fn listed_origin(&self, headers: &HeaderMap) -> Option<HeaderValue> {
        let origin = headers.get(header::ORIGIN)?;
        self.origins
            .iter()
            .any(|listed| origin == listed)
            .then(|| origin.clone())
    }
}

/// Lets a page of the listed `origin` read `reply`.
pub fn share_with(origin: Option<HeaderValue>, mut reply: HttpReply) -> HttpReply {
    if let Some(origin) = origin {
        reply.headers_mut().extend([
            (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
            (
                header::ACCESS_CONTROL_EXPOSE_HEADERS,
                HeaderValue::from_static(RESPONSE_HEADERS),
            ),
            (header::VARY, HeaderValue::from_static("origin")),
        ]);
    }
    reply
}

/// The answer to a browser that asks what it may send.
pub fn preflight() -> HttpReply {
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_METHODS, METHODS),
        (header::ACCESS_CONTROL_ALLOW_HEADERS, REQUEST_HEADERS),
        (header::ACCESS_CONTROL_MAX_AGE, "3600"),
    ];
    reply::empty(StatusCode::NO_CONTENT, &headers)
}

/// A name with an optional port. `Authority` alone also takes user names, wildcards and any port text.
fn parse_host(text: &str) -> Option<Authority> {
    let host: Authority = text.parse().ok()?;
    let has_valid_port = host.host() == text || host.port_u16().is_some();
    (has_valid_port && !host.host().is_empty() && !text.contains(['@', '*'])).then_some(host)
}

/// Browsers send an origin in lower case, with no path and without its scheme's default port.
fn as_browsers_send(origin: &str) -> Option<String> {
    let uri: Uri = origin.to_ascii_lowercase().parse().ok()?;
    let scheme = uri.scheme_str()?;
    let host = parse_host(uri.authority()?.as_str())?;
    let host = match (scheme, host.port_u16()) {
        ("http", Some(80)) | ("https", Some(443)) => host.host(),
        _ => host.as_str(),
    };
    (uri.path() == "/" && uri.query().is_none()).then(|| format!("{scheme}://{host}"))
}
