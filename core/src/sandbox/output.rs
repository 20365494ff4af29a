//! Reads the JSON that a policy gives back, within the Policy ABI's limits.

use super::{OUTPUT_MAX_BYTES, OUTPUT_MAX_DEPTH, PolicyCode, PolicyError};
use crate::data::Tape;
use crate::limits::Detail;

/// The output of a successful call. The intents are untrusted JSON.
#[derive(Debug)]
pub struct Decision {
    /// An array.
    pub intents: Tape,
    /// How many more than `maxIntentsPerCall` there were.
    pub dropped: usize,
}

fn read_output(json: &[u8], name: &str) -> Result<Tape, PolicyError> {
    if json.len() > OUTPUT_MAX_BYTES {
        return Err(PolicyCode::BadOutput.because(format_args!("{name} is larger than 1 MiB")));
    }
    Tape::parse_to_depth(json, OUTPUT_MAX_DEPTH)
        .map_err(|fault| PolicyCode::BadOutput.because(format_args!("{name} is {fault}")))
}

/// Intents after the first `keep` are dropped.
pub(super) fn read_decision(json: &[u8], keep: usize) -> Result<Decision, PolicyError> {
    let mut intents = read_output(json, "the output")?;
    let dropped = intents
        .truncate_array(keep)
        .ok_or_else(|| PolicyCode::BadOutput.because("the output is not an array"))?;
    Ok(Decision { intents, dropped })
}

pub(super) fn read_detail(json: &[u8]) -> Result<Detail, PolicyError> {
    Detail::from_value(read_output(json, "detail")?.root()).ok_or_else(|| {
        PolicyCode::BadOutput.because("detail must be \"all\" or a list of distinct section names")
    })
}
