#!/usr/bin/env bash
# Builds the JS build step from this crate, with a pinned Rust.
# Usage: build.sh OUTPUT.wasm, or build.sh --lint.
set -euo pipefail
crate=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$crate/../.." && pwd)
source "$root/scripts/tools.sh"
need_wasm_rust

# Panic messages hold the paths of sources. Cargo's own folder for them differs by machine, so this one is used.
vendor=$root/.tools/bundler-vendor
if ! cmp -s "$crate/Cargo.lock" "$vendor/.inputs"; then
  (cd "$crate" && cargo vendor --quiet --locked --versioned-dirs "$vendor" >/dev/null)
  cp "$crate/Cargo.lock" "$vendor/.inputs"
fi

bundler_cargo() (
  cd "$crate"
  # The stack comes first, so that overflowing it traps instead of overwriting data.
  flags=(-Clink-arg=--stack-first -Clink-arg=-zstack-size=4194304
    "--remap-path-prefix=$root=." "--remap-path-prefix=$vendor=crates")
  CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
    wasm_cargo "$1" --quiet --locked --release --target wasm32-unknown-unknown --target-dir "$root/target/bundler" \
    --config 'source.crates-io.replace-with="vendored"' --config "source.vendored.directory='$vendor'" "${@:2}"
)

if [ "$1" = --lint ]; then
  bundler_cargo clippy -- -D warnings
else
  bundler_cargo build
  install -m 644 "$root/target/bundler/wasm32-unknown-unknown/release/playerthree_bundler.wasm" "$1"
fi
