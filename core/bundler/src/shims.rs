//! The globals that the build step supplies to code that uses them.

use std::collections::BTreeSet;

use oxc::allocator::Allocator;
use oxc::codegen::{Codegen, CodegenOptions};
use oxc::parser::Parser;
use oxc::span::SourceType;

const SHIMS: [(&str, &str); 4] = [
    ("console", include_str!("shims/console.js")),
    ("structuredClone", include_str!("shims/structured-clone.js")),
    ("TextEncoder", include_str!("shims/text-encoder.js")),
    ("TextDecoder", include_str!("shims/text-decoder.js")),
];

/// They count against the policy's size, so they are printed without white space.
pub fn for_globals(allocator: &Allocator, globals: &BTreeSet<String>) -> String {
    let printed = |code| {
        let parsed = Parser::new(allocator, code, SourceType::script()).parse();
        let codegen = Codegen::new().with_options(CodegenOptions::minify());
        codegen.build(&parsed.program).code + ";"
    };
    SHIMS
        .iter()
        .filter(|(name, _)| globals.contains(*name))
        .map(|(_, code)| printed(code))
        .collect()
}
