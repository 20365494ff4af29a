//! Walks a JSON definition and collects its faults.
//!
//! A reader returns `None` only after a fault has been reported. Its caller then skips the rules that
//! depend on that value and carries on with the rest, so each mistake is reported once.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use crate::schema::echo::Echo;
use crate::schema::number::safe_integer;
use crate::schema::{FAULTS_MAX, Fault, Faults, Segment};

pub(crate) use crate::schema::number::MAX_SAFE_INTEGER;

/// How a place is reached from its parent.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    /// `.name`
    Member(&'a str),
    /// `[2]`
    Index(usize),
    /// `[]`
    Item,
    /// `<Name>`
    Variant(&'a str),
    /// A node's own member, such as `max`. It opens the message, since in the path it would read as a field.
    Argument(&'a str),
}

/// A place in a definition, and the value there if any. Paths are rendered only for faults.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    faults: &'a RefCell<Vec<Fault>>,
    origin: Option<(&'a Cursor<'a>, Step<'a>)>,
    pub value: Option<&'a Value>,
    /// The value is absent because its name is misspelt, which has been reported.
    pub misspelt: bool,
}

/// Runs `reader` on a whole document. Any fault fails it.
pub(crate) fn read<T>(
    json: &Value,
    reader: impl FnOnce(&Cursor<'_>) -> Option<T>,
) -> Result<T, Faults> {
    let faults = RefCell::default();
    let value = reader(&Cursor {
        faults: &faults,
        origin: None,
        value: Some(json),
        misspelt: false,
    });
    let faults = faults.into_inner();
    value.filter(|_| faults.is_empty()).ok_or(Faults(faults))
}

/// Like `collect`, but goes on after a `None`, so that later items report their faults too.
pub(crate) fn all<T, C: FromIterator<T>>(items: impl Iterator<Item = Option<T>>) -> Option<C> {
    let read: Vec<Option<T>> = items.collect();
    read.into_iter().collect()
}

/// Text lengths are counted as JS counts them.
pub(crate) fn utf16_len(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

impl<'a> Cursor<'a> {
    pub fn child<'b>(&'b self, step: Step<'b>, value: Option<&'b Value>) -> Cursor<'b> {
        Cursor {
            faults: self.faults,
            origin: Some((self, step)),
            value,
            misspelt: false,
        }
    }

    /// The member `name`, whether or not this is an object.
    pub fn member<'b>(&'b self, name: &'b str) -> Cursor<'b> {
        self.child(
            Step::Member(name),
            self.value.and_then(|value| value.get(name)),
        )
    }

    /// Whether further faults would be dropped.
    pub fn is_full(&self) -> bool {
        self.faults.borrow().len() > FAULTS_MAX
    }

    pub fn fault(&self, problem: impl Display) {
        let count = self.faults.borrow().len();
        let fault = match count {
            ..FAULTS_MAX => {
                let mut path = String::new();
                let argument = self.write_path(&mut path);
                let subject = argument
                    .map(|name| format!("{} ", Echo(name)))
                    .unwrap_or_default();
                Fault {
                    route: Some(self.route()),
                    ..Fault::new(path, format!("{subject}{problem}"))
                }
            }
            FAULTS_MAX => Fault {
                route: Some(Vec::new()),
                ..Fault::new(
                    "",
                    format!("more faults were left out after the first {FAULTS_MAX}"),
                )
            },
            _ => return,
        };
        self.faults.borrow_mut().push(fault);
    }

    /// Reports a fault and gives up on this value.
    pub fn refuse<T>(&self, problem: impl Display) -> Option<T> {
        self.fault(problem);
        None
    }

    pub fn require(&self, holds: bool, problem: impl Display) -> Option<()> {
        if holds {
            Some(())
        } else {
            self.refuse(problem)
        }
    }

    fn route(&self) -> Vec<Segment> {
        let Some((parent, step)) = self.origin else {
            return Vec::new();
        };
        let mut route = parent.route();
        route.push(match step {
            Step::Member(name) | Step::Variant(name) | Step::Argument(name) => {
                Segment::Field(name.into())
            }
            Step::Index(index) => Segment::Index(index),
            Step::Item => Segment::Field("item".into()),
        });
        route
    }

    /// Returns the node argument that the path ends in, if any.
    fn write_path(&self, path: &mut String) -> Option<&'a str> {
        let (parent, step) = self.origin?;
        parent.write_path(path);
        let text = match step {
            Step::Member(name) if path.is_empty() => Echo(name).to_string(),
            Step::Member(name) => format!(".{}", Echo(name)),
            Step::Index(index) => format!("[{index}]"),
            Step::Item => "[]".to_owned(),
            Step::Variant(name) => format!("<{}>", Echo(name)),
            Step::Argument(name) => return Some(name),
        };
        path.push_str(&text);
        None
    }

    /// Whether the author wrote this member, even under a wrong name.
    pub fn is_written(&self) -> bool {
        self.value.is_some() || self.misspelt
    }

    /// Reads a member that may be absent. `null` is not absent.
    pub fn optional<T>(&self, reader: impl FnOnce(&Self) -> Option<T>) -> Option<Option<T>> {
        if self.is_written() {
            reader(self).map(Some)
        } else {
            Some(None)
        }
    }

    /// Reads a member that is `default` when it is absent.
    pub fn or<T>(&self, default: T, reader: impl FnOnce(&Self) -> Option<T>) -> Option<T> {
        Some(self.optional(reader)?.unwrap_or(default))
    }

    /// This place, with `default` as its value if the author wrote none.
    pub fn or_written_as(&self, default: &'a Value) -> Self {
        let value = if self.is_written() {
            self.value
        } else {
            Some(default)
        };
        Self { value, ..*self }
    }

    pub fn present(&self) -> Option<&'a Value> {
        if !self.is_written() {
            self.fault("is required");
        }
        self.value
    }

    pub fn object(&self) -> Option<&'a Map<String, Value>> {
        self.present()?
            .as_object()
            .or_else(|| self.refuse("must be an object"))
    }

    pub fn array(&self) -> Option<&'a [Value]> {
        self.present()?
            .as_array()
            .map(Vec::as_slice)
            .or_else(|| self.refuse("must be an array"))
    }

    pub fn string(&self) -> Option<&'a str> {
        self.present()?
            .as_str()
            .or_else(|| self.refuse("must be a string"))
    }

    /// Refuses an empty array or object. Any other value is left to the reader that follows.
    pub fn non_empty(&self) -> Option<&Self> {
        let empty = match self.value {
            Some(Value::Array(items)) => items.is_empty(),
            Some(Value::Object(members)) => members.is_empty(),
            _ => false,
        };
        self.require(!empty, "must not be empty").map(|()| self)
    }

    /// The members of an object whose names are the author's to choose.
    pub fn entries(&self) -> Option<impl Iterator<Item = (&str, Cursor<'_>)>> {
        let members = self.object()?.iter();
        Some(
            members
                .map(|(name, value)| (name.as_str(), self.child(Step::Member(name), Some(value)))),
        )
    }

    pub fn items(&self) -> Option<impl Iterator<Item = Cursor<'_>>> {
        let items = self.array()?.iter().enumerate();
        Some(items.map(|(index, value)| self.child(Step::Index(index), Some(value))))
    }

    /// The items of a list of strings; `None` stands for an item of another type.
    pub fn strings(&self) -> Option<impl Iterator<Item = Option<&'a str>>> {
        Some(self.array()?.iter().enumerate().map(|(index, value)| {
            value
                .as_str()
                .or_else(|| self.refuse(format_args!("entry {index} must be a string")))
        }))
    }

    pub fn text(&self, lengths: RangeInclusive<usize>) -> Option<String> {
        let text = self.string()?;
        let length = utf16_len(text);
        let min = lengths.start();
        let max = lengths.end();
        let problem = format_args!("must be {min} to {max} characters long, not {length}");
        self.require(lengths.contains(&length), problem)
            .map(|()| text.to_owned())
    }

    /// JSON numbers are always finite.
    pub fn finite(&self) -> Option<f64> {
        self.present()?
            .as_f64()
            .or_else(|| self.refuse("must be a number"))
    }

    pub fn number(&self, range: RangeInclusive<f64>) -> Option<f64> {
        let number = self
            .present()?
            .as_f64()
            .filter(|number| range.contains(number));
        number.or_else(|| {
            self.refuse(format_args!(
                "must be a number from {} to {}",
                range.start(),
                range.end()
            ))
        })
    }

    /// `1.0` counts, as it does in JS.
    pub fn integer<T: TryFrom<i64> + PartialOrd + Display>(
        &self,
        range: RangeInclusive<T>,
    ) -> Option<T> {
        let whole = self.present()?.as_f64().and_then(safe_integer);
        let integer = whole
            .and_then(|whole| T::try_from(whole).ok())
            .filter(|whole| range.contains(whole));
        integer.or_else(|| {
            self.refuse(format_args!(
                "must be an integer from {} to {}",
                range.start(),
                range.end()
            ))
        })
    }
}
