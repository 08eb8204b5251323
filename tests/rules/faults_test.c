/* Which kernel faulted, or hangs, on the stateful driver. */
#include "harness/harness.h"

SUITE_STATEFUL(faults);
SUITE_STATEFUL(hangs);

#define FAULT "error[device-fault]"

/* Their names, separated by spaces. */
static const char *suspects(void)
{
    const char *all = "";
    json_t *list = first_finding_member("suspects");
    for (size_t i = 0; i < json_array_size(list); i++)
        all = text("%s%s%s", all, i ? " " : "",
                   json_string_value(json_object_get(json_array_get(list, i), "name")));
    return all;
}

Test(faults, work_that_is_known_to_be_done_is_no_suspect)
{
    static const char *const proofs[] = {"stream", "context", "event", "order", "blocking"};
    for (size_t i = 0; i < G_N_ELEMENTS(proofs); i++) {
        const char *finding = expect_run("", text("work after_earlier_work %s", proofs[i]), FAULT);
        EXPECT_CONTAINS(finding, "fault read or wrote an address that it does not own (error 700)\n"
                                 "from: launch_fault at work.c:");
        EXPECT_CONTAINS(
            finding,
            "launch: fault, grid (7,1,1), block (32,1,1), on the default stream of device 0\n");
        EXPECT_EQUAL(text("%s: %s", proofs[i], suspects()), text("%s: fault", proofs[i]));
    }
}

Test(faults, a_wait_for_something_else_clears_nothing)
{
    static const char *const others[] = {"nothing", "old-event", "other-stream", "non-blocking",
                                         "other-device"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        const char *finding = expect_run("", text("work after_earlier_work %s", others[i]), FAULT);
        EXPECT_CONTAINS(finding, "a kernel read or wrote an address that it does not own (error "
                                 "700); there are 2 suspects\n");
        EXPECT_EQUAL(text("%s: %s", others[i], suspects()), text("%s: earlier fault", others[i]));
    }
}

Test(faults, marks_name_one_launch_among_many)
{
    EXPECT_CONTAINS(expect_run("", "work among_many", FAULT),
                    "suspect: step 199 times, from among_many at work.c:");
    cr_expect(json_array_size(first_finding_member("suspects")) == 200);
    const char *finding = expect_run("--pinpoint", "work among_many", FAULT);
    EXPECT_CONTAINS(finding, "launch: fault, grid (120,1,1), ");
    EXPECT_CONTAINS(finding, "range: the guilty step\n");
    EXPECT_EQUAL(suspects(), "fault");
}

Test(faults, blocking_launches_name_it_too)
{
    EXPECT_CONTAINS(expect_run("", "CUDA_LAUNCH_BLOCKING=1 work among_many", FAULT),
                    "launch: fault, grid (120,1,1), ");
    expect_run("", "CUDA_LAUNCH_BLOCKING=1 work noticed_by_another_thread", FAULT);
    EXPECT_EQUAL(suspects(), "innocent fault");
    expect_run("", "CUDA_LAUNCH_BLOCKING=1 work noticed_by_another_thread exit", FAULT);
    EXPECT_EQUAL(suspects(), "innocent a kernel");
}

Test(faults, a_mark_has_its_own_caller)
{
    static const char *const options[] = {"--pinpoint", "--pinpoint=stacks"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const char *finding = expect_run(options[i], "work from_two_places", FAULT);
        EXPECT_CONTAINS(finding, ", second_caller at work.c:");
        EXPECT_LACKS(finding, "first_caller");
    }
    EXPECT_LACKS(expect_run("", "work from_two_places", FAULT), "first_caller");
}

Test(faults, marks_on_several_streams_and_devices)
{
    expect_run("--pinpoint", "work on_two_devices", FAULT);
    EXPECT_EQUAL(suspects(), "fault");
    EXPECT_CONTAINS(expect_run("--pinpoint", "work on_two_devices spin", FAULT),
                    "streams: the suspects were on different streams");
    EXPECT_EQUAL(suspects(), "spin fault");
    expect_run("", "work on_two_devices", FAULT);
    EXPECT_EQUAL(suspects(), "step fault never_started");
}

Test(faults, marks_that_cannot_be_made_are_a_gap)
{
    expect_run("--pinpoint", "NO_REGISTERING=1 work among_many", FAULT);
    EXPECT_EQUAL(gaps(report_of("")), "unmarked-work");
    cr_expect(json_array_size(first_finding_member("suspects")) == 200);
}

Test(faults, a_capture_is_left_alone_and_does_not_run)
{
    g_setenv("CUDATRACE_PINPOINT", "1", TRUE);
    EXPECT_EQUAL(unchanged("work after_capture"), "capture: 0\n");
    g_unsetenv("CUDATRACE_PINPOINT");
    expect_run("", "work after_capture", FAULT);
    EXPECT_EQUAL(suspects(), "fault");
}

Test(faults, every_later_error_is_a_consequence)
{
    const char *finding = expect_run("--ring-mb 1", "WRAP=1 work then_library", FAULT);
    EXPECT_CONTAINS(finding, "returned CUBLAS_STATUS_NOT_INITIALIZED (1), because its "
                             "cuCtxSynchronize returned CUDA_ERROR_ILLEGAL_ADDRESS (700)");
    EXPECT_CONTAINS(finding, "later: the fault left the CUDA context unusable, so 20000 more calls "
                             "failed: cuLaunchKernel");
    /* Those have filled the ring several times over. */
    EXPECT_CONTAINS(finding, "fault read or wrote");
}

Test(faults, lost_calls_are_not_taken_to_be_done)
{
    static const char *const runs[][2] = {
        {"--ring-mb 1", "work long_ago"},
        {"--ring-mb 1", "work after_an_idle_thread"},
        {"--ring-mb 1 --pinpoint", "work long_ago spin"},
        {"--ring-mb 1 --pinpoint", "NO_REGISTERING=1 work long_ago"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        const char *finding = expect_run(runs[i][0], text("WRAP=1 %s", runs[i][1]), FAULT);
        EXPECT_CONTAINS(finding, "a kernel read or wrote");
        EXPECT_CONTAINS(finding, "missing: the oldest calls in the trace were overwritten");
    }
}

Test(faults, a_later_wait_or_the_marks_make_up_for_lost_calls)
{
    EXPECT_CONTAINS(expect_run("--ring-mb 1", "WRAP=1 work long_ago wait", FAULT),
                    "fault read or wrote");
    EXPECT_CONTAINS(expect_run("--ring-mb 1 --pinpoint", "WRAP=1 work long_ago", FAULT),
                    "fault read or wrote");
}

Test(faults, pinpoint_takes_one_value)
{
    struct result result = shell("cudatrace run --pinpoint=all -- true");
    cr_expect(result.status == 125);
    EXPECT_CONTAINS(result.err, "--pinpoint takes no value but stacks, not \"all\"");
    EXPECT_CONTAINS(shell("cudatrace env --pinpoint=stacks").out, "CUDATRACE_PINPOINT=stacks");
    EXPECT_CONTAINS(shell("cudatrace run --pinpoint ./app").err, "put -- before the command");
}

/* Starts a scenario, waits until it has been stuck for a while, and runs `then` with $pid set. */
static struct result while_stuck(const char *variables, const char *scenario, const char *then)
{
    return shell("CUDATRACE_QUIET=1 LD_PRELOAD=$PRELOAD %s work %s >out & pid=$!; until grep -q "
                 "waiting out; do sleep 0.05; done; sleep 1.8; "
                 "%s; kill -KILL $pid; wait",
                 variables, scenario, then);
}

Test(hangs, a_running_process_shows_its_wait)
{
    const char *report = while_stuck("", "spins", "cudatrace report").out;
    EXPECT_CONTAINS(report, "Unfinished calls:\n  work[");
    EXPECT_CONTAINS(report, "note[hang]: a thread has been waiting in cuCtxSynchronize for ");
    EXPECT_CONTAINS(report, "pending  spin, from spins at work.c:");
    /* Its heartbeat says when it was killed. */
    EXPECT_CONTAINS(finding_text(report_of(""), 0),
                    "a thread was waiting in cuCtxSynchronize for ");
    EXPECT_LACKS(finding_text(report_of(""), 0), "at least");
}

Test(hangs, marks_name_the_kernel_after_sigkill)
{
    while_stuck("CUDATRACE_PINPOINT=1", "spins", "true");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "spin had not finished after ");
    EXPECT_EQUAL(suspects(), "spin");
}

Test(hangs, an_idle_process_is_not_stuck)
{
    EXPECT_CONTAINS(while_stuck("CUDATRACE_PINPOINT=1", "idles", "cudatrace report").out,
                    "No findings");
    EXPECT_EQUAL(verdict(report_of("")), "");
}

Test(hangs, timeout_kills_the_whole_command)
{
    struct result result = shell(
        "cudatrace run --timeout 2 -- sh -c '(setsid work spins & echo $! >pid); work idles'");
    cr_expect(result.status == 124);
    EXPECT_CONTAINS(result.err, "was killed at the time limit of 2 s");
    EXPECT_EQUAL(verdict(report_of("")), "error[hang]");
    cr_expect(shell("grep -s '^State:.[^Z]' /proc/$(cat pid)/status").status != 0);
}

Test(hangs, timeout_spares_what_is_not_the_command)
{
    shell(
        "sleep 100 >/dev/null 2>&1 & echo $! >pid; exec cudatrace run --timeout 0.2 -- work idles");
    cr_expect(shell("grep -q '^State:.S' /proc/$(cat pid)/status && kill $(cat pid)").status == 0);
}

Test(hangs, a_process_outlives_its_main_thread)
{
    expect_run("--timeout 1.5", "work outlived_by_a_thread", "error[hang]");
    EXPECT_CONTAINS(while_stuck("", "outlived_by_a_thread", "cudatrace report").out,
                    "has been waiting");
}

Test(hangs, a_slow_program_is_not_stuck)
{
    expect_run("--timeout 2", "SLOW=1 work plods", "error[timeout]");
}

Test(hangs, timeout_of_a_program_that_polls)
{
    EXPECT_CONTAINS(expect_run("--timeout 2", "work spins poll", "error[hang]"),
                    "spin had not finished");
    g_setenv("CUDATRACE_PINPOINT", "0", TRUE);
    EXPECT_CONTAINS(expect_run("--timeout 0.5", "work spins poll", "error[timeout]"),
                    "no long wait in a CUDA call");
}

Test(hangs, timeout_that_is_not_reached_or_not_a_number)
{
    cr_expect(shell("cudatrace run --timeout 100 -- sh -c 'exit 7'").status == 7);
    static const char *const bad[] = {"0", "-1", "5m", "nan", "''"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        EXPECT_CONTAINS(shell("cudatrace run --timeout %s -- true", bad[i]).err,
                        "--timeout must be a number of seconds above 0");
}

Test(hangs, compilation_is_named_as_such)
{
    make_files("echo 'int compiler;' | cc -shared -x c - -o libnvidia-ptxjitcompiler.so.1");
    expect_run("--timeout 1.5", "COMPILER=./libnvidia-ptxjitcompiler.so.1 causes loads_code huge",
               "error[slow-compilation]");
    expect_run("--timeout 1.5", "COMPILER=libm.so.6 causes loads_code huge", "error[hang]");
}

Test(hangs, a_signal_inside_a_short_wait_is_no_finding)
{
    shell("cudatrace run -- work spins >out & until grep -q waiting out; do sleep 0.02; done; kill "
          "-TERM $!; wait");
    EXPECT_EQUAL(verdict(report_of("")), "");
    EXPECT_CONTAINS(
        shell("cudatrace report").out,
        "was ended by signal 15 (Terminated), in cuCtxSynchronize from spins at work.c:");
    shell("cudatrace run -- work idles >idle & until grep -q waiting idle; do sleep 0.02; done; "
          "kill -TERM $!; wait");
    EXPECT_EQUAL(verdict(report_of("")), "");
}
