#!/usr/bin/env bash
# Rewrites Rust's static library so that only p3_* is global. Otherwise its dependencies' symbols
# could clash with an engine's. Usage: localise.sh INPUT.a OUTPUT.a
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mapfile -t roots < <(grep -oP '^\w[^(]*\bp3_\w+(?=\()' "$(dirname "$0")/../include/playerthree.h" | grep -oP 'p3_\w+$')
ld -r --gc-sections --force-group-allocation "${roots[@]/#/--require-defined=}" "$1" -o "$work/playerthree.o"
objcopy --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd \
  --wildcard --keep-global-symbol='p3_*' "$work/playerthree.o"
# Cargo's copy is a hard link to the input.
rm -f "$2"
ar rcsD "$2" "$work/playerthree.o"
