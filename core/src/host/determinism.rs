//! Plays a match twice, side by side, and finds where the two first differ.

use std::sync::Arc;

use serde::Serialize;

use crate::data::delta::paired;
use crate::data::{Emit, Map, Tape, Unpacked, Value};
use crate::host::context::HostContext;
use crate::host::game::{Game, Guard, Setup};
use crate::host::matches::Match;
use crate::host::replay::{Playback, Recording};
use crate::host::setup::{MatchConfig, TickInterval};
use crate::manifest::Manifest;
use crate::model::{Bounded, Error, ErrorCode, GameResult, Seat};
use crate::object;
use crate::schema::Segment;

/// The first place at which two runs of one match differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Divergence {
    /// The game's tick.
    pub tick: u64,
    /// Into `{intents, debugView, <team>: {observations: {<role>: …}, view, report, outcome}}`.
    pub path: Vec<Segment>,
}

fn first_difference(a: Option<Value<'_>>, b: Option<Value<'_>>) -> Option<Vec<Segment>> {
    if a == b {
        return None;
    }
    let below = |segment: Segment, a, b| Some([vec![segment], first_difference(a, b)?].concat());
    let inner = match (a.map(Value::unpack), b.map(Value::unpack)) {
        (Some(Unpacked::Array(a)), Some(Unpacked::Array(b))) => (0..a.len().max(b.len()))
            .find_map(|index| below(Segment::Index(index), a.get(index), b.get(index))),
        (Some(Unpacked::Object(a)), Some(Unpacked::Object(b))) => paired(b, a)
            .chain(paired(a, b))
            .filter(|(_, other, own)| *other != Some(*own))
            .find_map(|(key, other, own)| {
                below(Segment::Field(key.as_str().into()), Some(own), other)
            }),
        _ => None,
    };
    Some(inner.unwrap_or_default())
}

/// All that can be seen of a game at one tick.
struct VisibleState {
    tick: u64,
    whole: Tape,
}

impl VisibleState {
    /// `intents` are what led to it. A dropped observation is an error, since it would hide a difference.
    fn of<G: Game>(
        guard: &mut Guard<G>,
        teams: &[usize],
        since_tick: u64,
        intents: Vec<Tape>,
    ) -> Result<Self, Error> {
        let manifest = Arc::clone(guard.manifest());
        let sections: Vec<usize> = (0..manifest.observation_sections().len()).collect();
        let mut members = vec![
            ("intents", intents.to_tape()),
            ("debugView", guard.debug_view()?),
        ];
        for &team in teams {
            let mut seen = Vec::new();
            for (role, name) in manifest.roles.iter().enumerate() {
                seen.push((
                    name,
                    guard.observe(Seat { team, role }, since_tick, &sections)?,
                ));
            }
            let outcome = guard.game().outcome(team)?;
            let side = object! {
                "observations" => Map(seen),
                "view" => guard.view(team, true).ok(),
                "report" => guard.report(team).ok(),
                "outcome" => outcome,
            };
            members.push((&manifest.teams[team], side));
        }
        Ok(Self {
            tick: guard.tick(),
            whole: Map(members).to_tape(),
        })
    }
}

/// `state_after` takes a run to its state after a number of steps, which rises from 0. It gives `None` past the end.
fn compare<R>(
    mut first: R,
    mut second: R,
    state_after: impl Fn(&mut R, u64) -> Result<Option<VisibleState>, Error>,
) -> Result<Option<Divergence>, Error> {
    let mut steps = 0;
    loop {
        let (a, b) = (
            state_after(&mut first, steps)?,
            state_after(&mut second, steps)?,
        );
        let Some(either) = a.as_ref().or(b.as_ref()) else {
            return Ok(None);
        };
        let [a, b] = [&a, &b].map(|state| state.as_ref().map(|state| state.whole.root()));
        if let Some(path) = first_difference(a, b) {
            return Ok(Some(Divergence {
                tick: either.tick,
                path,
            }));
        }
        steps += 1;
    }
}

pub(crate) fn check_match<G: Game>(
    host: &Arc<HostContext>,
    config: &MatchConfig,
    ticks: u64,
    mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
) -> Result<Option<Divergence>, Error> {
    let mut config = MatchConfig {
        seed: config.seed.or(Some(1)),
        ..config.clone()
    };
    // The log is emptied after each tick, which leaves no window for a checkpoint to move.
    if let Some(persistence) = &mut config.persistent {
        persistence.checkpoint_ticks = TickInterval::new(*TickInterval::RANGE.end())?;
    }
    let first = Match::create_for_check(host, &config, &mut create)?;
    let second = Match::create_for_check(host, &config, &mut create)?;
    let teams = first.teams().to_vec();
    compare(first, second, |played, steps| {
        let since_tick = played.tick();
        if steps > 0 {
            if steps > ticks || played.is_over() {
                return Ok(None);
            }
            played.step()?;
        }
        played.take_events();
        let intents: Result<_, _> = played
            .take_replay_entries()
            .lines()
            .map(Tape::parse)
            .collect();
        let intents = intents
            .map_err(|fault| ErrorCode::Internal.because(format_args!("an intent is {fault}")))?;
        VisibleState::of(played.guard(), &teams, since_tick, intents).map(Some)
    })
}

pub(crate) fn check_replay<G: Game>(
    manifest: &Arc<Manifest>,
    replay: Value<'_>,
    mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
) -> Result<Option<Divergence>, Error> {
    let recording = Arc::new(Recording::read(manifest, replay)?);
    let mut start = || Playback::start(manifest, Arc::clone(&recording), None, &mut create);
    // A difference between the two runs has a path, and so says more than a departure from the record.
    let (first, second) = (start()?.ignore_record(), start()?.ignore_record());
    let divergence = compare(first, second, |playback, steps| {
        let since_tick = playback.tick();
        let target = if steps == 0 {
            since_tick
        } else {
            since_tick + 1
        };
        if target > recording.ticks() {
            return Ok(None);
        }
        playback.seek(Some(target))?;
        playback.take_events();
        VisibleState::of(
            playback.guard(),
            recording.sides().teams(),
            since_tick,
            Vec::new(),
        )
        .map(Some)
    })?;
    if divergence.is_none() {
        start()?.seek(None)?;
    }
    Ok(divergence)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Serde;
    use crate::testing::tape;

    fn difference(a: &str, b: &str) -> String {
        Serde(first_difference(Some(tape(a).root()), Some(tape(b).root())))
            .to_tape()
            .root()
            .to_json()
    }

    #[test]
    fn the_path_leads_to_the_first_value_that_differs_or_is_missing() {
        assert_eq!(
            difference(r#"{"a":[1,{"b":2}],"c":3}"#, r#"{"a":[1,{"b":4}],"c":5}"#),
            r#"["a",1,"b"]"#
        );
        assert_eq!(difference(r#"{"a":1}"#, r#"{"a":1,"z":2}"#), r#"["z"]"#);
        assert_eq!(difference("[1]", "[1]"), "null");
    }
}
