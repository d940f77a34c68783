#!/usr/bin/env bash
# Makes the container's whole file system: gort-echo, the libraries that it loads, and a scratch
# folder. Usage: deploy/container/make_root.sh FOLDER [PROGRAM]; without PROGRAM it builds one.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../setup.sh"

image=${1:?usage: make_root.sh FOLDER [PROGRAM]}
program=${2:-$build/image/bin/gort-echo}
if (($# == 1)); then
  require build
  configure "$build/image"
  compile "$build/image" gort-echo
fi

install -D "$program" "$image/usr/bin/gort-echo"
strip --strip-debug "$image/usr/bin/gort-echo" # the symbols stay, for goroutine dumps
ldd "$program" | sed -nE 's,^[^/]*(/.*) \(0x.*,\1,p' | while read -r library; do
  install -D "$library" "$image$library"
done
install -d "$image/etc" "$image/var"
install -d -m 1777 "$image/var/tmp"
echo 'gort:x:65532:65532::/:/usr/bin/gort-echo' >"$image/etc/passwd"
