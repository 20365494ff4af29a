//! The signal vocabulary and the members generated from it.

use playerthree::manifest::{Manifest, signal_schemas};
use serde_json::{Value, json};

use crate::fixture::*;

fn without_docs(value: &Value) -> Value {
    let Value::Object(members) = value else {
        return value.clone();
    };
    let kept = members
        .iter()
        .filter(|(name, member)| *name != "doc" || !member.is_string());
    kept.map(|(name, member)| (name, without_docs(member)))
        .collect()
}

#[test]
fn the_generated_members_have_their_stated_shapes() {
    let id = json!({"t": "id", "prefix": "sg"});
    let roles = one_of(&["pilot", "gunner"]);
    let ammo = opt(one_of(&["ball", "chain"]));
    let tick = int(0, (1 << 31) - 1);
    let state = one_of(&[
        "submitted",
        "working",
        "completed",
        "rejected",
        "failed",
        "canceled",
        "expired",
    ]);
    let to_gunner = one_of(&["gunner", "team"]);
    let to_both = one_of(&["pilot", "gunner", "team"]);
    let by = opt(roles.clone());
    let entry = json!({"t": "union", "tag": "kind", "variants": {
        "fire": {
            "ammo": ammo, "doc": int(0, 9),
            "id": id, "from": roles, "to": to_gunner, "tick": tick, "expires": tick, "state": state, "by": by,
        },
        "turn": {"id": id, "from": roles, "to": to_both, "tick": tick, "expires": tick, "state": state, "by": by},
    }});
    let entries = |max: u32| json!({"t": "list", "item": entry, "max": max});
    let wanted = json!({
        "intents": {
            "signal": {"roles": ["pilot", "gunner"], "params": {"signal": {"t": "union", "tag": "kind", "variants": {
                "fire": {"ammo": ammo, "doc": int(0, 9), "to": to_gunner},
                "turn": {"to": to_both},
            }}}},
            "signal_update": {"roles": ["pilot", "gunner"], "params": {
                "id": id, "update": one_of(&["ack", "decline", "done", "fail", "cancel"]),
            }},
        },
        "observation": obj(json!({"inbox": entries(3), "sent": entries(3)})),
        "view": entries(6),
    });
    assert_eq!(
        without_docs(&generated(&game_with_signals())).to_string(),
        wanted.to_string()
    );
}

#[test]
fn cards_are_indexed_by_role() {
    let signals = parse(&game_with_signals()).signals.unwrap();
    assert!(signals.cards[0].keys().eq(["turn"]));
    assert!(signals.cards[1]["fire"]["ammo"].iter().eq(["chain"]));
    assert_eq!(signals.kinds["turn"].roles, [1]);

    let game = with(
        without(game_with_signals(), "/signals/cards/pilot"),
        "/signals/kinds/turn/roles/0",
        json!("pilot"),
    );
    let send = &generated(&game)["intents"]["signal"];
    assert_eq!(send["roles"], json!(["pilot"]));
    assert_eq!(
        send["params"]["signal"]["variants"]["turn"]["to"],
        one_of(&["gunner", "team"])
    );
}

#[test]
fn each_broken_rule_is_one_fault() {
    let text =
        json!({"t": "list", "item": obj(json!({"note": {"t": "str", "maxLength": 1}})), "max": 1});
    let kind = json!({"roles": ["pilot"], "doc": "d", "params": {}});
    for (pointer, value, path) in [
        ("kinds", json!({}), "kinds"),
        ("kinds/flee", kind.clone(), "kinds.flee"),
        ("kinds/fire/roles", json!([]), "kinds.fire.roles"),
        ("kinds/fire/roles", json!(["cook"]), "kinds.fire.roles"),
        (
            "kinds/fire/params/notes",
            text,
            "kinds.fire.params.notes[].note",
        ),
        ("cards/cook", json!([]), "cards.cook"),
        (
            "cards/pilot",
            json!([{"kind": "turn"}, {"kind": "turn"}]),
            "cards.pilot[1].kind",
        ),
        ("cards/gunner/0/kind", json!("fir"), "cards.gunner[0].kind"),
        ("cards/gunner/0/where", json!({}), "cards.gunner[0].where"),
        (
            "cards/gunner/0/where/range",
            json!(["far"]),
            "cards.gunner[0].where.range",
        ),
        (
            "cards/gunner/0/where/doc",
            json!(["one"]),
            "cards.gunner[0].where.doc",
        ),
        (
            "cards/gunner/0/where/ammo",
            json!([]),
            "cards.gunner[0].where.ammo",
        ),
        (
            "cards/gunner/0/where/ammo",
            json!(["grape"]),
            "cards.gunner[0].where.ammo",
        ),
    ] {
        let game = with(game_with_signals(), &format!("/signals/{pointer}"), value);
        assert_faults(&game, &[&format!("signals.{path}")]);
    }
    for name in ["kind", "id", "from", "to", "tick", "expires", "state", "by"] {
        let pointer = format!("/signals/kinds/turn/params/{name}");
        assert_faults(
            &with(game_with_signals(), &pointer, flag()),
            &[&dotted(&pointer)],
        );
    }
    let misnamed = with(game_with_signals(), "/signals/kinds/_x", kind);
    assert_faults(
        &with(misnamed, "/signals/cards/pilot/0/kind", json!("_x")),
        &["signals.kinds._x"],
    );
}

#[test]
fn the_rest_of_the_manifest_must_agree() {
    for (pointer, path) in [
        ("/signals", "signals"),
        ("/control/signals", "control.signals"),
        ("/intents/signal", "intents.signal"),
        ("/intents/signal_update", "intents.signal_update"),
        ("/observation/fields/signals", "observation.signals"),
        ("/view/fields/signals", "view.signals"),
        (
            "/view/fields/signals/item/variants/fire/doc",
            "view.signals",
        ),
    ] {
        assert_faults(&without(game_with_signals(), pointer), &[path]);
    }
    let view = generated(&game_with_signals())["view"].take();
    for (pointer, value, path) in [
        ("/observation", flag(), "observation"),
        ("/view", flag(), "view"),
        (
            "/intents/signal/roles",
            json!(["gunner", "pilot"]),
            "intents.signal",
        ),
        (
            "/intents/signal/params/signal/tag",
            json!("is"),
            "intents.signal",
        ),
        (
            "/intents/signal_update/params/more",
            flag(),
            "intents.signal_update",
        ),
        (
            "/observation/fields/signals/merge",
            json!("replace"),
            "observation.signals",
        ),
        (
            "/observation/fields/signals/fields/sent/max",
            json!(4),
            "observation.signals",
        ),
        ("/view/fields/signals", opt(view), "view.signals"),
        (
            "/view/fields/signals/item/variants/turn/from",
            one_of(&["gunner", "pilot"]),
            "view.signals",
        ),
        (
            "/view/fields/signals/item/variants/turn/by",
            one_of(&["pilot", "gunner"]),
            "view.signals",
        ),
    ] {
        assert_faults(&with(game_with_signals(), pointer, value), &[path]);
    }
    let game = with(
        game_with_signals(),
        "/view/fields/signals/item/variants/turn/tick",
        int(0, 1),
    );
    let report = Manifest::from_json(game).unwrap_err().to_string();
    assert!(
        report.starts_with("view.signals: differs from the generated member at []<turn>.tick;"),
        "{report}"
    );
}

#[test]
fn docs_and_field_order_may_differ_from_the_generated_ones() {
    let mut game = with(
        game_with_signals(),
        "/intents/signal/doc",
        json!("Other words."),
    );
    game = with(
        game,
        "/view/fields/signals/item/variants/turn/id/doc",
        json!("Other words."),
    );
    game["observation"]["fields"]["signals"]["fields"]["sent"].sort_all_objects();
    assert_faults(&game, &[]);
}

#[test]
fn names_are_reserved_only_with_signals() {
    let renamed =
        |game: Value| serde_json::from_str(&game.to_string().replace("pilot", "team")).unwrap();
    let plain = with(renamed(game()), "/observation/fields/signals", flag());
    assert_faults(
        &with(
            plain,
            "/intents/signal",
            json!({"roles": ["team"], "doc": "d", "params": {}}),
        ),
        &[],
    );

    let game: Value = renamed(game_with_signals());
    let faults = signal_schemas(
        &game["roles"]["values"],
        &game["signals"],
        &game["control"]["signals"],
    )
    .unwrap_err();
    assert_eq!(
        Vec::from_iter(faults.iter().map(|fault| &fault.path)),
        ["roles"]
    );
}

#[test]
fn kinds_times_roles_is_capped() {
    let limits = game_with_signals()["control"]["signals"].take();
    let roles: Value = (0..256).map(|index| format!("r{index}")).collect();
    let generate = |count: usize| {
        let names = (0..count).map(|index| format!("k{index}"));
        let kinds: Value = names
            .clone()
            .map(|name| (name, json!({"roles": ["r0"], "doc": "d", "params": {}})))
            .collect();
        let card: Value = names.map(|name| json!({"kind": name})).collect();
        signal_schemas(
            &roles,
            &json!({"kinds": kinds, "cards": {"r1": card}}),
            &limits,
        )
    };
    assert_eq!(
        generate(256).unwrap()["observation"]["fields"]["inbox"]["max"],
        255 * 3
    );
    assert_eq!(generate(257).unwrap_err()[0].path, "signals.kinds");
}
