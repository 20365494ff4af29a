#!/usr/bin/env bash
# Type-checks the platform module for other systems and processors, with warnings as errors.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/tools.sh"

# Between them, these have every system and every processor.
REQUIRED=(x86_64-unknown-linux-gnu x86_64-pc-windows-msvc aarch64-apple-darwin)
# These are checked where their standard library can be installed.
OPTIONAL=(aarch64-unknown-linux-gnu x86_64-apple-darwin {x86_64,aarch64}-unknown-linux-musl)

prefix=$root/.tools/rust-$WASM_RUST_VERSION
crate=$root/tests/platforms

has_std() { [ -d "$prefix/lib/rustlib/$1/lib" ]; }

install_std() {
  if [ -d "$prefix/conda-meta" ]; then
    conda_forge install "$prefix" "rust-std-$1=$WASM_RUST_VERSION"
  else
    RUSTUP_HOME=$prefix-rustup rustup target add --toolchain "$WASM_RUST_VERSION" "$1"
  fi
}

need_wasm_rust
for target in "${REQUIRED[@]}"; do has_std "$target" || install_std "$target" >&2; done
if [ ! -e "$prefix/.tried-optional-targets" ]; then
  for target in "${OPTIONAL[@]}"; do has_std "$target" || install_std "$target" &>/dev/null || true; done
  touch "$prefix/.tried-optional-targets"
fi

checked=("${REQUIRED[@]}")
for target in "${OPTIONAL[@]}"; do
  if has_std "$target"; then checked+=("$target"); else echo "Skipped $target: no standard library for it"; fi
done
# The dependencies keep the workspace's versions.
cp "$root/Cargo.lock" "$crate/Cargo.lock"
wasm_cargo check --quiet --manifest-path "$crate/Cargo.toml" --target-dir "$root/target/platforms" \
  "${checked[@]/#/--target=}"
echo "Checked ${checked[*]}"
