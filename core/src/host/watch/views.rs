//! Each team's view as a stream of versions: one snapshot, then deltas.

use std::collections::VecDeque;

use serde::Serialize;

use crate::control::events::{Channel, Event};
use crate::data::{DataError, Tape, delta};
use crate::host::game::{Game, Guard};
use crate::model::{Error, GameError, TeamName};

const KEPT_DELTAS: usize = 20;

/// One step towards a team's newest view.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op", rename = "view")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ViewMessage {
    /// Whose view it is.
    pub team: TeamName,
    /// The version that the reader then has.
    pub version: u64,
    /// What takes it there.
    #[serde(flatten)]
    pub body: ViewBody,
}

/// A whole view, or the change from the version before.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ViewBody {
    /// For a reader that is new, or has fallen behind.
    Whole {
        /// A value of `manifest.view`.
        view: Tape,
    },
    /// For a reader that has the version before.
    Change {
        /// What [`crate::data::delta::patch`] takes.
        delta: Tape,
    },
}

struct ViewStream {
    subscribers: usize,
    /// The parts that never change come from here.
    first: Tape,
    current: Tape,
    version: u64,
    /// The last one leads to `version`.
    deltas: VecDeque<Tape>,
}

impl ViewStream {
    fn new(first: Tape, version: u64) -> Self {
        Self {
            subscribers: 1,
            current: first.clone(),
            first,
            version,
            deltas: VecDeque::new(),
        }
    }

    /// Takes in what the game wrote, and says whether that makes a new version.
    fn update(&mut self, written: &Tape) -> Result<bool, DataError> {
        let view = Tape::try_overlay(self.first.root(), written.root())?;
        let Some(delta) = delta::diff(self.current.root(), view.root())? else {
            return Ok(false);
        };
        if self.deltas.len() == KEPT_DELTAS {
            self.deltas.pop_front();
        }
        self.deltas.push_back(delta);
        self.current = view;
        self.version += 1;
        Ok(true)
    }

    /// What a reader that has version `after` lacks, each with the version that it leads to.
    fn since(&self, after: u64) -> Vec<(u64, ViewBody)> {
        let missed = self
            .version
            .checked_sub(after)
            .filter(|missed| *missed <= self.deltas.len() as u64);
        let Some(missed) = missed else {
            return vec![(
                self.version,
                ViewBody::Whole {
                    view: self.current.clone(),
                },
            )];
        };
        let deltas = self.deltas.range(self.deltas.len() - missed as usize..);
        (after + 1..)
            .zip(deltas.map(|delta| ViewBody::Change {
                delta: delta.clone(),
            }))
            .collect()
    }
}

enum TeamView {
    /// Somebody is subscribed.
    Streaming(Box<ViewStream>),
    /// The next stream goes on from this version, so that no reader takes a new one for its own.
    Stopped { last_version: u64 },
}

pub(crate) struct Views {
    period: u64,
    is_due: bool,
    /// By manifest team.
    teams: Vec<TeamView>,
}

impl Views {
    pub fn new(teams: usize, period: u64) -> Self {
        Self {
            period,
            is_due: false,
            teams: (0..teams)
                .map(|_| TeamView::Stopped { last_version: 0 })
                .collect(),
        }
    }

    pub fn subscribe<G: Game>(&mut self, guard: &mut Guard<G>, team: usize) -> Result<(), Error> {
        match &mut self.teams[team] {
            TeamView::Streaming(stream) => stream.subscribers += 1,
            TeamView::Stopped { last_version } => {
                let stream = ViewStream::new(guard.view(team, true)?, *last_version + 1);
                self.teams[team] = TeamView::Streaming(Box::new(stream));
            }
        }
        Ok(())
    }

    pub fn unsubscribe(&mut self, team: usize) {
        if let Some(TeamView::Streaming(stream)) = self.teams.get_mut(team) {
            stream.subscribers -= 1;
            if stream.subscribers == 0 {
                self.teams[team] = TeamView::Stopped {
                    last_version: stream.version,
                };
            }
        }
    }

    /// What brings a reader that has version `after` up to date: deltas, or one whole view.
    pub fn messages<G: Game>(
        &mut self,
        guard: &mut Guard<G>,
        team: usize,
        after: u64,
    ) -> Result<Vec<ViewMessage>, Error> {
        let steps = match &mut self.teams[team] {
            TeamView::Streaming(stream) => stream.since(after),
            // With no subscriber, a stream runs for just this one version.
            TeamView::Stopped { last_version } => {
                let stream = ViewStream::new(guard.view(team, true)?, *last_version + 1);
                *last_version = stream.version;
                stream.since(after)
            }
        };
        let message = |(version, body)| ViewMessage {
            team: TeamName::of(guard.manifest(), team),
            version,
            body,
        };
        Ok(steps.into_iter().map(message).collect())
    }

    /// Takes note of whether a push falls due at `tick`.
    pub fn note_tick(&mut self, tick: u64) {
        if tick.is_multiple_of(self.period) {
            self.is_due = true;
        }
    }

    pub fn push_if_due<G: Game>(&mut self, guard: &mut Guard<G>) {
        if std::mem::take(&mut self.is_due) {
            self.push(guard);
        }
    }

    /// Makes a new version of each view that has changed, whether or not a push is due.
    pub fn push<G: Game>(&mut self, guard: &mut Guard<G>) {
        for (team, view) in self.teams.iter_mut().enumerate() {
            let TeamView::Streaming(stream) = view else {
                continue;
            };
            let Ok(written) = guard.view(team, false).or_else(|_| guard.view(team, true)) else {
                continue;
            };
            match stream.update(&written) {
                Ok(true) => guard.events().push(Event::View(team, stream.version)),
                Ok(false) => {}
                Err(fault) => {
                    guard.callback_failed(Channel::View, GameError(fault.to_string()));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object;

    /// The versions that a reader gets, with a whole view as a negative number.
    fn catch_up(stream: &ViewStream, after: u64) -> Vec<i64> {
        let signed = |(version, body)| {
            if matches!(body, ViewBody::Whole { .. }) {
                -(version as i64)
            } else {
                version as i64
            }
        };
        stream.since(after).into_iter().map(signed).collect()
    }

    #[test]
    fn a_reader_gets_deltas_unless_it_is_too_far_behind_or_ahead() {
        let mut stream = ViewStream::new(object! { "map" => 7u32, "x" => 0u32 }, 1);
        for x in 1..=29u32 {
            assert!(stream.update(&object! { "x" => x }).unwrap());
        }
        assert!(!stream.update(&object! { "x" => 29u32 }).unwrap());
        assert_eq!(stream.current.root().to_json(), r#"{"map":7,"x":29}"#);
        assert_eq!(
            [30, 28, 9, 31].map(|after| catch_up(&stream, after)),
            [vec![], vec![29, 30], vec![-30], vec![-30]]
        );
    }
}
