//! Builds ordinary JS values from a tape.
//!
//! The tape is the workspace: each span is overwritten by its string or shape, and each block's
//! words by their values, which the new array or object then copies in one go.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::Cell;

use rquickjs_sys::{self as qjs, JSContext, JSValue};

use crate::internals::{Object, Shape, SharedShape, Value};
use crate::js::{Js, Local, context};
use crate::layout;
use crate::text::new_string;

/// Shapes kept between calls. One that does not fit is built again on each call that uses it.
const KEPT_SHAPES: usize = 128;
const KEPT_SHAPE_BYTES: usize = 1024;

// Our additions to QuickJS.
unsafe extern "C" {
    fn JS_NewObjectOfShape(
        context: *mut JSContext,
        shape: *mut Shape,
        values: *mut JSValue,
    ) -> JSValue;
}

type KeptShape = Cell<Option<(Box<[u8]>, SharedShape)>>;

static SHAPES: Local<[KeptShape; KEPT_SHAPES]> = Local([const { Cell::new(None) }; KEPT_SHAPES]);

pub fn value(mut tape: Vec<u64>) -> Js {
    let text_at = tape[layout::TEXT_AT] as usize;
    let (words, text) = tape.split_at_mut(text_at);
    // SAFETY: initialised words are initialised bytes.
    let text = unsafe { core::slice::from_raw_parts(text.as_ptr().cast::<u8>(), 8 * text.len()) };
    let (strings_at, shapes_at) = (
        words[layout::STRINGS_AT] as usize,
        words[layout::SHAPES_AT] as usize,
    );
    let (blocks, spans) = words.split_at_mut(strings_at);
    let (strings, shapes) = spans.split_at_mut(shapes_at - strings_at);

    for span in strings.iter_mut() {
        // SAFETY: a tape's text is WTF-8, and the buffer has spare words after it.
        *span = unsafe { new_string(&text[layout::span_range(*span)]) }.0;
    }
    for span in shapes.iter_mut() {
        let keys = &text[layout::span_range(*span)];
        *span = (layout::key_count(keys) as u64) << 32 | shape_for(keys).into_raw() as u64;
    }
    let root = blocks[layout::ROOT];
    let builder = Builder {
        context: context(),
        blocks: blocks.as_mut_ptr(),
        strings,
        shapes,
    };
    // SAFETY: the host wrote a well-formed tape, and each span now holds one reference.
    unsafe {
        let value = Js::own(builder.value(root));
        strings.iter().for_each(|string| drop(Js::own(*string)));
        shapes
            .iter()
            .for_each(|shape| drop(SharedShape::from_raw(*shape as u32 as *mut Shape)));
        value
    }
}

struct Builder<'a> {
    context: *mut JSContext,
    blocks: *mut u64,
    strings: &'a [JSValue],
    /// The key count, then the shape.
    shapes: &'a [u64],
}

impl Builder<'_> {
    /// # Safety
    /// `word` is a value of this tape that has not been built yet.
    #[inline(always)]
    unsafe fn value(&self, word: u64) -> JSValue {
        let (tag, payload) = layout::split(word);
        // SAFETY: a well-formed tape refers only to its own strings and blocks.
        unsafe {
            if tag == layout::INT {
                qjs::JS_MKVAL(qjs::JS_TAG_INT, payload as i32)
            } else if tag < layout::NULL {
                qjs::__JS_NewFloat64(f64::from_bits(word))
            } else if tag == layout::STRING {
                Value(*self.strings.get_unchecked(payload as usize))
                    .retain()
                    .0
            } else if tag >= layout::ARRAY {
                self.container(tag == layout::OBJECT, self.blocks.add(payload as usize))
            } else if tag == layout::BOOL {
                qjs::JS_MKVAL(qjs::JS_TAG_BOOL, payload as i32)
            } else {
                qjs::JS_NULL
            }
        }
    }

    /// # Safety
    /// `block` is a block of this tape that has not been built yet.
    unsafe fn container(&self, is_object: bool, block: *mut u64) -> JSValue {
        // SAFETY: the block has its header and `len` values; the constructors take them over.
        unsafe {
            let (header, values) = (*block as usize, block.add(1));
            let (len, shape) = if is_object {
                layout::split(self.shapes[header])
            } else {
                (header as u32, 0)
            };
            for slot in core::slice::from_raw_parts_mut(values, len as usize) {
                *slot = self.value(*slot);
            }
            if is_object {
                JS_NewObjectOfShape(self.context, shape as *mut Shape, values)
            } else {
                qjs::JS_NewArrayFrom(self.context, len as i32, values)
            }
        }
    }
}

fn shape_for(keys: &[u8]) -> SharedShape {
    if keys.len() > KEPT_SHAPE_BYTES {
        return new_shape(keys);
    }
    let mix = |hash: u64, chunk: &[u8; 4]| {
        (hash.rotate_left(5) ^ u64::from(u32::from_le_bytes(*chunk)))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let hash = keys.as_rchunks().1.iter().fold(0, mix);
    let slot = &SHAPES[(hash >> 32) as usize % KEPT_SHAPES];
    let kept = slot
        .take()
        .filter(|kept| *kept.0 == *keys)
        .unwrap_or_else(|| (keys.into(), new_shape(keys)));
    let shape = kept.1.clone();
    slot.set(Some(kept));
    shape
}

/// Lets QuickJS make the shape, by defining the keys on an object as `JSON.parse` does.
fn new_shape(keys: &[u8]) -> SharedShape {
    // SAFETY: the keys are a tape's text, the object is new and plain, and each atom is freed after its use.
    unsafe {
        let sample = Js::own(qjs::JS_NewObject(context()));
        for index in 0..layout::key_count(keys) {
            // `JS_NewAtomLen` would mistake UTF-8 for Latin-1.
            let key = Js::own(new_string(&keys[layout::key_range(keys, index)]).0);
            let atom = qjs::JS_ValueToAtom(context(), key.raw());
            qjs::JS_DefinePropertyValue(
                context(),
                sample.raw(),
                atom,
                qjs::JS_NULL,
                qjs::JS_PROP_C_W_E as i32,
            );
            qjs::JS_FreeAtom(context(), atom);
        }
        sample
            .object()
            .and_then(Object::shared_shape)
            .expect("adding keys leaves a shape shared")
    }
}
