//! Plays a replay back. No bot or policy runs, and every entry is checked again.

use std::collections::HashSet;
use std::sync::Arc;

use super::args::{Arg, words};
use super::guard::Guarded;
use super::holds::{AGENT_ABSENT, Resume};
use super::mandate::Mandate;
use super::outcomes::Outcomes;
use super::pipeline::check_intent;
use super::replay::{FORMAT, VERSION};
use super::sides::{Sides, chosen_teams, read_alliances};
use super::signals::is_signal_intent;
use super::{
    Checkpoint, Controller, Error, ErrorCode, Event, Game, GameResult, Host, IntentContext, Seat,
    SeatInfo, Setup, SignalBoard, Source, merge_match_options,
};
use crate::data::{Emit, Tape, Value};
use crate::manifest::Manifest;
use crate::object;
use crate::schema::SchemaCode;

words! {
    enum Kind {
        Intent = "intent",
        Seat = "seat",
        Signal = "signal",
        Forfeit = "forfeit",
        Pause = "pause",
        Resume = "resume",
    }
}

enum Action {
    Intent(Tape, Source, Vec<usize>),
    Seat(Controller, Mandate),
    Signal(Tape),
    Forfeit,
    Pause(bool),
}

struct Entry {
    tick: u64,
    seat: Seat,
    action: Action,
}

pub(super) struct Recording {
    pub sides: Sides,
    pub ticks: u64,
    entries: Vec<Entry>,
    /// For a persistent match: the entries that came before the first that is here.
    dropped: Option<u64>,
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    ErrorCode::Invalid.because(format_args!("playerthree/replay: {reason}"))
}

impl Recording {
    pub fn read(manifest: &Manifest, replay: Value<'_>) -> Result<Self, Error> {
        let given = Arg::from_game("Replay", Some(replay));
        let wanted = object! { "format" => FORMAT, "version" => VERSION, "game" => manifest.id, "gameVersion" => manifest.version };
        for (key, value) in wanted
            .root()
            .as_object()
            .into_iter()
            .flat_map(|members| members.iter())
        {
            if replay.get(key.as_str()) != Some(value) {
                return Err(invalid(format_args!(
                    "its {} must be {value:?}",
                    key.as_str()
                )));
            }
        }
        Self::read_members(manifest, &given).map_err(|error| invalid(error.message))
    }

    fn read_members(manifest: &Manifest, given: &Arg<'_>) -> Result<Self, Error> {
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
        let (ticks, mut earliest) = (given.get("ticks").count()?, 0);
        let dropped = given
            .get("window")
            .optional(|window| window.get("dropped").count())?;
        let mut forfeited = HashSet::new();
        let entries = given.get("entries").list(usize::MAX, |entry| {
            earliest = entry.at(0).int(earliest..=ticks)?;
            let seat = Seat {
                team: entry.at(1).name_in(&manifest.teams)?,
                role: entry.at(2).name_in(&manifest.roles)?,
            };
            if !sides.teams.contains(&seat.team) {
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
            Ok(Entry {
                tick: earliest,
                seat,
                action,
            })
        })?;
        Ok(Self {
            sides,
            ticks,
            entries,
            dropped,
        })
    }
}

fn read_action(manifest: &Manifest, seat: Seat, entry: &Arg<'_>) -> Result<Action, Error> {
    let intent = |for_board: bool| {
        let intent = entry.at(4).value()?;
        let fits = check_intent(manifest, seat.role, intent).is_ok()
            && is_signal_intent(manifest, intent) == for_board;
        fits.then(|| intent.to_tape()).ok_or_else(|| {
            entry
                .at(4)
                .fault(SchemaCode::Type, "an intent that this seat may send")
        })
    };
    let (action, len) = match entry.at(3).word()? {
        Kind::Intent => match entry.at(5).word()? {
            Source::Owner => (
                Action::Intent(
                    intent(false)?,
                    Source::Owner,
                    entry.at(6).names_in(&manifest.roles)?,
                ),
                7,
            ),
            source => (Action::Intent(intent(false)?, source, Vec::new()), 6),
        },
        Kind::Seat => (
            Action::Seat(entry.at(4).word()?, Mandate::read(manifest, &entry.at(5))?),
            6,
        ),
        Kind::Signal => (Action::Signal(intent(true)?), 5),
        Kind::Forfeit => (Action::Forfeit, 4),
        Kind::Pause if entry.at(4).str()? == AGENT_ABSENT => (Action::Pause(true), 5),
        Kind::Pause => return Err(entry.at(4).fault(SchemaCode::Enum, AGENT_ABSENT)),
        Kind::Resume => (entry.at(4).word().map(|_: Resume| Action::Pause(false))?, 5),
    };
    entry.list(len, |_| Ok(())).map(|_| action)
}

/// A game at some tick of a replay.
pub struct Playback<G> {
    pub(super) recording: Arc<Recording>,
    pub(super) guarded: Guarded<G>,
    /// Where it started, if not at the beginning.
    origin: Option<Checkpoint<G>>,
    pub(super) tick: u64,
    /// The first entry that has not been applied.
    next: usize,
    pub(super) outcomes: Outcomes,
    paused: Vec<Seat>,
}

impl Host {
    /// Checks `replay` and stands at its beginning, or at `position`, with no entry applied yet.
    pub fn play_back<G: Game>(
        &self,
        replay: Value<'_>,
        position: Option<&mut Checkpoint<G>>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Playback<G>, Error> {
        let recording = Arc::new(Recording::read(self.manifest(), replay)?);
        Playback::start(
            self.manifest(),
            recording,
            position.map(Checkpoint::duplicate).transpose()?,
            create,
        )
    }
}

impl<G: Game> Playback<G> {
    pub(super) fn start(
        manifest: &Arc<Manifest>,
        recording: Arc<Recording>,
        mut origin: Option<Checkpoint<G>>,
        create: impl FnOnce(Setup<'_>) -> GameResult<G>,
    ) -> Result<Self, Error> {
        if origin
            .as_ref()
            .is_some_and(|origin| origin.sides.setup() != recording.sides.setup())
        {
            return Err(invalid("the checkpoint is of another match"));
        }
        let before = origin.as_ref().map_or(0, |origin| origin.entries);
        let next = before
            .checked_sub(recording.dropped.unwrap_or(0))
            .filter(|next| *next <= recording.entries.len() as u64);
        let next = next.ok_or_else(|| {
            invalid("it holds a window of the match, and needs a checkpoint from inside it")
        })? as usize;
        let mut guarded = match origin.as_mut().map(Checkpoint::duplicate).transpose()? {
            Some(Checkpoint { game, board, .. }) => Guarded {
                game,
                board,
                manifest: Arc::clone(manifest),
                events: Default::default(),
            },
            None => Guarded::new(
                create(recording.sides.setup())?,
                manifest,
                &recording.sides.teams,
            )?,
        };
        let outcomes = Outcomes::new(manifest, &recording.sides.teams);
        Ok(Self {
            tick: guarded.game.tick()?,
            recording,
            guarded,
            origin,
            next,
            outcomes,
            paused: Vec::new(),
        })
    }

    /// Goes to `tick`, or to the end, with that tick's entries applied. Going back starts again in a new game.
    pub fn seek(&mut self, tick: Option<u64>) -> Result<(), Error> {
        let (recording, manifest) = (
            Arc::clone(&self.recording),
            Arc::clone(&self.guarded.manifest),
        );
        let (target, first) = (
            tick.unwrap_or(recording.ticks),
            self.origin.as_ref().map_or(0, |origin| origin.tick),
        );
        if !(first..=recording.ticks).contains(&target) {
            return Err(invalid(format_args!(
                "the tick must be from {first} to {}",
                recording.ticks
            )));
        } else if target < self.tick {
            let origin = self
                .origin
                .as_mut()
                .map(Checkpoint::duplicate)
                .transpose()?;
            *self = Self::start(&manifest, Arc::clone(&recording), origin, |setup| {
                self.guarded.game.spawn(setup)
            })?;
        }
        loop {
            while let Some(entry) = recording
                .entries
                .get(self.next)
                .filter(|entry| entry.tick <= self.tick)
            {
                self.apply(entry)?;
                self.next += 1;
            }
            if self.tick >= target {
                return Ok(());
            }
            let before = std::mem::replace(&mut self.tick, self.guarded.step()?);
            if self.tick <= before {
                return Err(invalid(format_args!(
                    "the game's tick does not advance from {before}"
                )));
            }
            self.read_outcomes()?;
        }
    }

    fn read_outcomes(&mut self) -> Result<(), Error> {
        // A persistent match has none.
        if self.recording.dropped.is_none() {
            self.outcomes.read(&mut self.guarded.game)?;
            self.paused.retain(|seat| !self.outcomes.is_out(seat.team));
        }
        Ok(())
    }

    fn apply(
        &mut self,
        &Entry {
            tick,
            seat,
            ref action,
        }: &Entry,
    ) -> Result<(), Error> {
        if matches!(
            action,
            Action::Intent(..) | Action::Signal(_) | Action::Forfeit
        ) && self.outcomes.is_out(seat.team)
        {
            return Err(invalid(format_args!(
                "entry {} is for a team that is out",
                self.next
            )));
        }
        match action {
            // The game refused some of these in the match too.
            Action::Intent(intent, source, owner_roles) => {
                _ = self.guarded.apply(
                    seat,
                    intent.root(),
                    IntentContext {
                        source: *source,
                        owner_roles,
                    },
                )
            }
            Action::Seat(controller, mandate) => self.guarded.game.set_seat_info(
                seat,
                SeatInfo {
                    controller: *controller,
                    mandate: mandate.tape.root(),
                },
            )?,
            Action::Signal(intent) => {
                let applied = self
                    .guarded
                    .board
                    .as_mut()
                    .map(|board| board.carry_out(seat, intent.root(), tick));
                applied.transpose().map_err(|refusal| {
                    invalid(format_args!(
                        "entry {} is refused: {}",
                        self.next,
                        refusal.code()
                    ))
                })?;
            }
            Action::Forfeit => {
                self.guarded.game.forfeit(seat.team)?;
                self.read_outcomes()?;
            }
            Action::Pause(pauses) => {
                self.paused.retain(|paused| *paused != seat);
                self.paused.extend(pauses.then_some(seat));
            }
        }
        Ok(())
    }

    /// The game.
    pub fn game(&mut self) -> &mut G {
        &mut self.guarded.game
    }

    /// The game's manifest.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.guarded.manifest
    }

    /// The signal board, if the manifest declares signals.
    pub fn signals(&self) -> Option<&SignalBoard> {
        self.guarded.board.as_ref()
    }

    /// The game's faults since the last time.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.guarded.events.take()
    }

    /// `{tick, ticks, outcomes, paused, signals?}`; `paused` lists seats, and `signals` has each team's board.
    pub fn describe(&self) -> Tape {
        let manifest = &self.guarded.manifest;
        let boards = |board: &SignalBoard| {
            self.recording
                .sides
                .teams
                .iter()
                .map(|team| (&manifest.teams[*team], board.team(*team).to_tape()))
                .collect()
        };
        object! {
            "tick" => self.tick,
            "ticks" => self.recording.ticks,
            "outcomes" => self.outcomes.to_tape(manifest),
            "paused" => self.paused.iter().map(|seat| seat.with(manifest, object! {})).collect::<Vec<_>>(),
            "signals" => self.signals().map(|board| crate::data::Map(boards(board))),
        }
    }
}
