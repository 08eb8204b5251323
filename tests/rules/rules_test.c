/* Each diagnosis where it must fire, beside a near miss where it must not. */
#include "harness/harness.h"

SUITE(rules);

/* Returns the text of the first finding, if there is one. */
static const char *expect_verdict(const char *scenario, const char *expected)
{
    return expect_run("", text("mistakes %s", scenario), expected);
}

Test(rules, story)
{
    const char *finding = expect_verdict("story", "error[launch-config]");
    EXPECT_CONTAINS(
        finding, "blur_rows(float*) was launched with 2048 threads per block; the limit is 1024\n"
                 "launch: grid (1,1,1), block (2048,1,1) on Stand-in GPU 0, returned "
                 "cudaErrorInvalidConfiguration (9)\n"
                 "from: launch at mistakes.c:");
    EXPECT_CONTAINS(finding, "blamed: nobody checked this launch; ");
    EXPECT_CONTAINS(finding, " (libengine.so) read the error with cudaGetLastError. Its own launch "
                             "of engine_kernel() succeeded.\n");
}

Test(rules, another_runtime_copy_is_not_blamed)
{
    const char *finding = expect_verdict("story_with_two_runtimes", "error[launch-config]");
    EXPECT_CONTAINS(finding, "unread: ");
    EXPECT_LACKS(finding, "blamed: ");
}

Test(rules, one_misread_among_many_checks_is_kept)
{
    EXPECT_CONTAINS(expect_verdict("story_after_many_checks", "error[launch-config]"),
                    "later engine_execute at");
    EXPECT_CONTAINS(shell("cudatrace report").out, "seen     100 times\n");
}

Test(rules, a_checking_helper_is_not_blamed)
{
    const char *finding = expect_verdict("checked_by_helper", "error[launch-config]");
    EXPECT_CONTAINS(finding, "noticed: engine_check at");
    EXPECT_LACKS(finding, "blamed: ");
}

Test(rules, a_later_error_replaces_the_pending_one)
{
    EXPECT_LACKS(expect_verdict("replaced_error", "error[launch-config] error[stale-error]"),
                 "blamed: ");
}

Test(rules, different_mistakes_from_one_place)
{
    EXPECT_CONTAINS(
        expect_verdict("different_mistakes", "error[launch-config] error[launch-config]"),
        "grid.x = 0");
    EXPECT_CONTAINS(finding_text(report_of(""), 1),
                    "50000 bytes of shared memory; without an opt-in the limit is 49152");
}

Test(rules, error_1_within_every_limit_is_no_launch_config)
{
    /* The kernel's name holds an escape sequence and a stray byte. */
    EXPECT_CONTAINS(expect_verdict("bad_kernel_arguments", "error[failed-call]"),
                    "func=picky\\x1b[2J\xef\xbf\xbd, ");
    EXPECT_LACKS(shell("cudatrace report; cudatrace dump").out, "\033");
}

Test(rules, nvidia_library_may_try_a_launch)
{
    expect_verdict("vendor_tries_launch", "");
    expect_verdict("vendor_tries_launch 1", "error[launch-config]");
    shell("cp $TESTS/fakes/echo/libother_engine.so libnvinfer_mine.so");
    EXPECT_EQUAL(verdict(diagnose("LD_LIBRARY_PATH=$TESTS/fakes/echo ENGINE=./libnvinfer_mine.so "
                                  "mistakes vendor_tries_launch")),
                 "error[launch-config]");
}

Test(rules, stale_error)
{
    const char *finding = expect_verdict("leaves_probe_error", "error[stale-error]");
    EXPECT_CONTAINS(finding, "(libengine.so) only read cudaErrorNoKernelImageForDevice (209); it "
                             "was left by cudaFuncGetAttributes in probe at");
    expect_verdict("peeks_at_probe_error", "error[stale-error]");
}

Test(rules, stale_error_near_misses)
{
    expect_verdict("clears_probe_error", "");
    expect_verdict("clears_probe_error 1", "");
    expect_verdict("probes_on_other_thread", "");
    expect_verdict("discards_probe_error", "");
}

Test(rules, a_library_that_keeps_a_kernels_refusal_still_has_it_named)
{
    EXPECT_CONTAINS(expect_verdict("transforms mmm", "error[no-kernel-image]"),
                    "inside: cuLibraryGetKernel(");
    const char *const unrelated[] = {"mistakes transforms mf", "mistakes transforms ms",
                                     "CUDATRACE_CUPTI=1 mistakes transforms ma"};
    for (size_t i = 0; i < G_N_ELEMENTS(unrelated); i++)
        EXPECT_CONTAINS(verdict(diagnose(unrelated[i])), "error[failed-call]");
}

Test(rules, probe_matters_only_if_the_program_stops_there)
{
    EXPECT_CONTAINS(expect_verdict("only_probes 1", "error[no-kernel-image]"),
                    "has no code that Stand-in GPU 0 (sm_90) can run");
    expect_verdict("only_probes abort", "error[no-kernel-image]");
    expect_verdict("only_probes", "");
}

Test(rules, abort_is_seen_without_a_launcher)
{
    traced("mistakes allocates_too_much abort");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "the process was ended by signal 6");
}

Test(rules, failed_allocation)
{
    const char *finding = expect_verdict("allocates_too_much 1", "error[out-of-memory]");
    EXPECT_CONTAINS(
        finding,
        "call: cudaMalloc(devPtr=[], size=2147483648) returned cudaErrorMemoryAllocation (2)\n");
    expect_verdict("ignores_allocation", "note[out-of-memory]");
    expect_verdict("ignores_allocation clears", "note[out-of-memory]");
    expect_verdict("retries_allocation", "");
    expect_verdict("retries_allocation 1", "");
    expect_verdict("allocates_through_helper", "warning[out-of-memory]");
}

Test(rules, lost_copy_is_an_error_at_exit_0)
{
    expect_verdict("loses_copy", "error[failed-call]");
    expect_verdict("allocates 1", "");
}

Test(rules, late_cleanup_matters_only_if_it_aborts)
{
    expect_verdict("cleans_up_late abort", "error[call-after-unload]");
    expect_verdict("cleans_up_late 1", "");
}

Test(rules, died_in_call)
{
    EXPECT_CONTAINS(
        expect_verdict("crashes_in_call", "error[died-in-call]"),
        "while a thread was inside cuMemAlloc_v2\nfrom: crashes_in_call at mistakes.c:");
    traced("mistakes crashes_in_call");
    EXPECT_EQUAL(verdict(report_of("")), "note[died-in-call]");
    expect_verdict("allocates abort", "");
}

Test(rules, bad_ordinal)
{
    EXPECT_CONTAINS(expect_verdict("bad_ordinal 1", "error[bad-ordinal]"),
                    "cudaSetDevice asked for device 3, but only 1 GPU is visible");
    EXPECT_CONTAINS(finding_text(diagnose("CUDA_VISIBLE_DEVICES=0 mistakes bad_ordinal 0"), 0),
                    "CUDA_VISIBLE_DEVICES=0; ");
    expect_verdict("bad_ordinal", "warning[bad-ordinal]");
    expect_verdict("counts_devices", "");
    expect_verdict("counts_devices 1", "error[bad-ordinal]");
}

static const char *bad_ordinal_with(const char *variables)
{
    return expect_run("", text("%s mistakes bad_ordinal 1", variables), "error[bad-ordinal]");
}

Test(rules, a_bad_ordinal_is_traced_to_its_likely_source)
{
    const char *finding = bad_ordinal_with("LOCAL_RANK=1");
    EXPECT_CONTAINS(finding, "CUDA_VISIBLE_DEVICES was not set");
    EXPECT_CONTAINS(finding, "find where the number 3 comes from");
    EXPECT_LACKS(finding, "local rank");
    EXPECT_LACKS(finding, "map_location");
    EXPECT_CONTAINS(bad_ordinal_with("LOCAL_RANK=3"), "local rank: start no more processes");
    EXPECT_CONTAINS(bad_ordinal_with("CUDA_VISIBLE_DEVICES=0 SLURM_LOCALID=3"),
                    "gives each process a GPU of its own");
    EXPECT_CONTAINS(bad_ordinal_with("RANK=3 LOCAL_RANK=0"), "by the local rank, which is 0");
    EXPECT_LACKS(bad_ordinal_with("CUDA_VISIBLE_DEVICES=0"), "the machine's GPU");

    finding = finding_text(report_of("$TESTS/recorded/gpu/dies-probes_device-json-static-13"), 0);
    EXPECT_CONTAINS(finding, "map_location");
    /* PyTorch reads the error within the same line. */
    EXPECT_LACKS(finding, "noticed: ");
}

Test(rules, a_machines_gpu_number_is_no_ordinal)
{
    /* The stand-in refuses any list but "0", so this copy of it reads another variable. */
    make_files("sed s/CUDA_VISIBLE_DEVICES/CUDA_IGNORED_DEVICES/ $TESTS/fakes/echo/libcuda.so.1 "
               ">libcuda.so.1");
    write_file("choose.py", "import ctypes, os\n"
                            "cuda = ctypes.CDLL('./libcuda.so.1')\n"
                            "cuda.cuInit(0)\n"
                            "os._exit(cuda.cuDeviceGet(ctypes.byref(ctypes.c_int()), 7) != 0)\n");
    EXPECT_CONTAINS(
        expect_run("", "CUDA_VISIBLE_DEVICES=7 python3 choose.py", "error[bad-ordinal]"),
        "makes the machine's GPU 7 device 0 in this process");
}

/* Launches with too much shared memory, from a library and a Python file in the given folders. */
static const char *opt_in_fix(const char *library_folder, const char *python_folder)
{
    write_file("launch.c", "int launch(int (*call)(), void *kernel) { return call(kernel, 1, 1, 1, "
                           "1, 1, 1, 50000, 0L, 0L, 0L); }\n");
    write_file("launch.py",
               "import ctypes, os, sys\n"
               "cuda = ctypes.CDLL(os.environ['TESTS'] + '/fakes/echo/libcuda.so.1')\n"
               "cuda.cuInit(0)\n"
               "kernel = ctypes.c_void_p()\n"
               "cuda.cuDevicePrimaryCtxRetain(ctypes.byref(kernel), 0)\n"
               "cuda.cuModuleGetFunction(ctypes.byref(kernel), kernel, b'count')\n"
               "sys.exit(ctypes.CDLL(sys.argv[1]).launch(cuda.cuLaunchKernel, kernel))\n");
    make_files(
        text("mkdir -p %s %s && cc -std=c11 -shared launch.c -o %s/launch.so && cp launch.py %s",
             library_folder, python_folder, library_folder, python_folder));
    return expect_run("",
                      text("python3 %s/launch.py $PWD/%s/launch.so", python_folder, library_folder),
                      "error[launch-config]");
}

Test(rules, the_opt_in_is_named_as_its_caller_can_make_it)
{
    EXPECT_CONTAINS(opt_in_fix("cupy_backends", "app"),
                    "set kernel.max_dynamic_shared_size_bytes = 50000;");
    EXPECT_CONTAINS(opt_in_fix("app", "pycuda"), "call kernel.set_attribute(");
    EXPECT_CONTAINS(opt_in_fix("app", "numba/cuda"), "at most 49152 bytes in kernel[grid, ");
    EXPECT_CONTAINS(opt_in_fix("my_cupy", "numba"), "before the launch, call cuFuncSetAttribute(");
    EXPECT_CONTAINS(finding_text(diagnose("mistakes different_mistakes"), 1),
                    "before the launch, call cudaFuncSetAttribute(");
}

Test(rules, no_device)
{
    EXPECT_CONTAINS(finding_text(diagnose("CUDA_VISIBLE_DEVICES= mistakes allocates"), 0),
                    "CUDA_VISIBLE_DEVICES='' hides them all");
    expect_verdict("hides_devices_late 1", "error[no-device]");
    EXPECT_EQUAL(json_string_value(finding_fact(report_of(""), 0, "visible_devices")), "7");
    EXPECT_EQUAL(verdict(diagnose("CUDA_VISIBLE_DEVICES=0 mistakes allocates")), "");
    expect_verdict("helper_without_gpu", "note[no-device]");
    expect_verdict("helper_without_gpu 1", "error[no-device]");
}

Test(rules, any_other_failure_to_start)
{
    json_t *report = diagnose("STANDIN_INIT_RESULT=802 mistakes story");
    EXPECT_EQUAL(verdict(report), "error[failed-call]");
    EXPECT_CONTAINS(finding_text(report, 0), "start nvidia-fabricmanager");
    EXPECT_EQUAL(verdict(diagnose("STANDIN_INIT_RESULT=802 mistakes allocates")),
                 "error[failed-call]");
}

Test(rules, worker_that_is_dismissed_has_not_failed)
{
    expect_verdict("dismisses_worker", "");
    expect_verdict("dismisses_worker 1", "error[out-of-memory]");
}

Test(rules, same_finding_in_two_processes_is_one)
{
    json_t *report = diagnose("sh -c 'mistakes story; mistakes story'");
    EXPECT_EQUAL(verdict(report), "error[launch-config]");
    EXPECT_CONTAINS(shell("cudatrace report").out, "seen     2 times, in mistakes[");
}
