#!/usr/bin/env bash
# Builds the whole library and the command for another platform, into target/cross/PLATFORM.
# Usage: build.sh windows|arm64
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/scripts/tools.sh"
cd "$root"
out=target/cross/${1:?usage: build.sh windows|arm64}

# The standard library is built from its source, since conda-forge has none for these targets. Wasmtime is built
# for both machines here, so the build script's copy is left unoptimised.
build() {
  RUSTC_BOOTSTRAP=1 PATH=$cross_rust/bin:$PATH cargo build --release --locked -Zbuild-std=std,panic_unwind \
    --config profile.release.build-override.opt-level=0 --target-dir target/cross \
    -p playerthree -p playerthree-c --target "$@"
  built=target/cross/$1/release
  rm -rf "$out"
  mkdir -p "$out"
}

need_cross_rust
case $1 in
  windows)
    need_mingw_and_wine
    # ffi-c/cmake/rust.cmake gives the reason for this flag.
    CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS=--cfg=windows_raw_dylib build x86_64-pc-windows-gnu
    cp "$built"/{playerthree.dll,playerthree.exe,libplayerthree.a,libplayerthree.dll.a} "$out"
    x86_64-w64-mingw32-windres -I examples/c examples/c/windows.rc "$out/manifest.o"
    x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -shared tests/platforms/wine/bcryptprimitives.c -o "$out/bcryptprimitives.dll"
    ;;
  arm64)
    need_arm64_gcc_and_qemu
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
      build aarch64-unknown-linux-gnu --features playerthree-c/cross-aarch64
    cp "$built"/{libplayerthree.so,playerthree} "$out"
    ln -s libplayerthree.so "$out/libplayerthree.so.0"
    LD=aarch64-linux-gnu-ld OBJCOPY=aarch64-linux-gnu-objcopy AR=aarch64-linux-gnu-ar \
      scripts/localise.sh "$built/libplayerthree.a" "$out/libplayerthree.a"
    ;;
  *)
    echo "usage: build.sh windows|arm64" >&2
    exit 2
    ;;
esac
