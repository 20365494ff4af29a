use playerthree::host::*;
use serde_json::json;

use crate::game::*;

/// Dies at the ticks that `when` picks, and otherwise logs how many calls its instance has had.
fn mortal(when: &str) -> Match<Recorder> {
    with_policy(&format!(
        "let calls = 0, map; const init = (data) => {{ map = data.map; }};
         function think({{ tick }}) {{ if ({when}) new ArrayBuffer(1 << 21); log(map, ++calls); return []; }}"
    ))
}

#[test]
fn a_dead_instance_is_replaced_by_a_fresh_one_at_its_next_call() {
    let mut played = mortal("tick === 4");
    rounds(&mut played, 4);
    assert_eq!(
        status(&mut played, RED)["logs"],
        json!(["red.captain 1", "red.captain 2", "red.captain 1"])
    );
    assert_eq!(calls_of(&mut played, "match_data"), ["red.captain"]);
    assert_eq!(
        traces(&mut played),
        [
            r#"the policy of red captain failed: memory_limit "the heap is exhausted (policy.js:2:53)""#
        ]
    );
}

#[test]
fn a_success_gives_back_the_restarts_in_a_row() {
    let mut played = mortal("tick % 8 !== 0");
    rounds(&mut played, 12);
    let stats = status(&mut played, RED);
    assert_eq!(
        (
            &stats["errors"],
            &stats["successfulCalls"],
            stats.get("spent")
        ),
        (&json!(9), &json!(3), None)
    );
}

#[test]
fn after_three_restarts_the_seat_idles_until_the_next_deploy() {
    let mut played = mortal("tick > 0");
    rounds(&mut played, 7);
    let stats = status(&mut played, RED);
    assert_eq!(
        (
            &stats["calls"],
            &stats["consecutiveFailures"],
            &stats["spent"]
        ),
        (&json!(5), &json!(4), &json!(true))
    );
    assert!(calls_of(&mut played, "apply red.captain").is_empty());

    deploy(
        &mut played,
        RED,
        "const think = () => [{ kind: 'move', x: 1 }];",
    )
    .unwrap();
    rounds(&mut played, 1);
    assert_eq!(
        calls_of(&mut played, "apply red.captain"),
        [r#"policy {"kind":"move","x":1}"#]
    );
}

#[test]
fn a_failed_reload_is_final() {
    let mut played = with_policy(
        "const init = ({ map }) => map[0].length, think = ({ tick }) => tick ? new ArrayBuffer(1 << 21) : [];",
    );
    played
        .game()
        .written
        .insert("match_data", r#"{"map":""}"#.into());
    rounds(&mut played, 5);
    let stats = status(&mut played, RED);
    assert_eq!(
        (
            &stats["errors"],
            &stats["lastError"]["code"],
            &stats["spent"]
        ),
        (&json!(2), &json!("threw"), &json!(true))
    );
}

#[test]
fn timeouts_are_counted_apart_from_errors() {
    let mut played = with_policy("function think({ tick }) { while (tick === 2); return []; }");
    rounds(&mut played, 3);
    let stats = status(&mut played, RED);
    assert_eq!(
        [
            &stats["timeouts"],
            &stats["errors"],
            &stats["successfulCalls"]
        ],
        [1, 0, 2]
    );
}
