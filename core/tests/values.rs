//! Writing, printing, checking and merging values.

use playerthree::data::{DataError, MAX_BYTES, Tape, Writer};
use playerthree::host::merge_match_options;
use playerthree::schema::Schema;
use serde_json::{Value, json};

fn tape(json: &str) -> Tape {
    Tape::parse(json).unwrap()
}

fn verdict(schema: &Value, value: &str) -> String {
    let checked = Schema::from_json(schema).unwrap().check(tape(value).root());
    checked.map_or_else(|violation| violation.to_string(), |()| "ok".into())
}

#[test]
fn each_node_gives_its_codes_in_order() {
    let many: Vec<String> = (0..40).map(|number| format!("v{number}")).collect();
    let nodes: [(Value, &[(&str, &str)]); 10] = [
        (
            json!({"t": "enum", "values": ["a", "bb"]}),
            &[(r#""bb""#, "ok"), (r#""b""#, "enum"), ("1", "type")],
        ),
        (
            json!({"t": "enum", "values": many}),
            &[(r#""v39""#, "ok"), (r#""v40""#, "enum")],
        ),
        (
            json!({"t": "id", "prefix": "e"}),
            &[
                (r#""e_0""#, "ok"),
                (r#""e_123456789""#, "ok"),
                (r#""e_1234567890""#, "pattern"),
                (r#""e_""#, "pattern"),
                (r#""f_1""#, "pattern"),
                (r#""e_1\n""#, "pattern"),
                (r#""e_١""#, "pattern"),
                ("1", "type"),
            ],
        ),
        (
            json!({"t": "str", "maxLength": 2}),
            &[
                (r#""🚀🚀""#, "ok"),
                (r#""\ud83d\ud83d""#, "ok"),
                (r#""a\ud83db""#, "too_long"),
                ("null", "type"),
            ],
        ),
        (
            json!({"t": "str", "maxLength": 3, "pattern": r"^\Wa+$"}),
            &[
                (r#""\udc00a""#, "ok"),
                (r#""-a\n""#, "pattern"),
                (r#""bbbb""#, "too_long"),
            ],
        ),
        (
            json!({"t": "int", "min": -1, "max": 9_007_199_254_740_991u64}),
            &[
                ("1.0", "ok"),
                ("-0", "ok"),
                ("9007199254740991", "ok"),
                ("9007199254740992", "range"),
                ("1e300", "range"),
                ("-2", "range"),
                ("-2.5", "not_integer"),
                ("5e-324", "not_integer"),
                ("1e999", "type"),
                (r#""1""#, "type"),
            ],
        ),
        (
            json!({"t": "num", "min": 0, "max": 0.5}),
            &[("0.5", "ok"), ("0.51", "range"), ("-1e999", "type")],
        ),
        (json!({"t": "bool"}), &[("false", "ok"), ("0", "type")]),
        (
            json!({"t": "list", "item": {"t": "bool"}, "max": 1}),
            &[("[]", "ok"), ("[1,2]", "too_long"), ("{}", "type")],
        ),
        (
            json!({"t": "ints", "maxItems": 1, "min": 0, "max": 1}),
            &[("[1]", "ok"), ("[9,9]", "too_long"), ("1", "type")],
        ),
    ];
    for (schema, cases) in nodes {
        for (value, code) in cases {
            assert_eq!(
                verdict(&schema, value).trim_end_matches(" at the root"),
                *code,
                "{value} as {schema}"
            );
        }
    }
}

#[test]
fn the_first_failure_follows_the_schema_not_the_text() {
    let digit = json!({"t": "int", "min": 0, "max": 9});
    let order = json!({"t": "union", "tag": "is", "variants": {"go": {"x": digit}, "stay": {"x": {"t": "bool"}}}});
    let schema = json!({"t": "obj", "fields": {
        "a": digit,
        "b": {"t": "opt", "item": {"t": "ints", "maxItems": 3, "min": 0, "max": 9}},
        "c": {"t": "list", "item": order, "max": 3},
    }});
    for (value, expected) in [
        (r#"{"c":[],"a":1}"#, "ok"),
        (r#"{"a":"secret","a":1,"c":[]}"#, "ok"),
        (r#"{"a":"x","secret":1}"#, "unknown_field at ?"),
        (r#"{"c":1,"b":1}"#, "missing_field at a"),
        (r#"{"c":1,"a":10}"#, "range at a"),
        (r#"{"a":1,"b":null,"c":[]}"#, "type at b"),
        (r#"{"a":1,"b":[1,0.5,"x"]}"#, "not_integer at b[1]"),
        (r#"{"a":1,"b":["x"]}"#, "type at b[0]"),
        (
            r#"{"a":1,"c":[{"x":1,"is":"go"},{"x":true,"is":"stay"}]}"#,
            "ok",
        ),
        (
            r#"{"a":1,"c":[{"x":1,"is":"go"},{"x":1,"is":"stay"}]}"#,
            "type at c[1].x",
        ),
        (r#"{"a":1,"c":[{"x":1}]}"#, "tag at c[0].is"),
        (r#"{"a":1,"c":[{"is":"secret","y":1}]}"#, "tag at c[0].is"),
        (
            r#"{"a":1,"c":[{"is":"go","y":1}]}"#,
            "unknown_field at c[0].?",
        ),
        (r#"{"a":1,"c":[[]]}"#, "type at c[0]"),
    ] {
        assert_eq!(verdict(&schema, value), expected, "{value}");
    }
}

#[test]
fn an_overwritten_member_is_not_passed_on() {
    assert_eq!(
        tape(r#"{"a":"secret","2":0,"a":1}"#).root().to_json(),
        r#"{"2":0,"a":1}"#
    );
}

#[test]
fn canonical_json_sorts_by_utf16_and_prints_as_javascript() {
    let value = tape(
        r#"{"\uff5e":1E21,"🚀":[-0,1e999,1e-7,0.10],"9":"\u0001\ud83d/","10":{"b":1,"a":null}}"#,
    );
    let expected =
        r#"{"10":{"a":null,"b":1},"9":"\u0001\ud83d/","🚀":[0,null,1e-7,0.1],"～":1e+21}"#;
    assert_eq!(value.root().to_canonical_json(), expected);
}

#[test]
fn bad_text_is_located_and_not_quoted() {
    let fault = |json: &[u8]| Tape::parse(json).unwrap_err().to_string();
    assert_eq!(
        fault("\u{feff}{\r\n\"é\": secret}".as_bytes()),
        "not JSON: expected a value at line 2, column 6"
    );
    assert_eq!(fault(b"[\"\xe9\"]"), "not UTF-8 at byte 2");
    assert_eq!(fault(&[b'['; 1 << 20]), "nested deeper than 128 levels");
    assert_eq!(fault(&vec![0; MAX_BYTES + 1]), "larger than 256 MiB");
}

#[test]
fn a_misused_writer_names_the_first_mistake_and_recovers() {
    let mut writer = Writer::new();
    for (calls, reason) in [
        ("", "no value was written"),
        ("11", "more than one value was written"),
        ("[1", "an array or object was left open"),
        ("1.", "an end was written with no array or object open"),
        ("[k.", "a key was written outside an object"),
        ("{k.", r#"the key "hp" has no value"#),
        ("{kk1.", r#"the key "hp" has no value"#),
        ("{1.", "the first value of an object has no key"),
        ("{k11.", r#"the value after the member "hp" has no key"#),
    ] {
        for call in calls.chars() {
            match call {
                '1' => writer.int(1),
                '[' => writer.begin_array(),
                '{' => writer.begin_object(),
                'k' => writer.key("hp"),
                _ => writer.end(),
            }
        }
        assert_eq!(
            writer.take().unwrap_err(),
            DataError::Misuse(reason.into()),
            "{calls}"
        );
    }
    writer.number(f64::NAN);
    assert_eq!(writer.finish().unwrap().root().to_json(), "null");
}

#[test]
fn options_merge_by_the_schema() {
    let opt = |item: Value| json!({"t": "opt", "item": item});
    let pair = json!({"x": opt(json!({"t": "bool"})), "y": opt(json!({"t": "bool"}))});
    let whole = json!({"t": "obj", "fields": pair, "merge": "replace"});
    let schema = json!({"t": "obj", "fields": {
        "deep": opt(json!({"t": "obj", "fields": pair})),
        "whole": opt(whole.clone()),
        "list": opt(json!({"t": "ints", "maxItems": 3, "min": 0, "max": 9})),
        "mode": opt(json!({"t": "union", "tag": "is", "variants": {"a": {"in": opt(whole), "n": opt(json!({"t": "bool"}))}, "b": {}}})),
    }});
    let schema = Schema::from_json(&schema).unwrap();
    let merge = |schema: Option<&Schema>, defaults: Option<&str>, overrides: Option<&str>| {
        match merge_match_options(
            schema,
            defaults.map(tape).as_ref(),
            overrides.map(tape).as_ref(),
        ) {
            Ok(merged) => merged.map_or("none".into(), |merged| merged.root().to_json()),
            Err(error) => format!("{} {}", error.invalid.is_some(), error),
        }
    };
    for (defaults, overrides, expected) in [
        (
            r#"{"deep":{"x":true},"list":[1,2]}"#,
            r#"{"list":[3],"deep":{"y":true}}"#,
            r#"{"deep":{"x":true,"y":true},"list":[3]}"#,
        ),
        (
            r#"{"whole":{"x":true},"list":[]}"#,
            r#"{"whole":{"y":true}}"#,
            r#"{"whole":{"y":true},"list":[]}"#,
        ),
        (
            r#"{"mode":{"is":"a","n":true,"in":{"x":true}}}"#,
            r#"{"mode":{"is":"a","in":{}}}"#,
            r#"{"mode":{"is":"a","n":true,"in":{}}}"#,
        ),
        (
            r#"{"mode":{"is":"a","n":true}}"#,
            r#"{"mode":{"is":"b"}}"#,
            "false invalid: the merged options: unknown_field at mode.n",
        ),
        (
            r#"{"list":[10]}"#,
            r#"{"list":[]}"#,
            r#"true invalid: range at list[0]: found 10; expected MatchOptions["list"][number]: number (integer 0..9)"#,
        ),
    ] {
        assert_eq!(
            merge(Some(&schema), Some(defaults), Some(overrides)),
            expected
        );
    }
    assert_eq!(merge(Some(&schema), None, None), "none");
    assert_eq!(merge(Some(&schema), Some("{}"), None), "{}");
    assert_eq!(
        merge(None, None, Some("{}")),
        "true invalid: unknown_field at ?; expected MatchOptions: never"
    );
}

#[test]
fn numbers_are_spelled_as_a_full_search_would_spell_them() {
    let near = |power: i64| (power - 1100..power + 1100).map(|whole| whole as f64);
    let wholes = (0..12)
        .flat_map(|exponent| near(10i64.pow(exponent)))
        .chain((0..100_000_000).step_by(9973).map(f64::from));
    for number in
        wholes.flat_map(|whole| [whole, -whole, whole / 1000.0, whole / -100.0, whole / 1e4])
    {
        let mut writer = Writer::new();
        writer.number(number);
        assert_eq!(
            writer.finish().unwrap().root().to_canonical_json(),
            ryu_js::Buffer::new().format(number)
        );
    }
}

#[test]
fn keys_and_strings_of_any_length_are_escaped_wherever_they_need_it() {
    for (len, special) in
        (1..40).flat_map(|len| ["a", "é", "\"", "\\", "\n", "\u{1}"].map(|special| (len, special)))
    {
        let texts =
            (0..len).map(|at| ["x".repeat(at), special.into(), "y".repeat(len - at - 1)].concat());
        let objects: Vec<_> = texts
            .flat_map(|text| [json!({ "first": 1, &text: text }), json!({ &text: [] })])
            .collect();
        let text = json!([objects, objects, {}]).to_string();
        assert_eq!(tape(&text).root().to_json(), text);
    }
}

#[test]
fn an_overlay_puts_its_own_members_last_however_many_they_are() {
    let object = |runs: &[(std::ops::Range<u32>, u32)]| {
        let mut members = Vec::new();
        for (keys, value) in runs {
            members.extend(keys.clone().map(|key| format!(r#""k{key}":{value}"#)));
        }
        format!("{{{}}}", members.join(","))
    };
    for count in [1, 16, 17, 100_000] {
        let under = Tape::parse(object(&[(0..2 * count, 1)])).unwrap();
        let over = Tape::parse(object(&[(0..count, 2)])).unwrap();
        let merged = Tape::overlay(under.root(), over.root());
        let expected = object(&[(count..2 * count, 1), (0..count, 2)]);
        assert!(merged.root().to_json() == expected, "with {count} members");
    }
}
