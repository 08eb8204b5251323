#!/usr/bin/env bash
# lint.sh BUILD_FOLDER: checks all C, Python and shell code. test.sh installs the tools and runs this.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

build=$(readlink -f "$1")
cd "$root"

sources() {
    find include preload src tools tests examples -type f -regextype posix-extended -regex ".*\.($1)" -print0
}

pinned() {
    command -v "$1-14" || echo "$deps/python/bin/$1"
}

say "clang-format"
sources 'c|h|cu|cpp' | xargs -0 "$(pinned clang-format)" --dry-run --Werror

say "clang-tidy"
sources 'c|cpp' | xargs -0 -n 4 -P "$(nproc)" "$(pinned clang-tidy)" -p "$build" --quiet 2>&1 |
    grep -v 'warnings\? generated\.$' || [ "${PIPESTATUS[1]}" -eq 0 ]

say "ruff, mypy and shellcheck"
"$deps/python/bin/ruff" format --check --quiet tools tests
"$deps/python/bin/ruff" check --quiet tools tests
"$deps/python/bin/mypy" tools
shellcheck -x tools/*.sh tests/suites/*.sh .ci/run
