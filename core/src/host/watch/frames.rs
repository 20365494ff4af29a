//! The frames that are kept of one perspective, within a limit on their age and their bytes.

use std::collections::VecDeque;

use crate::data::{DataError, Tape, delta};
use crate::model::{ByTeam, Millis, Outcome};

const FRAME_OVERHEAD_BYTES: usize = 128;

pub(super) struct KeptFrame {
    pub sequence: u64,
    pub tick: u64,
    pub recorded_at: Millis,
    /// From the frame before; `None` if nothing changed.
    pub delta: Option<Tape>,
    pub outcomes: Option<ByTeam<Outcome>>,
}

impl KeptFrame {
    fn bytes(&self) -> usize {
        FRAME_OVERHEAD_BYTES + self.delta.as_ref().map_or(0, Tape::byte_len)
    }
}

/// The whole worlds from which the deltas start and to which they lead.
struct Worlds {
    oldest: Tape,
    newest: Tape,
    before_newest: Option<Tape>,
}

#[derive(Default)]
pub(super) struct FrameLog {
    frames: VecDeque<KeptFrame>,
    /// `None` until the first frame.
    worlds: Option<Worlds>,
    bytes: usize,
}

impl FrameLog {
    pub fn newest_world(&self) -> Option<&Tape> {
        self.worlds.as_ref().map(|worlds| &worlds.newest)
    }

    /// The frames after `sequence`. The oldest frame that is kept comes with its whole world.
    pub fn after(&self, sequence: u64) -> impl Iterator<Item = (&KeptFrame, Option<&Tape>)> {
        let first = self
            .frames
            .partition_point(|frame| frame.sequence <= sequence);
        let oldest_world = self.worlds.as_ref().map(|worlds| &worlds.oldest);
        let with_world = move |(position, frame)| (frame, oldest_world.filter(|_| position == 0));
        (first..).zip(self.frames.range(first..)).map(with_world)
    }

    /// Takes back the newest frame if it came too soon. Frames must be spaced so that a delay's worth
    /// fits in `max_bytes`, or each would be trimmed before anyone may see it.
    pub fn thin(&mut self, max_bytes: u64, delay_ms: u64, now: Millis) {
        let (allowance, delay) = (max_bytes as f64 / 2.0, delay_ms as f64);
        let mut latest = self.frames.iter().rev();
        let (Some(newest), Some(before)) = (latest.next(), latest.next()) else {
            return;
        };
        let is_released = now >= newest.recorded_at + delay;
        let least_spacing = delay * newest.bytes() as f64 / allowance;
        if self.bytes as f64 > allowance
            && !is_released
            && newest.recorded_at - before.recorded_at < least_spacing
            && let Some(worlds) = &mut self.worlds
            && let Some(earlier) = worlds.before_newest.take()
        {
            self.bytes -= newest.bytes();
            self.frames.pop_back();
            worlds.newest = earlier;
        }
    }

    pub fn add(
        &mut self,
        world: Tape,
        tick: u64,
        recorded_at: Millis,
        outcomes: Option<ByTeam<Outcome>>,
    ) -> Result<(), DataError> {
        let worlds = self.worlds.get_or_insert_with(|| Worlds {
            oldest: world.clone(),
            newest: world.clone(),
            before_newest: None,
        });
        let delta = delta::diff(worlds.newest.root(), world.root())?;
        worlds.before_newest = Some(std::mem::replace(&mut worlds.newest, world));
        let sequence = self.frames.back().map_or(1, |last| last.sequence + 1);
        let frame = KeptFrame {
            sequence,
            tick,
            recorded_at,
            delta,
            outcomes,
        };
        self.bytes += frame.bytes();
        self.frames.push_back(frame);
        Ok(())
    }

    /// The newest frame always stays.
    pub fn trim(&mut self, max_bytes: u64, oldest_kept: Millis) {
        while self.frames.len() > 1
            && let Some(dropped) = self.frames.pop_front_if(|first| {
                self.bytes as u64 > max_bytes || first.recorded_at < oldest_kept
            })
        {
            self.bytes -= dropped.bytes();
            if let (Some(worlds), Some(delta)) = (&mut self.worlds, &self.frames[0].delta)
                && let Ok(next) = delta::patch(worlds.oldest.root(), delta.root())
            {
                worlds.oldest = next;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object;

    #[test]
    fn the_oldest_frame_that_is_left_has_its_whole_world() {
        let mut log = FrameLog::default();
        for tick in 0..10u64 {
            log.add(object! { "x" => tick }, tick, tick as f64, None)
                .unwrap();
        }
        log.trim(u64::MAX, 7.0);
        let worlds: Vec<_> = log
            .after(0)
            .map(|(frame, world)| (frame.tick, world.map(|world| world.root().to_json())))
            .collect();
        assert_eq!(
            worlds,
            [(7, Some(r#"{"x":7}"#.into())), (8, None), (9, None)]
        );
        log.trim(0, 99.0);
        assert_eq!(log.after(0).count(), 1);
    }
}
