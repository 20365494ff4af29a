//! Words a thrown value as a message: `Name: message (policy.js:line:col)`.

use alloc::vec::Vec;

use rquickjs_sys as qjs;

use crate::globals::intrinsics;
use crate::js::{self, Js, SCRIPT_NAME, Thrown};
use crate::protocol::MESSAGE_MAX_BYTES;
use crate::{output, stack};

/// Leaves room for the place, which matters more than the end of a long message.
const TEXT_MAX_BYTES: usize = MESSAGE_MAX_BYTES - 48;

/// It also keeps the value's stack for the host.
pub fn exception(Thrown(value): Thrown) -> Vec<u8> {
    stack::note_thrown(&value);
    if value.is_error() {
        return error(&value);
    }
    let mut text = Vec::from(b"Uncaught ");
    if value.tag() != qjs::JS_TAG_OBJECT {
        if let Ok(string) = intrinsics().string_of(value) {
            string.append_to(&mut text, MESSAGE_MAX_BYTES);
        }
    } else if output::write(&value, "", &mut text).is_err() {
        return b"Uncaught object that is neither an Error nor JSON data".into();
    }
    text
}

pub fn error(error: &Js) -> Vec<u8> {
    let mut text = member(error, "name", TEXT_MAX_BYTES / 2).unwrap_or_else(|| b"Error".into());
    let message = member(error, "message", TEXT_MAX_BYTES - text.len() - 2).unwrap_or_default();
    if !message.is_empty() {
        text.extend([b": ", &message[..]].concat());
    }
    if let Some(place) = member(error, "stack", 4096)
        .as_deref()
        .and_then(innermost_place)
    {
        text.extend([b" (", place, b")"].concat());
    }
    text
}

fn member(error: &Js, name: &str, limit: usize) -> Option<Vec<u8>> {
    let value = error
        .get(js::atom(name))
        .ok()
        .filter(|value| !value.is_undefined())?;
    let mut text = Vec::new();
    value.to_js_string().ok()?.append_to(&mut text, limit);
    Some(text)
}

fn innermost_place(stack: &[u8]) -> Option<&[u8]> {
    let name = SCRIPT_NAME.to_bytes();
    let place = &stack[stack
        .windows(name.len())
        .position(|window| window == name)?..];
    let numbers = place[name.len()..]
        .iter()
        .take(22)
        .take_while(|byte| matches!(byte, b':' | b'0'..=b'9'));
    Some(&place[..name.len() + numbers.count()])
}
