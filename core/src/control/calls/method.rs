//! The names of the calls, and who may make each.

use crate::control::settings::Scope;
use crate::manifest::Manifest;
use crate::model::{Error, ErrorCode, Word, words};

words! {
    /// The name of a [`super::SeatCall`].
    #[non_exhaustive]
    #[expect(missing_docs, reason = "`SeatCall` describes each")]
    pub enum Method {
        Briefing = "briefing",
        Skill = "skill",
        Observe = "observe",
        Act = "act",
        Sequence = "sequence",
        Wait = "wait",
        Ready = "ready",
        PolicyDeploy = "policyDeploy",
        PolicyStatus = "policyStatus",
        PolicyRollback = "policyRollback",
        Practice = "practice",
        Review = "review",
        Publish = "publish",
        Ladder = "ladder",
        Withdraw = "withdraw",
        Say = "say",
    }
}

/// How a match and the lobby treat a method, whatever its arguments.
#[derive(Clone, Copy)]
pub(crate) struct MethodRules {
    /// It leaves the game and the policy alone, so a team that is out may still call it.
    pub is_harmless: bool,
    /// The scope that an agent needs.
    pub scope: Option<Scope>,
    /// It waits until the seat's saved policy has loaded.
    pub needs_policy: bool,
    /// The lobby starts it again, if its match ends before it does.
    pub carries_on_in_lobby: bool,
}

const READ: MethodRules = MethodRules {
    is_harmless: true,
    scope: None,
    needs_policy: false,
    carries_on_in_lobby: false,
};
const CHANGE: MethodRules = MethodRules {
    is_harmless: false,
    ..READ
};

impl Method {
    /// The method with this name, or `bad_message`.
    pub fn read(name: &str) -> Result<Self, Error> {
        Self::named(name).ok_or_else(|| ErrorCode::BadMessage.because("no such method"))
    }

    /// Every method has a row here, so that a new one cannot get a rule by accident.
    pub(crate) fn rules(self) -> MethodRules {
        match self {
            Self::Briefing | Self::Skill | Self::Observe | Self::Wait | Self::Ready => READ,
            Self::Review | Self::Ladder => MethodRules {
                carries_on_in_lobby: true,
                ..READ
            },
            Self::PolicyStatus => MethodRules {
                needs_policy: true,
                carries_on_in_lobby: true,
                ..READ
            },
            // These two answer for the scope `act` in their acks.
            Self::Act | Self::Sequence => CHANGE,
            Self::PolicyDeploy | Self::PolicyRollback => MethodRules {
                scope: Some(Scope::Policy),
                carries_on_in_lobby: true,
                ..CHANGE
            },
            Self::Practice => MethodRules {
                scope: Some(Scope::Practice),
                needs_policy: true,
                carries_on_in_lobby: true,
                ..CHANGE
            },
            Self::Publish => MethodRules {
                scope: Some(Scope::Publish),
                needs_policy: true,
                carries_on_in_lobby: true,
                ..CHANGE
            },
            Self::Withdraw => MethodRules {
                scope: Some(Scope::Publish),
                ..CHANGE
            },
            Self::Say => MethodRules {
                scope: Some(Scope::Say),
                ..CHANGE
            },
        }
    }

    /// Whether the game has the mode that it needs. For most methods that is the mode of their scope.
    pub(crate) fn is_offered(self, manifest: &Manifest) -> bool {
        match self {
            Self::Sequence => manifest.control.sequence.is_some(),
            Self::Ladder | Self::Withdraw => manifest.control.ladder.is_some(),
            Self::PolicyStatus | Self::Review => Scope::Policy.has_mode(manifest),
            _ => self
                .rules()
                .scope
                .is_none_or(|scope| scope.has_mode(manifest)),
        }
    }

    pub(crate) fn not_offered(self) -> Error {
        ErrorCode::ModeUnavailable
            .because(format_args!("this game does not offer {}", self.as_str()))
    }

    /// `agent_scopes` is `None` for an owner, who needs none.
    pub(crate) fn require_allowed(
        self,
        manifest: &Manifest,
        agent_scopes: Option<&[Scope]>,
    ) -> Result<(), Error> {
        if !self.is_offered(manifest) {
            return Err(self.not_offered());
        }
        match (agent_scopes, self.rules().scope) {
            (Some(scopes), Some(needed)) if !scopes.contains(&needed) => {
                Err(ErrorCode::OutOfScope.because("the seat's owner has not allowed this"))
            }
            (None, Some(Scope::Say)) => Err(ErrorCode::Forbidden.because("only an agent may say")),
            _ => Ok(()),
        }
    }
}
