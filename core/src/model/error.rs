//! Why a call on a host or match failed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::data::Value;
use crate::sandbox::{PolicyCode, PolicyError, SnapshotError};
use crate::schema::{Schema, SchemaCode, Segment, Violation};

/// The kinds of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ErrorCode {
    /// An argument is wrong.
    Invalid,
    /// The seat or match no longer allows this.
    Forbidden,
    /// Not now: a step is under way, or a limit on concurrent work is reached.
    Busy,
    /// The manifest does not offer this mode.
    ModeUnavailable,
    /// The match is held at its start, or waits for an absent agent.
    Paused,
    /// The seat's owner has not given its agent this scope.
    OutOfScope,
    /// The caller has used up its allowance for now.
    RateLimited,
    /// The token is revoked, expired or of another match.
    BadToken,
    /// The message or method is not one of the protocol.
    BadMessage,
    /// A deploy or a decision on an approval is under way.
    ApprovalPending,
    /// No approval with this id is pending.
    ApprovalNotFound,
    /// What was approved could not be carried out.
    ApprovalFailed,
    /// No match seats the commander's role.
    NotInMatch,
    /// The store could not be opened, read or written. Nothing was acknowledged.
    StoreFailed,
    /// The game's output failed the guard.
    Internal,
    /// A callback of the game failed.
    GameFailed,
    /// The handle is in use, by a callback's own caller or by another thread.
    Reentry,
    /// A policy failed to load, or failed its probe.
    // In Node, a policy's own fault is a result and not an error.
    #[serde(untagged)]
    #[cfg_attr(test, ts(type = "'host_error'"))]
    Policy(PolicyCode),
}

impl ErrorCode {
    /// The code as bindings spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Forbidden => "forbidden",
            Self::Busy => "busy",
            Self::ModeUnavailable => "mode_unavailable",
            Self::Paused => "paused",
            Self::OutOfScope => "out_of_scope",
            Self::RateLimited => "rate_limited",
            Self::BadToken => "bad_token",
            Self::BadMessage => "bad_message",
            Self::ApprovalPending => "approval_pending",
            Self::ApprovalNotFound => "approval_not_found",
            Self::ApprovalFailed => "approval_failed",
            Self::NotInMatch => "not_in_match",
            Self::StoreFailed => "store_failed",
            Self::Internal => "internal",
            Self::GameFailed => "game_failed",
            Self::Reentry => "reentry",
            Self::Policy(code) => code.as_str(),
        }
    }

    /// An error with this code.
    pub fn because(self, message: impl fmt::Display) -> Error {
        Error {
            code: self,
            message: message.to_string(),
            invalid: None,
            stack: Vec::new(),
            tick: None,
            is_over_hang_guard: false,
        }
    }
}

/// Where a value left its schema, and what belongs there. It repeats nothing of the value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "InvalidDetail"))]
pub struct Invalid {
    /// The reason.
    pub schema_code: SchemaCode,
    /// The place.
    pub path: Vec<Segment>,
    /// The type that belongs there.
    pub expected: String,
}

impl Invalid {
    pub(crate) fn new(violation: Violation, expected: impl FnOnce(&[Segment]) -> String) -> Self {
        Self {
            expected: expected(&violation.path),
            schema_code: violation.code,
            path: violation.path,
        }
    }

    /// An error whose message also shows what `value` holds there. `schema` is what it failed.
    pub(crate) fn explained(self, schema: &Schema, value: Value<'_>) -> Error {
        let message = self.explain(schema, value);
        Error {
            message,
            ..self.into()
        }
    }

    /// For the game's developer, since it repeats the input.
    pub(crate) fn explain(&self, schema: &Schema, value: Value<'_>) -> String {
        let violation = Violation {
            code: self.schema_code,
            path: self.path.clone(),
        };
        format!(
            "{}; expected {}",
            schema.describe_violation(value, &violation),
            self.expected
        )
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let violation = Violation {
            code: self.schema_code,
            path: self.path.clone(),
        };
        write!(f, "{violation}; expected {}", self.expected)
    }
}

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Failure", optional_fields))]
pub struct Error {
    /// The kind of failure.
    pub code: ErrorCode,
    /// The cause, for the game's developer.
    #[serde(rename = "reason")]
    pub message: String,
    /// For a value that failed its schema, where.
    #[serde(rename = "detail", skip_serializing_if = "Option::is_none")]
    pub invalid: Option<Box<Invalid>>,
    /// For a policy's own fault, as in [`PolicyError::stack`].
    #[serde(skip)]
    pub stack: Vec<String>,
    /// For a policy's own fault, as in [`PolicyError::tick`].
    #[serde(skip)]
    pub tick: Option<u64>,
    /// As in [`PolicyError`].
    #[serde(skip)]
    pub(crate) is_over_hang_guard: bool,
}

impl Error {
    pub(crate) fn is_policy_fault(&self) -> bool {
        matches!(self.code, ErrorCode::Policy(code) if code != PolicyCode::HostError)
    }

    /// The same error, with the `place` where it came about in front of its message.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self {
            message: format!("{place}: {}", self.message),
            ..self
        }
    }

    /// The policy's own fault, or else the same error.
    pub(crate) fn into_policy_fault(self) -> Result<PolicyError, Self> {
        match self.code {
            ErrorCode::Policy(code) if self.is_policy_fault() => Ok(PolicyError {
                code,
                message: self.message,
                stack: self.stack,
                tick: self.tick,
                is_over_hang_guard: self.is_over_hang_guard,
            }),
            _ => Err(self),
        }
    }

    /// An agent is not told what went wrong inside the game or the host, and its input is not repeated.
    pub(crate) fn for_agent(self) -> Self {
        match self.code {
            ErrorCode::Internal
            | ErrorCode::StoreFailed
            | ErrorCode::GameFailed
            | ErrorCode::Reentry
            | ErrorCode::Policy(_) => ErrorCode::Internal.because("the game or its host failed"),
            _ => match self.invalid {
                Some(invalid) => Self::from(*invalid),
                None => self,
            },
        }
    }
}

/// Why a callback of the game failed. Only the game's developer sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GameError(pub String);

/// What a callback of the game returns.
pub type GameResult<T = ()> = Result<T, GameError>;

impl From<SnapshotError> for Error {
    fn from(error: SnapshotError) -> Self {
        match error {
            SnapshotError::Refused(reason) => ErrorCode::Invalid.because(reason),
            SnapshotError::Host(error) => error.into(),
        }
    }
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self {
            code: ErrorCode::Invalid,
            message: invalid.to_string(),
            invalid: Some(Box::new(invalid)),
            stack: Vec::new(),
            tick: None,
            is_over_hang_guard: false,
        }
    }
}

impl From<PolicyError> for Error {
    fn from(error: PolicyError) -> Self {
        Self {
            code: ErrorCode::Policy(error.code),
            message: error.message,
            invalid: None,
            stack: error.stack,
            tick: error.tick,
            is_over_hang_guard: error.is_over_hang_guard,
        }
    }
}

impl From<GameError> for Error {
    fn from(GameError(cause): GameError) -> Self {
        ErrorCode::GameFailed.because(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.as_str(), self.message)
    }
}

impl std::error::Error for Error {}
