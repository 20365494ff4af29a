//! Decides whether a result goes on a record. It does only if the entrants played the match themselves.
//!
//! Whatever voids a match is also a way out of a loss. So the more easily a player can bring an incident
//! about, the more it takes for that to void the match.

use std::collections::BTreeMap;

use super::deploy::Blame;
use super::runner::Runner;
use super::{Controller, Game, Match, Outcome, Source};
use crate::data::Tape;
use crate::object;

/// Something that kept an entrant from playing its seat.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Incident {
    /// The bot took over from a failed policy, because the game had asked for that.
    BotByGamesChoice,
    /// The bot played after a policy had failed, because of a mandate or a controller that the owner set.
    BotByOwnersChoice,
    /// The seat's saved policy was written for the game as it used to be.
    StalePolicy,
    /// The host or its store could not load the seat's policy.
    FaultInLoad,
    /// The game's observation failed, or the host stopped the policy's code. A player may be able to provoke either.
    FaultInRound,
    /// A commander did not lose, but had left most of its rounds to the bot or to a policy from the pool.
    MostlyBot,
}

impl Incident {
    fn reason(self) -> &'static str {
        match self {
            Self::BotByGamesChoice | Self::BotByOwnersChoice => "bot_after_failure",
            Self::StalePolicy => "stale_policy",
            Self::FaultInLoad | Self::FaultInRound => "host_fault",
            Self::MostlyBot => "mostly_bot",
        }
    }

    /// Whether the match counts for nobody. The incident took `share` of a seat's rounds, and its team stands at `outcome`.
    fn voids_match(self, outcome: Outcome, share: f64) -> bool {
        let has_not_won = matches!(outcome, Outcome::Loss | Outcome::Draw);
        match self {
            Self::BotByGamesChoice | Self::StalePolicy => true,
            Self::BotByOwnersChoice => matches!(outcome, Outcome::Win | Outcome::Draw),
            Self::FaultInLoad => has_not_won && share >= 0.1,
            Self::FaultInRound => has_not_won && share > 0.5,
            Self::MostlyBot => false,
        }
    }
}

#[derive(Clone, Copy)]
struct Extent {
    first_tick: u64,
    rounds: u64,
}

/// By the seat's place.
#[derive(Default)]
pub(super) struct Incidents(BTreeMap<(usize, Incident), Extent>);

/// Who has played the rounds of a seat's occupant.
#[derive(Clone, Copy, Default)]
pub(super) struct RoundsPlayed {
    all: u64,
    by_itself: u64,
    /// By the built-in bot, or a policy from the pool.
    by_others: u64,
    /// Since the pool entry that plays now was drafted.
    by_draft: u64,
    /// The seat has had another controller than the one that it was assigned with.
    was_switched: bool,
}

impl RoundsPlayed {
    pub fn note_new_draft(&mut self) {
        self.by_draft = 0;
    }

    /// Whether the result is the drafted entry's. An owner could otherwise hand it a lost match at the last moment.
    pub fn is_mostly_draft(&self) -> bool {
        2 * self.by_draft >= self.all
    }
}

impl<G: Game> Match<G> {
    pub(super) fn note_incident(&mut self, place: usize, incident: Incident) {
        let first = Extent {
            first_tick: self.tick,
            rounds: 0,
        };
        self.incidents
            .0
            .entry((place, incident))
            .or_insert(first)
            .rounds += 1;
    }

    /// Takes note of who plays the seat in the round that begins.
    pub(super) fn note_round(&mut self, place: usize) {
        let state = &mut self.seats[place];
        let (player, is_drafted) = (state.player(), state.occupant.policies.drafted.is_some());
        let is_played_by_hand = state.present || state.controller == Controller::Human;
        let rounds = &mut state.occupant.rounds;
        rounds.all += 1;
        rounds.by_draft += u64::from(is_drafted);
        rounds.was_switched |= state
            .occupant
            .assignment
            .as_ref()
            .is_some_and(|assigned| assigned.kind != state.controller);
        match player {
            Some(Source::Policy) if !is_drafted => rounds.by_itself += 1,
            Some(_) => rounds.by_others += 1,
            None => rounds.by_itself += u64::from(is_played_by_hand),
        }
        // A policy that has played could provoke its end once it sees that it will lose.
        if state
            .occupant
            .policy
            .as_ref()
            .is_some_and(Runner::never_got_to_play)
        {
            self.note_incident(place, Incident::FaultInRound);
        }
        self.note_policy_failure(place);
    }

    /// Takes note of what it means for the records if the seat has to do without its policy now.
    pub(super) fn note_policy_failure(&mut self, place: usize) {
        let state = &self.seats[place];
        let Some(blame) = state.policy_failure() else {
            return;
        };
        let RoundsPlayed {
            by_itself,
            was_switched,
            ..
        } = state.occupant.rounds;
        // An entrant that has played in some other way did not depend on its saved policy.
        let rests_on_policy = matches!(state.controller, Controller::Policy | Controller::Agent)
            && !was_switched
            && by_itself == 0;
        let stand_in = match (state.player(), state.controller) {
            (Some(Source::Fallback), Controller::Policy) if !was_switched => {
                Some(Incident::BotByGamesChoice)
            }
            (Some(Source::Fallback), _) => Some(Incident::BotByOwnersChoice),
            _ => None,
        };
        match blame {
            Blame::Stale if rests_on_policy => {
                return self.note_incident(place, Incident::StalePolicy);
            }
            Blame::Host if rests_on_policy => self.note_incident(place, Incident::FaultInLoad),
            _ => {}
        }
        if let Some(incident) = stand_in {
            self.note_incident(place, incident);
        }
    }

    fn voids_match(&self, place: usize, incident: Incident, extent: Extent) -> bool {
        let state = &self.seats[place];
        let share = extent.rounds as f64 / state.occupant.rounds.all.max(1) as f64;
        incident.voids_match(self.outcomes.of(state.seat.team), share)
    }

    /// Whether final outcomes go on the records, as things stand.
    pub(super) fn match_counts(&self) -> bool {
        let mut incidents = self.incidents.0.iter();
        !self.owners.has_opposed()
            && !incidents
                .any(|((place, incident), extent)| self.voids_match(*place, *incident, *extent))
    }

    /// Whether the seat's commander has earned its final `outcome`, over all the roles that it holds.
    pub(super) fn commander_earned(&mut self, place: usize, outcome: Outcome) -> bool {
        let commander = self.seats[place].commander();
        let first = place - self.seats[place].seat.role;
        let (mut by_itself, mut by_others) = (0, 0);
        for state in self.seats[first..first + self.manifest().roles.len()]
            .iter()
            .filter(|state| state.commander() == commander)
        {
            by_itself += state.occupant.rounds.by_itself;
            by_others += state.occupant.rounds.by_others;
        }
        let has_earned = outcome == Outcome::Loss || by_itself >= by_others;
        if !has_earned {
            self.note_incident(place, Incident::MostlyBot);
        }
        has_earned
    }

    /// `{team, role, tick, reason}` for each incident that keeps a result off a record.
    pub(super) fn uncounted(&self) -> Vec<Tape> {
        let mut rows = Vec::new();
        for ((place, incident), extent) in &self.incidents.0 {
            if *incident == Incident::MostlyBot || self.voids_match(*place, *incident, *extent) {
                let members =
                    object! { "tick" => extent.first_tick, "reason" => incident.reason() };
                rows.push(self.seats[*place].seat.with(self.manifest(), members));
            }
        }
        rows
    }
}
