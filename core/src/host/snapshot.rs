//! Saves and restores all the policies of a match at once.

use serde::{Deserialize, Serialize};

use crate::host::policy::{FirstRunnerState, Runner, RunnerState};
use crate::host::replay::Mark;
use crate::host::seats::Seats;
use crate::host::signals::{SavedBoards, SignalBoard};
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode};
use crate::sandbox::{Envelope, Instance, SnapshotError};

const ENVELOPE: Envelope = Envelope {
    mark: b"P3MATCH2",
    holds: "a match's policies",
};
/// The first format differs only in the state of each runner.
const FIRST_ENVELOPE: Envelope = Envelope {
    mark: b"P3MATCH\0",
    ..ENVELOPE
};

#[derive(Serialize, Deserialize)]
struct SnapshotHead<S = RunnerState> {
    match_id: String,
    tick: u64,
    replay: Mark,
    signals: Option<SavedBoards>,
    policies: Vec<SavedPolicy<S>>,
}

#[derive(Serialize, Deserialize)]
struct SavedPolicy<S = RunnerState> {
    /// `team/role`.
    seat: String,
    artifact: [u8; 32],
    state: S,
    /// The length of its snapshot among the data. A dead policy has none.
    bytes: Option<usize>,
}

impl From<SnapshotHead<FirstRunnerState>> for SnapshotHead {
    fn from(first: SnapshotHead<FirstRunnerState>) -> Self {
        let SnapshotHead {
            match_id,
            tick,
            replay,
            signals,
            policies,
        } = first;
        let upgrade = |SavedPolicy {
                           seat,
                           artifact,
                           state,
                           bytes,
                       }| SavedPolicy {
            seat,
            artifact,
            state: RunnerState::from(state),
            bytes,
        };
        Self {
            match_id,
            tick,
            replay,
            signals,
            policies: policies.into_iter().map(upgrade).collect(),
        }
    }
}

/// Each installed policy, with the name of its seat.
fn runners<'a>(manifest: &Manifest, seats: &'a mut Seats) -> Vec<(String, &'a mut Runner)> {
    let mut runners = Vec::new();
    for state in seats.iter_mut() {
        let seat = state.seat();
        if let Some(runner) = state.policy_mut().runner_mut() {
            runners.push((
                format!(
                    "{}/{}",
                    manifest.teams[seat.team], manifest.roles[seat.role]
                ),
                runner,
            ));
        }
    }
    runners
}

/// No round may have the instances.
pub(crate) fn save(
    manifest: &Manifest,
    seats: &mut Seats,
    board: Option<&SignalBoard>,
    match_id: &str,
    tick: u64,
    replay: Mark,
) -> Result<Vec<u8>, Error> {
    let mut policies = Vec::new();
    let mut data = Vec::new();
    for (seat, runner) in runners(manifest, seats) {
        let snapshot = runner.snapshot()?;
        let bytes = snapshot.as_ref().map(Vec::len);
        policies.push(SavedPolicy {
            seat,
            artifact: runner.artifact().hash(),
            state: runner.state(),
            bytes,
        });
        data.extend(snapshot);
    }
    let head = SnapshotHead {
        match_id: match_id.into(),
        tick,
        replay,
        signals: board.map(SignalBoard::save),
        policies,
    };
    Ok(ENVELOPE.seal(&head, &data.iter().map(Vec::as_slice).collect::<Vec<_>>())?)
}

/// A snapshot whose instances have been made. Nothing has changed until [`Self::put_back`].
pub(crate) struct PreparedRestore {
    head: SnapshotHead,
    /// One for each of the head's policies.
    instances: Vec<Option<Instance>>,
}

impl PreparedRestore {
    /// The same seats must run the same artifacts as in the snapshot.
    pub fn new(manifest: &Manifest, seats: &mut Seats, snapshot: &[u8]) -> Result<Self, Error> {
        let (head, mut data): (SnapshotHead, _) = if snapshot.starts_with(FIRST_ENVELOPE.mark) {
            let (first, data): (SnapshotHead<FirstRunnerState>, _) =
                FIRST_ENVELOPE.open(snapshot)?;
            (first.into(), data)
        } else {
            ENVELOPE.open(snapshot)?
        };
        let runners = runners(manifest, seats);
        let theirs: Vec<&str> = head
            .policies
            .iter()
            .map(|saved| saved.seat.as_str())
            .collect();
        let ours: Vec<&str> = runners.iter().map(|(seat, _)| seat.as_str()).collect();
        if theirs != ours {
            let (theirs, ours) = (theirs.join(", "), ours.join(", "));
            return Err(ErrorCode::Invalid.because(format_args!(
                "the snapshot has policies for [{theirs:.500}], and the match for [{ours}]"
            )));
        }
        let mut instances = Vec::new();
        for ((seat, runner), saved) in runners.iter().zip(&head.policies) {
            if saved.artifact != runner.artifact().hash() {
                return Err(ErrorCode::Invalid.because(format_args!(
                    "the snapshot of {seat} is of another artifact"
                )));
            }
            instances.push(match saved.bytes {
                Some(bytes) => Some(
                    runner.resume(data.split_off(..bytes).ok_or_else(SnapshotError::damaged)?)?,
                ),
                None => None,
            });
        }
        Ok(Self { head, instances })
    }

    pub fn tick(&self) -> u64 {
        self.head.tick
    }

    /// `None` if the snapshot is of another match.
    pub fn replay_mark(&self, match_id: &str) -> Option<Mark> {
        (self.head.match_id == match_id).then_some(self.head.replay)
    }

    /// The match's `own` board with the snapshot's signals.
    pub fn board(&self, own: Option<&SignalBoard>) -> Result<Option<SignalBoard>, Error> {
        SignalBoard::restored(own, self.head.signals.as_ref())
    }

    pub fn put_back(self, manifest: &Manifest, seats: &mut Seats) {
        let saved = self.head.policies.iter().zip(self.instances);
        for ((_, runner), (saved, instance)) in runners(manifest, seats).into_iter().zip(saved) {
            runner.restore(saved.state, instance);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fixtures::Duel;

    fn saved(duel: &mut Duel) -> Vec<u8> {
        let mark = serde_json::from_str(r#"{"entries": 0, "rewinds": 0}"#).unwrap();
        save(
            &duel.manifest,
            &mut duel.seats,
            duel.guard.board(),
            "first",
            7,
            mark,
        )
        .unwrap()
    }

    fn prepare(duel: &mut Duel, snapshot: &[u8]) -> Result<PreparedRestore, Error> {
        PreparedRestore::new(&duel.manifest, &mut duel.seats, snapshot)
    }

    #[test]
    fn only_the_match_that_made_a_snapshot_may_rewind_its_replay() {
        let snapshot = saved(&mut Duel::new());
        let prepared = prepare(&mut Duel::new(), &snapshot).unwrap();
        assert_eq!(prepared.tick(), 7);
        assert!(prepared.replay_mark("first").is_some());
        assert!(prepared.replay_mark("second").is_none());
    }

    #[test]
    fn saved_signals_need_a_board() {
        let mut duel = Duel::new();
        let snapshot = saved(&mut duel);
        let prepared = prepare(&mut duel, &snapshot).unwrap();
        assert!(prepared.board(duel.guard.board()).unwrap().is_some());
        assert!(prepared.board(None).is_err());
    }

    #[test]
    fn a_snapshot_that_is_cut_short_is_refused() {
        let mut duel = Duel::new();
        let snapshot = saved(&mut duel);
        for length in 0..snapshot.len() {
            assert!(prepare(&mut duel, &snapshot[..length]).is_err());
        }
    }
}
