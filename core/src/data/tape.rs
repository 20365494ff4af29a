//! A finished tape, and views that read it in place.

use std::fmt;

use super::layout::{self, SPAN_HAS_COPY};
use super::{DataError, Text};

/// One JSON value, owned and immutable.
#[derive(Clone)]
pub struct Tape {
    pub(super) words: Box<[u64]>,
    pub(super) text: Box<[u8]>,
    /// So many bytes at the end of `text` are the value's own JSON. See [`super::Writer::keeping_json`].
    pub(super) kept_json_bytes: u32,
    pub(super) has_lost_number: bool,
}

impl Tape {
    /// The value.
    #[inline]
    pub fn root(&self) -> Value<'_> {
        Value {
            tape: self,
            word: self.words[layout::ROOT],
        }
    }

    /// The tape of anything that serde can write as JSON, such as stats and acks.
    ///
    /// # Panics
    /// If a tape cannot hold the value.
    pub fn of(value: &impl serde::Serialize) -> Self {
        Self::try_of(value).expect("the value is JSON data within the limits")
    }

    /// As [`Self::of`], for a value that may be too large or too deep.
    pub fn try_of(value: &impl serde::Serialize) -> Result<Self, DataError> {
        Self::parse(
            serde_json::to_vec(value).map_err(|error| DataError::Misuse(error.to_string()))?,
        )
    }

    /// Whether its writer was given `NaN` or an infinity, and wrote `null` for that.
    pub(crate) fn has_lost_number(&self) -> bool {
        self.has_lost_number
    }

    /// What [`Value::to_json`] would give for the root, if the tape was read from just that text and has kept it.
    pub(crate) fn kept_json(&self) -> Option<&[u8]> {
        (self.kept_json_bytes > 0).then(|| &self.text[self.own_text().len()..])
    }

    /// The text of its strings and shapes.
    fn own_text(&self) -> &[u8] {
        &self.text[..self.text.len() - self.kept_json_bytes as usize]
    }

    fn forget_json(&mut self) {
        if self.kept_json_bytes > 0 {
            self.text = self.own_text().into();
            self.kept_json_bytes = 0;
        }
    }

    /// Turns each `-0` into `0`, as a trip through `JSON.stringify` does.
    pub(crate) fn drop_zero_signs(&mut self) {
        self.forget_json();
        let values = self.words[layout::STRINGS_AT] as usize;
        for word in self.words[..values]
            .iter_mut()
            .filter(|word| **word == (-0.0f64).to_bits())
        {
            *word = u64::from(layout::INT) << 32;
        }
    }

    /// A copy whose layout depends only on the value.
    pub(crate) fn canonical(&self) -> Result<Self, DataError> {
        let mut out = super::Writer::new();
        out.value(self.root());
        out.finish()
    }

    /// Cuts a root array to `keep` items and counts those that went. `None` for other values.
    pub(crate) fn truncate_array(&mut self, keep: usize) -> Option<usize> {
        let dropped = self.root().as_array()?.len().saturating_sub(keep);
        self.forget_json();
        self.words[layout::split(self.words[layout::ROOT]).1 as usize] -= dropped as u64;
        Some(dropped)
    }

    pub(crate) fn byte_len(&self) -> usize {
        8 * self.words.len() + self.own_text().len()
    }

    /// Fills `target`, which is [`Self::byte_len`] long, as `layout` describes.
    pub(crate) fn copy_to(&self, target: &mut [u8]) {
        let (words, text) = target.split_at_mut(8 * self.words.len());
        for (bytes, word) in words.as_chunks_mut().0.iter_mut().zip(&self.words) {
            *bytes = word.to_le_bytes();
        }
        text.copy_from_slice(self.own_text());
    }

    /// The text of entry `number` of the span table that the header word `table` locates.
    #[inline]
    fn span(&self, table: usize, number: usize) -> Text<'_> {
        let span = self.words[self.words[table] as usize + number];
        let range = layout::span_range(span);
        let exact = &self.text[range.clone()];
        let lossy = if span & SPAN_HAS_COPY == 0 {
            exact
        } else {
            &self.text[range.end..][..exact.len()]
        };
        Text { exact, lossy }
    }
}

impl fmt::Debug for Tape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root().fmt(f)
    }
}

/// A value somewhere on a tape.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    tape: &'a Tape,
    word: u64,
}

/// A value by its JSON type.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "these are JSON's types")]
pub enum Unpacked<'a> {
    Null,
    Bool(bool),
    Number(f64),
    String(Text<'a>),
    Array(Array<'a>),
    Object(Object<'a>),
}

impl<'a> Value<'a> {
    /// The value by its type.
    #[inline(always)]
    pub fn unpack(self) -> Unpacked<'a> {
        let Self { tape, word } = self;
        let (tag, payload) = layout::split(word);
        let at = payload as usize;
        match tag {
            layout::NULL => Unpacked::Null,
            layout::BOOL => Unpacked::Bool(payload != 0),
            layout::INT => Unpacked::Number((payload as i32).into()),
            layout::STRING => Unpacked::String(tape.span(layout::STRINGS_AT, at)),
            layout::ARRAY => Unpacked::Array(Array {
                tape,
                items: &tape.words[at + 1..][..tape.words[at] as usize],
            }),
            layout::OBJECT => {
                let shape = tape.words[at] as usize;
                let keys = tape.span(layout::SHAPES_AT, shape);
                let items = &tape.words[at + 1..][..layout::key_count(keys.exact)];
                Unpacked::Object(Object {
                    shape,
                    keys,
                    values: Array { tape, items },
                })
            }
            _ => Unpacked::Number(f64::from_bits(word)),
        }
    }

    /// The number, if it is stored as a small whole one. That is quicker to ask than [`Self::unpack`].
    #[inline(always)]
    pub(crate) fn as_int(self) -> Option<i32> {
        let (tag, payload) = layout::split(self.word);
        (tag == layout::INT).then_some(payload as i32)
    }

    /// The number, if this is one.
    #[inline]
    pub fn as_f64(self) -> Option<f64> {
        if let Unpacked::Number(number) = self.unpack() {
            Some(number)
        } else {
            None
        }
    }

    /// The string, if this is one, with U+FFFD for lone surrogates.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        if let Unpacked::String(text) = self.unpack() {
            Some(text.as_str())
        } else {
            None
        }
    }

    /// The array, if this is one.
    #[inline]
    pub fn as_array(self) -> Option<Array<'a>> {
        if let Unpacked::Array(array) = self.unpack() {
            Some(array)
        } else {
            None
        }
    }

    /// The items, if this is an array; otherwise none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.as_array().into_iter().flat_map(Array::iter)
    }

    /// The object, if this is one.
    #[inline]
    pub fn as_object(self) -> Option<Object<'a>> {
        if let Unpacked::Object(object) = self.unpack() {
            Some(object)
        } else {
            None
        }
    }

    /// The member `key`, if this is an object that has it.
    pub fn get(self, key: &str) -> Option<Self> {
        self.as_object()?.get(key)
    }

    /// The two halves of this view, for a binding that passes it through foreign code.
    #[doc(hidden)]
    pub fn into_raw(self) -> (&'a Tape, u64) {
        (self.tape, self.word)
    }

    /// The reverse of [`Self::into_raw`]. Reading a word from another tape may panic.
    ///
    /// # Safety
    /// Both halves come from one call of [`Self::into_raw`].
    #[doc(hidden)]
    pub unsafe fn from_raw(tape: &'a Tape, word: u64) -> Self {
        Self { tape, word }
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_json())
    }
}

/// An array on a tape.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    tape: &'a Tape,
    items: &'a [u64],
}

impl<'a> Array<'a> {
    /// The number of items.
    #[inline]
    pub fn len(self) -> usize {
        self.items.len()
    }

    /// Whether there are no items.
    pub fn is_empty(self) -> bool {
        self.items.is_empty()
    }

    /// The item at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<Value<'a>> {
        self.items.get(index).map(|word| Value {
            tape: self.tape,
            word: *word,
        })
    }

    /// The items in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        self.items.iter().map(move |word| Value {
            tape: self.tape,
            word: *word,
        })
    }
}

/// An object on a tape. Its keys are distinct.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    /// Objects of one tape with the same number have the same keys.
    pub(crate) shape: usize,
    keys: Text<'a>,
    values: Array<'a>,
}

impl<'a> Object<'a> {
    /// The members' values, in key order.
    #[inline]
    pub fn values(self) -> Array<'a> {
        self.values
    }

    /// The key of the member at `index`.
    #[inline]
    pub fn key(self, index: usize) -> Option<Text<'a>> {
        (index < self.values.len()).then(|| self.existing_key(index))
    }

    #[inline(always)]
    fn existing_key(self, index: usize) -> Text<'a> {
        let range = layout::key_range(self.keys.exact, index);
        Text {
            exact: &self.keys.exact[range.clone()],
            lossy: &self.keys.lossy[range],
        }
    }

    /// Whether the two have the same keys in the same order.
    pub(super) fn has_keys_of(self, other: Object<'_>) -> bool {
        self.keys.exact == other.keys.exact
    }

    /// The members in order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (Text<'a>, Value<'a>)> {
        self.values
            .iter()
            .enumerate()
            .map(move |(index, value)| (self.existing_key(index), value))
    }

    /// The member `key`.
    #[inline]
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        self.iter()
            .find(|(name, _)| super::same_bytes(name.exact, key.as_bytes()))
            .map(|(_, value)| value)
    }
}
