//! The tape agrees with serde_json, prints what parses back, and can be checked against any schema.
//!
//! An input that is `[schema, ...values]` also brings its own schema.
#![no_main]

#[path = "support/json.rs"]
mod json;

use std::sync::LazyLock;

use playerthree::data::{DataError, Tape, Unpacked, Value, Writer, delta};
use playerthree::manifest::Manifest;
use playerthree::schema::Schema;
use serde_json::Value as Json;

static ARENA: LazyLock<Manifest> = LazyLock::new(|| {
    Manifest::parse_adding_signals(include_str!("../../cases/arena.json")).unwrap()
});

fn agrees(ours: Value<'_>, theirs: &Json) -> bool {
    match (ours.unpack(), theirs) {
        (Unpacked::Null, Json::Null) => true,
        (Unpacked::Bool(ours), Json::Bool(theirs)) => ours == *theirs,
        (Unpacked::Number(ours), _) => theirs.as_f64().map(f64::to_bits) == Some(ours.to_bits()),
        (Unpacked::String(ours), Json::String(theirs)) => ours.as_bytes() == theirs.as_bytes(),
        (Unpacked::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs)
                    .all(|(ours, theirs)| agrees(ours, theirs))
        }
        (Unpacked::Object(ours), Json::Object(theirs)) => {
            ours.iter().count() == theirs.len()
                && theirs
                    .iter()
                    .all(|(key, theirs)| ours.get(key).is_some_and(|ours| agrees(ours, theirs)))
        }
        _ => false,
    }
}

fn check_against_serde(data: &[u8], parsed: &Result<Tape, DataError>) {
    let data = data.strip_prefix("\u{feff}".as_bytes()).unwrap_or(data);
    match (parsed, serde_json::from_slice::<Json>(data)) {
        (Ok(ours), Ok(theirs)) => assert!(agrees(ours.root(), &theirs)),
        (Err(fault), Ok(_)) => panic!("only serde_json takes it: {fault}"),
        // Lone surrogates, huge numbers and our last level of depth pass only when it skips the value.
        (Ok(_), Err(_)) => {
            _ = serde_json::from_str::<serde::de::IgnoredAny>(str::from_utf8(data).unwrap())
                .unwrap()
        }
        (Err(fault), Err(_)) => _ = fault.to_string(),
    }
}

fn check_round_trips(value: Value<'_>) {
    let text = value.to_json();
    let again = Tape::parse(&text).unwrap();
    assert_eq!(again.root(), value);
    assert_eq!(again.root().to_json(), text);
    assert_eq!(value.to_json_within(text.len()).as_ref(), Some(&text));
    assert_eq!(value.to_json_within(text.len() - 1), None);

    let canonical = value.to_canonical_json();
    assert_eq!(
        Tape::parse(&canonical).unwrap().root().to_canonical_json(),
        canonical
    );

    let mut copy = Writer::new();
    copy.value(value);
    assert_eq!(copy.finish().unwrap().root().to_json(), text);
}

fn check_delta(old: Value<'_>, new: Value<'_>) {
    _ = delta::patch(old, new);
    // A delta is deeper than its values, so it may not fit.
    if let Ok(Some(change)) = delta::diff(old, new) {
        let patched = delta::patch(old, change.root()).unwrap();
        assert_eq!(patched.root().to_canonical_json(), new.to_canonical_json());
    }
}

fn check_schema(schema: &Schema, value: Value<'_>) {
    match schema.check(value) {
        Ok(()) => schema
            .check(schema.merge(value, value).unwrap().root())
            .unwrap(),
        Err(violation) => {
            _ = (
                violation.to_string(),
                schema.expected("value", &violation.path),
            )
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let parsed = Tape::parse(data);
    check_against_serde(data, &parsed);
    let Ok(tape) = parsed else { return };
    check_round_trips(tape.root());
    check_schema(&ARENA.intent_schema, tape.root());
    check_schema(&ARENA.observation, tape.root());

    let items: Vec<_> = tape.root().items().take(8).collect();
    items
        .windows(2)
        .for_each(|pair| check_delta(pair[0], pair[1]));
    if let Some(Ok(schema)) = items.first().map(|first| Schema::parse(&first.to_json())) {
        items[1..]
            .iter()
            .for_each(|value| check_schema(&schema, *value));
        _ = (schema.to_json_schema(), schema.reach());
        if let Ok(plainest) = schema.default_value() {
            schema.check(Tape::of(&plainest).root()).unwrap();
        }
    }
});
