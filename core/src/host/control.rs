//! The one dispatcher for what an agent or an owner may ask of a seat.
//!
//! A method's arguments are an object, as in the agent's tool of the same name.

use super::args::{Arg, words};
use super::briefing::read_skill;
use super::mandate::Scope;
use super::requests::Request;
use super::{
    Error, ErrorCode, Event, Game, Match, Principal, PrincipalKind, Reply, Seat, Source, Ticket,
    Word,
};
use crate::data::{Emit, Tape, Value};
use crate::manifest::Manifest;
use crate::object;
use crate::schema::SchemaCode;

/// Calls that may wait for the end of a step.
const MAX_DEFERRED: usize = 1024;

words! {
    /// What can be asked of a seat.
    pub enum Method {
        /// `{topic?, page?}`: the rules and the seat, or one page of a topic.
        Briefing = "briefing",
        /// `{name, path, offset?}`: part of a skill's file.
        Skill = "skill",
        /// `{since?, detail?}`: what the seat sees.
        Observe = "observe",
        /// `{intents}`: submits intents at once.
        Act = "act",
        /// `{steps, cancelOn?}`: plans intents for later ticks.
        Sequence = "sequence",
        /// `{seconds, until?}`: lets game time pass.
        Wait = "wait",
        /// Marks the agent ready for a held match to start.
        Ready = "ready",
        /// `{runtime, code, include?}`: probes and installs a policy.
        PolicyDeploy = "policyDeploy",
        /// The policy's stats.
        PolicyStatus = "policyStatus",
        /// `{version}`: installs an earlier policy again.
        PolicyRollback = "policyRollback",
        /// `{opponent, ticks, seed?, allies?, artifact?, options?}`: plays a policy in a game of its own.
        Practice = "practice",
        /// Copies the seat's policy into the pool.
        Publish = "publish",
        /// `{text}`: tells the owner something.
        Say = "say",
    }
}

impl Method {
    /// The method with this name, or `bad_message`.
    pub fn read(name: &str) -> Result<Self, Error> {
        Self::named(name).ok_or_else(|| ErrorCode::BadMessage.because("no such method"))
    }

    fn is_read(self) -> bool {
        matches!(
            self,
            Self::Briefing
                | Self::Skill
                | Self::Observe
                | Self::Wait
                | Self::Ready
                | Self::PolicyStatus
        )
    }

    /// The scope that an agent needs. `act` and `sequence` answer for theirs in their acks.
    fn scope(self) -> Option<Scope> {
        match self {
            Self::PolicyDeploy | Self::PolicyRollback => Some(Scope::Policy),
            Self::Practice => Some(Scope::Practice),
            Self::Publish => Some(Scope::Publish),
            Self::Say => Some(Scope::Say),
            _ => None,
        }
    }

    /// Whether the game has the mode that it needs.
    pub(crate) fn is_offered(self, manifest: &Manifest) -> bool {
        match self {
            Self::Sequence => manifest.control.sequence.is_some(),
            Self::PolicyStatus => Scope::Policy.has_mode(manifest),
            _ => self.scope().is_none_or(|scope| scope.has_mode(manifest)),
        }
    }

    /// `scopes` are an agent's; an owner needs none.
    pub(crate) fn require_allowed(
        self,
        manifest: &Manifest,
        scopes: Option<&[Scope]>,
    ) -> Result<(), Error> {
        if !self.is_offered(manifest) {
            Err(ErrorCode::ModeUnavailable
                .because(format_args!("this game does not offer {}", self.as_str())))
        } else if self
            .scope()
            .zip(scopes)
            .is_some_and(|(scope, scopes)| !scopes.contains(&scope))
        {
            Err(ErrorCode::OutOfScope.because("the seat's owner has not allowed this"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn args(self, given: Option<Value<'_>>) -> Arg<'_> {
        Arg::from_agent(
            if self == Self::PolicyDeploy {
                "Artifact"
            } else {
                "Arguments"
            },
            given,
        )
    }
}

/// A call that waits for the end of a step, or for its seat's saved policy to load.
pub(super) struct Deferred {
    request: Request,
    method: Method,
    args: Option<Tape>,
}

/// A result, or `None` when it comes later.
pub(crate) type Answer = Result<Option<Tape>, Error>;

/// The role's default sections, with those that `request` adds.
pub(super) fn read_detail(
    manifest: &Manifest,
    role: usize,
    request: &Arg<'_>,
) -> Result<Vec<usize>, Error> {
    let sections = manifest.resolve_detail_value(role, request.raw());
    sections.ok_or_else(|| {
        request.fault(
            SchemaCode::Enum,
            "\"all\", or distinct sections of the observation",
        )
    })
}

/// The tick after which events are wanted, and the sections to show in full.
pub(crate) fn read_observe(
    manifest: &Manifest,
    role: usize,
    args: &Arg<'_>,
) -> Result<(u64, Vec<usize>), Error> {
    let since = args
        .closed(&["since", "detail"])?
        .get("since")
        .optional(Arg::count)?
        .unwrap_or(0);
    Ok((since, read_detail(manifest, role, &args.get("detail"))?))
}

impl<G: Game> Match<G> {
    /// Asks `method` of `seat` on behalf of `principal`.
    pub fn call(
        &mut self,
        principal: Principal,
        seat: Seat,
        method: Method,
        args: Option<Value<'_>>,
    ) -> Result<Reply, Error> {
        self.read_mail();
        let request = self.request(principal, seat, None)?;
        self.serve(request, |this| this.dispatch(request, method, args))
    }

    /// Checks that `principal` may use `seat`.
    pub(super) fn request(
        &mut self,
        principal: Principal,
        seat: Seat,
        seq: Option<u64>,
    ) -> Result<Request, Error> {
        self.verify(principal)?;
        let holds_role = principal.kind == PrincipalKind::Team || principal.role == Some(seat.role);
        if principal.team != Some(seat.team) || !holds_role {
            return Err(ErrorCode::Forbidden.because("the caller does not hold this seat"));
        }
        self.require_not_halted()?;
        Ok(Request {
            place: self.place_of(seat)?,
            ticket: self.requests.ticket(),
            principal,
            seq,
        })
    }

    /// Runs `work` as an open call, so that its agent is present and a revocation can end it.
    pub(super) fn serve(
        &mut self,
        request: Request,
        work: impl FnOnce(&mut Self) -> Answer,
    ) -> Result<Reply, Error> {
        if request.principal.is_agent() && !self.agent_is_present(request.place) {
            self.guarded
                .events
                .push(Event::Status(self.seats[request.place].seat));
        }
        self.requests.open(request);
        let answer = work(self).transpose();
        self.advance_deploys();
        self.follow_up();
        let Some(result) = answer else {
            // A listener must not get a ticket that the caller does not have yet.
            let ended = self.guarded.events.take_reply(request.ticket);
            return ended.map_or(Ok(Reply::Later(request.ticket)), |result| {
                result.map(Reply::Now)
            });
        };
        self.requests.close(request.ticket);
        self.conclude_call(request, result).map(Reply::Now)
    }

    pub(super) fn dispatch(
        &mut self,
        request: Request,
        method: Method,
        args: Option<Value<'_>>,
    ) -> Answer {
        let (place, is_agent) = (request.place, request.principal.is_agent());
        let needs_policy = matches!(
            method,
            Method::PolicyStatus | Method::Practice | Method::Publish
        );
        if (self.round_refuses_changes() && (is_agent || !method.is_read()))
            || (needs_policy && self.seats[place].occupant.policies.is_activating())
        {
            return self.defer(Deferred {
                request,
                method,
                args: args.map(|args| args.to_tape()),
            });
        }
        method.require_allowed(
            &self.guarded.manifest,
            is_agent.then_some(&self.seats[place].scopes),
        )?;
        // An owner's intents are told `game_over` one by one.
        if !method.is_read() && (is_agent || !matches!(method, Method::Act | Method::Sequence)) {
            self.require_in_play(place)?;
        }
        let args = method.args(args);
        match method {
            Method::Briefing => self.briefing(place, &args).map(Some),
            Method::Skill => read_skill(self.host.guide()?, &args).map(Some),
            Method::Observe => self.observe(request, &args).map(Some),
            Method::Act => self
                .act(
                    place,
                    if is_agent {
                        Source::Agent
                    } else {
                        Source::Owner
                    },
                    &args,
                )
                .map(Some),
            Method::Sequence => self.sequence(request, &args).map(Some),
            Method::Wait => self.wait(request, &args),
            Method::Ready => args.closed(&[]).map(|_| Some(self.ready(request))),
            Method::PolicyDeploy | Method::PolicyRollback | Method::Publish => {
                self.request_change(request, method, &args)
            }
            Method::PolicyStatus => args.closed(&[]).map(|_| Some(self.policy_status(place))),
            Method::Practice => self.practice(request, &args),
            Method::Say => self.say(request, &args).map(Some),
        }
    }

    fn defer(&mut self, call: Deferred) -> Answer {
        if self.deferred.len() == MAX_DEFERRED {
            return Err(ErrorCode::Busy.because("too many calls wait for the end of the step"));
        }
        self.deferred.push(call);
        Ok(None)
    }

    pub(super) fn serve_deferred(&mut self) {
        for Deferred {
            request,
            method,
            args,
        } in std::mem::take(&mut self.deferred)
        {
            if self.requests.is_open(request.ticket)
                && let Some(result) = self
                    .verify(request.principal)
                    .and_then(|()| self.dispatch(request, method, args.as_ref().map(Tape::root)))
                    .transpose()
            {
                self.reply(request.ticket, result);
            }
        }
    }

    fn observe(&mut self, request: Request, args: &Arg<'_>) -> Result<Tape, Error> {
        let (since, detail) = read_observe(
            &self.guarded.manifest,
            self.seats[request.place].seat.role,
            args,
        )?;
        if self.is_in_lobby(request.place) {
            return Ok(self.lobby_state(request.place));
        }
        let state = &self.seats[request.place];
        let observation = state
            .frozen
            .clone()
            .unwrap_or_else(|| self.guarded.observe(state.seat, since, &detail))?;
        self.note_signals_seen(request);
        Ok(object! { "observation" => observation, "messages" => self.take_messages(request) })
    }

    /// Says whether the seat's signals have changed since its agent last saw them.
    pub(super) fn note_signals_seen(&mut self, request: Request) -> bool {
        let state = &mut self.seats[request.place];
        let version = self.guarded.signal_version(state.seat);
        request.principal.is_agent()
            && std::mem::replace(&mut state.occupant.signals_seen, version) < version
    }

    fn ready(
        &mut self,
        Request {
            place, principal, ..
        }: Request,
    ) -> Tape {
        if self.is_in_lobby(place) && principal.is_agent() {
            self.seats[place].occupant.agent_ready = true;
            self.guarded
                .events
                .push(Event::Status(self.seats[place].seat));
            self.update_holds();
        }
        if self.is_in_lobby(place) {
            return self.lobby_state(place);
        }
        object! { "phase" => "match", "you" => object! { "ready" => true } }
    }

    /// A ticket for work that the game itself asks for, as the seat's owner.
    pub(super) fn open_as_owner(&mut self, place: usize) -> Ticket {
        let (ticket, principal) = (
            self.requests.ticket(),
            Principal::owner(self.seats[place].seat.team),
        );
        self.requests.open(Request {
            ticket,
            principal,
            place,
            seq: None,
        });
        ticket
    }
}
