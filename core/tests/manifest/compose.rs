//! Policies that include skill files.

use playerthree::manifest::{ComposeError, Composed, Skill, compose_policy};
use serde_json::{Value, json};

fn compose(include: &[&str]) -> Result<Composed, ComposeError> {
    let named = [("lib/a.js", "a1\r\na2\n"), ("b.js", "b1"), ("notes.md", "")];
    let numbered = (0..17).map(|index| (format!("{index}.js"), ""));
    let files: Value = named
        .map(|(path, text)| (path.to_owned(), text))
        .into_iter()
        .chain(numbered)
        .collect();
    let skill: Skill =
        serde_json::from_value(json!({"name": "kit", "description": "d", "files": files})).unwrap();
    compose_policy(
        &[skill],
        "c1\nc2",
        &Vec::from_iter(include.iter().map(|entry| entry.to_string())),
    )
}

#[test]
fn code_without_includes_is_unchanged() {
    let composed = compose(&[]).unwrap();
    assert_eq!(
        (composed.source.as_str(), composed.locate(1)),
        ("c1\nc2", None)
    );
}

#[test]
fn lines_map_back_to_their_files() {
    let composed = compose(&["kit/b.js", "kit/lib/a.js"]).unwrap();
    assert_eq!(composed.source, "b1\na1\r\na2\n\nc1\nc2");
    let a = "kit/lib/a.js";
    let places = [
        ("kit/b.js", 1),
        (a, 1),
        (a, 2),
        (a, 3),
        ("code", 1),
        ("code", 2),
    ];
    assert_eq!(
        Vec::from_iter((1..=6).map(|line| composed.locate(line))),
        places.map(Some)
    );
    assert_eq!((composed.locate(0), composed.locate(7)), (None, None));
}

#[test]
fn bad_entries_are_named_by_index() {
    for (entry, error) in [
        ("kit/b.js", ComposeError::Repeated(1)),
        ("kit/notes.md", ComposeError::NotJs(1)),
        ("kit/c.js", ComposeError::Unknown(1)),
        ("other/b.js", ComposeError::Unknown(1)),
        ("b.js", ComposeError::Unknown(1)),
    ] {
        assert_eq!(compose(&["kit/b.js", entry]), Err(error));
        assert!(error.to_string().starts_with("include[1]: "));
    }
}

#[test]
fn at_most_sixteen_files_are_included() {
    let entries = Vec::from_iter((0..17).map(|index| format!("kit/{index}.js")));
    let entries = Vec::from_iter(entries.iter().map(String::as_str));
    assert_eq!(
        compose(&entries[..16]).unwrap().locate(17),
        Some(("code", 1))
    );
    assert_eq!(compose(&entries), Err(ComposeError::TooMany));
}
