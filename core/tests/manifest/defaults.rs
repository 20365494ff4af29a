//! What a manifest means when it leaves members out.

use playerthree::data::Tape;
use playerthree::library::policy_surface_hash;
use playerthree::manifest::Manifest;
use serde_json::{Value, json};

use crate::fixture::*;

fn with_every_mode() -> Value {
    let modes =
        json!({"sequence": {}, "policy": {}, "stream": {}, "practice": {}, "pool": {}, "chat": {}});
    with(smallest(), "/control", modes)
}

#[test]
fn each_default_has_its_value() {
    let expected = json!({
        "id": "tiny", "version": "1", "title": "tiny", "tickRate": 20,
        "teams": one_of(&["red", "blue"]), "roles": one_of(&["player"]),
        "errors": one_of(&["illegal"]), "opponents": one_of(&["default"]),
        "roleDocs": {}, "topics": {}, "skills": [],
        "intents": {"pass": {"roles": ["player"], "params": {}}},
        "observation": flag(), "view": obj(json!({})), "report": obj(json!({})), "directive": obj(json!({})),
        "control": {
            "intents": {"perSecond": 100, "burst": 100},
            "sequence": {"maxSteps": 64, "maxTicksAhead": 10_000, "minSpacingTicks": 1},
            "policy": {
                "runtimes": ["js", "wasm"], "hz": 10, "msPerCall": 50, "memoryBytes": 1 << 24,
                "maxArtifactBytes": 700_000, "maxIntentsPerCall": 64, "maxLogLines": 16, "maxLogLineBytes": 256,
            },
            "stream": {"maxHz": 20, "intentsPerTick": 64},
            "practice": {"maxTicks": 100_000, "concurrent": 1, "maxGames": 400},
            "pool": {"maxPublishedPerPrincipal": 10},
            "chat": {"maxTellChars": 500, "maxSayChars": 280},
        },
    });
    let small = parse(&with_every_mode());
    assert_eq!(small.complete_json(), expected);
    assert_eq!(small.control, parse(&expected).control);
    assert_eq!(
        policy_surface_hash(&small),
        policy_surface_hash(&parse(&expected))
    );
}

#[test]
fn a_mode_that_is_left_out_is_not_offered() {
    let control = &parse(&smallest()).complete_json()["control"];
    assert_eq!(
        *control,
        json!({"intents": {"perSecond": 100, "burst": 100}})
    );
}

#[test]
fn defaults_follow_the_members_that_are_written() {
    let game = with(with_every_mode(), "/tickRate", json!(4));
    let manifest = parse(&with(game, "/roles", one_of(&["pilot", "gunner"])));
    assert_eq!(manifest.control.policy.unwrap().hz, 4.0);
    assert_eq!(manifest.intents["pass"].roles, [0, 1]);
    assert_eq!(manifest.role_docs, ["", ""]);
}

#[test]
fn a_manifest_that_writes_everything_gains_nothing() {
    for game in [game(), game_with_signals()] {
        assert_eq!(parse(&game).complete_json().to_string(), game.to_string());
    }
}

#[test]
fn only_written_members_are_declared() {
    let (small, full) = (parse(&smallest()), parse(&game()));
    for member in ["view", "report", "event", "directive", "roles", "control"] {
        assert!(!small.declares(member) && full.declares(member), "{member}");
    }
}

#[test]
fn a_game_without_events_accepts_none() {
    let no_kinds = obj(json!({"tick": int(0, 9), "kind": one_of(&[])}));
    for game in [smallest(), with(smallest(), "/event", no_kinds)] {
        let manifest = parse(&game);
        assert!(manifest.event_kinds().is_empty());
        for event in [json!({}), json!({"tick": 0, "kind": "hit"})] {
            assert!(manifest.event.check(Tape::of(&event).root()).is_err());
        }
    }
}

#[test]
fn only_lists_that_a_game_can_do_without_may_be_empty() {
    let emptied = |pointer| with(game(), pointer, one_of(&[]));
    assert!(parse(&emptied("/errors")).errors.is_empty());
    let manifest = parse(&emptied("/opponents"));
    assert_eq!(Vec::from_iter(&manifest.opponents), ["default"]);
    assert_eq!(manifest.complete_json()["opponents"], one_of(&["default"]));
    assert_faults(&emptied("/teams"), &["teams"]);
    assert_faults(&emptied("/event/fields/by"), &["event.by"]);
    let nested = obj(json!({"kind": one_of(&[])}));
    assert_faults(
        &with(game(), "/event/fields/by", nested),
        &["event.by.kind"],
    );
}

#[test]
fn a_misspelt_member_does_not_fall_back_on_its_default() {
    for (pointer, value) in [
        ("/veiw", flag()),
        ("/role", one_of(&["pilot"])),
        ("/control/policy/msPercall", json!(5)),
        ("/intents/pass/param", json!({})),
    ] {
        assert_faults(
            &with(with_every_mode(), pointer, value),
            &[&dotted(pointer)],
        );
    }
}

#[test]
fn signals_need_roles_and_a_view() {
    for member in ["roles", "view"] {
        let game = without(game_with_signals(), &format!("/{member}"));
        assert_eq!(
            Manifest::from_json(game).unwrap_err().to_string(),
            format!("{member}: is required, since the manifest has signals")
        );
    }
}

#[test]
fn an_intent_names_its_roles_if_there_are_many() {
    let with_roles = |count| {
        let names = Vec::from_iter((0..count).map(|index| format!("r{index}")));
        with(smallest(), "/roles", json!({"t": "enum", "values": names}))
    };
    assert_faults(&with_roles(64), &[]);
    assert_faults(&with_roles(65), &["intents.pass.roles"]);
}
