#!/usr/bin/env bash
# Installs what is missing, builds with warnings as errors, and runs every test and every linter.
# Arguments go to CMake, as in: tools/test.sh -DCUDATRACE_EXTRA_TOOLKITS=/usr/local/cuda-12.9
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

need_build_packages
need_packages libcriterion-dev "${static_packages[@]}" \
    gdb libjemalloc2 lld shellcheck libgtest-dev scdoc zsh git make locales procps btrfs-progs bindfs fuse3 \
    "gcc-$(gcc -dumpversion)-locales"
need_toolkit
need_wheels runtimes nvidia-cuda-runtime-cu11==11.8.89 nvidia-cuda-runtime-cu12==12.9.79
need_wheels older-runtime nvidia-cuda-runtime==13.0.48
runtimes=("$deps"/runtimes/nvidia/cuda_runtime/lib/libcudart.so.*)
if [ -z "$(find -L "$toolkit/include" "$toolkit/extras" "$toolkit/targets" -name cupti_callbacks.h -print -quit 2>/dev/null)" ]; then
    need_wheels cupti nvidia-cuda-cupti==13.0.85
fi
need_pythons 3.{9..14} 3.1{3,4}t
need_python
"$deps/python/bin/pip" install --quiet ruff==0.17.8 mypy==2.5.0 pytest==9.2.0 pytest-xdist==3.9.0 \
    setuptools==84.2.1 scikit-build-core==1.2.1 playwright==1.66.1
if apt-cache show clang-tidy-14 >/dev/null 2>&1; then
    need_packages clang-format-14 clang-tidy-14
else
    need_packages clang-format clang-tidy
fi

if apt-cache show chromium-headless-shell >/dev/null 2>&1; then
    need_packages chromium-headless-shell fonts-dejavu-core
fi

build=$root/build/test
portable=ON
if pkg-config --exact-version=0.192 libelf; then
    portable=OFF # its static libraries are incomplete
elif command -v micromamba >/dev/null; then
    need_glibc "$(uname -m)"
fi
build_in "$build" -DCUDATRACE_{TESTS,EXAMPLES,WERROR}=ON -DCUDATRACE_PORTABLE=$portable \
    -DCUDATRACE_GLIBC="${glibc-}" \
    -DCUDATRACE_EXTRA_RUNTIMES="$(IFS=';' && echo "${runtimes[*]}")" \
    -DCUDATRACE_PYTHONS="$(IFS=';' && echo "${pythons[*]}")" \
    -DCUDATRACE_OLDER_RUNTIME="$deps/older-runtime/nvidia/cu13/lib/libcudart.so.13" \
    -DCUDATRACE_TEST_PYTHON="$deps/python/bin/python3" \
    -DCUDATRACE_CUPTI_HEADERS="$deps/cupti/nvidia/cu13" "$@"

say "Tests"
(cd "$build" && ctest -j "$(nproc)" --output-on-failure --no-tests=error)
say "Skipped"
awk '/^(\[SKIP\]|SKIPPED)/ && !/Test is disabled/ { count[$0]++ } END { for (line in count) print count[line] " x " line }' \
    "$build/Testing/Temporary/LastTest.log" | sort -k 4

"$root/tools/sanitize.sh"
if [ -n "${glibc-}" ] && [ "$(uname -m)" = x86_64 ]; then
    "$root/tools/emulate.sh"
else
    say "Skipped aarch64 under qemu, which needs what releases need"
fi

say "The demo"
"$root/tools/demo.sh" >"$build/demo.log" 2>&1 || { cat "$build/demo.log" && exit 1; }
grep -F 'error[launch-config]: blur_rows(float*)' "$build/demo.log"

"$root/tools/lint.sh" "$build"
say "Everything passed"
