//! HTTP responses, and the closed set of reasons to refuse a request.

use std::time::Duration;

use futures::stream::{BoxStream, Stream, StreamExt};
use hyper::body::Bytes;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Response, StatusCode};
use rmcp::model::{ErrorCode, ErrorData, RequestId};
use serde_json::json;

/// The longest silence on an event stream, so that proxies keep it open.
pub const KEEP_ALIVE: Duration = Duration::from_secs(15);
pub const METHODS: &str = "POST, DELETE, OPTIONS";

/// JSON-RPC's codes for servers' own use.
const REFUSED: ErrorCode = ErrorCode(-32000);
const UNAUTHORIZED: ErrorCode = ErrorCode(-32001);

pub type HttpReply = Response<Content>;

pub enum Content {
    Whole(Bytes),
    /// Server-sent events, one to an item.
    Events(BoxStream<'static, Bytes>),
}

fn reply(
    status: StatusCode,
    headers: &[(HeaderName, &'static str)],
    content: Content,
) -> HttpReply {
    let mut reply = Response::new(content);
    *reply.status_mut() = status;
    let headers = headers
        .iter()
        .map(|(name, value)| (name.clone(), HeaderValue::from_static(value)));
    reply.headers_mut().extend(headers);
    reply
}

pub fn empty(status: StatusCode, headers: &[(HeaderName, &'static str)]) -> HttpReply {
    reply(status, headers, Content::Whole(Bytes::new()))
}

pub fn json(status: StatusCode, body: Bytes) -> HttpReply {
    reply(
        status,
        &[(header::CONTENT_TYPE, "application/json")],
        Content::Whole(body),
    )
}

pub fn error(status: StatusCode, id: Option<&RequestId>, error: &ErrorData) -> HttpReply {
    json(
        status,
        json!({ "jsonrpc": "2.0", "id": id, "error": error })
            .to_string()
            .into(),
    )
}

pub fn events(events: impl Stream<Item = Bytes> + Send + 'static) -> HttpReply {
    let headers = [
        (header::CONTENT_TYPE, "text/event-stream"),
        (header::CACHE_CONTROL, "no-cache"),
        // Without it, nginx holds events back.
        (HeaderName::from_static("x-accel-buffering"), "no"),
    ];
    reply(StatusCode::OK, &headers, Content::Events(events.boxed()))
}

/// One line of JSON as a server-sent event.
pub fn event(json: &[u8]) -> Bytes {
    [b"data: ", json, b"\n\n"].concat().into()
}

/// Why a request is refused. The texts are fixed, so none can repeat what a client sent.
#[derive(Clone, Copy, Debug)]
pub enum Rejection {
    BadHead,
    HeadTooLarge,
    Host,
    Origin,
    Path,
    NoToken,
    Token,
    AccessToken(AccessTokenFault),
    Scope,
    NoCommander,
    Unverified,
    Full,
    Method,
    TooManyRequests,
    BodyTooLarge,
    BodyIncomplete,
    NotJson,
    TooDeep,
    Batch,
    NotMessage,
    EnvelopeTooLarge,
    Accept,
    ContentType,
    Version,
    NoSession,
    UnknownSession,
    Closed,
    Internal,
}

/// Why an OAuth access token is refused.
#[derive(Clone, Copy, Debug)]
pub enum AccessTokenFault {
    Malformed,
    Signature,
    Claims,
    Issuer,
    Audience,
    Expired,
    Early,
    Bound,
}

impl AccessTokenFault {
    fn text(self) -> &'static str {
        match self {
            Self::Malformed => {
                "The access token is not a JWT that is signed with RSA, ECDSA or EdDSA"
            }
            Self::Signature => "None of the game's keys has signed the access token",
            Self::Claims => "The access token lacks a valid iss, aud, exp or sub",
            Self::Issuer => "The access token is from another issuer",
            Self::Audience => "The access token is for another audience",
            Self::Expired => "The access token has expired",
            Self::Early => "The access token is not valid yet",
            Self::Bound => "The access token is bound to a key, and is no bearer token",
        }
    }
}

impl From<AccessTokenFault> for Rejection {
    fn from(fault: AccessTokenFault) -> Self {
        Self::AccessToken(fault)
    }
}

impl Rejection {
    fn status_and_text(self) -> (u16, &'static str) {
        match self {
            Self::BadHead => (400, "The request line or a header is malformed"),
            Self::HeadTooLarge => (431, "The headers are over 16 KiB, or more than 100"),
            Self::Host => (
                403,
                "This Host is not allowed. The game can list it in the option allowedHosts",
            ),
            Self::Origin => (
                403,
                "This Origin is not allowed. The game can list it in the option allowedOrigins",
            ),
            Self::Path => (404, "There is no MCP endpoint at this path"),
            Self::NoToken | Self::Token => (
                401,
                "Send a valid agent token as Authorization: Bearer <token>",
            ),
            Self::AccessToken(fault) => (401, fault.text()),
            Self::Scope => (403, "The access token lacks a scope that the game asks for"),
            Self::NoCommander => (403, "The game has no commander for this account"),
            Self::Full => (503, "The game is serving too many agents. Try again"),
            Self::Unverified => (
                503,
                "The game cannot check this token at the moment. Try again",
            ),
            Self::Method => (405, "Send MCP messages with POST"),
            Self::TooManyRequests => (429, "This token has too many requests open"),
            Self::BodyTooLarge => (413, "The body is over 1 MiB"),
            Self::BodyIncomplete => (408, "The whole body did not arrive in time"),
            Self::NotJson => (400, "The body is not JSON"),
            Self::TooDeep => (400, "The JSON is nested too deeply"),
            Self::Batch => (400, "Send one JSON-RPC message to a request, not a batch"),
            Self::NotMessage => (400, "The body is not a JSON-RPC 2.0 message"),
            Self::EnvelopeTooLarge => (
                413,
                "Apart from a tool's arguments, the message is over 64 KiB",
            ),
            Self::Accept => (406, "Accept must allow application/json"),
            Self::ContentType => (415, "Content-Type must be application/json"),
            Self::Version => (400, "The MCP-Protocol-Version is not supported"),
            Self::NoSession => (
                400,
                "Send initialize, then its Mcp-Session-Id with every request",
            ),
            Self::UnknownSession => (404, "This session is unknown. Send initialize again"),
            Self::Closed => (503, "The endpoint is closed"),
            Self::Internal => (500, "Internal error"),
        }
    }

    /// The refusal of the request `id`.
    pub fn reply_to(self, id: Option<&RequestId>) -> HttpReply {
        let (status, text) = self.status_and_text();
        let code = match self {
            _ if status == 401 => UNAUTHORIZED,
            Self::NotJson => ErrorCode::PARSE_ERROR,
            Self::TooDeep | Self::Batch | Self::NotMessage => ErrorCode::INVALID_REQUEST,
            Self::Internal => ErrorCode::INTERNAL_ERROR,
            _ => REFUSED,
        };
        let header = match self {
            _ if status == 401 => Some((header::WWW_AUTHENTICATE, r#"Bearer realm="playerthree""#)),
            Self::Method => Some((header::ALLOW, METHODS)),
            Self::TooManyRequests | Self::Unverified | Self::Full => {
                Some((header::RETRY_AFTER, "1"))
            }
            _ => None,
        };
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut reply = error(status, id, &ErrorData::new(code, text, None));
        reply
            .headers_mut()
            .extend(header.map(|(name, value)| (name, HeaderValue::from_static(value))));
        reply.extensions_mut().insert(self);
        reply
    }

    /// The refusal of a request whose id is not known.
    pub fn reply(self) -> HttpReply {
        self.reply_to(None)
    }
}
