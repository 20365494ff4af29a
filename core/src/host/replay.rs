//! Records what reaches the game, in the `playerthree.replay` version 2 format, and keeps checkpoints.

use std::collections::VecDeque;
use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::config::Persistence;
use super::entries::Entries;
use super::replay_reader::{RecordedReplay, ReplayReader};
use super::sides::{Sides, team_names};
use super::{Channel, Error, ErrorCode, Game, Match, Seat, SignalBoard, Source, Standing, Word};
use crate::data::{Emit, Tape, Value};
use crate::object;

pub(super) const FORMAT: &str = "playerthree.replay";
pub(super) const VERSION: u64 = 2;

/// What has reached the game, and how far a restore may undo it.
#[derive(Default)]
pub(super) struct Log {
    pub entries: Entries,
    /// Entries that have left the window.
    dropped: u64,
    /// How many entries lie before and in the last one that a restore cannot undo, such as a seating.
    lasting: u64,
    rewinds: u64,
    /// Each rewind's number and the entries that it kept, without those that a later one went behind.
    cuts: Vec<(u64, u64)>,
    /// A restore went to a state to which these entries do not lead.
    pub is_broken: bool,
}

/// How far a log had come.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mark {
    entries: u64,
    rewinds: u64,
}

impl Log {
    fn recorded(&self) -> u64 {
        self.dropped + self.entries.len() as u64
    }

    pub fn mark(&self) -> Mark {
        Mark {
            entries: self.recorded(),
            rewinds: self.rewinds,
        }
    }

    /// Whether the entries before `mark` are still the same, and all after it can be undone.
    fn leads_to(&self, mark: Mark) -> bool {
        let deepest_cut = self.cuts.get(
            self.cuts
                .partition_point(|(number, _)| *number <= mark.rewinds),
        );
        let most = deepest_cut.map_or(self.recorded(), |(_, kept)| *kept);
        (self.dropped.max(self.lasting)..=most).contains(&mark.entries)
    }

    fn cut(&mut self, kept: u64) {
        self.entries.truncate((kept - self.dropped) as usize);
        self.rewinds += 1;
        self.cuts
            .truncate(self.cuts.partition_point(|(_, earlier)| *earlier < kept));
        self.cuts.push((self.rewinds, kept));
    }
}

/// A place from which a replay can be played on.
pub struct Checkpoint<G> {
    /// The game's tick.
    pub tick: u64,
    /// How many entries lie before it.
    pub(super) entries: u64,
    pub(super) sides: Sides,
    pub(super) game: G,
    pub(super) board: Option<SignalBoard>,
}

impl<G: Game> Checkpoint<G> {
    pub(super) fn duplicate(&mut self) -> Result<Self, Error> {
        Ok(Self {
            game: self.game.duplicate()?,
            sides: self.sides.clone(),
            board: self.board.clone(),
            ..*self
        })
    }
}

pub(super) struct Checkpoints<G> {
    pub persistence: Persistence,
    /// Oldest first.
    pub kept: VecDeque<Checkpoint<G>>,
}

impl<G: Game> Match<G> {
    /// Starts an entry. Names need no escapes.
    fn log_with(&mut self, seat: Seat, rest: impl FnOnce(&mut String)) {
        if !self.is_practice {
            let (team, role) = (
                &self.guarded.manifest.teams[seat.team],
                &self.guarded.manifest.roles[seat.role],
            );
            self.log.entries.push(|entry| {
                _ = write!(entry, r#"[{},"{team}","{role}""#, self.tick);
                rest(entry);
                entry.push(']');
            });
        }
    }

    pub(super) fn log(&mut self, seat: Seat, rest: &[&dyn Emit]) {
        self.log_with(seat, |entry| {
            rest.iter()
                .for_each(|item| _ = write!(entry, ",{:?}", item.to_tape()))
        });
        self.log.lasting = self.log.recorded();
    }

    pub(super) fn log_signal(&mut self, seat: Seat, intent: Value<'_>) {
        self.log_with(seat, |entry| {
            _ = write!(entry, r#","signal",{}"#, intent.to_json())
        });
    }

    pub(super) fn log_intent(
        &mut self,
        seat: Seat,
        intent: Value<'_>,
        source: Source,
        owner_roles: &[usize],
    ) {
        let roles = (source == Source::Owner).then(|| {
            owner_roles
                .iter()
                .map(|role| &self.guarded.manifest.roles[*role])
                .collect::<Vec<_>>()
                .to_tape()
        });
        self.log_with(seat, |entry| {
            entry.push_str(r#","intent","#);
            intent.write_json(entry);
            entry.extend([",\"", source.as_str(), "\""]);
            roles
                .iter()
                .for_each(|roles| _ = write!(entry, ",{roles:?}"));
        });
    }

    /// The match so far. It is `internal` once it is larger than a value may be.
    pub fn replay(&self) -> Result<Tape, Error> {
        self.replay_reader()?.into_tape()
    }

    /// The match so far, to be read in pieces. However long the match is, this takes only a moment.
    pub fn replay_reader(&self) -> Result<ReplayReader, Error> {
        self.recorded_replay().map(ReplayReader::new)
    }

    pub(super) fn recorded_replay(&self) -> Result<RecordedReplay, Error> {
        if self.log.is_broken {
            return Err(ErrorCode::Invalid.because(
                "the match has no replay, since a restore took it where its entries do not lead",
            ));
        }
        let (chunks, lines) = self.log.entries.to_parts();
        Ok(RecordedReplay {
            head: self.replay_head(),
            chunks,
            lines,
        })
    }

    /// Every member of the replay but its entries.
    pub(super) fn replay_head(&self) -> Tape {
        let manifest = &self.guarded.manifest;
        let standings = self
            .standings
            .as_ref()
            .map(|standings| Standing::describe(standings, manifest));
        let oldest = self
            .checkpoints
            .as_ref()
            .and_then(|checkpoints| checkpoints.kept.front());
        object! {
            "format" => FORMAT,
            "version" => VERSION,
            "game" => manifest.id,
            "gameVersion" => manifest.version,
            "seed" => self.sides.seed,
            "options" => self.sides.options,
            "ticks" => self.tick,
            "teams" => team_names(manifest, &self.sides.teams),
            "alliances" => self.sides.alliances,
            "outcomes" => self.outcomes.to_tape(manifest),
            "ranks" => standings.as_ref().and_then(|standings| standings.root().get("ranks")),
            "window" => oldest.map(|oldest| object! { "from" => oldest.tick, "dropped" => self.log.dropped }),
        }
    }

    /// A copy of the newest checkpoint at or before `tick`, or of the newest of all.
    pub fn checkpoint(&mut self, tick: Option<u64>) -> Result<Checkpoint<G>, Error> {
        let mut kept = self
            .checkpoints
            .iter_mut()
            .flat_map(|checkpoints| &mut checkpoints.kept);
        let found = kept.rfind(|checkpoint| tick.is_none_or(|tick| checkpoint.tick <= tick));
        found
            .ok_or_else(|| {
                ErrorCode::Invalid
                    .because("the match is not persistent, or keeps no checkpoint so old")
            })?
            .duplicate()
    }

    pub(super) fn take_checkpoint(&mut self) -> super::GameResult {
        let Some(Checkpoints { persistence, kept }) = &mut self.checkpoints else {
            return Ok(());
        };
        let game = self.guarded.game.duplicate()?;
        kept.push_back(Checkpoint {
            tick: self.tick,
            entries: self.log.recorded(),
            sides: self.sides.clone(),
            game,
            board: self.guarded.board.clone(),
        });
        if kept.len() > persistence.checkpoints {
            kept.pop_front();
            self.log
                .entries
                .remove_first((kept[0].entries - self.log.dropped) as usize);
            self.log.dropped = kept[0].entries;
        }
        Ok(())
    }

    /// Follows a restore to `mark`, which is `None` if it is another match's. Where the entries do not lead
    /// there, a persistent match starts a new window, and any other has no replay from now on.
    pub(super) fn rewind_replay(&mut self, mark: Option<Mark>) {
        let kept = mark
            .filter(|mark| self.log.leads_to(*mark))
            .map(|mark| mark.entries);
        if let Some(kept) = kept {
            self.log.cut(kept);
        }
        let Some(checkpoints) = &mut self.checkpoints else {
            self.log.is_broken |= kept.is_none();
            return;
        };
        checkpoints
            .kept
            .retain(|checkpoint| checkpoint.tick <= self.tick && Some(checkpoint.entries) <= kept);
        if checkpoints.kept.is_empty() {
            // No earlier mark lies in the new window.
            let (dropped, rewinds) = (self.log.recorded() + 1, self.log.rewinds + 1);
            self.log = Log {
                dropped,
                rewinds,
                cuts: vec![(rewinds, 0)],
                ..Log::default()
            };
            if let Err(cause) = self.take_checkpoint() {
                self.log.is_broken = true;
                self.guarded.callback_failed(Channel::Checkpoint, cause);
            }
        }
    }

    pub(super) fn checkpoint_if_due(&mut self) {
        if self.checkpoints.as_ref().is_some_and(|checkpoints| {
            self.tick
                .is_multiple_of(checkpoints.persistence.checkpoint_ticks)
        }) && let Err(cause) = self.take_checkpoint()
        {
            self.guarded.callback_failed(Channel::Checkpoint, cause);
        }
    }
}
