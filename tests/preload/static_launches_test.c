/* A static runtime's launches are recorded alike, whether or not CUPTI still reports them. */
#include "harness/harness.h"

SUITE(static_launches);

static long reported_in(const char *command)
{
    return strtol(traced(command).out, NULL, 10);
}

static const char *expect_finding(const char *command, const char *expected)
{
    json_t *report = diagnose(command);
    EXPECT_EQUAL(verdict(report), expected);
    return *expected ? finding_text(report, 0) : "";
}

Test(static_launches, cupti_stops_reporting_them_and_all_are_still_recorded)
{
    cr_expect(reported_in("launching_13 healthy") < 300);
    cr_expect(call_count("cudaLaunchKernel") == 1000);
    EXPECT_COUNT(dump(""),
                 "cudaLaunchKernel(func=fill(float*), gridDim=(3,2,1), blockDim=(32,1,1), "
                 "args=NULL, sharedMem=16, stream=NULL) = cudaSuccess",
                 == 1000);
    EXPECT_EQUAL(verdict(report_of("")), "");
}

Test(static_launches, an_older_runtime_is_always_reported)
{
    cr_expect(reported_in("launching_12 healthy") == 1000);
    const char *finding = expect_finding("launching_13 beside_old_runtime", "error[launch-config]");
    EXPECT_CONTAINS(finding, "engine_kernel was launched with 2048 threads");
    cr_expect(call_count("cudaLaunchKernel") == 2001);
}

Test(static_launches, a_late_mistake_has_its_numbers_and_its_line)
{
    const char *finding = expect_finding("launching_13 unchecked", "error[launch-config]");
    EXPECT_CONTAINS(finding, "fill(float*) was launched with 2048 threads per block");
    EXPECT_CONTAINS(finding, "returned cudaErrorInvalidValue");
    EXPECT_CONTAINS(finding, "\nfrom: launch_at at launching.c:");
    EXPECT_CONTAINS(finding, "\nunread: ");
}

Test(static_launches, a_late_mistake_has_its_reader)
{
    EXPECT_CONTAINS(expect_finding("launching_13 read_by_another", "error[launch-config]"),
                    "The launch just before that, of scale(float*), succeeded");
}

Test(static_launches, a_retry_is_known_wherever_the_reports_stop)
{
    for (int before = 252; before <= 259; before++)
        expect_finding(text("launching_13 tunes %d", before), "warning[launch-config]");
}

Test(static_launches, a_retry_is_known_on_a_per_thread_stream_too)
{
    expect_finding("launching_13 tunes_per_thread", "warning[launch-config]");
}

/* The early launch is reported, and the late one is not. With no symbols, nothing else shows that
 * the driver's caller is a runtime. */
Test(static_launches, a_launch_that_gets_no_context_fails_alike_early_and_late)
{
    const struct {
        int devices;
        const char *scenario;
        const char *failure;
        const char *result; /* NULL if the runtime gets over it */
    } cases[] = {
        {2, "starts_thread", "2,cuDevicePrimaryCtxRetain", "cudaErrorMemoryAllocation"},
        {2, "starts_thread", "46,cuDevicePrimaryCtxRetain", NULL},
        {1, "starts_thread", "999,cuDevicePrimaryCtxRetain", "cudaErrorDevicesUnavailable"},
        {2, "loses_chosen_device", "46,cuDevicePrimaryCtxRetain", "cudaErrorDevicesUnavailable"},
        {1, "starts_thread", "709,cuCtxGetApiVersion", "cudaErrorIncompatibleDriverContext"},
        {1, "starts_thread", "700,cuCtxGetApiVersion", "cudaErrorIllegalAddress"},
        {1, "starts_thread", "201,cuCtxGetApiVersion", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *failure = cases[i].failure;
        const char *program =
            text("STANDIN_DEVICES=%d launching_stripped %s", cases[i].devices, cases[i].scenario);
        const char *early = verdict(diagnose(text("%s 10,%s", program, failure)));
        const char *late = verdict(diagnose(text("%s 1000,%s", program, failure)));
        cr_expect_str_eq(late, early, "%s: %s, and early %s", failure, late, early);
        cr_expect(call_count("cudaLaunchKernel") == 1001, "%s", failure);
        /* The launch comes first, with the driver's failure inside it. */
        const char *first = shell("cudatrace dump -Z | grep -m 1 ' = '").out;
        if (cases[i].result)
            EXPECT_CONTAINS(first, text("cudaLaunchKernel(...) = %s", cases[i].result));
        else
            EXPECT_LACKS(dump("-Z"), "cudaLaunchKernel(");
    }
}

Test(static_launches, a_late_launch_in_a_forked_child_is_an_error)
{
    EXPECT_CONTAINS(expect_finding("launching_13 forks", "error[cuda-after-fork]"),
                    "forks at launching.c:");
}

Test(static_launches, an_injected_failure_of_a_lookup_is_not_the_launchs_own)
{
    expect_finding("CUDATRACE_INJECT=cuLibraryGetKernel:error=2:when=2 launching_13 lacks_code",
                   "note[injected]");
}

Test(static_launches, one_mistake_is_one_finding_however_it_was_seen)
{
    expect_finding("launching_13 fails_early_and_late", "error[launch-config]");
    EXPECT_COUNT(dump("-Z"), "cudaLaunchKernel(", == 2);
}

Test(static_launches, a_kernel_without_code_is_named_however_it_is_launched)
{
    const char *const cases[] = {"lacks_code", "lacks_code chevrons", "probes_for_code launches"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        expect_finding(text("launching_13 %s", cases[i]), "error[no-kernel-image]");
        EXPECT_COUNT(dump("-Z"), "cudaLaunchKernel(", == 1);
    }
    expect_finding("launching_13 probes_for_code", "");
}

Test(static_launches, a_hole_in_a_table_of_kernels_is_seen_however_late)
{
    const char *finding =
        expect_finding("launching_13 launches_from_table 1", "error[failed-call]");
    EXPECT_CONTAINS(finding, "cudaLaunchKernel(func=NULL");
    EXPECT_CONTAINS(finding, "launches_from_table at launching.c:");
    expect_finding("launching_13 launches_from_table 0", "");
    cr_expect(call_count("cudaLaunchKernel") == 2002);
}

Test(static_launches, a_launch_by_address_keeps_reports_on_unless_it_is_nvidias_own)
{
    cr_expect(reported_in("launching_13 beside_launch_by_address libnewer_engine.so") > 1200);
    cr_expect(reported_in("launching_13 beside_launch_by_address libcufft.so.12") < 600);
    cr_expect(call_count("cudaLaunchKernel") == 2001);
}

Test(static_launches, the_programs_own_lookups_do_not_make_its_runtime_newer)
{
    EXPECT_CONTAINS(expect_finding("launching_12 asks_for_newer_function", "error[launch-config]"),
                    "\nunread: ");
}

Test(static_launches, reports_stay_on_until_each_runtime_has_launched)
{
    EXPECT_CONTAINS(expect_finding("launching_13 beside_idle_runtime", "error[launch-config]"),
                    "returned cudaErrorInvalidValue");
    cr_expect(reported_in("launching_13 beside_idle_runtime") < 1300);
}

Test(static_launches, unwinding_closes_the_implied_launch_too)
{
    traced("launching_13 unwinds_and_aborts");
    EXPECT_LACKS(dump(""), "<unfinished>");
    traced("launching_13 unwinds_and_aborts inside");
    EXPECT_COUNT(dump(""), "<unfinished>", == 2);
}

Test(static_launches, the_programs_own_call_of_the_driver_implies_nothing)
{
    const char *const ways[] = {"", "LD_PRELOAD=$PRELOAD:libwrapper.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const char *finding =
            expect_finding(text("%s launching_13 calls_driver", ways[i]), "error[launch-config]");
        EXPECT_CONTAINS(finding, "returned CUDA_ERROR_INVALID_VALUE");
        EXPECT_LACKS(finding, "unread");
        cr_expect(call_count("cudaLaunchKernel") == 1000);
    }
    EXPECT_CONTAINS(dump(""), "/libwrapper.so ---");
}

Test(static_launches, none_is_lost_or_left_open_while_threads_switch_the_reports)
{
    const int launches = (8 * 20 + 1) * 1000;
    cr_expect(reported_in("CUDATRACE_RING_MB=64 launching_13 threads") < launches);
    cr_expect(call_count("cudaLaunchKernel") == launches);
    EXPECT_EQUAL(shell("cudatrace dump | grep -c 'cudaLaunchKernel(.* = cudaSuccess'").out,
                 text("%d\n", launches));
}
