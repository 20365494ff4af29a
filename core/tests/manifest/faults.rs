//! How faults are reported, whatever the input.

use std::time::{Duration, Instant};

use playerthree::manifest::{MANIFEST_MAX_BYTES, Manifest};
use playerthree::schema::{FAULTS_MAX, SCHEMA_DEPTH_MAX};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::fixture::*;

fn report(game: &Value) -> String {
    Manifest::parse(&game.to_string()).unwrap_err().to_string()
}

#[test]
fn every_fault_comes_at_once_in_checking_order() {
    let mut game = game_with_signals();
    for (pointer, value) in [
        ("/signals/kinds/turn/doc", json!("")),
        ("/control/policy/hz", json!(21)),
        ("/control/policy/msPerCall", json!(0)),
        ("/event/fields", json!({"tick": int(1, 0)})),
        ("/observation/fields/phase", flag()),
        ("/observation/fields/units/max", json!(-1)),
        ("/title", json!("")),
    ] {
        game = with(game, pointer, value);
    }
    let reversed = game
        .as_object()
        .unwrap()
        .clone()
        .into_iter()
        .rev()
        .collect();
    let paths = "title observation.units observation.phase event.tick event.kind control.policy.hz
        control.policy.msPerCall signals.kinds.turn.doc";
    assert_faults(&reversed, &Vec::from_iter(paths.split_whitespace()));
}

#[test]
fn a_misspelt_name_is_one_fault_with_a_hint() {
    for (right, wrong) in [
        ("/tickRate", "/tick_rate"),
        ("/roles", "/role"),
        ("/signals", "/signal"),
        ("/roleDocs/pilot", "/roleDocs/pliot"),
        ("/control/policy", "/control/polcy"),
        ("/control/signals", "/control/Signals"),
        ("/control/policy/memoryBytes", "/control/policy/memory"),
        ("/signals/cards/gunner", "/signals/cards/guner"),
    ] {
        let game = game_with_signals();
        let value = game.pointer(right).unwrap().clone();
        let game = with(without(game, right), wrong, value);
        assert_faults(&game, &[&dotted(wrong)]);
        assert!(report(&game).ends_with(&format!(
            "did you mean \"{}\"?",
            right.rsplit('/').next().unwrap()
        )));
    }
}

#[test]
fn faults_display_one_per_line_and_serialise() {
    let game = with(
        with(game(), "/intents/move/params/x", int(9, 3)),
        "/intents/move/roles/0",
        json!("pi\nlot"),
    );
    let lines = [
        r#"intents.move.roles: "pi\nlot" is not a declared role; did you mean "pilot"?"#,
        "intents.move.params.x: min 9 is above max 3",
    ];
    assert_eq!(report(&game), lines.join("\n"));
    let faults = json!(Manifest::from_json(game).unwrap_err());
    assert_eq!(
        faults[1],
        json!({"path": "intents.move.params.x", "message": "min 9 is above max 3"})
    );
}

#[test]
fn bad_json_has_a_line_and_a_column() {
    let faults = Manifest::parse("\u{feff}{\r\n  \"é\": 1,}").unwrap_err();
    assert_eq!((faults[0].line, faults[0].column), (Some(2), Some(10)));
    assert_eq!(
        faults.to_string(),
        "line 2, column 10: not valid JSON: trailing comma"
    );
    assert!(
        Manifest::parse("")
            .unwrap_err()
            .to_string()
            .starts_with("line 1, column 1: ")
    );
    assert_eq!(report(&json!([])), "a manifest must be a JSON object");
}

#[test]
fn text_may_have_a_bom_and_is_limited_in_size() {
    let mut text = format!("\u{feff}{}", game());
    text += &" ".repeat(MANIFEST_MAX_BYTES - text.len());
    assert_eq!(Manifest::parse(&text).unwrap().json, game());
    assert!(
        Manifest::parse(&(text + " "))
            .unwrap_err()
            .to_string()
            .contains("at most 16777216 bytes")
    );
}

#[test]
fn the_deepest_schema_is_within_what_the_json_parser_reads() {
    // Unions take the most JSON per node, and an intent's parameters start deepest for their level.
    let union = |fields: Value| json!({"t": "union", "tag": "is", "variants": {"a": fields}});
    let nested = |levels| (1..levels).fold(union(json!({})), |inner, _| union(json!({"f": inner})));
    for (pointer, room) in [
        ("/intents/move/params/x", SCHEMA_DEPTH_MAX - 1),
        ("/control/chat/ping", SCHEMA_DEPTH_MAX),
    ] {
        assert_faults(&with(game(), pointer, nested(room)), &[]);
        assert!(
            report(&with(game(), pointer, nested(room + 1)))
                .ends_with("is nested more than 40 nodes deep")
        );
    }
    assert!(
        Manifest::parse(&"[".repeat(100_000))
            .unwrap_err()
            .to_string()
            .contains("40 nodes deep")
    );
}

#[test]
fn faults_are_capped() {
    let broken = |count: usize| {
        let fields = (0..count)
            .map(|index| (format!("f{index}"), int(1, 0)))
            .collect();
        Manifest::from_json(with(game(), "/view", obj(fields))).unwrap_err()
    };
    assert_eq!(broken(FAULTS_MAX).last().unwrap().path, "view.f199");
    for count in [FAULTS_MAX + 1, 5000] {
        let faults = broken(count);
        assert_eq!(faults.len(), FAULTS_MAX + 1);
        assert_eq!(
            faults[FAULTS_MAX].to_string(),
            "more faults were left out after the first 200"
        );
    }
}

#[test]
fn large_manifests_are_read_quickly() {
    let names = |prefix: &'static str| (0..50_000).map(move |index| format!("{prefix}{index}"));
    let docs = |prefix| {
        names(prefix)
            .map(|name| (name, json!("d")))
            .collect::<Value>()
    };
    let intent = |role: String| json!({"roles": [role], "doc": "d", "params": {}});
    let mut game = without(game(), "/observationScope");
    game["roles"]["values"] = names("r").collect();
    game["roleDocs"] = docs("r");
    game["intents"] = names("k").zip(names("r").map(intent)).collect();

    let start = Instant::now();
    assert_eq!(parse(&game).intents["k49999"].roles, [49_999]);
    assert!(report(&with(game.clone(), "/roleDocs", docs("s"))).len() < 50_000);
    let under_a_long_name = json!({"k".repeat(1 << 20): {"roles": Vec::from_iter(names("s"))}});
    assert!(report(&with(game, "/intents", under_a_long_name)).len() < 100_000);
    // Quadratic time would be billions of steps.
    assert!(
        start.elapsed() < Duration::from_secs(10),
        "{:?}",
        start.elapsed()
    );
}

fn pointers(value: &Value, pointer: &str, found: &mut Vec<String>) {
    let children: Vec<_> = match value {
        Value::Object(members) => members
            .iter()
            .map(|(name, child)| (name.clone(), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child))
            .collect(),
        _ => Vec::new(),
    };
    for (name, child) in children {
        let pointer = format!("{pointer}/{name}");
        pointers(child, &pointer, found);
        found.push(pointer);
    }
}

#[test]
fn a_value_of_the_wrong_type_is_exactly_one_fault() {
    let game = game_with_signals();
    let mut all = Vec::new();
    pointers(&game, "", &mut all);
    // Most nodes leave their `doc` unchecked.
    for pointer in all.iter().filter(|pointer| !pointer.ends_with("/doc")) {
        let faults = Manifest::from_json(with(game.clone(), pointer, json!(true))).unwrap_err();
        assert_eq!(faults.len(), 1, "{pointer}\n{faults}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_refusal_always_has_a_fault(moves: [(Index, Index); 2]) {
        let mut game = game_with_signals();
        for (from, to) in moves {
            let mut all = Vec::new();
            pointers(&game, "", &mut all);
            let value = game.pointer(from.get::<String>(&all)).unwrap().clone();
            game = with(game, to.get::<String>(&all), value);
        }
        match Manifest::from_json(game.clone()) {
            Ok(manifest) => prop_assert_eq!(manifest.json, game),
            Err(faults) => prop_assert!(!faults.is_empty()),
        }
    }
}
