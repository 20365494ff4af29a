//! Reads the arguments of a call. A fault has a closed code, a path and the type that belongs there.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Error, Invalid, Seat};
use crate::data::{Emit, Tape, Unpacked, Value};
use crate::manifest::{Manifest, Names};
use crate::schema::expected::{accessor, expected_one_of, quoted};
use crate::schema::explain::shown_value;
use crate::schema::{Schema, SchemaCode, Segment};

pub(crate) const MAX_SAFE_INTEGER: u64 = crate::schema::cursor::MAX_SAFE_INTEGER as u64;

const WELL_FORMED: &str = "string (with no half of a surrogate pair)";

/// A place in the arguments, which may be absent.
#[derive(Clone)]
pub(crate) struct Arg<'a> {
    value: Option<Value<'a>>,
    root: &'static str,
    path: Vec<Segment>,
    /// The game wrote it, so a message may name a stray key. An agent's input is never repeated.
    from_game: bool,
}

impl<'a> Arg<'a> {
    pub fn from_agent(root: &'static str, value: Option<Value<'a>>) -> Self {
        Self {
            value,
            root,
            path: Vec::new(),
            from_game: false,
        }
    }

    pub fn from_game(root: &'static str, value: Option<Value<'a>>) -> Self {
        Self {
            from_game: true,
            ..Self::from_agent(root, value)
        }
    }

    fn child(&self, value: Option<Value<'a>>, segment: Segment) -> Self {
        let path = self.path.iter().cloned().chain([segment]).collect();
        Self {
            value,
            path,
            ..*self
        }
    }

    pub fn get(&self, key: &str) -> Self {
        self.child(
            self.value.and_then(|value| value.get(key)),
            Segment::Field(key.into()),
        )
    }

    pub fn at(&self, index: usize) -> Self {
        self.child(
            self.value.and_then(|value| value.as_array()?.get(index)),
            Segment::Index(index),
        )
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value.map(Value::unpack), Some(Unpacked::Null))
    }

    pub fn raw(&self) -> Option<Value<'a>> {
        self.value
    }

    fn reference(&self) -> String {
        self.path
            .iter()
            .map(accessor)
            .fold(self.root.into(), |reference: String, step| {
                reference + &step
            })
    }

    pub fn fault(&self, code: SchemaCode, wanted: impl Display) -> Error {
        self.refuse(self.invalid(code, format!("{}: {wanted}", self.reference())))
    }

    /// Only the game is shown what it gave.
    fn refuse(&self, invalid: Invalid) -> Error {
        let mut error = Error::from(invalid);
        if let Some(value) = self.value.filter(|_| self.from_game) {
            error.message += &format!("; found {}", shown_value(value));
        }
        error
    }

    fn invalid(&self, code: SchemaCode, expected: String) -> Invalid {
        let schema_code = if self.value.is_none() && !self.path.is_empty() {
            SchemaCode::MissingField
        } else {
            code
        };
        Invalid {
            schema_code,
            path: self.path.clone(),
            expected,
        }
    }

    pub fn value(&self) -> Result<Value<'a>, Error> {
        self.value
            .ok_or_else(|| self.fault(SchemaCode::Type, "a value"))
    }

    pub fn optional<T>(
        &self,
        read: impl FnOnce(&Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.value.map(|_| read(self)).transpose()
    }

    /// An object with no other keys than these. Absent arguments count as an empty one.
    pub fn closed(&self, keys: &[&str]) -> Result<&Self, Error> {
        let wanted = || format!("{{ {} }}", keys.join("; "));
        let Some(value) = self.value else {
            return if self.path.is_empty() {
                Ok(self)
            } else {
                Err(self.fault(SchemaCode::Type, wanted()))
            };
        };
        let object = value
            .as_object()
            .ok_or_else(|| self.fault(SchemaCode::Type, wanted()))?;
        let Some((stray, _)) = object.iter().find(|(key, _)| !keys.contains(&key.as_str())) else {
            return Ok(self);
        };
        let mut invalid = self.invalid(
            SchemaCode::UnknownField,
            format!("{}: {}", self.reference(), wanted()),
        );
        invalid.path.push(Segment::Field("?".into()));
        let mut error = Error::from(invalid);
        if self.from_game {
            error.message = format!("{:?} is not a member: {}", stray.as_str(), error.message);
        }
        Err(error)
    }

    /// The members of an object whose keys are among `names`, each with its position there.
    pub fn by_name(&self, names: &Names) -> Result<Vec<(usize, Self)>, Error> {
        self.closed(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(names
            .iter()
            .map(|name| self.get(name))
            .enumerate()
            .filter(|(_, member)| member.value.is_some())
            .collect())
    }

    /// The members of an object whose keys the game chose.
    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>, Error> {
        let object = self
            .value
            .and_then(Value::as_object)
            .ok_or_else(|| self.fault(SchemaCode::Type, "an object"))?;
        if object.iter().any(|(key, _)| !key.is_well_formed()) {
            return Err(self.fault(
                SchemaCode::Pattern,
                format_args!("an object whose keys are each a {WELL_FORMED}"),
            ));
        }
        Ok(object
            .iter()
            .map(|(key, value)| {
                (
                    key.as_str(),
                    self.child(Some(value), Segment::Field(key.as_str().into())),
                )
            })
            .collect())
    }

    pub fn list<T>(
        &self,
        max: usize,
        mut read: impl FnMut(&Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let fault = |code| self.fault(code, format_args!("an array (at most {max} items)"));
        let array = self
            .value
            .and_then(Value::as_array)
            .ok_or_else(|| fault(SchemaCode::Type))?;
        if array.len() > max {
            return Err(fault(SchemaCode::TooLong));
        }
        array
            .iter()
            .enumerate()
            .map(|(index, item)| read(&self.child(Some(item), Segment::Index(index))))
            .collect()
    }

    /// Distinct names, as rising positions in `names`.
    pub fn names_in(&self, names: &Names) -> Result<Vec<usize>, Error> {
        let mut positions = self.list(names.len(), |item| item.name_in(names))?;
        positions.sort_unstable();
        if positions.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(self.fault(SchemaCode::Range, "an array with no repeats"));
        }
        Ok(positions)
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Result<f64, Error> {
        let fault = |code| {
            self.fault(
                code,
                format_args!("number ({}..{})", range.start(), range.end()),
            )
        };
        let number = self
            .value
            .and_then(Value::as_f64)
            .ok_or_else(|| fault(SchemaCode::Type))?;
        if range.contains(&number) {
            Ok(number)
        } else {
            Err(fault(SchemaCode::Range))
        }
    }

    pub fn int(&self, range: RangeInclusive<u64>) -> Result<u64, Error> {
        let code = match self.value.and_then(Value::as_f64) {
            Some(number) if number.fract() != 0.0 => SchemaCode::NotInteger,
            Some(number) if number >= 0.0 && range.contains(&(number as u64)) => {
                return Ok(number as u64);
            }
            Some(_) => SchemaCode::Range,
            None => SchemaCode::Type,
        };
        Err(self.fault(
            code,
            format_args!("number (integer {}..{})", range.start(), range.end()),
        ))
    }

    pub fn count(&self) -> Result<u64, Error> {
        self.int(0..=MAX_SAFE_INTEGER)
    }

    pub fn bool(&self) -> Result<bool, Error> {
        match self.value.map(Value::unpack) {
            Some(Unpacked::Bool(flag)) => Ok(flag),
            _ => Err(self.fault(SchemaCode::Type, "boolean")),
        }
    }

    pub fn str(&self) -> Result<&'a str, Error> {
        self.value
            .and_then(Value::as_str)
            .ok_or_else(|| self.fault(SchemaCode::Type, "string"))
    }

    /// For text that is kept as a name. [`Self::str`] would turn half a surrogate pair into U+FFFD.
    pub fn exact_str(&self) -> Result<&'a str, Error> {
        match self.value.map(Value::unpack) {
            Some(Unpacked::String(text)) if !text.is_well_formed() => {
                Err(self.fault(SchemaCode::Pattern, WELL_FORMED))
            }
            _ => self.str(),
        }
    }

    fn one_of<'n>(&self, names: impl Iterator<Item = &'n str> + Clone) -> Result<usize, Error> {
        let given = self.value.and_then(Value::as_str);
        names
            .clone()
            .position(|name| Some(name) == given)
            .ok_or_else(|| {
                let code = if given.is_some() {
                    SchemaCode::Enum
                } else {
                    SchemaCode::Type
                };
                self.refuse(
                    self.invalid(code, expected_one_of(&self.reference(), names.map(quoted))),
                )
            })
    }

    pub fn name_in(&self, names: &Names) -> Result<usize, Error> {
        self.one_of(names.iter().map(String::as_str))
    }

    pub fn word<T: Word>(&self) -> Result<T, Error> {
        self.word_among(T::ALL)
    }

    pub fn word_among<T: Word>(&self, words: &[T]) -> Result<T, Error> {
        Ok(words[self.one_of(words.iter().map(|word| word.as_str()))?])
    }

    /// The members `team` and `role`.
    pub fn seat(&self, manifest: &Manifest) -> Result<Seat, Error> {
        Ok(Seat {
            team: self.get("team").name_in(&manifest.teams)?,
            role: self.get("role").name_in(&manifest.roles)?,
        })
    }

    pub fn fitting(&self, schema: &Schema) -> Result<Tape, Error> {
        let value = self.value()?;
        schema.check(value).map_err(|violation| {
            let mut invalid =
                Invalid::new(violation, |path| schema.expected(&self.reference(), path));
            let explanation = self.from_game.then(|| invalid.explain(schema, value));
            invalid.path.splice(..0, self.path.iter().cloned());
            let error = Error::from(invalid);
            Error {
                message: explanation.unwrap_or(error.message),
                ..error
            }
        })?;
        Ok(value.to_tape())
    }

    /// A value for a schema that the game may not have declared.
    pub fn fitting_declared(&self, schema: Option<&Schema>) -> Result<Option<Tape>, Error> {
        self.optional(|given| {
            given.fitting(schema.ok_or_else(|| self.fault(SchemaCode::UnknownField, "never"))?)
        })
    }
}

impl Seat {
    /// Reads `{team, role}`, by name.
    pub fn read(manifest: &Manifest, given: Value<'_>) -> Result<Self, Error> {
        Arg::from_game("Seat", Some(given)).seat(manifest)
    }
}

/// An enum whose variants are words of the protocol.
pub trait Word: Copy + PartialEq + 'static {
    /// Every variant.
    const ALL: &'static [Self];

    /// The variant as JSON spells it.
    fn as_str(self) -> &'static str;

    /// The variant that is spelt so.
    fn named(word: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|variant| variant.as_str() == word)
    }
}

/// Declares an enum with its [`Word`]s, written as those strings.
macro_rules! words {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $name { $($(#[$variant_meta])* $variant,)* }

        impl $crate::host::Word for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
        }

        impl $crate::data::Emit for $name {
            fn emit(&self, out: &mut $crate::data::Writer) {
                out.string($crate::host::Word::as_str(*self));
            }
        }
    };
}

pub(crate) use words;
