#!/usr/bin/env bash
# release.sh [PROCESSOR...]: makes the tarball, the .deb and the wheel in dist/, by default for x86_64
# and aarch64. They need only glibc 2.17. Run it on x86-64 Debian 12, with micromamba on PATH.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

dist=${DIST:-$root/dist}

# One build gives all three. In a subshell, since a cross build sets variables.
release() (
    local build=$root/build/release-$1 arm_options=() options
    need_glibc "$1"
    [ "$1" = "$(uname -m)" ] || need_arm_tools
    options=("${arm_options[@]}" -DCUDATRACE_PORTABLE=ON -DCUDATRACE_WERROR=ON -DCUDATRACE_GLIBC="$glibc")
    say "Packaging for $1"
    rm -rf "$build"
    CC=${CC:-cc} "$deps/python/bin/pip" wheel --quiet --no-deps --wheel-dir "$dist" "$root" \
        "${options[@]/#-D/--config-settings=cmake.define.}" --config-settings=build-dir="$build" \
        --config-settings=wheel.tags="py3-none-manylinux_2_17_$1"
    (cd "$build" && cpack >cpack.log) || { cat "$build/cpack.log" && exit 1; }
    mv "$build"/cudatrace[-_]*.{tar.gz,deb} "$dist"
    rm -r "$build"
)

if ! command -v micromamba >/dev/null; then
    echo "$0 needs micromamba, to fetch an old glibc from conda-forge" >&2
    exit 2
fi
[ $# -gt 0 ] || set -- x86_64 aarch64
for processor; do
    [[ $processor =~ ^(x86_64|aarch64)$ ]] || { echo "usage: $0 [x86_64] [aarch64]" >&2 && exit 2; }
done
need_build_packages
need_packages "${static_packages[@]}" lowdown
need_python
for processor; do
    release "$processor"
done
ls -l "$dist"
