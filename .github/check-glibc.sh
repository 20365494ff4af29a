#!/usr/bin/env bash
# Fails if a library or program needs a later glibc than the one that the docs state.
# Usage: check-glibc.sh VERSION FILE...
set -euo pipefail
stated=${1:?usage: check-glibc.sh VERSION FILE...}
for file in "${@:2}"; do
  needed=$(objdump -p "$file" | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
  echo "$file needs glibc $needed"
  printf '%s\n' "$needed" "$stated" | sort -V --check=quiet || { echo "That is later than $stated." >&2; exit 1; }
done
