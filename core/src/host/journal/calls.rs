//! Where in the replay a policy took each observation, so that a review can take it again.

use serde::{Deserialize, Serialize};

use super::ends::Ends;
use crate::host::replay::Moment;

/// That is 8,192 series.
const MAX_BYTES: usize = 512 << 10;

/// What one call was given.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Observed<'a> {
    pub at: Moment,
    /// It had the events after this tick.
    pub since_tick: u64,
    /// The sections that it had in full.
    pub detail: &'a [usize],
}

/// Calls that are alike and evenly spaced. A real-time match seldom needs more than a few.
#[derive(Clone, Serialize, Deserialize)]
struct Series {
    /// From each call's `since_tick` to its own tick.
    interval: u64,
    count: u64,
    entries: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    detail: Vec<usize>,
}

impl Series {
    /// Its call at `tick`, if it has one. It starts at `start`.
    fn call_at(&self, start: u64, tick: u64) -> Option<Observed<'_>> {
        let distance = tick.checked_sub(start)?;
        let has_call = distance == 0
            || (distance.is_multiple_of(self.interval) && distance / self.interval < self.count);
        has_call.then(|| Observed {
            at: Moment {
                tick,
                entries: self.entries,
            },
            since_tick: tick.saturating_sub(self.interval),
            detail: &self.detail,
        })
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Calls(Ends<Series>);

impl Calls {
    pub fn push(&mut self, call: &Observed<'_>) {
        let Moment { tick, entries } = call.at;
        let interval = tick.saturating_sub(call.since_tick);
        if let Some((start, last)) = self.0.last_mut()
            && interval > 0
            && (last.interval, last.entries) == (interval, entries)
            && last.detail == call.detail
            && start + last.count * interval == tick
        {
            last.count += 1;
            return;
        }
        let series = Series {
            interval,
            count: 1,
            entries,
            detail: call.detail.into(),
        };
        self.0.push(tick, series, 0, MAX_BYTES);
    }

    /// In their order.
    pub fn at(&self, tick: u64) -> impl Iterator<Item = Observed<'_>> {
        let starting = self.0.at(tick).map(move |series| (tick, series));
        let all = self.0.last_before(tick).into_iter().chain(starting);
        all.filter_map(move |(start, series)| series.call_at(start, tick))
    }

    /// Forgets `tick` and all after it.
    pub fn go_back_to(&mut self, tick: u64) {
        self.0.go_back_to(tick);
        if let Some((start, last)) = self.0.last_mut().filter(|(_, last)| last.interval > 0) {
            last.count = last.count.min((tick - start).div_ceil(last.interval));
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(since_tick: u64, tick: u64, entries: u64) -> Observed<'static> {
        Observed {
            at: Moment { tick, entries },
            since_tick,
            detail: &[],
        }
    }

    #[test]
    fn it_gives_back_each_call_and_takes_no_room_for_regular_ones() {
        let mut made = vec![call(0, 0, 0)];
        made.extend((0..100).map(|round| call(4 * round, 4 * round + 4, 0)));
        made.extend([call(400, 400, 1), call(400, 404, 2), call(404, 408, 2)]);
        let mut calls = Calls::default();
        made.iter().for_each(|call| calls.push(call));
        let kept = |calls: &Calls| -> Vec<_> {
            let all = (0..500).flat_map(|tick| calls.at(tick));
            all.map(|it| call(it.since_tick, it.at.tick, it.at.entries))
                .collect()
        };
        assert_eq!((kept(&calls), calls.bytes()), (made.clone(), 4 * 64));
        calls.go_back_to(12);
        assert_eq!(kept(&calls), made[..3]);
    }
}
