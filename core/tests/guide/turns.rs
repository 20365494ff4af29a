//! What agents are told about time.

use serde_json::json;

use crate::games::*;

#[test]
fn a_turn_based_game_is_never_said_to_run_in_real_time() {
    for game in [cards(), arena_in_turns()] {
        let text = all_text(&guide(&game));
        for phrase in [
            "real time",
            "tickRate",
            "icks per second",
            "game time",
            "30 s",
            "every tick",
            "decision tick",
            "return []; }",
            "\"hz\"",
            "maxHz",
            "while you are making calls",
        ] {
            let line = text.lines().find(|line| line.contains(phrase));
            assert_eq!(line, None, "{phrase}");
        }
        for phrase in [
            "toMove:true",
            "at most 256 times in a turn",
            "throwaway game",
        ] {
            assert!(text.contains(phrase), "{phrase}");
        }
    }
}

#[test]
fn a_real_time_game_is_not_told_of_turns() {
    let text = all_text(&guide(&arena()));
    for phrase in ["turn-based", "to move", "toMove", "secondsLeft"] {
        assert!(!text.contains(phrase), "{phrase}");
    }
}

#[test]
fn the_clock_is_told_only_if_there_is_one() {
    let (timed, untimed) = (guide(&arena_in_turns()), guide(&cards()));
    let game_of = |guide| briefing(guide, &json!({}), &[], |_| {})["game"].take();
    assert_eq!(game_of(&timed)["turns"], json!({"secondsPerMove": 90}));
    assert_eq!(game_of(&untimed)["turns"], json!({}));
    assert!(all_text(&timed).contains("You have 90 s of wall-clock time for a move."));
    assert!(all_text(&untimed).contains("A move has no time limit"));
    assert!(!all_text(&untimed).contains("secondsLeft"));
}

#[test]
fn signals_refill_by_the_tick() {
    assert!(topic(&guide(&arena_in_turns()), "signals").contains(" a tick. A match may"));
}

#[test]
fn a_wait_is_described_with_its_limit_and_its_results() {
    for game in [arena(), cards()] {
        let guide = guide(&game);
        let tool = |name| guide.tools().iter().find(|tool| tool.name == name).unwrap();
        assert!(tool("game_wait").description.contains(" 48"));
        let waited = &tool("game_wait").output_schema["properties"];
        assert_eq!(
            ["toMove", "secondsLeft", "eventsDropped"].map(|name| &waited[name]["type"]),
            ["boolean", "number", "integer"]
        );
        let stats = &tool("policy_status").output_schema["properties"]["policy"]["properties"];
        assert_eq!(stats["missedRounds"]["type"], "integer");
    }
}
