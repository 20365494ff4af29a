#!/usr/bin/env bash
# Runs the tests of this folder in a network namespace that has only loopback, so that no client can reach anything else.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
. "$root/scripts/tools.sh"
need_python_mcp
need_network_namespaces

# The clients get no PATH, so Python is named in full.
P3_PYTHON=$(python3 -c 'import sys; print(sys.executable)')
export P3_PYTHON P3_PYTHON_SDK=$python_mcp
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec node --test "$0"' "$root/tests/mcp/clients/clients.test.mjs"
