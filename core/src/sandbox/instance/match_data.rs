//! What a policy's `init` may be given: JSON, within a limit of its own.

use crate::data::{Tape, Unpacked, Value};
use crate::limits::MATCH_DATA_MAX_BYTES;
use crate::sandbox::{PolicyCode, PolicyError};

pub(crate) fn fits_as_match_data(match_data: &Tape) -> bool {
    match_data
        .root()
        .to_json_within(MATCH_DATA_MAX_BYTES)
        .is_some()
}

pub(super) fn check_match_data(match_data: &Tape) -> Result<(), PolicyError> {
    if !fits_as_match_data(match_data) {
        let limit = MATCH_DATA_MAX_BYTES >> 10;
        Err(PolicyCode::TooLarge.because(format_args!("the match data is over {limit} KiB")))
    } else if match_data.has_lost_number() || holds_infinity(match_data.root()) {
        Err(PolicyCode::BadOutput
            .because("the match data: JSON cannot hold a number that is not finite"))
    } else {
        Ok(())
    }
}

/// Text such as `1e999` parses to infinity.
fn holds_infinity(value: Value<'_>) -> bool {
    match value.unpack() {
        Unpacked::Number(number) => !number.is_finite(),
        Unpacked::Array(array) => array.iter().any(holds_infinity),
        Unpacked::Object(object) => object.values().iter().any(holds_infinity),
        Unpacked::Null | Unpacked::Bool(_) | Unpacked::String(_) => false,
    }
}
