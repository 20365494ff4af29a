//! Numbers as JavaScript holds and prints them.

/// The largest integer that a JS number holds exactly.
pub(crate) const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

pub(super) fn safe_integer(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER as f64).then_some(number as i64)
}

pub(super) fn js_number(number: f64) -> String {
    ryu_js::Buffer::new().format(number).to_owned()
}
