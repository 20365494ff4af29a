//! Topics and their pages.

use playerthree::data::{Emit, Tape};
use playerthree::guide::topic_text;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::games::*;

#[test]
fn every_family_is_served() {
    let guide = guide(&arena());
    let contents = [
        ("role/medic", "Heals."),
        ("intents", "- move(x), for captain: Moves."),
        ("intent/move", "  x: number; // integer 0..9"),
        ("observation", "- captain always gets in full: sea"),
        ("observation/events", r#"  kind: "hit" | "found";"#),
        ("match-data", "type MatchData = {"),
        ("match-data/fields", "type MatchData = {"),
        ("events", "type GameEvent = {"),
        ("report", "type Report = number; // integer 0..9"),
        ("mandate", "maxX?: number;"),
        ("modes", "The host calls it every 2 ticks"),
        (
            "signals",
            "Answered by: captain, scout, medic (if layer is absent or in [land])",
        ),
        (
            "types",
            r#"type Detail = "all" | ("land" | "sea" | "air")[];"#,
        ),
    ];
    for (name, part) in contents {
        assert!(
            topic(&guide, name).contains(part),
            "{name}: {}",
            topic(&guide, name)
        );
    }
    for (name, page) in [
        ("intents", 0),
        ("intents", 2),
        ("intent/fly", 1),
        ("role", 1),
        ("", 1),
    ] {
        assert_eq!(guide.topic(name, page, None), None);
    }
}

#[test]
fn the_index_names_only_topics_that_exist() {
    for game in [arena(), drill(), example(), minimal(), cards()] {
        let guide = guide(&game);
        for line in briefing(&guide, &json!({}), &[], |_| {})["topics"]
            .as_array()
            .unwrap()
        {
            let (name, _) = line.as_str().unwrap().split_once(" — ").unwrap();
            assert!(
                name.contains('<') || guide.topic(name, 1, None).is_some(),
                "{name}"
            );
        }
    }
    assert_eq!(guide(&minimal()).topic("signals", 1, None), None);
}

#[test]
fn schemas_are_sorted_json_after_one_line() {
    let game = parse(&arena());
    let guide = guide(&arena());
    for name in [
        "observation",
        "event",
        "directive",
        "limits",
        "match-data",
        "match-options",
        "intent/move",
    ] {
        let text = topic(&guide, &format!("schema/{name}"));
        let (_, json) = text.split_once('\n').unwrap();
        assert!(
            json.starts_with("{\n \"additionalProperties\": false,\n \"properties\""),
            "{text}"
        );
        let schema: Value = serde_json::from_str(json).unwrap();
        assert_eq!(
            schema == game.observation.to_json_schema(),
            name == "observation"
        );
    }
}

#[test]
fn modes_ends_with_the_surface_as_json() {
    let text = topic(&guide(&minimal()), "modes");
    let surface: Value =
        serde_json::from_str(text.split_once("\nSurface JSON: ").unwrap().1).unwrap();
    let expected = json!({
        "control": minimal()["control"], "opponents": ["idle"], "errors": ["no", "internal"],
        "eventKinds": ["pressed"], "intentRoles": {"press": ["solo"]},
    });
    assert_eq!(surface, expected);
}

#[test]
fn a_games_text_is_served_as_written() {
    let mut game = at_the_limits("😀", 2);
    game["errors"]["doc"] = "{{#policy}} {{nothing}}".into();
    let guide = guide(&game);
    assert_eq!(pages(&guide, "topic-00", None), ["😀".repeat(4000)]);
    assert!(topic(&guide, "intents").contains("{{#policy}} {{nothing}}"));
}

#[test]
fn a_page_ends_with_the_next_call() {
    let guide = guide(&at_the_limits("a", 200));
    let text = |name, page, role| topic_text(guide.topic(name, page, None).to_tape().root(), role);
    let count = pages(&guide, "intents", None).len();
    let next =
        format!("\n[page 1/{count} — next: game_briefing {{\"topic\":\"intents\",\"page\":2");
    assert!(text("intents", 1, None).ends_with(&format!("{next}}}]")));
    assert!(text("intents", 1, Some("scout")).ends_with(&format!("{next},\"role\":\"scout\"}}]")));
    assert!(
        text("intents", count, None).ends_with(&format!("\n[page {count}/{count} — end of topic]"))
    );
    assert_eq!(text("report", 1, None), topic(&guide, "report"));
}

#[test]
fn a_seat_gets_its_match_data_in_lines_that_lose_nothing() {
    let guide = guide(&drill());
    let short = Tape::of(&json!({"map": "a\nb", "home": {"x": 1}}));
    assert_eq!(
        pages(&guide, "match-data", Some(&short)),
        ["map: \"a\\nb\"\nhome: {\"x\":1}"]
    );
    assert!(pages(&guide, "match-data/fields", Some(&short))[0].contains("type MatchData"));

    let cells = Vec::from_iter(0..9000);
    let text = "😀\u{1}".repeat(4000);
    let long = Tape::of(&json!({"world": {"size": 2, "rows": [[], cells]}, "text": text}));
    let pages = pages(&guide, "match-data", Some(&long));
    assert!(pages.iter().all(|page| units_of(page) <= 8000));
    let mut read_cells = Vec::<i32>::new();
    let mut read_text = String::new();
    let mut others = Vec::new();
    for line in pages.iter().flat_map(|page| page.lines()).skip(1) {
        let (path, json) = line.split_once(": ").unwrap();
        if path.starts_with(&format!("world.rows[1][{}..", read_cells.len())) {
            read_cells.extend(serde_json::from_str::<Vec<i32>>(json).unwrap());
            assert!(path.ends_with(&format!("..{}]", read_cells.len() - 1)));
        } else if path.starts_with(&format!("text[{}..", units_of(&read_text))) {
            read_text += &serde_json::from_str::<String>(json).unwrap();
        } else {
            others.push(line);
        }
    }
    assert_eq!(others, ["world.size: 2", "world.rows[0..0]: [[]]"]);
    assert!(read_cells == cells && read_text == text);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn pages_rejoin_to_the_topic(lines in prop::collection::vec(("a{0,1}", 1..6000_usize), 1..6)) {
        let mut game = minimal();
        let doc: Vec<_> = lines.iter().map(|(lead, count)| format!("{lead}{}", "😀".repeat(*count))).collect();
        game["observation"] = obj(json!({"on": flag()}));
        game["observation"]["doc"] = doc.join("\n").into();
        let whole = format!("{}\non: boolean;", doc.join("\n"));
        let pages = pages(&guide(&game), "observation", None);
        prop_assert!(pages.iter().all(|page| units_of(page) <= 7900));
        let mut rest = whole.as_str();
        for page in pages[1..].iter().rev() {
            let before = rest.strip_suffix(page.as_str()).expect("the page is the next part");
            rest = before.strip_suffix('\n').unwrap_or(before);
        }
        prop_assert!(pages[0].ends_with(rest));
    }
}
