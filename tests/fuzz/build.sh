#!/usr/bin/env bash
# Builds the fuzz targets into target/release without compiling wasmtime again. With --lint, lints them.
#
# The crates that generate inputs turn on features of `cc`, `arbitrary` and `wasm-encoder`, on which
# wasmtime depends too. So they are built apart, and handed to the compiler by path.
set -euo pipefail
shopt -s inherit_errexit
here=$(cd "$(dirname "$0")" && pwd)
root=$(cd "$here/../.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
work=$CARGO_TARGET_DIR/fuzz
targets=$(basename -s .rs "$here"/fuzz_targets/*.rs)
generators=(libfuzzer-sys wasm-encoder wasm-smith wasmparser)

# Reads cargo's messages, and prints rustc's arguments, one a line, for the crates named after the extension.
externs() {
  local messages extension=$1 crate file
  # Build scripts have their own copies of some crates, which are not optimised.
  messages=$(grep -F '"opt_level":"3"')
  for crate in "${@:2}"; do
    file=$(grep -oE -m1 "[^\"]*/deps/lib$crate-[0-9a-f]+\.rmeta" <<<"$messages")
    printf '%s\n' "--extern=$crate=${file%.rmeta}.$extension" "-Ldependency=${file%/*}"
  done
}

cargo_for_generators() {
  [ "$here/Cargo.lock" -nt "$root/Cargo.lock" ] || cp "$root/Cargo.lock" "$here"
  cargo "$1" --release --manifest-path "$here/Cargo.toml" --target-dir "$work/$1" \
    "${generators[@]/#/--package=}" --message-format json-render-diagnostics
}

lint() {
  local ours theirs flags target
  rustfmt --edition 2024 --check "$here"/fuzz_targets/*.rs
  ours=$(cargo build --release --workspace --locked --manifest-path "$root/Cargo.toml" \
    --message-format json-render-diagnostics |
    externs rmeta playerthree serde serde_json twox_hash wat)
  # Nothing is linked, so libFuzzer's C++ need not be compiled.
  theirs=$(CUSTOM_LIBFUZZER_PATH=$work/libunused.a cargo_for_generators check |
    externs rmeta "${generators[@]//-/_}")
  mapfile -t flags <<<"$ours"$'\n'"$theirs"
  for target in $targets; do
    clippy-driver --edition 2024 --emit metadata --out-dir "$work/lint" -D warnings "${flags[@]}" \
      "$here/fuzz_targets/$target.rs"
  done
}

# A copy of the workspace with the targets as one more member, so that each dependency has its usual features.
mirror_workspace() {
  local mirror=$1
  rm -rf "$mirror"
  mkdir -p "$mirror/tests/fuzz"
  ln -s "$root"/{core,examples,ffi-c,node} "$mirror"
  ln -s "$root"/tests/wat2wasm "$mirror/tests"
  ln -s "$here/fuzz_targets" "$mirror/tests/fuzz"
  cp "$root/Cargo.lock" "$mirror"
  sed 's|^members = \[|&"tests/fuzz", |' "$root/Cargo.toml" >"$mirror/Cargo.toml"
  grep -vF -e '[workspace]' "${generators[@]/#/-e}" "$here/Cargo.toml" >"$mirror/tests/fuzz/Cargo.toml"
}

build() {
  FUZZ_EXTERNS=$(cargo_for_generators build | externs rlib "${generators[@]//-/_}")
  mirror_workspace "$work/workspace"
  FUZZ_EXTERNS=$FUZZ_EXTERNS RUSTC_WORKSPACE_WRAPPER=$here/instrument.sh \
    cargo build --release --workspace --keep-going --manifest-path "$work/workspace/Cargo.toml" \
    $(printf -- '--bin %s ' $targets)
}

if [ "${1:-}" = --lint ]; then lint; else build; fi
