//! A valid manifest that uses every member, and ways to break it.

use playerthree::manifest::{Manifest, signal_schemas};
use serde_json::{Value, json};

pub fn flag() -> Value {
    json!({"t": "bool"})
}

pub fn int(min: i64, max: i64) -> Value {
    json!({"t": "int", "min": min, "max": max})
}

pub fn one_of(values: &[&str]) -> Value {
    json!({"t": "enum", "values": values})
}

pub fn obj(fields: Value) -> Value {
    json!({"t": "obj", "fields": fields})
}

pub fn opt(item: Value) -> Value {
    json!({"t": "opt", "item": item})
}

pub fn skill(name: &str) -> Value {
    let entry = format!("---\nname: {name}\ndescription: How to sail.\n---\nKeep off the rocks.\n");
    json!({"name": name, "description": "How to sail.", "files": {"SKILL.md": entry}})
}

pub fn game() -> Value {
    json!({
        "id": "reef",
        "version": "1",
        "title": "Reef",
        "doc": "Sink the other ship.",
        "tickRate": 20,
        "teams": one_of(&["red", "blue"]),
        "roles": one_of(&["pilot", "gunner"]),
        "errors": one_of(&["aground"]),
        "opponents": one_of(&["easy", "hard"]),
        "roleDocs": {"gunner": "Shoot.", "pilot": "Steer."},
        "topics": {"tides": {"summary": "When the water moves.", "text": "Twice a day."}},
        "intents": {
            "move": {"roles": ["pilot"], "doc": "Sails.", "params": {"x": int(0, 63), "fast": opt(flag())}},
            "hold_fire": {"roles": ["gunner", "pilot"], "doc": "Waits.", "params": {}},
        },
        "observation": obj(json!({"units": {"t": "list", "item": obj(json!({"hp": int(0, 9)})), "max": 8}})),
        "observationScope": {
            "sections": one_of(&["sea", "sky", "hold"]),
            "defaults": {"pilot": ["hold", "sea"], "gunner": []},
        },
        "view": obj(json!({})),
        "observer": flag(),
        "report": flag(),
        "matchData": obj(json!({})),
        "lobby": obj(json!({})),
        "directive": obj(json!({})),
        "limits": obj(json!({"ram": opt(flag())})),
        "event": obj(json!({"tick": int(0, 9999), "kind": one_of(&["hit"])})),
        "matchOptions": obj(json!({"fog": opt(flag())})),
        "skills": [skill("sailing")],
        "control": {
            "intents": {"perSecond": 5, "burst": 10},
            "sequence": {"maxSteps": 8, "maxTicksAhead": 100, "minSpacingTicks": 2},
            "policy": {
                "runtimes": ["js", "wasm"], "hz": 1, "msPerCall": 5, "memoryBytes": 1 << 24,
                "maxArtifactBytes": 65_536, "maxIntentsPerCall": 16, "maxLogLines": 4, "maxLogLineBytes": 200,
            },
            "stream": {"maxHz": 1, "intentsPerTick": 2},
            "practice": {"maxTicks": 1000, "concurrent": 1, "maxGames": 400},
            "pool": {"maxPublishedPerPrincipal": 3},
            "chat": {"maxTellChars": 100, "maxSayChars": 100, "ping": flag()},
            "pausable": {"maxPauseSeconds": 60},
        },
    })
}

/// Only what a real-time game must write.
pub fn smallest() -> Value {
    json!({
        "id": "tiny",
        "tickRate": 20,
        "teams": one_of(&["red", "blue"]),
        "intents": {"pass": {}},
        "observation": flag(),
    })
}

pub fn game_with_signals() -> Value {
    let mut game = game();
    game["signals"] = json!({
        "kinds": {
            "fire": {"roles": ["pilot"], "doc": "Asks for a shot.", "params": {
                "ammo": opt(one_of(&["ball", "chain"])), "doc": int(0, 9),
            }},
            "turn": {"roles": ["gunner"], "doc": "Asks for a turn.", "params": {}},
        },
        "cards": {
            "gunner": [{"kind": "fire", "where": {"ammo": ["chain"]}}, {"kind": "turn"}],
            "pilot": [{"kind": "turn"}],
        },
    });
    game["control"]["signals"] =
        json!({"perSecond": 1, "burst": 2, "maxOpen": 3, "ttlTicks": 40, "keepTicks": 5});
    let generated = generated(&game);
    game["intents"]["signal"] = generated["intents"]["signal"].clone();
    game["intents"]["signal_update"] = generated["intents"]["signal_update"].clone();
    game["observation"]["fields"]["signals"] = generated["observation"].clone();
    game["view"]["fields"]["signals"] = generated["view"].clone();
    game
}

pub fn generated(game: &Value) -> Value {
    signal_schemas(
        &game["roles"]["values"],
        &game["signals"],
        &game["control"]["signals"],
    )
    .unwrap()
}

/// Sets or adds the member at a JSON pointer.
pub fn with(mut game: Value, pointer: &str, value: Value) -> Value {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    match game.pointer_mut(parent).unwrap() {
        Value::Array(items) => items[name.parse::<usize>().unwrap()] = value,
        parent => parent[name.replace("~1", "/")] = value,
    }
    game
}

pub fn without(mut game: Value, pointer: &str) -> Value {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    game.pointer_mut(parent)
        .unwrap()
        .as_object_mut()
        .unwrap()
        .shift_remove(name)
        .unwrap();
    game
}

pub fn parse(game: &Value) -> Manifest {
    Manifest::parse(&game.to_string()).unwrap()
}

/// Asserts that the faults are at exactly these paths, in this order.
#[track_caller]
pub fn assert_faults(game: &Value, paths: &[&str]) {
    let result = Manifest::parse(&game.to_string());
    assert_eq!(
        result.is_ok(),
        paths.is_empty(),
        "wanted {paths:?}, found {:?}",
        result.err()
    );
    if let Err(faults) = result {
        assert_eq!(
            Vec::from_iter(faults.iter().map(|fault| fault.path.as_str())),
            paths,
            "{faults}"
        );
    }
}

/// `/control/policy/hz` as `control.policy.hz`.
pub fn dotted(pointer: &str) -> String {
    pointer[1..].replace("/0", "[0]").replace('/', ".")
}
