//! What the host knows of each seat, and who plays it in a round.

use super::bucket::Bucket;
use super::config::{Assignment, BotSeat};
use super::counting::RoundsPlayed;
use super::deploy::Blame;
use super::desk::Desk;
use super::holds::Pause;
use super::keeper::Seated;
use super::mandate::{Mandate, Scope, Settings, WhenAbsent};
use super::policies::{Policies, policy_status};
use super::runner::Runner;
use super::seeds::policy_seed;
use super::sequence::Sequence;
use super::waits::Told;
use super::{Controller, Error, Game, Match, Millis, Seat, Source, WhenPolicyFails};
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::object;
use crate::process::OwnerId;

/// How long an agent counts as present after a call.
pub(crate) const PRESENCE_MS: Millis = 30_000.0;

pub(super) struct SeatState {
    pub seat: Seat,
    pub controller: Controller,
    pub mandate: Mandate,
    pub scopes: Vec<Scope>,
    pub bot: BotSeat,
    pub when_policy_fails: WhenPolicyFails,
    /// It rises with each policy that is installed, and with each new occupant.
    pub seeds_used: u64,
    /// If the seat has a bot: its previous round, or its creation.
    pub bot_since_tick: Option<u64>,
    /// Whether the agent was present when the round began.
    pub present: bool,
    pub pause: Pause,
    pub owner_bucket: Bucket,
    pub agent_bucket: Bucket,
    pub say_bucket: Bucket,
    /// A tick, and the intents that a streaming agent has sent in it.
    pub streamed_intents: (u64, u32),
    /// Once the team is out: what it last saw.
    pub frozen: Option<Result<Tape, Error>>,
    ids_issued: u64,
    pub occupant: Occupant,
}

/// Everything that leaves with a seat's occupant.
#[derive(Default)]
pub(super) struct Occupant {
    pub assignment: Option<Assignment>,
    pub policy: Option<Runner>,
    pub policies: Policies,
    pub desk: Desk,
    /// While its commander is here.
    pub seated: Option<Seated>,
    /// Its result has been counted.
    pub has_parted: bool,
    pub rounds: RoundsPlayed,
    pub told: Told,
    pub sequence: Option<Sequence>,
    pub agent_seen_at: Option<Millis>,
    pub agent_ready: bool,
    pub human_ready: bool,
    pub human_joined: bool,
    pub signals_seen: u64,
}

impl SeatState {
    pub fn new(
        bot: BotSeat,
        controller: Controller,
        settings: Settings,
        manifest: &Manifest,
    ) -> Self {
        let intents = Bucket::full(
            manifest.control.intents.per_second,
            manifest.control.intents.burst,
        );
        Self {
            seat: bot.seat,
            controller,
            mandate: settings.mandate,
            scopes: settings.scopes,
            bot,
            when_policy_fails: WhenPolicyFails::default(),
            seeds_used: 0,
            bot_since_tick: None,
            present: false,
            pause: Pause::Armed,
            owner_bucket: intents.clone(),
            agent_bucket: intents,
            say_bucket: super::chat::say_bucket(),
            streamed_intents: (0, 0),
            ids_issued: 0,
            frozen: None,
            occupant: Occupant::default(),
        }
    }

    /// Counted by seat, so that an id says nothing of what other teams do.
    pub fn next_id(&mut self) -> u64 {
        self.ids_issued += 1;
        self.ids_issued
    }

    pub fn owner(&self) -> Option<&str> {
        self.occupant
            .assignment
            .as_ref()
            .map(|assignment| assignment.owner.as_str())
    }

    pub fn commander(&self) -> Option<&str> {
        self.occupant.assignment.as_ref()?.commander.as_deref()
    }

    /// If the seat should have a policy and has none that can play, whose fault that is.
    pub fn policy_failure(&self) -> Option<Blame> {
        match &self.occupant.policy {
            Some(runner) => runner.is_spent().then_some(Blame::Policy),
            None => self.occupant.policies.activation_failure,
        }
    }

    /// Who plays this seat in a round, besides its agent and owner.
    pub fn player(&self) -> Option<Source> {
        let policy = self
            .occupant
            .policy
            .as_ref()
            .filter(|runner| !runner.is_spent())
            .map(|_| Source::Policy);
        let bot_takes_over =
            self.when_policy_fails == WhenPolicyFails::Bot && self.policy_failure().is_some();
        match (self.controller, self.mandate.when_absent) {
            (Controller::Human | Controller::None, _) => None,
            (Controller::Bot, _) => Some(Source::Bot),
            (Controller::Policy, _) => policy.or(bot_takes_over.then_some(Source::Fallback)),
            (Controller::Agent, _) if self.present => policy,
            // A match that plays on although its seat may pause it has run out of pause.
            (Controller::Agent, WhenAbsent::Policy | WhenAbsent::Pause) => {
                policy.or(Some(Source::Fallback))
            }
            (Controller::Agent, WhenAbsent::Bot) => Some(Source::Fallback),
            (Controller::Agent, WhenAbsent::Hold) => None,
        }
    }

    pub fn policy_plays(&self) -> bool {
        self.player() == Some(Source::Policy)
    }
}

impl<G: Game> Match<G> {
    /// An agent is present during a call, for a while after one, and while its sequence is pending.
    pub(super) fn agent_is_present(&self, place: usize) -> bool {
        let occupant = &self.seats[place].occupant;
        occupant
            .agent_seen_at
            .is_some_and(|seen| self.host.clock.now() - seen < PRESENCE_MS)
            || occupant.sequence.is_some()
            || self.requests.has_agent_call(place)
    }

    /// The roles of the seat's team that its owner holds as a human; if it is not so held, just its own.
    pub(super) fn owner_roles(&self, place: usize) -> Vec<usize> {
        let holder = |state: &'_ SeatState| {
            let assignment = state.occupant.assignment.as_ref();
            assignment
                .filter(|held| held.kind == Controller::Human || held.owner_control)
                .map(|held| held.owner.clone())
        };
        let (seat, owner) = (self.seats[place].seat, holder(&self.seats[place]));
        let held = |state: &&SeatState| {
            state.seat == seat
                || (state.seat.team == seat.team && owner.is_some() && holder(state) == owner)
        };
        self.seats
            .iter()
            .filter(held)
            .map(|state| state.seat.role)
            .collect()
    }

    /// Whose turn on the workers the seat's work takes. A seat without an owner shares its team's.
    pub(super) fn owner_id(&self, place: usize) -> OwnerId {
        let state = &self.seats[place];
        state
            .owner()
            .map_or_else(|| OwnerId::of((&self.id, state.seat.team)), OwnerId::of)
    }

    /// What the seat's next policy starts its random numbers from. Practice has no secrets, and one policy.
    pub(super) fn policy_seed(&self, place: usize) -> u64 {
        if self.is_practice {
            return self.sides.seed;
        }
        let (
            SeatState {
                seat, seeds_used, ..
            },
            manifest,
        ) = (&self.seats[place], self.manifest());
        policy_seed(
            self.sides.seed,
            &manifest.teams[seat.team],
            &manifest.roles[seat.role],
            *seeds_used,
        )
    }

    pub(super) fn seat_row(&self, place: usize) -> Tape {
        let state = &self.seats[place];
        let row = object! {
            "controller" => state.controller,
            "mandate" => state.mandate.tape,
            "scopes" => state.scopes,
            "agentActive" => self.agent_is_present(place),
            "policyVersion" => state.occupant.policy.as_ref().map(|runner| runner.stats.version),
            "poolPolicy" => state.occupant.policies.drafted,
            "commander" => state.commander().map(|id| object! { "id" => id }),
            "pause" => state.pause.describe(),
        };
        state.seat.with(&self.guarded.manifest, row)
    }

    /// The stats of the policy of `seat` as they stand, even while a saved one is loading.
    pub fn status_of_policy(&self, seat: Seat) -> Result<Tape, Error> {
        Ok(self.policy_status(self.place_of(seat)?))
    }

    pub(super) fn policy_status(&self, place: usize) -> Tape {
        let Occupant {
            policy,
            desk,
            policies,
            ..
        } = &self.seats[place].occupant;
        let bot_plays = self.seats[place].player() == Some(Source::Fallback);
        let stats = policy.as_ref().map(|runner| {
            let added =
                object! { "replacedByBot" => (runner.is_spent() && bot_plays).then_some(true) };
            Tape::overlay(Tape::of(&runner.stats).root(), added.root())
        });
        policy_status(stats, desk.approval(), policies.error, &*policies.shelf)
    }
}
