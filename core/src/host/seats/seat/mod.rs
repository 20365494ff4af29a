//! One seat, and the occupant who holds it.

mod moves;
mod saved;

use std::sync::Arc;

pub(crate) use saved::SavedSeat;

use super::agent::AgentState;
use super::bot::Bot;
use super::commander::SeatedCommander;
use super::event_reader::EventReader;
use super::sequence::PendingSequence;
use super::turn::{Mover, Turn};
use crate::control::calls::Observed;
use crate::control::chat::{ChatLimit, OwnerMessage};
use crate::control::events::Warning;
use crate::control::inbox::AgentInbox;
use crate::control::intents::IntentBatch;
use crate::control::mail::{CommanderLink, Departure};
use crate::control::policy::PolicyStatus;
use crate::control::principal::Principal;
use crate::control::settings::{Mandate, Scope, SeatSettings, WhenAbsent};
use crate::data::Tape;
use crate::host::game::{Game, Guard};
use crate::host::policy::{Installation, PassedPolicy, SeatPolicy};
use crate::host::setup::{Assignment, BotSeat, PolicyChoice, WhenPolicyFails};

use crate::model::{Clock, Controller, Error, Millis, Seat, Source, Word};
use crate::process::OwnerId;

/// Every tick looks at every seat. Large members are boxed, so that this reads few cache lines.
pub(crate) struct SeatState {
    seat: Seat,
    controller: Controller,
    mandate: Mandate,
    scopes: Vec<Scope>,
    bot: Box<Bot>,
    when_policy_fails: WhenPolicyFails,
    /// It rises with each policy that is installed, and with each new occupant.
    policy_number: u64,
    /// Whether the agent was present when the round began.
    had_agent: bool,
    say_limit: ChatLimit,
    /// Once the team is out: what it last saw.
    frozen: Option<Box<Result<Tape, Error>>>,
    ids_issued: u64,
    /// It rises with each new occupant.
    occupant_number: u64,
    occupant: Occupant,
}

/// Everything that leaves with a seat's occupant.
#[derive(Default)]
struct Occupant {
    assignment: Option<Box<Assignment>>,
    policy: SeatPolicy,
    inbox: AgentInbox,
    /// While its commander is here.
    commander: Option<Box<SeatedCommander>>,
    agent: AgentState,
    plan: Option<Box<PendingSequence>>,
    /// While a turn-based game waits for the seat.
    turn: Option<Box<Turn>>,
    agent_events: Box<EventReader>,
    owner_events: Box<EventReader>,
    /// It comes from a save, and its agent has had no token since.
    is_resumed: bool,
    human_has_joined: bool,
    human_is_ready: bool,
}

impl SeatState {
    pub(super) fn new(
        bot: BotSeat,
        controller: Controller,
        settings: SeatSettings,
        assignment: Option<Assignment>,
        when_policy_fails: WhenPolicyFails,
    ) -> Self {
        Self {
            seat: bot.seat,
            controller,
            mandate: settings.mandate,
            scopes: settings.scopes,
            bot: Box::new(Bot::new(bot)),
            when_policy_fails,
            policy_number: 0,
            had_agent: false,
            say_limit: ChatLimit::for_agent(),
            frozen: None,
            ids_issued: 0,
            occupant_number: 0,
            occupant: Occupant {
                assignment: assignment.map(Box::new),
                ..Occupant::default()
            },
        }
    }

    /// The new occupant inherits nothing. Nobody drives the seat until [`Self::set_driver`].
    pub(super) fn change_occupant(
        &mut self,
        assignment: Option<Assignment>,
        commander_settings: Option<SeatSettings>,
        defaults: &SeatSettings,
        signal_version: u64,
    ) {
        // The old occupant's probes have shown it the next seed.
        self.policy_number += 1;
        self.occupant_number += 1;
        self.occupant = Occupant {
            assignment: assignment.map(Box::new),
            agent: AgentState::after_signals(signal_version),
            ..Occupant::default()
        };
        if let Some(settings) = &commander_settings {
            self.bot.set_level(settings.bot_level);
        }
        let settings = commander_settings.unwrap_or_else(|| defaults.clone());
        self.scopes = settings.scopes;
        self.mandate = settings.mandate;
        self.controller = Controller::None;
    }

    pub(super) fn seat_commander(&mut self, commander: SeatedCommander) {
        let occupant = &mut self.occupant;
        occupant.policy.use_versions(commander.link.versions());
        occupant.inbox = commander.link.inbox().clone();
        occupant.agent.arrive(commander.is_ready, commander.seen_at);
        occupant.commander = Some(Box::new(commander));
    }

    /// Returns the seat's commander to the lobby, if it is still here.
    pub fn release_commander(&mut self, departure: Departure) {
        if let Some(commander) = self.occupant.commander.take() {
            self.occupant.inbox = AgentInbox::default();
            commander.link.release(departure);
        }
    }

    pub fn seat(&self) -> Seat {
        self.seat
    }

    pub fn controller(&self) -> Controller {
        self.controller
    }

    pub fn mandate(&self) -> &Mandate {
        &self.mandate
    }

    pub fn scopes(&self) -> &[Scope] {
        &self.scopes
    }

    pub fn occupant_number(&self) -> u64 {
        self.occupant_number
    }

    pub fn assignment(&self) -> Option<&Assignment> {
        self.occupant.assignment.as_deref()
    }

    pub fn owner(&self) -> Option<&str> {
        self.assignment()
            .map(|assignment| assignment.owner.as_str())
    }

    /// The id of the commander that it was assigned to, even after that has left.
    pub fn commander_id(&self) -> Option<&str> {
        self.assignment()?.commander.as_deref()
    }

    /// While its commander is here.
    pub fn commander_link(&self) -> Option<&Arc<dyn CommanderLink>> {
        self.occupant
            .commander
            .as_ref()
            .map(|commander| &commander.link)
    }

    pub fn policy(&self) -> &SeatPolicy {
        &self.occupant.policy
    }

    pub fn policy_mut(&mut self) -> &mut SeatPolicy {
        &mut self.occupant.policy
    }

    pub fn inbox(&self) -> &AgentInbox {
        &self.occupant.inbox
    }

    pub fn agent(&self) -> &AgentState {
        &self.occupant.agent
    }

    pub fn agent_mut(&mut self) -> &mut AgentState {
        &mut self.occupant.agent
    }

    pub fn bot_mut(&mut self) -> &mut Bot {
        &mut self.bot
    }

    /// For what the game has been told.
    pub fn set_driver(&mut self, controller: Controller, mandate: Mandate) {
        self.controller = controller;
        self.mandate = mandate;
    }

    pub fn set_scopes(&mut self, scopes: Vec<Scope>) {
        if !scopes.contains(&Scope::Act) {
            self.occupant.plan = None;
        }
        self.scopes = scopes;
    }

    pub fn human_has_joined(&self) -> bool {
        self.occupant.human_has_joined
    }

    pub fn set_human_joined(&mut self, has_joined: bool) {
        self.occupant.human_has_joined = has_joined;
    }

    pub fn human_is_ready(&self) -> bool {
        self.occupant.human_is_ready
    }

    pub fn set_human_ready(&mut self, is_ready: bool) {
        self.occupant.human_is_ready = is_ready;
    }

    /// The owner who plays it by hand.
    pub(super) fn human_holder(&self) -> Option<&str> {
        let assignment = self.assignment()?;
        (assignment.kind == Controller::Human || assignment.owner_control)
            .then_some(&assignment.owner)
    }

    /// Counted by seat, so that an id says nothing of what other teams do.
    pub fn next_id(&mut self) -> u64 {
        self.ids_issued += 1;
        self.ids_issued
    }

    /// Whose turn on the workers its work takes. A seat without an owner shares its team's.
    pub fn owner_id(&self, match_id: &str) -> OwnerId {
        self.owner()
            .map_or_else(|| OwnerId::of((match_id, self.seat.team)), OwnerId::of)
    }

    /// Tells the next policy that is installed from the seat's earlier ones.
    pub fn policy_number(&self) -> u64 {
        self.policy_number
    }

    pub fn install(&mut self, passed: PassedPolicy, seed: u64, owner: OwnerId, tick: u64) {
        self.occupant.policy.install(
            passed,
            Installation {
                number: self.policy_number,
                seed,
                owner,
                tick,
            },
        );
        self.policy_number += 1;
    }

    /// The occupant's own version, if the seat has no policy and should load that.
    pub fn version_to_restore(&self) -> Option<u32> {
        let assigned = match self
            .assignment()
            .and_then(|assignment| assignment.policy.as_ref())
        {
            Some(PolicyChoice::Version(version)) => Some(*version),
            _ => None,
        };
        self.policy().version_to_restore(assigned)
    }

    /// The commander's active version, if the seat should change to it. It keeps a policy that the game chose.
    pub fn version_to_follow(&self) -> Option<u32> {
        let is_chosen = self
            .assignment()
            .is_some_and(|assignment| assignment.policy.is_some());
        self.policy().version_to_follow().filter(|_| !is_chosen)
    }

    pub fn policy_status(&self) -> Option<PolicyStatus> {
        self.policy().status(
            self.inbox().approval(),
            self.player() == Some(Source::Fallback),
        )
    }

    /// Whether its team is to concede, because its policy has failed for good and the game has asked for that.
    pub fn must_forfeit(&self) -> bool {
        self.when_policy_fails == WhenPolicyFails::Forfeit
            && self.controller == Controller::Policy
            && self.policy().failure().is_some()
            && !self.policy().is_trying_again()
    }

    /// An agent is present for a while after a call, and while its plan is pending.
    pub(super) fn agent_is_around(&self, clock: &Clock) -> bool {
        self.agent().has_called_lately(clock) || self.occupant.plan.is_some()
    }

    /// The agent has lost its right to the seat.
    pub fn dismiss_agent(&mut self) {
        self.occupant.plan = None;
        self.occupant.agent.dismiss();
    }

    /// Whether a new token is for the agent that the seat had when its match was saved. It is so only once.
    pub fn take_resumed_agent(&mut self) -> bool {
        std::mem::take(&mut self.occupant.is_resumed) && self.occupant.commander.is_none()
    }

    pub fn spend_say(&mut self, now: Millis) -> Result<(), Error> {
        self.say_limit.spend(now)
    }

    /// Only the agent reads its owner's messages.
    pub fn take_messages(&self, reader: Principal) -> Vec<OwnerMessage> {
        if reader.is_agent() {
            self.inbox().take_messages()
        } else {
            Vec::new()
        }
    }

    pub fn event_reader(&mut self, reader: Principal) -> &mut EventReader {
        if reader.is_agent() {
            &mut self.occupant.agent_events
        } else {
            &mut self.occupant.owner_events
        }
    }

    /// The next wait still tells how the team went out.
    pub fn keep_last_events<G: Game>(&mut self, guard: &mut Guard<G>) {
        self.occupant
            .agent_events
            .keep_last_events(guard, self.seat);
        self.occupant
            .owner_events
            .keep_last_events(guard, self.seat);
    }

    pub fn observe<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        reader: Principal,
        since: u64,
        detail: &[usize],
    ) -> Result<Observed, Error> {
        let observation = match &self.frozen {
            Some(frozen) => frozen.as_ref().clone()?,
            None => guard.observe(self.seat, since, detail)?,
        };
        let seat = self.seat;
        self.event_reader(reader).skip(guard, seat);
        if reader.is_agent() {
            self.occupant
                .agent
                .see_signals(guard.signal_version(self.seat));
        }
        Ok(Observed {
            observation,
            messages: self.take_messages(reader),
        })
    }

    /// Keeps what it sees now, since a team that is out must not watch the others.
    pub fn freeze<G: Game>(&mut self, guard: &mut Guard<G>) {
        self.frozen = Some(Box::new(guard.observe_by_default(self.seat)));
    }

    pub fn is_frozen(&self) -> bool {
        self.frozen.is_some()
    }

    /// Drops the plan and frees the policy's instance.
    pub fn stop(&mut self) {
        self.occupant.turn = None;
        self.occupant.plan = None;
        if let Some(runner) = self.occupant.policy.runner_mut() {
            runner.retire();
        }
    }

    /// Fixes for this round whether the agent is present.
    pub fn begin_round(&mut self, has_agent: bool) {
        self.had_agent = has_agent;
    }

    /// Whether its agent or its owner is there to play this round.
    pub fn is_played_by_hand(&self) -> bool {
        match self.mover() {
            Some(mover) => mover == Mover::ByHand,
            None => self.had_agent || self.controller == Controller::Human,
        }
    }

    /// Who plays this seat in a round, besides its agent and owner.
    pub fn player(&self) -> Option<Source> {
        match self.mover() {
            Some(Mover::Policy) => return Some(Source::Policy),
            Some(Mover::Bot(source)) => return Some(source),
            Some(_) => return None,
            None => {}
        }
        let policy = self.policy().can_play().then_some(Source::Policy);
        match (self.controller, self.mandate.when_absent()) {
            (Controller::Human | Controller::None, _) => None,
            (Controller::Bot, _) => Some(Source::Bot),
            (Controller::Policy, _) => {
                policy.or(self.bot_replaces_policy().then_some(Source::Fallback))
            }
            (Controller::Agent, _) if self.had_agent => policy,
            // A match that plays on although its seat may pause it has run out of pause.
            (Controller::Agent, WhenAbsent::Policy | WhenAbsent::Pause) => {
                policy.or(Some(Source::Fallback))
            }
            (Controller::Agent, WhenAbsent::Bot) => Some(Source::Fallback),
            (Controller::Agent, WhenAbsent::Hold) => None,
        }
    }

    fn bot_replaces_policy(&self) -> bool {
        self.when_policy_fails == WhenPolicyFails::Bot && self.policy().failure().is_some()
    }

    pub fn policy_plays(&self) -> bool {
        self.player() == Some(Source::Policy)
    }

    /// It is called at a round, since a game may deploy first and change the controller afterwards.
    pub fn warn_of_unused_policy<G: Game>(&mut self, guard: &mut Guard<G>) {
        let is_new = self.occupant.policy.take_newly_deployed();
        if is_new && !matches!(self.controller, Controller::Policy | Controller::Agent) {
            let named = self.seat.with_names(guard.manifest());
            guard.events().warn_once(Warning::PolicyUnused, || {
                let (team, role, controller) = (named.team.as_str(), named.role.as_str(), self.controller.as_str());
                format!("the policy deployed to {team} {role} does not run, since the seat's controller is {controller}; make it policy or agent")
            });
        }
    }

    pub fn set_plan(&mut self, plan: Option<PendingSequence>) {
        self.occupant.plan = plan.map(Box::new);
    }

    /// Drops the plan if its author's token has ended, or if the seat has seen an event that cancels it.
    pub fn drop_cancelled_plan<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        is_valid: impl Fn(Principal) -> bool,
    ) {
        self.occupant
            .plan
            .take_if(|plan| !is_valid(plan.author()) || plan.is_cancelled(guard, self.seat));
    }

    pub fn has_due_step(&self, tick: u64) -> bool {
        self.occupant
            .plan
            .as_ref()
            .is_some_and(|plan| plan.has_due(tick))
    }

    /// The plan's next step, if it is due.
    pub fn take_due_step(&mut self, tick: u64) -> Option<IntentBatch> {
        let due = self.occupant.plan.as_mut()?.take_due(tick);
        self.occupant.plan.take_if(|plan| plan.is_finished());
        due
    }

    /// After a restore, nothing may ask the game for the events since a tick that has not come.
    pub fn go_back_to(&mut self, tick: u64) {
        self.bot.go_back_to(tick);
        self.occupant.turn = None;
        self.occupant.agent_events.go_back_to(tick);
        self.occupant.owner_events.go_back_to(tick);
        if let Some(runner) = self.occupant.policy.runner_mut() {
            runner.go_back_to(tick);
        }
        if let Some(plan) = &mut self.occupant.plan {
            plan.go_back_to(tick);
        }
    }
}
