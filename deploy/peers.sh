# shellcheck shell=bash
# Gets the servers that gort is measured beside, into build/bin. Source it after setup.sh.

: "${root:?}" "${build:?}"

# Prints the path of a Go toolchain, which it installs if there is none. conda-forge's comes first,
# since Debian's is years older and would make a slower peer.
find_go() {
  local conda=$build/peers/go
  if ! have go && [[ ! -x $conda/bin/go ]] && have micromamba; then
    say "installing Go from conda-forge into $conda"
    micromamba create -q -y -p "$conda" -c conda-forge go-nocgo >&2 || say "that failed"
  fi
  if ! have go && [[ -x $conda/bin/go ]]; then
    echo "$conda/bin/go"
  elif have go || install_packages golang-go; then
    command -v go
  else
    return 1
  fi
}

# go_in MODULE ARGUMENT...: runs Go in that folder of the project.
go_in() {
  local go
  go=$(find_go) && CGO_ENABLED=0 GOTOOLCHAIN=local env -C "$root/$1" "$go" "${@:2}" >&2
}

prepare_go_peer() { go_in loadtest/peers/go build -buildvcs=false -o "$build/bin/go-peer" .; }

prepare_go_client() { go_in tests/e2e/go_client build -buildvcs=false -o "$build/bin/go-client" .; }

# Debian has none, so without micromamba its one test is skipped.
prepare_grpcurl() {
  local conda=$build/peers/grpcurl program
  if ! have grpcurl && [[ ! -x $conda/bin/grpcurl ]]; then
    have micromamba || return 0
    micromamba create -q -y -p "$conda" -c conda-forge grpcurl >&2 || return 1
  fi
  program=$(PATH=$PATH:$conda/bin command -v grpcurl) && ln -sf "$program" "$build/bin/grpcurl"
}

# find_packaged PACKAGE PROGRAM: prints the path of the installed program, or else of one from
# Debian's package. Installing that would start a server, so it is only unpacked.
find_packaged() {
  local package=$1 program=$2 unpacked=$build/peers/$1
  local places=$PATH:/usr/sbin:$unpacked/usr/sbin:$unpacked/usr/bin
  if ! PATH=$places command -v "$program" >/dev/null; then
    have apt-get || return 1
    say "unpacking $package into $unpacked"
    mkdir -p "$unpacked"
    (cd "$unpacked" && apt-get -qq download "$package" >&2 && dpkg -x "$package"_*.deb .) ||
      return 1
  fi
  PATH=$places command -v "$program"
}

prepare_packaged_peer() {
  local program
  program=$(find_packaged "$1" "$1") && "$program" -v >/dev/null 2>&1 &&
    ln -sf "$program" "$build/bin/$1-peer"
}

# It checks /metrics.
prepare_promtool() {
  local program
  program=$(find_packaged prometheus promtool) && ln -sf "$program" "$build/bin/promtool"
}

prepare_nginx_peer() { prepare_packaged_peer nginx; }

prepare_haproxy_peer() {
  prepare_packaged_peer haproxy ||
    { install_packages liblua5.3-0 libopentracing-c-wrapper0 && prepare_packaged_peer haproxy; }
}

# Of the libraries that Debian's h2o needs, only libyaml is not there for gort's own sake.
prepare_h2o_peer() {
  prepare_packaged_peer h2o || { install_packages libyaml-0-2 && prepare_packaged_peer h2o; }
}
