//! Sessions for 2025-era clients, with nothing stored.
//!
//! A session id is the credential's own id, a serial that tells its clients apart, and whether the
//! client can show a form. A client that edits the last part gains nothing over not declaring it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hyper::header::{HeaderMap, HeaderName, HeaderValue};
use rmcp::model::{ElicitationCapability, ProtocolVersion};

use super::message::Message;
use crate::agents::Agent;
use crate::mcp::reply::Rejection;

pub const SESSION_HEADER: HeaderName = HeaderName::from_static("mcp-session-id");
const VERSION_HEADER: HeaderName = HeaderName::from_static("mcp-protocol-version");
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

/// One client among those that use a credential.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClientSession {
    serial: u64,
    pub shows_forms: bool,
}

impl ClientSession {
    /// The session that an `initialize` request begins.
    pub fn begin(initialize: &Message) -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
        let shows_forms = initialize
            .at(&["params", "capabilities", "elicitation"])
            .and_then(|declared| {
                serde_json::from_str::<ElicitationCapability>(&declared.to_json()).ok()
            })
            .is_some_and(|elicitation| elicitation.supports_form());
        Self {
            serial: NEXT_SERIAL.fetch_add(1, Relaxed),
            shows_forms,
        }
    }

    /// The session that these headers name, if any.
    pub fn named(agent: &Agent, headers: &HeaderMap) -> Result<Option<Self>, Rejection> {
        headers
            .get(SESSION_HEADER)
            .map(|id| Self::parse(agent, id).ok_or(Rejection::UnknownSession))
            .transpose()
    }

    /// The session that `message` continues. Only a 2025-era client has one, and only a seat's must.
    pub fn continued(
        agent: &Agent,
        headers: &HeaderMap,
        message: &Message,
    ) -> Result<Option<Self>, Rejection> {
        let is_sessionless = matches!(message.method(), Some("initialize" | "server/discover"))
            || message.at(&["params", "_meta", VERSION_KEY]).is_some()
            || headers
                .get(VERSION_HEADER)
                .is_some_and(|version| version >= ProtocolVersion::NO_INITIALIZE.as_str());
        if is_sessionless {
            return Ok(None);
        }
        match Self::named(agent, headers)? {
            None if agent.is_seat() => Err(Rejection::NoSession),
            session => Ok(session),
        }
    }

    pub fn id(self, agent: &Agent) -> Result<HeaderValue, Rejection> {
        let id = format!(
            "{}.{}.{}",
            agent.session_id(),
            self.serial,
            u8::from(self.shows_forms)
        );
        id.try_into().map_err(|_| Rejection::Internal)
    }

    fn parse(agent: &Agent, id: &HeaderValue) -> Option<Self> {
        let own_part = id
            .to_str()
            .ok()?
            .strip_prefix(agent.session_id())?
            .strip_prefix('.')?;
        let (serial, shows_forms) = own_part.split_once('.')?;
        Some(Self {
            serial: serial.parse().ok()?,
            shows_forms: shows_forms == "1",
        })
    }
}
