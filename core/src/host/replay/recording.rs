//! Reads a replay. It may come from anywhere, so every entry is checked again.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::checks::Checks;
use super::digest_list::Digest;
use super::format::{EntryKind, FORMAT, PauseReason, ResumeReason, VERSION};
use super::position::Position;
use crate::control::intents::check_intent;
use crate::control::settings::Mandate;
use crate::data::{Emit, Tape, Value};
use crate::host::setup::{Sides, chosen_teams, merge_match_options, read_alliances};
use crate::host::signals::is_signal_intent;
use crate::manifest::Manifest;
use crate::model::{Arg, Controller, Error, ErrorCode, Outcome, Seat, Source, Word};
use crate::schema::SchemaCode;

pub(super) enum Action {
    Intent {
        intent: Tape,
        source: Source,
        owner_roles: Vec<usize>,
    },
    Seat(Controller, Mandate),
    Signal(Tape),
    Forfeit,
    Pause,
    Resume,
}

impl Action {
    /// Whether only a team that is still in play can do it.
    pub fn is_play(&self) -> bool {
        matches!(self, Self::Intent { .. } | Self::Signal(_) | Self::Forfeit)
    }
}

pub(super) struct ReplayEntry {
    pub tick: u64,
    pub seat: Seat,
    pub action: Action,
}

/// A replay that has been checked.
pub(crate) struct Recording {
    sides: Sides,
    ticks: u64,
    entries: Vec<ReplayEntry>,
    /// For a persistent match: the entries that came before the first that is here.
    dropped: Option<u64>,
    outcomes: BTreeMap<usize, Outcome>,
    /// By manifest team: the last entry in which it plays.
    last_plays: Vec<Option<usize>>,
    /// Replays from 0.1.0 have none.
    checks: Option<Checks>,
    /// Those of `checks`, unpacked.
    digests: Vec<Digest>,
}

pub(super) fn invalid_replay(reason: impl std::fmt::Display) -> Error {
    ErrorCode::Invalid.because(format_args!("playerthree/replay: {reason}"))
}

impl Recording {
    pub fn read(manifest: &Arc<Manifest>, replay: Value<'_>) -> Result<Self, Error> {
        let wanted: [(&str, &dyn Emit); 4] = [
            ("format", &FORMAT),
            ("version", &VERSION),
            ("game", &manifest.id),
            ("gameVersion", &manifest.version),
        ];
        for (key, value) in wanted {
            let value = value.to_tape();
            if replay.get(key) != Some(value.root()) {
                return Err(invalid_replay(format_args!(
                    "its {key} must be {}",
                    value.root().to_json()
                )));
            }
        }
        Self::read_members(manifest, &Arg::from_game("Replay", Some(replay)))
            .map_err(|error| invalid_replay(error.message))
    }

    fn read_members(manifest: &Arc<Manifest>, given: &Arg<'_>) -> Result<Self, Error> {
        let options = given.get("options").raw().map(|options| options.to_tape());
        let sides = Sides::new(
            manifest,
            given.get("seed").count()?,
            merge_match_options(manifest.match_options.as_ref(), None, options.as_ref())?,
            chosen_teams(
                manifest,
                Some(&given.get("teams").names_in(&manifest.teams)?),
            )?,
            given
                .get("alliances")
                .optional(|alliances| read_alliances(manifest, alliances))?,
        )?;
        let ticks = given.get("ticks").count()?;
        let dropped = given
            .get("window")
            .optional(|window| window.get("dropped").count())?;
        let mut last_tick = 0;
        let mut forfeited = HashSet::new();
        let entries = given.get("entries").list(usize::MAX, |entry| {
            last_tick = entry.at(0).int(last_tick..=ticks)?;
            let seat = Seat {
                team: entry.at(1).name_in(&manifest.teams)?,
                role: entry.at(2).name_in(&manifest.roles)?,
            };
            if !sides.teams().contains(&seat.team) {
                return Err(entry.at(1).fault(SchemaCode::Enum, "a team of the match"));
            }
            let action = read_action(manifest, seat, entry)?;
            if matches!(action, Action::Forfeit)
                && (dropped.is_some() || !forfeited.insert(seat.team))
            {
                let wanted =
                    "no forfeit, since the team has forfeited already or the match is persistent";
                return Err(entry.at(3).fault(SchemaCode::Enum, wanted));
            }
            Ok(ReplayEntry {
                tick: last_tick,
                seat,
                action,
            })
        })?;
        let mut last_plays = vec![None; manifest.teams.len()];
        for (number, entry) in entries.iter().enumerate() {
            if entry.action.is_play() {
                last_plays[entry.seat.team] = Some(number);
            }
        }
        let end = Position {
            tick: ticks,
            entries: dropped.unwrap_or(0) + entries.len() as u64,
        };
        let checks = given
            .get("checks")
            .optional(|checks| Checks::read(checks, manifest, &sides, entries.len(), end))?
            .flatten();
        let outcomes = given
            .get("outcomes")
            .optional(|outcomes| read_outcomes(manifest, outcomes))?;
        Ok(Self {
            sides,
            ticks,
            entries,
            dropped,
            outcomes: outcomes.unwrap_or_default(),
            last_plays,
            digests: checks.iter().flat_map(|it| it.digests.iter()).collect(),
            checks,
        })
    }

    pub(super) fn checks(&self) -> Option<&Checks> {
        self.checks.as_ref()
    }

    pub(super) fn digests(&self) -> &[Digest] {
        &self.digests
    }

    /// How `team` stands at the end. `None` if the replay does not say, or has an outcome that a restore
    /// took back from the game.
    pub(super) fn outcome(&self, team: usize) -> Option<Outcome> {
        let is_taken_back = |checks: &Checks| checks.finals.get(&team) == Some(&None);
        let outcome = self.outcomes.get(&team).copied();
        outcome.filter(|_| !self.checks().is_some_and(is_taken_back))
    }

    /// The tick at which the game gave `team` its final outcome, if the replay says.
    pub(super) fn final_tick(&self, team: usize) -> Option<u64> {
        Some((*self.checks()?.finals.get(&team)?)?.tick)
    }

    /// Whether no team runs at the end.
    pub(super) fn is_over(&self) -> bool {
        let mut outcomes = self.outcomes.values();
        outcomes.all(|outcome| *outcome != Outcome::Running)
    }

    /// The last entry in which `team` plays, unless that is among the first `applied`.
    pub(super) fn last_play(&self, team: usize, applied: usize) -> Option<&ReplayEntry> {
        let last = self.last_plays[team].filter(|last| *last >= applied)?;
        Some(&self.entries[last])
    }

    /// The match's entries in front of this position in [`Self::entries`].
    pub(super) fn entries_before(&self, position: usize) -> u64 {
        self.dropped.unwrap_or(0) + position as u64
    }

    pub fn sides(&self) -> &Sides {
        &self.sides
    }

    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    pub(super) fn entries(&self) -> &[ReplayEntry] {
        &self.entries
    }

    pub(super) fn is_persistent(&self) -> bool {
        self.dropped.is_some()
    }

    /// The position in [`Self::entries`] that has `before` of the match's entries in front of it.
    pub(super) fn position_after(&self, before: u64) -> Option<usize> {
        let position = before.checked_sub(self.dropped.unwrap_or(0))?;
        (position <= self.entries.len() as u64).then_some(position as usize)
    }
}

fn read_outcomes(manifest: &Manifest, given: &Arg<'_>) -> Result<BTreeMap<usize, Outcome>, Error> {
    let by_team = given.by_name(&manifest.teams)?.into_iter();
    by_team
        .map(|(team, outcome)| Ok((team, outcome.word()?)))
        .collect()
}

fn read_intent(
    manifest: &Manifest,
    seat: Seat,
    given: &Arg<'_>,
    is_signal: bool,
) -> Result<Tape, Error> {
    let intent = given.value()?;
    if check_intent(manifest, seat.role, intent).is_err()
        || is_signal_intent(manifest, intent) != is_signal
    {
        return Err(given.fault(SchemaCode::Type, "an intent that this seat may send"));
    }
    Ok(intent.to_tape())
}

fn read_action(manifest: &Manifest, seat: Seat, entry: &Arg<'_>) -> Result<Action, Error> {
    let first = entry.at(4);
    let (action, length) = match entry.at(3).word()? {
        EntryKind::Intent => {
            let source = entry.at(5).word()?;
            let intent = read_intent(manifest, seat, &first, false)?;
            if source == Source::Owner {
                (
                    Action::Intent {
                        intent,
                        source,
                        owner_roles: entry.at(6).names_in(&manifest.roles)?,
                    },
                    7,
                )
            } else {
                (
                    Action::Intent {
                        intent,
                        source,
                        owner_roles: Vec::new(),
                    },
                    6,
                )
            }
        }
        EntryKind::Seat => (
            Action::Seat(first.word()?, Mandate::read(manifest, &entry.at(5))?),
            6,
        ),
        EntryKind::Signal => (
            Action::Signal(read_intent(manifest, seat, &first, true)?),
            5,
        ),
        EntryKind::Forfeit => (Action::Forfeit, 4),
        EntryKind::Pause => {
            let reason = PauseReason::AgentAbsent.as_str();
            if first.str()? != reason {
                return Err(first.fault(SchemaCode::Enum, reason));
            }
            (Action::Pause, 5)
        }
        EntryKind::Resume => {
            first.word::<ResumeReason>()?;
            (Action::Resume, 5)
        }
    };
    entry.list(length, |_| Ok(()))?;
    Ok(action)
}
