#!/usr/bin/env bash
# Builds the JS engine from this crate, quickjs.patch and the C files in additions/, with pinned tools.
# Usage: build.sh OUTPUT.wasm, or build.sh --lint. The Makefile builds the imager first.
set -euo pipefail
guest=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$guest/../.." && pwd)
source "$root/scripts/tools.sh"
need_wasm_clang
need_wasm_rust

vendor=$root/.tools/guest-vendor

# QuickJS's opcodes and classes as Rust constants, since its headers keep them private.
list_names() (
  cd "$vendor/rquickjs-sys/quickjs"
  module() { awk -v name="$1" -v type="$2" -v n="$3" 'BEGIN { print "pub mod " name " {" }
    { print "pub const " $1 ": " type " = " n++ ";" } END { print "}" }'; }
  sed -n 's/^DEF( *\([a-z_0-9]*\),.*/\U\1/p' quickjs-opcode.h | module op u8 0
  echo 'pub const OPCODES: &[Opcode] = &['
  sed -n 's/^DEF( *[a-z_0-9]*, *\([0-9]*\), *\([0-9]*\), *\([0-9]*\),.*/Opcode { size: \1, pops: \2, pushes: \3 },/p' quickjs-opcode.h
  echo '];'
  sed -n '/JS_CLASS_OBJECT = 1/,/JS_CLASS_INIT_COUNT/s/^ *JS_CLASS_\([A-Z_0-9]*\).*/\1/p' quickjs.c | module class u16 1
)

inputs=("$guest/quickjs.patch" "$guest"/additions/*.c "$guest/Cargo.lock")
if ! cmp -s <(cat "${inputs[@]}") "$vendor/.inputs"; then
  rm -rf "$vendor" "$root/target/guest"
  (cd "$guest" && cargo vendor --quiet --locked "$vendor" >/dev/null)
  patch --quiet -d "$vendor/rquickjs-sys" -p1 <"$guest/quickjs.patch"
  # Cargo checked the download against the lock file; now let it accept the patched file.
  sed -i 's|"quickjs/quickjs.c":"[0-9a-f]*",||' "$vendor/rquickjs-sys/.cargo-checksum.json"
  list_names >"$vendor/names.rs"
  cat "${inputs[@]}" >"$vendor/.inputs"
fi

guest_cargo() (
  cd "$guest"
  export QUICKJS_NAMES=$vendor/names.rs
  export CC_wasm32_unknown_unknown=clang-19 AR_wasm32_unknown_unknown=llvm-ar-19
  # C and Rust inline each other only if both allow SIMD. QuickJS's loops are short, and gain nothing from growing.
  export CFLAGS_wasm32_unknown_unknown="-mbulk-memory -mnontrapping-fptoint -msign-ext -msimd128 -flto \
    -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -I$guest"
  # The stack comes first, so that overflowing it traps instead of overwriting data.
  flags=(-Ctarget-feature=+simd128 -Clinker-plugin-lto -Clink-arg=--lto-O3
    -Clink-arg=--stack-first -Clink-arg=-zstack-size=2097152
    -Clink-arg=--export-table -Clink-arg=--export=__stack_pointer
    "--remap-path-prefix=$vendor=vendor" "--remap-path-prefix=$root=.")
  CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
    wasm_cargo "$1" --quiet --locked --release --target wasm32-unknown-unknown --target-dir "$root/target/guest" \
    --config 'source.crates-io.replace-with="patched"' --config "source.patched.directory='$vendor'" "${@:2}"
)

if [ "$1" = --lint ]; then
  guest_cargo clippy -- -D warnings
else
  guest_cargo build
  "$root/target/release/playerthree-imager" \
    "$root/target/guest/wasm32-unknown-unknown/release/playerthree_guest.wasm" "$1"
fi
