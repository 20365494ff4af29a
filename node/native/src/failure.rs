//! Errors and results as the JSON that the TypeScript layer reads.

use std::fmt::Display;

use playerthree::data::Tape;
use playerthree::host::{Error, ErrorCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::decode;

/// An error of the core. It is thrown with its JSON as the message, for `errors.ts` to rebuild.
pub struct Failure(pub Error);

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<Failure> for napi::Error {
    fn from(failure: Failure) -> Self {
        Self::from_reason(failure.to_json().to_string())
    }
}

impl Failure {
    pub fn invalid(reason: impl Display) -> Self {
        Self(ErrorCode::Invalid.because(reason))
    }

    pub fn to_json(&self) -> serde_json::Value {
        let Error { code, message, invalid } = &self.0;
        json!({ "code": code.as_str(), "reason": message, "detail": invalid, "ofPolicy": matches!(code, ErrorCode::Policy(_)) })
    }
}

/// Lets `?` throw an error of the core.
pub fn throw<T>(result: Result<T, impl Into<Error>>) -> napi::Result<T> {
    Ok(result.map_err(Failure::from)?)
}

pub fn to_json(value: &impl Serialize) -> napi::Result<String> {
    serde_json::to_string(value).map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// Reads an argument that is given as JSON text.
pub fn from_json<T: DeserializeOwned>(name: &str, json: &str) -> Result<T, Failure> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        // The position is one in text that the caller never saw.
        let described = error.inner().to_string();
        let problem = described.rsplit_once(" at line ").map_or(described.as_str(), |(problem, _)| problem);
        let path = error.path().iter().map(|segment| format!(".{segment}")).collect::<String>();
        Failure::invalid(format_args!("{name}{path}: {problem}"))
    })
}

/// Reads an argument that `encode.ts` wrote.
pub fn value(name: &str, encoded: &[u8]) -> Result<Tape, Failure> {
    decode::tape(encoded).map_err(|fault| Failure::invalid(format_args!("{name}: {fault}")))
}

pub fn optional_value(name: &str, encoded: Option<&[u8]>) -> Result<Option<Tape>, Failure> {
    encoded.map(|encoded| value(name, encoded)).transpose()
}
