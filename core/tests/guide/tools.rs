//! Which tools a game has, and their schemas.

use playerthree::guide::{Guide, TOOL_NAMES, Tool};
use serde_json::{Value, json};

use crate::games::*;

fn tool<'a>(guide: &'a Guide, name: &str) -> &'a Tool {
    guide.tools().iter().find(|tool| tool.name == name).unwrap()
}

fn arguments<'a>(guide: &'a Guide, name: &str) -> &'a Value {
    &tool(guide, name).input_schema["properties"]
}

fn names(game: &Value) -> Vec<&'static str> {
    guide(game).tools().iter().map(|tool| tool.name).collect()
}

/// Checks every keyword that the output schemas use, and that they describe each member.
fn fits(schema: &Value, value: &Value) -> bool {
    let has_type = |name: &Value| match name.as_str().unwrap() {
        "integer" => value.is_u64(),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        "null" => value.is_null(),
        other => panic!("{other} is not a type"),
    };
    schema
        .as_object()
        .unwrap()
        .iter()
        .all(|(keyword, rule)| match keyword.as_str() {
            "type" => rule
                .as_array()
                .map_or_else(|| has_type(rule), |names| names.iter().any(has_type)),
            "items" => value
                .as_array()
                .into_iter()
                .flatten()
                .all(|item| fits(rule, item)),
            "properties" => {
                let mut members = value.as_object().into_iter().flatten();
                members
                    .all(|(key, member)| rule.get(key).is_some_and(|schema| fits(schema, member)))
            }
            other => panic!("{other} is not checked"),
        })
}

#[test]
fn only_the_modes_that_exist_have_tools() {
    let always = [
        "game_briefing",
        "game_observe",
        "game_act",
        "game_wait",
        "game_ready",
        "game_skill",
    ];
    assert_eq!(names(&arena()), TOOL_NAMES);
    assert_eq!(names(&minimal()), always);
    let with_policies = [
        "policy_deploy",
        "policy_status",
        "policy_rollback",
        "practice_run",
        "policy_review",
        "pool_publish",
    ];
    assert_eq!(names(&example())[6..], with_policies);
}

#[test]
fn nothing_that_is_served_names_a_missing_tool() {
    for game in [minimal(), drill(), example()] {
        let guide = guide(&game);
        let files = guide
            .skills()
            .iter()
            .flat_map(|skill| &skill.files)
            .map(|file| file.text.clone());
        let told = briefing(&guide, &json!({}), &["act", "policy", "practice"], |_| {});
        let served: String = files
            .chain([json!(guide.tools()).to_string(), told.to_string()])
            .collect();
        for name in TOOL_NAMES {
            assert_eq!(
                served.contains(name),
                names(&game).contains(&name),
                "{name} in {}",
                game["id"]
            );
        }
        assert!(!served.contains("{{"));
    }
}

#[test]
fn every_game_has_plain_roots_within_the_budget() {
    for game in all()
        .into_iter()
        .chain([20, 24, 80, 130, 1000].map(|count| at_the_limits("a", count)))
    {
        let guide = guide(&game);
        assert_eq!(guide.check_tool_budget(), Ok(()));
        for Tool {
            name,
            input_schema,
            output_schema,
            annotations,
            ..
        } in guide.tools()
        {
            assert!(input_schema.as_object().unwrap().keys().eq([
                "type",
                "properties",
                "required",
                "additionalProperties"
            ]));
            assert_eq!(
                [&input_schema["type"], &output_schema["type"]],
                ["object", "object"]
            );
            assert_eq!(
                input_schema["properties"].get("role").is_some(),
                *name != "game_skill"
            );
            let reads = [
                "game_briefing",
                "game_observe",
                "game_wait",
                "game_skill",
                "policy_status",
                "policy_review",
                "ladder_status",
            ];
            assert_eq!(annotations["readOnlyHint"], reads.contains(name));
            assert_eq!(annotations["openWorldHint"], false);
        }
    }
}

#[test]
fn inputs_state_the_games_own_names_and_bounds() {
    let arena = guide(&arena());
    let drill = guide(&drill());
    let minimal = guide(&minimal());
    let intents = &arguments(&arena, "game_act")["intents"];
    assert_eq!(intents["maxItems"], 4);
    assert_eq!(
        intents["items"]["oneOf"][1]["description"],
        "Moves. Roles: captain."
    );
    assert_eq!(
        intents["items"]["oneOf"][1]["properties"]["x"]["maximum"],
        9
    );
    assert_eq!(arguments(&minimal, "game_act")["intents"]["maxItems"], 64);
    assert_eq!(
        arguments(&arena, "game_wait")["until"]["items"]["enum"],
        json!(["hit", "found"])
    );
    assert_eq!(
        arguments(&arena, "practice_run")["opponent"]["enum"],
        json!(["easy", "fair", "hard"])
    );
    assert_eq!(
        arguments(&drill, "game_observe")["fields"]["items"]["enum"],
        json!(["tick", "team"])
    );
    assert_eq!(
        arguments(&drill, "policy_deploy")["include"]["items"]["enum"],
        json!(["kit/move.js"])
    );
    assert!(
        arguments(&minimal, "game_observe")
            .as_object()
            .unwrap()
            .keys()
            .eq(["since", "page", "role"])
    );
    assert_eq!(
        json!(tool(&arena, "policy_deploy"))["method"],
        "policyDeploy"
    );
}

#[test]
fn many_intents_lose_their_docs_then_their_parameters_then_their_names() {
    let intent = |count| {
        arguments(&guide(&at_the_limits("a", count)), "game_act")["intents"]["items"].clone()
    };
    assert!(intent(20)["oneOf"][0]["description"].is_string());
    let bare = &intent(100)["oneOf"][0];
    assert!(bare.get("description").is_none());
    assert_eq!(
        bare["properties"]["description"],
        json!({"type": "boolean"})
    );
    assert_eq!(
        intent(300)["properties"]["kind"]["enum"]
            .as_array()
            .unwrap()
            .len(),
        300
    );
    assert_eq!(
        intent(1000)["properties"]["kind"],
        json!({"type": "string"})
    );
}

#[test]
fn no_schema_has_what_a_models_api_refuses() {
    let mut patterned = arena();
    patterned["intents"]["move"]["params"]["name"] =
        json!({"t": "str", "maxLength": 8, "pattern": "^[a-z]+$"});
    for game in all().into_iter().chain([patterned]) {
        for tool in guide(&game).tools() {
            let schema = tool.input_schema.to_string();
            for refused in ["(?", r#""const":"#, r#""type":["#, r#""x-"#, ":null"] {
                assert!(!schema.contains(refused), "{refused} in {}", tool.name);
            }
        }
    }
}

#[test]
fn descriptions_repeat_the_kinds_and_the_limits() {
    let arena = guide(&arena());
    for (name, part) in [
        (
            "game_act",
            "\n{kind: \"move\", x: integer 0..9} Moves. Roles: captain.\n",
        ),
        (
            "game_act",
            r#"signal: {kind: "scan", x: integer 0..9, layer?: "land" | "sea","#,
        ),
        ("game_act", "intents at most 4 items"),
        ("game_wait", "Limits: seconds 0..60."),
        ("practice_run", "games 2..400"),
    ] {
        let description = &tool(&arena, name).description;
        assert!(description.contains(part), "{description}");
    }
    for count in [20, 100, 300] {
        let game = at_the_limits("a", count);
        let description = tool(&guide(&game), "game_act").description.clone();
        let mut kinds = game["intents"].as_object().unwrap().keys();
        assert!(
            kinds.all(|kind| description.contains(kind)) || description.contains("the first are")
        );
        assert!(count > 100 || !description.contains("the first are"));
    }
}

#[test]
fn the_deepest_intents_leave_the_tools_readable() {
    for depth in [15, 38] {
        let mut game = arena();
        let nest =
            |inner, _| json!({"t": "union", "tag": "is", "variants": {"more": {"inner": inner}}});
        game["intents"]["move"]["params"]["x"] = (0..depth).fold(flag(), nest);
        assert!(serde_json::from_str::<Value>(&json!(guide(&game).tools()).to_string()).is_ok());
    }
}

#[test]
fn outputs_accept_every_kind_of_result() {
    let guide = guide(&arena());
    let lobby = json!({
        "phase": "lobby", "seat": null, "match": {}, "you": {"ready": false}, "instruction": "Wait.",
        "startsWhen": {"kind": "seat", "inSeconds": 3}, "previousMatch": {"tick": null, "outcome": "unknown"},
    });
    let messages = json!([{"from": "owner", "tick": 0, "text": "Go.", "ping": 4}]);
    let page = json!({
        "observation": [], "page": 1, "pages": 2, "tick": 5, "next": {"page": 2}, "messages": messages,
        "items": {"": {"from": 0, "to": 1, "of": 2}},
    });
    let stats = json!({
        "version": 0, "runtime": "js", "calls": 1, "successfulCalls": 0, "consecutiveFailures": 1, "timeouts": 0,
        "errors": 1, "meanMs": 0.5, "maxMs": 1, "intentsEmitted": 0, "logs": [], "replacedByBot": true,
        "intentsRejected": [{"code": "game:internal", "count": 1}], "lastError": {"code": "threw", "message": "x"},
        "lastInvalid": {"schemaCode": "type", "path": ["units", 0], "expected": "x"},
    });
    let approval = json!({"id": "ap_1", "kind": "publish", "version": 1, "status": "pending"});
    let mut told = briefing(&guide, &json!({}), &[], |_| {});
    (told["commands"], told["alliances"]) = (
        json!([{"role": "scout", "phase": "lobby"}]),
        json!({"a": ["red"]}),
    );
    let results = json!({
        "game_briefing": [told, json_of(&guide.topic("modes", 1, None))],
        "game_observe": [lobby, page, {"observation": true}],
        "game_act": [{"acks": [{"ok": true}, {"ok": false, "code": "game", "gameCode": "internal"}]}],
        "game_sequence": [
            {"ok": true, "id": 1, "acks": [[{"ok": true}]]},
            {"ok": false, "code": "invalid", "acks": [], "schemaCode": "range", "path": [], "expected": "x"},
        ],
        "game_wait": [lobby, page, {"phase": "match", "outcome": "win", "events": [{}], "signals": {}, "wake": "signal"}],
        "game_ready": [lobby, {"phase": "match", "you": {"ready": true}}],
        "game_skill": [json_of(&guide.skill_page("arena-reference", "RULES.md", 0))],
        "policy_deploy": [{"ok": true, "version": 1, "probe": stats}, {"ok": false, "error": {"code": "compile"}}],
        "policy_status": [
            {"policy": null}, {"policy": stats},
            {"policy": {"version": null, "approval": approval, "activationError": "needs_role_deploy"}},
        ],
        "policy_rollback": [{"ok": false, "approval": approval}],
        "practice_run": [
            {"ok": true, "outcome": "running", "ticks": 9, "report": 3, "policy": stats, "wallMs": 0.1},
            {"ok": false, "code": "guard", "policy": stats, "wallMs": 2},
        ],
        "policy_review": [{"run": "p_1", "ticks": 9, "nextFrom": 3, "rows": [
            {"tick": 2, "logs": ["a"], "intents": [{"intent": "cut", "ack": {"ok": true}}], "observation": 1},
        ]}],
        "pool_publish": [{"policyId": "pol_123456789"}, {"ok": false, "approval": approval}],
        "ladder_status": [{"size": 0, "top": [], "entries": [], "matches": []}],
        "ladder_withdraw": [{"policyId": "pol_123456789"}],
        "game_say": [{"ok": true, "tick": 0}],
    });
    for tool in guide.tools() {
        for result in results[tool.name].as_array().unwrap() {
            assert!(fits(&tool.output_schema, result), "{}: {result}", tool.name);
        }
    }
}
