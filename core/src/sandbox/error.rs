//! The ways in which a policy fails.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::MESSAGE_MAX_BYTES;
use crate::data::DataError;

/// The failures of the Policy ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PolicyErrorCode"))]
#[non_exhaustive]
pub enum PolicyCode {
    /// The limits do not list the runtime.
    RuntimeNotAllowed,
    /// The artifact, the match data or the observation is over its limit.
    TooLarge,
    /// The JS source does not compile, or is not UTF-8.
    Compile,
    /// The wasm module is invalid, or uses what the sandbox does not offer.
    BadModule,
    /// The wasm module imports something other than `env.log`.
    ImportsNotAllowed,
    /// A required export is absent or has the wrong type.
    MissingExport,
    /// The policy needs more memory than it may have.
    MemoryLimit,
    /// The call or load ran over its budget.
    Timeout,
    /// A JS exception or a wasm trap.
    Threw,
    /// The output, the `detail` or the given input is not what the ABI asks for.
    BadOutput,
    /// The host failed, for instance for lack of memory. It is not the policy's fault.
    HostError,
}

impl PolicyCode {
    /// Every code, so that a binding can check that it maps them all.
    #[doc(hidden)]
    pub const ALL: &[Self] = &[
        Self::RuntimeNotAllowed,
        Self::TooLarge,
        Self::Compile,
        Self::BadModule,
        Self::ImportsNotAllowed,
        Self::MissingExport,
        Self::MemoryLimit,
        Self::Timeout,
        Self::Threw,
        Self::BadOutput,
        Self::HostError,
    ];

    /// The code as agents and bindings spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::RuntimeNotAllowed => "runtime_not_allowed",
            Self::TooLarge => "too_large",
            Self::Compile => "compile",
            Self::BadModule => "bad_module",
            Self::ImportsNotAllowed => "imports_not_allowed",
            Self::MissingExport => "missing_export",
            Self::MemoryLimit => "memory_limit",
            Self::Timeout => "timeout",
            Self::Threw => "threw",
            Self::BadOutput => "bad_output",
            Self::HostError => "host_error",
        }
    }

    /// An error with this code. The message is cut to [`MESSAGE_MAX_BYTES`].
    pub fn because(self, message: impl fmt::Display) -> PolicyError {
        let mut message = message.to_string();
        message.truncate(message.floor_char_boundary(MESSAGE_MAX_BYTES));
        PolicyError {
            code: self,
            message,
            stack: Vec::new(),
            tick: None,
            is_over_hang_guard: false,
        }
    }
}

/// Why a load or a call failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PolicyError {
    /// The kind of failure.
    pub code: PolicyCode,
    /// The cause. It may hold the policy's own text, so only its author should be shown it.
    pub message: String,
    /// The functions that were running, the innermost first, each as `name (file:line:column)` or `name`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(optional, as = "Option<_>"))]
    pub stack: Vec<String>,
    /// For a call in a match, in practice or in a probe, the tick of its observation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tick: Option<u64>,
    /// It ran out of wall time and not of its budget, because the machine left it waiting.
    #[serde(skip)]
    pub(crate) is_over_hang_guard: bool,
}

impl PolicyError {
    /// The error for a value, called `name`, that could not be read.
    #[doc(hidden)]
    pub fn unreadable(name: &str, fault: &DataError) -> Self {
        let code = if *fault == DataError::TooLarge {
            PolicyCode::TooLarge
        } else {
            PolicyCode::BadOutput
        };
        code.because(format_args!("{name}: {fault}"))
    }

    /// The host's own fault, if it failed, or left the policy waiting until its hang guard ran out.
    pub(crate) fn host_fault(&self) -> Option<Self> {
        if self.is_over_hang_guard {
            return Some(Self::host("a policy was kept waiting, over the hang guard"));
        }
        (self.code == PolicyCode::HostError).then(|| Self::host(&self.message))
    }

    /// Removes all that may be the policy's own text.
    pub(crate) fn redact(&mut self) {
        self.message.clear();
        self.stack.clear();
    }

    pub(crate) fn host(cause: impl fmt::Display) -> Self {
        PolicyCode::HostError.because(format_args!("{cause:#}"))
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code.as_str(), self.message)
    }
}

impl std::error::Error for PolicyError {}

#[cfg(test)]
mod tests {
    use ts_rs::{Config, TS};

    use super::*;

    #[test]
    fn the_list_of_codes_is_complete() {
        let listed: Vec<String> = PolicyCode::ALL
            .iter()
            .map(|code| format!("\"{}\"", code.as_str()))
            .collect();
        // The TypeScript union is derived from the enum, so it has every variant.
        assert_eq!(listed.join(" | "), PolicyCode::inline(&Config::new()));
    }
}
