#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test. Usage: tests/run.sh [CTEST_FLAGS]
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup.sh"

require build load test
configure "$build" -DGORT_BUILD_TESTS=ON -DGORT_WERROR=ON
compile "$build"
ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(jobs_at_once)" "$@"
