//! Plays a game back, and collects what one seat saw and did in a window of its ticks.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::row::{RowBuilder, Wanted};
use crate::control::calls::{
    Review, ReviewPart, ReviewRequest, ReviewRow, TickRange, resolve_detail,
};
use crate::data::{Emit, Serde};
use crate::host::game::Game;
use crate::host::played::PlayedGame;
use crate::host::replay::Playback;
use crate::manifest::{Manifest, RESULT_TEXT_MAX};
use crate::model::{ArgPath, Bounded, Error, ErrorCode};
use crate::schema::SchemaCode;

/// It leaves room for the rest of a tool's result.
const ROWS_MAX_BYTES: usize = RESULT_TEXT_MAX - 2000;

/// What is collected of each tick.
struct Selection {
    ticks: RangeInclusive<u64>,
    only_errors: bool,
    parts: Vec<ReviewPart>,
    every: u64,
    fields: Option<Vec<String>>,
    /// What was asked for, or else the role's default.
    detail: Vec<usize>,
    has_own_detail: bool,
    section_count: usize,
    period: u64,
}

impl Selection {
    fn new(
        manifest: &Manifest,
        played: &PlayedGame,
        last_tick: u64,
        request: &ReviewRequest,
    ) -> Result<Self, Error> {
        let first_tick = played.journal.start().tick;
        let left_at = played.journal.end().map_or(u64::MAX, |end| end.tick);
        let last_tick = last_tick.min(left_at);
        let from = request.from.unwrap_or(0).max(first_tick);
        let to = request.to.unwrap_or(last_tick).min(last_tick);
        if from > to {
            let wanted =
                format_args!("a tick from {first_tick} to {last_tick}, and not after `to`");
            return Err(ArgPath::argument("from").fault(SchemaCode::Range, wanted));
        }
        let mut usual = vec![ReviewPart::Logs, ReviewPart::Intents, ReviewPart::Events];
        let shapes_observation = request.fields.is_some() || request.every.is_some();
        if from == to || request.only_errors || shapes_observation {
            usual.push(ReviewPart::Observation);
        }
        let period = manifest.policy_period().max(1);
        let usual_interval = if request.only_errors { 1 } else { period };
        Ok(Self {
            ticks: from..=to,
            only_errors: request.only_errors,
            parts: request.show.clone().unwrap_or(usual),
            every: request.every.map_or(usual_interval, Bounded::get),
            fields: request.fields.clone(),
            detail: resolve_detail(manifest, played.seat.role, request.detail.as_ref())?,
            has_own_detail: request.detail.is_some(),
            section_count: manifest.observation_sections().len(),
            period,
        })
    }

    fn includes(&self, played: &PlayedGame, tick: u64) -> bool {
        self.ticks.contains(&tick)
            && !(self.only_errors && played.journal.errors_at(tick).next().is_none())
    }

    /// The observation to show at `tick`, when one is due. It waits for a policy's call that is about to come.
    fn observation(&self, played: &PlayedGame, tick: u64) -> Option<Wanted<'_>> {
        if !self.has(ReviewPart::Observation) {
            return None;
        }
        let mut wanted = Wanted {
            entries: None,
            since_tick: tick.saturating_sub(self.period),
            detail: self.detail.clone(),
            fields: self.fields.as_deref(),
        };
        let Some(call) = played.journal.observed_at(tick) else {
            let last = (tick + self.period.min(self.every) - 1).min(*self.ticks.end());
            let has_call = |later| played.journal.observed_at(later).is_some();
            return (!(tick..=last).any(has_call)).then_some(wanted);
        };
        (wanted.entries, wanted.since_tick) = (Some(call.at.entries), call.since_tick);
        // The game may have lost a section since the match was stored.
        if !self.has_own_detail && call.detail.iter().all(|at| *at < self.section_count) {
            wanted.detail = call.detail.into();
        }
        Some(wanted)
    }

    fn has(&self, part: ReviewPart) -> bool {
        self.parts.contains(&part)
    }
}

pub(super) struct Window<G> {
    playback: Playback<G>,
    played: Arc<PlayedGame>,
    selection: Selection,
    /// The tick that was played last.
    previous: Option<u64>,
    next_observation: u64,
    review: Review,
    bytes: usize,
}

impl<G: Game> Window<G> {
    pub fn new(
        playback: Playback<G>,
        played: Arc<PlayedGame>,
        request: &ReviewRequest,
    ) -> Result<Self, Error> {
        let ticks = playback.state().ticks;
        let selection = Selection::new(playback.manifest(), &played, ticks, request)?;
        let in_window = |dropped: Option<_>| {
            dropped.filter(|dropped| TickRange::meets(*dropped, &selection.ticks))
        };
        let review = Review {
            run: played.run.clone(),
            ticks,
            rows: Vec::new(),
            next_from: None,
            logs_dropped: in_window(played.journal.logs_dropped())
                .filter(|_| selection.has(ReviewPart::Logs)),
            errors_dropped: in_window(played.journal.errors_dropped()),
            refusals_dropped: in_window(played.journal.refusals_dropped())
                .filter(|_| selection.has(ReviewPart::Intents)),
        };
        Ok(Self {
            playback,
            played,
            next_observation: *selection.ticks.start(),
            selection,
            previous: None,
            review,
            bytes: 0,
        })
    }

    /// Plays one tick. Gives the review once that is complete.
    pub fn proceed(&mut self) -> Result<Option<Review>, Error> {
        let row = self.play_tick()?;
        let tick = row.tick;
        if self.selection.includes(&self.played, tick) && !row.is_empty() {
            self.bytes += Serde(&row).to_tape().root().to_json().len();
            if self.bytes > ROWS_MAX_BYTES && !self.review.rows.is_empty() {
                self.review.next_from = Some(tick);
                return Ok(Some(self.review.clone()));
            }
            self.review.rows.push(row);
        }
        Ok((tick >= *self.selection.ticks.end()).then(|| self.review.clone()))
    }

    fn play_tick(&mut self) -> Result<ReviewRow, Error> {
        let target = self.playback.tick() + u64::from(self.previous.is_some());
        let (selection, played) = (&self.selection, &*self.played);
        let is_due = target >= self.next_observation && selection.includes(played, target);
        let wanted = is_due.then(|| selection.observation(played, target));
        let mut builder = RowBuilder::new(played, wanted.flatten());
        // What differs may be hidden from the seat, so only the game's developer is told.
        self.playback
            .seek_watched(Some(target), &mut builder)
            .map_err(|error| {
                ErrorCode::Internal.because(format_args!(
                    "a review could not play its game back: {}",
                    error.message
                ))
            })?;
        let guard = self.playback.guard();
        let mut row = builder.finish(guard)?;
        let tick = row.tick;
        let previous = self.previous.replace(tick);
        if !selection.includes(played, tick) {
            return Ok(row);
        }
        if row.observation.is_some() {
            self.next_observation = tick + selection.every;
        }
        if let Some(previous) = previous.filter(|_| selection.has(ReviewPart::Events)) {
            row.events = guard.events_of(played.seat, previous);
        }
        if selection.has(ReviewPart::Logs) {
            row.logs = played.journal.logs_at(tick);
        }
        if !selection.has(ReviewPart::Intents) {
            row.intents.clear();
        }
        row.errors = played.journal.errors_at(tick).cloned().collect();
        Ok(row)
    }
}
