#!/usr/bin/env bash
# Runs the offline side under ASan and UBSan. test.sh must have built build/test.
#   sanitize.sh                    the offline suites, then a short seeded pass of each fuzzer
#   sanitize.sh SECONDS [NAME...]  the fuzzers, for that long each; their corpora are kept
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "$0")/setup.sh"

tests=$root/build/test/tests
build=$root/build/sanitized
suites='arguments|assertions|baseline|causes|check|command|core|deps|device_code|diff|doctor|explain|export'
suites+='|faults|hangs|injection|jobs|launch_limits|loads|logs|pack|reader|recorded|releases|rules|runs|saved_logs|scopes|secrets|tensorrt'
suites+='|dangling_link|log_verdicts|mixed_install|older_copy|placeholder|posted_logs|site_signatures|descriptors|engines|parser|plans|recorded_tensorrt'
suites+='|blame|field_pool|machine|mismatches|recorded_jobs|recorded_xid|recurrence'

run_offline_suites() {
    say "The offline suites under ASan and UBSan"
    # The tests find the command and the preload from their own path.
    local layout=$build/layout status=0
    rm -rf "$layout"
    mkdir -p "$layout/bin" "$layout/reports"
    cp -al "$tests" "$tests/../lib" "$layout"
    ln "$build/bin/cudatrace" "$layout/bin"
    ASAN_OPTIONS=log_path=$layout/reports/asan UBSAN_OPTIONS=log_path=$layout/reports/ubsan \
        run_suites "$layout/tests/cudatrace-tests" --filter "@($suites)/*" || status=$?
    # A test may expect the command to fail, so the reports decide too.
    ! grep -r -m 30 . "$layout/reports" && [ "$status" -eq 0 ]
}

# put_seeds NAME FOLDER PART: takes only the traces with PART in their path.
put_seeds() {
    case $1 in
    trace) find "$tests/recorded" -path "*$3*.trace" -size -200k -exec cp --backup=numbered -t "$2" {} + ;;
    pack) zcat "$tests/format-1.cudatrace.gz" >"$2/plain" && truncate -s 70000 "$2/plain" && cp "$tests"/*.gz "$2" ;;
    core) cp "$tests"/recorded/gpu/dumps/*.core "$2" ;;
    log) cp "$tests"/logs/*.log "$tests"/logs/healthy/*.log "$2" ;;
    signatures) cp "$root"/src/signatures/data/{driver,loader,toolkit,wsl}.ini "$2" ;;
    saved_log)
        local log=$tests/logs/not-a-header.log packer
        for packer in gzip bzip2 xz zstd; do "$packer" <"$log" >"$2/$packer"; done
        iconv -f UTF-8 -t UTF-16 "$log" >"$2/utf-16"
        printf '%s\n' '{"log":"{\"a\":[\"\u2018b\"]}\n","stream":"","time":""}' '{"__CURSOR":"","MESSAGE":[27,10]}' >"$2/json"
        echo '{"cells":[{"outputs":[{"text":["a"]},{"ename":"b","traceback":["c"]}]}]}' >"$2/notebook"
        (cd "$2" && tar -b 1 -cf tar gzip json && zip -q zip.zip tar notebook)
        ;;
    baseline) cp "$tests/format-1.baseline" "$2" ;;
    loader_cache) head -c 8192 /etc/ld.so.cache >"$2/start" && cp /etc/ld.so.cache "$2" ;;
    device_code)
        objcopy -O binary -j .nv_fatbin "$(find "$tests/gpu" -name libengine.so -print -quit)" "$2/fatbin"
        printf '.version 8.7\n.target sm_90a\n' >"$2/ptx"
        cp "$tests/../lib/libcudatrace.so" "$2/elf" && truncate -s 256 "$2/elf"
        ;;
    esac
}

# fuzz NAME CORPUS PART LIBFUZZER_OPTION...
fuzz() {
    local name=$1 corpus=$2 part=$3 scratch=$build/scratch/$1
    shift 3
    rm -rf "$scratch"
    mkdir -p "$corpus" "$scratch/seeds"
    put_seeds "$name" "$scratch/seeds" "$part"
    # GLib before 2.76 has an allocator of its own, which hides errors.
    G_SLICE=always-malloc TMPDIR=$scratch "$build/bin/${name}_fuzzer" -timeout=20 -malloc_limit_mb=512 \
        -artifact_prefix="$build/$name-" "$@" "$corpus" "$scratch/seeds" >"$build/$name.log" 2>&1 ||
        { tail -n 60 "$build/$name.log" && return 1; }
    echo "$name: $(tail -n 1 "$build/$name.log")"
}

need_packages "${sanitizer_packages[@]}"
build_in "$build" -DCMAKE_C_COMPILER=clang -DCUDATRACE_SANITIZE=ON
names=("${@:2}")
[ $# -gt 1 ] || names=(trace pack core device_code loader_cache baseline log saved_log signatures)
[ $# -gt 0 ] || run_offline_suites
say "Fuzzers"
for name in "${names[@]}"; do
    if [ $# -gt 0 ]; then
        fuzz "$name" "$build/corpus/$name" "" -max_total_time="$1"
    else
        runs=1500
        [[ $name != trace && $name != pack ]] || runs=150 # each of theirs is slow
        fuzz "$name" "$build/scratch/$name/corpus" story -seed=1 -runs=$runs
    fi
done
