#!/usr/bin/env bash
# Checks format, lint and types. Usage: tests/lint.sh [FILE...]; by default, the whole project.
set -euo pipefail
# shellcheck source=deploy/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/setup.sh"
# shellcheck source=deploy/peers.sh
source "$root/deploy/peers.sh"

require build lint
for file; do [[ -f $file ]] || die "no such file: $file"; done
if (($# > 0)); then
  listing=$(realpath --relative-to="$root" -- "$@")
else
  listing=$(git -C "$root" ls-files --cached --others --exclude-standard)
fi
cd "$root"
failed=()

# check NAME PATTERN COMMAND...: runs the command on the files whose path matches, if there are any.
check() {
  local name=$1 pattern=$2 file files=()
  shift 2
  while read -r file; do
    if [[ $file =~ $pattern && -f $file ]]; then files+=("$file"); fi
  done <<<"$listing"
  ((${#files[@]} > 0)) || return 0
  say "$name: ${#files[@]} files"
  "$@" "${files[@]}" || failed+=("$name")
}

# unit_of FILE: prints what the compiler is given for it: a file that includes it, or else itself.
unit_of() {
  local commands=$build/tidy/compile_commands.json units
  mapfile -t units < <(sed -nE 's|^ *"file": "(.*/Unity/.*)",?$|\1|p' "$commands")
  grep -lF "#include \"$root/$1\"" /dev/null "${units[@]}" ||
    { grep -qF "\"$root/$1\"" "$commands" && echo "$root/$1"; }
}

# Nearly all of clang-tidy's time goes into system headers, so it reads each target as one file.
# Headers are checked through the sources that include them. The build folder is its own, since
# clang-tidy cannot read all the flags that GCC takes.
tidy() {
  local file unit status=0 units=()
  require test
  CXX=clang++ configure "$build/tidy" -DGORT_BUILD_TESTS=ON -DGORT_LTO=OFF \
    --log-level=WARNING || return 1
  for file; do
    if unit=$(unit_of "$file"); then
      units+=("$unit")
    else
      say "clang-tidy: no target compiles $file"
      status=1
    fi
  done
  ((${#units[@]} > 0)) || return "$status"
  printf '%s\n' "${units[@]}" | sort -u |
    xargs -d '\n' -n 1 -P "$(jobs_at_once)" clang-tidy --quiet -p "$build/tidy" \
      --config-file=.clang-tidy 2>&1 |
    sed -E '/^[0-9]+ warnings? generated/d' && return "$status"
}

check_go() {
  local go module unformatted status=0
  go=$(find_go) && unformatted=$("$("$go" env GOROOT)/bin/gofmt" -d "$@") || status=1
  [[ -z ${unformatted:-} ]] || { echo "$unformatted" && status=1; }
  for module in loadtest/{peers,micro}/go tests/e2e/go_client; do go_in "$module" vet . || status=1; done
  return "$status"
}

node_tool() {
  require_node_modules
  "tests/node_modules/.bin/$1" "${@:2}"
}

# The page's modules import each other, so they are checked together.
check_page_types() { node_tool tsc --project server/admin/page; }

# An include may name any file, so the whole tree is read.
check_layers() { python3 tests/layers/check.py; }

check layers '^(runtime|netpoll|server|handlers)/.*\.(cc|h|S)$' check_layers
check clang-format '\.(cc|h)$' clang-format --dry-run --Werror
check shellcheck '\.sh$|^\.ci/run$' shellcheck --external-sources
check flake8 '\.py$' flake8
check mypy '^(deploy|handlers|loadtest|netpoll|runtime|server)/.*\.py$|^tests/(layers/check|stall)\.py$' mypy --strict
check eslint '\.[cm]?js$' node_tool eslint --config tests/eslint.config.mjs
check tsc '^server/admin/page/.*\.js$' check_page_types
check clang-tidy '\.cc$' tidy
check go '\.go$' check_go

((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
say "lint passed"
