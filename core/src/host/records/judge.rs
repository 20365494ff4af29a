//! Follows who plays each round, and judges each occupant's result when it leaves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::incident::{Incident, Uncounted, UncountedReason};
use super::owners::{Owners, SavedOwners};
use crate::control::deploy::Blame;
use crate::host::outcomes::Outcomes;
use crate::host::policy::Runner;
use crate::host::save_file::damaged_save;
use crate::host::seats::{SeatState, Seats};
use crate::manifest::Manifest;
use crate::model::{Controller, Error, Outcome, Source};

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Extent {
    first_tick: u64,
    rounds: u64,
}

/// Who has played the rounds of a seat's occupant.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct RoundsPlayed {
    all: u64,
    by_itself: u64,
    /// By the built-in bot, or a policy from the pool.
    by_others: u64,
    /// Since the pool entry that plays now was drafted.
    by_draft: u64,
    /// The seat has had another controller than the one that it was assigned with.
    was_switched: bool,
    /// Somebody has acted for it: a bot, its agent or owner, or a policy in a call that the host did not stop.
    has_played: bool,
    was_judged: bool,
}

/// Whose records an occupant's result goes on.
#[derive(Clone, Copy, Default)]
pub(crate) struct ResultVerdict {
    /// `None` if its team still plays.
    pub outcome: Option<Outcome>,
    pub counts_for_commander: bool,
    pub counts_for_draft: bool,
}

pub(crate) struct Records {
    owners: Owners,
    /// By place.
    rounds: Vec<RoundsPlayed>,
    /// By place.
    incidents: BTreeMap<(usize, Incident), Extent>,
    /// The places whose commanders did not earn their results, each with the tick.
    mostly_bot: BTreeMap<usize, u64>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SavedRecords {
    owners: SavedOwners,
    rounds: Vec<RoundsPlayed>,
    incidents: Vec<((usize, Incident), Extent)>,
    mostly_bot: BTreeMap<usize, u64>,
}

impl Records {
    pub fn new(seats: &Seats) -> Self {
        Self {
            owners: Owners::default(),
            rounds: vec![RoundsPlayed::default(); seats.places().len()],
            incidents: BTreeMap::new(),
            mostly_bot: BTreeMap::new(),
        }
    }

    pub fn save(&self, manifest: &Manifest) -> SavedRecords {
        SavedRecords {
            owners: self.owners.save(manifest),
            rounds: self.rounds.clone(),
            incidents: self.incidents.clone().into_iter().collect(),
            mostly_bot: self.mostly_bot.clone(),
        }
    }

    pub fn from_saved(
        saved: SavedRecords,
        manifest: &Manifest,
        seats: &Seats,
    ) -> Result<Self, Error> {
        let mut places = saved
            .incidents
            .iter()
            .map(|((place, _), _)| place)
            .chain(saved.mostly_bot.keys());
        if saved.rounds.len() != seats.places().len()
            || !places.all(|place| seats.places().contains(place))
        {
            return Err(damaged_save("its records are of other seats"));
        }
        Ok(Self {
            owners: Owners::from_saved(saved.owners, manifest)?,
            rounds: saved.rounds,
            incidents: saved.incidents.into_iter().collect(),
            mostly_bot: saved.mostly_bot,
        })
    }

    pub fn owners(&self) -> &Owners {
        &self.owners
    }

    pub fn note_new_occupant(&mut self, place: usize, state: &SeatState) {
        self.rounds[place] = RoundsPlayed::default();
        if let Some(owner) = state.owner() {
            self.owners.note_holder(owner, state.seat().team);
        }
    }

    /// For a seat that has a new controller. `group` stands for its team's alliance.
    pub fn note_controller(&mut self, state: &SeatState, group: usize) {
        let owner_plays = matches!(
            state.controller(),
            Controller::Human | Controller::Agent | Controller::Policy
        );
        if let Some(owner) = state.owner().filter(|_| owner_plays) {
            self.owners.note_player(owner, group);
        }
    }

    pub fn note_new_draft(&mut self, place: usize) {
        self.rounds[place].by_draft = 0;
    }

    pub fn note_incident(&mut self, place: usize, incident: Incident, tick: u64) {
        let first = Extent {
            first_tick: tick,
            rounds: 0,
        };
        self.incidents
            .entry((place, incident))
            .or_insert(first)
            .rounds += 1;
    }

    /// Takes note of who plays the seat in the round that begins.
    pub fn note_round(&mut self, place: usize, state: &SeatState, tick: u64) {
        let is_drafted = state.policy().drafted().is_some();
        let rounds = &mut self.rounds[place];
        rounds.all += 1;
        if is_drafted {
            rounds.by_draft += 1;
        }
        if state
            .assignment()
            .is_some_and(|assigned| assigned.kind != state.controller())
        {
            rounds.was_switched = true;
        }
        match state.player() {
            Some(Source::Policy) if !is_drafted => rounds.by_itself += 1,
            Some(_) => rounds.by_others += 1,
            None if state.is_played_by_hand() => rounds.by_itself += 1,
            None => {}
        }
        let has_own_call = state.policy().stats().is_some_and(|stats| stats.calls > 0);
        if has_own_call || rounds.by_others > 0 || state.is_played_by_hand() {
            rounds.has_played = true;
        }
        // An entrant that has played could provoke this once it sees that it will lose.
        if !rounds.has_played
            && state
                .policy()
                .runner()
                .is_some_and(Runner::is_spent_by_host)
        {
            self.note_incident(place, Incident::FaultInRound, tick);
        }
        self.note_policy_failure(place, state, tick);
    }

    /// Takes note of what it means for the records if the seat has to do without its policy now.
    pub fn note_policy_failure(&mut self, place: usize, state: &SeatState, tick: u64) {
        let Some(blame) = state.policy().failure() else {
            return;
        };
        let RoundsPlayed {
            by_itself,
            was_switched,
            ..
        } = self.rounds[place];
        // An entrant that has played in some other way did not depend on its saved policy.
        let rests_on_policy = matches!(state.controller(), Controller::Policy | Controller::Agent)
            && !was_switched
            && by_itself == 0;
        match blame {
            Blame::Stale if rests_on_policy => {
                return self.note_incident(place, Incident::StalePolicy, tick);
            }
            Blame::Host if rests_on_policy => {
                self.note_incident(place, Incident::FaultInLoad, tick)
            }
            _ => {}
        }
        if state.player() == Some(Source::Fallback) {
            let is_games_choice = state.controller() == Controller::Policy && !was_switched;
            let incident = if is_games_choice {
                Incident::BotByGamesChoice
            } else {
                Incident::BotByOwnersChoice
            };
            self.note_incident(place, incident, tick);
        }
    }

    /// The incidents that void the match as the teams now stand, each with its place and first tick.
    fn voiding(
        &self,
        seats: &Seats,
        outcomes: &Outcomes,
    ) -> impl Iterator<Item = (usize, u64, Incident)> {
        self.incidents
            .iter()
            .filter_map(|(&(place, incident), extent)| {
                let share = extent.rounds as f64 / self.rounds[place].all.max(1) as f64;
                let voids = incident.voids_match(outcomes.of(seats[place].seat().team), share);
                voids.then_some((place, extent.first_tick, incident))
            })
    }

    /// Whether the commander played most of its rounds itself, over all the roles that it holds.
    fn commander_played_itself(&self, place: usize, seats: &Seats) -> bool {
        let commander = seats[place].commander_id();
        let (mut by_itself, mut by_others) = (0, 0);
        for own in seats
            .places_of_team(place)
            .filter(|own| seats[*own].commander_id() == commander)
        {
            by_itself += self.rounds[own].by_itself;
            by_others += self.rounds[own].by_others;
        }
        by_itself >= by_others
    }

    /// For an occupant that leaves. An occupant's result counts only the first time that this is asked.
    pub fn judge(
        &mut self,
        place: usize,
        seats: &Seats,
        outcomes: &Outcomes,
        tick: u64,
    ) -> ResultVerdict {
        let state = &seats[place];
        let was_judged = std::mem::replace(&mut self.rounds[place].was_judged, true);
        let (has_commander, has_draft) = (
            state.commander_link().is_some(),
            state.policy().drafted().is_some(),
        );
        let outcome = outcomes.of(state.seat().team);
        if was_judged || outcome == Outcome::Running || !(has_commander || has_draft) {
            return ResultVerdict::default();
        }
        let match_counts =
            !self.owners.has_opposed() && self.voiding(seats, outcomes).next().is_none();
        let is_earned = has_commander
            && (outcome == Outcome::Loss || self.commander_played_itself(place, seats));
        if has_commander && !is_earned {
            self.mostly_bot.entry(place).or_insert(tick);
        }
        // An owner could otherwise hand a pool entry a lost match at the last moment.
        let RoundsPlayed { all, by_draft, .. } = self.rounds[place];
        let draft_played = has_draft && state.policy().runner().is_some() && 2 * by_draft >= all;
        ResultVerdict {
            outcome: Some(outcome),
            counts_for_commander: match_counts && is_earned,
            counts_for_draft: match_counts && draft_played,
        }
    }

    /// All that keeps a result off a record, in seat order.
    pub fn uncounted(
        &self,
        manifest: &Manifest,
        seats: &Seats,
        outcomes: &Outcomes,
    ) -> Vec<Uncounted> {
        let row = |place: usize, tick, reason| Uncounted {
            seat: seats[place].seat().with_names(manifest),
            tick,
            reason,
        };
        let mut rows: Vec<_> = self
            .voiding(seats, outcomes)
            .map(|(place, tick, incident)| row(place, tick, incident.reason()))
            .collect();
        rows.extend(
            self.mostly_bot
                .iter()
                .map(|(place, tick)| row(*place, *tick, UncountedReason::MostlyBot)),
        );
        rows.sort_by_key(|row| row.seat.seat());
        rows
    }
}
