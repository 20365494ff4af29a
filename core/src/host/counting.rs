//! Decides whether a result goes on a record. It does only if the entrants played the match themselves.

use std::collections::BTreeMap;

use super::deploy::Blame;
use super::{Controller, Game, Match, Outcome, Seat, Source};
use crate::data::Tape;
use crate::object;

/// Something that kept an entrant from playing its seat.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Incident {
    /// The bot took over from a failed policy, because the game had asked for that.
    BotForPolicy,
    /// The bot played for an absent agent whose policy had failed.
    BotForAgent,
    /// The seat's saved policy was written for the game as it used to be.
    StalePolicy,
    /// The seat's policy missed a round through a fault of the host, the store or the game.
    HostFault,
    /// A commander did not lose, but its owner had left most of its rounds to the bot.
    MostlyBot,
}

impl Incident {
    fn reason(self) -> &'static str {
        match self {
            Self::BotForPolicy | Self::BotForAgent => "bot_after_failure",
            Self::StalePolicy => "stale_policy",
            Self::HostFault => "host_fault",
            Self::MostlyBot => "mostly_bot",
        }
    }

    /// Whether the match counts for nobody, when the team that it happened to stands at `outcome`.
    fn voids_match(self, outcome: Outcome) -> bool {
        match self {
            Self::BotForPolicy | Self::StalePolicy => true,
            // An agent can bring this about whenever it likes, so it must not be a way out of a loss.
            Self::BotForAgent => outcome != Outcome::Loss,
            // It decided nothing if the team came through all the same.
            Self::HostFault => matches!(outcome, Outcome::Loss | Outcome::Draw),
            Self::MostlyBot => false,
        }
    }
}

/// The tick at which each incident first happened to each seat.
#[derive(Default)]
pub(super) struct Incidents(BTreeMap<(Seat, Incident), u64>);

/// Who has played the rounds of a seat's occupant.
#[derive(Clone, Copy, Default)]
pub(super) struct RoundsPlayed {
    by_itself: u64,
    by_bot: u64,
}

impl<G: Game> Match<G> {
    pub(super) fn note_incident(&mut self, place: usize, incident: Incident) {
        self.incidents.0.entry((self.seats[place].seat, incident)).or_insert(self.tick);
    }

    /// Takes note of who plays the seat in the round that begins.
    pub(super) fn note_round(&mut self, place: usize) {
        let state = &mut self.seats[place];
        match state.player() {
            Some(Source::Bot | Source::Fallback) => state.occupant.rounds.by_bot += 1,
            Some(_) => state.occupant.rounds.by_itself += 1,
            None if state.present || state.controller == Controller::Human => {
                state.occupant.rounds.by_itself += 1
            }
            None => {}
        }
        self.note_policy_failure(place);
    }

    /// Takes note of what it means for the records if the seat has to do without its policy now.
    pub(super) fn note_policy_failure(&mut self, place: usize) {
        let state = &self.seats[place];
        let Some(blame) = state.policy_failure() else { return };
        let bot_plays = state.player() == Some(Source::Fallback);
        let rests_on_policy = match state.controller {
            Controller::Policy => true,
            // An agent that has been there could have deployed again.
            Controller::Agent => state.occupant.rounds.by_itself == 0,
            _ => false,
        };
        match blame {
            Blame::Stale if rests_on_policy => return self.note_incident(place, Incident::StalePolicy),
            Blame::Host if rests_on_policy => self.note_incident(place, Incident::HostFault),
            _ => {}
        }
        if bot_plays {
            let is_agents = self.seats[place].controller == Controller::Agent;
            self.note_incident(place, if is_agents { Incident::BotForAgent } else { Incident::BotForPolicy });
        }
    }

    /// Whether the seat's final `outcome` goes on the record of its commander or its pool entry.
    pub(super) fn result_counts(&mut self, place: usize, outcome: Outcome) -> bool {
        if outcome != Outcome::Loss && self.is_mostly_bot(place) {
            self.note_incident(place, Incident::MostlyBot);
            return false;
        }
        let voids = |(seat, incident): &(Seat, Incident)| incident.voids_match(self.outcomes.of(seat.team));
        !self.owners.has_opposed() && !self.incidents.0.keys().any(voids)
    }

    /// Over all the roles that the seat's commander holds.
    fn is_mostly_bot(&self, place: usize) -> bool {
        let Some(commander) = self.seats[place].commander() else { return false };
        let first = place - self.seats[place].seat.role;
        let team = &self.seats[first..first + self.manifest().roles.len()];
        let rounds = || {
            team.iter()
                .filter(|state| state.commander() == Some(commander))
                .map(|state| state.occupant.rounds)
        };
        rounds().map(|rounds| rounds.by_bot).sum::<u64>() > rounds().map(|rounds| rounds.by_itself).sum()
    }

    /// `{team, role, tick, reason}` for each incident that keeps a result off a record.
    pub(super) fn uncounted(&self) -> Vec<Tape> {
        let mut rows = Vec::new();
        for ((seat, incident), tick) in &self.incidents.0 {
            if *incident == Incident::MostlyBot || incident.voids_match(self.outcomes.of(seat.team)) {
                rows.push(
                    seat.with(self.manifest(), object! { "tick" => tick, "reason" => incident.reason() }),
                );
            }
        }
        rows
    }
}
