//! Numeric limits, in a manifest and without one.

use playerthree::data::Tape;
use playerthree::limits::{Detail, PolicyLimits, Runtime};
use serde_json::{Value, json};

use crate::fixture::*;

const TICK_MAX: i64 = (1 << 31) - 1;

const POLICY_INTEGERS: [(&str, i64, i64); 6] = [
    ("msPerCall", 1, 1000),
    ("memoryBytes", 1 << 20, 1 << 30),
    ("maxArtifactBytes", 1, 700_000),
    ("maxIntentsPerCall", 1, 1000),
    ("maxLogLines", 0, 1000),
    ("maxLogLineBytes", 1, 4096),
];

fn assert_range(pointer: &str, inside: &[Value], outside: &[Value]) {
    for value in inside {
        assert_faults(&with(game_with_signals(), pointer, value.clone()), &[]);
    }
    for value in outside {
        assert_faults(
            &with(game_with_signals(), pointer, value.clone()),
            &[&dotted(pointer)],
        );
    }
}

#[test]
fn integers_are_bounded_on_both_sides() {
    let policy = POLICY_INTEGERS.map(|(name, min, max)| (format!("policy/{name}"), min, max));
    let others = [
        ("intents/burst", 1, 10_000),
        ("sequence/maxSteps", 1, 10_000),
        ("sequence/maxTicksAhead", 0, TICK_MAX),
        ("sequence/minSpacingTicks", 1, TICK_MAX),
        ("stream/intentsPerTick", 1, 1000),
        ("practice/maxTicks", 1, 10_000_000),
        ("practice/concurrent", 1, 64),
        ("pool/maxPublishedPerPrincipal", 1, 1000),
        ("chat/maxTellChars", 1, 500),
        ("chat/maxSayChars", 1, 280),
        ("pausable/maxPauseSeconds", 1, 604_800),
        ("signals/burst", 1, 100),
        ("signals/ttlTicks", 1, TICK_MAX),
        ("signals/keepTicks", 0, TICK_MAX),
    ];
    for (name, min, max) in others
        .map(|(name, min, max)| (name.to_owned(), min, max))
        .into_iter()
        .chain(policy)
    {
        let outside = [
            json!(min - 1),
            json!(max + 1),
            json!(min as f64 + 0.5),
            json!(min.to_string()),
        ];
        assert_range(
            &format!("/control/{name}"),
            &[json!(min), json!(max as f64)],
            &outside,
        );
    }
}

#[test]
fn rates_may_be_fractions() {
    for (pointer, min, max) in [
        ("/tickRate", 1.0, 1000.0),
        ("/control/intents/perSecond", 0.01, 1000.0),
        ("/control/policy/hz", 0.01, 20.0),
        ("/control/stream/maxHz", 0.01, 20.0),
        ("/control/signals/perSecond", 0.01, 100.0),
    ] {
        let outside = [json!(min - 0.001), json!(max + 0.001), json!("1")];
        assert_range(pointer, &[json!(min), json!(1.5), json!(max)], &outside);
    }
}

#[test]
fn max_open_sizes_the_generated_lists() {
    let pointer = "/control/signals/maxOpen";
    assert_range(pointer, &[], &[json!(0), json!(33)]);
    for max_open in [1, 32] {
        let game = with(game_with_signals(), pointer, json!(max_open));
        assert_eq!(generated(&game)["view"]["max"], 2 * max_open);
    }
}

#[test]
fn limits_without_a_manifest_have_the_same_ranges() {
    let check = |name: &str, value: Value| {
        let limits = with(
            game()["control"]["policy"].take(),
            &format!("/{name}"),
            value,
        );
        serde_json::from_value::<PolicyLimits>(limits)
            .unwrap()
            .check()
    };
    for (name, min, max) in POLICY_INTEGERS {
        assert_eq!(
            (check(name, json!(min)), check(name, json!(max))),
            (Ok(()), Ok(()))
        );
        for value in [min - 1, max + 1].into_iter().filter(|value| *value >= 0) {
            assert_eq!(
                check(name, json!(value)),
                Err(format!("{name}: must be from {min} to {max}, not {value}"))
            );
        }
    }
    for (hz, valid) in [
        (0.009, false),
        (0.01, true),
        (1000.0, true),
        (1000.5, false),
    ] {
        assert_eq!(check("hz", json!(hz)).is_ok(), valid);
    }
    assert!(check("runtimes", json!([])).is_err());
    assert!(
        PolicyLimits {
            hz: f64::NAN,
            ..parse(&game()).control.policy.unwrap()
        }
        .check()
        .is_err()
    );
}

#[test]
fn runtimes_and_details_have_their_json_forms() {
    for (runtime, name) in [(Runtime::Js, "js"), (Runtime::Wasm, "wasm")] {
        assert_eq!((name.parse(), json!(runtime)), (Ok(runtime), json!(name)));
    }
    assert!("JS".parse::<Runtime>().is_err());
    for (detail, written) in [
        (Detail::All, json!("all")),
        (Detail::Sections(vec!["all".into()]), json!(["all"])),
    ] {
        assert_eq!(json!(detail), written);
        assert_eq!(
            Detail::from_value(Tape::of(&written).root()).unwrap(),
            detail
        );
    }
    for written in [json!("sea"), json!([1]), json!(null)] {
        assert!(Detail::from_value(Tape::of(&written).root()).is_none());
    }
}
