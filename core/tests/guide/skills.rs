//! Served skills and their pages.

use std::collections::HashSet;

use playerthree::data::Emit;
use playerthree::guide::skill_text;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::games::*;

fn with_code(code: &str) -> Value {
    let mut game = minimal();
    game["skills"] = json!([skill("kit", "Helps.", code)]);
    game
}

#[test]
fn the_games_own_come_first() {
    let names = |game| {
        guide(&game)
            .skills()
            .iter()
            .map(|skill| skill.name.clone())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let ours = "playerthree-commander playerthree-inputs playerthree-owner";
    assert_eq!(
        names(drill()),
        format!("kit drill-reference {ours} playerthree-policy-author")
    );
    assert_eq!(names(minimal()), format!("tiny-reference {ours}"));
}

#[test]
fn a_file_has_its_uri_and_digest() {
    let guide = guide(&with_code("abc"));
    let file = &guide.skills()[0].files[1];
    assert_eq!(file.uri, "skill://tiny/kit/lib.js");
    assert_eq!(
        file.digest,
        "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
}

#[test]
fn generated_skills_would_pass_as_a_games_own() {
    for game in all() {
        for served in guide(&game).skills().iter().skip(parse(&game).skills.len()) {
            assert_eq!(
                served.frontmatter,
                json!({"name": served.name, "description": served.description})
            );
            let files = served
                .files
                .iter()
                .map(|file| (&file.path, file.text.replacen(&served.name, "kit", 1)));
            let mut other = minimal();
            other["skills"] = json!([{"name": "kit", "description": served.description, "files": files.collect::<Value>()}]);
            assert_eq!(parse(&other).skills[0].files.len(), served.files.len());
        }
    }
}

#[test]
fn the_reference_has_a_file_for_each_page() {
    let mut game = at_the_limits("a", 100);
    for kind in ["a.b", "a_b", "a<b"] {
        game["intents"][kind] =
            json!({"roles": [game["roles"]["values"][0]], "doc": kind, "params": {}});
    }
    let guide = guide(&game);
    let reference = guide
        .skills()
        .iter()
        .find(|skill| skill.name.ends_with("-reference"))
        .unwrap();
    let text = |path: &str| {
        &reference
            .files
            .iter()
            .find(|file| file.path == path)
            .expect(path)
            .text
    };
    assert_eq!(*text("RULES.md"), game["doc"]);
    assert_eq!(
        [text("intents.md"), text("intents.2.md")],
        Vec::from_iter(&pages(&guide, "intents", None))[..2]
    );
    assert!(text("intent/a_b.md").starts_with("a.b") && text("intent/a_b-3.md").starts_with("a<b"));
    let listed: HashSet<_> = text("SKILL.md").split([' ', ',', '\n']).collect();
    assert!(
        reference.files[1..]
            .iter()
            .all(|file| listed.contains(file.path.as_str()))
    );
}

#[test]
fn frontmatter_is_read_as_yaml() {
    let read = |entry: &str| {
        let mut game = with_code("");
        game["skills"][0]["files"]["SKILL.md"] = entry.into();
        guide(&game).skills()[0].frontmatter.clone()
    };
    let entry = "\u{feff}---\r\nname: 'kit'\r\ndescription: >-\r\n  Two\r\n  lines.\r\nmetadata:\r\n  tags: [a, 1]\r\n---\r\nx: y";
    assert_eq!(
        read(entry),
        json!({"name": "kit", "description": "Two lines.", "metadata": {"tags": ["a", 1]}})
    );
    assert_eq!(
        read("---\nname: kit\ndescription: Not: YAML\n---\n"),
        json!({"name": "kit", "description": "Helps."})
    );
}

#[test]
fn a_part_ends_with_the_next_call() {
    let guide = guide(&with_code(&format!("one\n{}", "😀".repeat(10_000))));
    let page = |offset| guide.skill_page("kit", "lib.js", offset);
    let first = json!({"name": "kit", "path": "lib.js", "offset": 0, "total": 20_004, "text": "one\n", "next": 4});
    assert_eq!(json_of(&page(0)), first);
    let continued =
        "one\n[… continues: game_skill {\"name\":\"kit\",\"path\":\"lib.js\",\"offset\":4}]";
    assert_eq!(skill_text(page(0).to_tape().root()), continued);
    assert_eq!(skill_text(page(20_003).to_tape().root()), "😀");
    assert_eq!(page(20_003).unwrap().offset, 20_002);
    assert_eq!(
        [
            page(20_005),
            guide.skill_page("kit", "no.js", 0),
            guide.skill_page("no", "lib.js", 0)
        ],
        [None, None, None]
    );
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn parts_rejoin_to_the_file(runs in prop::collection::vec(("[a\n]{0,2}", 0..15_000_usize), 0..5)) {
        let code: String = runs.iter().map(|(lead, count)| format!("{lead}{}", "😀".repeat(*count))).collect();
        let guide = guide(&with_code(&code));
        let mut read = String::new();
let mut next = Some(0);
        while let Some(offset) = next {
            let page = guide.skill_page("kit", "lib.js", offset).unwrap();
            prop_assert_eq!((page.offset, page.total), (units_of(&read), units_of(&code)));
            prop_assert!(units_of(&page.text) <= 20_000);
            prop_assert!(page.next.is_none() || page.text.ends_with('\n') || !page.text.contains('\n'));
            read += &page.text;
            next = page.next;
        }
        prop_assert!(read == code);
    }
}
