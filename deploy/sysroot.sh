# shellcheck shell=bash
# Debian's AArch64 libraries, unpacked into a folder for the cross compiler. Source it after setup.sh.

: "${root:?}"

# unpack_sysroot FOLDER
unpack_sysroot() {
  local packages
  [[ ! -d $1 ]] || return 0
  mapfile -t packages < <(dependencies | awk '
    $1 ~ /-dev$/ && ($2 == "build" || $1 ~ /^libg(test|mock)/) { print $1 }')
  say "unpacking the arm64 builds of ${packages[*]}"
  "$root/deploy/unpack_debs.sh" "$1" arm64 "${packages[@]}" >&2
}
