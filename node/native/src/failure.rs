//! Errors, arguments and results in the forms that the TypeScript layer uses.

use std::fmt::Display;

use playerthree::data::{Emit, Tape};
use playerthree::host::{Error, ErrorCode};
use serde::de::DeserializeOwned;

use crate::decode;

/// An error of the core. It is thrown with its JSON as the message, for `errors.ts` to rebuild.
pub struct Failure(Error);

impl From<Failure> for napi::Error {
    fn from(Failure(error): Failure) -> Self {
        Self::from_reason(to_json(&error))
    }
}

impl Failure {
    pub fn invalid(reason: impl Display) -> Self {
        Self(ErrorCode::Invalid.because(reason))
    }
}

/// Lets `?` throw an error of the core.
pub fn throw<T>(result: Result<T, impl Into<Error>>) -> napi::Result<T> {
    result.map_err(|error| Failure(error.into()).into())
}

pub fn to_json(value: &impl Emit) -> String {
    value.to_tape().root().to_json()
}

/// Reads an argument that `encode.ts` wrote.
pub fn value(name: &str, encoded: &[u8]) -> Result<Tape, Failure> {
    decode::tape(encoded).map_err(|fault| Failure::invalid(format_args!("{name}: {fault}")))
}

pub fn optional_value(name: &str, encoded: Option<&[u8]>) -> Result<Option<Tape>, Failure> {
    encoded.map(|encoded| value(name, encoded)).transpose()
}

/// Reads an argument into a type of the core.
pub fn typed<T: DeserializeOwned>(name: &str, encoded: &[u8]) -> Result<T, Failure> {
    let json = value(name, encoded)?.root().to_json();
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&json)).map_err(
        |error| {
            // The position is one in text that the caller never saw, and the type names are Rust's.
            let described = error.inner().to_string();
            let problem = described
                .rsplit_once(" at line ")
                .map_or(described.as_str(), |(problem, _)| problem);
            let problem = match problem.rsplit_once(", expected ") {
                Some((found, "u32" | "u64" | "usize")) => {
                    format!("{found}, expected a whole number from 0")
                }
                Some((found, "a nonzero usize")) => {
                    format!("{found}, expected a whole number from 1")
                }
                Some((found, "f64")) => format!("{found}, expected a number"),
                Some((found, wanted)) if wanted.starts_with("struct") => {
                    format!("{found}, expected an object")
                }
                _ => problem.into(),
            };
            let path = error
                .path()
                .iter()
                .map(|segment| format!(".{segment}"))
                .collect::<String>();
            Failure::invalid(format_args!("{name}{path}: {problem}"))
        },
    )
}
