# shellcheck shell=bash
# Sourced by demo.sh and test.sh: installs what a Debian or Ubuntu machine lacks. System packages
# come from apt. Everything else comes from PyPI or conda-forge, and stays in build/deps.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/build/deps

say() {
    printf '\n== %s\n' "$*"
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

need_packages() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*" >&2
        return
    fi
    for package; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q ' installed$' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    # One unreachable repository need not stop an install from the others.
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_build_packages() {
    need_packages gcc g++ cmake ninja-build pkg-config xz-utils libdw-dev libglib2.0-dev \
        libjansson-dev libpcre2-dev
}

need_python() {
    [ ! -x "$deps/python/bin/pip" ] || return 0
    need_packages python3 python3-venv ca-certificates
    python3 -m venv "$deps/python"
}

# need_wheels FOLDER REQUIREMENT...: unpacks wheels into build/deps/FOLDER, once.
need_wheels() {
    local folder=$deps/$1
    shift
    [ "$(cat "$folder/requirements" 2>/dev/null)" != "$*" ] || return 0
    need_python
    say "Fetching $*"
    rm -rf "$folder"
    "$deps/python/bin/pip" install --quiet --no-deps --only-binary :all: --target "$folder" "$@"
    echo "$*" >"$folder/requirements"
}

# need_pythons VERSION...: sets $pythons to those interpreters, where micromamba can fetch them.
need_pythons() {
    local version package
    pythons=()
    command -v micromamba >/dev/null || return 0
    for version; do
        package=python=$version
        [[ $version != *t ]] || package=python-freethreading=${version%t}
        if [ ! -x "$deps/python-$version/bin/python3" ]; then
            say "Fetching Python $version"
            micromamba create --quiet --yes --prefix "$deps/python-$version" --channel conda-forge "$package" >/dev/null
        fi
        pythons+=("$deps/python-$version/bin/python3")
    done
}

# Sets $toolkit to the installed CUDA toolkit, or else to one made of NVIDIA's own wheels.
need_toolkit() {
    local nvcc
    nvcc=$(PATH=${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin command -v nvcc || true)
    if [ -n "$nvcc" ]; then
        toolkit=$(dirname "$(dirname "$(readlink -f "$nvcc")")")
        return
    fi
    need_wheels toolkit nvidia-cuda-{nvcc,crt}==13.0.88 nvidia-nvvm==13.0.88 \
        nvidia-cuda-{cccl,cupti,culibos}==13.0.85 nvidia-cuda-runtime==13.0.96 nvidia-nvtx==13.0.85
    toolkit=$deps/toolkit/nvidia/cu13
    # This is where the preload then finds CUPTI.
    export CUDA_HOME=$toolkit
}

# build_in FOLDER CMAKE_OPTION...
build_in() {
    local folder=$1
    shift
    say "Building in $folder"
    cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING -DCUDATRACE_TOOLKIT="$toolkit" "$@" >/dev/null
    cmake --build "$folder" | grep -v '^\[[0-9]*/[0-9]*\] ' || [ "${PIPESTATUS[0]}" -eq 0 ]
}
