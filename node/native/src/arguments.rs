//! Reads the arguments of a call. Each fault is `invalid`, and names the argument.

use playerthree::data::Tape;
use serde::de::DeserializeOwned;

use crate::decode;
use crate::failure::{Failure, Result};

/// Reads an argument that `encode.ts` wrote.
pub fn read_value(name: &str, encoded: &[u8]) -> Result<Tape> {
    decode::tape(encoded).map_err(|fault| Failure::invalid(format_args!("{name}: {fault}")))
}

pub fn read_optional_value(name: &str, encoded: Option<&[u8]>) -> Result<Option<Tape>> {
    encoded.map(|encoded| read_value(name, encoded)).transpose()
}

/// Reads an argument into a type of the core.
pub fn read_typed<T: DeserializeOwned>(name: &str, encoded: &[u8]) -> Result<T> {
    let json = read_value(name, encoded)?.root().to_json();
    let mut deserializer = serde_json::Deserializer::from_str(&json);
    serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
        let path: String = error
            .path()
            .iter()
            .map(|segment| format!(".{segment}"))
            .collect();
        Failure::invalid(format_args!("{name}{path}: {}", reword(error.inner())))
    })
}

/// serde's message has a position in text that the caller never saw, and Rust's names for types.
/// This drops the position and names the types plainly.
fn reword(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let problem = match message.rsplit_once(" at line ") {
        Some((problem, _position)) => problem,
        None => &message,
    };
    let Some((found, rust_type)) = problem.rsplit_once(", expected ") else {
        return problem.into();
    };
    let expected = match rust_type {
        "u32" | "u64" | "usize" => "a whole number from 0",
        "a nonzero usize" => "a whole number from 1",
        "f64" => "a number",
        other if other.starts_with("struct") => "an object",
        other => other,
    };
    format!("{found}, expected {expected}")
}

/// `None` unless `number` is a whole number from 0.
pub fn whole_number(number: f64) -> Option<u64> {
    let whole = number as u64;
    (whole as f64 == number).then_some(whole)
}

pub fn read_tick(tick: f64) -> Result<u64> {
    whole_number(tick).ok_or_else(|| Failure::invalid("the tick must be a whole number from 0"))
}
