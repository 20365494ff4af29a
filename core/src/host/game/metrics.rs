//! Drives the game's metrics recorder. Its failures are traced, and never stop the match.

use super::adapter::{Game, IntentRow};
use super::guard::Guard;
use crate::control::events::Channel;
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::model::{Arg, Error, ErrorCode, GameResult};
use crate::object;
use crate::schema::{SchemaCode, Violation};

#[derive(Default)]
pub(crate) struct Metrics(RecorderState);

#[derive(Default)]
enum RecorderState {
    #[default]
    Absent,
    Recording,
    Finished(Result<Tape, Error>),
}

fn check_numbers(map: &Arg<'_>) -> Result<(), Error> {
    for (_, number) in map.entries()? {
        number.number(f64::MIN..=f64::MAX)?;
    }
    Ok(())
}

fn check(manifest: &Manifest, metrics: &Arg<'_>) -> Result<(), Error> {
    metrics.closed(&["match", "sides"])?;
    check_numbers(&metrics.get("match"))?;
    for (_, side) in metrics.get("sides").by_name(&manifest.teams)? {
        check_numbers(&side)?;
    }
    Ok(())
}

fn checked_result<G: Game>(guard: &mut Guard<G>) -> Result<Tape, Error> {
    let metrics = guard.bounded(Channel::Metrics, G::finish_metrics)?;
    let Err(error) = check(
        guard.manifest(),
        &Arg::from_game("Metrics", Some(metrics.root())),
    ) else {
        return Ok(metrics);
    };
    let violation = match error.invalid {
        Some(invalid) => Violation {
            code: invalid.schema_code,
            path: invalid.path,
        },
        None => Violation {
            code: SchemaCode::Type,
            path: Vec::new(),
        },
    };
    Err(guard.dropped(Channel::Metrics, violation, error.message))
}

impl Metrics {
    pub fn start<G: Game>(
        guard: &mut Guard<G>,
        sample_every_ticks: Option<u64>,
    ) -> Result<Self, Error> {
        let has_recorder = guard.game().start_metrics(sample_every_ticks)?;
        Ok(Self(if has_recorder {
            RecorderState::Recording
        } else {
            RecorderState::Absent
        }))
    }

    fn record<G: Game>(&self, guard: &mut Guard<G>, call: impl FnOnce(&mut G) -> GameResult) {
        if matches!(self.0, RecorderState::Recording)
            && let Err(cause) = call(guard.game())
        {
            guard.callback_failed(Channel::Metrics, cause);
        }
    }

    pub fn record_tick<G: Game>(&self, guard: &mut Guard<G>) {
        self.record(guard, G::collect_metrics);
    }

    pub fn record_intent<G: Game>(&self, guard: &mut Guard<G>, row: IntentRow<'_>) {
        self.record(guard, |game| game.record_intent(row));
    }

    /// Only the first call counts.
    pub fn finish<G: Game>(&mut self, guard: &mut Guard<G>) {
        if matches!(self.0, RecorderState::Recording) {
            self.0 = RecorderState::Finished(checked_result(guard));
        }
    }

    pub fn result(&self, is_running: bool) -> Result<Tape, Error> {
        match &self.0 {
            RecorderState::Finished(metrics) => metrics.clone(),
            _ if is_running => {
                Err(ErrorCode::Invalid.because("the metrics are known once the match has ended"))
            }
            _ => Ok(object! { "match" => object! {}, "sides" => object! {} }),
        }
    }

    pub fn rows<G: Game>(
        &self,
        guard: &mut Guard<G>,
        match_id: &str,
        is_running: bool,
    ) -> Result<Tape, Error> {
        self.result(is_running)?;
        match self.0 {
            RecorderState::Absent => Ok(object! {}),
            _ => guard.bounded(Channel::Metrics, |game, out| {
                game.metric_rows(match_id, out)
            }),
        }
    }
}
