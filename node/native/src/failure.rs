//! How a failed call reaches JavaScript: as an `Error` whose `code` is one of the core's.

use std::fmt::Display;

use napi::JsError;
use playerthree::data::Serde;
use playerthree::host::{self, ErrorCode};
use playerthree::sandbox::{PolicyError, SnapshotError};

use crate::json::to_json;

/// The namespace of a [`Failure::Core`]'s code, as in `playerthree:invalid`. It tells these errors
/// from Node's and the game's own.
pub const CODE_NAMESPACE: &str = "playerthree";

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    /// The typed layer throws it as a `PlayerThreeError`.
    Core(host::Error),
    /// A schema, manifest or replay is wrong. The game gets a plain `Error` with this message.
    InvalidDocument(String),
    /// Node-API itself failed.
    Napi(napi::Error),
}

impl Failure {
    /// An argument is wrong.
    pub fn invalid(reason: impl Display) -> Self {
        Self::Core(ErrorCode::Invalid.because(reason))
    }

    /// Gives each fault a line, as `playerthree/<module>: <fault>`.
    pub fn faults(module: &str, faults: impl IntoIterator<Item = impl Display>) -> Self {
        let lines: Vec<String> = faults
            .into_iter()
            .map(|fault| format!("playerthree/{module}: {fault}"))
            .collect();
        Self::InvalidDocument(lines.join("\n"))
    }

    /// Sorts an error from playing a replay. An `invalid` with a detail is about the game's
    /// signal limits; every other `invalid` is about the replay.
    pub fn from_playback(error: host::Error) -> Self {
        if error.code == ErrorCode::Invalid && error.invalid.is_none() {
            Self::InvalidDocument(error.message)
        } else {
            Self::Core(error)
        }
    }
}

impl From<host::Error> for Failure {
    fn from(error: host::Error) -> Self {
        Self::Core(error)
    }
}

impl From<PolicyError> for Failure {
    fn from(error: PolicyError) -> Self {
        Self::Core(error.into())
    }
}

impl From<SnapshotError> for Failure {
    fn from(error: SnapshotError) -> Self {
        Self::Core(error.into())
    }
}

impl From<napi::Error> for Failure {
    fn from(error: napi::Error) -> Self {
        Self::Napi(error)
    }
}

/// `#[napi]` calls this on the error that a function returns, and throws the result.
impl From<Failure> for JsError<String> {
    fn from(failure: Failure) -> Self {
        let error = match failure {
            Failure::Core(error) => {
                let code = format!("{CODE_NAMESPACE}:{}", error.code.as_str());
                let mut thrown = coded(&code, error.message);
                // napi's errors have no room for other members, so the detail is the cause.
                if let Some(detail) = error.invalid {
                    thrown.set_cause(napi::Error::from_reason(to_json(&Serde(detail))));
                }
                thrown
            }
            Failure::InvalidDocument(message) => coded(ErrorCode::Invalid.as_str(), message),
            Failure::Napi(error) => coded(error.status.as_ref(), error.reason.clone()),
        };
        error.into()
    }
}

fn coded(code: &str, message: String) -> napi::Error<String> {
    napi::Error::new(code.to_owned(), message)
}
