#!/usr/bin/env bash
# Packs what `make rust` built as an installed prefix, which needs no Rust. Prints the archive's path.
# Usage: archive.sh OUTPUT_FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:?usage: archive.sh OUTPUT_FOLDER}"
out=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")
name=playerthree-$version-$(rustc --print host-tuple)
PREFIX=$work/$name libdir=lib DESTDIR='' "$root/scripts/install.sh" >/dev/null
"$root/scripts/crate-notices.sh" playerthree playerthree-c >"$work/$name/share/doc/playerthree/crates.NOTICE"
# Unpacked by root, the files must not go to whoever has the builder's user id.
COPYFILE_DISABLE=1 tar -C "$work" --owner=0 --group=0 --numeric-owner -czf "$work/$name.tar.gz" "$name"
mv "$work/$name.tar.gz" "$out"
echo "$out/$name.tar.gz"
