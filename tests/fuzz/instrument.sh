#!/usr/bin/env bash
# Cargo's RUSTC_WORKSPACE_WRAPPER for build.sh: gives our own crates the flags that cargo-fuzz gives to all.
set -euo pipefail

# A build script is not linked with the fuzzer.
[ "${CARGO_CRATE_NAME:-}" != build_script_build ] || exec "$@"

arguments=()
while (($#)); do
  # The workspace turns on the command, MCP and PostgreSQL, which no target reaches.
  if [[ $1 = --cfg && $2 = feature=* ]]; then shift; else arguments+=("$1"); fi
  shift
done
if [ "${CARGO_PKG_NAME:-}" = playerthree-fuzz ]; then
  mapfile -t -O "${#arguments[@]}" arguments <<<"$FUZZ_EXTERNS"
fi
exec "${arguments[@]}" --cfg fuzzing -Copt-level=2 -Clto=off -Cdebug-assertions -Coverflow-checks \
  -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares}
