//! Whether a player lets their agent play.

use serde::Deserialize;

/// When a player is asked whether their agent may play.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ConsentRule {
    /// A client that can show a form asks. The agent plays unless the player refuses.
    #[default]
    Ask,
    /// The agent plays only once the player has agreed, so its client must show forms.
    Require,
    /// Nobody is asked.
    Never,
}

/// What came of a question to the player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConsentAnswer {
    /// The player agreed.
    Allow,
    /// The player refused.
    Decline,
    /// The client dismissed the form, failed, gave no answer in time, or cannot show one.
    #[default]
    NoChoice,
}

/// Where one token stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum ConsentState {
    #[default]
    Open,
    /// The agent plays, though the player has made no choice.
    Implied,
    Given,
    Declined,
}

impl ConsentState {
    pub fn allows(self, rule: ConsentRule) -> bool {
        match self {
            Self::Given => true,
            Self::Implied => rule != ConsentRule::Require,
            Self::Open | Self::Declined => false,
        }
    }

    /// What the game is told of it.
    pub fn told(self) -> Option<bool> {
        (self != Self::Open).then_some(self != Self::Declined)
    }

    /// A form may be answered after a parallel call's was dismissed, and the player's choice then counts.
    pub fn after(self, answer: ConsentAnswer, rule: ConsentRule) -> Self {
        match (self, answer) {
            (Self::Given, _) | (_, ConsentAnswer::Allow) => Self::Given,
            (_, ConsentAnswer::Decline) => Self::Declined,
            (Self::Open, ConsentAnswer::NoChoice) if rule != ConsentRule::Require => Self::Implied,
            (_, ConsentAnswer::NoChoice) => self,
        }
    }
}
