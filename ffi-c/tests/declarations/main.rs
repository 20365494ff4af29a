//! The committed declarations for C and C# must be what their generators make of this crate. `make header`
//! rewrites them.

mod c;
mod csharp;

use std::path::{Path, PathBuf};

/// The files of `src`, in the order in which the header lists their functions and constants.
const SOURCES: &[&str] = &[
    "abi/boundary.rs",
    "abi/sized.rs",
    "abi/error.rs",
    "sandbox/process.rs",
    "matches/snapshot.rs",
    "matches/saves.rs",
    "abi/value.rs",
    "abi/writer.rs",
    "matches/replays.rs",
    "game/schema.rs",
    "game/manifest.rs",
    "sandbox/policy.rs",
    "sandbox/build.rs",
    "game/interface.rs",
    "game/adapter.rs",
    "matches/events.rs",
    "matches/listeners.rs",
    "host/lobby.rs",
    "host/handle.rs",
    "matches/handle.rs",
    "matches/assignments.rs",
    "matches/endings.rs",
    "matches/seats.rs",
    "matches/seat_status.rs",
    "matches/tokens.rs",
    "host/library.rs",
    "host/mcp.rs",
    "host/headless.rs",
    "host/series.rs",
    "host/signals.rs",
];

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn expect_current(committed: &str, generated: &[u8]) {
    let path = in_crate("..").join(committed);
    if std::env::var_os("P3_WRITE_HEADER").is_some() {
        std::fs::write(&path, generated).unwrap();
    }
    assert!(
        std::fs::read(path).unwrap() == generated,
        "{committed} is stale: run `make header`"
    );
}

#[test]
fn every_source_is_listed() {
    let src = in_crate("src");
    let mut paths = vec![src.clone()];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let only_declares_modules = path.ends_with("lib.rs") || path.ends_with("mod.rs");
            assert!(
                only_declares_modules || SOURCES.iter().any(|source| src.join(source) == path),
                "add {} to SOURCES, or the header will lack what it exports",
                path.display()
            );
        }
    }
}
