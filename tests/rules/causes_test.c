/* The diagnoses that need an earlier call, on the stateful driver. */
#include "harness/harness.h"

SUITE_STATEFUL(causes);

static const char *expect_verdict(const char *scenario, const char *expected)
{
    return expect_run("", text("causes %s", scenario), expected);
}

/* The same, after the calls that the diagnosis needs have left the ring. */
static const char *expect_after_wrap(const char *scenario, const char *expected)
{
    const char *finding = expect_run("--ring-mb 1", text("WRAP=1 causes %s", scenario), expected);
    EXPECT_EQUAL(gaps(report_of("")), "ring-wrapped");
    EXPECT_LACKS(dump("-e cuInit"), "cuInit(flags=0) = CUDA_SUCCESS");
    return finding;
}

Test(causes, out_of_memory_names_who_holds_the_device)
{
    const char *finding = expect_after_wrap("runs_out", "error[out-of-memory]");
    EXPECT_CONTAINS(
        finding,
        "cuMemAlloc_v2 could not get 200 MiB of GPU memory; 60.0 MiB of 1.00 GiB was free\n");
    EXPECT_CONTAINS(
        finding,
        "used: 900 MiB by causes, in this process\nused: 64.0 MiB by cuBLAS, in this process\n"
        "largest: 900 MiB in 3 allocations by cuMemAlloc_v2 in load_weights at causes.c:");
    EXPECT_CONTAINS(finding, "largest: 64.0 MiB in 1 allocation by cublasCreate_v2 in runs_out at");
    /* One of its buffers was freed, and the other is on device 1. */
    EXPECT_LACKS(finding, "make_buffer");
    EXPECT_LACKS(finding, "nvidia-smi");
    cr_expect(json_integer_value(finding_fact(report_of(""), 0, "asked")) == 200 << 20);
}

Test(causes, out_of_memory_behind_a_library_status)
{
    EXPECT_CONTAINS(expect_after_wrap("runs_out_in_library", "error[out-of-memory]"),
                    "cublasCreate_v2 failed with CUBLAS_STATUS_ALLOC_FAILED (3), because its "
                    "cuMemAlloc_v2 could not get 64.0 MiB");
    EXPECT_CONTAINS(
        dump("-Z"),
        "cublasCreate_v2(handle=[]) = CUBLAS_STATUS_ALLOC_FAILED (3)\n  cuMemAlloc_v2(");
    expect_verdict("runs_out_in_library retry", "");
}

Test(causes, out_of_memory_because_of_another_process)
{
    const char *finding = expect_verdict("waits_for_sibling", "error[out-of-memory]");
    EXPECT_CONTAINS(finding, "used: 700 MiB by other processes");
    EXPECT_CONTAINS(finding, "] of this run allocated up to 700 MiB");
    EXPECT_CONTAINS(finding, "fix: see with nvidia-smi");
    EXPECT_LACKS(finding, "smaller batch");
    /* Where it holds most of a larger GPU itself, that comes first. */
    EXPECT_CONTAINS(expect_run("", "OTHERS_MIB=4096 LARGE_GPU=1 causes fills_large_gpu",
                               "error[out-of-memory]"),
                    "no longer needed\nfix: see with nvidia-smi");
    /* A process that had ended before holds nothing. */
    EXPECT_LACKS(expect_run("", "sh -c 'causes allocates; OTHERS_MIB=700 causes allocates'",
                            "error[out-of-memory]"),
                 "of this run");
}

Test(causes, out_of_memory_in_other_guises)
{
    const char *finding = expect_verdict("copies_to_nothing", "error[out-of-memory]");
    EXPECT_CONTAINS(finding, "later: cuMemcpyHtoD_v2 was given a null pointer");
    EXPECT_CONTAINS(finding, "more than the whole GPU has");
    EXPECT_CONTAINS(expect_verdict("pins_too_much", "error[out-of-memory]"),
                    "1.00 GiB of pinned host memory\n");
}

Test(causes, mapped_memory_is_held_until_it_is_unmapped)
{
    EXPECT_CONTAINS(expect_run("", "OTHERS_MIB=900 causes maps_memory", "error[out-of-memory]"),
                    "used: 300 MiB by causes");
    EXPECT_CONTAINS(
        expect_run("", "OTHERS_MIB=900 causes maps_memory unmap", "error[out-of-memory]"),
        "used: 100 MiB by causes");
}

Test(causes, a_launch_inside_a_library_is_blamed_only_if_it_broke_a_limit)
{
    /* The stand-in first fails to get a workspace, and does without. */
    const char *finding = expect_run("", "causes multiplies_nothing rows", "error[launch-config]");
    EXPECT_CONTAINS(finding, ", inside cublasSgemm_v2, was launched with grid.x = 0;");
    EXPECT_CONTAINS(finding, "fix: an input is probably empty");
    /* Its ldb is too small too, but the library did not refuse it for that. */
    EXPECT_CONTAINS(expect_run("", "causes multiplies_nothing columns", "error[failed-call]"),
                    "cublasSgemm_v2 failed with CUBLAS_STATUS_EXECUTION_FAILED");
}

Test(causes, dropped_tactics_are_no_findings)
{
    expect_verdict("tries_tactics", "");
    cr_expect(call_count("cublasSgemm_v2") == 2);
    expect_verdict("tries_tactics fail-later", "");
}

Test(causes, a_library_that_fails_for_its_own_reason)
{
    EXPECT_CONTAINS(expect_verdict("tries_tactics give-up", "error[failed-call]"),
                    "CUBLAS_STATUS_NOT_SUPPORTED (15)");
    /* This one has first met an out-of-memory, and got over it. */
    EXPECT_CONTAINS(expect_verdict("bad_product", "error[failed-call]"),
                    "m=8, n=9, k=-1, alpha=NULL, A=NULL, lda=8, B=NULL, ldb=9, beta=NULL, C=NULL, "
                    "ldc=8) returned CUBLAS_STATUS_INVALID_VALUE (7)");
    expect_verdict("bad_product ignore", "warning[failed-call]");
}

Test(causes, unknown_version_of_a_library_is_left_alone)
{
    expect_verdict("later_library", "");
    EXPECT_EQUAL(gaps(report_of("")), "unsupported-library");
    cr_expect(call_count("cublasCreate_v2") == 0 && call_count("cuMemAlloc_v2") == 1);
}

Test(causes, nvjitlink_12_under_its_versioned_names)
{
    make_files("echo 'int __nvJitLinkCreate_12_4() { return 1; }' | cc -shared -x c - -o "
               "libnvJitLink.so.12");
    traced("python3 -c 'import ctypes; "
           "ctypes.CDLL(\"./libnvJitLink.so.12\")[\"__nvJitLinkCreate_12_4\"](0, 0, 0)'");
    EXPECT_CONTAINS(dump("-Z"), "nvJitLinkCreate(handle=NULL, numOptions=0, options=NULL) = "
                                "NVJITLINK_ERROR_UNRECOGNIZED_OPTION (1)");
}

Test(causes, device_code_that_does_not_fit)
{
    const char *finding =
        expect_verdict("loads_code '.version 8.7 .target sm_100a'", "error[no-kernel-image]");
    EXPECT_CONTAINS(
        finding,
        "has no code that Simulated GPU 0 (sm_90) can run\nbuilt: PTX 8.7 for compute_100a\n");
    EXPECT_CONTAINS(expect_verdict("loads_code '.version 9.1 .target sm_80'", "error[ptx-too-new]"),
                    "its PTX 9.1 is too new for the driver, which is for CUDA 13.0");
    /* Older drivers call new PTX invalid, but this PTX is not new. */
    expect_verdict("loads_code '.version 9.0 .target sm_80 nonsense'", "error[failed-call]");
    expect_verdict("loads_code '.version 9.2 .target sm_80 nonsense'", "error[ptx-too-new]");
    expect_verdict("loads_code '.version 9.0 .target sm_80'", "");
}

Test(causes, broken_capture)
{
    const char *finding = expect_after_wrap("captures", "error[capture-broken]");
    EXPECT_CONTAINS(finding, "from: make_buffer at causes.c:");
    EXPECT_CONTAINS(
        finding,
        "capture: began in global mode with cuStreamBeginCapture_v2 in captures at causes.c:");
    EXPECT_CONTAINS(expect_verdict("captures thread", "error[capture-broken]"),
                    "cuMemAlloc_v2, on another thread, broke");
    EXPECT_CONTAINS(expect_verdict("captures library", "error[capture-broken]"),
                    "cublasCreate_v2 failed with CUBLAS_STATUS_NOT_INITIALIZED (1), because its "
                    "cuCtxSynchronize broke");
    expect_verdict("captures fall-back", "warning[capture-broken]");
    expect_verdict("captures relaxed", "");
}

Test(causes, wrong_context)
{
    const char *finding = expect_after_wrap("changes_context", "error[wrong-context]");
    EXPECT_CONTAINS(finding, "made: by cuStreamCreate in make_stream at program.h:");
    EXPECT_CONTAINS(finding, "belongs: to the primary context of device 0\n");
    EXPECT_CONTAINS(finding, "changed: by cuCtxCreate_v2 in start_other_library at causes.c:");
    EXPECT_CONTAINS(expect_verdict("changes_context device", "error[wrong-context]"),
                    "a stream of device 0 while device 1 was current");
    EXPECT_CONTAINS(expect_verdict("in_thread no-context", "error[wrong-context]"),
                    "a thread that has no current context");
    expect_verdict("changes_context back", "");
    expect_verdict("in_thread", "");
}

Test(causes, use_after_destroy)
{
    const char *finding = expect_after_wrap("uses_destroyed_stream", "error[use-after-destroy]");
    EXPECT_CONTAINS(finding, "cuLaunchKernel was given a stream that had been destroyed\nfrom: "
                             "uses_destroyed_stream at");
    EXPECT_CONTAINS(finding, "released: by cuStreamDestroy_v2 in close_stream at causes.c:");
    EXPECT_CONTAINS(expect_verdict("outlives_context", "error[use-after-destroy]"),
                    "memory that had been freed with its context");
    expect_verdict("uses_destroyed_stream other", "error[died-in-call]");
}

Test(causes, an_address_in_new_hands_is_not_destroyed)
{
    expect_verdict("copies_to_former_pinned_memory", "error[copy-overrun]");
    expect_verdict("remakes_communicators", "error[failed-call]");
    expect_verdict("remakes_communicators not", "error[use-after-destroy]");
}

Test(causes, double_free)
{
    const char *finding = expect_after_wrap("frees_twice", "error[double-free]");
    EXPECT_CONTAINS(finding, "made: by cuMemAlloc_v2 in make_buffer at causes.c:");
    EXPECT_CONTAINS(finding, "freed: by cuMemFree_v2 in release at causes.c:");
    expect_verdict("frees_twice ignore", "warning[double-free]");
    expect_verdict("frees_twice inside", "error[failed-call]");
}

Test(causes, copy_overrun)
{
    EXPECT_CONTAINS(expect_after_wrap("copies_past_end", "error[copy-overrun]"),
                    "would write 901 bytes at offset 100 of an allocation of 1000 bytes");
    expect_verdict("copies_past_end null", "error[failed-call]");
}

Test(causes, cuda_after_fork)
{
    EXPECT_CONTAINS(expect_after_wrap("forks", "error[cuda-after-fork]"),
                    "started CUDA with cuInit in use_device at program.h:");
    expect_verdict("forks ask", "note[cuda-after-fork]");
    expect_verdict("forks free", "");
    expect_verdict("forks exec", "");
    traced("causes outlives_probing_child work");
    EXPECT_EQUAL(verdict(report_of("")), "note[cuda-after-fork]");
    traced("causes outlives_probing_child");
    EXPECT_EQUAL(verdict(report_of("")), "error[cuda-after-fork]");
}

Test(causes, call_after_unload)
{
    static const char *const endings[] = {"abort", "exit", "_exit"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        EXPECT_CONTAINS(
            expect_verdict(text("frees_at_exit %s", endings[i]), "error[call-after-unload]"),
            "from: destroy_global at causes.c:");
    /* Its status of 1 is main's own. */
    expect_verdict("frees_at_exit tolerate", "");
}
