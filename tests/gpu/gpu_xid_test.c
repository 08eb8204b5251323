/* A real Xid, from one faulting kernel at a time. RECORD_TO keeps the traces. */
#include "harness/harness.h"

SUITE(gpu_xid);
SUITE(recorded_xid);

#define FAULTING "./faults after_sync"
#define HEALTHY "./faults in_graph good"
#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

static json_t *record(const char *name, const char *command)
{
    struct result result = shell("mkdir -m 777 %s && CUDATRACE_DIR=$PWD/%s CUDATRACE_RUN=%s %s",
                                 name, name, name, command);
    if (g_getenv("RECORD_TO"))
        shell("mkdir -p \"$RECORD_TO\" && cp %s/*.trace \"$RECORD_TO\"", name);
    cr_log_info("%s:\n%s%s", name, result.err, shell("cudatrace report %s", name).out);
    return report_of(name);
}

static void expect_xid(json_t *report, const char *source)
{
    EXPECT_EQUAL(verdict(report), "error[device-fault]");
    EXPECT_EQUAL(json_string_value(finding_fact(report, 0, "xid")), "31");
    EXPECT_CONTAINS(finding_text(report, 0), source);
}

/* NVML gives no address, so the fault is not known to be the program's, and the GPU's state shows.
 */
static void expect_xid_by_nvml(json_t *report)
{
    expect_xid(report, "according to NVML, at the time of the fault");
    EXPECT_CONTAINS(finding_text(report, 0), "after the run: needs no reset");
}

/* One test, since Criterion would run several at once. */
Test(gpu_xid, is_tied_to_the_run_that_caused_it)
{
    require_gpu();
    require_root();
    require_command("head -n 1 /dev/kmsg");
    /* Another user may have no way into the build folder. */
    make_files("chmod 755 . && cp $TESTS/gpu/static-13/faults . && "
               "mkdir bin lib && cp $TESTS/../bin/cudatrace bin && cp $PRELOAD lib");

    json_t *report = record("xid-by-log", "cudatrace run -- " FAULTING);
    expect_xid(report, "according to the kernel log, for ");

    report = record("xid-healthy-afterwards", "cudatrace run -- " HEALTHY);
    EXPECT_EQUAL(verdict(report), "");
    EXPECT_LACKS(gaps(report), "no-preload");
    EXPECT_LACKS(gaps(report), "untraceable-program");

    /* Some machines let every user read the log. */
    report = record("xid-by-nvml",
                    "CUDATRACE_KERNEL_LOG=/dev/null " AS_NOBODY "bin/cudatrace run -- " FAULTING);
    expect_xid_by_nvml(report);

    report = record("xid-bare", "LD_PRELOAD=$PRELOAD " FAULTING);
    expect_xid(report, "according to the kernel log, for ");
    if (g_getenv("RECORD_TO"))
        shell("cudatrace pack -o \"$RECORD_TO/xid-bare.cudatrace.gz\" xid-bare");

    const char *shown = shell("cudatrace doctor").out;
    cr_log_info("%s", shown);
    EXPECT_CONTAINS(shown, ": needs no reset");
    EXPECT_CONTAINS(shown, "Xid 31 on GPU ");
}

#define RECORDED "$TESTS/recorded/xid"

Test(recorded_xid, reads_the_same_on_another_machine)
{
    expect_xid(report_of("--run xid-by-log " RECORDED),
               "according to the kernel log, for this process");
    expect_xid_by_nvml(report_of("--run xid-by-nvml " RECORDED));
    expect_xid(report_of(RECORDED "/xid-bare.cudatrace.gz"),
               "according to the kernel log, for this process");
    EXPECT_CONTAINS(shell("cudatrace report --run xid-healthy-afterwards " RECORDED).out,
                    "No findings in 501 CUDA calls");
}
