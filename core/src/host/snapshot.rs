//! Saves and restores all the policies of a match at once.

use serde::{Deserialize, Serialize};

use super::replay::Mark;
use super::runner::{FirstStanding, Standing};
use super::signals::SavedBoards;
use super::{Error, ErrorCode, Game, Match, SignalBoard};
use crate::sandbox::{Envelope, SnapshotError};

const ENVELOPE: Envelope = Envelope {
    mark: b"P3MATCH2",
    holds: "a match's policies",
};
/// The first format differs only in each policy's standing.
const FIRST_ENVELOPE: Envelope = Envelope {
    mark: b"P3MATCH\0",
    ..ENVELOPE
};

#[derive(Serialize, Deserialize)]
struct Head<S = Standing> {
    match_id: String,
    tick: u64,
    replay: Mark,
    signals: Option<SavedBoards>,
    policies: Vec<SavedPolicy<S>>,
}

#[derive(Serialize, Deserialize)]
struct SavedPolicy<S = Standing> {
    /// `team/role`.
    seat: String,
    artifact: [u8; 32],
    standing: S,
    /// The length of its snapshot among the data. A dead policy has none.
    bytes: Option<usize>,
}

/// The head and the data of a snapshot in either format.
fn open(snapshot: &[u8]) -> Result<(Head, &[u8]), SnapshotError> {
    if !snapshot.starts_with(FIRST_ENVELOPE.mark) {
        return ENVELOPE.open(snapshot);
    }
    let (
        Head::<FirstStanding> {
            match_id,
            tick,
            replay,
            signals,
            policies,
        },
        data,
    ) = FIRST_ENVELOPE.open(snapshot)?;
    let upgrade = |SavedPolicy {
                       seat,
                       artifact,
                       standing,
                       bytes,
                   }| SavedPolicy {
        seat,
        artifact,
        standing: Standing::from(standing),
        bytes,
    };
    let policies = policies.into_iter().map(upgrade).collect();
    Ok((
        Head {
            match_id,
            tick,
            replay,
            signals,
            policies,
        },
        data,
    ))
}

impl From<SnapshotError> for Error {
    fn from(error: SnapshotError) -> Self {
        match error {
            SnapshotError::Refused(reason) => ErrorCode::Invalid.because(reason),
            SnapshotError::Host(error) => error.into(),
        }
    }
}

impl<G: Game> Match<G> {
    /// The state of every seat's policy, as bytes. It is `busy` during a step.
    pub fn snapshot_policies(&mut self) -> Result<Vec<u8>, Error> {
        let (mut policies, mut data) = (Vec::new(), Vec::new());
        for (place, seat) in self.seats_with_policies()? {
            let runner = self.seats[place]
                .occupant
                .policy
                .as_mut()
                .expect("it was listed");
            let snapshot = runner.snapshot()?;
            let bytes = snapshot.as_ref().map(Vec::len);
            policies.push(SavedPolicy {
                seat,
                artifact: runner.artifact().hash(),
                standing: runner.standing(),
                bytes,
            });
            data.extend(snapshot);
        }
        let head = Head {
            match_id: self.id.to_string(),
            tick: self.tick,
            replay: self.log.mark(),
            signals: self.guarded.board.as_ref().map(SignalBoard::save),
            policies,
        };
        Ok(ENVELOPE.seal(&head, &data.iter().map(Vec::as_slice).collect::<Vec<_>>())?)
    }

    /// Puts back every policy, or none. The same seats must run the same artifacts as in the snapshot.
    ///
    /// Restore the game first: the match then goes to the snapshot's tick too, with its signals and its
    /// replay. If the game was left where it was, only the policies go back.
    pub fn restore_policies(&mut self, snapshot: &[u8]) -> Result<(), Error> {
        self.require_not_halted()?;
        let seats = self.seats_with_policies()?;
        let (head, mut data) = open(snapshot)?;
        let theirs: Vec<&str> = head
            .policies
            .iter()
            .map(|saved| saved.seat.as_str())
            .collect();
        let ours: Vec<&str> = seats.iter().map(|(_, seat)| seat.as_str()).collect();
        if theirs != ours {
            let [theirs, ours] = [theirs, ours].map(|seats| seats.join(", "));
            return Err(ErrorCode::Invalid.because(format_args!(
                "the snapshot has policies for [{theirs:.500}], and the match for [{ours}]"
            )));
        }
        let mut restored = Vec::new();
        for ((place, seat), saved) in seats.iter().zip(&head.policies) {
            let runner = self.seats[*place]
                .occupant
                .policy
                .as_ref()
                .expect("it was listed");
            if saved.artifact != runner.artifact().hash() {
                return Err(ErrorCode::Invalid.because(format_args!(
                    "the snapshot of {seat} is of another artifact"
                )));
            }
            let own = saved
                .bytes
                .map(|bytes| data.split_off(..bytes).ok_or_else(SnapshotError::damaged));
            restored.push(own.map(|own| runner.resume(own?)).transpose()?);
        }
        let tick = self.guarded.game.tick()?;
        if tick != head.tick && tick != self.tick {
            return Err(ErrorCode::Invalid.because(format_args!(
                "the game is at tick {tick}, and the snapshot at {}",
                head.tick
            )));
        }
        let misfit = || ErrorCode::Invalid.because("the snapshot's signals do not fit this match");
        let board = match (&self.guarded.board, &head.signals) {
            (None, None) => None,
            (Some(own), Some(saved)) => Some(own.with_saved(saved).ok_or_else(misfit)?),
            _ => return Err(misfit()),
        };

        for (((place, _), saved), instance) in seats.iter().zip(&head.policies).zip(restored) {
            self.seats[*place]
                .occupant
                .policy
                .as_mut()
                .expect("it was listed")
                .go_back(saved.standing, instance);
        }
        self.move_to(tick);
        if tick == head.tick {
            self.guarded.board = board;
            self.rewind_replay((head.match_id == *self.id).then_some(head.replay));
        }
        Ok(())
    }

    /// Nobody may be left asking the game for the events since a tick that has not come.
    fn move_to(&mut self, tick: u64) {
        self.waits
            .iter_mut()
            .for_each(|wait| wait.move_in_time(self.tick, tick));
        let of_seats = self.seats.iter_mut().flat_map(|state| {
            let policy = state
                .occupant
                .policy
                .as_mut()
                .map(|runner| &mut runner.since_tick);
            let sequence = state
                .occupant
                .sequence
                .as_mut()
                .map(|sequence| &mut sequence.checked_tick);
            [policy, sequence, state.bot_since_tick.as_mut()]
                .into_iter()
                .flatten()
        });
        for since in of_seats.chain(self.streams.iter_mut().map(|stream| &mut stream.since_tick)) {
            *since = tick.min(*since);
        }
        (self.tick, self.step_failed, self.failed_steps) = (tick, false, 0);
        self.publish_whereabouts();
    }

    /// Their places and names. A round holds the instances, so there must be none.
    fn seats_with_policies(&self) -> Result<Vec<(usize, String)>, Error> {
        if self.round.is_some() {
            return Err(
                ErrorCode::Busy.because("policies can be saved or restored only between steps")
            );
        }
        let manifest = self.manifest();
        let seats = self
            .seats
            .iter()
            .enumerate()
            .filter(|(_, state)| state.occupant.policy.is_some());
        Ok(seats
            .map(|(place, state)| {
                (
                    place,
                    format!(
                        "{}/{}",
                        manifest.teams[state.seat.team], manifest.roles[state.seat.role]
                    ),
                )
            })
            .collect())
    }
}
