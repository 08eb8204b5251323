/* `cudatrace explain LOG`, on logs that are written down. */
#include "harness/harness.h"

SUITE(logs);

static const struct {
    const char *name;
    const char *verdict;
    int line;
    const char *needles[3];
} cases[] = {
    {"jetson-pycuda",
     "error[not-a-header]",
     17,
     {"#include <locale> found the program /usr/bin/locale", "take /usr/bin out of CPATH"}},
    {"pytorch-cub",
     "error[header-not-on-path]",
     8,
     {"-Ithird_party/cub", "only from CUDA 11 on", "toolkit: CUDA 10.1"}},
    {"mpi-semicolons",
     "error[flag-run-as-command]",
     6,
     {"-funwind-tables as a command", "has -pthread;-fexceptions;", "CMake list"}},
    {"tensorrt-link",
     "error[soname-mismatch] error[package-conflict]",
     5,
     {"libnvinfer.so (TensorRT) was built for CUDA 10.2, but this machine has CUDA 11.2",
      "5 undefined references"}},
    {"soname-mismatch", "error[soname-mismatch]", 9, {"libcublas.so.12", "libcublas.so.11"}},
    {"library-shadowed", "error[library-shadowed]", 7, {"libnvJitLink.so.12", "LD_LIBRARY_PATH"}},
    {"driver-mismatch", "error[driver-mismatch]", 2, {"/usr/local/cuda-12.8/compat/libcuda.so.1"}},
    {"header-not-installed", "error[header-not-installed]", 6, {"cusparse.h", "libcusparse-dev"}},
    {"header-moved", "error[header-moved]", 4, {"cub/cub.cuh", "CUDA 11"}},
    {"host-compiler-unsupported",
     "error[host-compiler-unsupported]",
     4,
     {"gcc up to 12", "-ccbin g++-12"}},
    {"gpu-unsupported", "error[gpu-unsupported]", 4, {"compute_61 is too old", "CUDA 13.0"}},
    {"framework-mismatch",
     "error[framework-mismatch]",
     14,
     {"CUDA 11.7", "CUDA 12.4", "--no-build-isolation"}},
    {"link-library-missing", "error[link-library-missing]", 1, {"libcuda.so", "lib64/stubs"}},
    {"package-conflict",
     "error[package-conflict]",
     11,
     {"cuda11.8", "cuda12.6", "libnvinfer10=10.4.0.26-1+cuda11.8"}},
    {"not-a-header", "error[not-a-header]", 4, {"/usr/bin/locale", "CPATH"}},
    {"toolkit-mismatch", "error[toolkit-mismatch]", 4, {"ptxas", "PTX 9.2", "9.0"}},
    {"flag-run-as-command", "error[flag-run-as-command]", 4, {"semicolon", "CMake"}},
};

static const char *title_of(json_t *report, size_t index)
{
    const char *whole = finding_text(report, index);
    return text("%.*s", (int)strcspn(whole, "\n"), whole);
}

Test(logs, each_gets_its_cause_first)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_t *report = findings_of(text("cudatrace explain $TESTS/logs/%s.log", cases[i].name));
        EXPECT_EQUAL(verdict(report), cases[i].verdict);
        cr_expect(json_integer_value(finding_fact(report, 0, "line")) == cases[i].line, "%s",
                  finding_text(report, 0));
        cr_expect(json_is_false(json_object_get(report, "examined_machine")), "%s", cases[i].name);
        for (size_t k = 0; k < G_N_ELEMENTS(cases[i].needles) && cases[i].needles[k]; k++)
            EXPECT_CONTAINS(finding_text(report, 0), cases[i].needles[k]);
    }
    EXPECT_EQUAL(title_of(findings_of("cudatrace explain - < $TESTS/logs/tensorrt-link.log"), 1),
                 "tensorrt was built for cuda11.3, but this machine has CUDA 11.2");
}

Test(logs, they_read_the_same_as_people_bring_them)
{
    static const struct {
        const char *filter;
        bool keeps_lines;
    } changes[] = {
        {"sed -E 's/(error|warning|not found|cuda)/\\x1b[01;31m\\x1b[K\\1\\x1b[m\\x1b[K/g'", true},
        {"sed -E 's/(error|cuda)/[01;31m[K\\1[m[K/g'", true},
        {"sed -E 's/(error|cuda)/\\x1b]8;;https:x\\x07\\1^[[0m/g'", true},
        {"sed 's/$/\\r/'", true},
        {"sed 's/^/ 10% [==>   ]\\r 90% [=====>]\\r/'", true},
        {"sed 's/^/2026-03-04T10:11:12.1234567Z /'", true},
        {"sed 's/^/#14 23.51 /'", true},
        {"sed 's/^/[10:11:12] [rank0]:     /'", true},
        {"sed 's/^/> /'", true},
        {"sed -E \"s/['‘\\`]([^ '’]*)['’]/“\\1”/g\"", true},
        {"sed -E \"s/['\\\"\\`]|‘|’//g\"", true},
        {"sed \"s/&/\\&amp;/g; s/</\\&lt;/g; s/>/\\&gt;/g; s/'/\\&#39;/g; s/ /\\xc2\\xa0/g\"",
         true},
        {"LC_ALL=C sed 's/^/\\xff\\x00\\xb7 /; s/$/ \\x00\\x01/'", true},
        {"iconv -t UTF-16", true},
        {"tr '\\n' ' '", false},
        {"(head -c 100000 /dev/zero | tr '\\0' x; echo -n ' '; tr '\\n' ' ')", false},
        {"(printf 'Hi, I get an error with CUDA, and it failed again:\\n```\\n'; cat; printf "
         "'```\\nAny ideas?')",
         false},
    };
    /* Each change meets the same code with every log, and ASan is slow to start. */
    size_t stride = is_sanitized() ? 8 : 1;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i += stride) {
        json_t *clean = findings_of(text("cudatrace explain $TESTS/logs/%s.log", cases[i].name));
        for (size_t k = 0; k < G_N_ELEMENTS(changes); k++) {
            json_t *report = findings_of(text("%s < $TESTS/logs/%s.log | cudatrace explain -",
                                              changes[k].filter, cases[i].name));
            cr_expect(g_str_equal(verdict(report), cases[i].verdict) &&
                          g_str_equal(title_of(report, 0), title_of(clean, 0)) &&
                          (!changes[k].keeps_lines ||
                           json_integer_value(finding_fact(report, 0, "line")) == cases[i].line),
                      "%s after %s: %s", cases[i].name, changes[k].filter,
                      *verdict(report) ? finding_text(report, 0) : "nothing");
        }
    }
}

Test(logs, a_symptom_is_found_wherever_a_long_line_is_cut)
{
    for (int padding = 16384 - 2048 - 80; padding < 16384 + 40; padding += 97)
        EXPECT_CONTAINS(expect_log(text("%s /usr/bin/ld: cannot find -lcudnn %s",
                                        text("%0*d", padding, 0), text("%0*d", 20000, 0)),
                                   "error[link-library-missing]"),
                        "for -lcudnn\n");
}

/* A log, its verdict, and what the first finding has. */
static void expect_all(const char *const (*rows)[3], size_t count)
{
    for (size_t i = 0; i < count; i++)
        EXPECT_CONTAINS(expect_log(rows[i][0], rows[i][1]), rows[i][2]);
}

Test(logs, kinds_that_need_other_tools_than_are_here)
{
    static const char *const rows[][3] = {
        {"Cuda compilation tools, release 12.9, V12.9.41\na.c:1:10: fatal error: nvToolsExt.h: No "
         "such file or directory",
         "error[header-moved]", "from nvtx3/"},
        {"Cuda compilation tools, release 12.4, V12.4.99\na.c:1:10: fatal error: nvToolsExt.h: No "
         "such file or directory",
         "error[header-not-installed]", "cuda-nvtx-12-4"},
        {"/usr/local/cuda-11.4/bin/nvcc -c a.cu\na.cu:1:10: fatal error: cuda_fp8.h: No such file "
         "or directory",
         "error[header-moved]", "CUDA 11.8"},
        {"nvcc -c a.cu\ncc1plus: fatal error: cuda_runtime.h: No such file or directory",
         "error[header-not-installed]", "cuda-cudart-dev"},
        {"cc1plus: fatal error: a.cu: No such file or directory", "error[no-known-cause]",
         "line: 1"},
        {"a.cu:1:10: fatal error: helper_cuda.h: No such file or directory", "error[header-moved]",
         "cuda-samples"},
        {"g++ -c a.cpp\na.cpp:1:10: fatal error: cuda_runtime.h: No such file or directory",
         "error[header-not-on-path]", "CUDA::cudart"},
        {"a.cu:1:10: fatal error: cub/x.cuh: No such file or directory\n$ find . -name "
         "x.cuh\n./ext/a/cub/x.cuh",
         "error[header-not-on-path]", "-I./ext/a\n"},
        {"a.c:1:10: 致命错误：cudnn.h：没有那个文件或目录", "error[header-not-installed]", "cuDNN"},
        {"/usr/local/cuda-11.6/bin/nvcc -c a.cu\nnvcc fatal   : Unsupported gpu architecture "
         "'compute_89'",
         "error[gpu-unsupported]", "too new for this toolkit: it came with CUDA 11.8"},
        {"nvcc fatal   : Unsupported gpu architecture 'compute_20'", "error[gpu-unsupported]",
         "too old"},
        {"CUDA detected: 12.8\nnvcc fatal   : Unsupported gpu architecture 'compute_120'",
         "error[gpu-unsupported]", "from another toolkit"},
        {"/usr/include/c++/11/bits/std_function.h:435:145: error: parameter packs not expanded "
         "with '...':",
         "error[host-compiler-unsupported]", "-ccbin g++-10"},
        {"Exception: Installed CUDA version 11.8 does not match the version torch was compiled "
         "with 12.1, unable",
         "error[framework-mismatch]", "CUDA 11.8, but PyTorch was built with CUDA 12.1"},
        {"nvlink fatal   : Input file 'a.o' newer than toolkit (124 vs 120)",
         "error[toolkit-mismatch]", "nvlink"},
        {"OSError: CUDA_HOME environment variable is not set. Please set it",
         "error[toolkit-not-found]", "devel images"},
        {"ld: предупреждение: libcudnn.so.8, нужное для /a/libnvinfer.so, не найдено (попробуйте "
         "задать -rpath или -rpath-link)\nmake: *** [a] Ошибка 1",
         "error[library-not-installed]", "libnvinfer.so needs libcudnn.so.8"},
        {"ld: warning: libcuda.so.1, needed by /a/libx.so, not found (try using -rpath or "
         "-rpath-link)\nld: /a/libx.so: undefined reference to `cuInit'",
         "error[link-library-missing]", "--allow-shlib-undefined"},
        {" libnvinfer8 : Depends: libcublas-11-3 but it is not installable",
         "error[package-conflict]", "repository for this distribution and for CUDA 11.3"},
        {" tensorrt depends on libnvinfer8 (= 8.0.1-1+cuda11.3); however:",
         "error[package-conflict]", "tensorrt needs libnvinfer8"},
    };
    expect_all(rows, G_N_ELEMENTS(rows));
}

Test(logs, the_loaders_messages_from_another_machine)
{
    static const char *const rows[][3] = {
        {"./a: error while loading shared libraries: libcuda.so.1: cannot open shared object file: "
         "No such file or directory",
         "error[no-driver]", "--gpus all"},
        {"RuntimeError: Found no NVIDIA driver on your system.", "error[no-driver]",
         "no NVIDIA driver"},
        {"ImportError: libcudart.so.11.0: nie można otworzyć pliku obiektu dzielonego: Nie ma "
         "takiego pliku ani katalogu\n$ ls /opt/k/lib\nlibcudart.so  libcudart.so.11.0  "
         "libnvrtc.so",
         "error[library-not-on-path]", "export LD_LIBRARY_PATH=/opt/k/lib"},
        {"Cuda compilation tools, release 12.1, V12.1.105\nOSError: libnvrtc-builtins.so.12.1: "
         "cannot open shared object file: No such file or directory",
         "error[library-not-installed]", "cuda-nvrtc-12-1"},
        {"\tlibcudnn.so.8 => not found\n\tlibnccl.so.2 => not found",
         "error[library-not-installed]", "libcudnn.so.8 (and 1 more)"},
        {"Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9.1, libcudnn_ops.so.9, "
         "libcudnn_ops.so}",
         "error[library-not-installed]", "libcudnn_ops.so.9,"},
        {"UserWarning: libnvinfer.so.7: cannot open shared object file: No such file or directory",
         "warning[library-not-installed]", "libnvinfer.so.7"},
        {"Warning: libextra.so.1: cannot open shared object file: No such file or directory",
         "note[library-not-installed]", "libextra.so.1"},
        {"ImportError: /v/site-packages/flash_attn_2_cuda.so: undefined symbol: "
         "_ZN3c105ErrorC2ENS_14SourceLocationESs",
         "error[cxx-abi-mismatch]", "the old C++ string ABI"},
        {"ImportError: /v/site-packages/x.so: undefined symbol: _ZN3c104cuda9SetDeviceEi",
         "error[missing-symbol]", "another PyTorch"},
        {"OSError: /v/site-packages/nvidia/cublas/lib/libcublas.so.11: symbol "
         "cublasLtGetStatusString version libcublasLt.so.11 not defined in file libcublasLt.so.11 "
         "with link time reference",
         "error[library-shadowed]", "libcublas and libcublasLt come from two different installs"},
        {"ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by "
         "/v/libx.so)",
         "error[missing-symbol]", "libx.so needs version GLIBCXX_3.4.30"},
        {"ImportError: /v/libgomp.so.1: cannot allocate memory in static TLS block",
         "error[failed-load]", "LD_PRELOAD"},
    };
    expect_all(rows, G_N_ELEMENTS(rows));
}

Test(logs, errors_at_run_time_get_their_meaning_and_a_command)
{
    static const char *const rows[][3] = {
        {"$ X=1 python train.py --lr 3\nRuntimeError: CUDA error: an illegal memory access was "
         "encountered",
         "error[device-fault]", "cudatrace run -- env X=1 python train.py --lr 3\n"},
        {"$ ./a; rm -rf x\nCUDA error 700", "error[device-fault]", "-- PROGRAM\n"},
        {"RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling\nwhat(): CUDA "
         "error: device-side assert triggered",
         "error[device-fault]", "follows: CUBLAS_STATUS_EXECUTION_FAILED on line 1"},
        {"RuntimeError: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR", "error[failed-call]",
         "causes: a full GPU"},
        {"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB",
         "error[out-of-memory]", "other processes"},
        {"[TensorRT] ERROR: engine.cpp (169) - Cuda Error in execute: 9", "error[launch-config]",
         "cudatrace run -- PROGRAM"},
        {"[E] [TRT] 1: [runner.cpp::execute::513] Error Code 1: Cuda Runtime (invalid resource "
         "handle)",
         "error[wrong-context]", "the current CUDA context is not"},
        {"[TRT] [E] 1: Error Code 1: Serialization (Serialization assertion failed.Version tag "
         "does not match. Note: Current Version: 232, Serialized Engine Version: 205)\n"
         "[TRT] [E] 4: Error Code 4: Internal Error (Engine deserialization failed.)",
         "error[tensorrt-engine-version]", "Current Version: 232"},
        {"[TRT] [E] 2: something new", "error[tensorrt-error]", "cudatrace run -- PROGRAM"},
        {"CUDA_VISIBLE_DEVICES=\nRuntimeError: No CUDA GPUs are available", "error[no-device]",
         "hides them all"},
        {"LD_LIBRARY_PATH=/k/lib64/stubs:/k/lib64\nCUDA failure 34: CUDA driver is a stub library",
         "error[stub-driver]", "remove /k/lib64/stubs from LD_LIBRARY_PATH"},
        {"RuntimeError: Cannot re-initialize CUDA in forked subprocess.", "error[cuda-after-fork]",
         "spawn"},
        {"[Rank 1] Watchdog caught collective operation timeout: WorkNCCL",
         "error[collective-hang]", "find the rank at fault"},
        {"DistBackendError: NCCL error\nncclSystemError: System call failed",
         "error[nccl-system-call]", "--shm-size"},
    };
    expect_all(rows, G_N_ELEMENTS(rows));
    EXPECT_EQUAL(verdict(findings_of("cudatrace explain 'CUDA error: invalid device ordinal'")),
                 "error[bad-ordinal]");
}

Test(logs, what_went_well_gives_no_finding)
{
    static const char *const healthy[] = {
        "g++ -Werror -DON_ERROR=1 -c error.cpp -o error.o\n-- Performing Test HAS_X - Failed\n-- "
        "Could NOT find CUDNN",
        "a.cu:9:5: warning: enumeration value 'cudaErrorAssert' not handled in switch\n    9 | if "
        "(failed) throw Error(\"CUDA error: out of memory\");",
        "    if (error == cudaErrorMemoryAllocation)\n        return cudaErrorInvalidValue; // "
        "failed",
        "[ RUN      ] Errors.cudaErrorInvalidValue\n[       OK ] Errors.cudaErrorInvalidValue (0 "
        "ms)",
        "g++ -o a a.o -L/x\n/usr/bin/ld: warning: libcudart.so.10.2, needed by /x/libnvinfer.so, "
        "not found (try using -rpath or -rpath-link)",
        "/usr/bin/ld: skipping incompatible /usr/lib/libcuda.so when searching for -lcuda",
        "conftest.c:3:10: fatal error: nccl.h: No such file or directory\nconfigure: exit 0",
        "cc -c old.c\nold.c:1:1: error: gone\nmake: [Makefile:3: old.o] Error 1 (ignored)",
        "Building wheels for collected packages: x\n  a.c:1:10: fatal error: cuda.h: No such file "
        "or directory\n  error: subprocess-exited-with-error\n"
        "ERROR: pip's dependency resolver does not take all into account\nSuccessfully installed "
        "x-1.0",
        "running build_ext\nUserWarning: CUDA initialization: Found no NVIDIA driver on your "
        "system.",
        "Package: tensorrt\nDepends: libnvinfer8 (= 8.0.1-1+cuda11.3), libnvinfer-plugin8 (= "
        "8.0.1-1+cuda11.3)",
        "Max error: 0.000000\nloss 0.31, val error: 1e-3\nCUDA error: no error\nTest Error: 0.2",
        "ERROR: ld.so: object 'libx.so' from LD_PRELOAD cannot be preloaded (cannot open shared "
        "object file): ignored.",
        "HEAD is now at 1234abc Fix CUDA error: invalid configuration argument in softmax",
        "fatal: not a git repository (or any of the parent directories): .git\ncc -c a.c",
        "make: /opt/none/bin/nvcc: No such file or directory\ncc -c a.c",
        "generator: error: no cache\n[100%] Built target a",
        "open: invalid argument, out of memory, and trying again",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(healthy); i++)
        expect_log(healthy[i], "");
    expect_log(
        "The detected CUDA version (12.1) has a minor version mismatch with the version that was "
        "used to compile PyTorch (12.4).",
        "note[toolkit-minor-mismatch]");
    expect_log(
        "n:1:1 [0] NCCL INFO NET/Plugin : Plugin load returned 2 : libnccl-net.so: cannot open "
        "shared object file: No such file or directory",
        "note[nccl-optional-part]");
    /* A later success that has nothing to do with it clears nothing. */
    expect_log("ld: cannot find -lcuda\nmake: *** [a] Error 1\n[100%] Built target b\n$ pip "
               "install y\nSuccessfully installed y-1",
               "error[link-library-missing]");
    expect_log("a.c:1:10: fatal error: nccl.h: No such file or directory\n[100%] Built target "
               "b\nmake[2]: *** [a.o] Error 1",
               "error[header-not-installed]");
    expect_log("Building wheels for collected packages: x\nld: cannot find -lcuda\nERROR: Could "
               "not build wheels for x\nSuccessfully installed y-1",
               "error[link-library-missing]");
    expect_log("+ nvcc -c a.cu\nsh: 1: nvcc: not found\n+ cc -c b.c", "error[toolkit-not-found]");
    expect_log("1: W tensorflow/a.cc:64] dlerror: libcudart.so.11.0: cannot open shared object "
               "file: No such file or directory\nValueError: wrong shape",
               "error[library-not-installed] error[no-known-cause]");
}

Test(logs, an_unknown_failure_gets_its_first_line_and_no_guess)
{
    static const char *const rows[][3] = {
        {"FAILED: a.o\na.cu(12): error: identifier \"blur\" is undefined\nninja: build stopped",
         "error[no-known-cause]", "line: 2: a.cu(12): error"},
        {"x\na.c:3:5: Fehler: expected ';'\nmake: *** [a.o] Fehler 1", "error[no-known-cause]",
         "no known cause; the first error is on line 2"},
        {"a.c:1:10: fatal error: cuda.h: Permission denied", "error[no-known-cause]", "line: 1"},
        {"/usr/include/c++/12/type_traits(92): error: static assertion failed",
         "error[no-known-cause]", "line: 1"},
        {"a.c:(.text+0xa): undefined reference to `cudaBlur'", "error[no-known-cause]", "line: 1"},
        {"Traceback (most recent call last):\nValueError: invalid argument",
         "error[no-known-cause]", "line: 2"},
        {"bash: -c: line 1: syntax error: unexpected end of file", "error[no-known-cause]",
         "line: 1"},
        {"Traceback (most recent call last):\nAssertionError", "error[no-known-cause]", "line: 2"},
        {"FAILED: a.o\nnvcc -c a.cu\nKilled", "error[no-known-cause]", "line: 3"},
        {"NVIDIA-SMI has failed because it couldn't communicate", "error[no-known-cause]",
         "line: 1"},
        {"/usr/bin/ld: cannot find b.o: No such file or directory\ncollect2: error: ld returned 1 "
         "exit status",
         "error[no-known-cause]", "line: 1"},
        {"make: nvcc: No such file or directory\ncc -c a.c\na.c:1:9: error: expected expression",
         "error[no-known-cause]", "line: 3"},
        {"E: Unable to locate package vim", "error[no-known-cause]", "line: 1"},
        {"make: *** [all] Error 3", "error[no-known-cause]", "line: 1"},
        {"a.c:3:5: error: expected ';'\nb.c:1:10: fatal error: nccl.h: No such file or directory",
         "error[no-known-cause] error[header-not-installed]", "line: 1"},
    };
    expect_all(rows, G_N_ELEMENTS(rows));
}

Test(logs, text_stays_text)
{
    const char *finding = expect_log(
        "$ $(touch a)\n/x/`touch`;b/bin/nvcc -c a.cu\nexport LD_LIBRARY_PATH=$(touch c)\n"
        "ld: cannot find -lcuda \xc2\x9b"
        "2J \xff",
        "error[link-library-missing]");
    EXPECT_LACKS(finding, "\xc2\x9b");
    EXPECT_CONTAINS(expect_log("/a;id/bin/nvcc -c a.cu\ncc -c b.c\nld: cannot find -lcudart",
                               "error[link-library-missing]"),
                    "-L'/a;id'/lib64");
    EXPECT_CONTAINS(expect_log("/a;id/bin/nvcc -c a.cu\ncc -c b.c\nb.c:1:1: fatal error: cuda.h: "
                               "No such file or directory",
                               "error[header-not-on-path]"),
                    "-I'/a;id'/include");
    /* NOLINTNEXTLINE(misc-misleading-bidirectional) */
    EXPECT_CONTAINS(expect_log("error: \xe2\x80\xaegone", "error[no-known-cause]"), "\\u202egone");
    shell("printf '#!/bin/sh\\ntouch ran\\n' > nvcc; chmod +x nvcc; mkdir bin; cp nvcc bin; cp "
          "nvcc bin/g++-9; touch a.cu");
    shell("echo \"$PWD/bin/nvcc -c a.cu\nunsupported GNU version! gcc versions later than 9 are\" "
          "| PATH=$PWD/bin:$PATH cudatrace explain --here -");
    EXPECT_EQUAL(shell("ls").out, "a.cu\nbin\nlog\nnvcc\n");
}

Test(logs, what_is_no_log_is_refused)
{
    static const char *const rows[][2] = {
        {"empty", "empty is empty"},   {"z.gz", "cut short"},
        {"/bin/sh", "cudatrace deps"}, {".", "is a folder"},
        {"none.log", "is no file"},    {"--here --elsewhere empty", "exclude each other"},
    };
    shell("echo > empty; echo error | gzip | head -c 20 > z.gz");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct result result = shell("cudatrace explain %s", rows[i][0]);
        cr_expect(result.status == 2, "%s", rows[i][0]);
        EXPECT_CONTAINS(result.err, rows[i][1]);
    }
}

Test(logs, memory_does_not_grow_with_the_log)
{
    require_no_sanitizer();
    struct result result =
        shell("(seq 400000 | sed 's|.*|/w/f&.c:1:1: error: /cuda-12.1/ libcu&.so => /a/libcu&.so.1 "
              "-I/x|'; "
              "head -c 60000000 /dev/zero | tr '\\0' x; echo ' ld: cannot find -lcuda') | "
              "(ulimit -d 40000; cudatrace explain -)");
    EXPECT_CONTAINS(result.out, "line     400001: ");
}
