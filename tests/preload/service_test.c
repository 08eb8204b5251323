/* Leaving it on: limits on the folder, network file systems, and reading a long run. */
#include "cudatrace_format.h"
#include "harness/harness.h"

SUITE(service);

#define ON_NFS PRETENDING "CUDATRACE_QUIET=1 "

/* Starts a service, to which `tell` gives work. */
#define SERVICE(settings) \
    "coproc { " settings " exec enduring on_demand; }; service=$COPROC_PID; " \
    "tell() { echo $1 >&${COPROC[1]}; read -r <&${COPROC[0]}; }; "

static long folder_size(void)
{
    return strtol(shell("cat cudatrace-traces/*.trace | wc -c").out, NULL, 10);
}

Test(service, a_crash_loop_stays_within_the_folders_limit)
{
    shell("mkdir cudatrace-traces; echo mine | tee cudatrace-traces/{notes,old.trace} victim; "
          "ln -s ../victim cudatrace-traces/link.trace");
    struct result result =
        shell("export LD_PRELOAD=$PRELOAD CUDATRACE_FOLDER_MB=4 CUDATRACE_QUIET=1; " SERVICE(
            "CUDATRACE_RUN=live") "tell bad; for i in $(seq 20); do CUDATRACE_RUN=run$i calling "
                                  "long_run 20000; done >/dev/null; "
                                  "ls cudatrace-traces");
    cr_expect(folder_size() <= 4 << 20 && folder_size() > 2 << 20, "%ld", folder_size());
    EXPECT_EQUAL(result.out,
                 "link.trace\nlive.trace\nnotes\nold.trace\nrun19.trace\nrun20.trace\n");
    EXPECT_EQUAL(verdict(report_of("--run run19")), "error[launch-config]");
    EXPECT_LACKS(gaps(report_of("--run run20")), "write-failed");
}

Test(service, a_crash_loop_that_never_reaches_cuda_does_too)
{
    shell("for i in $(seq 70); do cudatrace run --folder-mb 4 false; done");
    cr_expect(folder_size() <= 4 << 20 && folder_size() > 2 << 20, "%ld", folder_size());
}

Test(service, nothing_is_deleted_in_vain)
{
    traced("calling one_launch 2048; head -c 4M /dev/zero >cudatrace-traces/foreign.trace; "
           "CUDATRACE_FOLDER_MB=4 calling one_launch 1");
    EXPECT_EQUAL(shell("ls cudatrace-traces | wc -l").out, "2\n");
    shell("rm cudatrace-traces/foreign.trace");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
}

Test(service, another_run_leaves_a_checks_traces_alone)
{
    shell("mkfifo failed done; { read -r <failed; for i in 1 2 3 4 5; do CUDATRACE_FOLDER_MB=4 "
          "LD_PRELOAD=$PRELOAD calling long_run 20000; done; echo >done; } >/dev/null 2>&1 &");
    expect_check("--folder-mb 4 -- sh -c 'calling one_launch 2048; ls -i cudatrace-traces >before; "
                 "echo >failed; read -r line <done'",
                 "error[launch-config]");
    EXPECT_COUNT(shell("ls -i cudatrace-traces | grep -Fwf <(awk '{ print $1 }' before)").out,
                 ".trace", == 2);
    cr_expect(folder_size() <= 4 << 20);
}

Test(service, a_clean_command_deletes_nothing_that_another_still_writes)
{
    shell("export CUDATRACE_RUN=job; " SERVICE(
        "LD_PRELOAD=$PRELOAD") "tell 1; "
                               "cudatrace run --delete-clean calling one_launch 1; tell bad; kill "
                               "$service; wait");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
}

Test(service, without_a_limit_nothing_is_deleted)
{
    traced("for i in $(seq 6); do calling long_run 20000; done");
    EXPECT_EQUAL(shell("ls cudatrace-traces | wc -l").out, "6\n");
}

Test(service, a_check_keeps_its_own_traces_and_fails_without_room)
{
    struct result result = shell("cudatrace check --folder-mb 4 -- sh -c "
                                 "'for i in $(seq 40); do calling one_launch 1; done'");
    cr_expect(result.status == 1);
    EXPECT_CONTAINS(result.err, "no room within CUDATRACE_FOLDER_MB");
    cr_expect(folder_size() <= 4 << 20);
}

Test(service, only_a_clean_exit_deletes_the_trace)
{
    static const char *const cases[][2] = {
        {"calling one_launch 1", "0"},
        {"calling quiet_calls", "0"},
        {"calling one_launch 2048", "1"},
        {"calling child fork", "1"}, /* the child exits with 3 */
        {"timeout -s KILL 0.5 enduring on_demand < <(sleep 1)", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        preloaded(text("rm -rf cudatrace-traces; CUDATRACE_DELETE_CLEAN=1 %s", cases[i][0]));
        EXPECT_EQUAL(shell("ls cudatrace-traces | wc -l").out, text("%s\n", cases[i][1]));
    }
    EXPECT_CONTAINS(shell("cudatrace run -o a --delete-clean calling one_launch 1").err,
                    " CUDA calls");
    shell("cudatrace run -o b --delete-clean calling one_launch 2048");
    EXPECT_EQUAL(shell("ls a | wc -l; ls b | wc -l").out, "0\n2\n");
}

Test(service, the_mode_is_an_option)
{
    shell("umask 077; cudatrace run -o a --mode 640 calling one_launch 1");
    traced("CUDATRACE_MODE=4755 calling one_launch 1");
    EXPECT_EQUAL(shell("stat -c %%a a/* cudatrace-traces/*").out, "640\n640\n600\n");
    EXPECT_CONTAINS(shell("cudatrace env --mode 444").err, "--mode must let the owner");
    EXPECT_CONTAINS(shell("cudatrace env --folder-mb 1").err, "from 4 to");
}

Test(service, with_no_folder_failures_are_printed_for_explain)
{
    const char *settings = "LD_PRELOAD=$PRELOAD CUDATRACE_DIR=/proc/none CUDATRACE_STDERR=1";
    struct result result = shell("%s calling long_run 50000", settings);
    EXPECT_EQUAL(result.out, "done\n");
    EXPECT_CONTAINS(result.err, "failures are only printed");
    EXPECT_COUNT(result.err, "cuLaunchKernel failed with driver:1 in process ", == 1);
    EXPECT_CONTAINS(expect_log(result.err, "error[failed-call]"), "CUDA_ERROR_INVALID_VALUE");
    expect_log(shell("STANDIN_INIT_RESULT=100 %s calling one_launch 1", settings).err,
               "error[no-device]");
    expect_log(shell("%s calling quiet_calls", settings).err, "");
    EXPECT_LACKS(shell("%s enduring cleans_up_late", settings).err, "failed with");
    EXPECT_COUNT(shell("yes bad | head -n 999 | %s enduring on_demand", settings).err,
                 "failed with", == 3);
    EXPECT_COUNT(shell("%s enduring many_failures 5000", settings).err, "failed with", == 20);
    EXPECT_COUNT(shell("%s enduring fails_and_faults 30", settings).err, "failed with driver:700",
                 == 1);
    EXPECT_EQUAL(traced("calling one_launch 2048").err, "");
}

Test(service, a_network_folder_is_never_mapped_and_gets_the_whole_trace)
{
    EXPECT_EQUAL(shell(ON_NFS "CUDATRACE_RING_MB=1 calling long_run 50000").out, "done\n");
    cr_expect(call_count("cuLaunchKernel") == 50001);
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    EXPECT_EQUAL(gaps(report_of("")), "ring-wrapped");
    EXPECT_CONTAINS(dump(""), "+++ exited with status 0 +++");

    cr_expect(shell("LD_PRELOAD=$TESTS/programs/echo/libremote.so cudatrace run calling child fork")
                  .status == 0);
    cr_expect(call_count("cuLaunchKernel") == 3);
}

Test(service, a_network_folder_gets_a_failure_at_once_and_the_rest_periodically)
{
    shell(SERVICE(ON_NFS) "tell 7; tell bad; kill -KILL $service; wait");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    cr_expect(call_count("cuLaunchKernel") == 8);
    shell(SERVICE(ON_NFS) "tell 9000; for i in $(seq 200); do cudatrace dump -c | grep -q "
                          "cuLaunchKernel && break; "
                          "sleep 0.2; done; kill -KILL $service; wait");
    EXPECT_COUNT(dump("-e cuLaunchKernel"), "cuLaunchKernel(", == 9000);
}

Test(service, a_network_folder_shows_a_hang)
{
    shell(ON_NFS "calling hangs >/dev/null & for i in $(seq 200); do cudatrace dump | grep -q "
                 "unfinished && break; "
                 "sleep 0.2; done; cudatrace report >live; kill -KILL $!; wait");
    EXPECT_CONTAINS(shell("cat live").out, "[hang]");
}

Test(service, a_network_folder_shows_no_hang_that_has_ended)
{
    shell(ON_NFS "enduring waits_and_dies");
    EXPECT_CONTAINS(dump(""), "ended without calling exit");
    EXPECT_LACKS(dump(""), "<unfinished>");
}

Test(service, the_preloads_threads_share_no_descriptor)
{
    EXPECT_EQUAL(
        shell(SERVICE(ON_NFS) "tell 1; cd /proc/$service/task; for i in $(seq 100); do "
                              "n=$(ls */fd/0 | wc -l); [ $n = 1 ] && break; sleep 0.1; done; "
                              "echo $(ls | wc -l) $n; kill $service; wait")
            .out,
        "3 1\n");
}

Test(service, a_network_folder_that_fills_up_says_so)
{
    EXPECT_EQUAL(shell("ulimit -f 300; " ON_NFS "calling long_run 50000").out, "done\n");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    EXPECT_CONTAINS(gaps(report_of("")), "write-failed");
}

Test(service, findings_have_times_and_since_selects_by_the_last)
{
    g_auto(GStrv) times =
        g_strsplit(shell("now() { sleep 0.1; date -u +%%FT%%T.%%3NZ; sleep 0.1; }; now; " SERVICE(
                             "LD_PRELOAD=$PRELOAD") "tell bad; now; for i in $(seq 9); do tell "
                                                    "bad; done; now; kill $service; wait")
                       .out,
                   "\n", -1);
    json_t *finding = json_array_get(json_object_get(report_of(""), "findings"), 0);
    const char *first = json_string_value(json_object_get(finding, "first_time"));
    const char *last = json_string_value(json_object_get(finding, "last_time"));
    cr_assert(first && last);
    const char *const in_order[] = {times[0], first, times[1], last, times[2]};
    for (size_t i = 1; i < G_N_ELEMENTS(in_order); i++)
        cr_expect(strcmp(in_order[i - 1], in_order[i]) < 0, "%s, %s", in_order[i - 1], in_order[i]);
    cr_expect(json_integer_value(json_object_get(finding, "count")) == 10);

    const char *const included[] = {times[1], "1h", "2020-01-02"};
    for (size_t i = 0; i < G_N_ELEMENTS(included); i++)
        EXPECT_EQUAL(verdict(report_of(text("--since %s", included[i]))), "error[launch-config]");
    EXPECT_EQUAL(verdict(report_of(text("--since %s", times[2]))), "");
    EXPECT_CONTAINS(shell("cudatrace report --since 0s").out, "leaves out 1 earlier finding.");
    EXPECT_CONTAINS(shell("cudatrace report --since yesterday").err, "--since must be an age");
    /* The text has times only in a long run, as which a slower clock makes this one pass. */
    EXPECT_LACKS(shell("cudatrace report").out, "  when ");
    shell("printf '\\200' | dd of=$(echo cudatrace-traces/*) bs=1 seek=%zu conv=notrunc",
          offsetof(struct cudatrace_header, ns_per_tick) + 5);
    EXPECT_CONTAINS(shell("cudatrace report").out, "Z to 2");
}
