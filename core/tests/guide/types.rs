//! The declarations for policy authors.

use playerthree::guide::policy_types;
use serde_json::json;

use crate::games::*;

#[test]
fn shapes_have_their_docs_and_bounds() {
    let types = policy_types(&parse(&example()));
    for part in [
        "    id: `u_${number}`;\n",
        "    /** Where it is walking. */\n    goal?: {\n      x: number; // integer 0..23\n",
        "  }[]; // at most 3 items\n",
        "  walls: number[]; // at most 288 integers, each 0..1\n",
        "type MoveIntent = {\n  kind: \"move\";\n",
        "type Intent = MoveIntent | TagIntent;",
    ] {
        assert!(types.contains(part), "{part} in {types}");
    }
}

#[test]
fn roles_list_what_they_may_send() {
    let mut game = drill();
    game["intents"]["hold"]["roles"] = json!(["captain"]);
    let types = policy_types(&parse(&game));
    assert!(
        types.contains("  \"captain\": HoldIntent | MoveIntent;\n  \"scout\": never;\n"),
        "{types}"
    );
    assert!(policy_types(&parse(&minimal())).contains("type MatchData = null;"));
}

#[test]
fn a_doc_cannot_leave_its_comment() {
    let mut game = minimal();
    game["observation"]["doc"] = "a */ b\n/ c **/\n@ts-expect-error".into();
    let types = policy_types(&parse(&game));
    assert!(
        types.contains(
            "/** a *\\/ b\n * / c **\\/\n * \\@ts-expect-error */\ntype Observation = boolean;"
        ),
        "{types}"
    );
}
