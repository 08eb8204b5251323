/* Whatever a file holds, reading it ends in a report or in a clear error. */
#include "cudatrace_format.h"
#include "harness/harness.h"
#include "render/dump.h"
#include "render/dump_summary.h"
#include "render/report.h"
#include "rules/trace/registry.h"

SUITE(reader);

static gsize trace_size;

static char *record_story(void)
{
    char *bytes = NULL;
    traced("CUDATRACE_RUN=good mistakes story");
    cr_assert(g_file_get_contents("cudatrace-traces/good.trace", &bytes, &trace_size, NULL));
    return bytes;
}

static void save(const char *bytes, gsize size)
{
    FILE *file = fopen("edited.trace", "w");
    cr_assert(fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void expect_refusal(const char *argument, const char *message)
{
    const char *commands[] = {"report", "dump"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        struct result result = shell("cudatrace %s %s", commands[i], argument);
        cr_expect(result.status == 2, "%s %s exited %d", commands[i], argument, result.status);
        EXPECT_EQUAL(result.out, "");
        EXPECT_CONTAINS(result.err, message);
    }
}

Test(reader, refuses_what_is_no_trace)
{
    shell("echo 'some notes' >notes; touch empty; mkdir folder; mkfifo pipe");
    expect_refusal("notes", "cudatrace: notes is not a cudatrace trace\n");
    expect_refusal("empty", "empty is empty");
    expect_refusal("missing", "cannot read missing: No such file or directory");
    expect_refusal("pipe", "a trace must be a regular file");
    expect_refusal("folder", "no trace in folder");
    expect_refusal("", "neither does a program that dies before main");
}

Test(reader, refuses_a_newer_version)
{
    g_autofree char *bytes = record_story();
    struct cudatrace_header *header = (struct cudatrace_header *)bytes;
    header->version++;
    save(bytes, trace_size);
    expect_refusal("edited.trace",
                   "has trace format version 2, and this cudatrace reads up to version 1");

    /* Nor does an older run in the same folder stand in for it. */
    shell("cp edited.trace cudatrace-traces; touch -d tomorrow cudatrace-traces/edited.trace");
    expect_refusal("", "has trace format version 2");

    header->version--;
    header->required_features = 1;
    save(bytes, trace_size);
    expect_refusal("edited.trace", "use a newer cudatrace");
}

Test(reader, skips_an_unreadable_file_of_a_run)
{
    g_free(record_story());
    shell("echo garbage >cudatrace-traces/good.host.1.1.trace");
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), "error[launch-config]");
    EXPECT_EQUAL(gaps(report), "unreadable");
}

Test(reader, reads_a_truncated_trace_as_far_as_it_goes)
{
    g_autofree char *bytes = record_story();
    save(bytes, 40000);
    json_t *report = report_of("edited.trace");
    EXPECT_CONTAINS(finding_text(report, 0), "blur_rows(float*) was launched with 2048 threads");
    EXPECT_EQUAL(gaps(report), "truncated");

    save(bytes, 5000);
    EXPECT_EQUAL(verdict(report_of("edited.trace")), "");
    EXPECT_CONTAINS(shell("cudatrace report edited.trace").out, "edited.trace is truncated");

    save(bytes, 100);
    expect_refusal("edited.trace", "is truncated inside its header");
}

Test(reader, skips_kinds_that_it_does_not_know)
{
    g_autofree char *bytes = record_story();
    char *first =
        bytes + ((struct cudatrace_header *)bytes)->header_size + sizeof(struct cudatrace_chunk);
    memmove(first + 16, first, CUDATRACE_CHUNK_SIZE / 2);
    *(uint32_t *)first = CUDATRACE_COMMIT(9999, 16);
    save(bytes, trace_size);
    EXPECT_EQUAL(dump("edited.trace"), dump("cudatrace-traces"));
    EXPECT_EQUAL(gaps(report_of("edited.trace")), "");
}

static void check_progress(unsigned done, unsigned total)
{
    cr_expect(done <= total);
}

/* Does in this process all that the commands do. Returns whether the file opened. */
static bool read_in_every_way(FILE *sink)
{
    struct selection selection;
    selection_init(&selection, (char *[]){"edited.trace", NULL}, &(struct selector){0}, NULL);
    struct run *run = run_load(&selection, HEARTBEAT_IS_FRESH, check_progress, NULL);
    selection_deinit(&selection);
    if (!run)
        return false;
    /* As if from another machine, so that no round takes an inventory of this one. */
    struct run_survey survey = {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(), false,
                                g_ptr_array_new()};
    struct coverage coverage;
    struct section section;
    coverage_init(&coverage, run);
    section_init(&section);
    section_add_libraries(&section, run, &survey);
    g_autoptr(GPtrArray) findings = diagnose_run(run, &survey, NULL);
    render_text(&(struct report){findings, &section, run, &coverage, &survey},
                &(struct render_options){0}, sink);
    render_json(&(struct report){findings, &section, run, &coverage, &survey}, NULL, sink);
    dump_text(run, &(struct dump_filter){0}, &(struct dump_style){true, false}, sink, NULL);
    dump_summary(run, &(struct dump_filter){0}, sink);
    section_deinit(&section);
    coverage_deinit(&coverage);
    run_survey_deinit(&survey);
    run_destroy(run);
    return true;
}

Test(reader, survives_random_damage)
{
    enum {
        ROUNDS = 1500,
        KEPT_BYTES = 20000
    };
    g_autofree char *bytes = record_story();
    /* Without the binaries' paths, rounds do not spend their time in libdw. */
    for (char *at = NULL; (at = memmem(bytes, trace_size, "\0file=", 6));)
        at[1] = 'X';
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    FILE *sink = fopen("/dev/null", "w");
    int opened = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *copy = g_memdup2(bytes, trace_size);
        for (int hit = g_rand_int_range(random, 1, 40); hit > 0; hit--) {
            gsize start = hit % 4 ? 0 : trace_size - CUDATRACE_CHUNK_SIZE;
            copy[start + (gsize)g_rand_int_range(random, 0, hit % 4 ? KEPT_BYTES : 1000)] =
                (char)g_rand_int(random);
        }
        save(copy, round % 5 ? trace_size : (gsize)g_rand_int_range(random, 0, (int)trace_size));
        opened += read_in_every_way(sink);
    }
    fclose(sink);
    cr_expect(opened > ROUNDS * 9 / 10, "only %d opened", opened);
}

Test(reader, opens_format_version_1_whole)
{
    const char *folder = "$TESTS/recorded/format-1";
    json_t *report = report_of(text("%s/traces", folder));
    EXPECT_EQUAL(verdict(report), "error[launch-config]");
    EXPECT_CONTAINS(
        finding_text(report, 0),
        "blur_rows(float*) was launched with 2048 threads per block; the limit is 1024");
    EXPECT_CONTAINS(finding_text(report, 0),
                    "later engine_execute at engine.cu:13 (libengine.so) read the error");
    EXPECT_EQUAL(gaps(report), "");
    EXPECT_EQUAL(shell("cudatrace dump -T %s/traces | diff %s/dump.txt - 2>&1", folder, folder).out,
                 "");
    EXPECT_EQUAL(
        shell("cudatrace dump -c %s/traces | diff %s/summary.txt - 2>&1", folder, folder).out, "");
}

Test(reader, opens_a_stored_survey_of_format_version_1)
{
    json_t *report = report_of("$TESTS/recorded/format-1/survey");
    EXPECT_EQUAL(verdict(report), "error[soname-mismatch]");
    EXPECT_CONTAINS(
        finding_text(report, 0),
        "libnvinfer.so.7 (TensorRT) was built for CUDA 10.2, but this machine has CUDA 11.2");
    EXPECT_CONTAINS(finding_text(report, 0),
                    "installed: /tmp/example/cuda-11.2/lib64/libcudart.so.11.0");
}

/* The calls of one of a run's processes, with their kernels and stacks. */
static const char *calls_among(int count, const char *trace)
{
    shell("rm -rf job; mkdir job; for i in $(seq %d); do cp %s job/$i.trace; done", count, trace);
    return dump("-k job | awk '/^\\+\\+\\+ process/ { count++ } count == 1'");
}

Test(reader, a_large_job_reads_as_its_ranks_do_alone)
{
    const char *trace = "$TESTS/recorded/gpu/bad-label-in-ddp-static-13/torchrun-*.trace";
    const char *calls = calls_among(1, trace);
    const char *finding = finding_text(report_of("job"), 0);
    EXPECT_CONTAINS(calls, "fault_in_ddp.py:12");
    EXPECT_CONTAINS(finding, "nll_loss_forward_reduce_cuda_kernel_2d<...>");
    cr_expect(g_str_equal(calls_among(64, trace), calls));
    EXPECT_EQUAL(finding_text(report_of("job"), 0), finding);

    shell("echo notes | tee job/20.trace >job/50.trace");
    expect_refusal("job/*", "cudatrace: job/20.trace is not a cudatrace trace\n");
}
