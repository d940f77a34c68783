#!/usr/bin/env bash
# Builds with conda-forge's current GCC, Clang, CMake, Boost and fmt, and runs the tests of the C++.
# There Boost is shared only and libbacktrace is absent. Usage: tests/toolchains.sh [g++] [clang++]
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup.sh"

have micromamba || die "this needs micromamba"
tools=$build/toolchains/conda-forge
debian=$build/toolchains/debian
[[ -d $tools ]] || micromamba create --yes --prefix "$tools" --channel conda-forge gxx clangxx \
  cmake ninja libboost-devel 'fmt>=11' 'spdlog>=1.15' cli11 nlohmann_json openssl gtest gmock \
  libcurl libnghttp2 libprotobuf brotli zlib >&2

# What conda-forge lacks comes from the system. Its other headers must stay out of sight.
require build
mkdir -p "$debian"/{include,lib}
ln -sfn /usr/include/{wslay,systemd} "$debian/include"
for name in wslay systemd; do ln -sf "$(c++ -print-file-name="lib$name.so")" "$debian/lib"; done

compilers=("$@")
(($# > 0)) || compilers=(g++ clang++)
labels=(runtime netpoll stress http handlers app)
export PATH=$tools/bin:$PATH
for compiler in "${compilers[@]}"; do
  folder=$build/toolchains/$compiler
  # libsystemd needs the system's glibc, which is newer than the one that these compilers link to.
  CXX=$tools/bin/$compiler configure "$folder" -DGORT_BUILD_TESTS=ON -DGORT_BUILD_MICRO=OFF \
    -DGORT_WERROR=ON -DGORT_LTO=OFF "-DCMAKE_PREFIX_PATH=$tools;$debian" \
    -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined "-DCMAKE_BUILD_RPATH=$tools/lib" \
    "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O2 -g1 -DNDEBUG"
  compile "$folder" gort-echo gort-load "${labels[@]/%/_test}"
  ctest --test-dir "$folder" --output-on-failure --no-tests=error --parallel "$(jobs_at_once)" \
    -L "^($(IFS='|' && echo "${labels[*]}"))\$"
done
