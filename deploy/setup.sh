# shellcheck shell=bash
# What the run scripts share: getting the dependencies, configuring and building. Source it.
# It writes only to stderr, and leaves the working directory alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

# A Debian package, the group that needs it, and a test that finds it however it was installed.
# Ninja builds; make comes with it because GCC needs it to link on several cores.
dependencies() {
  cat <<'TABLE'
g++                   build  have_compiler
cmake                 build  have cmake
ninja-build           build  have ninja make
make                  build  have ninja make
libboost-context-dev  build  have_boost context
libspdlog-dev         build  have_header spdlog/spdlog.h
libcli11-dev          build  have_header CLI/CLI.hpp
libssl-dev            build  have_header openssl/ssl.h
libnghttp2-dev        build  have_header nghttp2/nghttp2.h
libprotobuf-dev       build  have_header google/protobuf/dynamic_message.h
protobuf-compiler     build  have protoc
zlib1g-dev            build  have_header zlib.h
libbrotli-dev         build  have_header brotli/encode.h
nlohmann-json3-dev    build  have_header nlohmann/json.hpp
libsystemd-dev        build  have_header systemd/sd-daemon.h
libwslay-dev          build  have_header wslay/wslay.h
libcurl4-openssl-dev  build  have_header curl/curl.h
wrk                   load   have wrk
curl                  load   have curl
python3               load   have python3
python3-matplotlib    load   have_matplotlib
util-linux            load   have taskset
libbenchmark-dev      micro  have_header benchmark/benchmark.h
libboost-fiber-dev    micro  have_boost fiber
python3               micro  have python3
util-linux            micro  have taskset
libbenchmark-dev      test   have_header benchmark/benchmark.h
libboost-fiber-dev    test   have_boost fiber
libgtest-dev          test   have_header gtest/gtest.h
libgmock-dev          test   have_header gmock/gmock.h
curl                  test   have curl
gdb                   test   have gdb
python3-grpcio        test   have_grpcio
python3-protobuf      test   have_grpcio
grpc-proto            test   have_folder /usr/share/grpc-proto
valgrind              test   have valgrind
git                   test   have git
clang                 test   have clang++
libclang-rt-dev       test   have_clang_sanitizers
llvm                  test   have_llvm_tools
systemd               test   have systemd-socket-activate
dpkg-dev              test   have_dpkg_tools
file                  test   have file
g++-aarch64-linux-gnu cross  have aarch64-linux-gnu-g++
qemu-user             cross  have qemu-aarch64
nodejs                test   have node
node-ws               test   have_folder /usr/share/nodejs/ws
openssl               load   have openssl
apache2-utils         load   have ab
nghttp2-client        load   have h2load
relacy-dev            test   have_header relacy/relacy.hpp
chromium              test   have chromium
firefox-esr           test   have firefox-esr
npm                   test   have npm
npm                   lint   have npm
clang-format          lint   have clang-format
clang-tidy            lint   have clang-tidy
shellcheck            lint   have shellcheck
flake8                lint   have flake8
mypy                  lint   have mypy
python3               lint   have python3
git                   lint   have git
TABLE
}

say() { echo "gort: $*" >&2; }

die() {
  say "$@"
  exit 1
}

# Whether any of the programs is on the PATH.
have() {
  local program
  for program; do
    if command -v "$program" >/dev/null; then return 0; fi
  done
  return 1
}

have_folder() { [[ -d $1 ]]; }

have_compiler() { have "${CXX:-c++}"; }

have_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    "${CXX:-c++}" -E -x c++ - >/dev/null 2>&1
}

# Debian ships every Boost header in one package, and each library in its own.
have_boost() {
  have_header "boost/$1/fiber.hpp" &&
    [[ $("${CXX:-c++}" -print-file-name="libboost_$1.so") == /* ]]
}

have_clang_sanitizers() {
  have clang++ && compgen -G "$(clang++ -print-runtime-dir)/libclang_rt.tsan*" >/dev/null
}

# Clang's link-time optimisation needs the first, and its sanitizers name frames with the second.
have_llvm_tools() {
  have clang++ && have "$(clang++ -print-prog-name=llvm-ar)" &&
    have "$(clang++ -print-prog-name=llvm-symbolizer)"
}

# Prints a Python that has matplotlib. The first on the PATH may be a virtual environment's or
# pyenv's, which does not see the distribution's modules.
plotting_python() {
  local python
  for python in python3 /usr/bin/python3; do
    if "$python" -c 'import matplotlib' 2>/dev/null; then
      echo "$python"
      return 0
    fi
  done
  return 1
}

have_matplotlib() { plotting_python >/dev/null; }

have_grpcio() { /usr/bin/python3 -c 'import grpc, google.protobuf' 2>/dev/null; }

# Only where there is dpkg is a .deb made.
have_dpkg_tools() { ! have dpkg || have dpkg-shlibdeps; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! have apt-get; then
    say "install what your distribution has for these Debian packages, then run this again: $*"
    return 1
  fi
  if ((EUID != 0)) && ! have sudo; then
    say "there is no sudo; as root, run: apt-get install $*"
    return 1
  fi
  say "installing $*"
  as_root apt-get -qq update >&2 || say "going on with the package lists that are there"
  as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq install \
    --no-install-recommends --no-upgrade -o DPkg::Lock::Timeout=120 "$@" >&2 </dev/null
}

# require GROUP...: installs what those groups lack.
require() {
  local package group probe argument missing=()
  while read -r package group probe argument; do
    [[ " $* " == *" $group "* && " ${missing[*]} " != *" $package "* ]] || continue
    # shellcheck disable=SC2086 # a probe takes any number of words
    "$probe" $argument </dev/null || missing+=("$package")
  done < <(dependencies)
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}" || die "dependencies are missing"
}

# Installs what tests/package-lock.json names into tests/node_modules, unless that is up to date.
require_node_modules() {
  [[ $root/tests/node_modules/.package-lock.json -nt $root/tests/package-lock.json ]] && return
  say "installing ESLint, TypeScript and Playwright into tests/node_modules"
  env -C "$root/tests" npm ci --ignore-scripts --no-audit --no-fund >&2 || die "npm ci failed"
}

# configure FOLDER [CMAKE_FLAG...]
configure() {
  local folder=$1 flags=("${@:2}")
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    if [[ -z ${CMAKE_GENERATOR:-} ]] && have ninja; then flags+=(-G Ninja); fi
    flags+=("-DGORT_LLHTTP_DIR=$build/llhttp")
  elif [[ $# == 1 && (-f $folder/build.ninja || -f $folder/Makefile) ]]; then
    return 0
  fi
  cmake -S "$root" -B "$folder" "${flags[@]}" >&2
}

jobs_at_once() { echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }

# compile FOLDER [TARGET...]: everything, if no target is named.
compile() {
  local folder=$1
  shift
  cmake --build "$folder" --parallel "$(jobs_at_once)" --target "${@:-all}" >&2
}
