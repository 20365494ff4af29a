//! Each team's view as a stream of versions: one snapshot, then deltas.

use std::collections::VecDeque;

use super::{Channel, Error, Event, Game, GameError, Match};
use crate::data::{Tape, delta};
use crate::object;

const KEPT_DELTAS: usize = 20;

/// It exists only while somebody is subscribed.
pub(super) struct ViewStream {
    subscribers: usize,
    /// The parts that never change come from here.
    first: Tape,
    current: Tape,
    version: u64,
    /// The last one leads to `version`.
    deltas: VecDeque<Tape>,
}

pub(super) struct Views {
    period: u64,
    is_due: bool,
    /// By manifest team: the stream, or the last version of one that has stopped.
    teams: Vec<Result<ViewStream, u64>>,
}

impl Views {
    pub fn new(teams: usize, period: u64) -> Self {
        Self {
            period,
            is_due: false,
            teams: (0..teams).map(|_| Err(0)).collect(),
        }
    }
}

impl<G: Game> Match<G> {
    /// What the human clients of `team` see now. It is `internal` if the guard drops it.
    pub fn view(&mut self, team: usize) -> Result<Tape, Error> {
        self.team_place(team)?;
        self.guarded.view(team, true)
    }

    /// Starts the stream of `team`, or joins it. Each new version is then an [`Event::View`].
    pub fn subscribe_view(&mut self, team: usize) -> Result<(), Error> {
        self.team_place(team)?;
        // Versions go on from the last stream's, so that no reader takes a new one for its own.
        if let Err(last) = self.views.teams[team] {
            let (first, version) = (self.view(team)?, last + 1);
            self.views.teams[team] = Ok(ViewStream {
                subscribers: 0,
                current: first.clone(),
                first,
                version,
                deltas: VecDeque::new(),
            });
        }
        self.views.teams[team]
            .iter_mut()
            .for_each(|stream| stream.subscribers += 1);
        Ok(())
    }

    /// Undoes one [`Self::subscribe_view`].
    pub fn unsubscribe_view(&mut self, team: usize) {
        if let Some(slot) = self.views.teams.get_mut(team)
            && let Ok(stream) = slot
        {
            stream.subscribers -= 1;
            if stream.subscribers == 0 {
                *slot = Err(stream.version);
            }
        }
    }

    /// What brings a reader that has version `after` up to date: deltas, or one whole view.
    pub(super) fn view_messages(&mut self, team: usize, after: u64) -> Result<Vec<Tape>, Error> {
        // With no subscriber, a stream runs for just this one version.
        self.subscribe_view(team)?;
        let messages = self.views.teams[team].iter().flat_map(|stream| {
            let message = |version: u64, key, body| object! { "op" => "view", "team" => self.guarded.manifest.teams[team], "version" => version, key => body };
            let missed = stream.version.checked_sub(after).and_then(|missed| stream.deltas.len().checked_sub(missed as usize));
            match missed {
                Some(first) => stream.deltas.range(first..).zip(after + 1..).map(|(delta, version)| message(version, "delta", delta)).collect(),
                None => vec![message(stream.version, "view", &stream.current)],
            }
        });
        let messages = messages.collect();
        self.unsubscribe_view(team);
        Ok(messages)
    }

    /// Notes whether a push falls due at this tick, and with `now` makes one that has.
    pub(super) fn push_views(&mut self, now: bool) {
        self.views.is_due |= self.tick.is_multiple_of(self.views.period);
        if now && std::mem::take(&mut self.views.is_due) {
            self.push_final_views();
        }
    }

    /// Pushes whether or not it is due, because no tick may follow.
    pub(super) fn push_final_views(&mut self) {
        for (team, slot) in self.views.teams.iter_mut().enumerate() {
            let Ok(stream) = slot else { continue };
            let Ok(written) = self
                .guarded
                .view(team, false)
                .or_else(|_| self.guarded.view(team, true))
            else {
                continue;
            };
            let changed = Tape::try_overlay(stream.first.root(), written.root())
                .and_then(|view| Ok((delta::diff(stream.current.root(), view.root())?, view)))
                .map_err(|fault| {
                    self.guarded
                        .callback_failed(Channel::View, GameError(fault.to_string()))
                });
            if let Ok((Some(delta), view)) = changed {
                stream.deltas.push_back(delta);
                stream
                    .deltas
                    .drain(..stream.deltas.len().saturating_sub(KEPT_DELTAS));
                (stream.current, stream.version) = (view, stream.version + 1);
                self.guarded.events.push(Event::View(team, stream.version));
            }
        }
    }
}
