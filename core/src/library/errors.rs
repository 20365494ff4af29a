//! The errors that several parts of the library give.

use crate::host::{Error, ErrorCode};
use crate::model::ArgPath;
use crate::schema::SchemaCode;

pub(super) fn host_disposed() -> Error {
    ErrorCode::Forbidden.because("the host was disposed")
}

pub(super) fn unknown_owner() -> Error {
    ErrorCode::Invalid.because("there is no such owner; ensure makes one")
}

pub(super) fn unknown_commander() -> Error {
    ErrorCode::Invalid.because("the owner has no such commander")
}

pub(super) fn unknown_entry() -> Error {
    ErrorCode::Invalid.because("the pool has no such policy")
}

/// It does not say whether another publisher has such an entry.
pub(super) fn not_own_entry() -> Error {
    ArgPath::argument("policyId").fault(SchemaCode::Enum, "one of the owner's entries in the pool")
}

pub(super) fn seated_elsewhere() -> Error {
    ErrorCode::Busy.because("the commander is seated in another match or on another team")
}

/// For a call that gave another kind of result than its own.
pub(super) fn unexpected_result() -> Error {
    ErrorCode::Internal.because("a bug in PlayerThree: a call gave the wrong kind of result")
}
