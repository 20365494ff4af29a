//! The `playerthree` command, for npm's binary.

use napi_derive::napi;

/// Runs the command, and returns its exit code.
#[napi(catch_unwind)]
pub fn run_command(args: Vec<String>) -> u8 {
    playerthree::cli::run(args.into_iter().map(Into::into))
}
