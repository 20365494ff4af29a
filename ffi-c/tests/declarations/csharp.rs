//! The C# declarations, by csbindgen. It drops an array's length that has a name, and a negative constant.

use std::fs;
use std::path::Path;

use crate::{SOURCES, expect_current, in_crate};

struct Constant<'a> {
    name: &'a str,
    rust_type: &'a str,
    value: &'a str,
}

fn constants(source: &str) -> impl Iterator<Item = Constant<'_>> {
    source.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("pub const ")?.split_once(": ")?;
        let (rust_type, value) = rest.strip_suffix(';')?.split_once(" = ")?;
        Some(Constant {
            name,
            rust_type,
            value,
        })
    })
}

fn with_literal_lengths(source: &str) -> String {
    constants(source).fold(source.to_owned(), |text, Constant { name, value, .. }| {
        text.replace(&format!("; {name}]"), &format!("; {value}]"))
    })
}

fn negative_constants(source: &str) -> String {
    let declare = |constant: Constant<'_>| {
        let csharp_type = match constant.rust_type {
            "i32" => "int",
            "i64" => "long",
            other => panic!("add the C# type for {other}"),
        };
        let Constant { name, value, .. } = constant;
        format!("        public const {csharp_type} {name} = {value};\n")
    };
    constants(source)
        .filter(|constant| constant.value.starts_with('-'))
        .map(declare)
        .collect()
}

#[test]
fn the_csharp_declarations_are_current() {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("csharp");
    fs::create_dir_all(&scratch).unwrap();
    let mut builder = csbindgen::Builder::new();
    let mut negatives = String::new();
    for name in SOURCES {
        let source = fs::read_to_string(in_crate("src").join(name)).unwrap();
        let copy = scratch.join(name.replace('/', "-"));
        fs::write(&copy, with_literal_lengths(&source)).unwrap();
        builder = builder.input_extern_file(copy);
        negatives += &negative_constants(&source);
    }
    let output = scratch.join("Native.g.cs");
    builder
        .csharp_dll_name("playerthree")
        .csharp_namespace("PlayerThree.Native")
        .csharp_class_name("Api")
        .csharp_class_accessibility("public")
        .csharp_use_function_pointer(false)
        .csharp_generate_const_filter(|name| name.starts_with("P3_"))
        .csharp_file_header("// Generated from ffi-c by `make header`.")
        .csharp_file_footer(format!(
            "namespace PlayerThree.Native\n{{\n    public static partial class Api\n    {{\n{negatives}    }}\n}}"
        ))
        .generate_csharp_file(&output)
        .unwrap();
    expect_current(
        "examples/csharp/PlayerThree/Native.g.cs",
        &fs::read(output).unwrap(),
    );
}
