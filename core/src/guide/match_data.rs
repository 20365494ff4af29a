//! A seat's match data as `key: JSON` lines, each short enough to stay whole on a page.

use super::pages::paginate;
use super::size::json_units_within;
use crate::data::{Text, Unpacked, Value, Writer};
use crate::manifest::TOPIC_TEXT_MAX;

pub(super) const TOPIC: &str = "match-data";

/// The most units of JSON on one line.
const LINE_MAX: usize = 3_800;
/// The units of a string that fit a line even if each needs an escape.
const STRING_PART_MAX: usize = LINE_MAX / 6 - 1;

const SPLIT_NOTE: &str = "(Long values are split: key.sub is a member, key[i] an item, and key[i..j] the items \
    or UTF-16 units from i to j inclusive.)";

pub(super) fn pages(data: Value<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    let members: Vec<_> = data
        .as_object()
        .into_iter()
        .flat_map(|object| object.iter())
        .collect();
    for (key, value) in &members {
        write(key.as_str(), *value, &mut lines);
    }
    if members
        .iter()
        .any(|(_, value)| json_units_within(*value, LINE_MAX).is_none())
    {
        lines.insert(0, SPLIT_NOTE.to_owned());
    } else if members.is_empty() {
        lines.push("(The match data is empty.)".to_owned());
    }
    paginate(&lines.join("\n"), TOPIC_TEXT_MAX)
}

fn write(path: &str, value: Value<'_>, lines: &mut Vec<String>) {
    match value.unpack() {
        _ if json_units_within(value, LINE_MAX).is_some() => {
            lines.push(format!("{path}: {}", value.to_json()))
        }
        Unpacked::Object(object) => {
            for (key, member) in object.iter() {
                write(&format!("{path}.{}", key.as_str()), member, lines);
            }
        }
        Unpacked::String(text) => write_string(path, text, lines),
        _ => write_list(path, &Vec::from_iter(value.items()), lines),
    }
}

fn write_list(path: &str, items: &[Value<'_>], lines: &mut Vec<String>) {
    let mut from = 0;
    while from < items.len() {
        let mut room = LINE_MAX;
        let take = |item: &Value<'_>| {
            room = room.checked_sub(json_units_within(*item, room)? + 1)?;
            Some(item.to_json())
        };
        let run: Vec<_> = items[from..].iter().map_while(take).collect();
        match run.len() {
            0 => write(&format!("{path}[{from}]"), items[from], lines),
            count => lines.push(format!(
                "{path}[{from}..{}]: [{}]",
                from + count - 1,
                run.join(",")
            )),
        }
        from += run.len().max(1);
    }
}

fn write_string(path: &str, text: Text<'_>, lines: &mut Vec<String>) {
    let units = text.to_utf16();
    let mut from = 0;
    while from < units.len() {
        let end = units.len().min(from + STRING_PART_MAX);
        let splits_pair = end < units.len() && (0xd800..0xdc00).contains(&units[end - 1]);
        let end = if splits_pair { end - 1 } else { end };
        let mut part = Writer::new();
        part.utf16_string(units[from..end].iter().copied());
        let part = part
            .finish()
            .expect("a short string is within a tape's limits");
        lines.push(format!(
            "{path}[{from}..{}]: {}",
            end - 1,
            part.root().to_json()
        ));
        from = end;
    }
}
