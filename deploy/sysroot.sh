# shellcheck shell=bash
# Debian's AArch64 libraries, unpacked into a folder for the cross compiler. Source it after
# setup.sh. apt works on a state of its own here, so this needs no root and installs nothing.

# unpack_sysroot FOLDER
unpack_sysroot() {
  local into=$1 state=$1.apt package link packages
  [[ ! -d $into ]] || return 0
  mapfile -t packages < <(dependencies | awk '
    $1 ~ /-dev$/ && ($2 == "build" || $1 ~ /^libg(test|mock)/) { print $1 }')
  say "unpacking the arm64 builds of ${packages[*]}"
  rm -rf "$state"
  mkdir -p "$state"/{lists/partial,archives/partial,root}
  touch "$state/status"
  # The system's hooks act on the system's own state.
  cat >"$state/apt.conf" <<CONF
#clear APT::Update;
#clear APT::Architectures;
APT::Architecture "arm64";
APT::Sandbox::User "$(id -un)";
Debug::NoLocking "true";
Dir::State::Lists "$state/lists";
Dir::State::Status "$state/status";
Dir::Cache "$state";
CONF
  apt-get -qq -c "$state/apt.conf" --error-on=any update >&2 || return
  apt-get -qq -c "$state/apt.conf" --download-only --no-install-recommends \
    install "${packages[@]}" >&2 || return
  for package in "$state"/archives/*.deb; do dpkg -x "$package" "$state/root" || return; done
  # An absolute link would lead out to the host's libraries.
  while read -r link; do
    ln -sfnr "$state/root$(readlink "$link")" "$link"
  done < <(find "$state/root"/{,usr/}lib/ -type l -lname '/*')
  mv "$state/root" "$into"
  rm -rf "$state"
}
