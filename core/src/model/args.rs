//! Reads JSON that comes from outside. A fault has a closed code, a path and the type that belongs there.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::bounded::{Bounded, MAX_SAFE_INTEGER};
use super::error::{Error, Invalid};
use super::seat::Seat;
use super::word::Word;
use crate::data::{Emit, Tape, Unpacked, Value};
use crate::manifest::{Manifest, Names};
use crate::schema::expected::{accessor, expected_one_of, quoted};
use crate::schema::explain::shown_value;
use crate::schema::{Schema, SchemaCode, Segment};

const WELL_FORMED: &str = "string (with no half of a surrogate pair)";

/// Names a place in a call's arguments. A typed check uses it to word its fault as a reader of JSON would.
#[derive(Clone)]
pub(crate) struct ArgPath {
    /// What errors call the arguments as a whole.
    root: &'static str,
    segments: Vec<Segment>,
}

impl ArgPath {
    pub fn new(root: &'static str) -> Self {
        Self {
            root,
            segments: Vec::new(),
        }
    }

    /// The member `key` of a call's arguments.
    pub fn argument(key: &str) -> Self {
        Self::new("Arguments").field(key)
    }

    pub fn field(&self, key: &str) -> Self {
        self.child(Segment::Field(key.into()))
    }

    fn child(&self, segment: Segment) -> Self {
        Self {
            root: self.root,
            segments: self.segments.iter().cloned().chain([segment]).collect(),
        }
    }

    /// For a value that the game gave for this place.
    pub fn with_game_value(self, value: Option<Value<'_>>) -> Arg<'_> {
        Arg {
            value,
            path: self,
            from_game: true,
        }
    }

    fn reference(&self) -> String {
        let mut reference = self.root.to_owned();
        reference.extend(self.segments.iter().map(accessor));
        reference
    }

    fn invalid(&self, schema_code: SchemaCode, expected: String) -> Invalid {
        Invalid {
            schema_code,
            path: self.segments.clone(),
            expected,
        }
    }

    /// `wanted` says what belongs here.
    pub fn fault(&self, code: SchemaCode, wanted: impl Display) -> Error {
        self.invalid(code, format!("{}: {wanted}", self.reference()))
            .into()
    }

    pub fn missing(&self, wanted: impl Display) -> Error {
        self.fault(SchemaCode::MissingField, wanted)
    }
}

/// A type of number that JSON can give.
pub(crate) trait JsonNumber: Sized {
    fn read(given: &Arg<'_>, range: RangeInclusive<Self>) -> Result<Self, Error>;
}

impl JsonNumber for f64 {
    fn read(given: &Arg<'_>, range: RangeInclusive<Self>) -> Result<Self, Error> {
        given.number(range)
    }
}

impl JsonNumber for u64 {
    fn read(given: &Arg<'_>, range: RangeInclusive<Self>) -> Result<Self, Error> {
        given.int(range)
    }
}

/// A place in the arguments with its value, which may be absent.
#[derive(Clone)]
pub(crate) struct Arg<'a> {
    value: Option<Value<'a>>,
    path: ArgPath,
    /// The game wrote it, so a message may quote it. An agent's input is never repeated.
    from_game: bool,
}

impl<'a> Arg<'a> {
    pub fn from_agent(root: &'static str, value: Option<Value<'a>>) -> Self {
        Self {
            value,
            path: ArgPath::new(root),
            from_game: false,
        }
    }

    pub fn from_game(root: &'static str, value: Option<Value<'a>>) -> Self {
        ArgPath::new(root).with_game_value(value)
    }

    fn child(&self, value: Option<Value<'a>>, segment: Segment) -> Self {
        Self {
            value,
            path: self.path.child(segment),
            from_game: self.from_game,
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

    pub fn fault(&self, code: SchemaCode, wanted: impl Display) -> Error {
        self.quoting(self.path.fault(self.code_or_missing(code), wanted))
    }

    fn code_or_missing(&self, code: SchemaCode) -> SchemaCode {
        if self.value.is_none() && !self.path.segments.is_empty() {
            SchemaCode::MissingField
        } else {
            code
        }
    }

    /// Only the game is shown what it gave.
    fn quoting(&self, mut error: Error) -> Error {
        if let Some(value) = self.value.filter(|_| self.from_game) {
            error.message += &format!("; found {}", shown_value(value));
        }
        error
    }

    /// Adds the value to a typed check's error about one of the members `keys`, as [`Self::fault`] would.
    pub fn quote_member(&self, keys: &[&str], error: Error) -> Error {
        match error
            .invalid
            .as_ref()
            .map(|invalid| invalid.path.as_slice())
        {
            Some([Segment::Field(key)]) if keys.contains(&&**key) => self.get(key).quoting(error),
            _ => error,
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
            return if self.path.segments.is_empty() {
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
        let mut invalid = self.path.invalid(
            SchemaCode::UnknownField,
            format!("{}: {}", self.path.reference(), wanted()),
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

    pub fn bounded<T: Bounded<Number: JsonNumber>>(&self) -> Result<T, Error> {
        T::new(T::Number::read(self, T::RANGE)?)
    }

    /// The number of a policy's version.
    pub fn version(&self) -> Result<u32, Error> {
        Ok(self.int(1..=u32::MAX.into())? as u32)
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
                let expected = expected_one_of(&self.path.reference(), names.map(quoted));
                self.quoting(
                    self.path
                        .invalid(self.code_or_missing(code), expected)
                        .into(),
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
            let mut invalid = Invalid::new(violation, |path| {
                schema.expected(&self.path.reference(), path)
            });
            let explanation = self.from_game.then(|| invalid.explain(schema, value));
            invalid.path.splice(..0, self.path.segments.iter().cloned());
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
