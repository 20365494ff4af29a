//! The games that the tests describe, and ways to read what is served.

use std::sync::Arc;

use playerthree::data::{Emit, Tape};
use playerthree::guide::{Briefed, Guide};
use playerthree::manifest::Manifest;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// Every mode, once the pool is added.
pub fn arena() -> Value {
    let mut game = Manifest::parse_adding_signals(include_str!("../../../tests/cases/arena.json"))
        .unwrap()
        .json;
    game["control"]["pool"] = json!({"maxPublishedPerPrincipal": 3});
    game["control"]["ladder"] = json!({});
    game
}

/// A skill of its own, and no practice.
pub fn drill() -> Value {
    serde_json::from_str(include_str!("../../../tests/cases/manifest.json")).unwrap()
}

pub fn example() -> Value {
    serde_json::from_str(include_str!("../../../examples/c/manifest.json")).unwrap()
}

/// No optional mode or member.
pub fn minimal() -> Value {
    json!({
        "id": "tiny", "version": "1", "title": "Tiny", "doc": "Press it.", "tickRate": 1,
        "teams": one_of(["red"]), "roles": one_of(["solo"]), "errors": one_of(["no"]), "opponents": one_of(["idle"]),
        "roleDocs": {"solo": "You press."}, "topics": {}, "skills": [],
        "intents": {"press": {"roles": ["solo"], "doc": "Presses.", "params": {}}},
        "observation": flag(), "view": flag(), "report": flag(), "directive": obj(json!({})),
        "event": obj(json!({"tick": {"t": "int", "min": 0, "max": 9}, "kind": one_of(["pressed"])})),
        "control": {"intents": {"perSecond": 1, "burst": 100}},
    })
}

/// Only what a turn-based game must write, with policies and practice.
pub fn cards() -> Value {
    serde_json::from_str(include_str!("../../../tests/cases/small.json")).unwrap()
}

/// Every mode, in turns of 90 seconds a move.
pub fn arena_in_turns() -> Value {
    let mut game = arena();
    game["control"]["turns"] = json!({"secondsPerMove": 90});
    game
}

/// The longest texts, made of `filler`, and `count` of everything that has no limit.
pub fn at_the_limits(filler: &str, count: usize) -> Value {
    let text = |units: usize| filler.repeat(units / units_of(filler));
    let names = |stem: &str| Vec::from_iter((0..count).map(|index| format!("{stem}{index:0>47}")));
    let each = |stem, value: Value| {
        names(stem)
            .into_iter()
            .map(|name| (name, value.clone()))
            .collect::<Value>()
    };
    let mut game = drill();
    game["control"] = arena()["control"].take();
    game["control"].as_object_mut().unwrap().remove("signals");
    game["id"] = "g".repeat(48).into();
    (game["doc"], game["title"], game["version"]) =
        (text(6000).into(), text(200).into(), text(64).into());
    for (member, stem) in [
        ("teams", "t"),
        ("roles", "r"),
        ("errors", "e"),
        ("opponents", "o"),
    ] {
        game[member] = one_of(names(stem));
    }
    game["roleDocs"] = each("r", "Plays.".into());
    game["roleDocs"][&names("r")[0]] = text(3500).into();
    let topic = json!({"summary": text(160), "text": text(8000)});
    game["topics"] = (0..29)
        .map(|index| (format!("topic-{index:02}"), topic.clone()))
        .collect();
    let params = json!({"description": {"t": "bool", "doc": text(40)}});
    game["intents"] = each(
        "i",
        json!({"roles": [names("r")[0]], "doc": text(400), "params": params}),
    );
    game["observation"] = obj(each("f", flag()));
    game["observationScope"] =
        json!({"sections": one_of(names("s")), "defaults": each("r", json!([]))});
    game["event"]["fields"]["kind"] = one_of(names("k"));
    game["skills"] = (0..count.min(30))
        .map(|index| skill(&format!("s{index}"), &text(1024), ""))
        .collect();
    game
}

pub fn all() -> Vec<Value> {
    vec![
        arena(),
        drill(),
        example(),
        minimal(),
        cards(),
        arena_in_turns(),
        at_the_limits("😀", 300),
    ]
}

pub fn flag() -> Value {
    json!({"t": "bool"})
}

pub fn obj(fields: Value) -> Value {
    json!({"t": "obj", "fields": fields})
}

pub fn one_of(values: impl serde::Serialize) -> Value {
    json!({"t": "enum", "values": values})
}

pub fn skill(name: &str, description: &str, code: &str) -> Value {
    let entry = format!("---\nname: {name}\ndescription: Helps.\n---\n");
    json!({"name": name, "description": description, "files": {"SKILL.md": entry, "lib.js": code}})
}

pub fn parse(game: &Value) -> Manifest {
    Manifest::parse(&game.to_string()).unwrap()
}

pub fn guide(game: &Value) -> Guide {
    Guide::new(&Arc::new(parse(game)))
}

pub fn json_of(value: &impl Emit) -> Value {
    serde_json::from_str(&value.to_tape().root().to_json()).unwrap()
}

pub fn units_of(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The briefing of the first seat in a running match, after `change`.
pub fn briefing(
    guide: &Guide,
    mandate: &Value,
    scopes: &[&str],
    change: impl Fn(&mut Briefed<'_>),
) -> Value {
    let scopes = Tape::of(&scopes);
    let mandate = Tape::of(mandate);
    let scopes = scopes.root();
    let mandate = mandate.root();
    let mut seat = Briefed {
        in_match: true,
        team: Some(0),
        role: 0,
        teams: None,
        alliances: None,
        scopes,
        mandate,
    };
    change(&mut seat);
    json_of(&guide.briefing(&seat))
}

pub fn pages(guide: &Guide, topic: &str, match_data: Option<&Tape>) -> Vec<String> {
    (1..)
        .map_while(|page| Some(guide.topic(topic, page, match_data.map(Tape::root))?.text))
        .collect()
}

pub fn topic(guide: &Guide, topic: &str) -> String {
    pages(guide, topic, None).join("\n")
}

/// All that an agent can read: both briefings, each tool's description and arguments, and each file.
pub fn all_text(guide: &Guide) -> String {
    let briefings = [true, false].map(|in_match| {
        let scopes = ["act", "policy", "practice"];
        briefing(guide, &json!({}), &scopes, |seat| seat.in_match = in_match).to_string()
    });
    let tools = guide.tools().iter();
    let tools = tools.map(|tool| format!("{} {}", tool.description, tool.input_schema));
    let files = guide.skills().iter().flat_map(|skill| &skill.files);
    let files = files.map(|file| file.text.clone());
    Vec::from_iter(briefings.into_iter().chain(tools).chain(files)).join("\n")
}

/// The same few cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    }
}
