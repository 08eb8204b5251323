#!/usr/bin/env bash
# Copies a test build, with the libraries that Criterion needs, to a folder that runs on a GPU
# machine where nothing can be installed. docs/testing.md says how to use it.
set -euo pipefail

if [ $# -ne 2 ]; then
    echo "usage: $0 BUILD_FOLDER NEW_FOLDER" >&2
    exit 2
fi
build=$1
packed=$2

mkdir "$packed"
tar -C "$build" -c --exclude=CMakeFiles --exclude='*.cmake' bin lib tests examples | tar -C "$packed" -x
mkdir "$packed/tests/libraries"
ldd "$build/tests/cudatrace-tests" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|anl|gcc_s|stdc\+\+)\.so/ { print $3 }' |
    xargs cp -t "$packed/tests/libraries"
