//! The C header, by cbindgen.

use crate::{SOURCES, expect_current, in_crate};

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file(in_crate("cbindgen.toml")).unwrap();
    let mut builder = cbindgen::Builder::new().with_config(config);
    for source in SOURCES {
        builder = builder.with_src(in_crate("src").join(source));
    }
    let mut generated = Vec::new();
    builder.generate().unwrap().write(&mut generated);
    expect_current("include/playerthree.h", &generated);
}
