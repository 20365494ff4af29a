//! Writes a running match's replay, and keeps the checkpoints of a persistent one.

use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::Arc;

use super::checkpoint::Checkpoint;
use super::checks::Checks;
use super::digester::Digester;
use super::format::{
    EntryKind, FORMAT, PauseReason, ReplayHead, ReplayWindow, ResumeReason, VERSION,
};
use super::log::{Log, Mark};
use super::position::{Moment, Position};
use super::reader::RecordedReplay;
use super::saved::{SavedReplay, ToSave};
use crate::control::events::Channel;
use crate::control::settings::Mandate;
use crate::data::{Emit, Serde, Value};
use crate::host::game::{Game, Guard, IntentContext};
use crate::host::outcomes::{Outcomes, Standings};
use crate::host::setup::{Persistence, Sides};
use crate::manifest::Manifest;
use crate::model::{Bounded, Controller, Error, ErrorCode, GameResult, Seat, Source, Word};

pub(crate) struct Recorder<G> {
    manifest: Arc<Manifest>,
    /// A game that nobody can review keeps no replay.
    is_on: bool,
    log: Log,
    checks: Checks,
    digester: Digester,
    /// The game's, as of the last entry, step or restore.
    tick: u64,
    /// Where the last entry ends.
    after_last_entry: Moment,
    /// A restore went to a state to which the entries do not lead.
    is_broken: bool,
    persistence: Option<Persistence>,
    /// Oldest first.
    checkpoints: VecDeque<Checkpoint<G>>,
}

/// Adds a word to an entry. Words and the manifest's names need no escapes.
fn push_word(entry: &mut String, word: &str) {
    entry.extend([",\"", word, "\""]);
}

fn push_value(entry: &mut String, value: Value<'_>) {
    entry.push(',');
    value.write_json(entry);
}

impl<G: Game> Recorder<G> {
    pub fn new(manifest: &Arc<Manifest>, persistence: Option<Persistence>) -> Self {
        Self {
            manifest: Arc::clone(manifest),
            is_on: true,
            log: Log::default(),
            checks: Checks::default(),
            digester: Digester::default(),
            tick: 0,
            after_last_entry: Moment::default(),
            is_broken: false,
            persistence,
            checkpoints: VecDeque::new(),
        }
    }

    /// Goes on from a save, beside the game that was saved with it. A persistent match starts a new window there.
    pub fn resume(
        manifest: &Arc<Manifest>,
        persistence: Option<Persistence>,
        saved: SavedReplay,
        guard: &mut Guard<G>,
        sides: &Sides,
    ) -> Result<Self, Error> {
        saved.require_fit(manifest, sides, persistence.is_some(), guard.tick())?;
        let mut recorder = Self {
            log: saved.log,
            digester: Digester::new(saved.schedule),
            checks: saved.checks,
            tick: guard.tick(),
            is_broken: saved.is_broken,
            ..Self::new(manifest, persistence)
        };
        recorder.take_checkpoint(guard, sides).map_err(|cause| {
            ErrorCode::Invalid.because(format_args!("a persistent match needs clone: {}", cause.0))
        })?;
        recorder.find_last_entry();
        recorder.start_window();
        Ok(recorder)
    }

    /// The replay so far, for [`SavedReplay::read`]. It copies the entries in their compressed form.
    pub fn save(&self) -> Vec<u8> {
        let parts = ToSave {
            is_broken: self.is_broken,
            is_persistent: self.is_persistent(),
            log: &self.log,
            checks: &self.checks,
            schedule: self.digester.schedule(),
        };
        parts.to_bytes()
    }

    pub fn turn_off(&mut self) {
        self.is_on = false;
    }

    fn has_replay(&self) -> bool {
        self.is_on && !self.is_broken
    }

    fn position(&self, guard: &Guard<G>) -> Position {
        Position {
            tick: guard.tick(),
            entries: self.log.recorded(),
        }
    }

    /// Where the next entry will be, if the game stands at `tick`.
    pub fn moment(&self, tick: u64) -> Moment {
        self.after_last_entry.max(Moment { tick, entries: 0 })
    }

    fn find_last_entry(&mut self) {
        self.after_last_entry = Moment {
            tick: self.tick,
            entries: self.log.entries().count_last_of(self.tick),
        };
    }

    pub fn is_persistent(&self) -> bool {
        self.persistence.is_some()
    }

    /// Adds `[tick, team, role, kind, …]`, with what `rest` appends.
    fn add(
        &mut self,
        tick: u64,
        seat: Seat,
        kind: EntryKind,
        rest: impl FnOnce(&mut String, &Manifest),
    ) {
        if !self.is_on {
            return;
        }
        self.tick = tick;
        self.after_last_entry = self.moment(tick);
        self.after_last_entry.entries += 1;
        self.log.push(|entry| {
            // Writing to a string cannot fail.
            _ = write!(entry, "[{tick}");
            push_word(entry, &self.manifest.teams[seat.team]);
            push_word(entry, &self.manifest.roles[seat.role]);
            push_word(entry, kind.as_str());
            rest(entry, &self.manifest);
            entry.push(']');
        });
        // A restore puts back the game and the signals, but not the seats.
        if !matches!(kind, EntryKind::Intent | EntryKind::Signal) {
            self.log.make_lasting();
        }
    }

    pub fn note_intent(
        &mut self,
        tick: u64,
        seat: Seat,
        intent: Value<'_>,
        context: IntentContext<'_>,
    ) {
        self.add(tick, seat, EntryKind::Intent, |entry, manifest| {
            push_value(entry, intent);
            push_word(entry, context.source.as_str());
            if context.source == Source::Owner {
                let roles: Vec<_> = context
                    .owner_roles
                    .iter()
                    .map(|role| &manifest.roles[*role])
                    .collect();
                push_value(entry, roles.to_tape().root());
            }
        });
    }

    /// The game's answer to the intent that was noted last.
    pub fn note_answer(&mut self, is_accepted: bool) {
        if is_accepted {
            self.digester.note_move();
        } else if self.has_replay() {
            self.checks.refusals.insert(self.log.entries().len() - 1);
        }
    }

    /// The game has just stepped.
    #[inline]
    pub fn note_step(&mut self, guard: &mut Guard<G>, sides: &Sides) {
        let before = std::mem::replace(&mut self.tick, guard.tick());
        if Digester::is_due(&self.checks.digests, self.tick) && self.has_replay() {
            self.take_digest(before == self.tick, guard, sides);
        }
    }

    /// The match has just asked the game for its outcomes, whether after a step, a forfeit or a move.
    #[inline]
    pub fn note_outcomes(&mut self, guard: &mut Guard<G>, sides: &Sides, outcomes: &Outcomes) {
        let out = sides.teams().iter().filter(|team| outcomes.is_out(**team));
        let has_news = out.count() > self.checks.finals.len();
        if (has_news || self.digester.has_undigested_turn(&self.manifest)) && self.has_replay() {
            self.record_outcomes(guard, sides, outcomes);
        }
    }

    #[cold]
    fn record_outcomes(&mut self, guard: &mut Guard<G>, sides: &Sides, outcomes: &Outcomes) {
        // The outcomes that the host gave are not the game's, and the game has adopted them since.
        if self.checks.is_ended {
            return;
        }
        let at = self.position(guard);
        let out = || sides.teams().iter().filter(|team| outcomes.is_out(**team));
        // The last digest finds a change that came too late for any other.
        if out().count() == sides.teams().len() || self.digester.has_undigested_turn(&self.manifest)
        {
            self.take_digest(false, guard, sides);
        }
        for &team in out() {
            self.checks.finals.entry(team).or_insert(Some(at));
            self.digester.schedule_mut().note_out(team);
        }
    }

    #[cold]
    fn take_digest(&mut self, follows_step_within_tick: bool, guard: &mut Guard<G>, sides: &Sides) {
        let at = self.position(guard);
        self.digester.take(
            &mut self.checks.digests,
            at,
            follows_step_within_tick,
            guard,
            sides,
        );
    }

    /// The host has ended the match, so its outcomes are not the game's own.
    pub fn note_end(&mut self) {
        self.checks.is_ended = true;
    }

    pub fn note_signal(&mut self, tick: u64, seat: Seat, intent: Value<'_>) {
        self.add(tick, seat, EntryKind::Signal, |entry, _| {
            push_value(entry, intent)
        });
    }

    pub fn note_seat(&mut self, tick: u64, seat: Seat, controller: Controller, mandate: &Mandate) {
        self.digester
            .schedule_mut()
            .note_controller(seat, controller);
        self.add(tick, seat, EntryKind::Seat, |entry, _| {
            push_word(entry, controller.as_str());
            push_value(entry, mandate.as_value());
        });
    }

    pub fn note_forfeit(&mut self, tick: u64, team: usize) {
        self.add(tick, Seat { team, role: 0 }, EntryKind::Forfeit, |_, _| {});
    }

    pub fn note_pause(&mut self, tick: u64, seat: Seat, reason: PauseReason) {
        self.add(tick, seat, EntryKind::Pause, |entry, _| {
            push_word(entry, reason.as_str())
        });
    }

    pub fn note_resume(&mut self, tick: u64, seat: Seat, reason: ResumeReason) {
        self.add(tick, seat, EntryKind::Resume, |entry, _| {
            push_word(entry, reason.as_str())
        });
    }

    /// The entries since the last time, one on each line. The match has no whole replay afterwards.
    pub fn take_entries(&mut self) -> String {
        self.is_broken = true;
        self.log.take_entries().to_lines()
    }

    /// The match so far.
    pub fn replay(
        &self,
        tick: u64,
        sides: &Sides,
        outcomes: &Outcomes,
    ) -> Result<RecordedReplay, Error> {
        if self.is_broken {
            return Err(ErrorCode::Invalid.because(
                "the match has no replay, since a restore took it where its entries do not lead",
            ));
        }
        let manifest = &self.manifest;
        let head = ReplayHead {
            format: FORMAT,
            version: VERSION,
            game: &manifest.id,
            game_version: &manifest.version,
            seed: sides.seed(),
            options: sides.options(),
            ticks: tick,
            teams: sides.team_names(),
            alliances: sides.named_alliances(),
            outcomes: outcomes.by_team(manifest),
            ranks: outcomes
                .standings()
                .map(|standings| Standings::new(manifest, standings).ranks),
            window: self.checkpoints.front().map(|oldest| ReplayWindow {
                from: oldest.tick(),
                dropped: self.log.dropped(),
            }),
            checks: Some(self.checks.to_json(manifest)),
        };
        let (chunks, lines) = self.log.entries().to_parts();
        Ok(RecordedReplay {
            head: Serde(head).to_tape(),
            chunks,
            lines,
        })
    }

    /// A copy of the newest checkpoint at or before `tick`, or of the newest of all.
    pub fn copy_checkpoint(&mut self, tick: Option<u64>) -> Result<Checkpoint<G>, Error> {
        let is_early_enough =
            |checkpoint: &&mut Checkpoint<G>| tick.is_none_or(|tick| checkpoint.tick() <= tick);
        let found = self.checkpoints.iter_mut().rfind(is_early_enough);
        let found = found.ok_or_else(|| {
            ErrorCode::Invalid.because("the match is not persistent, or keeps no checkpoint so old")
        })?;
        Ok(found.duplicate()?)
    }

    /// It does nothing unless the match is persistent.
    pub fn take_checkpoint(&mut self, guard: &mut Guard<G>, sides: &Sides) -> GameResult {
        let Some(persistence) = self.persistence else {
            return Ok(());
        };
        self.checkpoints
            .push_back(Checkpoint::take(guard, sides, self.log.recorded())?);
        if self.checkpoints.len() as u64 > persistence.checkpoints.get() {
            self.checkpoints.pop_front();
            self.start_window();
        }
        Ok(())
    }

    /// Drops what lies before the oldest checkpoint.
    fn start_window(&mut self) {
        if let Some(start) = self.checkpoints.front().map(Checkpoint::position) {
            let removed = start.entries - self.log.dropped();
            self.checks.start_window_at(start, removed as usize);
            self.log.start_window_at(start.entries);
        }
    }

    pub fn take_checkpoint_if_due(&mut self, guard: &mut Guard<G>, sides: &Sides) {
        let is_due = |persistence: Persistence| {
            guard
                .tick()
                .is_multiple_of(persistence.checkpoint_ticks.get())
        };
        if self.persistence.is_some_and(is_due)
            && let Err(cause) = self.take_checkpoint(guard, sides)
        {
            guard.callback_failed(Channel::Checkpoint, cause);
        }
    }

    pub fn mark(&self) -> Mark {
        self.log.mark()
    }

    /// Follows a restore to `mark`, which is `None` if it is another match's. Where the entries do not lead
    /// there, a persistent match starts a new window, and any other has no replay from now on.
    pub fn rewind(&mut self, mark: Option<Mark>, guard: &mut Guard<G>, sides: &Sides) {
        let kept = mark.and_then(|mark| self.log.rewind(mark));
        self.checks
            .rewind(self.position(guard), self.log.entries().len());
        self.digester.forget_move();
        self.tick = guard.tick();
        self.find_last_entry();
        if !self.is_persistent() {
            self.is_broken |= kept.is_none();
            return;
        }
        self.checkpoints.retain(|checkpoint| {
            checkpoint.tick() <= guard.tick()
                && kept.is_some_and(|kept| checkpoint.entries() <= kept)
        });
        if self.checkpoints.is_empty() {
            self.log.start_again();
            self.checks = Checks::default();
            let taken = self.take_checkpoint(guard, sides);
            self.is_broken = taken.is_err();
            if let Err(cause) = taken {
                guard.callback_failed(Channel::Checkpoint, cause);
            }
        }
    }
}
