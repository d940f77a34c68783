#!/usr/bin/env bash
# Installs what is missing, builds, and becomes gort-echo. Usage: server/run.sh [FLAGS]
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup.sh"

require build
configure "$build"
compile "$build" gort-echo gort-load
exec "$build/bin/gort-echo" "$@"
