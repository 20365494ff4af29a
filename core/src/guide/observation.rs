//! Cuts an observation down to chosen fields, or up into pages.
//!
//! A value is split only if it does not fit a page alone. Merging the pages gives the whole again:
//! objects by key, and the lists that `items` names by index.

use super::size::{json_units, json_units_within, utf16_len};
use crate::data::{Emit, Map, Tape, Text, Unpacked, Value, Writer};
use crate::manifest::Manifest;
use crate::object;
use crate::schema::{Kind, Schema};

/// The most UTF-16 units of JSON in one observation page, with what accompanies it.
pub const OBSERVATION_PAGE_MAX: usize = 22_000;

/// Pages after the first have at least this, however much accompanies the first.
const LATER_PAGE_MIN: usize = 4_000;

/// A part of an observation.
#[derive(Clone, Debug)]
pub struct ObservationPage {
    /// The observation with only this page's members and items.
    pub observation: Tape,
    /// `{from, to, of}` by the dotted path of each split list on this page. `to` is exclusive.
    ///
    /// The root's path is empty. An item that is split itself is on several pages, and adds its index
    /// to the paths within it, as in `rows.3.cells`.
    pub items: Option<Tape>,
}

/// The observation with only the named top-level members. One that is not an object stays whole.
pub fn select_fields(observation: Value<'_>, fields: &[&str]) -> Tape {
    let Some(object) = observation.as_object() else {
        return observation.to_tape();
    };
    let members = object.iter().map(|(key, value)| (key.as_str(), value));
    Map(members.filter(|(key, _)| fields.contains(key)).collect()).to_tape()
}

/// The pages of an observation. `None` if it fits beside `accompanying_units`, or is a single leaf.
///
/// Each page and its `items` fit beside as much, unless one leaf is too long. If that would leave
/// under 4000 units, only the first page makes room, and it may be empty.
pub fn observation_pages(
    manifest: &Manifest,
    observation: Value<'_>,
    accompanying_units: usize,
) -> Option<Vec<ObservationPage>> {
    let first_room = OBSERVATION_PAGE_MAX.saturating_sub(accompanying_units);
    if json_units_within(observation, first_room).is_some() || !can_split(observation) {
        return None;
    }
    let room = first_room.max(LATER_PAGE_MIN);
    let mut pager = Pager {
        room,
        used: room - first_room,
        ..Pager::default()
    };
    pager.split(observation, Some(&manifest.observation));
    Some(pager.pages)
}

fn can_split(value: Value<'_>) -> bool {
    value
        .as_array()
        .or(value.as_object().map(|object| object.values()))
        .is_some_and(|parts| !parts.is_empty())
}

/// A member or an item.
struct Part<'a> {
    key: Option<&'a str>,
    value: Value<'a>,
    schema: Option<&'a Schema>,
}

/// Items in order, and members in the order of their schema.
fn parts_of<'a>(value: Value<'a>, schema: Option<&'a Schema>) -> Vec<Part<'a>> {
    let kind = schema.map(|schema| &schema.kind);
    let Unpacked::Object(object) = value.unpack() else {
        let schema = if let Some(Kind::List { item, .. }) = kind {
            Some(&**item)
        } else {
            None
        };
        return value
            .items()
            .map(|value| Part {
                key: None,
                value,
                schema,
            })
            .collect();
    };
    let fields = match kind {
        Some(Kind::Obj { fields, .. }) => Some(fields),
        Some(Kind::Union { tag, variants }) => object
            .get(tag)
            .and_then(Value::as_str)
            .and_then(|name| variants.get(name)),
        _ => None,
    };
    let part = |(key, value): (Text<'a>, _)| {
        let schema = fields
            .and_then(|fields| fields.get(key.as_str()))
            .map(|field| &field.schema);
        Part {
            key: Some(key.as_str()),
            value,
            schema,
        }
    };
    let mut parts: Vec<_> = object.iter().map(part).collect();
    // A union's tag is not among the fields, so it comes first.
    parts.sort_by_cached_key(|part| fields?.get_index_of(part.key?));
    parts
}

/// An object or a list that is being split.
struct Container<'a> {
    path: String,
    /// The length, if it is a list.
    of: Option<usize>,
    /// What it adds to a page before it holds anything.
    units: usize,
    /// The part that is being placed.
    index: usize,
    key: Option<&'a str>,
    /// The parts on the current page.
    from: usize,
    to: usize,
}

impl Container<'_> {
    /// What goes around the current part: its key, and a comma.
    fn part_units(&self) -> usize {
        self.key.map_or(0, |key| utf16_len(key) + "\"\":".len()) + 1
    }

    fn part_path(&self) -> String {
        let dot = if self.path.is_empty() { "" } else { "." };
        format!(
            "{}{dot}{}",
            self.path,
            self.key
                .map_or_else(|| self.index.to_string(), str::to_owned)
        )
    }
}

fn range(from: usize, to: usize, of: usize) -> Tape {
    object! { "from" => from, "to" => to, "of" => of }
}

#[derive(Default)]
struct Pager<'a> {
    room: usize,
    pages: Vec<ObservationPage>,
    /// From the root to the part that is being placed.
    containers: Vec<Container<'a>>,
    /// How many of `containers` the current page has begun.
    begun: usize,
    out: Writer,
    items: Vec<(String, Tape)>,
    used: usize,
}

impl<'a> Pager<'a> {
    fn split(&mut self, value: Value<'a>, schema: Option<&'a Schema>) {
        let path = self
            .containers
            .last()
            .map(Container::part_path)
            .unwrap_or_default();
        let of = value.as_array().map(|list| list.len());
        let entry = of.map_or(0, |of| {
            json_units(object! { &path => range(of, of, of) }.root())
        });
        let units = "[]".len() + entry;
        self.containers.push(Container {
            path,
            of,
            units,
            index: 0,
            key: None,
            from: 0,
            to: 0,
        });
        let level = self.containers.len() - 1;
        for (index, part) in parts_of(value, schema).into_iter().enumerate() {
            self.containers[level].index = index;
            self.containers[level].key = part.key;
            match json_units_within(part.value, self.room.saturating_sub(self.lead_in(0))) {
                Some(units) => self.place(part.value, units),
                None if can_split(part.value) => self.split(part.value, part.schema),
                None => self.place(part.value, self.room),
            }
        }
        if level == 0 {
            self.finish_page()
        } else {
            self.end_down_to(level)
        }
        self.containers.pop();
    }

    /// What the current part takes besides itself, on a page that has begun so many containers.
    fn lead_in(&self, begun: usize) -> usize {
        let containers = self.containers[begun..]
            .iter()
            .map(|container| container.units);
        containers
            .chain(
                self.containers[begun.saturating_sub(1)..]
                    .iter()
                    .map(Container::part_units),
            )
            .sum()
    }

    fn place(&mut self, value: Value<'_>, units: usize) {
        if self.used > 0 && self.used + self.lead_in(self.begun) + units > self.room {
            self.finish_page();
        }
        self.used += self.lead_in(self.begun) + units;
        self.write_key();
        while self.begun < self.containers.len() {
            self.begin_next();
            self.write_key();
        }
        self.out.value(value);
        for container in &mut self.containers {
            container.to = container.index + 1;
        }
    }

    fn write_key(&mut self) {
        if let Some(key) = self.containers[..self.begun]
            .last()
            .and_then(|container| container.key)
        {
            self.out.key(key);
        }
    }

    fn begin_next(&mut self) {
        let container = &mut self.containers[self.begun];
        container.from = container.index;
        container.to = container.index;
        if container.of.is_some() {
            self.out.begin_array()
        } else {
            self.out.begin_object()
        }
        self.begun += 1;
    }

    fn end_down_to(&mut self, level: usize) {
        for Container {
            path, of, from, to, ..
        } in self.containers[level..self.begun].iter().rev()
        {
            self.out.end();
            if let Some(of) = of {
                self.items.push((path.clone(), range(*from, *to, *of)));
            }
        }
        self.begun = level;
    }

    fn finish_page(&mut self) {
        if self.begun == 0 {
            self.begin_next();
        }
        self.end_down_to(0);
        let observation = self
            .out
            .take()
            .expect("a part of a tape is within a tape's limits");
        let items =
            (!self.items.is_empty()).then(|| Map(std::mem::take(&mut self.items)).to_tape());
        self.pages.push(ObservationPage { observation, items });
        self.used = 0;
    }
}
