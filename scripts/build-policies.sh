#!/usr/bin/env bash
# Builds the wasm policies of the examples and tests with real toolchains. Usage: build-policies.sh OUTPUT_FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
source "$root/scripts/tools.sh"
need_wasm_clang
need_wasi_libc
need_wasi_libcxx
need_wasm_rust
mkdir -p "$1"
out=$(cd "$1" && pwd)

clang-19 --target=wasm32 -std=c11 -Os -Wall -Wextra -Wpedantic -Werror -ffreestanding -nostdlib \
  -Wl,--no-entry,--strip-all,--max-memory=1048576 -o "$out/sweeper.wasm" "$root/examples/policies/c/policy.c"

clang++-19 --target=wasm32-wasi -mexec-model=reactor -Os -Wall -Wextra -Werror -fno-exceptions -nostdlib++ \
  -Wl,--strip-all,--max-memory=1048576 -o "$out/constructor.wasm" "$root/tests/cases/constructor.cpp"

# These set no maximum and strip nothing. Without an execution model, wasm-ld wraps each export.
stock=$root/tests/cases/stock
clang++-19 --target=wasm32-wasi -O2 -Wall -Wextra -Werror -fno-exceptions -c -o "$out/planner.o" "$stock/planner.cpp"
clang++-19 --target=wasm32-wasi -mexec-model=reactor -o "$out/planner-reactor.wasm" "$out/planner.o"
clang++-19 --target=wasm32-wasi -nostartfiles -Wl,--no-entry -o "$out/planner-no-entry.wasm" "$out/planner.o"
# clang runs wasm-opt if it finds one, and that moves code into the wrappers.
"$root/node_modules/.bin/wasm-opt" -O2 -o "$out/planner-optimised.wasm" "$out/planner-no-entry.wasm"
cd "$stock/rust"
wasm_cargo clippy --quiet --locked --release --target wasm32-unknown-unknown --target-dir "$out/rust" -- -D warnings
wasm_cargo build --quiet --locked --release --target wasm32-unknown-unknown --target-dir "$out/rust"
cp "$out/rust/wasm32-unknown-unknown/release/planner.wasm" "$out/planner-rust.wasm"

cd "$root/examples/policies/rust"
wasm_cargo clippy --quiet --release --target-dir "$out/rust" -- -D warnings
wasm_cargo build --quiet --release --target-dir "$out/rust"
cp "$out/rust/wasm32-unknown-unknown/release/raider.wasm" "$out"
