/* A run in one file, which reads the same without its machine. */
#include "harness/harness.h"

SUITE_STATEFUL(pack);

/* All but where each trace file is. */
#define REPORT "cudatrace report -k --format json %s | grep -v '\"trace\":'"

static void expect_refusal(const char *command, const char *message)
{
    struct result result = shell("%s", command);
    cr_expect(result.status == 2, "%s exited %d", command, result.status);
    EXPECT_CONTAINS(result.err, message);
}

Test(pack, reads_the_same_after_its_binaries_are_deleted)
{
    shell("mkdir app; cp $TESTS/programs/echo/mistakes $TESTS/fakes/echo/*.so* app");
    traced("app/mistakes story");
    const char *report = shell(REPORT, "").out;
    const char *calls = shell("cudatrace dump -k -T").out;
    EXPECT_CONTAINS(report, "\"function\": \"launch\"");
    struct result result = shell("cudatrace pack -o bug.gz && rm -r app");
    EXPECT_CONTAINS(result.err, "read it on any machine with: cudatrace report bug.gz\n");
    EXPECT_LACKS(shell(REPORT, "").out, "\"function\": \"launch\"");

    shell("rm -r cudatrace-traces; cudatrace pack bug.gz -o - >again.gz; gzip -dk bug.gz");
    const char *const packs[] = {"bug.gz", "again.gz", "bug"};
    for (size_t i = 0; i < G_N_ELEMENTS(packs); i++) {
        EXPECT_EQUAL(shell(REPORT, packs[i]).out, report);
        EXPECT_EQUAL(shell("cudatrace dump -k -T %s", packs[i]).out, calls);
    }
    EXPECT_EQUAL(verdict(findings_of("cudatrace diff bug.gz bug.gz")), "");
    EXPECT_EQUAL(shell("stat -c %%a bug.gz").out, "600\n");
}

Test(pack, keeps_what_the_machine_had_installed)
{
    make_files("opener; library old/libcublas.so.11.11.3.6 libcublas.so.11");
    traced("LD_LIBRARY_PATH=$PWD/old ./opener libcublas.so.12");
    const char *report = shell(REPORT, "").out;
    EXPECT_CONTAINS(report, "/old/libcublas.so.11");
    shell("cudatrace pack; rm -r old opener cudatrace-traces");
    EXPECT_EQUAL(shell(REPORT, "*.cudatrace.gz").out, report);
}

Test(pack, runs_from_a_real_gpu_read_the_same)
{
    const char *const runs[] = {"torchrun-static-13", "torch-out-of-memory-static-13",
                                "torch-bad-index-later-static-13"};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        const char *folder = text("$TESTS/recorded/gpu/%s", runs[i]);
        cr_expect(shell("cudatrace pack -o p %s", folder).status == 0);
        EXPECT_EQUAL(shell(REPORT, "p").out, shell(REPORT, folder).out);
    }
}

Test(pack, keeps_what_a_builds_output_showed)
{
    shell("echo '#include <cudnn_nonesuch.h>' >a.c; "
          "cudatrace run --format json --output first -- gcc -c a.c; cudatrace pack -o p");
    json_auto_t *first = json_load_file("first", 0, NULL);
    EXPECT_CONTAINS(verdict(first), "error[");
    cr_expect(json_equal(json_object_get(report_of("p"), "findings"),
                         json_object_get(first, "findings")));
    EXPECT_CONTAINS(shell("cudatrace report p -o p.html; cat p.html").out, "<h1>1 error</h1>");
}

/* PyTorch on an H100. Only its annex has the native function's name and the versions. */
Test(pack, the_first_format_stays_readable)
{
    const char *report = shell("cudatrace report $TESTS/format-1.cudatrace.gz").out;
    EXPECT_CONTAINS(report, "40 times, from at::native::gpu_index_kernel<...> (libtorch_cuda.so)");
    EXPECT_CONTAINS(shell("cudatrace report -v $TESTS/format-1.cudatrace.gz").out, "  13.0.96 ");
    EXPECT_CONTAINS(report, "1 error in 23758 CUDA calls.");
}

Test(pack, one_process_or_scope_can_be_chosen)
{
    traced("steps begin:a bad end begin:b bad:other end; cudatrace pack -o p");
    EXPECT_EQUAL(scopes_of(report_of("--scope b p")), "b");
    EXPECT_EQUAL(scopes_of(report_of("--pid $(cudatrace dump p | awk '{ print $3; exit }') p")),
                 "a; b");
}

Test(pack, a_running_process_is_not_taken_for_a_dead_one)
{
    shell("mkfifo ready; LD_PRELOAD=$PRELOAD calling hangs >ready & read -r <ready; "
          "cudatrace pack -o p; kill -KILL $!; wait");
    const char *report = shell(REPORT, "p").out;
    EXPECT_CONTAINS(shell("cudatrace report p").out, "was running when it was packed.\n");
    EXPECT_CONTAINS(shell("cudatrace report").out, "ended without calling exit.\n");
    EXPECT_EQUAL(shell("sleep 0.2; " REPORT, "p").out, report);
}

Test(pack, damage_to_the_traces_is_still_reported)
{
    traced(
        "CUDATRACE_RUN=r calling long_run 5000; cd cudatrace-traces; truncate -s -300000 r.trace; "
        "echo no >r.other.trace");
    EXPECT_CONTAINS(shell("cudatrace pack -o p").err, "left out of the pack: ");
    EXPECT_EQUAL(gaps(report_of("p")), "unreadable truncated");
    EXPECT_EQUAL(shell(REPORT, "p").out, shell(REPORT, "").out);
}

Test(pack, one_that_was_cut_short_is_read_as_far_as_it_goes)
{
    traced("CUDATRACE_RUN=r sh -c 'calling long_run 40000; calling one_launch 1'");
    shell("cudatrace pack --run r -o p; head -c 100000 p >half; head -c 300 p >start");
    EXPECT_EQUAL(verdict(report_of("half")), "error[launch-config]");
    EXPECT_EQUAL(gaps(report_of("half")), "unreadable truncated");
    EXPECT_CONTAINS(shell("cudatrace report half").out,
                    "was cut short, and lacks 1 of its 3 files");
    expect_refusal("cudatrace report start", "start was cut short");
}

Test(pack, a_bad_one_is_refused_with_the_reason)
{
    traced("mistakes story; cudatrace pack -o p.gz; gzip -dk p.gz; echo text | gzip >text.gz");
    make_files("edit() { cp $1 $2; printf $4 | dd of=$2 bs=1 seek=$3 conv=notrunc; }; "
               "edit p newer 8 '\\2'; edit p many 15 '\\1'; edit p large 21 '\\1'; "
               "edit p.gz damaged $(($(stat -c %s p.gz) - 8)) XXXX");
    expect_refusal("cudatrace report newer", "newer is a pack of version 2: use a newer cudatrace");
    expect_refusal("cudatrace report many", "over 65536 traces");
    expect_refusal("cudatrace dump large", "over 2 GiB in one trace");
    expect_refusal("cudatrace report damaged", "damaged is damaged");
    expect_refusal("cudatrace report text.gz", "text.gz is not a cudatrace trace");
    expect_refusal("TMPDIR=/nonexistent cudatrace report p", "(set TMPDIR)");
    expect_refusal("rm -r cudatrace-traces; cudatrace report .",
                   "there is a pack; give its name: ./p.gz");
    expect_refusal("cudatrace report - <p", "save it to a file");
    expect_refusal("cudatrace explain p.gz", "p.gz is a pack; give it to cudatrace report");
}

Test(pack, loses_no_file_and_leaves_none_behind)
{
    traced("mkdir tmp; CUDATRACE_RUN=r calling long_run 50000; echo mine >notes");
    g_setenv("TMPDIR", text("%s/tmp", here()), TRUE);
    const char *before = shell("cudatrace pack -o p; cksum notes p cudatrace-traces/*").out;
    expect_refusal("cudatrace pack -o notes", "notes is not a pack, and is not overwritten");
    expect_refusal("cudatrace pack -o cudatrace-traces/r.trace", "is not overwritten");
    expect_refusal("cudatrace report p --output p", "is not overwritten");
    expect_refusal("cudatrace pack -o no/p", "cannot write no/p: No such file");
    expect_refusal("ulimit -f 200; cudatrace pack -o p", "cannot write p: File too large");
    expect_refusal("cudatrace pack -o - >/dev/full", "No space left on device");
    shell("cudatrace dump p | head -n 1");
    EXPECT_EQUAL(shell("cksum notes p cudatrace-traces/*").out, before);
    EXPECT_EQUAL(shell("ls -A . tmp | xargs").out, ".: cudatrace-traces notes p tmp tmp:\n");
}
