//! Passes one message through `rmcp`, which checks it against the protocol and calls the handler.
//!
//! The SDK runs stateless for both eras: its own sessions keep a task each and answer only with streams.

mod catalog;
pub mod consent;
mod handler;
mod scrub;
mod tool_call;

use std::sync::Arc;

use futures::{StreamExt, future};
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::body::Body;
use hyper::http::request::Parts;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::reply::{self, HttpReply};
use super::request::message::Message;
use super::request::session::SESSION_HEADER;
use crate::agents::{ConsentRule, Gateway};
use catalog::Catalog;
use handler::McpHandler;
use scrub::scrub;
use tool_call::Bypass;
pub use tool_call::Client;

pub struct Sdk(StreamableHttpService<Arc<McpHandler>, NeverSessionManager>);

impl Sdk {
    pub fn new(gateway: Gateway, consent: ConsentRule) -> Result<Self, String> {
        let handler = Arc::new(McpHandler {
            catalog: Catalog::new(&gateway)?,
            gateway,
            consent,
        });
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_sse_keep_alive(None)
            // The gate has checked Host and Origin, before the body was read.
            .disable_allowed_hosts();
        Ok(Self(StreamableHttpService::new(
            move || Ok(handler.clone()),
            Arc::default(),
            config,
        )))
    }

    /// The reply to `message`. Dropping the future, or the reply's events, cancels the work.
    pub async fn answer(&self, mut head: Parts, message: Message, client: Client) -> HttpReply {
        let claims = message.method() != Some("server/discover");
        let bypass = Bypass::new(client.clone(), message.arguments);
        head.extensions.insert(bypass.clone());
        head.headers.remove(SESSION_HEADER);
        let response = self
            .0
            .handle(Request::from_parts(head, Full::new(message.json)))
            .await;
        let status = response.status();
        let body = response.into_body();
        if claims && status.is_success() {
            client.agent.claim();
        }
        if body.size_hint().exact().is_none() {
            // Only a tool call that got as far as reporting progress streams, so no error here quotes input.
            let events = body
                .into_data_stream()
                .filter_map(|event| future::ready(event.ok()));
            return reply::events(
                events.map(move |event| bypass.complete(&event).unwrap_or(event)),
            );
        }
        let Ok(body) = body.collect().await.map(|body| body.to_bytes());
        match bypass.complete(&body) {
            Some(result) => reply::json(status, result),
            None => scrub(status, body, message.id.as_ref()),
        }
    }
}
