/* Calls reach CUDA untouched, and the trace shows them as they were made. */
#include "harness/harness.h"

SUITE(hooks);

Test(hooks, every_kind_of_argument)
{
    EXPECT_EQUAL(unchanged("calling arguments"),
                 "launch 2 3 4 5 6 7 8 0x9 0xa 0xb\n"
                 "float 0x1 -2 3.5\n"
                 "structure sixty-four bytes that are passed by value, on the stack 7\n"
                 "9000\n49.5\n0\n3\n500\nerrno 33\n");
    const char *calls = dump("-e 'cu*'");
    EXPECT_CONTAINS(
        calls,
        "cuLaunchKernel(f=scale(float*, int), gridDim=(2,3,4), blockDim=(5,6,7), sharedMem=8, "
        "stream=0x9, kernelParams=0xa, extra=0xb) = CUDA_SUCCESS\n");
    EXPECT_CONTAINS(calls, "cuParamSetf(hfunc=0x1, offset=-2, value=3.5) = CUDA_SUCCESS\n");
    EXPECT_CONTAINS(
        calls, "cuIpcOpenMemHandle_v2(pdptr=[0x9000], handle={...}, Flags=7) = CUDA_SUCCESS\n");
    EXPECT_CONTAINS(calls,
                    "cuMemAlloc_v2(dptr=[], bytesize=2147483648) = CUDA_ERROR_OUT_OF_MEMORY (2)\n");
}

/* Only a kernel's first launch takes the general way. */
Test(hooks, repeated_launches_are_passed_on_and_recorded_as_the_first_is)
{
    g_setenv("STANDIN_KEEPS_FUNCTIONS", "1", TRUE);
    EXPECT_COUNT(unchanged("calling repeats_launches"),
                 "launch 2 3 4 5 6 7 8 0x9 0xa 0xb\nlaunch 2 3 4 5 6 7 8 0x9 0xa 0xb\nerrno 33\n",
                 == 4);
    EXPECT_COUNT(
        dump("-e '*LaunchKernel*'"),
        "cuLaunchKernelEx(gridDim=(2,3,4), blockDim=(5,6,7), sharedMem=8, stream=0x9, "
        "clusterDim=(0,0,0), cooperative=0, "
        "f=scale(float*, int), kernelParams=0xa, extra=0xb) = CUDA_SUCCESS\n"
        "cuLaunchKernel(f=scale(float*, int), gridDim=(2,3,4), blockDim=(5,6,7), sharedMem=8, "
        "stream=0x9, kernelParams=0xa, extra=0xb) = CUDA_SUCCESS\n"
        "cudaLaunchKernel(func=fill(float*), gridDim=(2,3,4), blockDim=(5,6,7), args=0xa, "
        "sharedMem=8, stream=0x9) = cudaSuccess\n"
        "  cuLaunchKernel(f=fill(float*), gridDim=(2,3,4), blockDim=(5,6,7), sharedMem=8, "
        "stream=0x9, kernelParams=0xa, extra=NULL) = CUDA_SUCCESS\n",
        == 4);
    EXPECT_COUNT(dump("-k -e cuLaunchKernel"), "repeats_launches at calling.c:", == 8);
    cr_expect(call_count("cudaLaunchKernel") == 4 && call_count("cuLaunchKernel") == 8);
}

Test(hooks, unknown_function_is_counted_and_named_as_a_gap)
{
    traced("calling arguments");
    cr_expect(call_count("cuNotYetInvented") == 1);
    EXPECT_CONTAINS(shell("cudatrace report -v").out,
                    "were only counted: cuNotYetInvented (cudatrace explain unknown-functions)\n");
}

Test(hooks, functions_from_get_proc_address)
{
    EXPECT_EQUAL(unchanged("calling lookups"),
                 "status 0\nstatus 1 1\nlaunch 2 3 4 5 6 7 8 0x9 0xa 0xb\nlater variant 36\n");
    const char *calls = dump("");
    EXPECT_CONTAINS(calls, "cuGetProcAddress_v2(symbol=\"cuMemAlloc\", ");
    EXPECT_CONTAINS(calls, "cuMemAlloc_v2(dptr=[0x7000], bytesize=256)");
    /* The driver's later variant does not keep the one that was asked for from being seen. */
    EXPECT_CONTAINS(calls, "cuStreamGetFlags(stream=NULL, ");
    EXPECT_CONTAINS(calls, "cuLaunchKernel_ptsz(f=scale(float*, int), gridDim=(2,3,4)");
}

Test(hooks, quiet_calls_are_counted_and_repeats_are_bounded)
{
    unchanged("calling quiet_calls");
    cr_expect(call_count("cuStreamQuery") == 1000);
    /* Only the first getter, which started the driver, and the first poll that found it ready. */
    EXPECT_EQUAL(dump("-e cudaGetDevice,cuCtxGetDevice,cuStreamQuery"),
                 "cudaGetDevice(device=[0]) = cudaSuccess\n"
                 "  cuCtxGetDevice(device=[]) = CUDA_ERROR_INVALID_CONTEXT (201)\n"
                 "cuStreamQuery(stream=NULL) = CUDA_SUCCESS\n"
                 "+++ exited with status 0 +++\n");
    EXPECT_COUNT(dump("-e cuPointerGetAttribute"), "= CUDA_ERROR_INVALID_VALUE", == 1000);
    EXPECT_COUNT(dump("-k -e cuPointerGetAttribute"), "> quiet_calls at calling.c", == 4);
    EXPECT_EQUAL(verdict(report_of("")), "");
}

Test(hooks, call_at_the_top_of_a_coroutine_stack)
{
    EXPECT_CONTAINS(unchanged("calling coroutine"), "launch 2 3 4");
    cr_expect(call_count("cuCtxSynchronize") == 1);
}

Test(hooks, calls_left_by_a_long_jump_or_an_exception_are_closed)
{
    unchanged("calling long_jump");
    EXPECT_EQUAL(verdict(report_of("")), "error[failed-call]");
    EXPECT_EQUAL(unchanged("throwing"), "from a callback\n1\n");
    EXPECT_EQUAL(verdict(report_of("")), "error[failed-call]");
    EXPECT_LACKS(dump(""), "<unfinished>");
}

Test(hooks, failure_on_a_stack_with_a_poisoned_end)
{
    EXPECT_EQUAL(unchanged("calling poisoned_stack"), "1\n");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "from: copy_badly_and_exit at");
}

Test(hooks, unwind_tables_with_no_index_are_searched_only_once)
{
    EXPECT_EQUAL(unchanged("calling without_unwind_index"), "1\n");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), ", without_unwind_index at calling.c:");
}

Test(hooks, child_that_inherits_the_loaders_lock)
{
    EXPECT_EQUAL(unchanged("calling child_of_locked_loader"), "0\n");
    cr_expect(call_count("cuDriverGetVersion") == 1);
}

Test(hooks, threads_lose_nothing)
{
    unchanged("calling threads");
    cr_expect(call_count("cuLaunchKernel") == 40000);
    EXPECT_EQUAL(shell("cudatrace dump | awk '/ cuLaunchKernel/ { n[$2]++ } END { for (t in n) "
                       "print n[t] }' | uniq -c | xargs")
                     .out,
                 "80 500\n");
}

Test(hooks, each_child_has_a_trace_of_its_own_in_the_same_run)
{
    const char *ways[] = {"fork", "clone", "exec"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        /* qemu-user does not wipe pages at a fork, which is all that shows a raw clone. */
        if (g_getenv("QEMU_LD_PREFIX") && g_str_equal(ways[i], "clone"))
            continue;
        const char *shown = on_terminal(
            text("rm -rf cudatrace-traces; LD_PRELOAD=$PRELOAD calling child %s", ways[i]));
        EXPECT_COUNT(shown, "cudatrace: recording to ", == 1);
        EXPECT_EQUAL(
            shell("cudatrace dump | grep -oE 'blockDim=..|process|with status .' | xargs").out,
            text("process blockDim=(5 blockDim=(5 with status 0 process blockDim=(7 with status "
                 "%d\n",
                 i < 2 ? 3 : 0));
    }
}

Test(hooks, child_that_makes_no_call_leaves_no_trace)
{
    traced("calling child idle");
    EXPECT_EQUAL(shell("ls cudatrace-traces | wc -l").out, "1\n");
    EXPECT_CONTAINS(dump(""), "+++ exited with status 0 +++");
}

Test(hooks, exec_is_not_taken_for_a_crash)
{
    traced("calling replaces_itself");
    EXPECT_CONTAINS(dump(""), "+++ went on as another program +++");
    EXPECT_EQUAL(verdict(report_of("")), "");
}

Test(hooks, static_runtime_is_seen_through_cupti)
{
    unchanged("mistakes static_story");
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), "error[launch-config]");
    EXPECT_CONTAINS(finding_text(report, 0),
                    "engine_kernel was launched with 2048 threads per block");
    EXPECT_CONTAINS(finding_text(report, 0), "later engine_execute at engine.c:");
    EXPECT_EQUAL(gaps(report), "");
}

Test(hooks, a_math_librarys_runtime_is_watched_only_on_request)
{
    traced("mistakes static_story libcufft.so.11");
    cr_expect(call_count("cudaLaunchKernel") == 0 && call_count("cuLaunchKernel") == 1);
    EXPECT_EQUAL(gaps(report_of("")), "library-runtimes");
    const char *const watched[] = {"CUDATRACE_CUPTI=1 mistakes static_story libcufft.so.11",
                                   "cudatrace run mistakes static_story libcufft.so.11",
                                   "cudatrace run mistakes static_story libnvinfer.so.11",
                                   "mistakes static_story libnccl.so.2"};
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++) {
        traced(watched[i]);
        cr_expect(call_count("cudaLaunchKernel") == 2, "%s", watched[i]);
        EXPECT_EQUAL(gaps(report_of("")), "");
    }
}

Test(hooks, run_does_without_cupti_for_a_math_library_whose_launches_all_reach_the_driver)
{
    traced("cudatrace run mistakes static_story libcufft.so.12");
    cr_expect(call_count("cudaLaunchKernel") == 0);
    EXPECT_CONTAINS(dump("-Z"), "blockDim=(2048,1,1)");
    EXPECT_EQUAL(gaps(report_of("")), "library-runtimes");
    traced("CUDATRACE_CUPTI=1 cudatrace run mistakes static_story libcufft.so.12");
    cr_expect(call_count("cudaLaunchKernel") == 2);
}

Test(hooks, without_cupti_the_drivers_log_still_tells)
{
    json_t *report = diagnose("CUDATRACE_CUPTI=0 mistakes static_story");
    EXPECT_EQUAL(verdict(report), "error[launch-config]");
    EXPECT_CONTAINS(finding_text(report, 0),
                    "Total threads per block 2048 exceeds device limit of 1024");
    EXPECT_CONTAINS(finding_text(report, 0), "engine_launch_badly at engine.c:");
    EXPECT_EQUAL(gaps(report), "cupti-off");
}

Test(hooks, missing_cupti_is_named_as_a_gap)
{
    /* No CUPTI within reach is old enough for this driver. */
    const char *old = "STANDIN_VERSION=10020 CUDA_HOME=/nonexistent";
    EXPECT_EQUAL(gaps(diagnose(text("%s calling asks_as_a_runtime", old))), "cupti-missing");
    EXPECT_CONTAINS(shell("cudatrace report").out, "pip install nvidia-cuda-cupti");
    /* With no runtime, there is nothing to miss. */
    EXPECT_EQUAL(gaps(diagnose(text("%s calling one_launch 1", old))), "");
}

Test(hooks, a_profiler_gets_cupti)
{
    EXPECT_EQUAL(unchanged("mistakes profiler late"),
                 "subscribed: 0\nthe profiler sees cudaLaunchKernel\n");
    EXPECT_EQUAL(gaps(report_of("")), "cupti-yielded");
    EXPECT_EQUAL(unchanged("mistakes profiler early"),
                 "subscribed: 0\nthe profiler sees cudaLaunchKernel\n");
    EXPECT_EQUAL(gaps(report_of("")), "cupti-taken");
}

Test(hooks, a_thread_is_still_traced_after_a_signal_handler_has_jumped_out_of_a_hook)
{
    traced("calling jumps_out_of_hooks 2048");
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), "error[launch-config]");
    EXPECT_LACKS(gaps(report), "interrupted-hook");
}

/* For the last launch: whether the driver's call has the start of the runtime's, and its end. */
static const char *shared_times(void)
{
    const char *lines = shell("cudatrace dump --format jsonl -e cudaLaunchKernel,cuLaunchKernel | "
                              "tail -n 2 | paste -sd , | sed 's/.*/[&]/'")
                            .out;
    json_auto_t *calls = json_loads(lines, 0, NULL);
    json_int_t starts[2] = {0};
    json_int_t durations[2] = {0};
    cr_assert(json_unpack(calls, "[{s:I, s:I}, {s:I, s:I}]", "time_ns", &starts[0], "duration_ns",
                          &durations[0], "time_ns", &starts[1], "duration_ns", &durations[1]) == 0,
              "%s", lines);
    return text("%s %s", starts[0] == starts[1] ? "start" : "-",
                starts[0] + durations[0] == starts[1] + durations[1] ? "end" : "-");
}

Test(hooks, a_runtimes_launch_shares_its_times_with_the_drivers)
{
    traced("STANDIN_KEEPS_FUNCTIONS=1 mistakes launches_twice");
    EXPECT_EQUAL(shared_times(), "start end");
    EXPECT_CONTAINS(dump("-e cudaLaunchKernel,cuLaunchKernel"), "= cudaSuccess\n  cuLaunchKernel(");
    /* A viewer must still find the driver's call inside the runtime's. */
    EXPECT_EQUAL(shell("cudatrace dump --format perfetto -e cudaLaunchKernel,cuLaunchKernel | "
                       "grep -oE '\"dur\": ?[0-9.]+' | tail -n 2 | uniq | wc -l")
                     .out,
                 "2\n");
}

Test(hooks, a_call_between_the_two_launches_keeps_them_apart)
{
    traced("mistakes launches_twice");
    EXPECT_CONTAINS(dump(""), "\n  cuModuleGetFunction(");
    EXPECT_EQUAL(shared_times(), "- -");
}
