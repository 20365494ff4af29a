//! Writes a policy's value as JSON, refusing whatever is not JSON data.
//!
//! Each member is read once and `toJSON` is never called. Size and depth are checked on the way,
//! since a value that is small in the heap can be enormous as text.

use alloc::vec::Vec;
use core::arch::wasm32::{i8x16_lt, u8x16_bitmask, u8x16_eq, u8x16_splat, v128, v128_or};

use rquickjs_sys as qjs;

use crate::Failure;
use crate::globals::intrinsics;
use crate::internals::{Units, Value, class};
use crate::js::{Js, JsString, Thrown};
use crate::number::{append_start, write_int, write_number};
use crate::protocol::{BAD_OUTPUT, OUTPUT_MAX_BYTES, OUTPUT_MAX_DEPTH};

enum Stop {
    Thrown(Thrown),
    /// The reason, and the way to the value from the inside out.
    Refused(&'static str, Vec<Vec<u8>>),
}

fn refused(reason: &'static str) -> Stop {
    Stop::Refused(reason, Vec::new())
}

fn inside(mut stop: Stop, step: impl FnOnce(&mut Vec<u8>)) -> Stop {
    if let Stop::Refused(_, path) = &mut stop {
        step(path.push_mut(Vec::new()));
    }
    stop
}

impl From<Thrown> for Stop {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

/// `name` is what a refusal calls the value.
pub fn write(value: &Js, name: &str, json: &mut Vec<u8>) -> Result<(), Failure> {
    write_value(value, 0, json).map_err(|stop| match stop {
        Stop::Thrown(thrown) => Failure::Thrown(thrown),
        Stop::Refused(reason, mut path) => {
            path.reverse();
            let at = if path.is_empty() { "" } else { ", at " };
            Failure::Refused(
                BAD_OUTPUT,
                [[name, " ", reason, at].concat().into_bytes(), path.concat()].concat(),
            )
        }
    })
}

fn check_size(json: &[u8]) -> Result<(), Stop> {
    if json.len() > OUTPUT_MAX_BYTES {
        Err(refused("is larger than 1 MiB"))
    } else {
        Ok(())
    }
}

#[inline(always)]
fn write_value(value: &Js, depth: usize, json: &mut Vec<u8>) -> Result<(), Stop> {
    match value.tag() {
        qjs::JS_TAG_INT => write_int(value.raw() as i32, json),
        qjs::JS_TAG_FLOAT64 => {
            let finite = value
                .value()
                .as_number()
                .filter(|number| number.is_finite());
            write_number(
                finite.ok_or_else(|| refused("contains NaN or Infinity"))?,
                json,
            );
        }
        qjs::JS_TAG_NULL => json.extend_from_slice(b"null"),
        qjs::JS_TAG_BOOL => json.extend_from_slice(if value.raw() == qjs::JS_TRUE {
            b"true"
        } else {
            b"false"
        }),
        qjs::JS_TAG_STRING | qjs::JS_TAG_STRING_ROPE => write_string(&value.to_js_string()?, json)?,
        qjs::JS_TAG_OBJECT if depth == OUTPUT_MAX_DEPTH => {
            return Err(refused("has a cycle or is nested deeper than 32 levels"));
        }
        qjs::JS_TAG_OBJECT => write_container(value, depth + 1, json)?,
        qjs::JS_TAG_UNDEFINED => return Err(refused("contains undefined")),
        qjs::JS_TAG_SYMBOL => return Err(refused("contains a symbol")),
        _ => return Err(refused("contains a BigInt")),
    }
    check_size(json)
}

/// Whether a plain object or array is an array.
fn classify(value: &Js) -> Result<bool, Stop> {
    let (is_array, prototype) = match value
        .object()
        .filter(|object| matches!(object.class, class::OBJECT | class::ARRAY))
    {
        Some(object) => (
            object.class == class::ARRAY,
            Value::object_or_null(object.prototype()).0,
        ),
        None if value.is_function() => return Err(refused("contains a function")),
        None => (value.is_array()?, value.prototype()?.raw()),
    };
    let plain = if is_array {
        intrinsics().array_prototype
    } else {
        intrinsics().object_prototype
    };
    if ![plain, qjs::JS_NULL].contains(&prototype) {
        return Err(refused(
            "contains a class instance, where only plain objects and arrays may be",
        ));
    }
    Ok(is_array)
}

fn write_container(value: &Js, depth: usize, json: &mut Vec<u8>) -> Result<(), Stop> {
    if classify(value)? {
        json.push(b'[');
        for index in 0..value.length()? {
            if index > 0 {
                json.push(b',');
            }
            let step = |step: &mut Vec<u8>| {
                step.extend(
                    ["[", itoa::Buffer::new().format(index), "]"]
                        .concat()
                        .bytes(),
                )
            };
            write_value(&value.at(index)?, depth, json).map_err(|stop| inside(stop, step))?;
        }
        json.push(b']');
        return Ok(());
    }
    json.push(b'{');
    let start = json.len();
    value.for_each_member(|key, member| {
        if json.len() > start {
            json.push(b',');
        }
        write_string(key, json)?;
        json.push(b':');
        let step = |step: &mut Vec<u8>| {
            step.push(b'.');
            key.append_to(step, 48);
        };
        write_value(member, depth, json).map_err(|stop| inside(stop, step))
    })?;
    json.push(b'}');
    Ok(())
}

fn write_string(string: &JsString, json: &mut Vec<u8>) -> Result<(), Stop> {
    json.push(b'"');
    match string.units() {
        Units::Latin1(mut units) => {
            while !units.is_empty() {
                // SAFETY: the engine's heap ends with more than 16 bytes of the allocator's own.
                let chunk = unsafe { units.as_ptr().cast::<[u8; 16]>().read() };
                let plain = plain_prefix(chunk).min(units.len());
                append_start(json, chunk, plain);
                units = &units[plain..];
                if let (..16, Some(special)) = (plain, units.first()) {
                    write_escaped([(*special).into()].into_iter(), json)?;
                    units = &units[1..];
                }
                check_size(json)?;
            }
        }
        Units::Utf16(units) => write_escaped(units.iter().copied(), json)?,
    }
    json.push(b'"');
    Ok(())
}

/// How many of the first units are ASCII that needs no escape.
#[inline(always)]
fn plain_prefix(units: [u8; 16]) -> usize {
    // SAFETY: any 16 bytes are a vector.
    let units = unsafe { core::mem::transmute::<[u8; 16], v128>(units) };
    let is = |unit: u8| u8x16_eq(units, u8x16_splat(unit));
    // As signed bytes, those above ASCII are below the space too.
    let special = v128_or(
        i8x16_lt(units, u8x16_splat(b' ')),
        v128_or(is(b'"'), is(b'\\')),
    );
    u8x16_bitmask(special).trailing_zeros() as usize
}

/// Spells escapes as `JSON.stringify` does, because the size limit counts them.
fn write_escaped(units: impl Iterator<Item = u16>, json: &mut Vec<u8>) -> Result<(), Stop> {
    for decoded in char::decode_utf16(units) {
        match decoded.map_err(|lone| lone.unpaired_surrogate()) {
            Ok(character @ ('"' | '\\')) => json.extend([b'\\', character as u8]),
            Ok(character @ ('\u{8}'..='\n' | '\u{c}' | '\r')) => {
                json.extend([b'\\', b"btn fr"[character as usize - 8]])
            }
            Ok(character @ ..' ') => write_unit(character as u16, json),
            Ok(character) => json.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(surrogate) => write_unit(surrogate, json),
        }
        check_size(json)?;
    }
    Ok(())
}

fn write_unit(unit: u16, json: &mut Vec<u8>) {
    json.extend_from_slice(b"\\u");
    json.extend([12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(unit >> shift & 15)]));
}
