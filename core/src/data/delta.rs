//! The difference between two values, in the form that view streams send.
//!
//! | Delta | Means |
//! |---|---|
//! | `{s}` | a replacement |
//! | `{v?, o?, d?}` | of an object: primitives set, nested deltas, deleted keys |
//! | `{n, x?, p?}` | of an array: its length, `[index, primitive, …]`, deltas by index |
//! | `{k: 1, i?, u?}` | of an array of objects with distinct ids: the new order of ids, deltas by id |

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{Array, DataError, Object, Tape, Text, Unpacked, Value, Writer};

type Lookup<K, V> = IndexMap<K, V, RandomState>;

impl PartialEq for Value<'_> {
    /// As data: the order of keys does not matter.
    fn eq(&self, other: &Self) -> bool {
        match (self.unpack(), other.unpack()) {
            (Unpacked::Null, Unpacked::Null) => true,
            (Unpacked::Bool(a), Unpacked::Bool(b)) => a == b,
            (Unpacked::Number(a), Unpacked::Number(b)) => a == b,
            (Unpacked::String(a), Unpacked::String(b)) => a.as_bytes() == b.as_bytes(),
            (Unpacked::Array(a), Unpacked::Array(b)) => a.len() == b.len() && a.iter().eq(b.iter()),
            (Unpacked::Object(a), Unpacked::Object(b)) => {
                a.values().len() == b.values().len()
                    && paired(a, b).all(|(_, old, new)| old == Some(new))
            }
            _ => false,
        }
    }
}

/// Each member of `new`, with the member of `old` that has its key.
pub(crate) fn paired<'a>(
    old: Object<'a>,
    new: Object<'a>,
) -> impl Iterator<Item = (Text<'a>, Option<Value<'a>>, Value<'a>)> {
    let by_key = (!old.has_keys_of(new)).then(|| members(old));
    new.iter()
        .enumerate()
        .map(move |(index, (key, value))| match &by_key {
            Some(by_key) => (key, by_key.get(key.as_bytes()).map(|(_, old)| *old), value),
            None => (key, old.values().get(index), value),
        })
}

fn members(object: Object<'_>) -> Lookup<&[u8], (Text<'_>, Value<'_>)> {
    object
        .iter()
        .map(|(key, value)| (key.as_bytes(), (key, value)))
        .collect()
}

fn is_primitive(value: Value<'_>) -> bool {
    !matches!(value.unpack(), Unpacked::Array(_) | Unpacked::Object(_))
}

/// An id as the key that JavaScript makes of it.
fn id_key(id: Value<'_>) -> Option<String> {
    match id.unpack() {
        Unpacked::String(text) if text.is_well_formed() => Some(text.as_str().into()),
        Unpacked::Number(_) => Some(id.to_canonical_json()),
        _ => None,
    }
}

/// The items by id, if each has one of its own.
fn by_id(array: Array<'_>) -> Option<Lookup<String, Value<'_>>> {
    let items: Lookup<_, _> = array
        .iter()
        .map(|item| Some((id_key(item.get("id")?)?, item)))
        .collect::<Option<_>>()?;
    (items.len() == array.len()).then_some(items)
}

enum SectionForm {
    List,
    Map,
}

/// Writes the member `name` as a list or map of `items`, unless there are none.
fn section<T>(
    out: &mut Writer,
    name: &str,
    container: SectionForm,
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut Writer, T),
) {
    let mut items = items.peekable();
    if items.peek().is_some() {
        out.key(name);
        match container {
            SectionForm::List => out.begin_array(),
            SectionForm::Map => out.begin_object(),
        }
        for item in items {
            write(out, item);
        }
        out.end();
    }
}

/// What turns `old` into `new`; `None` if they are equal.
pub fn diff(old: Value<'_>, new: Value<'_>) -> Result<Option<Tape>, DataError> {
    if old == new {
        return Ok(None);
    }
    let mut out = Writer::new();
    write_delta(Some(old), new, &mut out);
    out.finish().map(Some)
}

fn write_delta(old: Option<Value<'_>>, new: Value<'_>, out: &mut Writer) {
    out.begin_object();
    match (old.map(Value::unpack), new.unpack()) {
        (Some(Unpacked::Object(old)), Unpacked::Object(new)) => write_object_delta(old, new, out),
        (Some(Unpacked::Array(old)), Unpacked::Array(new)) => match by_id(old).zip(by_id(new)) {
            Some((old, new)) if !old.is_empty() && !new.is_empty() => {
                write_keyed_delta(&old, &new, out)
            }
            _ => write_array_delta(old, new, out),
        },
        _ => {
            out.key("s");
            out.value(new);
        }
    }
    out.end();
}

fn write_object_delta(old: Object<'_>, new: Object<'_>, out: &mut Writer) {
    let changed: Vec<_> = paired(old, new)
        .filter(|(_, old, new)| *old != Some(*new))
        .collect();
    section(
        out,
        "v",
        SectionForm::Map,
        changed.iter().filter(|change| is_primitive(change.2)),
        |out, (key, _, new)| out.member(*key, *new),
    );
    section(
        out,
        "o",
        SectionForm::Map,
        changed.iter().filter(|change| !is_primitive(change.2)),
        |out, (key, old, new)| {
            out.wtf8_key(key.as_bytes());
            write_delta(*old, *new, out);
        },
    );
    let deleted = paired(new, old).filter(|(_, kept, _)| kept.is_none());
    section(out, "d", SectionForm::List, deleted, |out, (key, ..)| {
        out.wtf8_string(key.as_bytes(), !key.is_well_formed())
    });
}

fn write_array_delta(old: Array<'_>, new: Array<'_>, out: &mut Writer) {
    out.key("n");
    out.number(new.len() as f64);
    let changed: Vec<_> = new
        .iter()
        .enumerate()
        .filter(|(index, item)| old.get(*index) != Some(*item))
        .collect();
    section(
        out,
        "x",
        SectionForm::List,
        changed.iter().filter(|change| is_primitive(change.1)),
        |out, (index, item)| {
            out.number(*index as f64);
            out.value(*item);
        },
    );
    section(
        out,
        "p",
        SectionForm::Map,
        changed.iter().filter(|change| !is_primitive(change.1)),
        |out, (index, item)| {
            out.key(itoa::Buffer::new().format(*index));
            write_delta(old.get(*index), *item, out);
        },
    );
}

fn write_keyed_delta(
    old: &Lookup<String, Value<'_>>,
    new: &Lookup<String, Value<'_>>,
    out: &mut Writer,
) {
    out.key("k");
    out.int(1);
    if !old.keys().eq(new.keys()) {
        section(
            out,
            "i",
            SectionForm::List,
            new.values().filter_map(|item| item.get("id")),
            Writer::value,
        );
    }
    section(
        out,
        "u",
        SectionForm::Map,
        new.iter().filter(|(id, item)| old.get(*id) != Some(item)),
        |out, (id, item)| {
            out.key(id);
            write_delta(old.get(id).copied(), *item, out);
        },
    );
}

/// Applies what [`diff`] gave for `old`.
pub fn patch(old: Value<'_>, delta: Value<'_>) -> Result<Tape, DataError> {
    let mut out = Writer::new();
    if write_patched(Some(old), Some(delta), &mut out).is_none() {
        out.fail(DataError::Misuse("the delta does not fit the value".into()));
    }
    out.finish()
}

/// `None` if the delta does not fit the value.
fn write_patched(old: Option<Value<'_>>, delta: Option<Value<'_>>, out: &mut Writer) -> Option<()> {
    let Some(delta) = delta else {
        out.value(old?);
        return Some(());
    };
    let delta = delta.as_object()?;
    if let Some(replacement) = delta.get("s") {
        out.value(replacement);
        return Some(());
    }
    let map = |name| {
        delta
            .get(name)
            .map_or(Some(Lookup::default()), |map| map.as_object().map(members))
    };
    let list = |name| {
        delta.get(name).map_or(Some(Vec::new()), |list| {
            Some(list.as_array()?.iter().collect::<Vec<_>>())
        })
    };
    let nested =
        |deltas: &Lookup<&[u8], (_, _)>, key: &[u8]| deltas.get(key).map(|(_, delta)| *delta);
    if delta.get("k").is_some() {
        let items = by_id(old?.as_array()?)?;
        let deltas = map("u")?;
        let order: Option<Vec<String>> = list("i")?.into_iter().map(id_key).collect();
        let order = if delta.get("i").is_some() {
            order?
        } else {
            items.keys().cloned().collect()
        };
        out.begin_array();
        for id in order {
            write_patched(items.get(&id).copied(), nested(&deltas, id.as_bytes()), out)?;
        }
    } else if let Some(len) = delta.get("n") {
        let items = old?.as_array()?;
        let deltas = map("p")?;
        let flat = list("x")?;
        let set = flat
            .as_chunks()
            .0
            .iter()
            .map(|[index, item]| Some((index.as_f64()? as usize, *item)));
        let set: Lookup<_, _> = set.collect::<Option<_>>()?;
        out.begin_array();
        for index in 0..len.as_f64()? as usize {
            let delta = nested(&deltas, itoa::Buffer::new().format(index).as_bytes());
            write_patched(set.get(&index).copied().or(items.get(index)), delta, out)?;
        }
    } else {
        let mut kept = members(old?.as_object()?);
        let deltas = map("o")?;
        kept.extend(map("v")?);
        let bytes = |key: Value<'_>| {
            if let Unpacked::String(key) = key.unpack() {
                Some(key.as_bytes().to_vec())
            } else {
                None
            }
        };
        let deleted: Lookup<_, ()> = list("d")?
            .into_iter()
            .map(|key| Some((bytes(key)?, ())))
            .collect::<Option<_>>()?;
        out.begin_object();
        let added = deltas.keys().filter(|key| !kept.contains_key(*key));
        for key in kept
            .keys()
            .filter(|key| !deleted.contains_key(**key))
            .chain(added)
        {
            out.wtf8_key(key);
            write_patched(
                kept.get(key).map(|(_, value)| *value),
                nested(&deltas, key),
                out,
            )?;
        }
    }
    out.end();
    Some(())
}
