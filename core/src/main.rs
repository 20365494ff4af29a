//! The `playerthree` command.

fn main() -> std::process::ExitCode {
    playerthree::cli::run(std::env::args_os().skip(1)).into()
}
