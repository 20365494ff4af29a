//! All the seats of a match, by their places.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use super::commander::SeatedCommander;
use super::seat::SeatState;
use super::turn::Mover;
use crate::control::mail::CommanderLink;
use crate::control::settings::SeatSettings;
use crate::host::calls::OpenCalls;
use crate::host::setup::{Assignment, BotSeat, MatchConfig, Sides};
use crate::manifest::{Manifest, TurnMode};
use crate::model::{Clock, Controller, Error, ErrorCode, Seat};

pub(crate) struct Seats {
    /// In seat order. A seat's position here is its place.
    all: Vec<SeatState>,
    roles: usize,
    turn_mode: Option<TurnMode>,
    clock: Arc<Clock>,
    revision: u64,
}

impl Index<usize> for Seats {
    type Output = SeatState;

    fn index(&self, place: usize) -> &SeatState {
        &self.all[place]
    }
}

impl IndexMut<usize> for Seats {
    fn index_mut(&mut self, place: usize) -> &mut SeatState {
        &mut self.all[place]
    }
}

impl Seats {
    /// Refuses a `config` that names a seat or a level that the match does not have.
    pub fn check_config(
        manifest: &Manifest,
        sides: &Sides,
        config: &MatchConfig,
    ) -> Result<(), Error> {
        let invalid = |reason| Err(ErrorCode::Invalid.because(reason));
        let mut assigned: Vec<Seat> = config
            .assignments
            .iter()
            .map(|assignment| assignment.seat)
            .collect();
        let controlled = config.controllers.iter().map(|(seat, _)| seat);
        let mut named = controlled
            .chain(config.bot_seats.iter().map(|bot| &bot.seat))
            .chain(&assigned);
        if named.any(|seat| sides.place_of(*seat).is_err()) {
            return invalid(
                "a controller, bot or assignment is given for a seat that is not in the match",
            );
        }
        let levels = manifest.opponents.len();
        if config
            .bot_levels
            .iter()
            .any(|(team, level)| sides.position_of(*team).is_err() || *level >= levels)
            || config.bot_seats.iter().any(|bot| bot.level >= levels)
        {
            return invalid(
                "a bot level needs a team of the match and one of the manifest's opponents",
            );
        }
        assigned.sort_unstable();
        assigned.dedup();
        if assigned.len() < config.assignments.len() {
            return invalid("a seat is assigned twice");
        }
        Ok(())
    }

    /// `own_settings` are for the seats that do not take the `defaults`, such as those of commanders.
    pub fn new(
        manifest: &Manifest,
        sides: &Sides,
        config: &MatchConfig,
        defaults: &SeatSettings,
        mut own_settings: BTreeMap<Seat, SeatSettings>,
        clock: &Arc<Clock>,
    ) -> Self {
        // Where the config names something twice, the later one wins.
        let assignments: BTreeMap<Seat, &Assignment> = config
            .assignments
            .iter()
            .map(|given| (given.seat, given))
            .collect();
        let controllers: BTreeMap<Seat, Controller> = config.controllers.iter().copied().collect();
        let levels: BTreeMap<usize, usize> = config.bot_levels.iter().copied().collect();
        let bots: BTreeMap<Seat, &BotSeat> =
            config.bot_seats.iter().map(|bot| (bot.seat, bot)).collect();
        let mut all = Vec::new();
        for seat in sides.seats() {
            let assignment = assignments.get(&seat).map(|&given| given.clone());
            let controller = match &assignment {
                Some(assignment) => assignment.kind,
                None => controllers.get(&seat).copied().unwrap_or(Controller::Bot),
            };
            let settings = own_settings.remove(&seat).unwrap_or_else(|| SeatSettings {
                bot_level: levels
                    .get(&seat.team)
                    .copied()
                    .unwrap_or(defaults.bot_level),
                ..defaults.clone()
            });
            let bot = match bots.get(&seat) {
                Some(&bot) => bot.clone(),
                None => BotSeat {
                    seat,
                    level: settings.bot_level,
                    options: None,
                },
            };
            all.push(SeatState::new(
                bot,
                controller,
                settings,
                assignment,
                config.when_policy_fails,
            ));
        }
        Self::of(all, manifest, clock)
    }

    /// `all` is in seat order.
    pub fn of(all: Vec<SeatState>, manifest: &Manifest, clock: &Arc<Clock>) -> Self {
        Self {
            all,
            roles: manifest.roles.len(),
            turn_mode: manifest.control.turns,
            clock: Arc::clone(clock),
            revision: 0,
        }
    }

    pub fn places(&self) -> Range<usize> {
        0..self.all.len()
    }

    /// The places of the team that `place` belongs to.
    pub fn places_of_team(&self, place: usize) -> Range<usize> {
        let first = place - self[place].seat().role;
        first..first + self.roles
    }

    pub fn iter(&self) -> impl Iterator<Item = &SeatState> {
        self.all.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut SeatState> {
        self.all.iter_mut()
    }

    /// It rises whenever a seat gets another occupant or a commander.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The new occupant inherits nothing, and nobody drives the seat yet.
    pub fn change_occupant(
        &mut self,
        place: usize,
        assignment: Option<Assignment>,
        commander_settings: Option<SeatSettings>,
        defaults: &SeatSettings,
        signal_version: u64,
    ) {
        self.revision += 1;
        self.all[place].change_occupant(assignment, commander_settings, defaults, signal_version);
    }

    pub fn seat_commander(&mut self, place: usize, commander: SeatedCommander) {
        self.revision += 1;
        self.all[place].seat_commander(commander);
    }

    pub fn place_of_commander(&self, link: &Arc<dyn CommanderLink>) -> Option<usize> {
        self.iter().position(|state| {
            state
                .commander_link()
                .is_some_and(|own| Arc::ptr_eq(own, link))
        })
    }

    /// An agent is present during a call, for a while after one, while its plan is pending, and while it
    /// thinks about its move.
    pub fn agent_is_present(&self, place: usize, calls: &OpenCalls) -> bool {
        self[place].agent_is_around(&self.clock)
            || calls.has_agent_call(place)
            || self.agent_is_thinking(place)
    }

    fn agent_is_thinking(&self, place: usize) -> bool {
        let state = &self[place];
        self.turn_mode.is_some_and(|mode| {
            state.agent().has_called()
                && state.mover() == Some(Mover::ByHand)
                && !state.is_out_of_time(mode, self.clock.now())
        })
    }

    /// The roles of the seat's team that its owner plays by hand; if it is not so held, just its own.
    pub fn owner_roles(&self, place: usize) -> Vec<usize> {
        let Some(holder) = self[place].human_holder() else {
            return vec![self[place].seat().role];
        };
        let team = self.places_of_team(place).map(|other| &self[other]);
        team.filter(|state| state.human_holder() == Some(holder))
            .map(|state| state.seat().role)
            .collect()
    }

    pub fn has_seat_outside(&self, owner: &str, team: usize) -> bool {
        self.iter()
            .any(|state| state.seat().team != team && state.owner() == Some(owner))
    }

    /// The owners who could be the one that tells the agents at `places` something. They are of one team.
    pub fn possible_senders(&self, places: &[usize]) -> Vec<&str> {
        let Some(first) = places.first() else {
            return Vec::new();
        };
        // A seat with no owner of its own may be told by any of its team's.
        let is_open = places.iter().any(|place| self[*place].owner().is_none());
        let senders = self
            .places_of_team(*first)
            .filter(|place| is_open || places.contains(place));
        senders.filter_map(|place| self[place].owner()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::principal::{PRESENCE_MS, Principal};
    use crate::model::Source;
    use crate::testing::arena;

    /// Red against blue, with these roles of red assigned.
    fn seats_with(held: &[(&str, Controller)], clock: &Arc<Clock>) -> Seats {
        let manifest = arena();
        let assign = |(role, (owner, kind)): (usize, &(&str, Controller))| {
            Assignment::new(Seat { team: 0, role }, *owner, *kind)
        };
        let config = MatchConfig {
            assignments: held.iter().enumerate().map(assign).collect(),
            ..MatchConfig::default()
        };
        let sides = Sides::new(&manifest, 1, None, vec![0, 1], None).unwrap();
        let defaults = SeatSettings::default_for(&manifest).unwrap();
        Seats::new(
            &manifest,
            &sides,
            &config,
            &defaults,
            BTreeMap::new(),
            clock,
        )
    }

    #[test]
    fn an_owner_speaks_only_for_the_roles_that_they_play_by_hand() {
        let held = [
            ("ann", Controller::Human),
            ("ann", Controller::Agent),
            ("ann", Controller::Human),
        ];
        let seats = seats_with(&held, &Arc::new(Clock::system()));
        assert_eq!(
            [0, 1, 3].map(|place| seats.owner_roles(place)),
            [vec![0, 2], vec![1], vec![0]]
        );
    }

    #[test]
    fn the_bot_stands_in_once_the_agent_has_been_away_for_a_while() {
        let (clock, mut calls) = (Arc::new(Clock::system()), OpenCalls::default());
        let mut seats = seats_with(&[("ann", Controller::Agent)], &clock);
        seats[0].agent_mut().note_call(0.0);
        let mut player_at = |now, calls: &OpenCalls| {
            clock.set(now);
            let is_present = seats.agent_is_present(0, calls);
            seats[0].begin_round(is_present);
            seats[0].player()
        };
        assert_eq!(player_at(PRESENCE_MS - 1.0, &calls), None);
        assert_eq!(player_at(PRESENCE_MS, &calls), Some(Source::Fallback));
        calls.open(Principal::agent(Seat { team: 0, role: 0 }), 0, None);
        assert_eq!(player_at(PRESENCE_MS, &calls), None);
    }

    #[test]
    fn any_owner_of_the_team_may_be_telling_a_seat_that_has_none() {
        let seats = seats_with(
            &[("ann", Controller::Agent), ("bob", Controller::Agent)],
            &Arc::new(Clock::system()),
        );
        assert_eq!(seats.possible_senders(&[1]), ["bob"]);
        assert_eq!(seats.possible_senders(&[2]), ["ann", "bob"]);
    }
}
