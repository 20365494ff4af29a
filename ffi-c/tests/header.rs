//! The committed header must be what cbindgen makes of this crate. `make header` rewrites it.

use std::path::Path;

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

#[test]
fn every_source_is_listed() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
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

#[test]
fn the_header_is_current() {
    let crate_dir = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(crate_dir.join("cbindgen.toml")).unwrap();
    let mut builder = cbindgen::Builder::new().with_config(config);
    for source in SOURCES {
        builder = builder.with_src(crate_dir.join("src").join(source));
    }
    let bindings = builder.generate();
    let mut generated = Vec::new();
    bindings.unwrap().write(&mut generated);

    let header = crate_dir.join("../include/playerthree.h");
    if std::env::var_os("P3_WRITE_HEADER").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    assert!(
        std::fs::read(header).unwrap() == generated,
        "include/playerthree.h is stale: run `make header`"
    );
}
