//! The committed header must be what cbindgen makes of this crate. `make header` rewrites it.

use std::path::Path;

#[test]
fn the_header_is_current() {
    let crate_dir = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(crate_dir.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src(crate_dir.join("src/lib.rs"))
        .generate();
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
