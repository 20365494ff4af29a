//! The two values of a result's member `ok`. serde can tag a variant only with a string.

use serde::{Serialize, Serializer};

/// Always `true` in JSON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct True;

/// Always `false` in JSON.
#[derive(Clone, Copy, Debug)]
pub(crate) struct False;

impl Serialize for True {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bool(true)
    }
}

impl Serialize for False {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bool(false)
    }
}
