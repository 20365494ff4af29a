//! Measures and cuts text as a JavaScript client counts it: in UTF-16 code units.

use crate::data::Value;
pub(super) use crate::schema::cursor::utf16_len;

/// The length of a value's compact JSON.
pub(super) fn json_units(value: Value<'_>) -> usize {
    utf16_len(&value.to_json())
}

/// As [`json_units`], if that is at most `max`. A larger value is not read to its end.
pub(super) fn json_units_within(value: Value<'_>, max: usize) -> Option<usize> {
    // No unit takes more than three bytes.
    let json = value.to_json_within(3 * max)?;
    Some(utf16_len(&json)).filter(|units| *units <= max)
}

/// The longest start of `text` that has at most `max` units and ends between characters.
pub(super) fn prefix(text: &str, max: usize) -> &str {
    let mut units = 0;
    let excess = text.find(|character: char| {
        units += character.len_utf16();
        units > max
    });
    &text[..excess.unwrap_or(text.len())]
}

/// As [`prefix`], but a text that does not fit is cut after the last newline that does.
pub(super) fn leading_lines(text: &str, max: usize) -> &str {
    let fitting = prefix(text, max);
    match fitting.rfind('\n') {
        Some(newline) if fitting.len() < text.len() => &text[..=newline],
        _ => fitting,
    }
}
