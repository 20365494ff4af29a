use playerthree::host::*;
use serde_json::{Value as Json, json};

use crate::game::*;

const COUNTER: &str =
    "let calls = 0; function think() { log(++calls); return [{ kind: 'hold' }]; }";

/// The failure as `code: message`, whether it is a result or an error.
fn deploy_value(played: &mut Match<Recorder>, artifact: Json) -> Result<(), String> {
    let answer =
        ask(played, RED, Method::PolicyDeploy, artifact).map_err(|error| error.to_string())?;
    let result = replies(played).pop().map_or(answer, Result::unwrap);
    let text = |key: &str| result["error"][key].as_str().unwrap();
    if result["ok"] == true {
        Ok(())
    } else {
        Err(format!("{}: {}", text("code"), text("message")))
    }
}

#[test]
fn the_probe_applies_nothing_and_leaves_no_state() {
    let mut played = duel(&[(RED, Controller::Policy)]);
    assert_eq!(status(&mut played, RED), json!(null));
    rounds(&mut played, 1);
    calls(&mut played);
    let Deployed { version, probe, .. } = deploy(&mut played, RED, COUNTER).unwrap();
    assert_eq!((version, probe.calls, probe.intents_emitted), (1, 1, 1));
    assert_eq!(
        calls(&mut played),
        [
            "match_data red.captain",
            "observe red.captain since 2 [1]",
            "match_data red.captain"
        ]
    );
    rounds(&mut played, 1);
    assert_eq!(status(&mut played, RED)["logs"], json!(["1"]));
}

#[test]
fn a_failed_deploy_leaves_the_running_policy_and_its_number() {
    let mut played = with_policy(COUNTER);
    for (code, error) in [
        ("function (", "compile: SyntaxError"),
        ("const think = () => null.x;", "threw: TypeError"),
        (
            "const think = () => [{ kind: 'move', x: -1 }];",
            "bad_output: the probe's intent 0 is invalid: range at x",
        ),
        (
            "const think = () => Array(3).fill({ kind: 'hold' });",
            "bad_output: the probe returned more than 2 intents",
        ),
        (
            "const think = () => [], detail = ['space'];",
            "bad_output: detail names a section",
        ),
    ] {
        let found = deploy(&mut played, RED, code).unwrap_err().to_string();
        assert!(found.starts_with(error), "{found}");
    }
    rounds(&mut played, 1);
    let stats = status(&mut played, RED);
    assert_eq!(
        [
            &stats["version"],
            &stats["calls"],
            &stats["activationError"]
        ],
        [&json!(1), &json!(1), &json!("policy_failed")]
    );
    assert_eq!(deploy(&mut played, RED, COUNTER).unwrap().version, 2);
    assert_eq!(status(&mut played, RED).get("activationError"), None);

    assert!(
        deploy(
            &mut played,
            RED_SCOUT,
            "const think = () => [{ kind: 'move', x: 1 }];"
        )
        .unwrap_err()
        .message
        .contains("role")
    );
    assert_eq!(
        status(&mut played, RED_SCOUT),
        json!({"version": null, "activationError": "policy_failed"})
    );
}

#[test]
fn deploys_queue_per_seat_and_a_controller_change_cancels_them() {
    let mut played = duel(&[]);
    played.begin_step().unwrap();
    for (seat, count) in [(RED, 8), (BLUE, 1)] {
        (0..count).for_each(|_| _ = played.start_deploy(seat, source(&played, COUNTER)).unwrap());
    }
    assert_eq!(
        played
            .start_deploy(RED, source(&played, COUNTER))
            .unwrap_err()
            .code,
        ErrorCode::Busy
    );
    played.finish_step(false).unwrap();
    played
        .set_controller(BLUE, Controller::Human, None)
        .unwrap();

    let mut ended: Vec<_> = replies(&mut played)
        .into_iter()
        .map(|reply| reply.map(|result| result["version"].clone()))
        .collect();
    ended.sort_by_key(Result::is_ok);
    assert_eq!(ended.remove(0), Err(ErrorCode::Forbidden));
    assert_eq!(
        ended,
        (1..=8).map(|number| Ok(json!(number))).collect::<Vec<_>>()
    );
}

#[test]
fn an_artifacts_shape_is_checked_in_the_contracts_order() {
    let mut played = duel(&[]);
    for (artifact, expected) in [
        (json!([]), "invalid: type at the root; expected Artifact"),
        (json!({"secret": 1}), "invalid: unknown_field at ?"),
        (json!({}), "invalid: missing_field at code"),
        (json!({"code": 1}), "invalid: missing_field at runtime"),
        (
            json!({"code": 1, "runtime": "lua"}),
            "invalid: enum at runtime",
        ),
        (
            json!({"code": 1, "runtime": "wasm", "include": []}),
            "invalid: unknown_field at include",
        ),
        (
            json!({"code": 1, "runtime": "js", "include": "a"}),
            "invalid: type at include",
        ),
        (json!({"code": 1, "runtime": "js"}), "invalid: type at code"),
        (
            json!({"code": "", "runtime": "js"}),
            "invalid: range at code",
        ),
        (
            json!({"code": "1", "runtime": "js", "include": ["kit/secret.js"]}),
            "invalid: ",
        ),
        (
            json!({"code": "1".repeat(1990), "runtime": "js", "include": ["kit/move.js"]}),
            "too_large",
        ),
        (
            json!({"code": "A".repeat(3000), "runtime": "wasm"}),
            "too_large",
        ),
        (json!({"code": "!", "runtime": "wasm"}), "bad_module"),
    ] {
        let found = deploy_value(&mut played, artifact).unwrap_err();
        assert!(
            found.starts_with(expected) && !found.contains("secret"),
            "{found}"
        );
    }
}

#[test]
fn an_error_in_a_composed_source_names_the_authors_file() {
    let mut played = duel(&[]);
    let mut load = |code: &str| {
        deploy_value(
            &mut played,
            json!({"runtime": "js", "code": code, "include": ["kit/move.js"]}),
        )
    };
    assert!(load("const think = () => [move(1)];").is_ok());
    assert!(
        load("move(null);")
            .unwrap_err()
            .contains(" (kit/move.js:2:")
    );
    assert!(load("\nlet let;").unwrap_err().contains(" (policy.js:2:"));
}

#[test]
fn a_game_without_policy_mode_takes_no_policy() {
    let host = host_with(
        |json| _ = json["control"].as_object_mut().unwrap().remove("policy"),
        HostConfig::default(),
    )
    .unwrap();
    let mut played = host
        .create_match(&MatchConfig::default(), Recorder::create)
        .unwrap();
    assert!(
        deploy_value(&mut played, json!({}))
            .unwrap_err()
            .starts_with("mode_unavailable")
    );
}
