/* `runs` groups errors by cause, and points out one that keeps to a GPU. */
#include "harness/harness.h"

SUITE_STATEFUL(recurrence);

#define JOB "steps launch:fault sync"
#define SOUND "FAULTING=nothing "
#define STAND_IN_UUID "a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0"

/* The stand-in's first GPU is always the same, so its UUID is replaced in the new traces. */
static void run_on(char gpu, const char *command)
{
    traced(text("CUDATRACE_DIR=new %s", command));
    g_autofree char *uuid = g_strnfill(strlen(STAND_IN_UUID), gpu);
    cr_assert(shell("grep -q " STAND_IN_UUID " new/*.trace && "
                    "LC_ALL=C sed -i s/" STAND_IN_UUID "/%s/g new/*.trace && "
                    "mkdir -p all && mv new/*.trace $(mktemp all/XXXXXX.trace)",
                    uuid)
                  .status == 0);
}

/* Each error's rule, fault and count of runs, and any GPU with the count of the others. */
static const char *errors(const char *options)
{
    json_auto_t *listing =
        json_loads(shell("cudatrace runs --format json %s all", options).out, 0, NULL);
    json_t *all = json_object_get(listing, "errors");
    cr_assert(all);
    const char *seen = "";
    for (size_t i = 0; i < json_array_size(all); i++) {
        const char *rule = NULL;
        const char *fault = NULL;
        const char *gpu = NULL;
        int runs = 0;
        int others = 0;
        cr_assert(json_unpack(json_array_get(all, i), "{s:s, s:s, s:i, s?{s:s, s:i}}", "rule",
                              &rule, "fault", &fault, "run_count", &runs, "keeps_to", "gpu", &gpu,
                              "other_gpus", &others) == 0);
        seen = text("%s%s%s %s %d%s", seen, i ? "; " : "", rule, fault, runs,
                    gpu ? text(" on %c, not %d", *gpu, others) : "");
    }
    return seen;
}

Test(recurrence, errors_are_grouped_by_cause_and_counted_by_run)
{
    run_on('1', "steps launch alloc:2000");
    EXPECT_EQUAL(errors(""), "");
    run_on('1', JOB);
    run_on('1', "steps begin:a bad end begin:b bad end");
    run_on('2', "steps launch bad");
    run_on('1', "steps bad:elsewhere");
    EXPECT_EQUAL(errors(""),
                 "launch-config program 2; launch-config program 1; device-fault unknown 1");
    EXPECT_EQUAL(errors("--since 2999-01-01"), "");
    const char *listing = shell("cudatrace runs all").out;
    EXPECT_COUNT(listing, "\nerror[launch-config]: empty was launched with", == 1);
    EXPECT_COUNT(listing, "\n  seen     in 2 runs, 2", == 1);
}

Test(recurrence, a_fault_keeps_to_one_gpu_until_another_has_it)
{
    run_on('1', JOB);
    run_on('2', SOUND JOB);
    EXPECT_EQUAL(errors(""), "device-fault unknown 1");
    run_on('1', JOB);
    run_on('1', SOUND JOB);
    run_on('3', SOUND JOB);
    EXPECT_EQUAL(errors(""), "device-fault unknown 2 on 1, not 2");
    const char *listing = shell("cudatrace runs all").out;
    EXPECT_CONTAINS(listing, "always GPU-11111111-1111-1111-1111-111111111111 on ");
    EXPECT_CONTAINS(listing, "keep jobs off that GPU");
    run_on('3', JOB);
    EXPECT_EQUAL(errors(""), "device-fault unknown 3");
    EXPECT_LACKS(shell("cudatrace runs all").out, "always");
}

Test(recurrence, another_gpu_must_have_done_the_same_work)
{
    run_on('1', JOB);
    run_on('1', JOB);
    run_on('1', SOUND JOB);
    EXPECT_EQUAL(errors(""), "device-fault unknown 2");
    run_on('2', "steps launch sync");
    EXPECT_EQUAL(errors(""), "device-fault unknown 2");
    run_on('2', "FAULT_STATUS=716 " JOB);
    EXPECT_EQUAL(errors(""), "device-fault unknown 2; device-fault program 1");
}

static void run_job_twice(const char *first_rank)
{
    for (int job = 1; job <= 2; job++) {
        run_on('1', text("SLURM_JOB_ID=%d SLURM_STEP_ID=0 RANK=0 %s " JOB, job, first_rank));
        run_on('2', text("SLURM_JOB_ID=%d SLURM_STEP_ID=0 RANK=1 " SOUND JOB, job));
    }
}

Test(recurrence, one_rank_may_also_have_its_own_data)
{
    run_job_twice("");
    EXPECT_EQUAL(errors(""), "device-fault unknown 2 on 1, not 1");
    EXPECT_CONTAINS(shell("cudatrace runs all").out, "the error was also always in rank 0");
}

Test(recurrence, an_assert_on_one_ranks_data_is_not_the_gpus_fault)
{
    run_job_twice("ASSERTION='a.cu:1: f|i < n'");
    EXPECT_EQUAL(errors(""), "device-fault program 2");
}

Test(recurrence, a_process_with_two_gpus_accuses_neither)
{
    for (int i = 0; i < 2; i++)
        run_on('1', "steps device:1 device:0 launch:fault sync");
    run_on('2', SOUND "steps device:1 device:0 launch:fault sync");
    EXPECT_EQUAL(errors(""), "device-fault unknown 2");
}
