//! `control.turns`, and the rates that it makes needless.

use serde_json::{Value, json};

use crate::fixture::*;

fn in_turns() -> Value {
    with(game(), "/control/turns", json!({"secondsPerMove": 0.5}))
}

#[test]
fn only_a_turn_based_game_may_leave_out_its_tick_rate() {
    assert_faults(&without(in_turns(), "/tickRate"), &[]);
    let game = without(smallest(), "/tickRate");
    assert_faults(&game, &["tickRate"]);
    for (pointer, value, path) in [
        ("/control", json!({"turn": {}}), "control.turn"),
        ("/control", json!({"turns": true}), "control.turns"),
        ("/control", json!([]), "control"),
        ("/contol", json!({"turns": {}}), "contol"),
    ] {
        assert_faults(&with(game.clone(), pointer, value), &[path]);
    }
}

#[test]
fn rates_that_are_given_set_no_pace() {
    for hz in [0.01, 500.0] {
        let game = with(in_turns(), "/control/policy/hz", json!(hz));
        let manifest = parse(&with(game, "/control/stream/maxHz", json!(hz)));
        assert_eq!((manifest.tick_rate, manifest.policy_period()), (1.0, 1));
        assert_eq!(manifest.control.stream.unwrap().max_hz, 1.0);
        assert_eq!(manifest.control.turns.unwrap().seconds_per_move, Some(0.5));
    }
}

#[test]
fn rates_and_the_clock_are_still_checked() {
    for pointer in [
        "/tickRate",
        "/control/policy/hz",
        "/control/turns/secondsPerMove",
    ] {
        assert_faults(&with(in_turns(), pointer, json!(0)), &[&dotted(pointer)]);
    }
}
