//! JSON values in a form that is cheap to check, to read and to hand to a policy.
//!
//! Every input route ends in a [`Writer`], which makes a [`Tape`]. The tape holds what
//! `JSON.parse` would return: repeated keys are resolved, integer keys come first, and `-0` and
//! lone surrogates survive.

mod build;
pub mod delta;
mod error;
mod keys;
pub(crate) mod layout;
mod number;
mod print;
mod reader;
mod serializer;
mod tape;
mod text;
mod writer;

pub use build::{Emit, Map, Members, Serde};
pub use error::DataError;
pub use tape::{Array, Object, Tape, Unpacked, Value};
pub(crate) use text::same_bytes;
pub use text::{Text, utf8};
pub use writer::Writer;

/// The most arrays and objects that may enclose a value.
pub const MAX_DEPTH: usize = 128;
/// The largest value, in bytes of JSON.
pub const MAX_BYTES: usize = 256 << 20;
