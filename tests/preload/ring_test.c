/* The ring is small by default. What a report needs of older calls is kept in other ways. */
#include "harness/harness.h"

SUITE(ring);
SUITE_STATEFUL(ring_history);

#define FAULT "error[device-fault]"
#define LOST "missing: the oldest calls in the trace were overwritten"

static long trace_mebibytes(const char *command)
{
    traced(text("rm -rf cudatrace-traces; %s", command));
    return strtol(shell("cat cudatrace-traces/* | wc -c").out, NULL, 10) >> 20;
}

static bool gap_hides_failures(const char *reason)
{
    json_t *all = json_object_get(json_object_get(report_of(""), "coverage"), "gaps");
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *gap = json_array_get(all, i);
        if (g_str_equal(json_string_value(json_object_get(gap, "reason")), reason))
            return json_is_true(json_object_get(gap, "hides_failures"));
    }
    cr_assert_fail("no gap %s", reason);
    return false;
}

Test(ring, a_static_runtime_is_known_after_it_has_wrapped)
{
    traced("CUDATRACE_CUPTI=0 calling asks_as_a_runtime 100000");
    EXPECT_EQUAL(gaps(report_of("")), "ring-wrapped cupti-off");
    cr_expect(gap_hides_failures("cupti-off"));
    traced("rm -r cudatrace-traces; CUDATRACE_CUPTI=0 calling healthy_run 100000");
    EXPECT_EQUAL(gaps(report_of("")), "ring-wrapped");
}

Test(ring, failures_past_their_share_stretch_it)
{
    traced("enduring fails_midway 100000");
    EXPECT_CONTAINS(gaps(report_of("")), "ring-wrapped");
    cr_expect(!gap_hides_failures("too-many-failures"));
    EXPECT_COUNT(dump("-Z"), "blockDim=(1500,1,1)", == 1100);
    traced("rm -r cudatrace-traces; enduring fails_midway 1000000");
    cr_expect(gap_hides_failures("too-many-failures"));
}

Test(ring_history, a_healthy_loop_keeps_it_small)
{
    cr_expect(trace_mebibytes("lasting trains") == 8);
    cr_expect(trace_mebibytes("CUDATRACE_SCOPE=nightly lasting trains") == 8);
}

Test(ring_history, a_graph_or_a_test_stretches_it)
{
    cr_expect(trace_mebibytes("lasting trains graph") >= 29);
    cr_expect(trace_mebibytes("lasting trains test") >= 29);
}

Test(ring_history, a_size_that_was_asked_for_holds)
{
    cr_expect(trace_mebibytes("CUDATRACE_RING_MB=20 lasting trains") == 20);
    cr_expect(trace_mebibytes("CUDATRACE_RING_MB=2 lasting trains graph") == 2);
}

Test(ring_history, a_leak_stretches_it_over_enough_steps)
{
    static const char *const ways[] = {"", "slowly", "after-peak"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        EXPECT_CONTAINS(expect_run("", text("lasting leaks %s", ways[i]), "error[out-of-memory]"),
                        "memory grew by 100 MiB a step");
    EXPECT_LACKS(expect_run("--ring-mb 8", "lasting leaks", "error[out-of-memory]"), "grew");
}

Test(ring_history, a_trifling_growth_is_no_leak_after_it_has_wrapped)
{
    EXPECT_CONTAINS(expect_run("", "lasting asks_for_much", "error[out-of-memory]"),
                    "this one request is for most of the GPU");
    EXPECT_EQUAL(gaps(report_of("")), "ring-wrapped");
}

Test(ring_history, a_thread_that_carried_on_is_remembered)
{
    expect_run("", "lasting outlives_worker carries-on", "warning[out-of-memory]");
    EXPECT_LACKS(dump(""), "cuLaunchKernel");
    expect_run("", "lasting outlives_worker", "error[out-of-memory]");
}

Test(ring_history, a_stream_whose_making_is_lost_still_blocks)
{
    EXPECT_CONTAINS(expect_run("", "lasting copies_back", FAULT), "fault read or wrote");
    EXPECT_CONTAINS(expect_run("", "lasting copies_back non-blocking", FAULT),
                    "there are 2 suspects");
}

Test(ring_history, a_wait_for_a_new_stream_with_the_same_handle_clears_nothing)
{
    EXPECT_CONTAINS(expect_run("", "REUSING_STREAMS=1 lasting reuses_handle", FAULT), LOST);
    EXPECT_CONTAINS(expect_run("", "REUSING_STREAMS=1 lasting reuses_handle thread", FAULT), LOST);
}

Test(ring_history, threads_do_not_crowd_each_other_out)
{
    traced("lasting has_many_threads");
    EXPECT_COUNT(dump("-e cuCtxSetCurrent"), "cuCtxSetCurrent(", == 201);
}

Test(ring_history, lost_work_that_was_waited_for_is_no_suspect)
{
    static const char *const runs[] = {
        "faults_late stream", "faults_late context",      "faults_late later",
        "hands_over wait",    "has_many_streams in-turn", "joins",
        "joins query",        "joins early-wait",         "copies_back legacy"};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        const char *finding = expect_run("", text("lasting %s", runs[i]), FAULT);
        EXPECT_CONTAINS(text("%s: %s", runs[i], finding), "fault read or wrote");
        EXPECT_LACKS(finding, LOST);
        EXPECT_EQUAL(gaps(report_of("")), "ring-wrapped");
    }
}

Test(ring_history, other_lost_work_still_is)
{
    static const char *const runs[] = {"faults_late",
                                       "faults_late again",
                                       "faults_late other-stream",
                                       "faults_late other-device",
                                       "hands_over",
                                       "has_many_streams",
                                       "joins more-work",
                                       "joins work-after",
                                       "joins recorded-anew",
                                       "joins late"};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        EXPECT_CONTAINS(text("%s: %s", runs[i], expect_run("", text("lasting %s", runs[i]), FAULT)),
                        LOST);
}
