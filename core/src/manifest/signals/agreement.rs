//! Checks that a manifest holds the members that its signal vocabulary generates.
//!
//! Their `doc` strings and the order of their fields are free, so members from another generator pass.

use indexmap::{IndexMap, IndexSet};

use super::generate::Generated;
use super::vocabulary::read_vocabulary;
use super::{SIGNALS_FIELD, Signals};
use crate::manifest::Sendable;
use crate::manifest::control::SignalMode;
use crate::manifest::intents::read_intent;
use crate::schema::cursor::{Cursor, read};
use crate::schema::names::KnownMembers;
use crate::schema::read::{NodeReader, fields_of, type_of};
use crate::schema::{Fields, Kind, Schema};

const REMEDY: &str = "copy it from signalSchemas(roles, signals, control.signals)";

pub(in crate::manifest) fn read_signals(
    root: &KnownMembers<'_>,
    roles: Option<&IndexSet<String>>,
    mode: SignalMode,
) -> Option<Option<Signals>> {
    let at = root.get("signals");
    at.require(
        at.is_written() || !mode.written,
        "is required, since the manifest has control.signals",
    )?;
    at.optional(|at| {
        at.present()?;
        let signals = read_vocabulary(at, &root.get("roles"), roles);
        let observation = root.get("observation");
        let view = root.get("view");
        view.require(
            view.is_written(),
            "is required, since the manifest has signals",
        );
        for holder in [&observation, &view] {
            let is_obj = matches!(type_of(holder), Some("obj") | None);
            holder.require(
                is_obj,
                "must be an obj node, since the manifest has signals",
            );
        }
        let (roles, signals) = roles.zip(signals)?;
        let generated = Generated::new(roles, &signals, mode.limits?);
        check_intents(&root.get("intents"), roles, &generated.intents);
        check_field(&observation, &generated.observation);
        check_field(&view, &generated.view);
        Some(signals)
    })
}

fn check_intents(at: &Cursor<'_>, roles: &IndexSet<String>, generated: &[(&str, Sendable)]) {
    if !at.value.is_some_and(|intents| intents.is_object()) {
        return;
    }
    for (kind, wanted) in generated {
        check_member(&at.member(kind), |at| {
            let found = read_intent(at, Some(roles))?;
            if found.roles != wanted.roles {
                return Some(".roles".to_owned());
            }
            fields_difference(&found.params, &wanted.params).map(|place| format!(".params{place}"))
        });
    }
}

fn check_field(holder: &Cursor<'_>, wanted: &Schema) {
    if let Some(fields) = fields_of(holder) {
        check_member(&fields.member(SIGNALS_FIELD), |at| match type_of(at)? {
            "opt" => Some(String::new()),
            _ => difference(&NodeReader::PARAMS.node(at)?, wanted),
        });
    }
}

/// `find_difference` reads the member a second time. Its faults are dropped, since the first reading has reported them.
fn check_member(at: &Cursor<'_>, find_difference: impl FnOnce(&Cursor<'_>) -> Option<String>) {
    let Some(member) = at.value else {
        return at.fault(format_args!(
            "is required, since the manifest has signals; {REMEDY}"
        ));
    };
    if let Ok(place) = read(member, find_difference) {
        let lead = if place.is_empty() { "" } else { " at " };
        let place = place.trim_start_matches('.');
        at.fault(format_args!(
            "differs from the generated member{lead}{place}; {REMEDY}"
        ));
    }
}

/// The path to the first place at which two schemas differ.
fn difference(found: &Schema, wanted: &Schema) -> Option<String> {
    let here_unless = |same: bool| (!same).then(String::new);
    match (&found.kind, &wanted.kind) {
        // Sets compare equal in any order.
        (Kind::Enum { values: found }, Kind::Enum { values: wanted }) => {
            here_unless(found.iter().eq(wanted))
        }
        (
            Kind::List { item: found, max },
            Kind::List {
                item: wanted,
                max: wanted_max,
            },
        ) => here_unless(max == wanted_max)
            .or_else(|| difference(found, wanted).map(|place| format!("[]{place}"))),
        (
            Kind::Obj {
                fields: found,
                replace,
            },
            Kind::Obj {
                fields: wanted,
                replace: wanted_replace,
            },
        ) => here_unless(replace == wanted_replace).or_else(|| fields_difference(found, wanted)),
        (
            Kind::Union {
                tag,
                variants: found,
            },
            Kind::Union {
                tag: wanted_tag,
                variants: wanted,
            },
        ) => here_unless(tag == wanted_tag).or_else(|| {
            entries_difference(found, wanted, fields_difference)
                .map(|(name, place)| format!("<{name}>{place}"))
        }),
        (found, wanted) => here_unless(found == wanted),
    }
}

fn fields_difference(found: &Fields, wanted: &Fields) -> Option<String> {
    let (name, place) = entries_difference(found, wanted, |found, wanted| {
        if found.optional == wanted.optional {
            difference(&found.schema, &wanted.schema)
        } else {
            Some(String::new())
        }
    })?;
    Some(format!(".{name}{place}"))
}

/// The first name that only one side has or whose values differ, and the place within its value.
fn entries_difference<'a, T>(
    found: &'a IndexMap<String, T>,
    wanted: &'a IndexMap<String, T>,
    compare: impl Fn(&T, &T) -> Option<String>,
) -> Option<(&'a String, String)> {
    let extra = found.keys().filter(|name| !wanted.contains_key(*name));
    wanted
        .keys()
        .chain(extra)
        .find_map(|name| match found.get(name).zip(wanted.get(name)) {
            Some((found, wanted)) => Some((name, compare(found, wanted)?)),
            None => Some((name, String::new())),
        })
}
