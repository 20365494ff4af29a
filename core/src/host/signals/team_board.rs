//! The signals of one team.

use serde::{Deserialize, Serialize};

use super::signal::{SavedSignal, Signal, SignalUpdate, refused};
use crate::control::intents::Refusal;
use crate::data::Value;
use crate::manifest::{Manifest, SignalLimits};
use crate::model::RateLimit;

const LAST_NUMBER: u32 = 999_999_999;

#[derive(Clone)]
pub(super) struct TeamBoard {
    /// In sending order.
    signals: Vec<Signal>,
    last_number: u32,
    /// By role.
    rates: Vec<RateLimit>,
    /// By role: the changes that concern it.
    versions: Vec<u64>,
}

/// A team's board as a snapshot holds it.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedTeamBoard {
    signals: Vec<SavedSignal>,
    last_number: u32,
    levels: Vec<[f64; 2]>,
}

impl TeamBoard {
    pub fn new(roles: usize, limits: SignalLimits) -> Self {
        Self {
            signals: Vec::new(),
            last_number: 0,
            rates: vec![RateLimit::new(limits.per_second, limits.burst); roles],
            versions: vec![0; roles],
        }
    }

    pub fn signals(&self) -> &[Signal] {
        &self.signals
    }

    pub fn version(&self, role: usize) -> Option<u64> {
        self.versions.get(role).copied()
    }

    pub fn send(
        &mut self,
        from: usize,
        request: Value<'_>,
        recipients: Vec<usize>,
        tick: u64,
        limits: SignalLimits,
        tick_rate: f64,
    ) -> Result<(), Refusal> {
        let max_open = limits.max_open as usize;
        let own = || self.signals.iter().filter(|signal| signal.is_from(from));
        if own().filter(|signal| signal.closed_at().is_none()).count() >= max_open {
            return Err(refused("too_many_open"));
        }
        let is_full = own().count() >= max_open;
        if !self.rates[from].take_at(tick as f64, tick_rate) {
            return Err(Refusal::RateLimited);
        }
        // The sender's oldest closed signal makes room.
        let is_own_and_closed =
            |signal: &Signal| signal.is_from(from) && signal.closed_at().is_some();
        if is_full && let Some(oldest) = self.signals.iter().position(is_own_and_closed) {
            self.signals.remove(oldest);
        }
        self.last_number = self.last_number % LAST_NUMBER + 1;
        for role in &recipients {
            self.versions[*role] += 1;
        }
        self.signals.push(Signal::new(
            self.last_number,
            request,
            from,
            recipients,
            tick,
            limits.ttl_ticks,
        ));
        Ok(())
    }

    pub fn update(
        &mut self,
        role: usize,
        id: &str,
        update: SignalUpdate,
        tick: u64,
    ) -> Result<(), Refusal> {
        let signal = self
            .signals
            .iter_mut()
            .find(|signal| signal.id() == id)
            .ok_or(refused("unknown_signal"))?;
        if signal.update(role, update, tick)? {
            for other in signal.roles_concerned().filter(|other| *other != role) {
                self.versions[other] += 1;
            }
        }
        Ok(())
    }

    /// Expires signals, and removes those that have been closed for `keep_ticks`.
    pub fn advance(&mut self, tick: u64, keep_ticks: u64) {
        for signal in &mut self.signals {
            if signal.expire_if_due(tick) {
                for role in signal.roles_concerned() {
                    self.versions[role] += 1;
                }
            }
        }
        self.signals.retain(|signal| {
            signal
                .closed_at()
                .is_none_or(|closed| tick < closed + keep_ticks)
        });
    }

    pub fn save(&self) -> SavedTeamBoard {
        SavedTeamBoard {
            signals: self.signals.iter().map(Signal::save).collect(),
            last_number: self.last_number,
            levels: self.rates.iter().map(RateLimit::level).collect(),
        }
    }

    /// A copy with the saved signals. `None` if they do not fit, or are more than `max_signals`.
    pub fn with_saved(
        &self,
        manifest: &Manifest,
        saved: &SavedTeamBoard,
        max_signals: usize,
    ) -> Option<Self> {
        if saved.levels.len() != self.rates.len() || saved.signals.len() > max_signals {
            return None;
        }
        let mut rates = self.rates.clone();
        for (rate, level) in rates.iter_mut().zip(&saved.levels) {
            rate.set_level(*level);
        }
        Some(Self {
            signals: saved
                .signals
                .iter()
                .map(|signal| Signal::from_saved(manifest, signal))
                .collect::<Option<_>>()?,
            last_number: saved.last_number.min(LAST_NUMBER),
            rates,
            // Versions only rise, so that a waiting agent hears of this change too.
            versions: self.versions.iter().map(|version| version + 1).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object;
    use crate::testing::arena;

    #[test]
    fn ids_wrap_to_one() {
        let limits = arena().control.signals.unwrap();
        let mut board = TeamBoard::new(3, limits);
        board.last_number = LAST_NUMBER - 1;
        for _ in 0..2 {
            board
                .send(0, object! {}.root(), vec![2], 0, limits, 10.0)
                .unwrap();
        }
        assert_eq!(
            board.signals().iter().map(Signal::id).collect::<Vec<_>>(),
            ["sg_999999999", "sg_1"]
        );
    }
}
