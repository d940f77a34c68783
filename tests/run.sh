#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Usage: tests/run.sh [CTEST_FLAGS]
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup.sh"
# shellcheck source=deploy/peers.sh
source "$root/deploy/peers.sh"

require build load test
configure "$build" -DGORT_BUILD_TESTS=ON -DGORT_WERROR=ON
compile "$build"
if have go; then prepare_go_peer; fi
ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(jobs_at_once)" "$@"
