//! Assembles WebAssembly text from standard input to standard output, for the tests in Node.

use std::io::{Write, read_to_string, stdin, stdout};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(stdout().write_all(&wat::parse_str(read_to_string(stdin())?)?)?)
}
