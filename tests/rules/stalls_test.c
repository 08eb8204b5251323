/* Jobs whose ranks wait for each other, or lose one, on the stateful driver and NCCL. */
#include "harness/harness.h"

SUITE_STATEFUL(stalls);

#define SCRIPT "$TESTS/programs/stateful/launcher.py $TESTS/fakes/stateful/libcuda.so.1"
#define ABSENCE "error[collective-hang]"
#define TRANSPORT "NCCL_P2P_DISABLE"

/* Each rank's steps, with `|` between the ranks. */
static const char *launch(const char *job)
{
    g_autoptr(GString) ranks = g_string_new(job);
    g_string_replace(ranks, "|", "' '", 0);
    return text("python3 " SCRIPT " '%s'", ranks->str);
}

static const char *expect_stall(const char *job, const char *expected)
{
    return expect_run("--timeout 3", launch(job), expected);
}

Test(stalls, the_transport_is_suspected_only_if_the_ranks_agree)
{
    const char *finding =
        expect_stall("join stick reduce:8 wait|join stick reduce:8 wait", "error[hang]");
    EXPECT_CONTAINS(finding, "compared: every rank made the same calls of NCCL\n");
    EXPECT_CONTAINS(finding, TRANSPORT);

    finding = expect_stall("join stick reduce:8 wait|join stick reduce:9 wait",
                           "error[collective-mismatch]");
    EXPECT_CONTAINS(finding, "where: ranks 0-1: in cuCtxSynchronize, from ");
    EXPECT_LACKS(finding, TRANSPORT);
    EXPECT_LACKS(finding, "then: ");

    finding = expect_run("--timeout 2.5", "exchanging 0 2 join stick reduce:8 wait", "error[hang]");
    EXPECT_CONTAINS(finding, "some ranks have no trace here");
    EXPECT_LACKS(finding, TRANSPORT);
}

Test(stalls, an_error_of_nccl_is_not_put_under_another_ranks_wait)
{
    expect_run("", launch("join stick reduce:8 wait|join nap:2500 lose_peers reduce:8 leave:1"),
               "error[failed-call] note[hang]");
}

Test(stalls, a_rank_that_is_stuck_in_its_own_kernel)
{
    const char *finding =
        expect_stall("join stick reduce:8 wait|join spin reduce:8 wait", "error[hang]");
    EXPECT_CONTAINS(finding, "from: spin at exchanging.c:");
    EXPECT_LACKS(finding, TRANSPORT);
    EXPECT_CONTAINS(expect_stall("join stick reduce:8 wait|join spin wait", ABSENCE),
                    "then: in rank 1, spin had not finished");
}

Test(stalls, both_send_before_they_receive)
{
    const char *finding = expect_stall(
        "join stick send:1 receive:1 wait|join stick send:0 receive:0 wait", "error[hang]");
    EXPECT_CONTAINS(finding, "order: rank 0: ncclSend, from send_to at ");
    EXPECT_CONTAINS(finding, "order: rank 1: ncclSend, from send_to at ");
    EXPECT_LACKS(finding, TRANSPORT);
    EXPECT_CONTAINS(expect_stall("join stick group send:1 receive:1 end wait|"
                                 "join stick group send:0 receive:0 end wait",
                                 "error[hang]"),
                    TRANSPORT);
}

Test(stalls, a_send_with_no_receive)
{
    const char *finding = expect_stall(
        "join stick reduce:8 wait|join stick send:2 wait|join stick reduce:8 wait", ABSENCE);
    EXPECT_CONTAINS(finding, "rank 1 sent to rank 2, which never received it\n");
    EXPECT_CONTAINS(finding, "call: ncclSend of 8 x float32, from send_to at exchanging.c:");
    EXPECT_EQUAL(json_string_value(first_finding_member("fault")), "program");
    EXPECT_CONTAINS(expect_stall("join stick receive:1 wait|join pause", ABSENCE),
                    "rank 0 waits to receive from rank 1, which never sent\n");
    EXPECT_EQUAL(json_string_value(first_finding_member("fault")), "unknown");
}

Test(stalls, the_chain_of_waits_is_followed_to_its_end)
{
    const char *finding = expect_stall("join split:0 use:0 stick reduce:8 wait|"
                                       "join split:1 stick reduce:4 wait|join split:1 pause",
                                       ABSENCE);
    EXPECT_CONTAINS(finding, "rank 2 never joined the ncclAllReduce that rank 0 called\n");
    EXPECT_CONTAINS(finding, "where: rank 2: outside CUDA; last seen in split at exchanging.c:");
}

Test(stalls, a_rank_on_another_communicator)
{
    const char *others = "join split:0 use:0 stick reduce:8 wait";
    EXPECT_CONTAINS(
        expect_stall(text("%s|join split:0 stick reduce:8 wait|%s", others, others), ABSENCE),
        "rank 1 called ncclAllReduce on one communicator, and ranks 0, 2 waited on another\n");
}

Test(stalls, a_rank_that_left_early_or_never_came)
{
    EXPECT_CONTAINS(expect_stall("join reduce:8 stick reduce:8 wait|join reduce:8", ABSENCE),
                    "rank 1 exited without joining the ncclAllReduce that rank 0 called\n");
    EXPECT_CONTAINS(expect_stall("join pause|pause|join pause", ABSENCE),
                    "rank 1 never joined the communicator that ranks 0, 2 began to create\n");
}

Test(stalls, a_rank_that_is_ahead_but_busy_is_not_waiting)
{
    const char *finding =
        expect_stall("join receive:1 compute:999:20|join pause", "error[timeout]");
    EXPECT_CONTAINS(finding, "where: rank 1: outside CUDA; last seen in join at exchanging.c:");
}

Test(stalls, survivors_that_shrank_wait_only_on_the_new_communicator)
{
    expect_stall("join reduce:8 shrink:1 train:9 pause|join|join reduce:8 shrink:1 train:9 pause",
                 "error[timeout]");
    EXPECT_CONTAINS(
        expect_stall("join reduce:8 shrink:1 stick reduce:8 wait|join|join reduce:8 shrink:1 pause",
                     ABSENCE),
        "rank 2 never joined the ncclAllReduce that rank 0 called\n");
}

Test(stalls, a_watchdog_frees_the_rank_before_it_ends_it)
{
    const char *job = "join reduce:8 join:1 reduce:4 use:0 reduce:8 use:1 reduce:4 nap:10500 use:0 "
                      "give_up compute:5 die:6|join reduce:8 join:1 reduce:4 reduce:4 pause";
    EXPECT_CONTAINS(expect_run("", launch(job), ABSENCE),
                    "rank 1 never joined the ncclAllReduce that rank 0 called\n");
}

Test(stalls, workers_that_wait_for_their_leaders_next_request)
{
    traced(text("CUDATRACE_RUN=idle timeout --foreground 12 %s & "
                "CUDATRACE_RUN=stuck timeout --foreground 12 %s; wait",
                launch("join pause|join stick broadcast:0 wait"),
                launch("join pause|join stick broadcast:1 wait")));
    EXPECT_EQUAL(verdict(report_of("--run idle")), "note[collective-hang]");
    EXPECT_EQUAL(verdict(report_of("--run stuck")), "warning[collective-hang]");
}

Test(stalls, one_nodes_ranks_are_not_the_whole_job)
{
    expect_run("--timeout 2.5",
               "env WORLD_SIZE=4 sh -c 'RANK=0 exchanging 0 2 join:1 pause & RANK=1 exchanging 0 2 "
               "join:2 pause'",
               "error[timeout]");
}

Test(stalls, ranks_that_ignore_sigterm)
{
    const char *deaf = "ignore:15 join pause";
    traced(
        text("CUDATRACE_RUN=term timeout --foreground 1.5 %s", launch(text("%s|%s", deaf, deaf))));
    EXPECT_EQUAL(verdict(report_of("")), "");
    EXPECT_CONTAINS(
        expect_run("", launch(text("%s|join nap:500 die:9", deaf)), "error[rank-failed]"),
        "rank 1 was killed with SIGKILL");
}

Test(stalls, a_rank_that_was_killed)
{
    const char *job = "join reduce:8 stick reduce:8 wait|join reduce:8 nap:300 die:9";
    traced(text("CUDATRACE_RUN=bare %s", launch(job)));
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), "error[rank-failed]");
    EXPECT_CONTAINS(finding_text(report, 0),
                    "rank 1 was killed with SIGKILL while the other ranks were running\n"
                    "where: its last CUDA call came from reduce at exchanging.c:");
    EXPECT_CONTAINS(finding_text(report, 0), "then: rank 0 ended without calling exit");
}

Test(stalls, ranks_that_were_killed_together)
{
    /* The launcher's SIGTERM must not reach the second before it dies. */
    const char *victim = "ignore:15 join nap:500 die:9";
    EXPECT_CONTAINS(
        expect_run("", launch(text("join pause|%s|%s", victim, victim)), "error[rank-failed]"),
        "ranks 1-2 were killed with SIGKILL while the other ranks were running\n");

    const char *start = "r() { RANK=$1 exchanging $1 4 join $2 $3 & }; ";
    traced(text("%s export CUDATRACE_RUN=host; r 0 nap:2500 leave:1; r 1 nap:2500 leave:1; "
                "r 2 die:9; r 3 die:9; wait",
                start));
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "ranks 2-3 were killed, or crashed, while ");
    traced(text("%s export CUDATRACE_RUN=stop; r 0 nap:2500 leave:143; r 1 die:15; r 2 die:15; "
                "r 3 die:15; wait",
                start));
    EXPECT_LACKS(verdict(report_of("")), "error");
}

Test(stalls, a_killed_rank_whose_parent_has_no_trace)
{
    const char *job = "export CUDATRACE_RUN=$RANDOM; RANK=1 exchanging 1 2 join die:9 & "
                      "RANK=0 exchanging 0 2 join nap:2500 %s";
    g_autoptr(GString) command = g_string_new(job);
    g_string_replace(command, "%s", "leave:1", 1);
    traced(command->str);
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "rank 1 was killed, or crashed, while ");
    g_string_replace(command, "leave:1", "leave:0", 1);
    traced(command->str);
    EXPECT_EQUAL(verdict(report_of("")), "");
}

Test(stalls, a_rank_of_another_host_is_gone_once_its_heart_stops)
{
    traced("exchanging 0 2 join pause & sleep 1; unset LD_PRELOAD; trace=$(ls "
           "cudatrace-traces/*.trace); "
           "printf boot=x | dd of=$trace bs=1 conv=notrunc seek=$(grep -abo boot= $trace | head -n "
           "1 | cut -d: -f1); "
           "cudatrace report >before; kill -9 $!; wait");
    EXPECT_CONTAINS(shell("cat before").out, "is still running");
    EXPECT_CONTAINS(shell("cudatrace report").out, "ended without calling exit");
}

Test(stalls, a_job_that_was_stopped_as_a_whole)
{
    expect_run("", launch("join nap:900 die:15|join pause"), "");
    traced(text("CUDATRACE_RUN=term timeout --foreground 1.5 %s", launch("join pause|join pause")));
    EXPECT_EQUAL(verdict(report_of("")), "");
    traced(text("CUDATRACE_RUN=kill timeout -s KILL 1.5 %s", launch("join pause|join pause")));
    EXPECT_EQUAL(verdict(report_of("")), "");
}

Test(stalls, a_crash_that_only_the_parent_saw)
{
    EXPECT_CONTAINS(expect_run("", launch("join pause|join nap:300 die:11"), "note[rank-failed]"),
                    "rank 1 was the first to fail: it was ended by signal 11");
}

/* As launcher.py prints it. */
static const char *python_stack_of(json_t *report)
{
    json_t *stack =
        json_object_get(json_array_get(json_object_get(report, "findings"), 0), "python_stack");
    json_auto_t *frames = json_array();
    for (size_t i = 0; i < json_array_size(stack); i++)
        json_array_append_new(
            frames, json_pack("[O, O]", json_object_get(json_array_get(stack, i), "function"),
                              json_object_get(json_array_get(stack, i), "line")));
    g_autofree char *printed = json_dumps(frames, JSON_COMPACT);
    return text("%s\n", printed);
}

Test(stalls, the_time_limit_takes_the_stack_of_every_interpreter)
{
    g_auto(GStrv) pythons = interpreters();
    g_autoptr(GString) command = g_string_new(NULL);
    for (guint i = 0; pythons[i]; i++)
        g_string_append_printf(command,
                               "cudatrace run --timeout 6 -o %u -- %s " SCRIPT " >%u.out & ", i,
                               pythons[i], i);
    shell("%s wait", command->str);
    for (guint i = 0; pythons[i]; i++) {
        json_t *report = report_of(text("%u", i));
        EXPECT_EQUAL(verdict(report), "error[timeout]");
        EXPECT_CONTAINS(finding_text(report, 0), "where: it was in load_batch at launcher.py:");
        EXPECT_EQUAL(text("%s %s", pythons[i], python_stack_of(report)),
                     text("%s %s", pythons[i], shell("cat %u.out", i).out));
    }
}

Test(stalls, a_live_job_and_its_pack_show_a_rank_outside_cuda)
{
    struct result result =
        traced("export CUDATRACE_RUN=job; RANK=0 exchanging 0 2 join pause >/dev/null & first=$!; "
               "RANK=1 python3 " SCRIPT " >/dev/null & sleep 11; unset LD_PRELOAD; "
               "cudatrace report; cudatrace pack -o job.gz >/dev/null; kill $first $!; wait");
    const char *line = "rank 1: outside CUDA, in load_batch at launcher.py:";
    EXPECT_CONTAINS(result.out, "note[collective-hang]: rank 1 never joined the communicator");
    EXPECT_CONTAINS(result.out, line);
    EXPECT_CONTAINS(shell("cudatrace report job.gz").out, line);
    EXPECT_LACKS(shell("cudatrace report -v").out, line);
}
