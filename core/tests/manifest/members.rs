//! The rules of each member, other than numeric limits, skills and signals.

use serde_json::{Value, json};

use crate::fixture::*;

fn topic() -> Value {
    json!({"summary": "s", "text": "t"})
}

#[test]
fn only_optional_members_may_be_left_out() {
    let required = "id tickRate teams topics/tides/summary topics/tides/text intents observation
        observationScope/sections observationScope/defaults observationScope/defaults/gunner skills/0/name
        skills/0/description skills/0/files";
    for pointer in required.split_whitespace().map(|name| format!("/{name}")) {
        assert_faults(&without(game(), &pointer), &[&dotted(&pointer)]);
    }
    let optional = "observationScope observer matchData lobby limits matchOptions control/sequence
        control/stream control/practice control/pool control/chat control/chat/ping control/pausable
        control/pausable/maxPauseSeconds version title doc errors opponents roleDocs roleDocs/pilot topics
        intents/move/roles intents/move/doc intents/move/params view report directive event skills control
        control/intents control/intents/burst control/policy/runtimes control/policy/hz control/chat/maxSayChars";
    for pointer in optional.split_whitespace().map(|name| format!("/{name}")) {
        assert_faults(&without(game(), &pointer), &[]);
        assert_faults(&with(game(), &pointer, json!(null)), &[&dotted(&pointer)]);
    }
    assert_faults(
        &without(game(), "/control/policy"),
        &["control.practice", "control.pool"],
    );
}

#[test]
fn text_is_measured_in_utf16_units() {
    for (pointer, max) in [
        ("/version", 64),
        ("/title", 200),
        ("/doc", 6000),
        ("/roleDocs/pilot", 3500),
        ("/topics/tides/summary", 160),
        ("/topics/tides/text", 8000),
        ("/intents/move/doc", 4000),
        ("/skills/0/description", 1024),
        ("/signals/kinds/turn/doc", 4000),
    ] {
        let longest = "😀".repeat(max / 2);
        for text in [json!("a"), json!(longest)] {
            assert_faults(&with(game_with_signals(), pointer, text), &[]);
        }
        for text in [json!(""), json!(longest + "a"), json!(1)] {
            assert_faults(
                &with(game_with_signals(), pointer, text),
                &[&dotted(pointer)],
            );
        }
    }
}

#[test]
fn each_broken_rule_is_one_fault() {
    let intent = json!({"roles": ["pilot"], "doc": "d", "params": {}});
    for (pointer, value, path) in [
        ("/id", json!("Reef"), "id"),
        ("/id", json!("9reef"), "id"),
        ("/id", json!("r".repeat(49)), "id"),
        ("/id", json!("reef-"), "id"),
        ("/id", json!("re--ef"), "id"),
        ("/teams", flag(), "teams"),
        ("/roles", one_of(&[]), "roles"),
        ("/errors", json!(["aground"]), "errors"),
        ("/opponents", one_of(&["easy", "easy"]), "opponents"),
        ("/roleDocs/cook", json!("Stir."), "roleDocs.cook"),
        ("/topics/Tides", topic(), "topics.Tides"),
        ("/topics/a~1", topic(), "topics.a/"),
        (
            "/topics/tides/summary",
            json!("a\nb"),
            "topics.tides.summary",
        ),
        (
            "/topics/tides/summary",
            json!("a\rb"),
            "topics.tides.summary",
        ),
        ("/intents", json!({}), "intents"),
        ("/intents/_go", intent, "intents._go"),
        ("/intents/move/roles", json!([]), "intents.move.roles"),
        ("/intents/move/roles", json!(["cook"]), "intents.move.roles"),
        (
            "/intents/move/params/kind",
            flag(),
            "intents.move.params.kind",
        ),
        ("/intents/move/params/x", int(9, 3), "intents.move.params.x"),
        (
            "/observation/fields/phase",
            opt(flag()),
            "observation.phase",
        ),
        (
            "/observation/fields/units/item/fields/hp",
            int(1, 0),
            "observation.units[].hp",
        ),
        (
            "/observationScope/sections",
            flag(),
            "observationScope.sections",
        ),
        (
            "/observationScope/defaults/cook",
            json!([]),
            "observationScope.defaults.cook",
        ),
        (
            "/observationScope/defaults/pilot",
            json!(["land"]),
            "observationScope.defaults.pilot",
        ),
        (
            "/observationScope/defaults/pilot",
            json!(["sea", "sea"]),
            "observationScope.defaults.pilot",
        ),
        ("/view", opt(flag()), "view"),
        ("/observer", int(1, 0), "observer"),
        ("/report", json!("bool"), "report"),
        ("/matchData", flag(), "matchData"),
        ("/lobby", flag(), "lobby"),
        ("/directive", flag(), "directive"),
        ("/limits", flag(), "limits"),
        ("/limits/fields/ram", flag(), "limits.ram"),
        ("/matchOptions", flag(), "matchOptions"),
        ("/matchOptions/fields/fog", flag(), "matchOptions.fog"),
        ("/event", flag(), "event"),
        ("/event/fields", json!({"tick": int(0, 1)}), "event.kind"),
        ("/event/fields/tick", opt(int(0, 1)), "event.tick"),
        ("/event/fields/tick", int(1, 0), "event.tick"),
        ("/event/fields/kind", flag(), "event.kind"),
        (
            "/control/policy/runtimes",
            json!([]),
            "control.policy.runtimes",
        ),
        (
            "/control/policy/runtimes",
            json!(["js", "lua"]),
            "control.policy.runtimes",
        ),
        ("/control/chat/ping", opt(flag()), "control.chat.ping"),
    ] {
        assert_faults(&with(game(), pointer, value), &[path]);
    }
}

#[test]
fn members_at_their_limits_pass() {
    for (pointer, value) in [
        ("/id", json!("r".repeat(48))),
        ("/topics", json!({})),
        ("/topics/roles", topic()),
        ("/topics/starters", topic()),
        ("/topics/a~1role~19", topic()),
        ("/observation", flag()),
        ("/view/fields/phase", flag()),
        ("/skills", json!([])),
    ] {
        assert_faults(&with(game(), pointer, value), &[]);
    }
}

#[test]
fn topic_names_avoid_generated_roots_and_stay_short() {
    let roots = "role intents intent observation match-data events report mandate modes schema signals types";
    let refused = roots
        .split(' ')
        .flat_map(|root| [root.to_owned(), format!("{root}/more")]);
    for name in refused.chain(["t".repeat(65)]) {
        assert_faults(
            &with(game(), "/topics", json!({&name: topic()})),
            &[&format!("topics.{name}")],
        );
    }
    assert_faults(
        &with(game(), "/topics", json!({"t".repeat(64): topic()})),
        &[],
    );
}

#[test]
fn the_topic_index_is_capped() {
    // Fifty lines of 3 + 3 + 93 characters and their 49 breaks make 4999.
    let topics = |extra: usize| -> Value {
        let summary = |index| "s".repeat(93 + if index == 0 { extra } else { 0 });
        (0..50)
            .map(|index| {
                (
                    format!("t{index:02}"),
                    json!({"summary": summary(index), "text": "t"}),
                )
            })
            .collect()
    };
    assert_faults(&with(game(), "/topics", topics(1)), &[]);
    assert_faults(&with(game(), "/topics", topics(2)), &["topics"]);
}

#[test]
fn unknown_members_are_refused_and_annotations_pass() {
    let objects =
        "/roleDocs /topics/tides /intents/move /observationScope /observationScope/defaults /skills/0
        /control /control/intents /control/sequence /control/policy /control/stream /control/practice
        /control/pool /control/chat /control/pausable /control/signals /signals /signals/kinds/fire
        /signals/cards /signals/cards/gunner/0 /signals/cards/gunner/0/where";
    for object in objects.split_whitespace().chain([""]) {
        let unknown = format!("{object}/starters");
        assert_faults(
            &with(game_with_signals(), &unknown, json!([])),
            &[&dotted(&unknown)],
        );
        for name in ["$schema", "x-note"] {
            assert_faults(
                &with(game_with_signals(), &format!("{object}/{name}"), json!(1)),
                &[],
            );
        }
    }
}
