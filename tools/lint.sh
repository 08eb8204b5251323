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

check_format() {
    sources 'c|h|cu|cpp' | xargs -0 "$1" --dry-run --Werror
}

check_tidiness() {
    sources 'c|cpp' | xargs -0 -n 4 -P "$(nproc)" "$1" -p "$build" --quiet 2>&1 |
        grep -v 'warnings\? generated\.$' || [ "${PIPESTATUS[1]}" -eq 0 ]
}

# with_clang TOOL CHECK: other versions format and judge differently, so only 14 decides.
with_clang() {
    say "$1"
    if command -v "$1-14" >/dev/null; then
        "$2" "$1-14"
    elif ! "$2" "$1" >"$build/$1.log" 2>&1; then
        echo "This is not version 14, so its remarks in $build/$1.log are advice only."
    fi
}

with_clang clang-format check_format
with_clang clang-tidy check_tidiness

say "ruff, mypy and shellcheck"
"$deps/python/bin/ruff" format --check --quiet python tools tests examples
"$deps/python/bin/ruff" check --quiet python tools tests examples
"$deps/python/bin/mypy" python tools
shellcheck -x tools/*.sh packaging/completion.bash tests/suites/*.sh .ci/run
