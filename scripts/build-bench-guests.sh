#!/usr/bin/env bash
# Builds the benchmark's wasm workloads, each for our ABI and for Extism's. Usage: build-bench-guests.sh OUTPUT_FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
source "$root/scripts/tools.sh"
need_wasm_clang
mkdir -p "$1"

for work in hold search path; do
  for abi in playerthree extism; do
    clang-19 --target=wasm32 -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -ffreestanding -nostdlib "-D${work^^}" "-D${abi^^}" \
      -Wl,--no-entry,--strip-all,--max-memory=1048576 -o "$1/$work.$abi.wasm" "$root/tests/bench/workloads/guest.c"
  done
done
