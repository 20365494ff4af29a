//! Takes a request from the gate to its reply, whichever server it came through.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;

use futures::stream::{self, BoxStream, Stream, StreamExt};
use futures::{FutureExt, future};
use http_body_util::BodyExt;
use hyper::body::{Body, Bytes};
use hyper::http::request::Parts;
use hyper::{Method, StatusCode};
use tokio::time::timeout;

use super::Options;
use super::gate::auth;
use super::gate::sites::{self, AllowedSites};
use super::gate::{self, Verdict};
use super::reply::{self, Content, HttpReply, KEEP_ALIVE, Rejection};
use super::request::in_flight::{FollowUp, InFlight, RequestPermit};
use super::request::message::Message;
use super::request::session::{ClientSession, SESSION_HEADER};
use super::sdk::Sdk;
use super::sdk::consent::{self, OpenQuestion};
use crate::agents::{Agent, Gateway};

pub struct Service {
    pub options: Options,
    pub gateway: Gateway,
    pub sites: AllowedSites,
    pub in_flight: Arc<InFlight>,
    sdk: Sdk,
}

impl Service {
    pub fn new(gateway: Gateway, options: Options) -> Result<Arc<Self>, String> {
        options.check()?;
        let sites = AllowedSites::new(&options)?;
        let in_flight = InFlight::new(options.max_requests_per_token);
        Ok(Arc::new(Self {
            sdk: Sdk::new(gateway.clone())?,
            options,
            gateway,
            sites,
            in_flight,
        }))
    }

    pub fn screen(&self, head: &Parts) -> Verdict {
        std::panic::catch_unwind(AssertUnwindSafe(|| {
            gate::screen(&self.gateway, &self.sites, head)
        }))
        .unwrap_or_else(|_| Verdict::Answered(Rejection::Internal.reply()))
    }

    /// The reply to a request that [`Self::screen`] admitted. Dropping it cancels the work.
    pub async fn serve(
        self: Arc<Self>,
        agent: Agent,
        head: Parts,
        body: impl Body<Data = Bytes>,
    ) -> HttpReply {
        let origin = self.sites.listed_origin(&head.headers);
        let outcome = AssertUnwindSafe(self.receive(agent, head, body))
            .catch_unwind()
            .await;
        sites::share_with(
            origin,
            outcome
                .unwrap_or(Err(Rejection::Internal))
                .unwrap_or_else(Rejection::reply),
        )
    }

    async fn receive(
        self: Arc<Self>,
        agent: Agent,
        head: Parts,
        body: impl Body<Data = Bytes>,
    ) -> Result<HttpReply, Rejection> {
        if head.method == Method::DELETE {
            ClientSession::named(&agent, &head.headers)?;
            agent.end();
            return Ok(reply::empty(StatusCode::NO_CONTENT, &[]));
        }
        let mut permit = self.in_flight.admit(&agent)?;
        let body = timeout(self.options.request_time(), read(body, &mut permit)).await;
        let message = Message::parse(&body.unwrap_or(Err(Rejection::BodyIncomplete))?)?;
        let id = message.id.clone();
        Ok(self
            .route(agent, head, message, permit)
            .await
            .unwrap_or_else(|rejection| rejection.reply_to(id.as_ref())))
    }

    async fn route(
        self: Arc<Self>,
        agent: Agent,
        mut head: Parts,
        message: Message,
        permit: RequestPermit,
    ) -> Result<HttpReply, Rejection> {
        let session = ClientSession::continued(&agent, &head.headers, &message)?;
        // The token may have ended while the body came.
        let agent = auth::authenticate(&self.gateway, &head.headers)?;
        auth::conceal(&mut head.headers);

        if message.method() == Some("initialize") {
            let session_id = ClientSession::begin(&message).id(&agent)?;
            let mut reply = self.sdk.answer(head, message, agent, None).await;
            if reply.status() == StatusCode::OK {
                reply.headers_mut().insert(SESSION_HEADER, session_id);
            }
            return Ok(reply);
        }
        let Some(session) = session else {
            let reply = self.sdk.answer(head, message, agent, None).await;
            return Ok(hold_open(reply, permit, future::pending::<()>()));
        };
        Ok(self
            .answer_in_session(session, agent, head, message, permit)
            .await)
    }

    /// A 2025-era client cancels calls and answers questions in requests of their own.
    async fn answer_in_session(
        self: Arc<Self>,
        session: ClientSession,
        agent: Agent,
        head: Parts,
        message: Message,
        permit: RequestPermit,
    ) -> HttpReply {
        if message.is_response() {
            consent::deliver(&permit, session, &message);
            return reply::empty(StatusCode::ACCEPTED, &[]);
        }
        if let Some(id) = message.cancelled_request() {
            permit.send(&FollowUp::Cancel(session, id), true);
        }
        let (Some(id), Some(tool)) = (message.id.clone(), message.tool()) else {
            return self.sdk.answer(head, message, agent, None).await;
        };
        let mut cancelled = permit.listen(FollowUp::Cancel(session, id));
        let reply = if session.shows_forms && agent.needs_consent(tool) {
            let question = OpenQuestion::new(
                self.gateway.game_id(),
                &permit,
                session,
                agent.clone(),
                tool,
            );
            let call =
                async move |allowed| self.sdk.answer(head, message, agent, Some(allowed)).await;
            reply::events(question.ask_then(call))
        } else {
            tokio::select! {
                reply = self.sdk.answer(head, message, agent, None) => reply,
                // A cancelled request gets no response, and only a stream can end without one.
                _ = &mut cancelled => {
                    return hold_open(reply::events(stream::empty()), permit, future::ready(()));
                }
            }
        };
        hold_open(reply, permit, cancelled)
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
