//! Skills and their `SKILL.md`.

use serde_json::json;

use crate::fixture::*;

const ENTRY: &str = "/skills/0/files/SKILL.md";

#[test]
fn names_are_distinct_and_not_reserved() {
    for name in ["9", "playerthree", "other-reference", &"s".repeat(64)] {
        assert_faults(&with(game(), "/skills/0", skill(name)), &[]);
    }
    for name in [
        "Sail",
        "a--b",
        "a-",
        "reef-reference",
        "playerthree-x",
        &"s".repeat(65),
    ] {
        assert_faults(&with(game(), "/skills/0", skill(name)), &["skills[0].name"]);
    }
    assert_faults(
        &with(
            game(),
            "/skills",
            json!([skill("a"), skill("b"), skill("a")]),
        ),
        &["skills[2].name"],
    );
}

#[test]
fn files_have_plain_relative_paths() {
    let with_file = |path: &str, text| {
        with(
            game(),
            &format!("/skills/0/files/{}", path.replace('/', "~1")),
            text,
        )
    };
    for path in ["lib/a-b_c.min.js", &"p".repeat(200)] {
        assert_faults(&with_file(path, json!("")), &[]);
    }
    for path in ["../a", "/a", "a/", ".a", "a..b", "a b", r"a\b"] {
        assert_faults(
            &with_file(path, json!("")),
            &[&format!("skills[0].files.{path}")],
        );
    }
    assert_faults(
        &with_file(&"p".repeat(201), json!("")),
        &[&format!("skills[0].files.{}…", "p".repeat(200))],
    );
    assert_faults(&with_file("a.js", json!(1)), &["skills[0].files.a.js"]);
    assert_faults(&without(game(), ENTRY), &["skills[0].files.SKILL.md"]);
}

#[test]
fn skill_md_is_taken_as_editors_save_it() {
    for text in [
        "\u{feff}---\r\nname: sailing\r\ndescription: d\r\n---\r\nBody",
        "--- \ndescription: d\nlicense: MIT\nname:   sailing  \n---",
        "---\nname: \"sailing\"\ndescription: 'It''s #1'\n---\n",
        "---\nname: 'sailing' # as the directory\ndescription: \"#1\"\n---\n",
        "---\nname: sailing # as the directory\ndescription: >-\n\n  One\n  two.\n---\n",
        "---\nname: sailing\ndescription: |\n  # Heading\n  name: other\n---\n",
        "---\nname: sailing\ndescription:\n  Wrapped by a\n  formatter.\n---\n",
    ] {
        let manifest = parse(&with(game(), ENTRY, json!(text)));
        assert_eq!(manifest.skills[0].files["SKILL.md"], text);
    }
}

#[test]
fn skill_md_needs_its_name_and_a_description() {
    for text in [
        "",
        "\n---\nname: sailing\ndescription: d\n---\n",
        "---\nname: sailing\ndescription: d\n",
        "---\ndescription: d\n---\nname: sailing\n",
        "---\nname: rowing\ndescription: d\n---\n",
        "---\nname: \"sailing'\ndescription: d\n---\n",
        "---\nmetadata:\n  name: sailing\ndescription: d\n---\n",
        "---\nname: sailing\n---\n",
        "---\ndescription:\nname: sailing\n---\n",
        "---\ndescription: >\n\nname: sailing\n---\n",
        "---\nname: sailing\ndescription: \"\"\n---\n",
        "---\nname: sailing\ndescription: # later\n---\n",
    ] {
        assert_faults(
            &with(game(), ENTRY, json!(text)),
            &["skills[0].files.SKILL.md"],
        );
    }
}
