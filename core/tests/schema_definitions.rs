//! Schema definitions: their rules, their exports, their defaults and their `expected` text.

use std::time::{Duration, Instant};

use playerthree::schema::{Fault, Pattern, SCHEMA_DEPTH_MAX, Schema, Segment, builder_faults};
use serde_json::{Value, json};

const SAFE: i64 = (1 << 53) - 1;

fn schema(node: Value) -> Schema {
    Schema::from_json(&node).unwrap()
}

fn flag() -> Value {
    json!({"t": "bool"})
}

fn int(min: i64, max: i64) -> Value {
    json!({"t": "int", "min": min, "max": max})
}

fn obj(fields: Value) -> Value {
    json!({"t": "obj", "fields": fields})
}

fn opt(item: Value) -> Value {
    json!({"t": "opt", "item": item})
}

fn list(item: Value) -> Value {
    json!({"t": "list", "item": item, "max": 3})
}

fn one_of(values: Value) -> Value {
    json!({"t": "enum", "values": values})
}

fn union(variants: Value) -> Value {
    json!({"t": "union", "tag": "is", "variants": variants})
}

fn every_node() -> Value {
    json!({"t": "obj", "fields": {
        "side": {"t": "enum", "values": ["red", "blue"], "doc": "Whose."},
        "unit": opt(json!({"t": "id", "prefix": "u"})),
        "name": {"t": "str", "maxLength": 8, "pattern": "^[a-z]*$"},
        "hp": int(1, 9),
        "aim": {"t": "num", "min": -0.5, "max": 2, "doc": ""},
        "path": list(list(int(0, 63))),
        "grid": {"t": "ints", "maxItems": 4, "min": -1, "max": 1},
        "order": union(json!({"go": {"x": int(0, 7), "run": opt(flag())}, "hit": {"x": flag()}, "rest": {}})),
    }, "merge": "replace"})
}

#[test]
fn nodes_at_their_limits_pass() {
    for node in [
        one_of(json!(["a", "Z9_.<>", "a".repeat(48)])),
        json!({"t": "id", "prefix": "abcdefgh"}),
        json!({"t": "str", "maxLength": 0}),
        json!({"t": "str", "maxLength": 100_000, "doc": "😀".repeat(2000)}),
        int(-SAFE, SAFE),
        json!({"t": "int", "min": 1.0, "max": 1}),
        json!({"t": "num", "min": -1e308, "max": -1e308}),
        json!({"t": "bool", "doc": "d".repeat(4001), "x-editor": 1, "$schema": "node.json"}),
        json!({"t": "list", "item": flag(), "max": 0}),
        json!({"t": "ints", "maxItems": SAFE, "min": 0, "max": 0}),
        obj(json!({})),
        obj(json!({"_": flag(), "f".repeat(48): opt(flag())})),
        union(json!({"A<b>": {}})),
    ] {
        assert_eq!(Schema::from_json(&node).err(), None, "{node}");
    }
}

#[test]
fn each_broken_rule_is_one_fault() {
    for (node, start) in [
        (json!(null), "n: must be a schema node"),
        (json!({}), "n: t is required"),
        (json!({"t": 1}), "n: t must be a string"),
        (
            json!({"t": "integer"}),
            r#"n: t "integer" is not a node type; did you mean "int"?"#,
        ),
        (
            json!({"t": "int", "min": 0, "mx": 3}),
            r#"n: mx is not a known member; did you mean "max"?"#,
        ),
        (
            json!({"t": "bool", "title": ""}),
            r#"n: title is not a known member; the nearest valid name is "t""#,
        ),
        (
            json!({"t": "opt", "item": flag(), "doc": ""}),
            "n: doc is not a known member",
        ),
        (one_of(json!([])), "n: values must not be empty"),
        (one_of(json!("a")), "n: values must be an array"),
        (
            one_of(json!(["a", 1])),
            "n: values entry 1 must be a string",
        ),
        (
            one_of(json!(["a", "a"])),
            r#"n: values must not repeat "a""#,
        ),
        (one_of(json!(["_a"])), r#"n: values entry "_a" must match"#),
        (
            one_of(json!(["a\n"])),
            r#"n: values entry "a\n" must match"#,
        ),
        (one_of(json!(["a".repeat(49)])), "n: values entry"),
        (json!({"t": "id", "prefix": ""}), "n: prefix must match"),
        (json!({"t": "id", "prefix": "U"}), "n: prefix must match"),
        (
            json!({"t": "id", "prefix": "abcdefghi"}),
            "n: prefix must match",
        ),
        (
            json!({"t": "str", "maxLength": -1}),
            "n: maxLength must be an integer from 0 to 100000",
        ),
        (
            json!({"t": "str", "maxLength": 100_001}),
            "n: maxLength must be an integer",
        ),
        (
            json!({"t": "str", "maxLength": 1, "pattern": "a"}),
            "n: pattern must start with ^",
        ),
        (
            json!({"t": "str", "maxLength": 1, "pattern": null}),
            "n: pattern must be a string",
        ),
        (
            json!({"t": "str", "maxLength": 1, "doc": "😀".repeat(2000) + "."}),
            "n: doc must be 0 to 4000",
        ),
        (int(9, 3), "n: min 9 is above max 3"),
        (int(0, SAFE + 1), "n: max must be an integer"),
        (int(-SAFE - 1, 0), "n: min must be an integer"),
        (
            json!({"t": "int", "min": 0.5, "max": 1}),
            "n: min must be an integer",
        ),
        (
            json!({"t": "num", "min": 0.5, "max": 0}),
            "n: min 0.5 is above max 0",
        ),
        (
            json!({"t": "num", "min": "0", "max": 1}),
            "n: min must be a number",
        ),
        (json!({"t": "list", "max": 1}), "n: item is required"),
        (
            json!({"t": "list", "item": flag(), "max": -1}),
            "n: max must be an integer",
        ),
        (list(obj(json!({"hp": int(1, 0)}))), "n[].hp: min 1"),
        (list(opt(flag())), "n[]: must not be an opt node"),
        (opt(opt(flag())), "n: item must not be an opt node"),
        (
            json!({"t": "ints", "maxItems": -1, "min": 0, "max": 1}),
            "n: maxItems must be an integer",
        ),
        (
            json!({"t": "ints", "maxItems": 1, "min": 2, "max": 1}),
            "n: min 2 is above max 1",
        ),
        (
            json!({"t": "ints", "maxItems": 1, "min": 0, "max": 1, "doc": 1}),
            "n: doc must be a string",
        ),
        (obj(json!([])), "n: fields must be an object"),
        (obj(json!({"x-a": flag()})), "n.x-a: the name must match"),
        (obj(json!({"1a": flag()})), "n.1a: the name must match"),
        (obj(json!({"f".repeat(49): flag()})), "n.fff"),
        (
            json!({"t": "obj", "fields": {}, "merge": "deep"}),
            r#"n: merge must be "replace""#,
        ),
        (union(json!({})), "n: variants must not be empty"),
        (union(json!({"_a": {}})), "n<_a>: the name must match"),
        (union(json!({"a": 1})), "n<a>: must be an object"),
        (
            union(json!({"a": {"is": flag()}})),
            "n<a>.is: the name is reserved",
        ),
        (union(json!({"a": {"x": int(1, 0)}})), "n<a>.x: min 1"),
        (
            json!({"t": "union", "tag": "a.b", "variants": {"a": {}}}),
            "n: tag must match",
        ),
    ] {
        let faults = Schema::from_json(&obj(json!({"n": node}))).unwrap_err();
        assert!(
            faults.len() == 1 && faults.to_string().starts_with(start),
            "{start}\n{faults}"
        );
    }
    assert!(
        Schema::from_json(&opt(flag()))
            .unwrap_err()
            .to_string()
            .starts_with("must not be an opt node")
    );
}

#[test]
fn nesting_is_limited() {
    let nested = |levels| (1..levels).fold(flag(), |item, _| list(item));
    assert!(Schema::from_json(&nested(SCHEMA_DEPTH_MAX)).is_ok());
    let faults = Schema::from_json(&nested(SCHEMA_DEPTH_MAX + 1)).unwrap_err();
    assert_eq!(
        faults.to_string(),
        Fault::new("[]".repeat(40), "is nested more than 40 nodes deep").to_string()
    );
}

#[test]
fn builders_check_only_their_own_arguments() {
    let broken = || int(1, 0);
    for (node, count) in [
        (opt(broken()), 0),
        (one_of(json!([])), 0),
        (union(json!({})), 0),
        (list(opt(broken())), 0),
        (obj(json!({"a": broken(), "b": opt(broken())})), 0),
        (union(json!({"a": {"x": broken()}})), 0),
        (broken(), 1),
        (one_of(json!(["a", "a", "-"])), 2),
        (obj(json!({"a-b": flag()})), 1),
        (union(json!({"-": {"is": flag()}})), 2),
        (json!({"t": "list", "item": flag(), "max": 0.5}), 1),
    ] {
        assert_eq!(builder_faults(&node).len(), count, "{node}");
    }
}

#[test]
fn only_safe_patterns_compile() {
    let padded = |length: usize| format!("^{}$", "a".repeat(length - 2));
    let safe = r"^$ ^.$ ^a{0}b{100000}c*$ ^a?$ ^a+$ ^a{2,2}$ ^a{2,}$ ^[^^]$ ^[a-z\]\-(|$]+$ ^a-/,$
        ^\d\D\w\W\s\S\n\r\t$ ^\\\^\$\.\*\+\?\(\)\[\]\{\}\|\/$";
    for source in safe
        .split_whitespace()
        .chain([padded(256).as_str(), "^a b$"])
    {
        assert_eq!(
            Pattern::new(source).as_ref().map(Pattern::source),
            Ok(source)
        );
    }
    let refused = r"^ $ a$ ^a ^a\$ ^é$ ^(a)$ ^a|b$ ^^$ ^$$ ^]$ ^}$ ^*$ ^{1}$ ^\b$ ^\1$ ^\p{L}$ ^[]$ ^[^]$
        ^[a$ ^[[]$ ^[\b]$ ^a*b$ ^a?b$ ^a+b$ ^a{1,2}b$ ^a{1,}b$ ^a+?$ ^a{1}{1}$ ^a{1}+$ ^a{}$ ^a{,1}$ ^a{2,1}$
        ^a{100001}$ ^a{1,100001}$ ^a{99999999999}$ ^a{1$ ^\-$ ^[z-a]$ ^[\d-x]$";
    for source in refused
        .split_whitespace()
        .chain([padded(257).as_str(), "", "^\t$", "^\x7f$"])
    {
        assert!(Pattern::new(source).is_err(), "{source}");
    }
}

#[test]
fn patterns_match_whole_values_by_code_point() {
    for (source, text, matches) in [
        ("^a$", "a", true),
        ("^a$", "a\n", false),
        ("^a$", "\na", false),
        ("^.$", "😀", true),
        ("^..$", "😀", false),
        ("^.$", "\u{2028}", false),
        (r"^\s$", "\u{feff}", true),
        (r"^\d$", "٣", false),
        (r"^\w$", "é", false),
        ("^[^a]{2,3}$", "😀é", true),
    ] {
        let pattern = Pattern::new(source).unwrap();
        assert_eq!(pattern.matches(text), matches, "{source} {text:?}");
    }
}

#[test]
fn long_text_is_matched_quickly_on_a_small_stack() {
    let work = || {
        for source in [
            "^.*$",
            "^[^b]{100000}$",
            r"^\S{50000}[\w\W]+$",
            r"^\S{50000}[^\s]{1,100000}$",
            r"^\D{0}.+$",
        ] {
            let pattern = Pattern::new(source).unwrap();
            for unit in ["a", "😀"] {
                let text = unit.repeat(100_000);
                assert!(pattern.matches(&text), "{source}");
            }
        }
        // These fail only at the end, so that every way back is tried.
        let text = "a".repeat(99_999) + "\n";
        for source in ["^a*$", "^.{0,100000}$", r"^\w{50000}[a-z]+$", "^a{100000}$"] {
            let pattern = Pattern::new(source).unwrap();
            assert!(!pattern.matches(&text), "{source}");
        }
    };
    let start = Instant::now();
    std::thread::Builder::new()
        .stack_size(128 * 1024)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
    // Quadratic time would be billions of steps for each text.
    assert!(
        start.elapsed() < Duration::from_secs(5),
        "{:?}",
        start.elapsed()
    );
}

#[test]
fn a_node_is_written_as_it_was_read() {
    assert_eq!(
        schema(every_node()).to_json().to_string(),
        every_node().to_string()
    );
}

#[test]
fn json_schema_is_closed_and_ordered() {
    let integer = |min: i64, max: i64| json!({"type": "integer", "minimum": min, "maximum": max});
    let array = |items: Value| json!({"type": "array", "items": items, "maxItems": 3});
    let closed = |properties: Value, required: &[&str]| json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let boolean = json!({"type": "boolean"});
    let properties = json!({
        "side": {"type": "string", "enum": ["red", "blue"], "description": "Whose."},
        "unit": {"type": "string", "pattern": "^u_[0-9]{1,9}$"},
        "name": {"type": "string", "maxLength": 8, "pattern": r"^[a-z]*$(?![\s\S])"},
        "hp": integer(1, 9),
        "aim": {"type": "number", "minimum": -0.5, "maximum": 2},
        "path": array(array(integer(0, 63))),
        "grid": {"type": "array", "maxItems": 4, "items": integer(-1, 1)},
        "order": {"oneOf": [
            closed(json!({"is": {"const": "go"}, "x": integer(0, 7), "run": boolean}), &["is", "x"]),
            closed(json!({"is": {"const": "hit"}, "x": boolean}), &["is", "x"]),
            closed(json!({"is": {"const": "rest"}}), &["is"]),
        ]},
    });
    let mut wanted = closed(
        properties,
        &["side", "name", "hp", "aim", "path", "grid", "order"],
    );
    wanted["x-playerthree-merge"] = json!("replace");
    assert_eq!(
        schema(every_node()).to_json_schema().to_string(),
        wanted.to_string()
    );
    assert_eq!(
        schema(obj(json!({}))).to_json_schema(),
        closed(json!({}), &[])
    );
}

#[test]
fn defaults_are_the_plainest_values() {
    let wanted = json!({
        "side": "red", "name": "", "hp": 1, "aim": 0, "path": [], "grid": [], "order": {"is": "go", "x": 0},
    });
    assert_eq!(schema(every_node()).default_value(), Ok(wanted));
    assert_eq!(schema(flag()).default_value(), Ok(json!(false)));
    assert_eq!(
        schema(json!({"t": "num", "min": -2.5, "max": -1})).default_value(),
        Ok(json!(-2.5))
    );
    for field in [
        json!({"t": "id", "prefix": "u"}),
        json!({"t": "str", "maxLength": 1, "pattern": "^a$"}),
    ] {
        let node = obj(json!({"order": union(json!({"go": {"to": field}}))}));
        assert_eq!(
            schema(node).default_value().unwrap_err().path,
            "order<go>.to"
        );
    }
}

#[test]
fn expected_text_names_the_place_and_its_type() {
    let schema = schema(every_node());
    for (path, wanted) in [
        ("", "O: { side; unit?; name; hp; aim; path; grid; order }"),
        ("?", "O: { side; unit?; name; hp; aim; path; grid; order }"),
        ("side", r#"O["side"]: "red" | "blue""#),
        ("unit", r#"O["unit"]: `u_${number}`"#),
        (
            "name",
            r#"O["name"]: string (at most 8 code points, pattern ^[a-z]*$)"#,
        ),
        ("hp", r#"O["hp"]: number (integer 1..9)"#),
        ("aim", r#"O["aim"]: number (-0.5..2)"#),
        (
            "path",
            r#"O["path"]: number[][] (at most 3 items, each at most 3 items, each integer 0..63)"#,
        ),
        (
            "path 2 0",
            r#"O["path"][number][number]: number (integer 0..63)"#,
        ),
        (
            "grid",
            r#"O["grid"]: number[] (at most 4 integers, each -1..1)"#,
        ),
        ("grid 1", r#"O["grid"][number]: number (integer -1..1)"#),
        (
            "order ?",
            r#"O["order"]: { is: "go"; x; run? } | { is: "hit"; x } | { is: "rest" }"#,
        ),
        ("order is", r#"O["order"]["is"]: "go" | "hit" | "rest""#),
        ("order run", r#"O["order"]["run"]: boolean"#),
        (
            "order x",
            r#"O["order"]["x"]: number (integer 0..7) | boolean"#,
        ),
    ] {
        let segment = |word: &str| {
            word.parse()
                .map_or(Segment::Field(word.to_owned()), Segment::Index)
        };
        assert_eq!(
            schema.expected("O", &Vec::from_iter(path.split_whitespace().map(segment))),
            wanted
        );
    }
}

#[test]
fn expected_text_is_cut_to_512_characters() {
    let text = |node: Value, root: &str| schema(node).expected(root, &[]);
    assert_eq!(text(obj(json!({})), "O"), "O: Record<string, never>");
    assert_eq!(
        text(list(one_of(json!(["a", "b"]))), "O"),
        r#"O: ("a" | "b")[] (at most 3 items)"#
    );

    let values = |count: usize| one_of((0..count).map(|index| format!("v{index:04}")).collect());
    let whole = text(values(51), "Abc");
    assert!(
        whole.len() == 512 && whole.ends_with(r#""v0050""#),
        "{whole}"
    );
    assert!(text(values(51), "Abcd").ends_with(r#""v0049" | …"#));
    let in_list = text(list(values(99)), "O");
    assert!(
        in_list.chars().count() <= 512 && in_list.ends_with(" | …)[] (at most 3 items)"),
        "{in_list}"
    );
    let wide = text(
        obj((0..200)
            .map(|index| (format!("f{index}"), flag()))
            .collect()),
        "O",
    );
    assert!(wide.chars().count() == 512 && wide.ends_with('…'), "{wide}");
}
