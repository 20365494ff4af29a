//! Serves what an agent or an owner asks of a seat, from its arrival to its answer.

use std::sync::Arc;

use super::Match;
use super::probe_game::ProbeGame;
use crate::control::calls::{
    Answer, CallRequest, CallResult, LadderCall, MatchStarted, MessageResult, Method,
    ObserveRequest, Reply, SayResult, SeatCall, Ticket, You, resolve_detail,
};
use crate::control::chat::{AgentText, Said};
use crate::control::events::{Channel, Event};
use crate::control::mail::{Asked, Mail, PendingCall, Sender};
use crate::control::policy::PolicyChange;
use crate::control::principal::Principal;
use crate::data::{Emit, Tape};
use crate::guide::Briefed;
use crate::host::calls::{MailedCall, OpenCall};
use crate::host::game::Game;
use crate::host::holds::StartHold;
use crate::host::intents::take_sequence;
use crate::host::waits::{WaitContext, Waits};
use crate::model::{Error, ErrorCode, RoleName, Seat, Source, True};

impl<G: Game> Match<G> {
    /// Asks `call` of `seat` on behalf of `principal`.
    pub fn call(
        &mut self,
        principal: Principal,
        seat: Seat,
        call: SeatCall,
    ) -> Result<Reply, Error> {
        self.call_with(principal, seat, CallRequest::Valid(call))
    }

    pub(crate) fn call_with(
        &mut self,
        principal: Principal,
        seat: Seat,
        request: CallRequest,
    ) -> Result<Reply, Error> {
        self.read_mail();
        self.serve(principal, seat, None, |this, call| {
            this.dispatch(call, &Arc::new(request))
        })
    }

    /// Answers the waits that have ended.
    pub fn resolve_waits(&mut self) {
        // A wait whose caller has gone must not take messages that nobody would read.
        let abandoned = self.calls.abandoned();
        if !abandoned.is_empty() {
            self.fail_calls(
                |call| abandoned.contains(&call.ticket),
                &ErrorCode::Forbidden.because("cancelled"),
            );
        }
        if self.waits.is_empty() {
            return;
        }
        let (waits, mut context) = self.waits_with_context();
        for (ticket, result) in waits.take_ended(&mut context) {
            self.reply(ticket, result);
        }
    }

    /// Serves the calls and notices that other threads have left.
    pub(crate) fn read_mail(&mut self) {
        if self.is_locked_by_step() {
            return;
        }
        for mail in self.mailbox.take() {
            match mail {
                Mail::Call(sender, call) => self.serve_mailed(sender, call),
                Mail::Notice(link, notice) => {
                    if let Some(place) = self.seats.place_of_commander(&link) {
                        self.follow_notice(place, notice);
                    }
                }
            }
        }
    }

    fn serve_mailed(&mut self, sender: Sender, call: PendingCall) {
        let place = match &sender {
            Sender::Token(token) => self.place_held_by(token.principal()),
            Sender::Commander(link) => self.seats.place_of_commander(link),
        };
        let Some(place) = place else {
            if let Sender::Commander(link) = sender {
                link.forward(call);
            }
            return;
        };
        let (mailed, seat) = (MailedCall::new(sender, call), self.seats[place].seat());
        if !mailed.is_wanted() {
            return;
        }
        let reply = self.serve(
            mailed.principal(seat),
            seat,
            None,
            |this, call| match mailed.asked() {
                Asked::Call(request) => this.dispatch(call, request),
                Asked::Decision(decision) => this.decide(call, decision),
            },
        );
        match reply {
            Ok(Reply::Later(ticket)) => self.calls.answer_by_mail(ticket, mailed),
            Ok(Reply::Now(result)) => mailed.answer(Ok(result)),
            Err(error) => mailed.answer(Err(error)),
        }
    }

    /// The place of `seat`, if `principal` may use it.
    pub(super) fn authorise(&self, principal: Principal, seat: Seat) -> Result<usize, Error> {
        self.tokens.verify(principal)?;
        if !principal.holds(seat) {
            return Err(ErrorCode::Forbidden.because("the caller does not hold this seat"));
        }
        self.steps.require_not_halted()?;
        self.sides.place_of(seat)
    }

    /// Runs `work` as an open call, so that its agent is present and a revocation can end it.
    pub(super) fn serve(
        &mut self,
        principal: Principal,
        seat: Seat,
        seq: Option<u64>,
        work: impl FnOnce(&mut Self, OpenCall) -> Answer,
    ) -> Result<Reply, Error> {
        let place = self.authorise(principal, seat)?;
        if principal.is_agent() && !self.seats.agent_is_present(place, &self.calls) {
            self.emit_status(place);
        }
        if principal.is_agent() {
            // Its first wait then has the events since its first call.
            self.seats[place]
                .event_reader(principal)
                .start(&mut self.guard, seat);
        }
        let call = self.calls.open(principal, place, seq);
        let answer = work(self, call).transpose();
        self.advance_deploys();
        self.settle();
        if let Some(result) = answer {
            self.calls.close(call.ticket);
            return self.form_answer(call, result).map(Reply::Now);
        }
        // It may have ended already, and a listener must not get a ticket that the caller does not have yet.
        match self.guard.events().take_reply(call.ticket) {
            Some(result) => result.map(Reply::Now),
            None => Ok(Reply::Later(call.ticket)),
        }
    }

    /// The checks that every call takes, before [`Self::carry_out`].
    pub(super) fn dispatch(&mut self, call: OpenCall, request: &Arc<CallRequest>) -> Answer {
        let (state, method, is_agent) = (
            &self.seats[call.place],
            request.method(),
            call.principal.is_agent(),
        );
        let waits_for_step = self.is_locked_by_step() && (is_agent || !method.rules().is_harmless);
        if waits_for_step || (method.rules().needs_policy && state.policy().is_activating()) {
            self.deferred.add(call, request)?;
            return Ok(None);
        }
        method.require_allowed(self.manifest(), is_agent.then_some(state.scopes()))?;
        // An owner's intents are told `game_over` one by one.
        let is_owners_play = !is_agent && matches!(method, Method::Act | Method::Sequence);
        if !method.rules().is_harmless && !is_owners_play {
            self.outcomes.require_in_play(state.seat().team)?;
        }
        // These come before any fault in the arguments.
        match method {
            Method::Sequence => self.require_started(call.place)?,
            Method::Practice => self.admit_practice(call.principal)?,
            _ => {}
        }
        match &**request {
            CallRequest::Valid(asked) => self.carry_out(call, asked),
            CallRequest::BadArguments(_, answer) => answer.clone().map(Some),
        }
    }

    fn carry_out(&mut self, call: OpenCall, asked: &SeatCall) -> Answer {
        let state = &mut self.seats[call.place];
        let result = match asked {
            SeatCall::Briefing => CallResult::Briefing(self.briefing(call.place)?),
            SeatCall::Topic(topic) if topic.sample => {
                let host = Arc::clone(&self.host);
                let match_data = || self.sample(call.place, ProbeGame::match_data).map(Some);
                CallResult::Topic(topic.answer(host.guide()?, match_data)?)
            }
            SeatCall::Observe(request) if request.sample => {
                self.sample(call.place, |game| game.observe_sample(request))?
            }
            SeatCall::Topic(topic) => {
                let in_match = !self.start.is_waiting(state, &self.outcomes);
                let match_data = || {
                    in_match
                        .then(|| self.guard.match_data(state.seat()))
                        .transpose()
                };
                CallResult::Topic(topic.answer(self.host.guide()?, match_data)?)
            }
            SeatCall::Skill(skill) => CallResult::Skill(skill.answer(self.host.guide()?)?),
            SeatCall::Observe(request) => self.observe(call, request)?,
            SeatCall::Act(intents) => {
                self.require_started(call.place)?;
                let source = if call.principal.is_agent() {
                    Source::Agent
                } else {
                    Source::Owner
                };
                let is_local = call.principal.credential.is_none() && call.seq.is_none();
                CallResult::Acks(self.submit_from(call.place, intents, source, is_local))
            }
            SeatCall::Sequence(request) => CallResult::Sequence(take_sequence(
                &mut self.guard,
                state,
                &self.outcomes,
                request,
                call.principal,
            )),
            SeatCall::Ready => self.ready(call),
            SeatCall::PolicyStatus => state.policy_status().into(),
            SeatCall::Say(text) => CallResult::Said(self.say(call.place, text)?),
            SeatCall::Wait(request) => {
                // A move that came just before may have ended the caller's turn.
                self.update_turns();
                let (waits, mut context) = self.waits_with_context();
                return waits.begin(&mut context, call, request);
            }
            SeatCall::PolicyDeploy(source) => {
                let source = self
                    .host
                    .with_practised_files(source, &self.reviewer(&call))?;
                return self.request_change(call, PolicyChange::deploy(source));
            }
            SeatCall::PolicyRollback(version) => {
                let change = PolicyChange::rollback(*version, &**state.policy().versions())?;
                return self.request_change(call, change);
            }
            SeatCall::Publish => {
                let change = PolicyChange::publish(state.policy().own_version())?;
                return self.request_change(call, change);
            }
            SeatCall::Practice(request) => return self.start_practice(call, request),
            SeatCall::Compare(request) => return self.start_comparison(call, request),
            SeatCall::Ladder(asked) => return self.ask_ladder(call, asked.clone()),
            SeatCall::Review(request) => return self.start_review(call, request),
        };
        Ok(Some(result))
    }

    pub(super) fn serve_deferred(&mut self) {
        if self.deferred.is_empty() || self.is_locked_by_step() {
            return;
        }
        for (call, request) in self.deferred.take() {
            if !self.calls.is_open(call.ticket) {
                continue;
            }
            let answer = self
                .tokens
                .verify(call.principal)
                .and_then(|()| self.dispatch(call, &request));
            if let Some(result) = answer.transpose() {
                self.reply(call.ticket, result);
            }
        }
        // A change that one of them has queued starts at the next poll.
        if self.seats.iter().any(|state| state.policy().can_advance()) {
            self.mailbox.request_poll();
        }
    }

    /// Answers a call, unless it has been answered already.
    pub(super) fn reply(&mut self, ticket: Ticket, result: Result<CallResult, Error>) {
        let Some(call) = self.calls.close(ticket) else {
            return;
        };
        let result = self.form_answer(call, result);
        match self.calls.take_mailed(ticket) {
            Some(mailed) => mailed.answer(result),
            None => self.guard.events().push(Event::Reply(ticket, result)),
        }
    }

    /// Puts a result in the form that its caller gets.
    fn form_answer(
        &mut self,
        call: OpenCall,
        mut result: Result<CallResult, Error>,
    ) -> Result<CallResult, Error> {
        let is_agent = call.principal.is_agent();
        match self.tokens.verify(call.principal) {
            Ok(()) if is_agent => self.seats[call.place]
                .agent_mut()
                .note_call(self.host.clock().now()),
            // The end of the match revokes tokens whose waits must still learn the outcome.
            Err(error) if !self.is_over() => result = Err(error),
            _ => {}
        }
        let result = result.map_err(|error| match error.code {
            // The game is not the caller, so it would never learn the cause.
            ErrorCode::GameFailed if is_agent || call.seq.is_some() => {
                self.guard.trace_error(Channel::Seat, error)
            }
            _ => error,
        });
        match call.seq {
            Some(seq) => Ok(MessageResult::new(seq, result).into()),
            None if is_agent => result.map_err(Error::for_agent),
            None => result,
        }
    }

    /// Fails the open calls that `is_doomed` picks, and stops their work.
    pub(super) fn fail_calls(&mut self, is_doomed: impl Fn(&OpenCall) -> bool, error: &Error) {
        for ticket in self.calls.tickets_where(is_doomed) {
            self.reply(ticket, Err(error.clone()));
        }
        let is_open = |ticket| self.calls.is_open(ticket);
        self.waits.keep_wanted(is_open);
        self.practice.keep_wanted(|call| is_open(call.ticket));
        self.comparisons.keep_wanted(|call| is_open(call.ticket));
        self.reviews.keep_wanted(|call| is_open(call.ticket));
        for state in self.seats.iter_mut() {
            state.policy_mut().keep_wanted(is_open);
        }
    }

    fn is_waiting_for_start(&self, place: usize) -> bool {
        self.start.is_waiting(&self.seats[place], &self.outcomes)
    }

    fn require_started(&self, place: usize) -> Result<(), Error> {
        if self.is_waiting_for_start(place) {
            Err(StartHold::not_started())
        } else {
            Ok(())
        }
    }

    fn lobby_state(&self, place: usize) -> CallResult {
        self.start
            .lobby_state(self.manifest(), &self.seats[place], self.host.clock().now())
            .into()
    }

    fn briefing(&self, place: usize) -> Result<Tape, Error> {
        let state = &self.seats[place];
        let scopes = state.scopes().to_vec().to_tape();
        Ok(self.host.guide()?.briefing(&Briefed {
            in_match: !self.is_waiting_for_start(place),
            team: Some(state.seat().team),
            role: state.seat().role,
            teams: Some(self.sides.teams()),
            alliances: self.sides.setup().alliances,
            scopes: scopes.root(),
            mandate: state.mandate().as_value(),
        }))
    }

    fn observe(&mut self, call: OpenCall, request: &ObserveRequest) -> Result<CallResult, Error> {
        let detail = resolve_detail(
            self.manifest(),
            self.seats[call.place].seat().role,
            request.detail.as_ref(),
        )?;
        if self.is_waiting_for_start(call.place) {
            return Ok(self.lobby_state(call.place));
        }
        let observed = self.seats[call.place].observe(
            &mut self.guard,
            call.principal,
            request.since,
            &detail,
        )?;
        Ok(CallResult::Observed(Box::new(observed)))
    }

    fn sample<T>(
        &mut self,
        place: usize,
        read: impl FnOnce(&mut ProbeGame<G>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (role, mandate) = (
            self.seats[place].seat().role,
            self.seats[place].mandate().clone(),
        );
        let game = ProbeGame::for_sample(&self.host, role, mandate, |setup| {
            self.guard.game().spawn(setup)
        });
        game.and_then(|mut game| read(&mut game))
            .map_err(|error| self.trace_practice_error(error))
    }

    fn ready(&mut self, call: OpenCall) -> CallResult {
        if self.is_waiting_for_start(call.place) && call.principal.is_agent() {
            self.seats[call.place].agent_mut().set_ready();
            self.emit_status(call.place);
            // The answer says whether this has started the match.
            self.update_holds();
        }
        if self.is_waiting_for_start(call.place) {
            return self.lobby_state(call.place);
        }
        CallResult::Started(MatchStarted {
            you: You { ready: true },
        })
    }

    fn say(&mut self, place: usize, text: &AgentText) -> Result<SayResult, Error> {
        self.seats[place].spend_say(self.host.clock().now())?;
        let (seat, tick) = (self.seats[place].seat(), self.tick());
        let said = Said {
            role: RoleName::of(self.manifest(), seat.role),
            tick,
            text: text.clone(),
        };
        self.guard.events().push(Event::Said(seat, said));
        Ok(SayResult { ok: True, tick })
    }

    fn waits_with_context(&mut self) -> (&mut Waits, WaitContext<'_, G>) {
        let context = WaitContext {
            is_running: self.is_running(),
            stands_still: self.stands_still(),
            guard: &mut self.guard,
            seats: &mut self.seats,
            start: &self.start,
            outcomes: &self.outcomes,
            clock: self.host.clock(),
        };
        (&mut self.waits, context)
    }

    /// The library answers, also for a seat.
    fn ask_ladder(&mut self, call: OpenCall, asked: LadderCall) -> Answer {
        let state = &self.seats[call.place];
        asked.require_allowed(call.principal.is_agent(), state.mandate())?;
        if call.principal.may_be_shared() {
            return Err(
                ErrorCode::Forbidden.because("a team's token does not reach an owner's entries")
            );
        }
        let (library, publisher) = (self.host.require_library()?, self.publisher(call.place));
        let answer = library.serve_ladder_call(&publisher, state.seat().role, asked);
        self.awaited.add(call, answer, self.mailbox.waker());
        Ok(None)
    }

    pub(super) fn answer_awaited(&mut self) {
        if !self.awaited.is_empty() {
            for (call, result) in self.awaited.take_answered() {
                self.reply(call.ticket, result);
            }
        }
    }
}
