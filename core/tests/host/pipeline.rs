use playerthree::host::*;
use serde_json::json;

use crate::game::*;

#[test]
fn each_check_has_its_ack_and_none_echoes_the_input() {
    let mut played = duel(&[]);
    let intents = json!([
        {"kind": "move", "x": 1},
        {"kind": "move", "x": 10},
        {"kind": "secret"},
        {"kind": "hold", "secret": 1},
        "secret",
        {"kind": "move", "x": 8},
        {"kind": "move", "x": 9},
    ]);
    let invalid = |code, path: &[&str], expected| json!({"ok": false, "code": "invalid", "schemaCode": code, "path": path, "expected": expected});
    let expected = json!([
        {"ok": true},
        invalid("range", &["x"], r#"MoveIntent["x"]: number (integer 0..9)"#),
        invalid("tag", &["kind"], r#"IntentKind: "hold" | "move""#),
        invalid("unknown_field", &["?"], "HoldIntent: { kind }"),
        invalid("type", &[], "Intent: HoldIntent | MoveIntent"),
        {"ok": false, "code": "game", "gameCode": "blocked"},
        {"ok": false, "code": "game", "gameCode": "internal"},
    ]);
    assert_eq!(act(&mut played, RED, intents).unwrap(), expected);
    assert_eq!(calls_of(&mut played, "apply red.captain owner").len(), 3);
    assert_eq!(
        act(&mut played, RED_SCOUT, json!([{"kind": "move", "x": 1}])).unwrap(),
        json!([{"ok": false, "code": "forbidden_role"}])
    );

    played.game().outcomes.insert(0, Outcome::Loss);
    played.step().unwrap();
    assert_eq!(
        act(&mut played, RED, json!([0])).unwrap(),
        json!([{"ok": false, "code": "game_over"}])
    );
}

#[test]
fn the_owners_bucket_starts_full_and_refills_with_time() {
    let host = host();
    let config = MatchConfig {
        throttle_local_humans: true,
        ..MatchConfig::default()
    };
    let mut played = host.create_match(&config, Recorder::create).unwrap();
    let mut accepted = |seat, millis| {
        host.set_time(millis).unwrap();
        let acks = act(&mut played, seat, json!(vec![json!({"kind": "hold"}); 6])).unwrap();
        assert!(
            acks.as_array()
                .unwrap()
                .iter()
                .all(|ack| ack["ok"] == true || ack["code"] == "rate_limited")
        );
        acks.as_array()
            .unwrap()
            .iter()
            .filter(|ack| ack["ok"] == true)
            .count()
    };
    let counts = [
        accepted(RED, 0.0),
        accepted(RED, 250.0),
        accepted(RED, 500.0),
        accepted(BLUE, 500.0),
        accepted(RED, 6e4),
    ];
    assert_eq!(counts, [4, 0, 1, 4, 4]);
}

#[test]
fn act_takes_an_array_of_at_most_64() {
    let mut played = duel(&[]);
    assert_eq!(
        act(&mut played, RED, json!(vec![0; 64]))
            .unwrap()
            .as_array()
            .unwrap()
            .len(),
        64
    );
    for intents in [json!(vec![0; 65]), json!({})] {
        assert_eq!(
            act(&mut played, RED, intents).unwrap_err().code,
            ErrorCode::Invalid
        );
    }
}

#[test]
fn the_game_never_sees_a_negative_zero() {
    let mut played = duel(&[]);
    act(&mut played, RED, json!([{"kind": "move", "x": -0.0}])).unwrap();
    assert_eq!(
        calls(&mut played),
        [r#"apply red.captain owner {"kind":"move","x":0}"#]
    );
}

#[test]
fn a_policys_stats_count_what_became_of_its_calls() {
    let mut played = with_policy(
        "function think({ tick }) {
           log('a', tick); log('b', tick);
           if (tick === 4) throw new Error('oops');
           return tick === 2 ? [{ kind: 'move', x: 8 }, { kind: 'move' }, 1, 2] : [];
         }",
    );
    rounds(&mut played, 3);
    assert_eq!(status(&mut played, RED)["consecutiveFailures"], 1);
    rounds(&mut played, 1);
    let mut stats = status(&mut played, RED);
    let [mean, max, mean_cpu, max_cpu] = ["meanMs", "maxMs", "meanCpuMs", "maxCpuMs"].map(|key| {
        stats
            .as_object_mut()
            .unwrap()
            .remove(key)
            .unwrap()
            .as_f64()
            .unwrap()
    });
    assert!(0.0 < mean && mean <= max);
    assert!(0.0 < mean_cpu && mean_cpu <= max_cpu && max_cpu <= max);
    let expected = json!({
        "version": 1, "runtime": "js", "calls": 4, "successfulCalls": 3, "consecutiveFailures": 0, "timeouts": 0, "errors": 1,
        "intentsEmitted": 2,
        "intentsRejected": [{"code": "too_many", "count": 2}, {"code": "game:blocked", "count": 1}, {"code": "invalid", "count": 1}],
        "lastInvalid": {"schemaCode": "missing_field", "path": ["x"], "expected": r#"MoveIntent["x"]: number (integer 0..9)"#},
        "lastError": {"code": "threw", "message": "Error: oops (policy.js:3:34)", "stack": ["think (policy.js:3:34)"], "tick": 4},
        "logs": ["b 4", "a 6", "b 6"],
    });
    assert_eq!(stats, expected);
}
