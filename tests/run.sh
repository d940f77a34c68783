#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Usage: tests/run.sh [BUILD...] [CTEST_FLAGS]
# With no argument it runs the usual builds; with flags alone, only main.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup.sh"
# shellcheck source=deploy/peers.sh
source "$root/deploy/peers.sh"
# shellcheck source=deploy/sysroot.sh
source "$root/deploy/sysroot.sh"

usual=(main asan tsan)
[[ -z ${LONG_CHECKS:-} ]] || usual+=(gcc-o3 clang-o3 no-unity)
known=(main asan tsan gcc-o3 clang-o3 no-unity aarch64)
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
  for peer in go_peer go_client grpcurl nginx_peer h2o_peer haproxy_peer promtool; do
    "prepare_$peer" && continue
    say "could not get $peer"
    if have apt-get; then return 1; fi
  done
}

# The labels of the tests that a build runs. All but main compile only LABEL_test for each.
labels_of() {
  local sanitized="runtime netpoll stress sanitizer http"
  case $1 in
    asan) echo "$sanitized handlers soak fuzz" ;;
    tsan) echo "$sanitized${LONG_CHECKS:+ handlers soak}" ;;
    gcc-o3 | clang-o3) echo stress ;;
    aarch64) echo runtime netpoll stress ;;
  esac
}

# Everything, built as users build it.
make_main() { configure "$build" -DGORT_BUILD_TESTS=ON -DGORT_WERROR=ON && compile "$build"; }

# make_variant NAME COMPILER CMAKE_FLAG...
make_variant() {
  local targets
  read -ra targets < <(labels_of "$1")
  CXX=$2 configure "$build/$1" -DGORT_BUILD_TESTS=ON -DGORT_WERROR=ON -DGORT_BUILD_APPS=OFF \
    -DGORT_BUILD_MICRO=OFF "${@:3}" && compile "$build/$1" "${targets[@]/%/_test}"
}

# make_sanitized NAME SANITIZERS. Optimising the handlers would take longer than their tests.
make_sanitized() {
  make_variant "$1" clang++ "-DGORT_SANITIZE=$2" "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O1 -g1" \
    -DGORT_BUILD_APPS=ON -DGORT_TEST_UNOPTIMISED=gort_handlers
}

make_aarch64() {
  local sysroot=$build/aarch64-sysroot
  require cross
  unpack_sysroot "$sysroot" && make_variant aarch64 aarch64-linux-gnu-g++ -DGORT_LTO=OFF \
    --toolchain "$root/deploy/cmake/aarch64.cmake" "-DGORT_SYSROOT=$sysroot"
}

# Each source alone, as far as Clang's front end. There are no objects, so `true` links them.
make_no_unity() {
  local nothing
  nothing=$(type -P true)
  CXX=clang++ configure "$build/no-unity" -DGORT_UNITY=OFF -DGORT_WERROR=ON -DGORT_BUILD_TESTS=ON \
    -DCMAKE_BUILD_TYPE=Syntax -DCMAKE_CXX_FLAGS_SYNTAX=-fsyntax-only \
    "-DCMAKE_"{AR,RANLIB,CXX_LINKER_LAUNCHER}"=$nothing" && compile "$build/no-unity"
}

make_build() {
  local o3=(-DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-O3 -DNDEBUG" -DGORT_LTO=ON)
  case $1 in
    main) make_main ;;
    asan) make_sanitized asan address,undefined ;;
    tsan) make_sanitized tsan thread ;;
    gcc-o3) make_variant gcc-o3 g++ "${o3[@]}" ;;
    clang-o3) make_variant clang-o3 clang++ "${o3[@]}" ;;
    no-unity) make_no_unity ;;
    aarch64) make_aarch64 ;;
  esac
}

test_main() {
  local status=0
  prepare_peers || status=1
  require_node_modules
  ctest --test-dir "$build" "${ctest_flags[@]}" && return "$status"
}

test_variant() {
  local labels launcher=() left_out=() repeats=
  labels=$(labels_of "$1")
  # Before Clang 18, the sanitizers crash at start where the kernel randomises 32 address bits.
  if [[ $1 == ?san ]] && setarch -R true 2>/dev/null; then launcher=(setarch -R); fi
  # An HTTP test over TLS has two Ps as well.
  [[ -n ${LONG_CHECKS:-} ]] || repeats='At/*/Procs2'
  case $1 in
    asan) launcher+=(env "GTEST_FILTER=${GTEST_FILTER:--$repeats:${repeats/2/8}}") ;;
    # The parser has one thread, and the other test gets a process of its own.
    tsan)
      repeats+=:${repeats/2/1}
      launcher+=(env "GTEST_FILTER=${GTEST_FILTER:--$repeats:RequestParser.*:*.AStraySignal*}")
      ;;
    # qemu-user has a thread of its own, ignores seccomp and RLIMIT_AS, and shows the host's system
    # calls in /proc.
    aarch64) left_out=(-E 'ADeadlockIsReported|RunningOutOfAddressSpace|WithoutGuardRegions|Convoys\.') ;;
  esac
  "${launcher[@]}" ctest --test-dir "$build/$1" -L "^(${labels// /|})\$" "${left_out[@]}" \
    "${ctest_flags[@]}"
}

test_build() {
  case $1 in
    main) test_main ;;
    no-unity) ;;
    *) test_variant "$1" ;;
  esac
}

# Prints each build's exit status as it ends. Tests sleep much, so the builds after the first are
# made meanwhile, at a priority that takes no time from them.
make_builds() {
  local name
  make_build "$1" >&2 && echo 0 || echo 1
  chrt --idle --pid 0 "$BASHPID" || say "building at the usual priority"
  for name in "${@:2}"; do
    (make_build "$name") &>"$build/$name.log" && echo 0 || echo 1
  done
}

require build load test
((${#builds[@]} > 0)) || builds=(main)
mkdir -p "$build"
exec {statuses}< <(make_builds "${builds[@]}")
failed=()
for name in "${builds[@]}"; do
  read -ru "$statuses" made || die "the builds stopped before $name"
  [[ $name == "${builds[0]}" ]] || cat "$build/$name.log" >&2
  if ((made != 0)) || ! test_build "$name" {statuses}<&-; then failed+=("$name"); fi
  say "$name was done after $SECONDS s"
done
wait "$!"
((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
