#!/usr/bin/env bash
# Builds and runs C# against the shared library in target/release.
# Usage: csharp.sh build PROJECT | csharp.sh dotnet|mono|mono-boehm PROGRAM [ARGUMENT...]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
. "$root/scripts/tools.sh"
out=$root/target/csharp
export LD_LIBRARY_PATH=$root/target/release${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

case ${1:-} in
  build)
    need_dotnet
    dotnet build "$2" --configuration Release --artifacts-path "$out" --disable-build-servers --verbosity quiet -clp:NoSummary >&2
    ;;
  dotnet)
    need_dotnet
    # An assembly for .NET Standard names no runtime of its own.
    exec dotnet exec --runtimeconfig "$root/examples/csharp/net8.runtimeconfig.json" "$out/bin/$2/release/$2.dll" "${@:3}"
    ;;
  mono | mono-boehm)
    need_mono
    exec "$1" "$out/bin/$2/release/$2.dll" "${@:3}"
    ;;
  *)
    sed -n 's/^# Usage/usage/p' "$0" >&2
    exit 2
    ;;
esac
