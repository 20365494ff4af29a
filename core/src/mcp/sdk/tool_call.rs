//! One `tools/call`: consent, the gateway's call, progress while it runs, and its result.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hyper::body::Bytes;
use hyper::http::request::Parts;
use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ErrorData,
    ProgressNotificationParam,
};
use rmcp::service::RequestContext;
use tokio::sync::oneshot;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

use super::catalog::Catalog;
use super::consent;
use crate::agents::{Agent, ConsentAnswer, ConsentRule, Gateway, OpenToolCall, ToolResult};
use crate::control::calls::{LONGEST_WAIT_MS, Method};
use crate::data::Tape;
use crate::mcp::request::accept::Accepted;
use crate::model::Word;

const PROGRESS_PERIOD: Duration = Duration::from_secs(1);
const LONGEST_UNREAD: Duration = Duration::from_secs(3);
const TIME_TO_END_A_WAIT: Duration = Duration::from_secs(1);
const TIME_TO_HEAR_A_WARNING: Duration = Duration::from_secs(1);
const LONG_METHODS: [&str; 2] = ["wait", "practice"];
/// No string can contain this, since its quotes would be escaped.
const EMPTY_STRUCTURE: &[u8] = br#""structuredContent":{}"#;

pub type McpContext = RequestContext<RoleServer>;

/// Who sent a message, and what is known of it before the SDK reads that.
#[derive(Clone)]
pub struct Client {
    pub agent: Agent,
    pub accepted: Accepted,
    /// The player's answer, if a 2025-era client was asked for consent.
    pub consent: Option<ConsentAnswer>,
}

/// Carries a tool's arguments and result between the HTTP request and the tool, past the SDK.
///
/// The SDK takes data only as a `serde_json::Value`, which costs more to build than the rest of a call.
pub struct Bypass {
    client: Client,
    arguments: Mutex<Option<Tape>>,
    structured: OnceLock<String>,
}

impl Bypass {
    pub fn new(client: Client, arguments: Option<Tape>) -> Arc<Self> {
        Arc::new(Self {
            client,
            arguments: Mutex::new(arguments),
            structured: OnceLock::new(),
        })
    }

    /// `message` with the tool's structured content filled in, if it is the result that lacks it.
    pub fn complete(&self, message: &[u8]) -> Option<Bytes> {
        let structured = self.structured.get()?;
        let at = message
            .windows(EMPTY_STRUCTURE.len())
            .rposition(|bytes| bytes == EMPTY_STRUCTURE)?;
        let end = at + EMPTY_STRUCTURE.len();
        Some(
            [
                &message[..end - "{}".len()],
                structured.as_bytes(),
                &message[end..],
            ]
            .concat()
            .into(),
        )
    }

    fn result(&self, catalog: &Catalog, result: ToolResult) -> CallToolResponse {
        let mut outline = CallToolResult::success(vec![ContentBlock::text(result.text)]);
        outline.is_error = Some(result.is_error);
        if let Some(structured) = result.structured {
            self.structured.get_or_init(|| structured.root().to_json());
            outline.structured_content = Some(serde_json::json!({}));
        }
        outline.with_meta(Some(catalog.meta.clone())).into()
    }
}

pub async fn run(
    gateway: &Gateway,
    catalog: &Catalog,
    rule: ConsentRule,
    request: CallToolRequestParams,
    context: McpContext,
) -> Result<CallToolResponse, ErrorData> {
    let unanswered = || ErrorData::internal_error("the call ended without a result", None);
    let bypass = context
        .extensions
        .get::<Parts>()
        .and_then(|head| head.extensions.get::<Arc<Bypass>>());
    let bypass = bypass.ok_or_else(unanswered)?;
    let agent = &bypass.client.agent;
    let tool = &*request.name;

    agent.claim();
    let repeated = request
        .input_responses
        .as_ref()
        .and_then(consent::answer_in);
    let answer = bypass
        .client
        .consent
        .or(repeated)
        .filter(|_| rule != ConsentRule::Never);
    if answer.is_none() && agent.needs_consent(tool, rule) && takes_form_as_result(&context) {
        return consent::question_as_result(agent).map(Into::into);
    }
    if let Some(refusal) = agent.consent(tool, answer.unwrap_or_default(), rule) {
        return Ok(bypass.result(catalog, refusal));
    }

    let (sender, result) = oneshot::channel();
    let arguments = bypass.arguments.lock().take();
    // Dropping the call cancels it.
    let call = agent.call(tool, arguments, Box::new(|result| _ = sender.send(result)));
    let tools = gateway.guide().tools();
    let method = tools
        .iter()
        .find(|known| known.name == tool)
        .map(|known| known.method);
    let is_long = method.is_some_and(|method| LONG_METHODS.contains(&method));
    let reports_progress = is_long && bypass.client.accepted == Accepted::JsonAndEvents;
    let is_wait = method == Some(Method::Wait.as_str());
    tokio::select! {
        biased;
        result = result => Ok(bypass.result(catalog, result.map_err(|_| unanswered())?.finish())),
        () = context.ct.cancelled() => Err(unanswered()),
        () = report_progress(&context), if reports_progress => Err(unanswered()),
        () = warn_if_unread(gateway, &call) => Err(unanswered()),
        () = give_up_if_overdue(&call), if is_wait => Err(unanswered()),
    }
}

/// Ends a wait before its client gives up, if the game has stopped polling or has stopped its clock. It never returns.
async fn give_up_if_overdue(call: &OpenToolCall) {
    sleep(Duration::from_millis(LONGEST_WAIT_MS as u64) + TIME_TO_END_A_WAIT).await;
    call.give_up();
    std::future::pending().await
}

/// Warns the game if it leaves `call` unread for long, as when it never polls. It never returns.
async fn warn_if_unread(gateway: &Gateway, call: &OpenToolCall) {
    sleep(LONGEST_UNREAD).await;
    if call.is_unread() {
        gateway.warn_of_unread_call();
        sleep(TIME_TO_HEAR_A_WARNING).await;
        gateway.print_unheard_warning();
    }
    std::future::pending().await
}

/// Whether the client can be asked for consent in the result of its call.
fn takes_form_as_result(context: &McpContext) -> bool {
    let elicitation = context
        .meta
        .client_capabilities()
        .and_then(|capabilities| capabilities.elicitation);
    context
        .protocol_version()
        .is_some_and(|version| !version.has_initialize())
        && elicitation.is_some_and(|elicitation| elicitation.supports_form())
}

/// Counts the seconds for a client that asked. It returns only if the client is gone.
async fn report_progress(context: &McpContext) {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let mut ticks = interval_at(Instant::now() + PROGRESS_PERIOD, PROGRESS_PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    for seconds in 1u32.. {
        ticks.tick().await;
        let progress = ProgressNotificationParam::new(token.clone(), seconds.into());
        if context.peer.notify_progress(progress).await.is_err() {
            return;
        }
    }
}
