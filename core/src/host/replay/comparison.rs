//! Compares a game that is being played back with its record.

use std::fmt::Display;
use std::sync::Arc;

use super::digest::hash_observations;
use super::digest_list::Digest;
use super::position::Position;
use super::recording::{Recording, ReplayEntry, invalid_replay};
use super::refusals::Refusals;
use super::refused_play::find_refused_play;
use crate::host::game::{Game, Guard};
use crate::manifest::Manifest;
use crate::model::{Error, Outcome, Seat, Word};

/// Each team of the match, with how it stands in the playback.
pub(super) type TeamOutcomes = [(usize, Outcome)];

pub(super) struct Comparison {
    manifest: Arc<Manifest>,
    recording: Arc<Recording>,
    /// The game's own answers, for a replay without checks.
    refusals: Refusals,
    /// Once it has been found.
    departure: Option<Error>,
}

impl Comparison {
    pub fn new(manifest: &Arc<Manifest>, recording: &Arc<Recording>) -> Self {
        Self {
            manifest: Arc::clone(manifest),
            recording: Arc::clone(recording),
            refusals: Refusals::default(),
            departure: None,
        }
    }

    pub fn require_no_departure(&self) -> Result<(), Error> {
        self.departure.clone().map_or(Ok(()), Err)
    }

    fn depart(&mut self, tick: u64, difference: impl Display) -> Result<(), Error> {
        self.departure = Some(invalid_replay(format_args!(
            "the game departs from the record at tick {tick}: {difference}"
        )));
        self.require_no_departure()
    }

    fn name(&self, seat: Seat) -> String {
        let Manifest { teams, roles, .. } = &*self.manifest;
        format!("{}/{}", teams[seat.team], roles[seat.role])
    }

    /// `answer` is the game's to the intent that is entry `number`.
    pub fn check_answer(
        &mut self,
        number: usize,
        entry: &ReplayEntry,
        answer: Result<(), String>,
    ) -> Result<(), Error> {
        let Some(checks) = self.recording.checks() else {
            if answer.is_err() {
                self.refusals.insert(number);
            }
            return Ok(());
        };
        let (now, then) = match (answer, checks.refusals.contains(number)) {
            (Ok(()), true) => ("accepts".into(), "refused"),
            (Err(code), false) => (format!("refuses as {code}"), "accepted"),
            _ => return Ok(()),
        };
        let seat = self.name(entry.seat);
        self.depart(
            entry.tick,
            format_args!("it {now} the intent of {seat} in entry {number}, which was {then}"),
        )
    }

    /// The game stands `at` the digest's place, or has passed it.
    pub fn check_digest<G: Game>(
        &mut self,
        digest: Digest,
        at: Position,
        guard: &mut Guard<G>,
    ) -> Result<(), Error> {
        let Position { tick, entries } = digest.at;
        if digest.at != at {
            return self.depart(
                tick,
                format_args!("it does not stand at that tick after {entries} entries"),
            );
        }
        let Some(recorded) = digest.hash else {
            return Ok(());
        };
        let difference = match hash_observations(guard, self.recording.sides(), digest.seat) {
            Ok(found) if found.hash == recorded => return Ok(()),
            Ok(_) => "differs".into(),
            Err(cause) => format!("fails: {}", cause.0),
        };
        let who = digest.seat.map_or("a seat".into(), |seat| self.name(seat));
        self.depart(tick, format_args!("the observation of {who} {difference}"))
    }

    /// Whether the match can have found `team` with this final outcome at `tick`, after `applied` entries.
    pub fn expects(&self, team: usize, outcome: Outcome, tick: u64, applied: usize) -> bool {
        self.recording.outcome(team) == Some(outcome)
            && self.objection(team, outcome, tick, applied).is_none()
    }

    /// What the record has instead of a final `outcome` for `team` at this place.
    fn objection(
        &self,
        team: usize,
        outcome: Outcome,
        tick: u64,
        applied: usize,
    ) -> Option<String> {
        if let Some(playing) = self.recording.last_play(team, applied) {
            return Some(format!("it playing on until tick {}", playing.tick));
        }
        let recorded = self.recording.outcome(team)?;
        match self.recording.final_tick(team) {
            Some(later) if later > tick => Some(format!("running until tick {later}")),
            _ => (recorded != outcome).then(|| recorded.as_str().into()),
        }
    }

    fn depart_by_outcome(
        &mut self,
        tick: u64,
        (team, outcome): (usize, Outcome),
        recorded: &str,
    ) -> Result<(), Error> {
        let (name, outcome) = (&self.manifest.teams[team], outcome.as_str());
        let difference =
            format!("the outcome of {name} is {outcome}, and the record has {recorded}");
        self.depart(tick, difference)
    }

    /// The game has just given `team` a final outcome, at a place where the match asked for it too.
    pub fn check_final(
        &mut self,
        (team, outcome): (usize, Outcome),
        tick: u64,
        applied: usize,
    ) -> Result<(), Error> {
        match self.objection(team, outcome, tick, applied) {
            Some(recorded) => self.depart_by_outcome(tick, (team, outcome), &recorded),
            None => Ok(()),
        }
    }

    /// A match makes no step once every team is out.
    pub fn check_over(&mut self, outcomes: &TeamOutcomes, tick: u64) -> Result<(), Error> {
        let last = self.recording.ticks();
        if tick >= last || running(outcomes).next().is_some() {
            return Ok(());
        }
        self.depart(
            tick,
            format_args!("the match is over, and the record plays on until tick {last}"),
        )
    }

    /// With all entries of `tick` applied, no team may still run that the record has out by then.
    pub fn check_running(&mut self, outcomes: &TeamOutcomes, tick: u64) -> Result<(), Error> {
        let recording = Arc::clone(&self.recording);
        for team in running(outcomes) {
            let Some(recorded) = recording.outcome(team).filter(|it| *it != Outcome::Running)
            else {
                continue;
            };
            match recording.final_tick(team) {
                Some(due) if due <= tick => {
                    return self.depart_by_outcome(
                        due,
                        (team, Outcome::Running),
                        recorded.as_str(),
                    );
                }
                None if tick >= recording.ticks() => self.check_unfinished(team, recorded, tick)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// `team` runs at the last tick and the record has it out, which is right if the host ended the match.
    fn check_unfinished(&mut self, team: usize, recorded: Outcome, tick: u64) -> Result<(), Error> {
        let (recording, recorded) = (Arc::clone(&self.recording), recorded.as_str());
        let can_be_ended = match recording.checks() {
            Some(checks) => checks.is_ended,
            None => recording.is_over(),
        };
        match find_refused_play(recording.entries(), &self.refusals) {
            Some(play) => {
                let difference = format!(
                    "from there it refuses {} of {} intents, and at the last tick the outcome of {} \
                     is running, where the record has {recorded}",
                    play.refused, play.intents, self.manifest.teams[team]
                );
                self.depart(play.from_tick, difference)
            }
            None if can_be_ended => Ok(()),
            None => self.depart_by_outcome(tick, (team, Outcome::Running), recorded),
        }
    }
}

fn running(outcomes: &TeamOutcomes) -> impl Iterator<Item = usize> {
    outcomes
        .iter()
        .filter(|(_, outcome)| *outcome == Outcome::Running)
        .map(|(team, _)| *team)
}
