//! Asks the player, through a client that can show a form, whether the agent may play.
//!
//! A current client gets the question as the call's result and calls again with the answer. A 2025-era
//! client gets it as a request on the call's event stream, and posts the answer separately.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use futures::stream::{self, Stream, StreamExt};
use futures::{FutureExt, future};
use hyper::body::Bytes;
use rmcp::model::{ErrorData, InputRequiredResult, InputResponses, RequestId};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use crate::agents::{Agent, ConsentAnswer, ConsentRule};
use crate::data::{self, Tape, Unpacked};
use crate::mcp::reply::{self, Content, HttpReply};
use crate::mcp::request::in_flight::RequestPermit;
use crate::mcp::request::message::Message;
use crate::mcp::request::session::ClientSession;

const QUESTION_KEY: &str = "consent";
/// Silence for this long is no choice.
const ANSWER_TIME: Duration = Duration::from_secs(300);
/// How often an open question is checked for having become moot.
const RECHECK_TIME: Duration = Duration::from_millis(100);

fn question(agent: &Agent) -> Value {
    let allow = json!({ "type": "boolean", "title": "Allow", "description": "Let this agent play for you" });
    json!({
        "method": "elicitation/create",
        "params": {
            "mode": "form",
            "message": agent.consent_question(),
            "requestedSchema": { "type": "object", "properties": { "allow": allow }, "required": ["allow"] },
        },
    })
}

/// A client without a screen cancels the form, or accepts it unfilled. Neither is the player's choice.
fn read_answer(answer: data::Value<'_>) -> ConsentAnswer {
    let action = answer.get("action").and_then(data::Value::as_str);
    let allow = answer
        .get("content")
        .and_then(|content| content.get("allow"));
    match (action, allow.map(data::Value::unpack)) {
        (Some("accept"), Some(Unpacked::Bool(true))) => ConsentAnswer::Allow,
        (Some("accept"), Some(Unpacked::Bool(false))) | (Some("decline"), _) => {
            ConsentAnswer::Decline
        }
        _ => ConsentAnswer::NoChoice,
    }
}

/// The question for a current client.
pub fn question_as_result(agent: &Agent) -> Result<InputRequiredResult, ErrorData> {
    serde_json::from_value(json!({ QUESTION_KEY: question(agent) }))
        .map(InputRequiredResult::from_input_requests)
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

/// The answer in a current client's repeated call.
pub fn answer_in(responses: &InputResponses) -> Option<ConsentAnswer> {
    let answer = Tape::try_of(responses.get(QUESTION_KEY)?);
    Some(answer.map_or(ConsentAnswer::NoChoice, |answer| read_answer(answer.root())))
}

/// Hands a 2025-era client's answer to the call that waits for it.
pub fn deliver(permit: &RequestPermit, session: ClientSession, response: &Message) {
    if let Some(id) = response.id.clone() {
        let answer = response
            .at(&["result"])
            .map_or(ConsentAnswer::NoChoice, read_answer);
        permit.answer(&(session, id), answer);
    }
}

/// A question to a 2025-era client.
pub struct OpenQuestion {
    event: Bytes,
    answer: oneshot::Receiver<ConsentAnswer>,
    rule: ConsentRule,
    agent: Agent,
    tool: String,
}

impl OpenQuestion {
    pub fn new(
        rule: ConsentRule,
        permit: &RequestPermit,
        session: ClientSession,
        agent: Agent,
        tool: &str,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = format!("{QUESTION_KEY}-{}", NEXT_ID.fetch_add(1, Relaxed));
        let answer = permit.on_answer((session, RequestId::String(id.as_str().into())));
        let mut request = question(&agent);
        request["jsonrpc"] = "2.0".into();
        request["id"] = id.into();
        Self {
            event: reply::event(request.to_string().as_bytes()),
            answer,
            rule,
            agent,
            tool: tool.into(),
        }
    }

    /// The events of the question, and then of the reply that `call` makes given the answer.
    pub fn ask_then<F>(
        self,
        call: impl FnOnce(ConsentAnswer) -> F + Send,
    ) -> impl Stream<Item = Bytes> + Send
    where
        F: Future<Output = HttpReply> + Send,
    {
        let question = stream::once(future::ready(self.event.clone()));
        let outcome = self
            .answer()
            .then(call)
            .map(|reply| match reply.into_body() {
                Content::Whole(json) => stream::once(future::ready(reply::event(&json))).boxed(),
                Content::Events(events) => events,
            });
        question.chain(outcome.flatten_stream())
    }

    async fn answer(mut self) -> ConsentAnswer {
        let deadline = Instant::now() + ANSWER_TIME;
        // The token may be revoked meanwhile, or the form of a parallel call may settle it.
        while Instant::now() < deadline && self.agent.needs_consent(&self.tool, self.rule) {
            if let Ok(answer) = timeout(RECHECK_TIME, &mut self.answer).await {
                return answer.unwrap_or_default();
            }
        }
        ConsentAnswer::NoChoice
    }
}
