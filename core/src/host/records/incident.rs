//! What can keep an entrant from playing its seat, and when that voids the match.
//!
//! Whatever voids a match is also a way out of a loss. So the more easily a player can bring an incident
//! about, the more it takes for that to void the match.

use serde::{Deserialize, Serialize};

use crate::model::{NamedSeat, Outcome, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Incident {
    /// The bot took over from a failed policy, because the game had asked for that.
    BotByGamesChoice,
    /// The bot played after a policy had failed, because of a mandate or a controller that the owner set.
    BotByOwnersChoice,
    /// The seat's saved policy was written for the game as it used to be.
    StalePolicy,
    /// The host or its store could not load the seat's policy.
    FaultInLoad,
    /// The game's observation failed, or the host stopped the policy or could not restart it. A player may be able to provoke either.
    FaultInRound,
}

impl Incident {
    pub(super) fn reason(self) -> UncountedReason {
        match self {
            Self::BotByGamesChoice | Self::BotByOwnersChoice => UncountedReason::BotAfterFailure,
            Self::StalePolicy => UncountedReason::StalePolicy,
            Self::FaultInLoad | Self::FaultInRound => UncountedReason::HostFault,
        }
    }

    /// Whether the match counts for nobody. The incident took `share` of a seat's rounds, and its team stands at `outcome`.
    pub(super) fn voids_match(self, outcome: Outcome, share: f64) -> bool {
        let has_not_won = matches!(outcome, Outcome::Loss | Outcome::Draw);
        match self {
            Self::BotByGamesChoice | Self::StalePolicy => true,
            Self::BotByOwnersChoice => matches!(outcome, Outcome::Win | Outcome::Draw),
            Self::FaultInLoad => has_not_won && share >= 0.1,
            Self::FaultInRound => has_not_won && share > 0.5,
        }
    }
}

words! {
    /// Why a result stays off a record.
    #[non_exhaustive]
    pub enum UncountedReason {
        /// The built-in bot played after a policy had failed.
        BotAfterFailure = "bot_after_failure",
        /// A saved policy was written for the game as it used to be.
        StalePolicy = "stale_policy",
        /// A fault of the host or the game kept a policy from playing.
        HostFault = "host_fault",
        /// A commander did not lose, but had left most of its rounds to the bot or to a policy from the pool.
        MostlyBot = "mostly_bot",
    }
}

/// Why a match counts for nobody; with `mostly_bot`, why it does not count for that seat's commander.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Uncounted {
    /// The seat concerned.
    #[serde(flatten)]
    pub seat: NamedSeat,
    /// When it first happened.
    pub tick: u64,
    /// What happened.
    pub reason: UncountedReason,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_an_owner_can_choose_voids_a_loss() {
        assert!(!Incident::BotByOwnersChoice.voids_match(Outcome::Loss, 1.0));
        assert!(Incident::BotByOwnersChoice.voids_match(Outcome::Win, 0.01));
    }

    #[test]
    fn a_fault_that_a_player_might_provoke_must_take_most_rounds_and_never_voids_a_win() {
        let voids = |outcome, share| Incident::FaultInRound.voids_match(outcome, share);
        assert_eq!(
            [
                voids(Outcome::Loss, 0.5),
                voids(Outcome::Loss, 0.51),
                voids(Outcome::Win, 1.0)
            ],
            [false, true, false]
        );
    }
}
