#include "common/injection.h"
#include "harness/harness.h"

SUITE_STATEFUL(injection);

/* Runs Python statements with the stand-in runtime as `r`. */
static struct result on_runtime(const char *options, const char *code)
{
    return shell("cudatrace run %s -- python3 -c \"from ctypes import *; p = byref(c_void_p()); "
                 "r = CDLL('$TESTS/fakes/echo/libcudart.so.12'); %s\"",
                 options, code);
}

Test(injection, when_counts_as_in_strace)
{
    static const char *const cases[][2] = {{"", "11111111"},
                                           {":when=3", "00100000"},
                                           {":when=3+", "00111111"},
                                           {":when=2+3", "01001001"},
                                           {":when=2..4", "01110000"},
                                           {":when=2..4+", "01110000"},
                                           {":when=1..6+2", "10101000"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct injections injections = {0};
        char due[9] = "";
        cr_assert(
            !injections_parse(&injections, text("inject=a,b:error=2%s c:error=3", cases[i][0])));
        cr_assert(injections.count == 3);
        for (unsigned call = 1; call <= 8; call++)
            due[call - 1] = injection_is_due(&injections.items[1], call) ? '1' : '0';
        EXPECT_EQUAL(due, cases[i][1]);
    }
}

Test(injection, the_real_function_is_not_called)
{
    struct result result = on_runtime("--inject cudaMalloc:error=2:when=3",
                                      "print([r.cudaMalloc(p, c_size_t(8)) for _ in range(4)])");
    EXPECT_EQUAL(result.out, "[0, 0, 2, 0]\n");
    cr_expect(call_count("cudaMalloc") == 4 && call_count("cuMemAlloc_v2") == 3);
    EXPECT_EQUAL(verdict(report_of("")), "note[injected]");
    EXPECT_CONTAINS(result.err, "cudaMalloc was made to fail with cudaErrorMemoryAllocation (2)");
    EXPECT_CONTAINS(dump("-Z"), "= cudaErrorMemoryAllocation (2) (injected)\n");
}

Test(injection, the_last_error_is_as_after_a_real_failure)
{
    const char *inject = "--inject cudaMalloc:error=cudaErrorMemoryAllocation";
    EXPECT_EQUAL(
        on_runtime(inject,
                   "r.cudaSetDevice(7); r.cudaMalloc(p, 8); "
                   "print(r.cudaPeekAtLastError(), r.cudaGetLastError(), r.cudaGetLastError())")
            .out,
        "2 2 0\n");
    EXPECT_EQUAL(
        on_runtime(inject, "r.cudaMalloc(p, 8); r.cudaSetDevice(7); print(r.cudaGetLastError())")
            .out,
        "101\n");
    EXPECT_EQUAL(
        on_runtime(inject,
                   "import threading; t = threading.Thread(target=r.cudaMalloc, args=(p, 8)); "
                   "t.start(); t.join(); print(r.cudaGetLastError())")
            .out,
        "0\n");
}

Test(injection, what_passes_the_failure_on_is_no_finding)
{
    struct result result =
        on_runtime("--inject cuMemAlloc:error=2", "r.cudaMalloc(p, 8); exit(r.cudaGetLastError())");
    cr_expect(result.status == 2);
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), "note[injected]");
    EXPECT_CONTAINS(finding_text(report, 0),
                    "then: cudaMalloc returned cudaErrorMemoryAllocation (2)\nnoticed: ");
    on_runtime("--inject cuInit:error=100", "r.cudaMalloc(p, 8); r.cudaSetDevice(0)");
    EXPECT_LACKS(verdict(report_of("")), "error[");
    expect_run("--inject cuCtxSynchronize:error=700", "steps launch sync exit:1", "note[injected]");
    expect_run("--inject 'cublasCre*:error=CUBLAS_STATUS_ALLOC_FAILED'", "steps cublas",
               "note[injected]");
}

Test(injection, a_real_failure_beside_it_is_still_found)
{
    expect_run("--inject cuMemAlloc:error=2:when=1", "steps alloc:1 alloc:2000 exit:1",
               "error[out-of-memory] note[injected]");
}

Test(injection, one_that_never_fired_is_named)
{
    EXPECT_CONTAINS(expect_run("--inject cuMemAlloc:error=2:when=3", "steps alloc:1 alloc:1",
                               "warning[injection-unused]"),
                    "more than 2 times, and the first call to fail was to be number 3");
    EXPECT_CONTAINS(
        expect_run("--inject cudaMalloc:error=2", "steps alloc:1", "warning[injection-unused]"),
        "name the driver's function");
}

Test(injection, a_bad_request_is_refused)
{
    static const char *const cases[][2] = {
        {"cudaMalloc", "it needs :error=CODE"},
        {"", "it must name a function"},
        {":error=2", "name of a function"},
        {"cudaMalloc,:error=2", "name of a function"},
        {"cudaMaloc:error=2", "no function named cudaMaloc"},
        {"cudaGetErrorString:error=2", "that returns a status"},
        {"cudaMalloc:error=0", "above 0"},
        {"cudaMalloc:error=99999999999", "above 0"},
        {"cudaMalloc:error=ENOMEM", "no error named ENOMEM"},
        {"cudaMalloc:error=CUDNN_STATUS_BAD_PARAM", "another library's"},
        {"cudaMalloc:error=2:when=0", "counting from 1"},
        {"cudaMalloc:error=2:when=5..3", "counting from 1"},
        {"cudaMalloc:error=2:when=1+0", "counting from 1"},
        {"cudaMalloc:retval=0", "only :error=CODE and :when=N"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct result result = shell("cudatrace run --inject '%s' -- touch ran", cases[i][0]);
        cr_expect(result.status == 125 && !g_file_test("ran", G_FILE_TEST_EXISTS), "%s",
                  cases[i][0]);
        EXPECT_CONTAINS(result.err, cases[i][1]);
    }
    EXPECT_CONTAINS(shell("CUDATRACE_INJECT=cuMemAlloc LD_PRELOAD=$PRELOAD steps alloc:1").err,
                    "CUDATRACE_INJECT is ignored: it needs :error=CODE");
    EXPECT_EQUAL(gaps(report_of("")), "injection-ignored");
}

Test(injection, settling_is_not_one_of_the_programs_calls)
{
    EXPECT_EQUAL(shell("cudatrace run --inject cuCtxSynchronize:error=999:when=1 -- steps launch "
                       "settle count sync count")
                     .out,
                 "0\n1\n");
}
