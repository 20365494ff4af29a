use playerthree::host::*;
use serde_json::json;

use crate::game::*;

const HOLD: &str = "const think = () => [{ kind: 'hold' }];";

#[test]
fn a_bad_observation_reaches_nobody_and_is_traced() {
    for (written, failing, trace) in [
        (
            r#"{"tick":0,"team":0,"secret":1}"#,
            None,
            "the game's observation does not fit the manifest: unknown_field at secret: found 1; expected observation: { tick; team }",
        ),
        (
            "{",
            None,
            "the game's observation failed: not JSON: expected a key in double quotes at line 1, column 2",
        ),
        (
            r#"{"tick":0,"team":0}"#,
            Some("observe"),
            "the game's observation failed: observe broke",
        ),
    ] {
        let mut played = with_policy(HOLD);
        played.set_controller(BLUE, Controller::Bot, None).unwrap();
        played.game().written.insert("observe", written.into());
        played.game().failing = failing;
        rounds(&mut played, 1);
        assert!(
            calls(&mut played)
                .iter()
                .all(|call| !call.starts_with("think_bot") && !call.starts_with("apply"))
        );
        assert_eq!(
            (played.tick(), &status(&mut played, RED)["calls"]),
            (2, &json!(0))
        );
        assert_eq!(traces(&mut played), [trace, trace]);
        assert_eq!(
            deploy(&mut played, RED, HOLD).unwrap_err().to_string(),
            format!("internal: {trace}")
        );
    }
}

#[test]
fn a_bad_view_is_internal_and_a_bad_report_is_none() {
    let mut played = duel(&[]);
    played
        .game()
        .written
        .extend([("view", "[]".into()), ("report", "3".into())]);
    assert_eq!(played.view(0).unwrap_err().code, ErrorCode::Internal);
    assert!(played.report(0).unwrap().is_none() && played.report(0).unwrap().is_none());
    let is_new = |event: &Event| matches!(event, Event::Trace(trace) if trace.is_new_game_fault());
    assert_eq!(
        played.take_events().iter().map(is_new).collect::<Vec<_>>(),
        [true, true, false]
    );
}

#[test]
fn bad_match_data_stops_each_fresh_consumer() {
    for (written, cause) in [
        (
            "{}".to_owned(),
            r#"missing_field at map; expected matchData["map"]: string"#,
        ),
        (
            json!({"map": "é".repeat(70_000)}).to_string(),
            "too_long at the root: its JSON is over 128 KiB",
        ),
    ] {
        let mut played = duel(&[]);
        played.game().written.insert("match_data", written);
        for error in [
            deploy(&mut played, RED, HOLD).unwrap_err(),
            played
                .set_controller(RED, Controller::Bot, None)
                .unwrap_err(),
        ] {
            assert!(
                error.code == ErrorCode::Internal && error.message.contains(cause),
                "{error}"
            );
        }
        assert!(calls_of(&mut played, "init_bot").is_empty());
    }
}

#[test]
fn a_failing_bot_or_apply_costs_only_its_own_turn() {
    let mut played = duel(&[(RED, Controller::Bot)]);
    played.game().written.insert("think_bot", "{}".into());
    rounds(&mut played, 1);
    played.game().failing = Some("apply");
    assert_eq!(
        act(&mut played, RED, json!([{"kind": "hold"}])).unwrap()[0]["gameCode"],
        "internal"
    );
    let expected = [
        "the game's bot does not fit the manifest: type at the root: found an object; expected an array",
        "the game's game_error failed: apply broke",
    ];
    assert_eq!(traces(&mut played), expected);
}
