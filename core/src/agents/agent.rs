//! One token's calls: their checks, and their way to the game.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::arguments::{ToolRequest, read_request};
use super::consent::{ConsentAnswer, ConsentRule, ConsentState};
use super::formatting::{ResultFormatter, format_skill};
use super::limits::{AgentLimits, CallClass};
use super::pages::KeptObservations;
use super::restore::restore;
use super::token_holder::{RolePositions, TokenHolder};
use super::tool_result::{ToolAnswer, ToolResult};
use crate::control::calls::{CallResult, Method};
use crate::control::events::{Consent, ConsentingAgent, Event};
use crate::control::mail::Responder;
use crate::control::principal::{bad_token, random_token};
use crate::data::{Tape, Value};
use crate::guide::{Guide, TOOL_NAMES, Tool};
use crate::library::Library;
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode, Millis, RoleName, Seat};
use crate::wire::{call_arguments, read_skill};

/// The holder of one token. Clones share it.
#[derive(Clone)]
pub struct Agent(Arc<SharedAgent>);

/// While one of its locks is held, nothing else is locked and no call is answered.
struct SharedAgent {
    library: Library,
    holder: TokenHolder,
    session_id: OnceLock<String>,
    limits: Mutex<AgentLimits>,
    consent: Mutex<ConsentState>,
    observations: KeptObservations,
}

/// A call under way. Dropping it cancels what has not been done.
#[must_use = "dropping a call cancels it"]
pub struct OpenToolCall(Option<Responder>);

impl OpenToolCall {
    /// Whether it is still waiting for the game to poll.
    pub fn is_unread(&self) -> bool {
        self.0.as_ref().is_some_and(Responder::is_unread)
    }

    /// Answers it with `busy`, for a game that has not.
    pub fn give_up(&self) {
        if let Some(responder) = &self.0 {
            responder.respond(Err(
                ErrorCode::Busy.because("the game did not answer in time")
            ));
        }
    }
}

impl Drop for OpenToolCall {
    fn drop(&mut self) {
        if let Some(responder) = &self.0 {
            responder.respond(Err(ErrorCode::Forbidden.because("cancelled")));
        }
    }
}

/// A call that has passed its checks.
enum AdmittedCall {
    NeedsGame(ToolRequest),
    Answered(ToolResult),
}

impl Agent {
    pub(super) fn new(library: &Library, holder: TokenHolder) -> Self {
        Self(Arc::new(SharedAgent {
            library: library.clone(),
            holder,
            session_id: OnceLock::new(),
            limits: Mutex::new(AgentLimits::new()),
            consent: Mutex::default(),
            observations: KeptObservations::default(),
        }))
    }

    fn now(&self) -> Millis {
        self.0.library.host.context().clock().now()
    }

    fn manifest(&self) -> &Manifest {
        self.0.library.host.manifest()
    }

    fn guide(&self) -> Result<&Guide, Error> {
        self.0.library.host.context().guide()
    }

    pub(super) fn is_valid(&self) -> bool {
        self.0.holder.is_valid()
    }

    pub(super) fn drop_old_pages(&self, now: Millis) {
        self.0.observations.drop_old(now);
    }

    /// Makes a seat token last for its match.
    pub fn claim(&self) {
        self.0.holder.claim();
    }

    /// Whether its token is a seat's rather than a commander's.
    pub fn is_seat(&self) -> bool {
        self.0.holder.is_seat()
    }

    /// A random name that stays the same for the token, and says nothing of it.
    pub fn session_id(&self) -> &str {
        self.0
            .session_id
            .get_or_init(|| random_token().expect("the system gave random bytes for this token"))
    }

    fn find_tool(&self, name: &str) -> Result<&Tool, Error> {
        if !self.is_valid() {
            return Err(bad_token());
        }
        match self.guide()?.tools().iter().find(|tool| tool.name == name) {
            Some(tool) => Ok(tool),
            None if TOOL_NAMES.contains(&name) => {
                Err(ErrorCode::ModeUnavailable.because("no such tool"))
            }
            None => Err(ErrorCode::BadMessage.because("no such tool")),
        }
    }

    /// Whether the player should be asked before this call.
    pub fn needs_consent(&self, tool: &str, rule: ConsentRule) -> bool {
        let is_allowed = self.0.consent.lock().allows(rule);
        rule != ConsentRule::Never && !is_allowed && self.find_tool(tool).is_ok()
    }

    /// What the player is asked. It names the game and the seat.
    pub fn consent_question(&self) -> String {
        let seat = match self.0.holder.describe() {
            Some(ConsentingAgent::Seat { seat, .. }) => {
                let (Seat { team, role }, manifest) = (seat.seat(), self.manifest());
                format!(
                    ", as {} of team {}",
                    manifest.roles[role], manifest.teams[team]
                )
            }
            Some(ConsentingAgent::Commander { roles, .. }) => {
                let name = |role: &RoleName| self.manifest().roles[role.position()].as_str();
                let names: Vec<_> = roles.iter().map(name).collect();
                format!(", as your commander ({})", names.join(", "))
            }
            None => String::new(),
        };
        format!(
            "Allow this agent to play {} on your behalf{seat}?",
            self.manifest().title
        )
    }

    /// Takes the player's answer before a call of `tool`, and tells the game of a change. It gives the call's
    /// result if that may not go on.
    pub fn consent(
        &self,
        tool: &str,
        answer: ConsentAnswer,
        rule: ConsentRule,
    ) -> Option<ToolResult> {
        let is_settled = answer == ConsentAnswer::NoChoice && self.0.consent.lock().allows(rule);
        // A call of no tool, or with a token that has ended, has an error of its own.
        if is_settled || self.find_tool(tool).is_err() {
            return None;
        }
        let mut state = self.0.consent.lock();
        let (before, after) = (*state, state.after(answer, rule));
        *state = after;
        drop(state);
        if let Some(allowed) = after.told().filter(|_| after.told() != before.told()) {
            self.0.library.emit(Event::Consent(Consent {
                allowed,
                agent: self.0.holder.describe(),
            }));
        }
        match after {
            _ if after.allows(rule) => None,
            ConsentState::Declined => Some(ToolResult::failure("consent_declined", None)),
            _ => Some(ToolResult::failure("consent_required", None)),
        }
    }

    /// Calls a tool. `respond` runs once, at once or on the game's thread, and must not block.
    pub fn call(
        &self,
        tool: &str,
        args: Option<Tape>,
        respond: Box<dyn FnOnce(ToolAnswer) + Send>,
    ) -> OpenToolCall {
        let result = match self.admit(tool, args.as_ref().map(Tape::root)) {
            Ok(AdmittedCall::NeedsGame(request)) => return self.send(request, respond),
            Ok(AdmittedCall::Answered(result)) => Ok(result),
            Err(error) => Err(error),
        };
        respond(ToolAnswer::new(|| result));
        OpenToolCall(None)
    }

    /// The checks, in the order in which their errors are promised.
    fn admit(&self, tool: &str, args: Option<Value<'_>>) -> Result<AdmittedCall, Error> {
        let tool = self.find_tool(tool)?;
        let method = Method::read(tool.method)?;
        self.0.limits.lock().spend(self.now())?;
        if method != Method::Wait {
            self.0.limits.lock().require_room(CallClass::Other)?;
        }
        let tools = self.guide()?.tools();
        let args = args.map(|args| restore(tools, tool, args)).transpose();
        let args = args.map_err(|fault| ErrorCode::Invalid.because(fault))?;
        let args = args.as_ref().map(Tape::root);
        if method == Method::Skill {
            let page = read_skill(&call_arguments(method, args))?.answer(self.guide()?)?;
            return Ok(AdmittedCall::Answered(format_skill(&page)));
        }
        let held: Vec<usize> = self
            .0
            .holder
            .roles()
            .into_iter()
            .map(|(role, _)| role)
            .collect();
        let request = read_request(self.manifest(), tool, method, args, &held)?;
        if method == Method::Wait {
            self.0.limits.lock().require_room(CallClass::Wait {
                role: request.role(),
            })?;
        }
        if request.page() > 1 {
            let page = self.0.observations.later_page(&request, self.manifest())?;
            return Ok(AdmittedCall::Answered(page));
        }
        Ok(AdmittedCall::NeedsGame(request))
    }

    fn send(
        &self,
        request: ToolRequest,
        respond: Box<dyn FnOnce(ToolAnswer) + Send>,
    ) -> OpenToolCall {
        let (method, role) = (request.method(), request.role());
        let seat_call = request.to_seat_call(self.manifest());
        let agent = self.clone();
        let responder = Responder::new(move |result| {
            // The match may have moved on by the time that the result is formatted.
            let needs_roles = result.is_ok()
                && matches!(method, Method::Briefing | Method::Observe | Method::Wait);
            let roles = if needs_roles {
                agent.0.holder.roles()
            } else {
                Vec::new()
            };
            respond(ToolAnswer::new(move || {
                Ok(agent.format(&request, &roles, result?))
            }));
        });
        let class = match method {
            Method::Wait => CallClass::Wait { role },
            _ => CallClass::Other,
        };
        self.0.limits.lock().add_call(class, responder.clone());
        if let Err(error) = self.0.holder.send(role, seat_call, responder.clone()) {
            responder.respond(Err(error));
        }
        OpenToolCall(Some(responder))
    }

    fn format(
        &self,
        request: &ToolRequest,
        roles: &RolePositions,
        result: CallResult,
    ) -> ToolResult {
        let formatter = ResultFormatter {
            manifest: self.manifest(),
            request,
            holder: &self.0.holder,
            observations: &self.0.observations,
            roles,
            now: self.now(),
        };
        formatter.format(result)
    }
}
