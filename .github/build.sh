#!/usr/bin/env bash
# Makes this platform's release archive in target/dist, then runs a policy with each library in it.
set -euo pipefail
cd "$(dirname "$0")/.."
# Link-time optimisation makes the libraries smaller. It takes minutes for each, so the examples are left out.
CARGO_PROFILE_RELEASE_LTO=fat CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1 \
  make archive CARGO_FLAGS='--release --locked -p playerthree -p playerthree-c -p playerthree-node'

work=$PWD/target/smoke
rm -rf "$work"
mkdir -p "$work/prefix"
tar -C "$work/prefix" --strip-components=1 -xzf target/dist/playerthree-*.tar.gz
for static in OFF ON; do
  cmake -S .github/smoke -B "$work/$static" -DCMAKE_PREFIX_PATH="$work/prefix" -DPLAYERTHREE_STATIC=$static
  cmake --build "$work/$static" --config Release
  # Windows looks for the DLL on PATH.
  PATH=$work/prefix/bin:$PATH ctest --test-dir "$work/$static" --build-config Release --output-on-failure --no-tests=error
done
