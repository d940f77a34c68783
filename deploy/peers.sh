# shellcheck shell=bash
# Gets the servers that gort is measured beside, into build/bin. Source it after setup.sh.

: "${root:?}" "${build:?}"

# Prints the path of a Go toolchain. conda-forge's is current; Debian's is years older.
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

prepare_go_peer() {
  local go
  go=$(find_go) || return 1
  CGO_ENABLED=0 GOTOOLCHAIN=local env -C "$root/loadtest/peers/go" \
    "$go" build -buildvcs=false -o "$build/bin/go-peer" . >&2
}

# Installing Debian's nginx would start it on port 80, so its package is only unpacked.
prepare_nginx_peer() {
  local unpacked=$build/peers/nginx nginx
  if ! nginx=$(PATH=$PATH:/usr/sbin:$unpacked/usr/sbin command -v nginx); then
    have apt-get || return 1
    say "unpacking nginx into $unpacked"
    mkdir -p "$unpacked"
    (cd "$unpacked" && apt-get -qq download nginx >&2 && dpkg -x nginx_*.deb .) || return 1
    nginx=$unpacked/usr/sbin/nginx
  fi
  "$nginx" -v 2>/dev/null && ln -sf "$nginx" "$build/bin/nginx-peer"
}
