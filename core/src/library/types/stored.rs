//! A value that is passed on exactly as its store holds it.

use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::data::Tape;
use crate::model::{Error, ErrorCode};

/// A `T` as its store holds it, which is also how JSON has it.
///
/// Another release may have saved it, so it is checked only when it is read.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent, bound = "")]
pub struct Stored<T> {
    value: Tape,
    #[serde(skip)]
    shape: PhantomData<T>,
}

impl<T: DeserializeOwned> Stored<T> {
    pub(in crate::library) fn new(value: Tape) -> Self {
        Self {
            value,
            shape: PhantomData,
        }
    }

    /// It is `store_failed` if a member is missing or of the wrong type.
    pub fn read(&self) -> Result<T, Error> {
        serde_json::from_str(&self.value.root().to_json()).map_err(|_| {
            ErrorCode::StoreFailed
                .because("the stored value has a member that is missing or of the wrong type")
        })
    }
}

/// Reads a value of the game's through its text, which alone can hold half of a surrogate pair.
pub(super) fn game_value<'de, D: Deserializer<'de>>(input: D) -> Result<Tape, D::Error> {
    Tape::parse(Box::<RawValue>::deserialize(input)?.get()).map_err(D::Error::custom)
}

pub(super) fn optional_game_value<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Tape>, D::Error> {
    game_value(input).map(Some)
}
