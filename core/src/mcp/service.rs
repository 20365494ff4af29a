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

use super::consent::{self, OpenQuestion};
use super::gate::{self, Verdict};
use super::in_flight::{InFlight, Signal, Slot};
use super::message::Message;
use super::reply::{self, Content, Fault, KEEP_ALIVE, Reply};
use super::sdk::Sdk;
use super::session::{SESSION_HEADER, Session};
use super::sites::{self, Sites};
use super::{Options, auth};
use crate::agents::{Agent, Gateway};

pub struct Service {
    pub options: Options,
    pub gateway: Gateway,
    pub sites: Sites,
    pub in_flight: Arc<InFlight>,
    sdk: Sdk,
}

impl Service {
    pub fn new(gateway: Gateway, options: Options) -> Result<Arc<Self>, String> {
        options.check()?;
        let sites = Sites::new(&options)?;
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
        .unwrap_or_else(|_| Verdict::Answered(Fault::Internal.reply()))
    }

    /// The reply to a request that [`Self::screen`] admitted. Dropping it cancels the work.
    pub async fn serve(
        self: Arc<Self>,
        agent: Agent,
        head: Parts,
        body: impl Body<Data = Bytes>,
    ) -> Reply {
        let origin = self.sites.listed_origin(&head.headers);
        let outcome = AssertUnwindSafe(self.receive(agent, head, body))
            .catch_unwind()
            .await;
        sites::share_with(
            origin,
            outcome
                .unwrap_or(Err(Fault::Internal))
                .unwrap_or_else(Fault::reply),
        )
    }

    async fn receive(
        self: Arc<Self>,
        agent: Agent,
        head: Parts,
        body: impl Body<Data = Bytes>,
    ) -> Result<Reply, Fault> {
        if head.method == Method::DELETE {
            Session::named(&agent, &head.headers)?;
            agent.end();
            return Ok(reply::empty(StatusCode::NO_CONTENT, &[]));
        }
        let mut slot = self.in_flight.admit(&agent)?;
        let body = timeout(self.options.request_time(), read(body, &mut slot)).await;
        let message = Message::parse(&body.unwrap_or(Err(Fault::BodyIncomplete))?)?;
        let id = message.id.clone();
        Ok(self
            .route(agent, head, message, slot)
            .await
            .unwrap_or_else(|fault| fault.reply_to(id.as_ref())))
    }

    async fn route(
        self: Arc<Self>,
        agent: Agent,
        mut head: Parts,
        message: Message,
        slot: Slot,
    ) -> Result<Reply, Fault> {
        let session = Session::continued(&agent, &head.headers, &message)?;
        // The token may have ended while the body came.
        let agent = auth::authenticate(&self.gateway, &head.headers)?;
        auth::conceal(&mut head.headers);

        if message.method() == Some("initialize") {
            let session_id = Session::begin(&message).id(&agent)?;
            let mut reply = self.sdk.answer(head, message, agent, None).await;
            if reply.status() == StatusCode::OK {
                reply.headers_mut().insert(SESSION_HEADER, session_id);
            }
            return Ok(reply);
        }
        let Some(session) = session else {
            let reply = self.sdk.answer(head, message, agent, None).await;
            return Ok(hold_open(reply, slot, future::pending::<()>()));
        };
        Ok(self
            .answer_in_session(session, agent, head, message, slot)
            .await)
    }

    /// A 2025-era client cancels calls and answers questions in requests of their own.
    async fn answer_in_session(
        self: Arc<Self>,
        session: Session,
        agent: Agent,
        head: Parts,
        message: Message,
        slot: Slot,
    ) -> Reply {
        if message.is_response() {
            consent::deliver(&slot, session, &message);
            return reply::empty(StatusCode::ACCEPTED, &[]);
        }
        if let Some(id) = message.cancelled_request() {
            slot.send(&Signal::Cancel(session, id), true);
        }
        let (Some(id), Some(tool)) = (message.id.clone(), message.tool()) else {
            return self.sdk.answer(head, message, agent, None).await;
        };
        let mut cancelled = slot.listen(Signal::Cancel(session, id));
        let reply = if session.shows_forms && agent.needs_consent(tool) {
            let question =
                OpenQuestion::new(self.gateway.game_id(), &slot, session, agent.clone(), tool);
            let call =
                async move |allowed| self.sdk.answer(head, message, agent, Some(allowed)).await;
            reply::events(question.ask_then(call))
        } else {
            tokio::select! {
                reply = self.sdk.answer(head, message, agent, None) => reply,
                // A cancelled request gets no response, and only a stream can end without one.
                _ = &mut cancelled => {
                    return hold_open(reply::events(stream::empty()), slot, future::ready(()));
                }
            }
        };
        hold_open(reply, slot, cancelled)
    }
}

async fn read(body: impl Body<Data = Bytes>, slot: &mut Slot) -> Result<Vec<u8>, Fault> {
    let mut chunks = pin!(body.into_data_stream());
    let mut whole = Vec::new();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Fault::BodyIncomplete)?;
        slot.charge(chunk.len())?;
        whole.extend_from_slice(&chunk);
    }
    Ok(whole)
}

/// Keeps a request's slot for as long as its events flow, which is at most until `cancelled`.
fn hold_open(
    reply: Reply,
    slot: Slot,
    cancelled: impl Future<Output: Send> + Send + 'static,
) -> Reply {
    reply.map(|content| match content {
        Content::Events(events) => {
            Content::Events(keep_alive(events, slot).take_until(cancelled).boxed())
        }
        whole => whole,
    })
}

fn keep_alive(events: BoxStream<'static, Bytes>, slot: Slot) -> impl Stream<Item = Bytes> {
    stream::unfold((events, slot), |(mut events, slot)| async move {
        let event = timeout(KEEP_ALIVE, events.next())
            .await
            .unwrap_or(Some(Bytes::from_static(b":\n\n")))?;
        Some((event, (events, slot)))
    })
}
