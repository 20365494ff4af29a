//! Plays a game back, and collects what one seat saw and did in a window of its ticks.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::control::calls::{
    Review, ReviewPart, ReviewRequest, ReviewRow, ReviewedIntent, TickRange, resolve_detail,
};
use crate::control::intents::{Ack, Refusal};
use crate::data::{Emit, Serde, Tape};
use crate::guide::select_fields;
use crate::host::game::{Game, Guard};
use crate::host::played::PlayedGame;
use crate::host::replay::{PlayWatcher, Playback};
use crate::manifest::{Manifest, RESULT_TEXT_MAX};
use crate::model::{ArgPath, Bounded, Error, ErrorCode, Seat, Source};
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
    detail: Vec<usize>,
}

impl Selection {
    fn new(
        manifest: &Manifest,
        played: &PlayedGame,
        last_tick: u64,
        request: &ReviewRequest,
    ) -> Result<Self, Error> {
        let first_tick = played.journal.since_tick();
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
        let usual_interval = if request.only_errors {
            1
        } else {
            manifest.policy_period().max(1)
        };
        Ok(Self {
            ticks: from..=to,
            only_errors: request.only_errors,
            parts: request.show.clone().unwrap_or(usual),
            every: request.every.map_or(usual_interval, Bounded::get),
            fields: request.fields.clone(),
            detail: resolve_detail(manifest, played.seat.role, request.detail.as_ref())?,
        })
    }

    fn includes(&self, played: &PlayedGame, tick: u64) -> bool {
        self.ticks.contains(&tick)
            && !(self.only_errors && played.journal.errors_at(tick).is_empty())
    }

    fn has(&self, part: ReviewPart) -> bool {
        self.parts.contains(&part)
    }
}

/// The row of the tick that is being played.
struct RowBuilder<'a> {
    selection: &'a Selection,
    played: &'a PlayedGame,
    wants_observation: bool,
    row: ReviewRow,
    fault: Option<Error>,
}

impl RowBuilder<'_> {
    fn observe<G: Game>(&mut self, guard: &mut Guard<G>) {
        if !std::mem::take(&mut self.wants_observation) {
            return;
        }
        let since = guard
            .tick()
            .saturating_sub(guard.manifest().policy_period());
        match (
            guard.observe(self.played.seat, since, &self.selection.detail),
            &self.selection.fields,
        ) {
            (Ok(whole), Some(fields)) => {
                let fields: Vec<&str> = fields.iter().map(String::as_str).collect();
                self.row.observation = Some(select_fields(whole.root(), &fields));
            }
            (Ok(whole), None) => self.row.observation = Some(whole),
            (Err(error), _) => self.fault = Some(error),
        }
    }
}

impl<G: Game> PlayWatcher<G> for RowBuilder<'_> {
    fn before_intent(&mut self, guard: &mut Guard<G>, seat: Seat, source: Option<Source>) {
        // In a live round everyone observes before anyone acts. In practice and in turns, each sees the others' moves.
        let sees_moves = self.played.is_practice || guard.manifest().control.turns.is_some();
        let starts_round = matches!(
            source,
            Some(Source::Policy | Source::Bot | Source::Fallback)
        );
        if seat == self.played.seat || (starts_round && !sees_moves) {
            self.observe(guard);
        }
    }

    fn after_intent(&mut self, seat: Seat, intent: &Tape, game_code: Option<&str>) {
        if seat == self.played.seat && self.selection.has(ReviewPart::Intents) {
            let refusal = game_code.map(|code| Refusal::Game {
                game_code: code.into(),
            });
            self.row.intents.push(ReviewedIntent {
                intent: intent.clone(),
                ack: Serde(Ack::from(refusal.map_or(Ok(()), Err))).to_tape(),
            });
        }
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
        let mut builder = RowBuilder {
            selection,
            played,
            wants_observation: selection.has(ReviewPart::Observation)
                && target >= self.next_observation
                && selection.includes(played, target),
            row: ReviewRow::default(),
            fault: None,
        };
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
        builder.observe(guard);
        let (mut row, tick) = (builder.fault.map_or(Ok(builder.row), Err)?, guard.tick());
        row.tick = tick;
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
        if selection.has(ReviewPart::Intents) {
            row.intents.extend(played.journal.refused_at(tick));
        }
        row.errors = played.journal.errors_at(tick);
        Ok(row)
    }
}
