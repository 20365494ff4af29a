//! Status codes, and the error object that explains one.

use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::sync::LazyLock;

use p3::data::{DataError, Tape};
use p3::host::{Error, ErrorCode};
use p3::sandbox::{PolicyCode, PolicyError};
use p3::schema::Faults;

use crate::abi::boundary::free;
use crate::abi::value::p3_value;

/// P3_OK, or one of the other P3_ codes up to P3_HOST_ERROR.
pub type p3_status = i32;

/// Success.
pub const P3_OK: p3_status = 0;
/// An argument is NULL, not UTF-8, out of range or does not fit its schema.
pub const P3_INVALID: p3_status = 1;
/// The seat or match no longer allows this.
pub const P3_FORBIDDEN: p3_status = 2;
/// Not now: a step is under way, or a limit on concurrent work is reached.
pub const P3_BUSY: p3_status = 3;
/// The manifest does not offer this mode.
pub const P3_MODE_UNAVAILABLE: p3_status = 4;
/// What the game wrote does not fit its manifest.
pub const P3_INTERNAL: p3_status = 5;
/// A callback of the game failed. Callbacks may return this code too.
pub const P3_GAME_FAILED: p3_status = 6;
/// The handle is in use, by a callback's own caller or by another thread.
pub const P3_REENTRY: p3_status = 7;
/// A bug in this library. Free the handle.
pub const P3_PANIC: p3_status = 8;
/// The match is held at its start, or waits for an absent agent.
pub const P3_PAUSED: p3_status = 9;
/// The seat's owner has not given its agent this scope.
pub const P3_OUT_OF_SCOPE: p3_status = 10;
/// The caller has used up its allowance for now.
pub const P3_RATE_LIMITED: p3_status = 11;
/// The token is revoked, expired or of another match.
pub const P3_BAD_TOKEN: p3_status = 12;
/// There is no such method.
pub const P3_BAD_MESSAGE: p3_status = 13;
/// A deploy or a decision on an approval is under way.
pub const P3_APPROVAL_PENDING: p3_status = 14;
/// No approval with this id is pending.
pub const P3_APPROVAL_NOT_FOUND: p3_status = 15;
/// What was approved could not be carried out.
pub const P3_APPROVAL_FAILED: p3_status = 16;
/// No match seats the commander's role.
pub const P3_NOT_IN_MATCH: p3_status = 17;
/// The store could not be opened, read or written. Nothing was acknowledged.
pub const P3_STORE_FAILED: p3_status = 18;
/// The limits do not list the policy's runtime. Codes from here on are the Policy ABI's.
pub const P3_RUNTIME_NOT_ALLOWED: p3_status = 100;
/// The artifact, the match data or the observation is over its limit.
pub const P3_TOO_LARGE: p3_status = 101;
/// The JS source does not compile.
pub const P3_COMPILE: p3_status = 102;
/// The wasm module is invalid, or uses what the sandbox does not offer.
pub const P3_BAD_MODULE: p3_status = 103;
/// The wasm module imports something other than env.log.
pub const P3_IMPORTS_NOT_ALLOWED: p3_status = 104;
/// A required export is absent or has the wrong type.
pub const P3_MISSING_EXPORT: p3_status = 105;
/// The policy needs more memory than it may have. The instance is dead.
pub const P3_MEMORY_LIMIT: p3_status = 106;
/// The policy ran over its budget. The instance is dead.
pub const P3_TIMEOUT: p3_status = 107;
/// A JS exception or a wasm trap.
pub const P3_THREW: p3_status = 108;
/// The policy's output or `detail`, or the JSON given to it, is not what the ABI asks for.
pub const P3_BAD_OUTPUT: p3_status = 109;
/// The process lacks memory, or the total memory cap is reached. It is not the policy's fault.
pub const P3_HOST_ERROR: p3_status = 110;

const CODES: [(p3_status, ErrorCode); 28] = [
    (P3_INVALID, ErrorCode::Invalid),
    (P3_FORBIDDEN, ErrorCode::Forbidden),
    (P3_BUSY, ErrorCode::Busy),
    (P3_MODE_UNAVAILABLE, ErrorCode::ModeUnavailable),
    (P3_INTERNAL, ErrorCode::Internal),
    (P3_GAME_FAILED, ErrorCode::GameFailed),
    (P3_REENTRY, ErrorCode::Reentry),
    (P3_PAUSED, ErrorCode::Paused),
    (P3_OUT_OF_SCOPE, ErrorCode::OutOfScope),
    (P3_RATE_LIMITED, ErrorCode::RateLimited),
    (P3_BAD_TOKEN, ErrorCode::BadToken),
    (P3_BAD_MESSAGE, ErrorCode::BadMessage),
    (P3_APPROVAL_PENDING, ErrorCode::ApprovalPending),
    (P3_APPROVAL_NOT_FOUND, ErrorCode::ApprovalNotFound),
    (P3_APPROVAL_FAILED, ErrorCode::ApprovalFailed),
    (P3_NOT_IN_MATCH, ErrorCode::NotInMatch),
    (P3_STORE_FAILED, ErrorCode::StoreFailed),
    (
        P3_RUNTIME_NOT_ALLOWED,
        ErrorCode::Policy(PolicyCode::RuntimeNotAllowed),
    ),
    (P3_TOO_LARGE, ErrorCode::Policy(PolicyCode::TooLarge)),
    (P3_COMPILE, ErrorCode::Policy(PolicyCode::Compile)),
    (P3_BAD_MODULE, ErrorCode::Policy(PolicyCode::BadModule)),
    (
        P3_IMPORTS_NOT_ALLOWED,
        ErrorCode::Policy(PolicyCode::ImportsNotAllowed),
    ),
    (
        P3_MISSING_EXPORT,
        ErrorCode::Policy(PolicyCode::MissingExport),
    ),
    (P3_MEMORY_LIMIT, ErrorCode::Policy(PolicyCode::MemoryLimit)),
    (P3_TIMEOUT, ErrorCode::Policy(PolicyCode::Timeout)),
    (P3_THREW, ErrorCode::Policy(PolicyCode::Threw)),
    (P3_BAD_OUTPUT, ErrorCode::Policy(PolicyCode::BadOutput)),
    (P3_HOST_ERROR, ErrorCode::Policy(PolicyCode::HostError)),
];

// A new policy code needs a status and a row in `CODES`.
const _: () = assert!(PolicyCode::ALL.len() == 11);

/// Why a call failed.
pub struct p3_error {
    pub(crate) code: p3_status,
    message: CString,
    detail: Option<Tape>,
}

/// Replaces each NUL with U+FFFD. A policy's message may hold one, and C would stop reading there.
pub(crate) fn c_string(text: impl Display) -> CString {
    CString::new(text.to_string().replace('\0', "\u{fffd}")).unwrap_or_default()
}

impl p3_error {
    pub(crate) fn new(code: p3_status, message: impl Display) -> Self {
        Self {
            code,
            message: c_string(message),
            detail: None,
        }
    }

    #[cold]
    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(P3_INVALID, message)
    }

    pub(crate) fn into_message(self) -> String {
        self.message.to_string_lossy().into()
    }

    pub(crate) fn with_detail(self, detail: Tape) -> Self {
        Self {
            detail: Some(detail),
            ..self
        }
    }
}

impl From<Error> for p3_error {
    fn from(error: Error) -> Self {
        let code = CODES
            .iter()
            .find(|(_, code)| *code == error.code)
            .map_or(P3_PANIC, |(status, _)| *status);
        let stack = || (!error.stack.is_empty()).then(|| p3::object! { "stack" => &error.stack });
        Self {
            detail: error.invalid.as_ref().map(Tape::of).or_else(stack),
            ..Self::new(code, error.message)
        }
    }
}

impl From<PolicyError> for p3_error {
    fn from(error: PolicyError) -> Self {
        Error::from(error).into()
    }
}

impl From<DataError> for p3_error {
    fn from(fault: DataError) -> Self {
        Self::invalid(fault)
    }
}

impl From<Faults> for p3_error {
    fn from(faults: Faults) -> Self {
        Self::invalid(&faults).with_detail(Tape::of(&faults))
    }
}

/// The code's name as the manual and Node spell it, such as "timeout". It is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn p3_status_name(status: p3_status) -> *const c_char {
    static NAMES: LazyLock<Vec<(p3_status, CString)>> = LazyLock::new(|| {
        let named = CODES.iter().map(|(status, code)| (*status, code.as_str()));
        named
            .chain([(P3_OK, "ok"), (P3_PANIC, "panic")])
            .map(|(status, name)| (status, c_string(name)))
            .collect()
    });
    NAMES
        .iter()
        .find(|(known, _)| *known == status)
        .map_or(c"unknown", |(_, name)| name)
        .as_ptr()
}

/// The code that the failed call returned.
#[unsafe(no_mangle)]
pub extern "C" fn p3_error_code(err: Option<&p3_error>) -> p3_status {
    err.map_or(P3_OK, |err| err.code)
}

/// The place and the problem, one line for each fault. It lives as long as `err`.
/// With a Policy ABI code it may hold the policy's own text, control characters included.
#[unsafe(no_mangle)]
pub extern "C" fn p3_error_message(err: Option<&p3_error>) -> *const c_char {
    match err {
        Some(err) => err.message.as_ptr(),
        None => c"".as_ptr(),
    }
}

/// For a faulty manifest or schema, [{path, message, line?, column?}]. For a value that does not
/// fit, {code, path} from p3_schema_check, or else {schemaCode, path, expected}. For a policy that
/// failed while it ran, {stack: ["name (file:line:column)", ...]}. Otherwise absent.
#[unsafe(no_mangle)]
pub extern "C" fn p3_error_detail(err: Option<&p3_error>) -> p3_value {
    err.and_then(|err| err.detail.as_ref())
        .map(Tape::root)
        .into()
}

/// Frees an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn p3_error_free(err: *mut p3_error) {
    // SAFETY: `err` is NULL or a live handle, which the caller gives up.
    unsafe { free(err) }
}
