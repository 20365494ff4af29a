#!/usr/bin/env bash
# Builds the JS build step from this crate, with a pinned Rust.
# Usage: build.sh OUTPUT.wasm, or build.sh --lint.
set -euo pipefail
crate=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$crate/../.." && pwd)
source "$root/scripts/tools.sh"
need_wasm_rust

bundler_cargo() (
  cd "$crate"
  # The stack comes first, so that overflowing it traps instead of overwriting data.
  flags=(-Clink-arg=--stack-first -Clink-arg=-zstack-size=4194304
    "--remap-path-prefix=$(echo "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*)=crates" "--remap-path-prefix=$root=.")
  CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
    wasm_cargo "$1" --quiet --locked --release --target wasm32-unknown-unknown --target-dir "$root/target/bundler" "${@:2}"
)

if [ "$1" = --lint ]; then
  bundler_cargo clippy -- -D warnings
else
  bundler_cargo build
  install -m 644 "$root/target/bundler/wasm32-unknown-unknown/release/playerthree_bundler.wasm" "$1"
fi
