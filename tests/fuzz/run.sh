#!/usr/bin/env bash
# Usage: tests/fuzz/run.sh SECONDS [TARGET...]
#
# Runs the fuzz targets side by side, and fails if one finds something. The input and the log are then in
# tests/fuzz/artifacts/TARGET, and `target/release/TARGET INPUT` shows the failure again.
# With cargo-fuzz, which instruments wasmtime too: `cargo fuzz run --fuzz-dir tests/fuzz TARGET`.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
seconds=${1:?usage: tests/fuzz/run.sh SECONDS [TARGET...]}
targets=${*:2}

fuzz() {
  local out=$here/artifacts/$1 verdict=passed TIMEFORMAT='%0U s user, %0S s system'
  mkdir -p "$out"
  { time "${CARGO_TARGET_DIR:-$here/../../target}/release/$1" "$here/corpus/$1" -artifact_prefix="$out/" \
    -max_total_time="$seconds" -timeout=120 -len_control=0 -print_final_stats=1 &>"$out/log"; } 2>"$out/time" ||
    verdict=FAILED
  echo "$1: $verdict, $(sed -n 's/^stat::number_of_executed_units: *//p' "$out/log") runs, $(<"$out/time")"
  [ $verdict = passed ]
}

"$here/build.sh"
node "$here/seeds.mjs" "$here/corpus"
running=()
for target in ${targets:-$(basename -s .rs "$here"/fuzz_targets/*.rs)}; do
  fuzz "$target" &
  running+=($!)
done
status=0
for job in "${running[@]}"; do wait "$job" || status=1; done
exit $status
