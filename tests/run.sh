#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Usage: tests/run.sh [BUILD...] [CTEST_FLAGS]
# With no argument it runs every build but aarch64; with flags alone, only main.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup.sh"
# shellcheck source=deploy/peers.sh
source "$root/deploy/peers.sh"
# shellcheck source=deploy/sysroot.sh
source "$root/deploy/sysroot.sh"

usual=(main asan tsan gcc-o3 clang-o3)
known=("${usual[@]}" aarch64)
builds=()
(($# > 0)) || builds=("${usual[@]}")
while (($# > 0)) && [[ $1 != -* ]]; do
  [[ " ${known[*]} " == *" $1 "* ]] || die "no such build: $1 (there are: ${known[*]})"
  builds+=("$1")
  shift
done
ctest_flags=(--output-on-failure --no-tests=error --parallel "$(jobs_at_once)" "$@")

# A peer that is missing makes its tests skip, which is only in order where it cannot be fetched.
prepare_peers() {
  local peer
  for peer in go_peer nginx_peer h2o_peer haproxy_peer promtool; do
    "prepare_$peer" && continue
    say "could not get $peer"
    if have apt-get; then return 1; fi
  done
}

# Everything, built as users build it.
test_main() {
  local status=0
  configure "$build" -DGORT_BUILD_TESTS=ON -DGORT_WERROR=ON && compile "$build" || return
  prepare_peers || status=1
  require_node_modules
  ctest --test-dir "$build" "${ctest_flags[@]}" && return "$status"
}

# test_variant NAME COMPILER LABELS CMAKE_FLAG...: builds only what the tests with these labels need.
test_variant() {
  local folder=$build/$1 compiler=$2 labels=${3// /|} targets launcher=()
  read -ra targets <<<"$3"
  shift 3
  CXX=$compiler configure "$folder" -DGORT_BUILD_TESTS=ON -DGORT_WERROR=ON -DGORT_BUILD_APPS=OFF \
    -DGORT_BUILD_MICRO=OFF "$@" || return
  compile "$folder" "${targets[@]/%/_test}" || return
  # Before Clang 18, the sanitizers crash at start where the kernel randomises 32 address bits.
  if [[ $* == *GORT_SANITIZE* ]] && setarch -R true 2>/dev/null; then launcher=(setarch -R); fi
  "${launcher[@]}" ctest --test-dir "$folder" -L "^($labels)\$" "${ctest_flags[@]}"
}

# test_sanitized NAME SANITIZERS [LABEL]. Optimising the handlers would take longer than their tests.
test_sanitized() {
  local ctest_flags=("${ctest_flags[@]}")
  [[ $2 != thread ]] || ctest_flags=(-E '^RequestParser\.' "${ctest_flags[@]}") # it has one thread
  test_variant "$1" clang++ "runtime netpoll stress sanitizer http handlers soak${3:+ $3}" \
    "-DGORT_SANITIZE=$2" "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O1 -g1" -DGORT_BUILD_APPS=ON \
    -DGORT_TEST_UNOPTIMISED=gort_handlers
}

# Under qemu-user, which has a thread of its own, ignores seccomp and RLIMIT_AS, and shows the host's
# system calls in /proc. The tests that need one of those are left out.
test_aarch64() {
  local sysroot=$build/aarch64-sysroot
  local ctest_flags=("${ctest_flags[@]}" -E 'ADeadlockIsReported|RunningOutOfAddressSpace|WithoutGuardRegions|Convoys\.')
  require cross
  unpack_sysroot "$sysroot" || return
  test_variant aarch64 aarch64-linux-gnu-g++ "runtime netpoll stress" -DGORT_LTO=OFF \
    --toolchain "$root/deploy/cmake/aarch64.cmake" "-DGORT_SYSROOT=$sysroot"
}

test_build() {
  local o3=(-DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-O3 -DNDEBUG" -DGORT_LTO=ON)
  case $1 in
    main) test_main ;;
    asan) test_sanitized asan address,undefined fuzz ;;
    tsan) test_sanitized tsan thread ;;
    gcc-o3) test_variant gcc-o3 g++ stress "${o3[@]}" ;;
    aarch64) test_aarch64 ;;
    clang-o3) test_variant clang-o3 clang++ stress "${o3[@]}" ;;
  esac
}

require build load test
failed=()
for name in "${builds[@]:-main}"; do
  started=$SECONDS
  test_build "$name" || failed+=("$name")
  say "$name took $((SECONDS - started)) s"
done
((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
