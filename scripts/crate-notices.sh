#!/usr/bin/env bash
# Prints the licences of the Rust crates in a binary, which a release must carry. Each text stands once.
# Usage: crate-notices.sh PACKAGE... With WORKSPACE and TARGET set, they are of that folder and for that target.
set -euo pipefail
shopt -s nullglob nocaseglob
cd "$(dirname "$0")/../${WORKSPACE:-}"
texts=$(mktemp -d)
trap 'rm -rf "$texts"' EXIT

echo "This software contains the following Rust crates. The numbers name the texts below."
echo
# A crate of this workspace has its path in brackets.
cargo tree --locked ${TARGET:+--target "$TARGET"} --edges normal,no-proc-macro --prefix none --no-dedupe --format '{p}|{l}' "${@/#/--package=}" |
  grep -v '(' | grep . | sort -u | while IFS='|' read -r crate licence; do
  numbers=
  for file in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"${crate/ v/-}"/{licen[cs]e,copying,notice}*; do
    [ -f "$file" ] || continue
    number=$(cksum <"$file" | cut -d' ' -f1)
    cp -f "$file" "$texts/$number"
    numbers+=" [$number]"
  done
  echo "$crate: $licence$numbers"
done
for text in "$texts"/*; do
  printf '\n======== [%s]\n\n' "${text##*/}"
  tr -d '\r' <"$text"
done
