#!/usr/bin/env bash
# Rewrites Rust's static library so that only p3_* is global. Otherwise its dependencies' symbols
# could clash with an engine's. To cross-compile, set SYSTEM (as `uname -s`), LD, OBJCOPY and AR.
# Usage: localise.sh INPUT.a OUTPUT.a
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sed -nE 's/^[[:alnum:]_][^(]*[ *](p3_[[:alnum:]_]+)\(.*/\1/p' "$(dirname "$0")/../include/playerthree.h" >"$work/api"

case ${SYSTEM:-$(uname -s)} in
  Darwin)
    sed 's/^/_/' "$work/api" >"$work/exported"
    "${CC:-cc}" -arch "$(lipo -archs "$1")" -r -nostdlib -Wl,-force_load,"$1" \
      -Wl,-exported_symbols_list,"$work/exported" -o "$work/playerthree.o"
    strip -S -x "$work/playerthree.o"
    ZERO_AR_DATE=1 libtool -static -o "$work/library.a" "$work/playerthree.o"
    ;;
  MINGW* | MSYS* | Windows)
    # MSVC has no partial link, so the symbols stay as they are.
    cp "$1" "$work/library.a"
    ;;
  *)
    sed 's/^/--require-defined=/' "$work/api" >"$work/roots"
    # Each function keeps its own section, so that a game's --gc-sections drops what it never calls.
    "${LD:-ld}" -r --gc-sections --force-group-allocation "@$work/roots" "$1" -o "$work/playerthree.o"
    "${OBJCOPY:-objcopy}" --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd \
      --keep-global-symbols="$work/api" "$work/playerthree.o"
    "${AR:-ar}" rcsD "$work/library.a" "$work/playerthree.o"
    ;;
esac
# Cargo's copy is a hard link to the input.
rm -f "$2"
cp "$work/library.a" "$2"
