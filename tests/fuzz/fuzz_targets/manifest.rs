//! Any text is a manifest or has faults, and a manifest gives a guide and schemas that read back.
#![no_main]

#[path = "support/json.rs"]
mod json;

use std::sync::Arc;

use playerthree::data::Tape;
use playerthree::guide::Guide;
use playerthree::manifest::Manifest;
use playerthree::schema::{Faults, Schema};

fn check_faults(faults: &Faults) {
    assert!(!faults.is_empty() && !faults.to_string().is_empty());
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(text) = str::from_utf8(data) else {
        return;
    };
    let manifest = match Manifest::parse_adding_signals(text) {
        Ok(manifest) => Arc::new(manifest),
        Err(faults) => return check_faults(&faults),
    };
    assert_eq!(
        Manifest::from_json(manifest.json.clone()).unwrap().json,
        manifest.json
    );
    let complete = manifest.complete_json();
    assert_eq!(
        Manifest::from_json(complete.clone())
            .unwrap()
            .complete_json(),
        complete
    );
    // An event without kinds is no schema on its own.
    let event = (!manifest.event_kinds().is_empty()).then_some(&manifest.event);
    let schemas = [&manifest.observation, &manifest.view, &manifest.directive];
    for schema in schemas.into_iter().chain(event) {
        assert_eq!(
            Schema::from_json(&schema.to_json()).unwrap().to_json(),
            schema.to_json()
        );
        if let Ok(plainest) = schema.default_value() {
            schema.check(Tape::of(&plainest).root()).unwrap();
        }
    }
    let guide = Guide::new(&manifest);
    _ = guide.check_tool_budget();
    for topic in manifest.topics.keys() {
        assert!(guide.topic(topic, 1, None).is_some());
    }
});
