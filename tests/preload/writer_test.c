/* Trouble with the trace costs the trace, and never the program. */
#include "harness/harness.h"

SUITE(writer);

static void expect_one_line_and_no_harm(struct result result, const char *reason)
{
    cr_expect(result.status == 0, "exit %d: %s", result.status, result.err);
    EXPECT_EQUAL(result.out, "done\n");
    EXPECT_COUNT(result.err, "\n", == 1);
    EXPECT_CONTAINS(result.err, reason);
}

/* Runs a command in a folder that holds only so much. */
static struct result on_small_disk(const char *size, const char *command)
{
    if (shell("mkdir -p disk && unshare -rm mount -t tmpfs none disk").status != 0)
        cr_skip_test("mounting a small disk is not allowed here");
    return shell("unshare -rm bash -c 'mount -t tmpfs -o size=%s none disk && cd disk && %s'", size,
                 command);
}

Test(writer, says_once_where_the_trace_is_and_only_to_a_terminal)
{
    const char *command =
        "LD_PRELOAD=$PRELOAD CUDATRACE_DIR=a/b sh -c 'calling one_launch 1; calling one_launch 1'";
    const char *folder = text("%s/a/b", here());
    EXPECT_EQUAL(
        on_terminal(command),
        text("cudatrace: recording to %s; read it with: cudatrace report %s\n", folder, folder));
    EXPECT_EQUAL(shell("%s", command).err, "");
    EXPECT_EQUAL(shell("stat -c %%a a/b/*").out, "600\n600\n600\n600\n");
}

Test(writer, tells_no_trouble_to_a_parent_that_reads_its_child)
{
    const char *lost = "LD_PRELOAD=$PRELOAD CUDATRACE_DIR=/proc/none bash -c";
    EXPECT_EQUAL(shell("%s 'echo \"[$(calling long_run 1 2>&1)]\"'", lost).out, "[done]\n");
    EXPECT_CONTAINS(shell("%s 'calling long_run 1; true'", lost).err, "cannot write a trace");
    EXPECT_CONTAINS(shell("%s 'calling long_run 1 2>log; cat log'", lost).out,
                    "cannot write a trace");
}

Test(writer, unwritable_folder)
{
    expect_one_line_and_no_harm(
        shell("touch file; LD_PRELOAD=$PRELOAD CUDATRACE_DIR=file/traces calling long_run 10"),
        "Not a directory");
    expect_one_line_and_no_harm(
        shell("LD_PRELOAD=$PRELOAD CUDATRACE_DIR=/proc/traces calling long_run 10"),
        "cannot write a trace in /proc/traces");
    expect_one_line_and_no_harm(shell("cudatrace run -o file/traces -- calling long_run 10"),
                                "the command runs untraced");
}

Test(writer, disk_that_is_full_from_the_start)
{
    expect_one_line_and_no_harm(
        on_small_disk("16k", "CUDATRACE_DIR=t LD_PRELOAD=$PRELOAD calling long_run 10"),
        "No space left on device");
    expect_one_line_and_no_harm(on_small_disk("16k", "cudatrace run -o t calling long_run 10"),
                                "No space left on device");
}

Test(writer, disk_that_fills_up)
{
    struct result result = on_small_disk(
        "400k", "LD_PRELOAD=$PRELOAD calling long_run 50000 && cp -r cudatrace-traces ..");
    cr_expect(result.status == 0);
    EXPECT_EQUAL(result.out, "done\n");
    EXPECT_COUNT(result.err, "cannot grow: No space left on device", == 1);
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), "error[launch-config]");
    EXPECT_CONTAINS(gaps(report), "write-failed");
}

Test(writer, file_size_limit)
{
    expect_one_line_and_no_harm(shell("ulimit -f 1; LD_PRELOAD=$PRELOAD calling long_run 10"),
                                "File too large");
    expect_one_line_and_no_harm(shell("ulimit -f 1; cudatrace run calling long_run 10"),
                                "File too large");
    struct result result = shell("ulimit -f 300; LD_PRELOAD=$PRELOAD calling long_run 50000");
    cr_expect(result.status == 0);
    EXPECT_COUNT(result.err, "cannot grow: File too large", == 1);
    cr_expect(call_count("cuLaunchKernel") == 50001);
}

Test(writer, quota)
{
    const char *command =
        "LD_PRELOAD=$PRELOAD:$TESTS/programs/echo/libquota.so calling long_run 50000";
    expect_one_line_and_no_harm(shell("QUOTA=100 %s", command), "Disk quota exceeded");
    EXPECT_EQUAL(shell("QUOTA=400000 %s", command).out, "done\n");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    EXPECT_CONTAINS(shell("cudatrace report").out,
                    "could not grow (Disk quota exceeded), so records may be missing");
}

Test(writer, closed_standard_error_raises_no_signal)
{
    const char *printing = "CUDATRACE_STDERR=1 calling long_run 1";
    EXPECT_CONTAINS(traced(printing).err, "cudatrace: cuLaunchKernel failed");
    struct result result = traced(text("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; %s 2>&4", printing));
    cr_expect(result.status == 0);
    EXPECT_EQUAL(result.out, "done\n");
}

Test(writer, reused_descriptors_and_a_new_working_folder)
{
    /* With a limit, so that the preload has something to say after descriptor 2 has changed. */
    EXPECT_EQUAL(shell("ulimit -f 1000; LD_PRELOAD=$PRELOAD calling reuses_descriptors").out,
                 "0 bytes\n");
    cr_expect(call_count("cuLaunchKernel") == 20000);
    EXPECT_CONTAINS(gaps(report_of("")), "write-failed");
}

Test(writer, grows_again_after_a_shortage_of_descriptors)
{
    traced("ulimit -n 64; calling short_of_descriptors");
    EXPECT_COUNT(dump("-e cuLaunchKernel"), "blockDim=(2,1,1)", == 20000);
}

Test(writer, ring_is_bounded_and_an_early_failure_outlives_it)
{
    traced("CUDATRACE_RING_MB=1 calling long_run 200000");
    cr_expect(strtol(shell("stat -c %%s cudatrace-traces/*").out, NULL, 10) < 1500000);
    cr_expect(call_count("cuLaunchKernel") == 200001);
    json_t *report = report_of("");
    EXPECT_CONTAINS(finding_text(report, 0),
                    "scale(float*, int) was launched with 2048 threads per block");
    EXPECT_EQUAL(gaps(report), "ring-wrapped");
    EXPECT_COUNT(dump("-Z"), "blockDim=(2048,1,1)", == 1);
}

Test(writer, live_and_killed_processes_lose_nothing)
{
    shell("mkfifo ready; LD_PRELOAD=$PRELOAD calling hangs >ready & read -r <ready; "
          "cudatrace report >live; kill -KILL $!; wait");
    EXPECT_CONTAINS(shell("cat live").out, "is still running.\n");
    EXPECT_CONTAINS(shell("cat live").out, "error[launch-config]");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    EXPECT_CONTAINS(dump(""),
                    "cuCtxSynchronize(...) <unfinished>\n+++ ended without calling exit +++\n");
}

Test(writer, keeps_only_allowed_variables)
{
    traced("AWS_SECRET=hunter2 CUDA_API_TOKEN=hunter3 CUDA_MODULE_LOADING=EAGER RANK=3 calling "
           "one_launch 1");
    EXPECT_EQUAL(shell("grep -aoE 'hunter.|CUDA_MODULE_LOADING=EAGER|RANK=3' cudatrace-traces/* | "
                       "sort -u | xargs")
                     .out,
                 "CUDA_MODULE_LOADING=EAGER RANK=3\n");
}

Test(writer, follows_no_planted_link)
{
    traced("mkdir cudatrace-traces; ln -s ../victim cudatrace-traces/job.trace; CUDATRACE_RUN=job "
           "calling one_launch 1");
    EXPECT_EQUAL(shell("ls; ls cudatrace-traces | wc -l").out, "cudatrace-traces\n2\n");
}
