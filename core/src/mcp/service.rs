//! Takes a request from the gate to its reply, whichever server it came through.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use futures::stream::{self, BoxStream, Stream, StreamExt};
use futures::{FutureExt, future};
use http_body_util::BodyExt;
use hyper::body::{Body, Bytes};
use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use tokio::time::timeout;

use super::Options;
use super::gate::auth::{self, CallerName, Credentials};
use super::gate::sites::{self, AllowedSites};
use super::gate::{self, Verdict};
use super::reply::{self, Content, HttpReply, KEEP_ALIVE, Rejection};
use super::request::accept::Accepted;
use super::request::in_flight::{InFlight, RequestPermit};
use super::request::message::Message;
use super::request::session::{ClientSession, SESSION_HEADER};
use super::sdk::consent::{self, OpenQuestion};
use super::sdk::{Client, Sdk};
use crate::agents::Gateway;

pub struct Service {
    pub options: Options,
    pub gateway: Gateway,
    pub credentials: Credentials,
    pub sites: AllowedSites,
    pub in_flight: Arc<InFlight>,
    sdk: Sdk,
}

impl Service {
    pub fn new(gateway: Gateway, options: Options) -> Result<Arc<Self>, String> {
        options.check()?;
        Ok(Arc::new(Self {
            credentials: Credentials::new(&gateway, &options)?,
            sites: AllowedSites::new(&options)?,
            in_flight: InFlight::new(options.max_requests_per_token),
            sdk: Sdk::new(gateway.clone(), options.consent)?,
            options,
            gateway,
        }))
    }

    /// Whether `path` is the endpoint's, with or without a slash at its end, or that of OAuth's metadata.
    pub fn serves(&self, path: &str) -> bool {
        let oauth = self.credentials.oauth();
        path.trim_end_matches('/') == self.options.path.trim_end_matches('/')
            || oauth.is_some_and(|oauth| oauth.metadata_at(path).is_some())
    }

    pub fn screen(&self, head: &Parts) -> Verdict {
        let check = AssertUnwindSafe(|| gate::check(&self.credentials, &self.sites, head));
        let reply = match std::panic::catch_unwind(check).unwrap_or(Err(Rejection::Internal)) {
            Ok(Verdict::Answered(reply)) => reply,
            Ok(admitted) => return admitted,
            Err(rejection) => rejection.reply(),
        };
        Verdict::Answered(self.complete(self.sites.listed_origin(&head.headers), reply))
    }

    /// Adds the headers that any reply may need.
    pub fn complete(&self, origin: Option<HeaderValue>, mut reply: HttpReply) -> HttpReply {
        if let Some(oauth) = self.credentials.oauth() {
            oauth.add_challenge(&mut reply);
        }
        sites::share_with(origin, reply)
    }

    /// The reply to a request that [`Self::screen`] admitted. Dropping it cancels the work.
    pub async fn serve(
        self: Arc<Self>,
        caller: CallerName,
        head: Parts,
        body: impl Body<Data = Bytes>,
    ) -> HttpReply {
        let origin = self.sites.listed_origin(&head.headers);
        let outcome = AssertUnwindSafe(Arc::clone(&self).receive(caller, head, body))
            .catch_unwind()
            .await;
        let outcome = outcome.unwrap_or(Err(Rejection::Internal));
        self.complete(origin, outcome.unwrap_or_else(Rejection::reply))
    }

    async fn receive(
        self: Arc<Self>,
        caller: CallerName,
        head: Parts,
        body: impl Body<Data = Bytes>,
    ) -> Result<HttpReply, Rejection> {
        let mut permit = self.in_flight.admit(caller)?;
        // Clients send it whenever they close. Nothing is kept of a session, and the seat is not the session's.
        if head.method == Method::DELETE {
            let agent = self.credentials.agent(&head.headers).await?;
            ClientSession::named(&agent, &head.headers)?;
            return Ok(reply::empty(StatusCode::NO_CONTENT, &[]));
        }
        let body = timeout(self.options.request_time(), read(body, &mut permit)).await;
        let message = Message::parse(&body.unwrap_or(Err(Rejection::BodyIncomplete))?)?;
        let id = message.id.clone();
        Ok(self
            .route(head, message, permit)
            .await
            .unwrap_or_else(|rejection| rejection.reply_to(id.as_ref())))
    }

    async fn route(
        self: Arc<Self>,
        mut head: Parts,
        message: Message,
        permit: RequestPermit,
    ) -> Result<HttpReply, Rejection> {
        // The token may have ended while the body came.
        let agent = self.credentials.agent(&head.headers).await?;
        auth::conceal(&mut head.headers);
        let session = ClientSession::continued(&agent, &head.headers, &message)?;
        let client = Client {
            agent,
            accepted: Accepted::take_from(&mut head.headers)?,
            consent: None,
        };

        if message.method() == Some("initialize") {
            let session_id = ClientSession::begin(&message).id(&client.agent)?;
            let mut reply = self.sdk.answer(head, message, client).await;
            if reply.status() == StatusCode::OK {
                reply.headers_mut().insert(SESSION_HEADER, session_id);
            }
            return Ok(reply);
        }
        let Some(session) = session else {
            let reply = self.sdk.answer(head, message, client).await;
            return Ok(hold_open(reply, permit, future::pending::<()>()));
        };
        Ok(self
            .answer_in_session(session, client, head, message, permit)
            .await)
    }

    /// A 2025-era client cancels calls and answers questions in requests of their own.
    async fn answer_in_session(
        self: Arc<Self>,
        session: ClientSession,
        client: Client,
        head: Parts,
        message: Message,
        permit: RequestPermit,
    ) -> HttpReply {
        if message.is_response() {
            consent::deliver(&permit, session, &message);
            return reply::empty(StatusCode::ACCEPTED, &[]);
        }
        if let Some(id) = message.cancelled_request() {
            permit.cancel(&(session, id));
        }
        let (Some(id), Some(tool)) = (message.id.clone(), message.tool()) else {
            return self.sdk.answer(head, message, client).await;
        };
        let mut cancelled = permit.on_cancel((session, id));
        let (rule, takes_events) = (
            self.options.consent,
            client.accepted == Accepted::JsonAndEvents,
        );
        let reply = if session.shows_forms && takes_events && client.agent.needs_consent(tool, rule)
        {
            let question = OpenQuestion::new(rule, &permit, session, client.agent.clone(), tool);
            let call = async move |answer| {
                let consent = Some(answer);
                self.sdk
                    .answer(head, message, Client { consent, ..client })
                    .await
            };
            reply::events(question.ask_then(call))
        } else {
            tokio::select! {
                reply = self.sdk.answer(head, message, client) => reply,
                _ = &mut cancelled => return without_response(takes_events),
            }
        };
        hold_open(reply, permit, cancelled)
    }
}

/// A cancelled request gets no JSON-RPC response.
fn without_response(takes_events: bool) -> HttpReply {
    if takes_events {
        reply::events(stream::empty())
    } else {
        reply::empty(StatusCode::ACCEPTED, &[])
    }
}

async fn read(
    body: impl Body<Data = Bytes>,
    permit: &mut RequestPermit,
) -> Result<Vec<u8>, Rejection> {
    let mut chunks = pin!(body.into_data_stream());
    let mut whole = Vec::new();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Rejection::BodyIncomplete)?;
        permit.charge(chunk.len())?;
        whole.extend_from_slice(&chunk);
    }
    Ok(whole)
}

/// Keeps a request's permit for as long as its events flow, which is at most until `cancelled`.
fn hold_open(
    reply: HttpReply,
    permit: RequestPermit,
    cancelled: impl Future<Output: Send> + Send + 'static,
) -> HttpReply {
    reply.map(|content| match content {
        Content::Events(events) => {
            Content::Events(keep_alive(events, permit).take_until(cancelled).boxed())
        }
        whole => whole,
    })
}

fn keep_alive(
    events: BoxStream<'static, Bytes>,
    permit: RequestPermit,
) -> impl Stream<Item = Bytes> {
    stream::unfold((events, permit), |(mut events, permit)| async move {
        let event = timeout(KEEP_ALIVE, events.next())
            .await
            .unwrap_or(Some(Bytes::from_static(b":\n\n")))?;
        Some((event, (events, permit)))
    })
}
