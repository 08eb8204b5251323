/* `cudatrace explain` and `cudatrace run -- make`, on what the real tools print. */
#include "harness/harness.h"

static void use_toolkit(void)
{
    harness_enter();
    g_setenv("TOOLKIT", g_strchomp((char *)shell("cat $TESTS/toolkit").out), TRUE);
    g_setenv("PATH", text("%s/bin:%s", g_getenv("TOOLKIT"), g_getenv("PATH")), TRUE);
    static const char *const search_paths[] = {"CPATH",     "LIBRARY_PATH", "LD_LIBRARY_PATH",
                                               "CUDA_HOME", "MAKEFLAGS",    "MAKELEVEL"};
    for (size_t i = 0; i < G_N_ELEMENTS(search_paths); i++)
        g_unsetenv(search_paths[i]);
    shell("echo '__global__ void k() {}' > a.cu; echo 'int main() {}' > m.c; "
          "printf '#!/bin/sh\\nexec g++ -U__GNUC__ -D__GNUC__=$POSE \"$@\"\\n' > poser; chmod +x "
          "poser");
}

#define SUITE_WITH_TOOLKIT(name) \
    TestSuite(name, .init = use_toolkit, .fini = harness_leave, .timeout = 240)
SUITE_WITH_TOOLKIT(real_logs);

static const char *explain_output(const char *command, const char *options, const char *expected)
{
    shell("(%s) > log 2>&1", command);
    json_t *report = findings_of(text("cudatrace explain %s log", options));
    cr_expect(g_str_equal(verdict(report), expected), "%s gave \"%s\" for:\n%s", command,
              verdict(report), shell("head -c 3000 log").out);
    return *verdict(report) ? finding_text(report, 0) : "";
}

Test(real_logs, nvcc_and_ptxas)
{
    static const char *const rows[][3] = {
        {"nvcc -arch=sm_30 -c a.cu", "error[gpu-unsupported]",
         "sm_30 is too old for this toolkit: CUDA 10.2 was the last"},
        {"nvcc -gencode arch=compute_990,code=sm_990 -c a.cu", "error[gpu-unsupported]",
         "in no CUDA release"},
        {"nvcc -arch=sm_86a -c a.cu", "error[gpu-unsupported]", "write sm_86,"},
        {"nvcc -arch=sm_8.6 -c a.cu", "error[gpu-unsupported]", "write sm_86,"},
        {"printf 'int x\\n#include <vector>' > n.cu; nvcc --version; nvcc -c n.cu",
         "error[no-known-cause]", "expected a"},
        {"POSE=99 nvcc -ccbin ./poser -c a.cu", "error[host-compiler-unsupported]",
         "accepts gcc up to 1"},
        {"echo '#include <string>' > s.cu; POSE=6 nvcc -ccbin ./poser -c s.cu",
         "error[host-compiler-unsupported]", "cannot parse the headers of gcc"},
        {"cp a.cu a.cpp; nvcc -c a.cpp", "error[not-compiled-as-cuda]", "which has no __global__"},
        {"echo 'int f() { return threadIdx.x; }' > k.h; echo '#include \"k.h\"' > k.c; gcc -c k.c",
         "error[not-compiled-as-cuda]", "#ifdef __CUDACC__"},
        {"echo 'int f() { return threadIdxs; }' > t.cpp; g++ -c t.cpp", "error[no-known-cause]",
         "threadIdxs"},
        {"nvcc -ccbin nonesuch -c a.cu", "error[host-compiler-missing]", "-ccbin"},
        {"nvcc -ptx a.cu; sed -i 's/^.version.*/.version 29.2/' a.ptx; ptxas a.ptx",
         "error[toolkit-mismatch]", "wrote PTX 29.2"},
        {"echo '__global__ void k() { asm(\"wgmma.fence.sync.aligned;\"); }' > w.cu; nvcc "
         "-arch=sm_80 -c w.cu",
         "error[target-too-old]", "wgmma.fence, which sm_80 lacks"},
        {"printf '#undef CUDART_VERSION\\n#define CUDART_VERSION 11080\\n#include "
         "<cuda/std/array>' > c.cu; nvcc -c c.cu",
         "error[toolkit-mismatch]", "nvcc and the CUDA headers"},
        {"echo '__global__ void k() { blur(); }' > u.cu; nvcc -c u.cu", "error[no-known-cause]",
         "u.cu(1): error"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        EXPECT_CONTAINS(explain_output(rows[i][0], "", rows[i][1]), rows[i][2]);
    explain_output(
        "echo 'void f() { int error = cudaErrorAssert; }' > g.cu; nvcc --verbose -c g.cu", "", "");
}

Test(real_logs, a_program_that_is_included)
{
    shell("echo '#include <iomanip>' > i.cpp; mkdir bin own; cp /bin/true bin/locale; echo 1.2.3 > "
          "own/version; echo '#include <version>' > v.cpp");
    g_setenv("CPATH", text("%s/bin", here()), TRUE);
    const char *finding =
        explain_output("set -x; g++ -fdiagnostics-color=always -fmax-errors=50 -c i.cpp", "",
                       "error[not-a-header]");
    EXPECT_CONTAINS(finding, text("take %s/bin out of CPATH", here()));
    g_unsetenv("CPATH");
    EXPECT_CONTAINS(explain_output("set -x; g++ -fmax-errors=50 -I$PWD/bin -c i.cpp", "",
                                   "error[not-a-header]"),
                    "remove -I");
    EXPECT_CONTAINS(explain_output("g++ -Iown -c v.cpp", "", "error[not-a-header]"), "-iquote");
}

Test(real_logs, a_header_is_looked_for_only_on_the_logs_own_machine)
{
    const char *build = "cd p/src; set -x; g++ -c $PWD/r.cpp";
    shell("mkdir -p p/.git p/src p/third_party/cub/cub/block; touch "
          "p/third_party/cub/cub/block/block_reduce.cuh; "
          "echo '#include <cub/block/block_reduce.cuh>' > p/src/r.cpp; echo '#include "
          "<nvrtc_new.h>\n#include <x.h>' > p/src/n.cpp");
    EXPECT_CONTAINS(explain_output(build, "", "error[header-not-on-path]"),
                    text("give the compiler -I%s/p/third_party/cub\n", here()));
    EXPECT_LACKS(finding_text(findings_of("cudatrace explain --elsewhere log"), 0), "third_party");
    shell("echo 'In file included from /home/runner/work/p/a.h:3,' >> log");
    cr_expect(
        json_is_false(json_object_get(findings_of("cudatrace explain log"), "examined_machine")));

    make_files("toolkit k 13000 15; mkdir -p k/include/cccl/thrust; touch "
               "k/include/cccl/thrust/sort_of.h; echo '#include <thrust/sort_of.h>' > t.cpp");
    const char *finding = explain_output("echo $PWD/k/bin/nvcc -c a.cu; g++ -c t.cpp", "",
                                         "error[header-not-on-path]");
    EXPECT_CONTAINS(finding, "/k/include/cccl, which is not on");
    EXPECT_CONTAINS(finding, "from CUDA 13 on");
    shell("echo '#include <NvInferNew.h>' > n.cpp");
    EXPECT_CONTAINS(explain_output("g++ -c n.cpp", "", "error[header-not-installed]"),
                    "tensorrt-dev");
}

Test(real_logs, the_compiler_to_use_is_one_that_is_installed)
{
    shell("mkdir bin; touch bin/g++-{8,9,99}");
    EXPECT_CONTAINS(
        finding_text(findings_of("echo 'unsupported GNU version! gcc versions later than 10 are' | "
                                 "PATH=$PWD/bin $(which cudatrace) explain --here -"),
                     0),
        text("fix: give nvcc -ccbin %s/bin/g++-9;", here()));
}

Test(real_logs, linkers)
{
    make_files("bare k/lib64/libnppz.so libnppz.so; bare k/lib64/libnppiz.so.12.1 libnppiz.so.12; "
               "library k/lib64/libcudart.so.10.2 libcudart.so.10.2 'cudaOld(){}'; "
               "library t/libnvinfer.so libnvinfer.so 'f(){cudaOld();}' k/lib64/libcudart.so.10.2");
    g_setenv("CUDA_HOME", text("%s/k", here()), TRUE);
    static const char *const linkers[] = {"bfd", "lld"};
    for (size_t i = 0; i < G_N_ELEMENTS(linkers); i++) {
        const char *link = text("gcc -fuse-ld=%s", linkers[i]);
        EXPECT_CONTAINS(
            explain_output(text("%s m.c -lnppiz", link), "--here", "error[link-library-missing]"),
            "/k/lib64 -l:libnppiz.so.12");
        EXPECT_CONTAINS(explain_output(text("%s m.c -lnppz", link), "--elsewhere",
                                       "error[link-library-missing]"),
                        "found no libnppz.so");
        EXPECT_CONTAINS(
            explain_output(
                text("echo 'int cudaMalloc(); int main() { cudaMalloc(); }' | %s -xc -", link), "",
                "error[library-not-linked]"),
            "put -lcudart after");
    }
    EXPECT_CONTAINS(explain_output("gcc m.c -lnppz", "--here", "error[link-library-missing]"),
                    text("give the linker -L%s/k/lib64", here()));
    const char *finding =
        explain_output("echo 'int f(); int main() { f(); }' | gcc -xc - -Lt -Lk/lib64 -lnvinfer",
                       "--here", "error[library-not-on-path]");
    EXPECT_CONTAINS(finding, text("export LD_LIBRARY_PATH=%s/k/lib64", here()));
    EXPECT_CONTAINS(finding, "1 undefined reference");
}

Test(real_logs, the_loader)
{
    make_files("library good/libcudart.so.12 libcudart.so.12 'f(){} g(){}' $(versioned V2); "
               "program app 'g();' good/libcudart.so.12; "
               "mkdir short text narrow folder folder/libcudart.so.12; echo > "
               "short/libcudart.so.12; seq 999 > text/libcudart.so.12; "
               "cp good/libcudart.so.12 narrow; poke narrow/libcudart.so.12 4 '\\001'; "
               "library old/libcudart.so.12 libcudart.so.12 'f(){}' $(versioned V1); library "
               "poor/libcudart.so.12 libcudart.so.12 'f(){}' $(versioned V2)");
    static const char *const rows[][3] = {
        {"none", "error[library-not-installed]", "app needs libcudart.so.12"},
        {"short", "error[library-broken]", "libcudart.so.12 is"},
        {"text", "error[library-broken]", "libcudart.so.12 is"},
        {"narrow", "error[library-broken]", "libcudart.so.12 is"},
        {"folder", "error[library-broken]", "libcudart.so.12 is"},
        {"old", "error[missing-symbol]", "app needs version V2"},
        {"poor", "error[missing-symbol]", "app needs g"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        EXPECT_CONTAINS(
            explain_output(text("LD_LIBRARY_PATH=%s ./app", rows[i][0]), "--elsewhere", rows[i][1]),
            rows[i][2]);
    g_setenv("LD_LIBRARY_PATH", text("%s/poor:%s/good", here(), here()), TRUE);
    EXPECT_CONTAINS(explain_output("./app", "", "error[library-shadowed]"),
                    "/poor from LD_LIBRARY_PATH");
}

Test(real_logs, cmake_make_and_the_shell_in_other_languages)
{
    shell("printf 'cmake_minimum_required(VERSION 3.18)\\nproject(p C)\\nset(MPI -pthread "
          "-funwind-tables)\\n"
          "set(CMAKE_C_FLAGS \"${MPI}\")\\nadd_executable(m m.c)\\n' > CMakeLists.txt; cmake -S . "
          "-B b -G 'Unix Makefiles'");
    if (!g_file_test("/usr/share/locale/pl/LC_MESSAGES/libc.mo", G_FILE_TEST_EXISTS))
        cr_skip_test("glibc's translations are not installed");
    static const char *const languages[] = {"en", "pl", "de", "fr", "zh_CN", "ru"};
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        /* C.UTF-8 is never translated. */
        const char *speak =
            text("export LOCPATH=$TESTS/locales LC_ALL=en_US.UTF-8 LANGUAGE=%s;", languages[i]);
        EXPECT_CONTAINS(explain_output(text("%s make -C b VERBOSE=1 SHELL=/bin/bash", speak), "",
                                       "error[flag-run-as-command]"),
                        "has -pthread;-funwind-tables");
        EXPECT_CONTAINS(
            explain_output(text("%s gcc m.c -lnvnone", speak), "", "error[link-library-missing]"),
            "libnvnone.so");
        EXPECT_CONTAINS(
            explain_output(text("%s echo '#include <NvInferNew.h>' | gcc -xc -c -", speak), "",
                           "error[header-not-installed]"),
            "TensorRT");
        EXPECT_COUNT(shell("grep New log").out, "No such file", == (i == 0));
        explain_output(text("%s echo 'int f() { return x; }' > e.c; gcc -c e.c", speak), "",
                       "error[no-known-cause]");
        explain_output(text("%s echo 'int f() { int x; }' > w.c; gcc -Wall -c w.c", speak), "", "");
    }
    explain_output("cmake -S . -B n -G Ninja && ninja -C n", "", "error[flag-run-as-command]");
    EXPECT_CONTAINS(explain_output("printf 'gcc -c m.c\\n  -O2\\n' > s.sh; bash s.sh", "",
                                   "error[flag-run-as-command]"),
                    "backslash");
    EXPECT_CONTAINS(
        explain_output("PATH=/none /bin/sh -c 'nvcc a.cu'", "--here", "error[toolkit-not-found]"),
        "which is in /");
    explain_output("sed -i /MPI/d CMakeLists.txt; cmake -S . -B ok && cmake --build ok --verbose",
                   "", "");
}

Test(real_logs, apt)
{
    if (shell("command -v apt-get").status != 0)
        cr_skip_test("apt is not installed");
    shell("mkdir -p lists/partial repo; touch status; echo \"deb [trusted=yes] file:$PWD/repo ./\" "
          "> sources.list; "
          "for v in 10.4-1+cuda11.8 10.7-1+cuda12.6; do for p in libnvinfer10 tensorrt; do "
          "printf 'Package: %%s\\nVersion: %%s\\nArchitecture: all\\nFilename: x\\nSize: 1\\n' $p "
          "$v; "
          "[ $p = tensorrt ] && echo \"Depends: libnvinfer10 (= $v)\"; echo; done; done > "
          "repo/Packages; "
          "echo \"Dir::Etc \\\"$PWD\\\"; Dir::State \\\"$PWD\\\"; Dir::State::status "
          "\\\"$PWD/status\\\"; Dir::Cache \\\"$PWD\\\";\" > apt.conf; "
          "APT_CONFIG=apt.conf apt-get update");
    static const char *const languages[] = {"en", "de", "pl"};
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        const char *apt = text("LOCPATH=$TESTS/locales LC_ALL=en_US.UTF-8 LANGUAGE=%s "
                               "APT_CONFIG=apt.conf apt-get -s install",
                               languages[i]);
        EXPECT_CONTAINS(
            explain_output(text("%s tensorrt=10.4-1+cuda11.8", apt), "", "error[package-conflict]"),
            ": libnvinfer10=10.4-1+cuda11.8\n");
        explain_output(text("%s tensorrt", apt), "", "");
    }
}

Test(real_logs, pip)
{
    shell("mkdir p; echo '#include <NvInferNew.h>' > p/x.c; "
          "echo 'from setuptools import *; setup(name=\"p\", ext_modules=[Extension(\"x\", "
          "[\"x.c\"])])' > p/setup.py");
    const char *build =
        "$TESTS/python -m pip install -v --no-index --no-build-isolation --target out ./p";
    EXPECT_CONTAINS(explain_output(build, "", "error[header-not-installed]"), "TensorRT");
    explain_output(text("echo > p/x.c; %s", build), "", "");
}

Test(real_logs, run_explains_a_failed_build_and_leaves_its_output_alone)
{
    shell("printf 'a:\\n\\t@echo out; test -t 1 && echo terminal; printf \"\\\\377 no newline\" "
          ">&2; echo\\n\\tgcc m.c -lnvnone\\n"
          "b:\\n\\t@echo error: harmless\\nc:\\n\\t@(sleep 0.3; echo late; touch lived) &\\n' > "
          "Makefile");
    static const char *const ways[] = {"%s", "%s 2>&1", "%s > f 2>&1; s=$?; cat f; exit $s",
                                       "script -qec '%s' /dev/null"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(GString) plain = g_string_new(ways[i]);
        g_autoptr(GString) watched = g_string_new(ways[i]);
        g_string_replace(plain, "%s", "make", 1);
        g_string_replace(watched, "%s", "cudatrace run --output report -- make", 1);
        struct result before = shell("%s", plain->str);
        struct result after = shell("%s", watched->str);
        cr_expect(after.status == 2 && before.status == 2);
        EXPECT_EQUAL(after.out, before.out);
        EXPECT_EQUAL(after.err, before.err);
        EXPECT_COUNT(after.out, "terminal", == (i == 3));
        EXPECT_CONTAINS(shell("cat report").out, "error[link-library-missing]");
    }
    EXPECT_LACKS(shell("cudatrace run -- make b").err, "error[");
    EXPECT_LACKS(shell("cudatrace run --no-read-output -- make").err, "error[");
    EXPECT_LACKS(shell("cudatrace run -- sh -c make").err, "error[");
    EXPECT_CONTAINS(shell("cudatrace run --read-output -- sh -c make").err,
                    "error[link-library-missing]");
    EXPECT_EQUAL(
        shell("cudatrace run -- make c; test -e lived || echo early; sleep 1; ls lived").out,
        "early\nlate\nlived\n");
    cr_expect(shell("set -o pipefail; cudatrace run --read-output -- yes | head -n 1").status ==
              141);
}

Test(real_logs, a_builds_test_of_the_machine_is_no_error_and_hides_none)
{
    shell("mkdir -p b/CMakeFiles/3.25; cp $TESTS/programs/echo/mistakes b/app; "
          "cp b/app b/CMakeFiles/3.25/CMakeDetermineCompilerABI_CUDA.bin; "
          "printf 'probe:\\n\\t-b/CMakeFiles/*/*.bin bad_ordinal 1\\n"
          "link: probe\\n\\tgcc m.c -lnvnone\\napp: probe\\n\\tb/app bad_ordinal 1\\n' > Makefile");
    g_setenv("LD_LIBRARY_PATH", text("%s/fakes/echo", g_getenv("TESTS")), TRUE);
    EXPECT_EQUAL(verdict(diagnose("make probe")), "note[bad-ordinal]");
    EXPECT_EQUAL(verdict(diagnose("make link")), "error[link-library-missing] note[bad-ordinal]");
    EXPECT_EQUAL(verdict(diagnose("make app")), "error[bad-ordinal] note[bad-ordinal]");
}

Test(real_logs, cmake_may_look_for_a_gpu_where_there_is_none)
{
    shell("printf 'cmake_minimum_required(VERSION 3.18)\\nset(CMAKE_CUDA_ARCHITECTURES 90)\\n"
          "project(p CUDA)\\n' > CMakeLists.txt");
    if (shell("cmake -S . -B plain && ls plain/CMakeFiles/*/*ABI_CUDA.bin").status != 0)
        cr_skip_test("CMake cannot use this toolkit");
    struct result result = shell("CUDA_VISIBLE_DEVICES= cudatrace run -v -- cmake -S . -B b");
    EXPECT_CONTAINS(result.err, "a build ran this program only to test the machine");
    EXPECT_LACKS(result.err, "error[");
}

Test(real_logs, run_names_the_toolkit_that_is_there)
{
    shell("printf 'a:\\n\\t/none/cuda-11.8/bin/nvcc -c a.cu\\n' > Makefile");
    const char *report = shell("cudatrace run -- make").err;
    EXPECT_CONTAINS(report, "the build did not find nvcc, which is in ");
    EXPECT_LACKS(report, "CUDA_HOME=/none");
}

Test(real_logs, run_says_that_output_was_lost)
{
    struct result result = shell("cudatrace run -- gcc -S m.c -o - >/dev/full");
    cr_expect(result.status != 0);
    EXPECT_CONTAINS(result.err, "output could not be written: No space left on device");
}

Test(real_logs, a_pager_under_run_gets_its_keys)
{
    static const char *const read_from[] = {"2", "0"};
    for (size_t i = 0; i < G_N_ELEMENTS(read_from); i++) {
        write_file("pager", text("stty -icanon -echo <&2; echo more; touch ready; dd bs=1 count=1 "
                                 "<&%s >key 2>&-; stty icanon echo <&2",
                                 read_from[i]));
        write_file("session",
                   "stty -g >before; cudatrace run --read-output -- sh pager; stty -g >after");
        shell("rm -f ready key after; { until [ -e ready ]; do sleep 0.05; done; sleep 0.3; printf "
              "q; "
              "for i in $(seq 200); do [ -s after ] || sleep 0.05; done; } | timeout 20 script "
              "-qec 'sh session' /dev/null");
        EXPECT_EQUAL(shell("cat key; cmp before after 2>&1").out, "q");
    }
}
