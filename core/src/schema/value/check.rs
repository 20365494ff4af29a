//! Checks a value against its schema. This is the only checker: every input route ends in a tape.

use std::ops::Range;

use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::data::{Array, Object, Text, Unpacked, Value, same_bytes};
use crate::schema::{Fields, Kind, Pattern, Schema, SchemaCode, Segment, Violation};

impl Schema {
    /// Finds the first place at which `value` does not fit.
    pub fn check(&self, value: Value<'_>) -> Result<(), Violation> {
        Checker::default()
            .value(self, value)
            .map_err(|mut violation| {
                violation.path.reverse();
                *violation
            })
    }
}

/// The path grows from the inside out while the checker unwinds.
type CheckResult = Result<(), Box<Violation>>;

#[cold]
fn fail(code: SchemaCode) -> CheckResult {
    Err(Box::new(Violation {
        code,
        path: Vec::new(),
    }))
}

#[inline]
fn require(holds: bool, code: SchemaCode) -> CheckResult {
    if holds { Ok(()) } else { fail(code) }
}

#[inline]
fn inside(checked: CheckResult, segment: impl FnOnce() -> Segment) -> CheckResult {
    checked.map_err(|mut violation| {
        violation.path.push(segment());
        violation
    })
}

#[inline]
fn in_field(checked: CheckResult, name: &str) -> CheckResult {
    inside(checked, || Segment::Field(name.into()))
}

/// Where each declared field stands in the objects of one shape.
struct Plan<'s> {
    fields: &'s Fields,
    /// A part of [`Checker::positions`].
    positions: Range<usize>,
}

const ABSENT: usize = usize::MAX;

#[derive(Default)]
struct Checker<'s> {
    /// By shape number, so that keys are looked up once per shape rather than per object.
    plans: SmallVec<[SmallVec<[Plan<'s>; 1]>; 8]>,
    positions: SmallVec<[usize; 64]>,
}

impl<'s> Checker<'s> {
    #[inline(always)]
    fn value(&mut self, schema: &'s Schema, value: Value<'_>) -> CheckResult {
        match (&schema.kind, value.unpack()) {
            (Kind::Bool, Unpacked::Bool(_)) => Ok(()),
            (Kind::Int { min, max }, _) => check_int(value, *min, *max),
            (Kind::Num { min, max }, Unpacked::Number(number)) => check_num(number, *min, *max),
            (Kind::Enum { values }, Unpacked::String(text)) => {
                require(lists(values, text), SchemaCode::Enum)
            }
            (Kind::Id { prefix }, Unpacked::String(text)) => {
                require(is_id(prefix, text), SchemaCode::Pattern)
            }
            (
                Kind::Str {
                    max_length,
                    pattern,
                },
                Unpacked::String(text),
            ) => check_str(text, *max_length, pattern.as_ref()),
            (Kind::List { item, max }, Unpacked::Array(array)) => self.list(item, *max, array),
            (
                Kind::Ints {
                    max_items,
                    min,
                    max,
                },
                Unpacked::Array(array),
            ) => check_items(array, *max_items, |item| check_int(item, *min, *max)),
            (Kind::Obj { fields, .. }, Unpacked::Object(object)) => {
                self.object(fields, None, object)
            }
            (Kind::Union { tag, variants }, Unpacked::Object(object)) => {
                match object
                    .get(tag)
                    .and_then(Value::as_str)
                    .and_then(|name| variants.get(name))
                {
                    Some(fields) => self.object(fields, Some(tag), object),
                    None => in_field(fail(SchemaCode::Tag), tag),
                }
            }
            _ => fail(SchemaCode::Type),
        }
    }

    fn list(&mut self, item: &'s Schema, max: u64, array: Array<'_>) -> CheckResult {
        check_items(array, max, |value| self.value(item, value))
    }

    fn object(&mut self, fields: &'s Fields, tag: Option<&str>, object: Object<'_>) -> CheckResult {
        let Some(positions) = self.plan(fields, tag, object) else {
            return in_field(fail(SchemaCode::UnknownField), "?");
        };
        for ((name, field), position) in fields.iter().zip(positions) {
            let checked = match object.values().get(self.positions[position]) {
                Some(value) => self.value(&field.schema, value),
                None => require(field.optional, SchemaCode::MissingField),
            };
            in_field(checked, name)?;
        }
        Ok(())
    }

    /// `None` when the object has an undeclared key.
    #[inline]
    fn plan(
        &mut self,
        fields: &'s Fields,
        tag: Option<&str>,
        object: Object<'_>,
    ) -> Option<Range<usize>> {
        if self.plans.len() <= object.shape {
            self.plans.resize_with(object.shape + 1, SmallVec::new);
        }
        let plans = &mut self.plans[object.shape];
        if let Some(plan) = plans.iter().find(|plan| std::ptr::eq(plan.fields, fields)) {
            return Some(plan.positions.clone());
        }
        let positions = self.positions.len()..self.positions.len() + fields.len();
        self.positions.resize(positions.end, ABSENT);
        let mut likely = 0;
        for (position, (key, _)) in object
            .iter()
            .enumerate()
            .filter(|(_, (key, _))| Some(key.as_str()) != tag)
        {
            let in_order = fields
                .get_index(likely)
                .is_some_and(|(name, _)| name == key.as_str());
            let index = if in_order {
                likely
            } else {
                fields.get_index_of(key.as_str())?
            };
            self.positions[positions.start + index] = position;
            likely = index + 1;
        }
        plans.push(Plan {
            fields,
            positions: positions.clone(),
        });
        Some(positions)
    }
}

#[inline]
fn check_items(
    array: Array<'_>,
    max: u64,
    mut check: impl FnMut(Value<'_>) -> CheckResult,
) -> CheckResult {
    require(array.len() as u64 <= max, SchemaCode::TooLong)?;
    array
        .iter()
        .enumerate()
        .try_for_each(|(index, item)| inside(check(item), || Segment::Index(index)))
}

#[inline]
fn check_num(number: f64, min: f64, max: f64) -> CheckResult {
    require(number.is_finite(), SchemaCode::Type)?;
    require(min <= number && number <= max, SchemaCode::Range)
}

#[inline(always)]
fn check_int(value: Value<'_>, min: i64, max: i64) -> CheckResult {
    if let Some(int) = value.as_int() {
        return require((min..=max).contains(&int.into()), SchemaCode::Range);
    }
    let Some(number) = value.as_f64() else {
        return fail(SchemaCode::Type);
    };
    // Every float from 2^53 up is whole, also those that the cast saturates.
    let magnitude = number.abs();
    let whole = magnitude >= (1u64 << 53) as f64
        || (magnitude as i64 as f64).to_bits() == magnitude.to_bits();
    require(whole, SchemaCode::NotInteger)?;
    check_num(number, min as f64, max as f64)
}

#[inline(always)]
fn lists(values: &IndexSet<String>, text: Text<'_>) -> bool {
    // Comparing a few short names is quicker than hashing one.
    if values.len() <= 16 {
        values
            .iter()
            .any(|value| same_bytes(value.as_bytes(), text.as_bytes()))
    } else {
        values.contains(text.as_str())
    }
}

#[inline]
fn is_id(prefix: &str, text: Text<'_>) -> bool {
    match text.as_bytes().split_at_checked(prefix.len()) {
        Some((start, [b'_', digits @ ..])) => {
            same_bytes(start, prefix.as_bytes()) && are_id_digits(digits)
        }
        _ => false,
    }
}

#[inline]
fn are_id_digits(digits: &[u8]) -> bool {
    (1..=9).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit)
}

/// The number in an id, such as 12 for `e_12`.
#[doc(hidden)]
pub fn id_number(id: &str) -> Option<u32> {
    id.split_once('_')
        .filter(|(_, digits)| are_id_digits(digits.as_bytes()))?
        .1
        .parse()
        .ok()
}

fn check_str(text: Text<'_>, max_length: usize, pattern: Option<&Pattern>) -> CheckResult {
    let short = text.as_bytes().len() <= max_length || text.as_str().chars().count() <= max_length;
    require(short, SchemaCode::TooLong)?;
    // Patterns are ASCII, so they cannot tell a lone surrogate from the U+FFFD in its place.
    require(
        pattern.is_none_or(|pattern| pattern.matches(text.as_str())),
        SchemaCode::Pattern,
    )
}
