#!/usr/bin/env bash
# Unpacks Debian packages of any architecture into a folder, which appears whole or not at all. apt
# checks their signatures, but works on a state of its own: this needs no root and installs nothing.
#
# Usage: unpack_debs.sh [--release debian|ubuntu/CODENAME] FOLDER ARCHITECTURE PACKAGE...
# They come from the system's sources, with all that they depend on. With --release they come alone,
# from that release on the system's mirror.
set -euo pipefail

die() {
  echo "$*" >&2
  exit 1
}

# mirror_of DISTRIBUTION: debian or ubuntu.
mirror_of() {
  # shellcheck disable=SC2016 # apt expands it
  local ask=(apt-get indextargets --format '$(REPO_URI)' 'Identifier: Packages') mirrors own
  mirrors=$("${ask[@]}" "Label: ${1^}")
  if [[ -z $mirrors ]] && grep -qsx "ID=$1" /etc/os-release; then
    # Container images come without package lists, and so without labels.
    own=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    mirrors=$("${ask[@]}" --no-release-info "Release: $own" 'Component: main')
  fi
  [[ -n $mirrors ]] || die "apt has no mirror of ${1^}"
  echo "${mirrors%%$'\n'*}"
}

release=
if [[ ${1:-} == --release && $# -gt 2 ]]; then
  release=$2
  shift 2
fi
(($# >= 3)) || die "usage: unpack_debs.sh [--release RELEASE] FOLDER ARCHITECTURE PACKAGE..."
into=$(realpath -m "$1") architecture=$2
shift 2
[[ ! -e $into ]] || die "$into is there already"
command -v apt-get >/dev/null || die "this system has no apt"

mkdir -p "${into%/*}"
state=$(mktemp -d "$into.XXXXXX")
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists/partial,archives/partial,empty,root}
touch "$state/status"
# The system's proxy settings stay; its hooks, which act on the system's own state, do not.
cat >"$state/apt.conf" <<CONF
#clear APT::Update;
#clear APT::Architectures;
APT::Architecture "$architecture";
APT::Sandbox::User "root";
Debug::NoLocking "true";
Dir::State::Lists "$state/lists";
Dir::State::Status "$state/status";
Dir::Cache "$state";
Dir::Cache::Archives "$state/archives";
CONF
fetch=(install --download-only --no-install-recommends)

if [[ -n $release ]]; then
  distribution=${release%/*} components=main
  [[ $distribution != ubuntu ]] || components+=" universe"
  keyring=/usr/share/keyrings/$distribution-archive-keyring.gpg
  [[ -f $keyring ]] || die "this system lacks the keys of ${distribution^}, $keyring"
  mirror=$(mirror_of "$distribution")
  echo "deb [signed-by=$keyring target=Packages] $mirror ${release#*/} $components" \
    >"$state/sources.list"
  cat >>"$state/apt.conf" <<CONF
#clear APT::Default-Release;
Dir::Etc::SourceList "$state/sources.list";
Dir::Etc::SourceParts "$state/empty";
Dir::Etc::Preferences "$state/status";
Dir::Etc::PreferencesParts "$state/empty";
CONF
  fetch=(download)
fi

cd "$state/archives"
apt-get -qq -c "$state/apt.conf" --error-on=any update
apt-get -qq -c "$state/apt.conf" "${fetch[@]}" "$@"
for package in *.deb; do dpkg -x "$package" "$state/root"; done
# An absolute link would lead out to the host's files.
find "$state/root" -type l -lname '/*' | while read -r link; do
  ln -sfnr "$state/root$(readlink "$link")" "$link"
done
mv "$state/root" "$into"
