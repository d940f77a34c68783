#!/usr/bin/env bash
# Installs what is missing, builds, and measures gort-echo beside its peers.
# Usage: loadtest/run.sh [SCENARIO...] [OPTIONS]; --help lists them.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup.sh"
# shellcheck source=deploy/peers.sh
source "$root/deploy/peers.sh"

export PYTHONPATH=$root/loadtest
require load
python=$(plotting_python) || die "no python3 here can import matplotlib"
# Ask first, so that --help and a mistyped option cost no build.
needs=$("$python" -m scenarios --list-needs "$@")
if [[ $needs != needs:* ]]; then
  echo "$needs"
  exit
fi

# Nothing is needed when --bin names programs that are already built.
if [[ $needs == needs: ]]; then exec "$python" -m scenarios "$@"; fi

require build
configure "$build"
targets=(gort-load floor-peer)
if [[ "$needs " == *" gort "* ]]; then targets+=(gort-echo); fi
if [[ "$needs " == *" threads "* ]]; then targets+=(threads-peer); fi
compile "$build" "${targets[@]}"
if [[ "$needs " == *" sharing "* ]]; then
  CXX=g++ configure "$build/sharing" -DGORT_LTO=OFF \
    "-DCMAKE_PROJECT_INCLUDE=$root/loadtest/sharing/instrument.cmake"
  compile "$build/sharing" gort-echo
  ln -sfn ../sharing/bin "$build/bin/sharing"
fi
if [[ "$needs " == *" go "* ]]; then prepare_go_peer || say "could not build the Go peer"; fi
if [[ "$needs " == *" nginx "* ]]; then prepare_nginx_peer || say "could not get nginx"; fi
if [[ "$needs " == *" h2o "* ]]; then prepare_h2o_peer || say "could not get h2o"; fi
exec "$python" -m scenarios "$@"
