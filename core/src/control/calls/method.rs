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
        Publish = "publish",
        Say = "say",
    }
}

impl Method {
    /// The method with this name, or `bad_message`.
    pub fn read(name: &str) -> Result<Self, Error> {
        Self::named(name).ok_or_else(|| ErrorCode::BadMessage.because("no such method"))
    }

    /// Whether it leaves the game and the policy alone, so that a team that is out may still call it.
    pub(crate) fn is_read(self) -> bool {
        match self {
            Self::Briefing
            | Self::Skill
            | Self::Observe
            | Self::Wait
            | Self::Ready
            | Self::PolicyStatus => true,
            Self::Act
            | Self::Sequence
            | Self::PolicyDeploy
            | Self::PolicyRollback
            | Self::Practice
            | Self::Publish
            | Self::Say => false,
        }
    }

    /// Whether it has to wait until the seat's saved policy has loaded.
    pub(crate) fn needs_policy(self) -> bool {
        matches!(self, Self::PolicyStatus | Self::Practice | Self::Publish)
    }

    /// Whether the lobby can start it again, if its match ends before it does.
    pub(crate) fn carries_on_in_lobby(self) -> bool {
        matches!(
            self,
            Self::PolicyDeploy
                | Self::PolicyRollback
                | Self::Publish
                | Self::Practice
                | Self::PolicyStatus
        )
    }

    /// The scope that an agent needs. `act` and `sequence` answer for theirs in their acks.
    fn scope(self) -> Option<Scope> {
        match self {
            Self::PolicyDeploy | Self::PolicyRollback => Some(Scope::Policy),
            Self::Practice => Some(Scope::Practice),
            Self::Publish => Some(Scope::Publish),
            Self::Say => Some(Scope::Say),
            Self::Briefing
            | Self::Skill
            | Self::Observe
            | Self::Act
            | Self::Sequence
            | Self::Wait
            | Self::Ready
            | Self::PolicyStatus => None,
        }
    }

    /// Whether the game has the mode that it needs.
    pub(crate) fn is_offered(self, manifest: &Manifest) -> bool {
        match self {
            Self::Sequence => manifest.control.sequence.is_some(),
            Self::PolicyStatus => Scope::Policy.has_mode(manifest),
            _ => self.scope().is_none_or(|scope| scope.has_mode(manifest)),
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
        match (agent_scopes, self.scope()) {
            (Some(scopes), Some(needed)) if !scopes.contains(&needed) => {
                Err(ErrorCode::OutOfScope.because("the seat's owner has not allowed this"))
            }
            (None, Some(Scope::Say)) => Err(ErrorCode::Forbidden.because("only an agent may say")),
            _ => Ok(()),
        }
    }
}
