use playerthree::host::*;
use serde_json::json;

use crate::game::*;

const HOLD: &str = "const think = () => [{ kind: 'hold' }];";

#[test]
fn everyone_observes_then_bots_act_then_policies_in_seat_order() {
    let mut played = duel(&[
        (RED, Controller::Agent),
        (RED_SCOUT, Controller::Bot),
        (BLUE, Controller::Policy),
    ]);
    // The first seat's policy is the last to finish.
    deploy(
        &mut played,
        RED,
        "function think() { for (let i = 0; i < 1e5; i++); return [{ kind: 'move', x: 1 }]; }",
    )
    .unwrap();
    deploy(
        &mut played,
        BLUE,
        &format!("const detail = ['land']; {HOLD}"),
    )
    .unwrap();
    rounds(&mut played, 1);
    calls(&mut played);
    rounds(&mut played, 1);
    let expected = [
        "observe red.captain since 0 [1]",
        "observe blue.captain since 0 [0, 1]",
        "observe red.scout since 0 [0, 1, 2]",
        "think_bot red.scout",
        r#"apply red.scout bot {"kind":"hold"}"#,
        r#"apply red.captain policy {"kind":"move","x":1}"#,
        r#"apply blue.captain policy {"kind":"hold"}"#,
        "step",
        "step",
    ];
    assert_eq!(calls(&mut played), expected);
    rounds(&mut played, 1);
    assert!(
        calls_of(&mut played, "observe")
            .iter()
            .all(|call| call.contains("since 2"))
    );
}

#[test]
fn the_controller_decides_who_plays() {
    use Controller::{Agent, Bot, Human, Policy};
    use playerthree::host::Assignment;
    for (controller, without_policy, with_policy) in [
        (Human, "", ""),
        (Controller::None, "", ""),
        (Bot, "bot", "bot"),
        (Agent, "fallback", "policy"),
        (Policy, "", "policy"),
    ] {
        let mut played = duel(&[]);
        let (owner, kind) = ("ann".into(), controller);
        played
            .assign(Assignment {
                seat: RED,
                owner,
                kind,
                owner_control: false,
                commander: None,
                policy: None,
            })
            .unwrap();
        let mut player = |code: Option<&str>| {
            code.map(|code| deploy(&mut played, RED, code).unwrap());
            rounds(&mut played, 1);
            calls_of(&mut played, "apply red.captain")
                .concat()
                .replace(r#" {"kind":"hold"}"#, "")
        };
        assert_eq!(
            [player(None), player(Some(HOLD))],
            [without_policy, with_policy],
            "{controller:?}"
        );
    }
}

#[test]
fn between_the_halves_of_a_step_reads_work_and_changes_are_busy() {
    let mut played = with_policy(HOLD);
    assert_eq!(
        played.finish_step(false).unwrap_err().code,
        ErrorCode::Invalid
    );
    played.begin_step().unwrap();
    let refused = [
        played.step().err(),
        played.set_controller(RED, Controller::Bot, None).err(),
        played.forfeit(0).err(),
        deploy(&mut played, RED, HOLD).err(),
    ];
    assert_eq!(
        refused.map(|error| error.unwrap().code),
        [ErrorCode::Busy; 4]
    );
    assert_eq!(
        played.view(0).unwrap().root().to_json(),
        r#"{"tick":0,"team":0}"#
    );

    let (wake, woken) = std::sync::mpsc::channel();
    played.on_step_progress(Box::new(move || wake.send(()).unwrap()));
    woken.recv().unwrap();
    assert!(played.step_is_ready() && calls_of(&mut played, "apply").is_empty());
    played.finish_step(false).unwrap();
    assert_eq!(
        (played.tick(), calls_of(&mut played, "apply").len()),
        (1, 1)
    );
}

#[test]
fn a_policy_that_loses_its_seat_while_thinking_is_not_obeyed() {
    let host = host_with(
        |_| (),
        HostConfig {
            event_loop: true,
            ..HostConfig::default()
        },
    )
    .unwrap();
    let mut played = duel_on(&host, &[(RED, Controller::Policy)]);
    deploy(&mut played, RED, HOLD).unwrap();
    played.begin_step().unwrap();
    played.set_controller(RED, Controller::Human, None).unwrap();
    played.finish_step(false).unwrap();
    assert!(calls_of(&mut played, "apply").is_empty());
    assert_eq!(
        status(&mut played, RED)["intentsRejected"],
        json!([{"code": "not_controller", "count": 1}])
    );
}

#[test]
fn the_policy_seed_is_a_hash_of_the_match_seed_and_the_seat() {
    use playerthree::sandbox::{LoadOptions, load_policy};
    let code = "function think() { log(Math.random()); return []; }";
    let mut played = with_policy(code);
    rounds(&mut played, 1);
    // The first six bytes of SHA-256 of "playerthree/policy:7:red:captain:0".
    let options = LoadOptions {
        seed: 0xe461_dcd5_64c7,
        match_data: None,
    };
    let alone = load_policy(
        "js".parse().unwrap(),
        code.as_bytes(),
        &Default::default(),
        &options,
    );
    assert_eq!(
        status(&mut played, RED)["logs"],
        json!(alone.unwrap().call(&tape(json!(0))).logs)
    );
}
