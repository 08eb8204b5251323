#!/usr/bin/env bash
# Installs what is missing, builds with warnings as errors, and runs every test and every linter.
#   test.sh [--quick] [CMAKE_OPTION...]
# --quick is for an edit: the fast suites, and clang-tidy on the files that differ from HEAD.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

is_quick=false
if [ "${1-}" = --quick ]; then
    is_quick=true
    shift
fi

need_build_packages
need_packages ccache libcriterion-dev "${static_packages[@]}" \
    gdb libjemalloc2 lld shellcheck libgtest-dev lowdown man-db zsh git make locales procps btrfs-progs bindfs fuse3 bzip2 zstd zip \
    "gcc-$(gcc -dumpversion)-locales"
need_toolkit
need_slurm
need_wheels runtimes nvidia-cuda-runtime-cu11==11.8.89 nvidia-cuda-runtime-cu12==12.9.79
need_wheels older-runtime nvidia-cuda-runtime==13.0.48
runtimes=("$deps"/runtimes/nvidia/cuda_runtime/lib/libcudart.so.*)
if [ -z "$(find -L "$toolkit/include" "$toolkit/extras" "$toolkit/targets" -name cupti_callbacks.h -print -quit 2>/dev/null)" ]; then
    need_wheels cupti nvidia-cuda-cupti==13.0.85
fi
need_pythons 3.{8..15} 3.1{3,4}t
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

# A release is compiled as the test build is, so the test of the packages gets its objects from here.
export CCACHE_DIR=$root/build/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

build=$root/build/test
portable=ON
if pkg-config --exact-version=0.192 libelf; then
    portable=OFF # its static libraries are incomplete
elif command -v micromamba >/dev/null; then
    need_glibc "$(uname -m)"
fi
build_in "$build" -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCUDATRACE_{TESTS,EXAMPLES,WERROR}=ON -DCUDATRACE_PORTABLE=$portable \
    -DCUDATRACE_GLIBC="${glibc-}" \
    -DCUDATRACE_EXTRA_RUNTIMES="$(IFS=';' && echo "${runtimes[*]}")" \
    -DCUDATRACE_PYTHONS="$(IFS=';' && echo "${pythons[*]}")" \
    -DCUDATRACE_OLDER_RUNTIME="$deps/older-runtime/nvidia/cu13/lib/libcudart.so.13" \
    -DCUDATRACE_SLURM="$slurm" \
    -DCUDATRACE_TEST_PYTHON="$deps/python/bin/python3" \
    -DCUDATRACE_CUPTI_HEADERS="$deps/cupti/nvidia/cu13" "$@"

# run_ctest OPTION...
run_ctest() {
    say "Tests"
    # One more than there are processors, since many tests wait.
    (cd "$build" && CMAKE_C_COMPILER_LAUNCHER=ccache ctest -j $(($(nproc) + 1)) --output-on-failure --no-tests=error "$@")
}

sanitize_and_demonstrate() {
    "$root/tools/sanitize.sh"
    say "The demo"
    "$root/tools/demo.sh" "$build" >"$build/demo.log" 2>&1 || { cat "$build/demo.log" && return 1; }
    grep -F 'error[launch-config]: blur_rows(float*)' "$build/demo.log"
}

# The linter reads the aarch64 build too.
cross_build_and_lint() {
    if $can_emulate; then
        "$root/tools/emulate.sh" --build-only
    else
        say "Skipped aarch64 under qemu, which needs what releases need"
    fi
    "$root/tools/lint.sh" "$build"
}

lint_changes() {
    "$root/tools/lint.sh" "$build" --changed
}

# start_beside STAGE: runs it with what processor time the suites leave, since they have time limits.
declare -A stages
start_beside() {
    (
        renice -n 19 -p "$BASHPID" >/dev/null
        "$1"
    ) >"$build/$1.log" 2>&1 &
    stages[$1]=$!
}

if $is_quick; then
    start_beside lint_changes
    suites=(--label-exclude 'slow|gpu')
else
    # Stages that run side by side cannot both install.
    can_emulate=false
    need_packages "${sanitizer_packages[@]}"
    if [ -n "${glibc-}" ] && [ "$(uname -m)" = x86_64 ]; then
        can_emulate=true
        need_packages "${emulator_packages[@]}"
    fi
    start_beside sanitize_and_demonstrate
    start_beside cross_build_and_lint
    suites=()
fi

failed=()
run_ctest "${suites[@]}" || failed+=(ctest)
say "Skipped"
awk '/^(\[SKIP\]|SKIPPED)/ && !/Test is disabled/ { count[$0]++ } END { for (line in count) print count[line] " x " line }' \
    "$build/Testing/Temporary/LastTest.log" | sort -k 4
for stage in "${!stages[@]}"; do
    wait "${stages[$stage]}" || failed+=("$stage")
    cat "$build/$stage.log"
done
# Emulated programs are slow, and would miss their time limits beside other work.
if ! $is_quick && $can_emulate; then
    "$root/tools/emulate.sh" || failed+=(emulate)
fi
if [ ${#failed[@]} -gt 0 ]; then
    say "Failed: ${failed[*]}"
    exit 1
fi
say "Everything passed"
