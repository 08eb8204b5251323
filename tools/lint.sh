#!/usr/bin/env bash
# lint.sh BUILD_FOLDER [--changed]: checks all C, Python and shell code. test.sh installs the tools
# and runs this. With --changed, clang-tidy reads only the files that differ from HEAD.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

build=$(readlink -f "$1")
extent=${2-}
cd "$root"

sources() {
    find include preload src tools tests examples -type f -regextype posix-extended -regex ".*\.($1)" -print0
}

sources_to_tidy() {
    if [ "$extent" = --changed ]; then
        { git diff -z --name-only --diff-filter=d HEAD && git ls-files -z -o --exclude-standard; } | sed -znE '/\.(c|cpp)$/p'
    else
        sources 'c|cpp'
    fi
}

check_format() {
    sources 'c|h|cu|cpp' | xargs -0 "$1" --dry-run --Werror
}

# tidy TOOL BUILD_FOLDER: takes the names of the files on standard input.
tidy() {
    xargs -0 -r -n 4 -P "$(nproc)" "$1" -p "$2" --quiet 2>&1 |
        grep -v 'warnings\? generated\.$' || [ "${PIPESTATUS[0]}" -eq 0 ]
}

# A processor's own code needs the flags of a build for it.
check_tidiness() {
    local other=aarch64
    [ "$(uname -m)" != aarch64 ] || other=x86_64
    sources_to_tidy | sed -z "\|^preload/arch/$other/|d" | tidy "$1" "$build" &&
        { [ -n "$extent" ] || [ ! -d "build/$other" ] || printf '%s\0' "preload/arch/$other"/*.c | tidy "$1" "build/$other"; }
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

say "Layers"
"$deps/python/bin/python3" tools/check-layers.py "$build"
with_clang clang-format check_format
with_clang clang-tidy check_tidiness

say "ruff, mypy and shellcheck"
# Its cache misses a change in which folders exist, and that decides the order of imports.
"$deps/python/bin/ruff" format --no-cache --check --quiet python tools tests examples
"$deps/python/bin/ruff" check --no-cache --quiet python tools tests examples
"$deps/python/bin/mypy" python tools
shellcheck -x tools/*.sh docs/man/*.sh packaging/completion.bash tests/harness/*.sh .ci/run
