//! Builds a tape from a series of calls.

use std::cell::Cell;

use smallvec::SmallVec;

use super::keys::{KeyTree, NO_KEYS, NodeId};
use super::layout::{self, SPAN_HAS_COPY};
use super::text::{fingerprint, push_stored_units, push_utf16, replace_surrogates};
use super::{DataError, MAX_BYTES, MAX_DEPTH, Tape, Text, Unpacked, Value};

const HEADER_WORDS: usize = layout::TEXT_AT + 1;
/// Strings up to this long are stored once per tape, as far as the table remembers them.
const SHARED_STRING_BYTES: usize = 16;
const SHARED_STRING_SLOTS: usize = 256;
/// How much of each buffer is kept for the thread's next tape.
const KEPT_BUFFER_BYTES: usize = 1 << 20;

/// Builds one value. The first fault sticks and is reported by [`Writer::finish`].
pub struct Writer {
    buffers: Box<Buffers>,
    /// The innermost open array or object.
    open: OpenContainer,
    pub(super) max_depth: usize,
    keeps_json: bool,
    fault: Option<DataError>,
}

#[derive(Clone, Copy, Default)]
struct OpenContainer {
    /// Where its values start in `pending`.
    start: usize,
    is_object: bool,
    keys: NodeId,
    /// The nearest key that encloses it.
    outer: NodeId,
}

#[derive(Clone, Copy, Default)]
struct SharedString {
    fingerprint: [u64; 2],
    tape: u64,
    len: u32,
    number: u32,
}

#[derive(Default)]
struct Buffers {
    /// Counts the tapes built here, so that tables need no clearing.
    tape: u64,
    /// The values of the open arrays and objects.
    pending: Vec<u64>,
    enclosing: Vec<OpenContainer>,
    blocks: Vec<u64>,
    strings: Vec<u64>,
    shapes: Vec<u64>,
    text: Vec<u8>,
    shared_strings: Vec<SharedString>,
    keys: KeyTree,
    id: String,
    converted: Vec<u8>,
    has_lost_number: bool,
    /// An object had a key twice, or integer keys out of order.
    has_moved_keys: bool,
    kept_json_bytes: u32,
}

thread_local! {
    static SPARE_BUFFERS: Cell<Option<Box<Buffers>>> = const { Cell::new(None) };
}

const fn tagged(tag: u32, payload: u32) -> u64 {
    (tag as u64) << 32 | payload as u64
}

impl Default for Writer {
    fn default() -> Self {
        Self::new()
    }
}

impl Writer {
    /// An empty writer.
    pub fn new() -> Self {
        let buffers = SPARE_BUFFERS
            .try_with(Cell::take)
            .ok()
            .flatten()
            .unwrap_or_else(|| {
                let shared_strings = vec![SharedString::default(); SHARED_STRING_SLOTS];
                Box::new(Buffers {
                    tape: 1,
                    shared_strings,
                    ..Buffers::default()
                })
            });
        Self {
            buffers,
            open: OpenContainer::default(),
            max_depth: MAX_DEPTH,
            keeps_json: false,
            fault: None,
        }
    }

    /// A writer for an observation. If it gets the whole value as JSON text that is spelt as it would be printed,
    /// the tape keeps that text, so that a wasm policy's call need not print it.
    #[doc(hidden)]
    pub fn keeping_json() -> Self {
        Self {
            keeps_json: true,
            ..Self::new()
        }
    }

    /// `json` has just been read, and has no spelling that printing would change.
    pub(super) fn offer_json(&mut self, json: &str) {
        let buffers = &mut *self.buffers;
        let is_whole_value = buffers.enclosing.is_empty();
        if self.keeps_json
            && is_whole_value
            && !buffers.has_moved_keys
            && json.len() <= KEPT_BUFFER_BYTES
        {
            // Any further value is a fault, so no other text can follow.
            buffers.text.extend_from_slice(json.as_bytes());
            buffers.kept_json_bytes = json.len() as u32;
        }
    }

    /// Writes `null`.
    #[inline]
    pub fn null(&mut self) {
        self.buffers.pending.push(tagged(layout::NULL, 0));
    }

    /// Writes `true` or `false`.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.buffers
            .pending
            .push(tagged(layout::BOOL, value.into()));
    }

    /// Writes a small whole number.
    #[inline]
    pub fn int(&mut self, value: i32) {
        self.buffers.pending.push(tagged(layout::INT, value as u32));
    }

    /// Writes small whole numbers, one after the other.
    #[inline]
    pub fn ints(&mut self, values: impl Iterator<Item = i32>) {
        self.buffers
            .pending
            .extend(values.map(|value| tagged(layout::INT, value as u32)));
    }

    /// Writes a number. As in `JSON.stringify`, one that is not finite becomes `null`.
    #[inline]
    pub fn number(&mut self, value: f64) {
        if value.is_finite() {
            self.parsed_number(value);
        } else {
            self.buffers.has_lost_number = true;
            self.null();
        }
    }

    /// Text such as `1e999` parses to infinity, but never to NaN.
    #[inline]
    pub(super) fn parsed_number(&mut self, value: f64) {
        // Comparing bits keeps -0, and holds when the game's thread flushes denormals.
        if f64::from(value as i32).to_bits() == value.to_bits() {
            self.int(value as i32);
        } else {
            self.buffers.pending.push(value.to_bits());
        }
    }

    /// Writes a string.
    #[inline]
    pub fn string(&mut self, text: &str) {
        self.wtf8_string(text.as_bytes(), false);
    }

    /// Writes bytes as a string in base64, as JSON holds a wasm module.
    pub fn base64(&mut self, bytes: &[u8]) {
        self.string(&base64::Engine::encode(
            &base64::prelude::BASE64_STANDARD,
            bytes,
        ));
    }

    /// Writes an id: `<prefix>_<number>`.
    pub fn id(&mut self, prefix: &str, number: u32) {
        let mut id = std::mem::take(&mut self.buffers.id);
        id.clear();
        id.extend([prefix, "_", itoa::Buffer::new().format(number)]);
        self.string(&id);
        self.buffers.id = id;
    }

    /// Writes a JavaScript string, which may have lone surrogates.
    pub fn utf16_string(&mut self, units: impl IntoIterator<Item = u16>) {
        let mut wtf8 = Vec::new();
        let lone = push_utf16(&mut wtf8, units);
        self.wtf8_string(&wtf8, lone);
    }

    /// As [`Self::utf16_string`], for units in little-endian bytes. It is quicker on long text.
    #[doc(hidden)]
    pub fn utf16le_string(&mut self, pairs: &[[u8; 2]]) {
        self.converted_string(pairs, u16::from_le_bytes);
    }

    /// As [`Self::utf16_string`], for units that each fit in a byte.
    #[doc(hidden)]
    pub fn latin1_string(&mut self, bytes: &[u8]) {
        if bytes.is_ascii() {
            self.wtf8_string(bytes, false);
        } else {
            self.converted_string(bytes, u16::from);
        }
    }

    fn converted_string<T: Copy>(&mut self, stored: &[T], unit: impl Fn(T) -> u16) {
        let mut wtf8 = std::mem::take(&mut self.buffers.converted);
        wtf8.clear();
        let lone = push_stored_units(&mut wtf8, stored, unit);
        self.wtf8_string(&wtf8, lone);
        self.buffers.converted = wtf8;
    }

    #[inline(always)]
    pub(super) fn wtf8_string(&mut self, wtf8: &[u8], has_lone_surrogate: bool) {
        let buffers = &mut *self.buffers;
        let number = buffers.strings.len() as u32;
        if wtf8.len() <= SHARED_STRING_BYTES {
            let fingerprint = fingerprint(wtf8);
            let len = wtf8.len() as u32;
            let mixed = (fingerprint[0] ^ fingerprint[1].rotate_left(29))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let slot = &mut buffers.shared_strings[(mixed >> 56) as usize % SHARED_STRING_SLOTS];
            if slot.fingerprint == fingerprint && slot.len == len && slot.tape == buffers.tape {
                return buffers.pending.push(tagged(layout::STRING, slot.number));
            }
            *slot = SharedString {
                fingerprint,
                tape: buffers.tape,
                len,
                number,
            };
        }
        if !self.has_room_for(wtf8.len()) {
            return;
        }
        let buffers = &mut *self.buffers;
        let span = append_span(&mut buffers.text, wtf8, has_lone_surrogate.then_some(0));
        buffers.strings.push(span);
        buffers.pending.push(tagged(layout::STRING, number));
    }

    /// Opens an array, until [`Self::end`].
    #[inline]
    pub fn begin_array(&mut self) {
        self.begin(false);
    }

    /// Opens an object, until [`Self::end`]. Each of its values follows a [`Self::key`].
    #[inline]
    pub fn begin_object(&mut self) {
        self.begin(true);
    }

    #[inline]
    fn begin(&mut self, is_object: bool) {
        if self.buffers.enclosing.len() >= self.max_depth {
            return self.fail(DataError::TooDeep(self.max_depth));
        }
        let outer = if self.open.is_object {
            self.open.keys
        } else {
            self.open.outer
        };
        self.buffers.enclosing.push(self.open);
        self.open = OpenContainer {
            start: self.buffers.pending.len(),
            is_object,
            keys: NO_KEYS,
            outer,
        };
    }

    /// Names the next value of the open object.
    #[inline]
    pub fn key(&mut self, key: &str) {
        self.wtf8_key(key.as_bytes());
    }

    /// Names the next value with the key that came here last time, if `is_wanted` says so. That saves a
    /// caller from measuring and checking a key of its own. The key is UTF-8 with no control character.
    #[inline(always)]
    #[doc(hidden)]
    pub fn likely_key(&mut self, is_wanted: impl FnOnce(&[u8]) -> bool) -> bool {
        let (keys, values) = self.keys_and_values();
        self.open.is_object && keys == values && self.take_guess_if(is_wanted).is_some()
    }

    /// Takes the key that came here last time, if `is_wanted` says so, and gives its length.
    #[inline(always)]
    fn take_guess_if(&mut self, is_wanted: impl FnOnce(&[u8]) -> bool) -> Option<usize> {
        let (node, key) = self.buffers.keys.guess(self.open.keys, self.open.outer)?;
        if !is_wanted(key) {
            return None;
        }
        self.open.keys = node;
        Some(key.len())
    }

    /// As [`Self::key`], for a JavaScript string.
    pub fn utf16_key(&mut self, units: impl IntoIterator<Item = u16>) {
        let mut wtf8 = Vec::new();
        push_utf16(&mut wtf8, units);
        self.wtf8_key(&wtf8);
    }

    #[inline(always)]
    pub(super) fn wtf8_key(&mut self, key: &[u8]) {
        if !self.open.is_object {
            self.misuse("a key was written outside an object");
        } else if self.keys_have_values() && self.has_room_for(key.len()) {
            self.open.keys = self
                .buffers
                .keys
                .follow(self.open.keys, self.open.outer, key);
        }
    }

    /// If `json` starts with the likely key and its closing quote, takes it and gives its length.
    #[inline(always)]
    pub(super) fn take_guessed_key(&mut self, json: &[u8]) -> Option<usize> {
        self.take_guess_if(|key| {
            json.get(key.len()) == Some(&b'"') && super::same_bytes(&json[..key.len()], key)
        })
    }

    /// Closes the innermost array or object.
    #[inline]
    pub fn end(&mut self) {
        if (self.open.is_object && !self.keys_have_values()) || !self.has_room_for(0) {
            return;
        }
        let Some(enclosing) = self.buffers.enclosing.pop() else {
            return self.misuse("an end was written with no array or object open");
        };
        let closed = std::mem::replace(&mut self.open, enclosing);
        let buffers = &mut *self.buffers;
        let position = (HEADER_WORDS + buffers.blocks.len()) as u32;
        let header = if closed.is_object {
            buffers.shape_number(closed.keys)
        } else {
            buffers.pending.len() - closed.start
        };
        buffers.blocks.push(header as u64);
        let values = &buffers.pending[closed.start..];
        match buffers.keys.nodes[closed.keys as usize]
            .shape
            .as_ref()
            .and_then(|shape| shape.sources.as_ref())
        {
            Some(sources) => {
                let moved = sources.iter().map(|source| values[*source as usize]);
                buffers.blocks.extend(moved);
                buffers.has_moved_keys = true;
            }
            None => buffers.blocks.extend_from_slice(values),
        }
        buffers.pending.truncate(closed.start);
        buffers.pending.push(tagged(
            if closed.is_object {
                layout::OBJECT
            } else {
                layout::ARRAY
            },
            position,
        ));
    }

    /// Writes a copy of a value from another tape.
    pub fn value(&mut self, value: Value<'_>) {
        match value.unpack() {
            Unpacked::Null => self.null(),
            Unpacked::Bool(value) => self.bool(value),
            Unpacked::Number(value) => self.parsed_number(value),
            Unpacked::String(text) => self.wtf8_string(text.as_bytes(), !text.is_well_formed()),
            Unpacked::Array(array) => {
                self.begin_array();
                for item in array.iter() {
                    self.value(item);
                }
                self.end();
            }
            Unpacked::Object(object) => {
                self.begin_object();
                for (key, member) in object.iter() {
                    self.member(key, member);
                }
                self.end();
            }
        }
    }

    pub(super) fn member(&mut self, key: Text<'_>, value: Value<'_>) {
        self.wtf8_key(key.as_bytes());
        self.value(value);
    }

    /// If what has been written is one whole object, sets its member `key`, without copying the others.
    pub(crate) fn add_to_root(&mut self, key: &str, write_value: impl FnOnce(&mut Self)) {
        let Buffers {
            pending,
            enclosing,
            blocks,
            shapes,
            text,
            kept_json_bytes,
            ..
        } = &mut *self.buffers;
        text.truncate(text.len() - std::mem::take(kept_json_bytes) as usize);
        let &[root] = &pending[..] else {
            return;
        };
        if !enclosing.is_empty() || self.fault.is_some() {
            return;
        }
        let (layout::OBJECT, position) = layout::split(root) else {
            return;
        };
        let block = position as usize - HEADER_WORDS;
        let keys = SmallVec::<[u8; 256]>::from_slice(
            &text[layout::span_range(shapes[blocks[block] as usize])],
        );
        pending.clear();
        self.begin_object();
        for index in 0..layout::key_count(&keys) {
            self.wtf8_key(&keys[layout::key_range(&keys, index)]);
            self.buffers
                .pending
                .push(self.buffers.blocks[block + 1 + index]);
        }
        self.key(key);
        write_value(self);
        self.end();
    }

    /// Records a fault, unless there is one already.
    #[cold]
    pub fn fail(&mut self, fault: DataError) {
        self.fault.get_or_insert(fault);
    }

    /// The first fault so far.
    #[inline]
    pub fn fault(&self) -> Option<&DataError> {
        self.fault.as_ref()
    }

    /// The value that was written, or the first fault.
    pub fn finish(mut self) -> Result<Tape, DataError> {
        let tape = self.take();
        // This fails only while the thread is ending, when no later tape needs the buffers.
        let _ = SPARE_BUFFERS.try_with(|spare| spare.set(Some(self.buffers)));
        tape
    }

    /// As [`Self::finish`], leaving the writer empty and ready for another value.
    pub fn take(&mut self) -> Result<Tape, DataError> {
        match (self.buffers.enclosing.len(), self.buffers.pending.len()) {
            (0, 1) => {}
            (0, 0) => self.misuse("no value was written"),
            (0, _) => self.misuse("more than one value was written"),
            _ => self.misuse("an array or object was left open"),
        }
        let tape = match self.fault.take() {
            Some(fault) => Err(fault),
            None => Ok(self.buffers.to_tape()),
        };
        self.buffers.clear();
        self.open = OpenContainer::default();
        tape
    }

    #[cold]
    fn misuse(&mut self, reason: &str) {
        self.fail(DataError::Misuse(reason.into()));
    }

    /// How many keys and how many values the open object has so far.
    #[inline(always)]
    fn keys_and_values(&self) -> (usize, usize) {
        let keys = self.buffers.keys.nodes[self.open.keys as usize].key_count as usize;
        (keys, self.buffers.pending.len() - self.open.start)
    }

    #[inline]
    fn keys_have_values(&mut self) -> bool {
        let (keys, values) = self.keys_and_values();
        if keys != values {
            self.unpaired_key(keys > values);
        }
        keys == values
    }

    #[cold]
    fn unpaired_key(&mut self, lacks_value: bool) {
        let key = String::from_utf8_lossy(self.buffers.keys.key(self.open.keys));
        let reason = match (lacks_value, self.open.keys) {
            (true, _) => format!("the key {key:?} has no value"),
            (false, NO_KEYS) => "the first value of an object has no key".into(),
            (false, _) => format!("the value after the member {key:?} has no key"),
        };
        self.misuse(&reason);
    }

    /// Counts each value as one byte, the least that it takes as JSON.
    #[inline]
    fn has_room_for(&mut self, bytes: usize) -> bool {
        let Buffers {
            pending,
            blocks,
            text,
            ..
        } = &*self.buffers;
        let fits = bytes + text.len() + pending.len() + blocks.len() <= MAX_BYTES;
        if !fits {
            self.fail(DataError::TooLarge);
        }
        fits
    }
}

impl Buffers {
    #[inline]
    fn shape_number(&mut self, keys: NodeId) -> usize {
        if self.keys.nodes[keys as usize].used.0 != self.tape {
            self.add_shape(keys);
        }
        self.keys.nodes[keys as usize].used.1 as usize
    }

    fn add_shape(&mut self, keys: NodeId) {
        let known = self.keys.nodes[keys as usize].shape.take();
        let shape = known.unwrap_or_else(|| Box::new(self.keys.shape_of(keys)));
        let first_key = shape
            .has_lone_surrogate
            .then(|| layout::key_range(&shape.text, 0).start);
        let node = &mut self.keys.nodes[keys as usize];
        node.used = (self.tape, self.shapes.len() as u32);
        self.shapes
            .push(append_span(&mut self.text, &shape.text, first_key));
        node.shape = Some(shape);
    }

    fn to_tape(&self) -> Tape {
        let Self {
            pending,
            blocks,
            strings,
            shapes,
            text,
            ..
        } = self;
        let mut header = [0; HEADER_WORDS];
        header[layout::ROOT] = pending[0];
        header[layout::STRINGS_AT] = (HEADER_WORDS + blocks.len()) as u64;
        header[layout::SHAPES_AT] = header[layout::STRINGS_AT] + strings.len() as u64;
        header[layout::TEXT_AT] = header[layout::SHAPES_AT] + shapes.len() as u64;
        Tape {
            words: [&header[..], blocks, strings, shapes].concat().into(),
            text: text[..].into(),
            kept_json_bytes: self.kept_json_bytes,
            has_lost_number: self.has_lost_number,
        }
    }

    fn clear(&mut self) {
        self.has_lost_number = false;
        self.has_moved_keys = false;
        self.kept_json_bytes = 0;
        for words in [
            &mut self.pending,
            &mut self.blocks,
            &mut self.strings,
            &mut self.shapes,
        ] {
            words.clear();
            words.shrink_to(KEPT_BUFFER_BYTES / 8);
        }
        for bytes in [&mut self.text, &mut self.converted] {
            bytes.clear();
            bytes.shrink_to(KEPT_BUFFER_BYTES);
        }
        self.enclosing.clear();
        self.tape += 1;
        if !self.keys.is_small() {
            self.keys = KeyTree::default();
        }
    }
}

/// Appends `bytes`, and with `surrogates_from` also a copy that is UTF-8 from that offset on.
#[inline]
fn append_span(text: &mut Vec<u8>, bytes: &[u8], surrogates_from: Option<usize>) -> u64 {
    let span = tagged(bytes.len() as u32, text.len() as u32);
    text.extend_from_slice(bytes);
    let Some(offset) = surrogates_from else {
        return span;
    };
    let copy = text.len();
    text.extend_from_slice(bytes);
    replace_surrogates(&mut text[copy + offset..]);
    span | SPAN_HAS_COPY
}
