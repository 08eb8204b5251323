/* GPU core dumps: real ones that were recorded, read alone and through the stateful driver. */
#include <signal.h>

#include "harness/harness.h"

SUITE_STATEFUL(core);

#define FAULT "error[device-fault]"
#define DUMPS "$TESTS/recorded/gpu/dumps/"
#define OVERFLOWS \
    "TMPDIR=$PWD DUMP=" DUMPS "overflow.core FAULTING=_Z8traversePfi suspects overflows_stack"

static const char *finding_in(const char *dump_name, const char *expected)
{
    json_t *report = report_of(text(DUMPS "%s.core", dump_name));
    EXPECT_EQUAL(verdict(report), expected);
    return finding_text(report, 0);
}

Test(core, a_dump_alone_gives_the_kernel_and_its_inlined_calls)
{
    const char *finding = finding_in("inlined", FAULT);
    EXPECT_CONTAINS(finding, "third_step(float*) read or wrote an address that it does not own, at "
                             "pointers.cu:238 (error 700)\n");
    EXPECT_CONTAINS(finding, "code: put at pointers.cu:238, third_step at pointers.cu:253\n");
}

Test(core, each_kind_of_dump)
{
    EXPECT_CONTAINS(finding_in("overflow", FAULT),
                    "traverse(float*, int) overflowed its stack, at pointers.cu:");
    EXPECT_CONTAINS(finding_in("overflow", FAULT), "where: block (0,0,0), warp 0\n");
    /* Its lanes stand at an instruction that has nothing to do with the assert. */
    EXPECT_CONTAINS(finding_in("assertion", FAULT),
                    "histogram(float const*, int*, int) failed an assert (error 710)\nwhere: block "
                    "(60,0,0), warp ");
    EXPECT_CONTAINS(finding_in("misaligned", FAULT), "(error 716)\n");
    EXPECT_CONTAINS(finding_in("misaligned", FAULT), "pointer: argument 1 is 0x");
    EXPECT_CONTAINS(finding_in("triton", FAULT), "code: store_kv at kv_cache.py:");
    EXPECT_CONTAINS(finding_in("running", "note[hang]"),
                    "barrier(int*) was running, with 8 warps at pointers.cu:222\n");
}

Test(core, a_cut_or_foreign_dump_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"head -c 9000 " DUMPS "overflow.core >bad", "bad is a GPU core dump that is cut short"},
        {"head -c -1 " DUMPS "overflow.core >bad", "bad is a GPU core dump that is cut short"},
        {"head -c 30 " DUMPS "overflow.core >bad", "bad is cut short or damaged"},
        {"cp $PRELOAD bad",
         "bad is a program, a library or device code, and not a trace or a GPU core dump"},
        {"cp $PRELOAD bad; printf '\\4' | dd of=bad bs=1 seek=16 conv=notrunc status=none",
         "bad is a core dump of a process, and not of a GPU"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct result result = shell("%s; cudatrace report bad", cases[i][0]);
        cr_expect(result.status == 2);
        EXPECT_CONTAINS(result.err, cases[i][1]);
    }
}

Test(core, the_dump_is_joined_to_its_launch_and_deleted)
{
    struct result result = traced("CUDATRACE_CORE=1 " OVERFLOWS);
    cr_expect(result.status == 128 + SIGABRT);
    EXPECT_EQUAL(result.out, "");
    EXPECT_EQUAL(verdict(report_of("")), FAULT);
    const char *finding = finding_text(report_of(""), 0);
    EXPECT_CONTAINS(finding, "overflowed its stack, at pointers.cu:");
    EXPECT_CONTAINS(finding, "from: overflows_stack at suspects.c:");
    EXPECT_CONTAINS(finding, "launch: traverse(float*, int), grid (1,1,1), ");
    EXPECT_CONTAINS(finding, "the driver ends the process at the fault");
    EXPECT_CONTAINS(finding, "a thread's stack has 4096 bytes; ");
    /* The dump's pointer is no address in this process, and so might be data. */
    EXPECT_LACKS(finding, "pointer:");
    EXPECT_EQUAL(shell("ls -d cudatrace-$(id -u) | wc -l; find . -name '*.core'").out, "1\n");
    shell("cudatrace pack --output run.cudatrace.gz");
    EXPECT_EQUAL(finding_text(report_of("run.cudatrace.gz"), 0), finding);
}

Test(core, an_assertion_is_kept_beside_the_dump)
{
    const char *finding = expect_run(
        "--core",
        "TMPDIR=$PWD DUMP=" DUMPS "assertion.core ASSERTION='a.cu:9: int bin_of(float)|bin < bins' "
        "FAULTING=_Z7look_upv suspects among_others",
        FAULT);
    EXPECT_CONTAINS(finding,
                    "histogram(float const*, int*, int) failed an assert: bin < bins (error 710)");
    EXPECT_CONTAINS(finding, "in bin_of at a.cu:9; ");
}

Test(core, the_user_is_told_why_the_process_ended)
{
    EXPECT_CONTAINS(shell("cudatrace run --core -- env " OVERFLOWS).err,
                    "with core dumps on, the driver now aborts the process");
}

Test(core, cupti_gives_way)
{
    expect_run("--core", OVERFLOWS, FAULT);
    EXPECT_LACKS(dump(""), "libcupti");
    expect_run("", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE=own.core " OVERFLOWS,
               FAULT);
    EXPECT_LACKS(dump(""), "libcupti");
    expect_run("", OVERFLOWS, FAULT);
    EXPECT_CONTAINS(dump(""), "libcupti");
}

Test(core, a_dump_that_cannot_be_read_still_shows_the_fault)
{
    shell("head -c 9000 " DUMPS "overflow.core >cut");
    const char *finding = expect_run(
        "--core", "TMPDIR=$PWD DUMP=cut FAULTING=_Z8traversePfi suspects overflows_stack", FAULT);
    EXPECT_CONTAINS(finding, "a kernel faulted; there are 3 suspects\n");
    EXPECT_CONTAINS(finding, "is a GPU core dump that is cut short");
}

Test(core, the_users_own_settings_win)
{
    const char *finding = expect_run(
        "--core", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE=own.core " OVERFLOWS,
        FAULT);
    EXPECT_CONTAINS(finding, "cudatrace report own.core reads it");
    EXPECT_EQUAL(gaps(report_of("")), "no-core");
    cr_expect(shell("cmp own.core " DUMPS "overflow.core && rm own.core").status == 0);
    EXPECT_CONTAINS(expect_run("--core", OVERFLOWS " own-settings", FAULT),
                    "your own settings made the driver write a GPU core dump");
    cr_expect(shell("cmp own.core " DUMPS "overflow.core").status == 0);
}

Test(core, it_stays_off_under_mps_and_without_the_command)
{
    EXPECT_EQUAL(unchanged("MPS=1 CUDATRACE_CORE=1 " OVERFLOWS), "the wait returned 700\n");
    EXPECT_CONTAINS(shell("cudatrace report").out, "--core was not used: under MPS");
    EXPECT_EQUAL(shell("cp $PRELOAD .; LD_PRELOAD=./libcudatrace.so CUDATRACE_DIR=alone "
                       "CUDATRACE_CORE=1 " OVERFLOWS)
                     .out,
                 "the wait returned 700\n");
    EXPECT_CONTAINS(shell("cudatrace report alone").out,
                    "--core was not used: it needs the cudatrace command");
}

Test(core, a_hung_kernel_is_dumped_at_the_time_limit)
{
    const char *finding = expect_run(
        "--core --timeout 2", "TMPDIR=$PWD DUMP=" DUMPS "running.core work spins", "error[hang]");
    EXPECT_CONTAINS(finding,
                    "dumped: barrier(int*) was running, with 8 warps at pointers.cu:222\n");
    EXPECT_CONTAINS(finding, "was killed at the time limit");
}
