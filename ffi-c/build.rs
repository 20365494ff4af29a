//! Names the shared library by its ABI version, which changes whenever a program would need rebuilding.

const ABI_VERSION: u32 = 0;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("windows") => {}
        Ok("macos") => println!(
            "cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libplayerthree.{ABI_VERSION}.dylib"
        ),
        _ => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libplayerthree.so.{ABI_VERSION}"),
    }
}
