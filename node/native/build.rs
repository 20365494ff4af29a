//! Sets the linker flags that a Node addon needs, and tells `#[napi]` where to describe its types.

fn main() {
    napi_build::setup();
    // `scripts/generate.mjs` makes the TypeScript declarations from what is written there.
    let out_dir = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    println!("cargo::rustc-env=NAPI_TYPE_DEF_TMP_FOLDER={out_dir}");
}
