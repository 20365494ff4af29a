//! Drives the game's metrics recorder. Its failures are traced, and never stop the match.

use super::args::Arg;
use super::guard::at_root;
use super::{Channel, Error, ErrorCode, Game, GameResult, Match};
use crate::data::Tape;
use crate::manifest::Manifest;
use crate::object;
use crate::schema::{SchemaCode, Violation};

pub(super) enum Metrics {
    NoRecorder,
    Recording,
    Finished(Result<Tape, Error>),
}

fn check(manifest: &Manifest, metrics: &Arg<'_>) -> Result<(), Error> {
    let numbers = |map: &Arg<'_>| {
        map.entries()?
            .iter()
            .try_for_each(|(_, number)| number.number(f64::MIN..=f64::MAX).map(drop))
    };
    numbers(&metrics.closed(&["match", "sides"])?.get("match"))?;
    metrics
        .get("sides")
        .by_name(&manifest.teams)?
        .iter()
        .try_for_each(|(_, side)| numbers(side))
}

impl<G: Game> Match<G> {
    pub(super) fn record(&mut self, call: impl FnOnce(&mut G) -> GameResult) {
        if matches!(self.metrics, Metrics::Recording)
            && let Err(cause) = call(&mut self.guarded.game)
        {
            self.guarded.callback_failed(Channel::Metrics, cause);
        }
    }

    pub(super) fn finish_metrics(&mut self) {
        if !matches!(self.metrics, Metrics::Recording) {
            return;
        }
        let finished = self
            .guarded
            .bounded(Channel::Metrics, G::finish_metrics)
            .and_then(|metrics| {
                let Err(error) = check(
                    &self.guarded.manifest,
                    &Arg::from_game("Metrics", Some(metrics.root())),
                ) else {
                    return Ok(metrics);
                };
                let violation = error.invalid.map(|invalid| Violation {
                    code: invalid.schema_code,
                    path: invalid.path,
                });
                Err(self.guarded.dropped(
                    Channel::Metrics,
                    violation.unwrap_or(at_root(SchemaCode::Type)),
                    error.message,
                ))
            });
        self.metrics = Metrics::Finished(finished);
    }

    pub(super) fn metrics(&self) -> Result<Tape, Error> {
        match &self.metrics {
            Metrics::Finished(metrics) => metrics.clone(),
            _ if self.is_running() => {
                Err(ErrorCode::Invalid.because("the metrics are known once the match has ended"))
            }
            _ => Ok(object! { "match" => object! {}, "sides" => object! {} }),
        }
    }

    pub(super) fn metric_rows(&mut self) -> Result<Tape, Error> {
        self.metrics()?;
        match self.metrics {
            Metrics::NoRecorder => Ok(object! {}),
            _ => self.guarded.bounded(Channel::Metrics, |game, out| {
                game.metric_rows(&self.id, out)
            }),
        }
    }
}
