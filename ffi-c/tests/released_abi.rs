//! Today's header must keep all that a released header declares. `src/abi/sized.rs` has the rules.
//!
//! Declarations are compared as text, so the check also sees changes that keep every size and
//! offset, such as two swapped callbacks or another parameter type.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Only the library makes these, and it passes each alone by pointer, so they can grow.
const CALLBACK_ARGUMENTS: [&str; 4] = ["p3_setup", "p3_observe", "p3_intent", "p3_event"];

/// Besides pointers, the types that leave no padding at the end of a struct.
const WIDE_TYPES: [&str; 7] = [
    "uint64_t",
    "int64_t",
    "size_t",
    "double",
    "struct p3_str",
    "p3_store_call",
    "p3_event_listener",
];

#[derive(Default)]
struct Header {
    /// The members of each struct, in order.
    structs: BTreeMap<String, Vec<String>>,
    /// The constants, functions and other types.
    declarations: Vec<String>,
}

impl Header {
    /// Understands only what cbindgen writes.
    fn parse(text: &str) -> Self {
        let mut header = Self::default();
        let mut open_struct: Option<String> = None;
        let mut statement = String::new();
        for line in text.lines().map(str::trim) {
            if line.starts_with("#define P3_") {
                header.declarations.push(line.to_owned());
            } else if line.starts_with(['#', '/']) || line.starts_with("extern \"C\"") {
                continue;
            } else if line.starts_with('}') {
                open_struct = None;
            } else if let Some(start) = line.strip_suffix(" {") {
                open_struct = Some(start.trim_start_matches("typedef struct ").to_owned());
            } else {
                statement.push(' ');
                statement.push_str(line);
            }
            if statement.ends_with(';') {
                let list = match &open_struct {
                    Some(name) => header.structs.entry(name.clone()).or_default(),
                    None => &mut header.declarations,
                };
                list.push(without_parameter_names(statement.trim()));
                statement.clear();
            }
        }
        header
    }
}

/// A parameter may be renamed, since no compiled program depends on its name.
fn without_parameter_names(statement: &str) -> String {
    let Some((start, parameters)) = statement.rsplit_once('(') else {
        return statement.to_owned();
    };
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let types: Vec<&str> = parameters
        .trim_end_matches(");")
        .split(',')
        .map(|parameter| parameter.trim_end_matches(is_name).trim())
        .collect();
    format!("{start}({});", types.join(", "))
}

fn is_wide(member: &str) -> bool {
    let has_type = |name: &&str| member.starts_with(&format!("{name} "));
    member.contains('*') || WIDE_TYPES.iter().any(has_type)
}

/// Describes each change that would break a program compiled against `released`.
fn breaking_changes(released: &str, current: &str) -> Vec<String> {
    let released = Header::parse(released);
    let current = Header::parse(current);
    let mut changes = Vec::new();
    for declaration in &released.declarations {
        if !current.declarations.contains(declaration) {
            changes.push(format!("`{declaration}` was changed or removed"));
        }
    }
    for (name, members) in &released.structs {
        let current_members = current.structs.get(name);
        let Some(added) = current_members.and_then(|all| all.strip_prefix(&members[..])) else {
            changes.push(format!("{name} no longer starts with its released members"));
            continue;
        };
        let has_size = members[0] == "uint32_t struct_size;";
        let can_grow = has_size || CALLBACK_ARGUMENTS.contains(&name.as_str());
        for member in added {
            if !can_grow {
                changes.push(format!("{name} is fixed, but gained `{member}`"));
            } else if has_size && !is_wide(member) {
                changes.push(format!(
                    "{name} gained `{member}`, which is not 8 bytes wide"
                ));
            }
        }
    }
    changes
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn header_in(root: &Path) -> String {
    std::fs::read_to_string(root.join("include/playerthree.h")).unwrap()
}

/// What the check says of the first release's header, with `from` replaced by `to`.
fn changes_after(from: &str, to: &str) -> String {
    let released = header_in(&repository().join("tests/c/released/0.1.0"));
    assert!(released.contains(from), "the header has no `{from}`");
    breaking_changes(&released, &released.replace(from, to)).join("\n")
}

#[test]
fn the_header_keeps_every_released_declaration() {
    let current = header_in(&repository());
    let mut checked = 0;
    for entry in std::fs::read_dir(repository().join("tests/c/released")).unwrap() {
        let release = entry.unwrap().path();
        if release.is_dir() {
            let changes = breaking_changes(&header_in(&release), &current);
            assert!(
                changes.is_empty(),
                "this breaks programs compiled against {}; see ffi-c/src/abi/sized.rs:\n{}",
                release.display(),
                changes.join("\n")
            );
            checked += 1;
        }
    }
    assert!(checked > 0, "no released header was found");
}

#[test]
fn breaking_changes_are_reported() {
    let cases = [
        ("} p3_listeners;", "void *more;\n}", "p3_listeners is fixed"),
        ("} p3_seating;", "uint64_t more;\n}", "p3_seating is fixed"),
        (
            "} p3_match_info;",
            "bool more;\n}",
            "p3_match_info is fixed",
        ),
        ("} p3_config;", "bool more;\n}", "not 8 bytes wide"),
        ("uint16_t port;", "uint32_t port;", "p3_mcp_desc no longer"),
        (
            "bool has_seed;",
            "bool has_seed;\nbool more;",
            "p3_match_desc no longer",
        ),
        ("bool snapshot,", "int32_t snapshot,", "p3_game no longer"),
        ("#define P3_DRAW 2", "#define P3_DRAW 4", "P3_DRAW"),
        ("int32_t p3_outcome;", "int64_t p3_outcome;", "p3_outcome"),
        (
            "uint32_t timeout_ms)",
            "uint64_t timeout_ms)",
            "p3_host_wait",
        ),
        ("P3_API void p3_shutdown(void);", "", "p3_shutdown"),
    ];
    for (from, to, expected) in cases {
        let changes = changes_after(from, to);
        assert!(changes.contains(expected), "`{to}` gave: {changes}");
    }
}

#[test]
fn compatible_changes_are_accepted() {
    let cases = [
        ("} p3_config;", "uint64_t more;\n}"),
        ("} p3_game;", "void (*more)(void *state);\n}"),
        ("} p3_intent;", "bool more;\n}"),
        ("uint32_t timeout_ms)", "uint32_t milliseconds)"),
        ("#define P3_DRAW 2", "#define P3_DRAW 2\n#define P3_MORE 9"),
    ];
    for (from, to) in cases {
        assert_eq!(changes_after(from, to), "");
    }
}
