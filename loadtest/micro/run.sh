#!/usr/bin/env bash
# Installs what is missing, builds, and times gort's primitives beside Go's and Boost.Fiber's.
# Usage: loadtest/micro/run.sh [CASE...] [OPTIONS]; --help lists them.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../deploy/setup.sh"
# shellcheck source=deploy/peers.sh
source "$root/deploy/peers.sh"

compare=(python3 "$root/loadtest/micro/compare.py" "$@")
require micro
# Ask first, so that --help and a mistyped option cost no build.
help=$("${compare[@]}" --check-options)
if [[ -n $help ]]; then exec echo "$help"; fi
# --bin names programs that are already built.
if [[ " $*" == *" --bin"* ]]; then exec "${compare[@]}"; fi

require build
configure "$build" -DGORT_BUILD_MICRO=ON --log-level=WARNING
compile "$build" micro-gort micro-fiber
if go=$(find_go); then
  say "using $("$go" version)"
  go_in loadtest/micro/go build -buildvcs=false -o "$build/bin/micro-go" .
fi
exec "${compare[@]}"
