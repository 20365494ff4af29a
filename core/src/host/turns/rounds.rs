//! Counts the rounds of turns, so that neither a step nor a tick goes on for ever.

/// A game may pass the turn on for ever without a tick, and a step still has to end.
const MAX_ROUNDS_PER_STEP: u32 = 1024;
/// Policies may hand the turn to and fro for ever, as with an offer that is always declined.
const MAX_POLICY_ROUNDS_PER_TICK: u32 = 4096;

#[derive(Default)]
pub(crate) struct TurnRounds {
    /// An intent has been accepted in the round that is under way.
    has_move: bool,
    /// The places that were called in the first round of this tick.
    openers: Vec<usize>,
    /// The rounds of this tick in which a policy was called.
    policy_rounds: u32,
    /// Since the last step ended.
    rounds: u32,
    was_waiting: bool,
}

impl TurnRounds {
    pub fn begin_round(&mut self, called: &[usize], calls_policy: bool) {
        self.has_move = false;
        self.policy_rounds = self.policy_rounds.saturating_add(calls_policy.into());
        if self.openers.is_empty() {
            self.openers = called.into();
        }
    }

    pub fn note_move(&mut self) {
        self.has_move = true;
    }

    pub fn has_move_in_round(&self) -> bool {
        self.has_move
    }

    pub fn end_round(&mut self) {
        self.rounds = (self.rounds + 1) % MAX_ROUNDS_PER_STEP;
    }

    /// For a game that has stepped.
    pub fn end_tick(&mut self) {
        (self.rounds, self.policy_rounds) = (0, 0);
        self.openers.clear();
    }

    /// Whether this tick has gone on for too long for the policy at `place`. Those who began it are stopped
    /// first, so that a seat does not lose by answering them.
    pub fn has_outlasted(&self, place: usize) -> bool {
        let share = if self.openers.contains(&place) { 1 } else { 2 };
        self.policy_rounds >= share * MAX_POLICY_ROUNDS_PER_TICK
    }

    /// Whether the last round left its step unfinished.
    pub fn is_within_step(&self) -> bool {
        self.rounds > 0
    }

    /// Takes note of whether the match waits, and says whether it has just stopped doing so.
    pub fn stops_waiting(&mut self, is_waiting: bool) -> bool {
        std::mem::replace(&mut self.was_waiting, is_waiting) && !is_waiting
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_who_began_a_tick_are_stopped_first() {
        let mut rounds = TurnRounds::default();
        for round in 0..MAX_POLICY_ROUNDS_PER_TICK {
            rounds.begin_round(&[round as usize % 2], true);
        }
        assert!(rounds.has_outlasted(0) && !rounds.has_outlasted(1));
        rounds.end_tick();
        assert!(!rounds.has_outlasted(0));
    }
}
