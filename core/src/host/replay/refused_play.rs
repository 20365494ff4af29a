//! Judges a replay without `checks` by the game's answers.
//!
//! Such a replay does not say whether the host ended its match. If the game still runs at the last tick,
//! only its refusals can tell a changed game from an ended match. Players send bad intents too, so the
//! evidence must be more than one of them would leave.

use std::collections::BTreeMap;

use super::recording::{Action, ReplayEntry};
use super::refusals::Refusals;
use crate::model::Seat;

/// A policy that is stuck repeats one or two.
const MIN_DIFFERENT_INTENTS: usize = 3;
/// A changed game accepts an intent by chance more often than proper play has one refused.
const REFUSAL_WEIGHT: i64 = 3;

/// The end of a replay, in which the game refuses most of what was played.
pub(super) struct RefusedPlay {
    pub from_tick: u64,
    pub refused: usize,
    pub intents: usize,
}

/// The intents of one tick, until a seat gets a second turn in it. One that is accepted explains the
/// others, which may be a seat's further tries or come from seats that were not to move.
struct Round {
    tick: u64,
    /// The intents before it, and how many of those were refused.
    before: (usize, usize),
    is_refused: bool,
}

/// `None` unless the game accepts nothing in most rounds and in the last, refuses most intents of every
/// team that sent any, and refuses several different ones.
pub(super) fn find_refused_play(
    entries: &[ReplayEntry],
    refusals: &Refusals,
) -> Option<RefusedPlay> {
    let (mut rounds, mut seats_in_round) = (Vec::<Round>::new(), Vec::<Seat>::new());
    let (mut intents, mut refused) = (0, 0);
    let mut lead_by_team = BTreeMap::<usize, i64>::new();
    let mut different = Vec::new();
    for (number, entry) in entries.iter().enumerate() {
        let Action::Intent { intent, .. } = &entry.action else {
            continue;
        };
        let is_refused = refusals.contains(number);
        let goes_on = seats_in_round.last() == Some(&entry.seat);
        match rounds.last_mut().filter(|round| round.tick == entry.tick) {
            Some(round) if goes_on => round.is_refused &= is_refused,
            Some(round) if !seats_in_round.contains(&entry.seat) => {
                round.is_refused &= is_refused;
                seats_in_round.push(entry.seat);
            }
            _ => {
                seats_in_round = vec![entry.seat];
                rounds.push(Round {
                    tick: entry.tick,
                    before: (intents, refused),
                    is_refused,
                });
            }
        }
        intents += 1;
        refused += usize::from(is_refused);
        *lead_by_team.entry(entry.seat.team).or_default() += lead(is_refused);
        if is_refused
            && different.len() < MIN_DIFFERENT_INTENTS
            && !different.contains(&intent.root())
        {
            different.push(intent.root());
        }
    }

    let is_evident = rounds.last()?.is_refused
        && rounds
            .iter()
            .map(|round| lead(round.is_refused))
            .sum::<i64>()
            > 0
        && lead_by_team.values().all(|lead| *lead > 0)
        && different.len() == MIN_DIFFERENT_INTENTS;
    let first = first_changed(&rounds)?;
    is_evident.then_some(RefusedPlay {
        from_tick: first.tick,
        intents: intents - first.before.0,
        refused: refused - first.before.1,
    })
}

/// The round from which the rest weighs most, so that a stray refusal in proper play is not blamed.
fn first_changed(rounds: &[Round]) -> Option<&Round> {
    let weighed = rounds.iter().rev().scan(0, |weight, round| {
        *weight += if round.is_refused { REFUSAL_WEIGHT } else { -1 };
        Some((*weight, round))
    });
    Some(weighed.max_by_key(|(weight, _)| *weight)?.1)
}

/// How far one answer puts the refusals ahead.
fn lead(is_refused: bool) -> i64 {
    if is_refused { 1 } else { -1 }
}
