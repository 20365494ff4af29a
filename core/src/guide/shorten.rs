//! Makes values fit a size by dropping the ends of their longest texts and lists.

use super::size::{json_units, prefix};
use crate::data::{Emit, Map, Tape, Unpacked, Value};

/// Room for any number, and for an empty text, list or object.
const SHARE_MIN: usize = 32;
/// Items are shortened to this before any is dropped. It keeps the name of a topic or a skill whole.
const ITEM_MIN: usize = 200;

/// `values` in at most `room` units of JSON together. The short ones stay whole, and the others get
/// equal shares of the rest. `room` must allow each [`SHARE_MIN`].
pub(super) fn shorten_together(values: &[Value<'_>], room: usize) -> Vec<Tape> {
    let mut sizes: Vec<_> = values.iter().map(|value| json_units(*value)).collect();
    sizes.sort_unstable();
    let mut left = room;
    let mut share = room;
    for (whole, size) in sizes.iter().enumerate() {
        share = left / (sizes.len() - whole);
        if *size > share {
            break;
        }
        left -= size;
    }
    values.iter().map(|value| shorten(*value, share)).collect()
}

fn shorten(value: Value<'_>, room: usize) -> Tape {
    match value.unpack() {
        _ if json_units(value) <= room => value.to_tape(),
        Unpacked::String(text) => shorten_text(text.as_str(), room),
        Unpacked::Array(list) => {
            let units = |item: &Value<'_>| json_units(*item).min(ITEM_MIN) + ",".len();
            let items: Vec<_> = leading(list.iter(), room, units).collect();
            shorten_together(&items, room - "[]".len() - items.len()).to_tape()
        }
        Unpacked::Object(object) => {
            let key_units = |key: &str| json_units(key.to_tape().root()) + ":,".len();
            let members = object.iter().map(|(key, value)| (key.as_str(), value));
            let (keys, values): (Vec<_>, Vec<_>) =
                leading(members, room, |(key, _)| key_units(key) + SHARE_MIN).unzip();
            let room = room - "{}".len() - keys.iter().copied().map(key_units).sum::<usize>();
            Map(keys
                .into_iter()
                .zip(shorten_together(&values, room))
                .collect())
            .to_tape()
        }
        _ => value.to_tape(),
    }
}

/// As many parts as fit between two brackets.
fn leading<T>(
    parts: impl Iterator<Item = T>,
    room: usize,
    units: impl Fn(&T) -> usize,
) -> impl Iterator<Item = T> {
    let mut used = "[]".len();
    parts.take_while(move |part| {
        used += units(part);
        used <= room
    })
}

fn shorten_text(text: &str, room: usize) -> Tape {
    let cut = |units| format!("{}…", prefix(text, units)).to_tape();
    // Escapes make the JSON of a text longer by an amount that depends on where it is cut.
    let lengths = Vec::from_iter(0..room);
    cut(lengths
        .partition_point(|units| json_units(cut(*units).root()) <= room)
        .saturating_sub(1))
}
