//! Serves a [`Gateway`](crate::agents::Gateway) over MCP's Streamable HTTP, to clients of revision
//! 2026-07-28 and to those of the 2025 revisions, which begin with `initialize`.
//!
//! This module only translates: what a tool does, and how often, is the gateway's business. It keeps
//! nothing about a client between requests, bounds what a request may hold, and repeats nothing that
//! a client sent except its request id, progress token and protocol version.
//!
//! A request comes through a `transport`, passes the `gate`, and is read by the `service`. The `sdk`
//! bridge then has `rmcp` check it and call its handler.

mod endpoint;
mod gate;
mod oauth;
mod options;
mod reply;
mod request;
mod sdk;
mod service;
mod thread;
mod transport;

pub use endpoint::Endpoint;
pub use oauth::OAuthOptions;
pub use options::Options;
pub use transport::mount::{Exchange, HttpRefusal, RequestHead, ResponsePart, Upload};

/// The largest request body.
pub const BODY_MAX_BYTES: usize = 1 << 20;
/// The largest request line and headers, together.
const HEAD_MAX_BYTES: usize = 16 << 10;
/// The most headers in a request.
const HEADERS_MAX: usize = 100;
