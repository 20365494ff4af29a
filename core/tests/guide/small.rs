//! Agents are not told of members that a game left out.

use serde_json::json;

use crate::games::*;

#[test]
fn nothing_names_a_member_that_is_left_out() {
    let mut in_turns = cards();
    in_turns["control"]["sequence"] = json!({});
    in_turns.as_object_mut().unwrap().remove("doc");
    let mut in_real_time = in_turns.clone();
    in_real_time["tickRate"] = 10.into();
    in_real_time["control"]
        .as_object_mut()
        .unwrap()
        .remove("turns");
    for game in [in_turns, in_real_time] {
        let text = all_text(&guide(&game)).replace(r#""eventKinds":[]"#, "");
        for word in [
            "event",
            "Event",
            "`until`",
            "cancelOn",
            "report",
            "directive",
            "roleDoc",
            "role/",
            "RULES.md",
            "schema/limits",
        ] {
            let line = text.lines().find(|line| line.contains(word));
            assert_eq!(line, None, "{word}");
        }
    }
}

#[test]
fn an_intent_needs_no_doc() {
    let guide = guide(&cards());
    assert!(topic(&guide, "intents").contains("- play(card), for player\n- pass(), for player\n"));
    assert!(topic(&guide, "intent/pass").starts_with("Roles that may send it: player"));
}

#[test]
fn the_default_limits_and_codes_are_told() {
    let text = all_text(&guide(&cards()));
    assert!(text.contains("`gameCode` is one of illegal; or internal"));
    assert!(text.contains(r#""intents":{"perSecond":100,"burst":100}"#));

    let mut game = cards();
    game["errors"] = one_of([""; 0]);
    assert!(topic(&guide(&game), "intents").contains("`gameCode` is internal,"));
}

#[test]
fn a_default_role_or_runtime_is_served_as_a_written_one() {
    let mut game = cards();
    game["roles"] = one_of(["player"]);
    game["control"]["policy"]["runtimes"] = json!(["js", "wasm"]);
    assert_eq!(guide(&game).surface_hash(), guide(&cards()).surface_hash());
}
