//! The core briefing and the surface hash.

use serde_json::{Value, json};

use crate::games::*;

const SCOPES: &[&str] = &["act", "policy", "practice"];

fn mandate(autonomy: &str) -> Value {
    json!({"autonomy": autonomy, "directive": {}, "whenAbsent": "policy"})
}

fn steps(briefing: &Value) -> String {
    briefing["start"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| format!("{}\n", step.as_str().unwrap()))
        .collect()
}

#[test]
fn describes_the_seat() {
    let guide = guide(&arena());
    let told = briefing(&guide, &mandate("autonomous"), SCOPES, |seat| {
        seat.team = Some(2);
        seat.role = 1;
        seat.teams = Some([0, 2].as_slice());
    });
    let members = "controlPlane phase game seat start observationScope teams roles scopes mandate intents topics \
        skills surfaceHash";
    assert!(told.as_object().unwrap().keys().eq(members.split(' ')));
    assert_eq!(told["phase"], "match");
    assert_eq!(
        told["seat"],
        json!({"team": "green", "role": "scout", "roleDoc": "Looks."})
    );
    assert_eq!(told["teams"], json!(["red", "green"]));
    assert_eq!(told["intents"], json!(["hold", "signal", "signal_update"]));
    assert_eq!(told["surfaceHash"], guide.surface_hash());

    let unseated = briefing(&guide, &mandate("autonomous"), SCOPES, |seat| {
        (seat.in_match, seat.team) = (false, None)
    });
    assert_eq!(unseated["phase"], "lobby");
    assert_eq!(
        unseated["seat"],
        json!({"role": "captain", "roleDoc": "Moves."})
    );
    assert_eq!(unseated["teams"], json!(["red", "blue", "green"]));
    assert_eq!(
        unseated["observationScope"],
        json!({"full": ["sea"], "summary": ["land", "air"]})
    );
}

#[test]
fn the_first_steps_follow_the_phase_and_what_the_owner_allows() {
    let guide = guide(&example());
    let held = steps(&briefing(&guide, &mandate("autonomous"), SCOPES, |seat| {
        seat.in_match = false
    }));
    let calls = [
        r#"{"topic":"types"}"#,
        "function think",
        "practice_run",
        "policy_deploy",
        "game_ready",
        "game_wait",
    ];
    assert!(
        calls.map(|call| held.find(call).expect(call)).is_sorted(),
        "{held}"
    );
    assert!(
        held.contains(r#"{"kind":"move","unit":"u_1","x":0,"y":0}"#)
            && !held.contains("supervised")
    );

    let running = steps(&briefing(
        &guide,
        &mandate("supervised"),
        &["policy"],
        |_| {},
    ));
    assert!(running.contains("does not wait") && running.contains("supervised"));
    let allowed = steps(&briefing(&guide, &mandate("autonomous"), SCOPES, |_| {}));
    assert!(
        allowed.find("policy_deploy") < allowed.find("practice_run"),
        "a running match cannot wait"
    );
    assert!(!running.contains("game_ready") && !running.contains("practice_run"));

    let by_hand = steps(&briefing(&guide, &mandate("autonomous"), &["act"], |_| {}));
    assert!(by_hand.contains("game_act") && !by_hand.contains("policy"));
}

#[test]
fn a_game_without_js_is_not_told_to_write_it() {
    let mut game = drill();
    game["control"]["policy"]["runtimes"] = json!(["wasm"]);
    let guide = guide(&game);
    let told =
        steps(&briefing(&guide, &mandate("autonomous"), SCOPES, |_| {})) + &topic(&guide, "modes");
    assert!(
        told.contains(r#""runtime":"wasm""#)
            && !told.contains("JavaScript")
            && !told.contains("move.js")
    );
}

#[test]
fn the_longest_plain_texts_stay_whole() {
    let game = at_the_limits("a", 1);
    let told = briefing(&guide(&game), &mandate("supervised"), SCOPES, |_| {});
    assert_eq!(told["game"]["doc"], game["doc"]);
    assert!(!steps(&told).contains("too long"));
}

#[test]
fn any_game_fits_and_is_told_what_was_cut() {
    let mut long_mandate = mandate("supervised");
    long_mandate["directive"] = (0..2000)
        .map(|index| (format!("note{index}"), "\"".repeat(99)))
        .collect();
    for (filler, mandate) in [
        ("a", &mandate("supervised")),
        ("\u{1}", &long_mandate),
        ("😀", &long_mandate),
    ] {
        let game = at_the_limits(filler, 500);
        let guide = guide(&game);
        let told = briefing(&guide, mandate, SCOPES, |_| {});
        let units = units_of(&told.to_string());
        assert!((18_000..=23_000).contains(&units), "{units}");
        assert!(steps(&told).contains("too long"));
        assert_eq!(told["surfaceHash"], guide.surface_hash());
        assert_eq!(told["seat"]["role"], game["roles"]["values"][0]);
        assert_eq!(told["mandate"]["autonomy"], "supervised");
        assert_eq!(told["mandate"]["whenAbsent"], "policy");
        assert_eq!(
            told["game"]["doc"] == game["doc"],
            filler == "a",
            "the rules come before the lists"
        );
    }
}

#[test]
fn long_descriptions_are_cut_before_any_skill_is_dropped() {
    let mut game = example();
    game["skills"] = (0..40)
        .map(|index| skill(&format!("s{index}"), &"a".repeat(1024), ""))
        .collect();
    let told = briefing(&guide(&game), &mandate("autonomous"), SCOPES, |_| {});
    assert_eq!(told["skills"][44]["name"], "playerthree-policy-author");
    assert!(
        told["skills"][0]["description"]
            .as_str()
            .unwrap()
            .ends_with("a…")
    );
    assert!(units_of(&told.to_string()) <= 23_000);
}

#[test]
fn the_hash_follows_what_is_served_and_not_its_spelling() {
    let hash = |game: &Value| guide(game).surface_hash().to_owned();
    let original = hash(&drill());
    assert!(
        original.len() == 64
            && original
                .bytes()
                .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    );
    let changed = |pointer, value| {
        let mut game = drill();
        *game.pointer_mut(pointer).unwrap() = value;
        hash(&game) != original
    };
    assert!(!changed("/tickRate", json!(10.0)));
    assert!(changed("/version", json!("2")));
    assert!(changed("/roleDocs/scout", json!("Looks!")));
    assert!(changed("/skills/0/files/move.js", json!("")));
}
