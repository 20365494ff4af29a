//! Builds small tapes out of Rust values and other tapes.

use foldhash::HashSet;

use super::serializer::TapeSerializer;
use super::{DataError, Tape, Value, Writer};

/// An overlay with more members than this has its keys hashed.
const MOST_MEMBERS_TO_SEARCH: usize = 16;

/// Something that can be written as JSON.
pub trait Emit {
    /// Writes one value.
    fn emit(&self, out: &mut Writer);

    /// Whether an object leaves this member out.
    fn is_absent(&self) -> bool {
        false
    }

    /// A tape of this value.
    ///
    /// # Panics
    /// If the value is beyond a tape's limits.
    fn to_tape(&self) -> Tape {
        let mut out = Writer::new();
        self.emit(&mut out);
        out.finish().expect("the value is within a tape's limits")
    }
}

/// An object from its members.
pub struct Members<'a>(pub &'a [(&'a str, &'a dyn Emit)]);

/// An object from pairs that are made at run time.
pub struct Map<K, V>(pub Vec<(K, V)>);

/// A value through its serde form.
pub struct Serde<T>(pub T);

/// A tape of an object: `object! { "tick" => 3, "note" => None::<&str> }` is `{"tick":3}`.
#[macro_export]
macro_rules! object {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::data::Emit::to_tape(&$crate::data::Members(&[$(($key, &$value)),*]))
    };
}

fn emit_members<'a>(members: impl Iterator<Item = (&'a str, &'a dyn Emit)>, out: &mut Writer) {
    out.begin_object();
    for (key, value) in members.filter(|(_, value)| !value.is_absent()) {
        out.key(key);
        value.emit(out);
    }
    out.end();
}

impl Emit for Members<'_> {
    fn emit(&self, out: &mut Writer) {
        emit_members(self.0.iter().copied(), out);
    }
}

impl<K: AsRef<str>, V: Emit> Emit for Map<K, V> {
    fn emit(&self, out: &mut Writer) {
        emit_members(
            self.0
                .iter()
                .map(|(key, value)| (key.as_ref(), value as &dyn Emit)),
            out,
        );
    }
}

impl<T: Emit> Emit for Option<T> {
    fn emit(&self, out: &mut Writer) {
        match self {
            Some(value) => value.emit(out),
            None => out.null(),
        }
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T: Emit + ?Sized> Emit for &T {
    fn emit(&self, out: &mut Writer) {
        T::emit(self, out);
    }

    fn is_absent(&self) -> bool {
        T::is_absent(self)
    }
}

impl<T: Emit> Emit for Vec<T> {
    fn emit(&self, out: &mut Writer) {
        out.begin_array();
        for item in self {
            item.emit(out);
        }
        out.end();
    }
}

impl<T: serde::Serialize> Emit for Serde<T> {
    fn emit(&self, out: &mut Writer) {
        if let Err(fault) = self.0.serialize(TapeSerializer::new(out)) {
            out.fail(fault);
        }
    }
}

macro_rules! emit_with {
    ($($type:ty => |$value:pat_param, $out:ident| $write:expr;)*) => {$(
        impl Emit for $type {
            fn emit(&self, $out: &mut Writer) {
                let $value = self;
                $write
            }
        }
    )*};
}

emit_with! {
    () => |_, out| out.null();
    bool => |value, out| out.bool(*value);
    u32 => |value, out| out.number((*value).into());
    u64 => |value, out| out.number(*value as f64);
    usize => |value, out| out.number(*value as f64);
    f64 => |value, out| out.number(*value);
    str => |value, out| out.string(value);
    String => |value, out| out.string(value);
    Tape => |value, out| out.value(value.root());
    Value<'_> => |value, out| out.value(*value);
}

impl Tape {
    /// The members of the object `under` and then those of `over`, which win.
    ///
    /// # Panics
    /// If the two together are beyond a tape's limits.
    pub fn overlay(under: Value<'_>, over: Value<'_>) -> Self {
        Self::try_overlay(under, over).expect("the value is within a tape's limits")
    }

    /// As [`Self::overlay`], for values that may be too large together.
    pub(crate) fn try_overlay(under: Value<'_>, over: Value<'_>) -> Result<Self, DataError> {
        let (Some(under), Some(members)) = (under.as_object(), over.as_object()) else {
            return Ok(over.to_tape());
        };
        // Most overlays set a few members, and searching those is quicker than hashing every key.
        let keys_over: Option<HashSet<&[u8]>> = (members.values().len() > MOST_MEMBERS_TO_SEARCH)
            .then(|| members.iter().map(|(key, _)| key.as_bytes()).collect());
        let is_replaced = |key: &str| match &keys_over {
            Some(keys) => keys.contains(key.as_bytes()),
            None => members.get(key).is_some(),
        };
        let mut out = Writer::new();
        out.begin_object();
        for (key, value) in under.iter() {
            if !is_replaced(key.as_str()) {
                out.member(key, value);
            }
        }
        for (key, value) in members.iter() {
            out.member(key, value);
        }
        out.end();
        out.finish()
    }
}
