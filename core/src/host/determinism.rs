//! Plays a match twice, side by side, and finds where the two first differ.

use std::sync::Arc;

use super::guard::Guarded;
use super::playback::Recording;
use super::setup::Purpose;
use super::{Error, ErrorCode, Game, GameResult, Host, MatchConfig, Playback, Seat, Setup};
use crate::data::delta::paired;
use crate::data::{Emit, Serde, Tape, Unpacked, Value};
use crate::object;
use crate::schema::Segment;

/// The first place at which two runs of one match differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// The game's tick.
    pub tick: u64,
    /// Into `{intents, debugView, <team>: {observations: {<role>: …}, view, report, outcome}}`.
    pub path: Vec<Segment>,
}

impl Divergence {
    /// `{tick, path}`.
    pub fn to_tape(&self) -> Tape {
        object! { "tick" => self.tick, "path" => Serde(&self.path) }
    }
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

/// All that can be seen of a game, after the `intents` that led to it. A dropped observation is an error,
/// since it would hide a difference.
fn portrait<G: Game>(
    guarded: &mut Guarded<G>,
    teams: &[usize],
    since_tick: u64,
    intents: Vec<Tape>,
) -> Result<Tape, Error> {
    let manifest = Arc::clone(&guarded.manifest);
    let sections: Vec<usize> = (0..manifest.observation_sections().len()).collect();
    let mut members = vec![
        ("intents", intents.to_tape()),
        ("debugView", guarded.debug_view()?),
    ];
    for team in teams.iter().copied() {
        let mut seen = Vec::new();
        for (role, name) in manifest.roles.iter().enumerate() {
            seen.push((
                name,
                guarded.observe(Seat { team, role }, since_tick, &sections)?,
            ));
        }
        let (outcome, view, report) = (
            guarded.game.outcome(team)?,
            guarded.view(team, true).ok(),
            guarded.report(team).ok(),
        );
        let side = object! { "observations" => crate::data::Map(seen), "view" => view, "report" => report, "outcome" => outcome };
        members.push((&manifest.teams[team], side));
    }
    Ok(crate::data::Map(members).to_tape())
}

/// `advance` takes a run to its next tick and gives that tick and its portrait, or `None` at the end.
fn compare<R>(
    mut runs: [R; 2],
    mut advance: impl FnMut(&mut R) -> Result<Option<(u64, Tape)>, Error>,
) -> Result<Option<Divergence>, Error> {
    let mut last_tick = 0;
    loop {
        let [a, b] = [advance(&mut runs[0])?, advance(&mut runs[1])?];
        last_tick = a
            .as_ref()
            .or(b.as_ref())
            .map_or(last_tick, |(tick, _)| *tick);
        let [a, b] = [&a, &b].map(|run| run.as_ref().map(|(_, portrait)| portrait.root()));
        if let Some(path) = first_difference(a, b) {
            return Ok(Some(Divergence {
                tick: last_tick,
                path,
            }));
        } else if a.is_none() {
            return Ok(None);
        }
    }
}

impl Host {
    /// Lets the built-in bots play the match of `config` twice, for at most `ticks`.
    pub fn check_determinism<G: Game>(
        &self,
        config: &MatchConfig,
        ticks: u64,
        mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<Option<Divergence>, Error> {
        let config = MatchConfig {
            seed: config.seed.or(Some(1)),
            ready_seconds: None,
            ..config.clone()
        };
        let mut run = || {
            let mut played = self.assemble(&config, Purpose::Check, &mut create)?;
            // The log is emptied after each tick, which leaves no window to move.
            played
                .checkpoints
                .iter_mut()
                .for_each(|kept| kept.persistence.checkpoint_ticks = u64::MAX);
            Ok::<_, Error>((played, 0))
        };
        compare([run()?, run()?], |(played, looks)| {
            if *looks > ticks || (*looks > 0 && played.is_over()) {
                return Ok(None);
            }
            let since_tick = played.tick;
            if std::mem::replace(looks, *looks + 1) > 0 {
                played.step()?;
            }
            played.take_events();
            let entries = std::mem::take(&mut played.log.entries).to_lines();
            let intents = entries.lines().map(Tape::parse).collect::<Result<_, _>>();
            let intents = intents.map_err(|fault| {
                ErrorCode::Internal.because(format_args!("an intent is {fault}"))
            })?;
            Ok(Some((
                played.tick,
                portrait(
                    &mut played.guarded,
                    &played.sides.teams,
                    since_tick,
                    intents,
                )?,
            )))
        })
    }

    /// Plays `replay` back twice, which covers what agents, policies and owners did.
    pub fn check_replay_determinism<G: Game>(
        &self,
        replay: Value<'_>,
        mut create: impl FnMut(Setup<'_>) -> GameResult<G>,
    ) -> Result<Option<Divergence>, Error> {
        let recording = Arc::new(Recording::read(self.manifest(), replay)?);
        let mut run = || {
            Ok::<_, Error>((
                Playback::start(self.manifest(), Arc::clone(&recording), None, &mut create)?,
                false,
            ))
        };
        compare([run()?, run()?], |(playback, has_begun)| {
            let (since_tick, target) = (
                playback.tick,
                playback.tick + u64::from(std::mem::replace(has_begun, true)),
            );
            if target > recording.ticks {
                return Ok(None);
            }
            playback.seek(Some(target))?;
            playback.take_events();
            Ok(Some((
                playback.tick,
                portrait(
                    &mut playback.guarded,
                    &recording.sides.teams,
                    since_tick,
                    Vec::new(),
                )?,
            )))
        })
    }
}
