//! Reads a definition, which is a schema or a manifest, from JSON, and collects every fault in it.

pub(crate) mod cursor;
pub(crate) mod grammar;
pub(crate) mod names;
pub(crate) mod parse;
pub(crate) mod read;
