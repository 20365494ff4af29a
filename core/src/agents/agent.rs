//! One credential's calls: their limits, and their way to the game.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::arguments::{self, Asked};
use super::results::{Answered, Snapshot, ToolResult};
use crate::data::Tape;
use crate::guide::{TOOL_NAMES, Tool};
use crate::host::briefing::read_skill;
use crate::host::bucket::Bucket;
use crate::host::credential::Credential;
use crate::host::mailbox::{Letter, Whereabouts};
use crate::host::tokens::{Hash, bad_token, random_token};
use crate::host::{Error, ErrorCode, Event, Method, Millis, Responder};
use crate::library::Library;
use crate::object;

const CALLS_PER_SECOND: f64 = 10.0;
const CALL_BURST: u32 = 20;
/// Besides waits.
const MAX_CALLS_IN_FLIGHT: usize = 4;
const MAX_WAITS_PER_ROLE: usize = 2;
/// How long the pages of an observation are kept.
const SNAPSHOT_MS: Millis = 300_000.0;

pub(super) enum Holder {
    Seat(Arc<Credential>),
    Commander(Hash),
}

/// The holder of one token. Clones share it.
#[derive(Clone)]
pub struct Agent(pub(super) Arc<Session>);

pub(super) struct Session {
    pub library: Library,
    holder: Holder,
    id: OnceLock<String>,
    /// Nothing else is locked, and no responder runs, while this is.
    state: Mutex<State>,
}

struct State {
    bucket: Bucket,
    /// The player's last answer.
    consent: Option<bool>,
    /// Some may have been answered. A wait has its role.
    calls: Vec<(Responder, Option<usize>)>,
    /// By role.
    snapshots: HashMap<usize, (Millis, Arc<Snapshot>)>,
}

/// A call under way. Dropping it cancels what has not been done.
#[must_use = "dropping a call cancels it"]
pub struct Call(Option<Responder>);

impl Call {
    /// Whether it is still waiting for the game to poll.
    pub fn is_unread(&self) -> bool {
        self.0.as_ref().is_some_and(Responder::is_unread)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.0.iter().for_each(|responder| {
            responder.respond(Err(ErrorCode::Forbidden.because("cancelled")))
        });
    }
}

fn busy() -> Error {
    ErrorCode::Busy.because("too many calls are open")
}

impl Agent {
    pub(super) fn new(library: &Library, holder: Holder) -> Self {
        let bucket = Bucket::full(CALLS_PER_SECOND, CALL_BURST);
        let state = Mutex::new(State {
            bucket,
            consent: None,
            calls: Vec::new(),
            snapshots: HashMap::new(),
        });
        Self(Arc::new(Session {
            library: library.clone(),
            holder,
            id: OnceLock::new(),
            state,
        }))
    }

    fn now(&self) -> Millis {
        self.0.library.host.0.clock.now()
    }

    pub(super) fn is_valid(&self) -> bool {
        match &self.0.holder {
            Holder::Seat(credential) => credential.is_live(self.now()),
            Holder::Commander(token) => self.0.library.knows_token(token),
        }
    }

    /// Makes a seat token last for its match.
    pub fn claim(&self) {
        if let Holder::Seat(credential) = &self.0.holder {
            credential.claim(self.now());
        }
    }

    /// Frees what has grown old, and says whether the agent is worth remembering.
    pub(super) fn tidy(&self, now: Millis) -> bool {
        self.0
            .state
            .lock()
            .snapshots
            .retain(|_, (taken_at, _)| now - *taken_at < SNAPSHOT_MS);
        self.is_valid()
    }

    /// Whether its token is a seat's rather than a commander's.
    pub fn is_seat(&self) -> bool {
        matches!(self.0.holder, Holder::Seat(_))
    }

    /// A random name that stays the same for the token, and says nothing of it.
    pub fn session_id(&self) -> &str {
        self.0
            .id
            .get_or_init(|| random_token().expect("the system gave random bytes for this token"))
    }

    /// Gives up a seat token, and ends its calls. A commander's token stays.
    pub fn end(&self) {
        if let Holder::Seat(credential) = &self.0.holder {
            credential.surrender();
            let calls = std::mem::take(&mut self.0.state.lock().calls);
            calls
                .into_iter()
                .for_each(|(responder, _)| responder.respond(Err(bad_token())));
        }
    }

    fn tool(&self, name: &str) -> Result<&Tool, Error> {
        self.is_valid().then_some(()).ok_or_else(bad_token)?;
        let offered = self
            .0
            .library
            .host
            .0
            .guide()?
            .tools()
            .iter()
            .find(|tool| tool.name == name);
        let code = if TOOL_NAMES.contains(&name) {
            ErrorCode::ModeUnavailable
        } else {
            ErrorCode::BadMessage
        };
        offered.ok_or_else(|| code.because("no such tool"))
    }

    /// Whether the player should be asked before this call, which is so until they have agreed once.
    pub fn needs_consent(&self, tool: &str) -> bool {
        let has_consent = self.0.state.lock().consent == Some(true);
        !has_consent && self.tool(tool).is_ok()
    }

    /// Takes the player's answer, tells the game of a change, and says whether the call may go on. For a
    /// client that cannot ask, consent is implied unless the player has refused through another.
    pub fn consent(&self, answer: Option<bool>) -> bool {
        let mut state = self.0.state.lock();
        let (before, allowed) = (state.consent, answer.or(state.consent).unwrap_or(true));
        if before == Some(true) || before == Some(allowed) {
            return allowed;
        }
        state.consent = Some(allowed);
        drop(state);
        let holder = match &self.0.holder {
            Holder::Commander(token) => self.0.library.describe_token(token),
            Holder::Seat(credential) => credential.principal.seat().map(|seat| {
                seat.with(
                    self.0.library.host.manifest(),
                    object! { "kind" => "seat", "match" => &*credential.mailbox.match_id },
                )
            }),
        };
        self.0.library.emit(Event::Consent(
            object! { "allowed" => allowed, "agent" => holder },
        ));
        allowed
    }

    /// The roles that it commands, each with where it is.
    pub(super) fn roles(&self) -> Vec<(usize, Option<Whereabouts>)> {
        match &self.0.holder {
            Holder::Commander(token) => self.0.library.lanes_of(token),
            Holder::Seat(credential) => credential
                .principal
                .seat()
                .map(|seat| (seat.role, Some(credential.mailbox.whereabouts(seat.team))))
                .into_iter()
                .collect(),
        }
    }

    /// `{report?, policy?}` of the role's last match, if that is over.
    pub(super) fn debrief(&self, role: usize) -> Option<Tape> {
        match &self.0.holder {
            Holder::Commander(token) => self.0.library.debrief(token, role),
            Holder::Seat(credential) => credential.mailbox.debrief(credential.principal.seat()?),
        }
    }

    /// Calls a tool. `respond` runs once, at once or on the game's thread, and must not block.
    pub fn call(
        &self,
        tool: &str,
        args: Option<Tape>,
        respond: Box<dyn FnOnce(Answered) + Send>,
    ) -> Call {
        let asked = match self.admit(tool, args.as_ref()) {
            Ok(Admitted::Asked(asked)) => asked,
            Ok(Admitted::Answered(result)) => return answer_now(respond, Ok(result)),
            Err(error) => return answer_now(respond, Err(error)),
        };
        let (agent, method, role, args) =
            (self.clone(), asked.method, asked.role, asked.args.clone());
        let responder = Responder::new(move |result| {
            // The match may have moved on by the time that the result is put into words.
            let needs_place = result.is_ok()
                && matches!(method, Method::Briefing | Method::Observe | Method::Wait);
            let roles = if needs_place {
                agent.roles()
            } else {
                Vec::new()
            };
            respond(Answered::later(move || {
                agent.put_into_words(&asked, &roles, result)
            }));
        });
        self.0
            .state
            .lock()
            .calls
            .push((responder.clone(), (method == Method::Wait).then_some(role)));
        let letter = Letter {
            method: Some(method),
            args: Some(args),
            from_agent: true,
            responder: responder.clone(),
        };
        let sent = match &self.0.holder {
            Holder::Seat(credential) => credential.post(letter, self.now()),
            Holder::Commander(token) => self.0.library.send(token, Some(role), letter),
        };
        sent.unwrap_or_else(|error| responder.respond(Err(error)));
        Call(Some(responder))
    }

    /// The checks, in the order in which their errors are promised.
    fn admit(&self, tool: &str, args: Option<&Tape>) -> Result<Admitted, Error> {
        let (tool, host) = (self.tool(tool)?, &self.0.library.host);
        let (method, now) = (Method::read(tool.method)?, self.now());
        let open: Vec<Option<usize>> = {
            let mut state = self.0.state.lock();
            state
                .bucket
                .take(now)
                .then_some(())
                .ok_or_else(|| ErrorCode::RateLimited.because("too many calls"))?;
            state.calls.retain(|(responder, _)| responder.is_open());
            state.calls.iter().map(|(_, waits_as)| *waits_as).collect()
        };
        let count = |waits_as| open.iter().filter(|open| **open == waits_as).count();
        if method != Method::Wait && count(None) >= MAX_CALLS_IN_FLIGHT {
            return Err(busy());
        } else if method == Method::Skill {
            return Ok(Admitted::Answered(ToolResult::of_skill(read_skill(
                host.0.guide()?,
                &method.args(args.map(Tape::root)),
            )?)));
        }
        let held: Vec<usize> = self.roles().into_iter().map(|(role, _)| role).collect();
        let asked = arguments::read(host.manifest(), tool, method, args.map(Tape::root), &held)?;
        if method == Method::Wait && count(Some(asked.role)) >= MAX_WAITS_PER_ROLE {
            return Err(busy());
        } else if asked.page > 1 {
            let snapshot = self
                .0
                .state
                .lock()
                .snapshots
                .get(&asked.role)
                .map(|(_, snapshot)| Arc::clone(snapshot));
            return Snapshot::later_page(snapshot.as_deref(), &asked, host.manifest())
                .map(Admitted::Answered);
        }
        Ok(Admitted::Asked(asked))
    }

    /// A fresh observation replaces the pages of the last, whether or not it has any itself.
    pub(super) fn keep_snapshot(&self, role: usize, snapshot: Option<Arc<Snapshot>>) {
        let (now, snapshots) = (self.now(), &mut self.0.state.lock().snapshots);
        snapshots.remove(&role);
        snapshots.extend(snapshot.map(|snapshot| (role, (now, snapshot))));
    }
}

enum Admitted {
    Asked(Asked),
    Answered(ToolResult),
}

fn answer_now(
    respond: Box<dyn FnOnce(Answered) + Send>,
    result: Result<ToolResult, Error>,
) -> Call {
    respond(Answered::later(|| result));
    Call(None)
}
