//! What a host reads from a valid manifest.

use playerthree::limits::Detail;
use playerthree::schema::Segment;
use serde_json::json;

use crate::fixture::*;

#[test]
fn members_follow_manifest_order() {
    let manifest = parse(&game());
    assert_eq!(manifest.role_docs, ["Steer.", "Shoot."]);
    assert_eq!(manifest.intents["hold_fire"].roles, [1, 0]);
    let variants = json!({"move": {"x": int(0, 63), "fast": opt(flag())}, "hold_fire": {}});
    let union = json!({"t": "union", "tag": "kind", "variants": variants});
    assert_eq!(
        manifest.intent_schema.to_json().to_string(),
        union.to_string()
    );
    assert_eq!(
        json!(manifest.control.policy),
        with(game()["control"]["policy"].take(), "/hz", json!(1.0))
    );
    let sequence = manifest.control.sequence.unwrap();
    assert_eq!(
        (
            sequence.max_steps,
            sequence.max_ticks_ahead,
            sequence.min_spacing_ticks
        ),
        (8, 100, 2)
    );
}

#[test]
fn detail_unites_the_defaults_with_the_request() {
    let sections = |names: &[&str]| {
        Some(Detail::Sections(
            names.iter().map(|name| name.to_string()).collect(),
        ))
    };
    let scoped = parse(&game());
    let plain = parse(&without(game(), "/observationScope"));
    assert!(
        scoped
            .observation_sections()
            .iter()
            .eq(["sea", "sky", "hold"])
    );
    assert!(plain.observation_sections().is_empty());
    for (manifest, role, request, wanted) in [
        (&scoped, 0, None, Some(vec![0, 2])),
        (&scoped, 1, None, Some(vec![])),
        (&scoped, 1, Some(Detail::All), Some(vec![0, 1, 2])),
        (&scoped, 0, sections(&["sky", "sea"]), Some(vec![0, 1, 2])),
        (&scoped, 1, sections(&["hold", "sky"]), Some(vec![1, 2])),
        (&scoped, 0, sections(&["sky", "sky"]), None),
        (&scoped, 0, sections(&["land"]), None),
        (&scoped, 2, None, None),
        (&plain, 0, Some(Detail::All), Some(vec![])),
        (&plain, 0, sections(&[]), Some(vec![])),
        (&plain, 0, sections(&["sea"]), None),
    ] {
        assert_eq!(
            manifest.resolve_detail(role, request.as_ref()),
            wanted,
            "{role} {request:?}"
        );
    }
}

#[test]
fn the_policy_period_is_rounded() {
    for (hz, period) in [(20.0, 1), (14.0, 1), (8.0, 3), (6.0, 3), (0.01, 2000)] {
        assert_eq!(
            parse(&with(game(), "/control/policy/hz", json!(hz))).policy_period(),
            period
        );
    }
    let direct = json!({"intents": {"perSecond": 1, "burst": 1}});
    assert_eq!(parse(&with(game(), "/control", direct)).policy_period(), 1);
}

#[test]
fn expected_text_names_the_intent_type() {
    let clash = game()["intents"]["hold_fire"].take();
    let manifest = parse(&with(game(), "/intents/hold.fire", clash));
    let all = "Intent: MoveIntent | HoldFireIntent | HoldFireIntent_2";
    for (kind, field, wanted) in [
        (None, None, all),
        (Some("move"), None, all),
        (
            None,
            Some("kind"),
            r#"IntentKind: "move" | "hold_fire" | "hold.fire""#,
        ),
        (
            Some("move"),
            Some("x"),
            r#"MoveIntent["x"]: number (integer 0..63)"#,
        ),
        (Some("move"), Some("?"), "MoveIntent: { kind; x; fast? }"),
        (Some("hold.fire"), Some("?"), "HoldFireIntent_2: { kind }"),
    ] {
        let path = field.map(|name| Segment::Field(name.to_owned()));
        assert_eq!(manifest.expected_intent(kind, path.as_slice()), wanted);
    }
}
