#!/usr/bin/env bash
# Runs tests in Node whose C programs are those of other platforms, under Wine or qemu.
# Usage: run.sh PLATFORM[,PLATFORM] TEST...
set -euo pipefail
cd "$(dirname "$0")/../.."
export P3_PLATFORMS=$1

if [[ $P3_PLATFORMS == *windows* ]]; then
  # Without the overrides, Wine would offer to download its .NET and its browser.
  export WINEPREFIX=$PWD/target/cross/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX"
  # Started by a test, Wine's own processes would hold that test's pipes open.
  wineserver --persistent
  trap 'wineserver --kill' EXIT
  wine wineboot </dev/null &>"$WINEPREFIX/boot.log"
fi
node --test --test-concurrency=1 "${@:2}"
