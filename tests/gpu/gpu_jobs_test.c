/* Jobs on real NCCL under torchrun, checked twice: live on a GPU, and in the traces that such a run
 * recorded. RECORD_TO keeps those. */
#include "harness/harness.h"

#include <criterion/parameterized.h>

SUITE(gpu_jobs);
SUITE(gpu_jobs_alone);
SUITE(recorded_jobs);

#define MISMATCH "error[collective-mismatch]"
#define ABSENCE "error[collective-hang]"

/* The ways in which a job is recorded, and in which one that hangs is ended. */
#define BARE "timeout -s KILL 100 env CUDATRACE_DIR=$FOLDER LD_PRELOAD=$PRELOAD"
#define WATCHDOG "WATCHDOG=15 TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC=250 " BARE
#define RUN "cudatrace run --output /dev/null -o $FOLDER"
#define LIMIT RUN " --timeout 36 --"

/* The finding must be put down to rank 1, and to this line of nccl_job.py. */
static const struct job {
    const char *name;
    const char *recorder;
    const char *function;
    const char *verdict;
    int ranks;
    int line;
    const char *needles[3];
} jobs[] = {
    {"branch", WATCHDOG, "branch", MISMATCH, 3, 25, {"ranks 0, 2: ", "nccl_job.py:26", "a branch"}},
    {"absent", LIMIT, "absent", ABSENCE, 3, 31, {"rank 1: outside CUDA, in get at queue.py:"}},
    {"absent-bare",
     WATCHDOG,
     "absent",
     ABSENCE,
     2,
     151,
     {"rank 1: outside CUDA; last seen in ", "rank 0: last queued ncclAllReduce, from absent at ",
      "then the communicator was aborted, as PyTorch's watchdog does"}},
    {"count", LIMIT, "count", MISMATCH, 4, 36, {"1000 x float32, and ranks 0, 2-3 with 1024 x "}},
    {"type",
     WATCHDOG,
     "dtype",
     MISMATCH,
     2,
     40,
     {"1024 x float16, and rank 0 with 1024 x float32"}},
    {"operation",
     LIMIT,
     "operation",
     MISMATCH,
     3,
     45,
     {"rank 1 called ncclReduce where ", ".py:47"}},
    {"root", LIMIT, "root", MISMATCH, 3, 51, {"rank 1 as the root, and ranks 0, 2 with rank 0 "}},
    {"reduction", BARE, "reduction", MISMATCH, 2, 55, {"the reduction max", "the job went on"}},
    {"send", LIMIT, "send", ABSENCE, 3, 60, {"rank 1 sends, and no rank receives"}},
    {"send-eager",
     "EAGER=1 " LIMIT,
     "send",
     ABSENCE,
     3,
     60,
     {"rank 1 sent to rank 2, which never"}},
    {"extra-send",
     WATCHDOG,
     "extra_send",
     MISMATCH,
     2,
     70,
     {"rank 1 sent 16777216 x float32 to rank 0, which expected 1024 "}},
    {"killed", BARE, "killed", "error[rank-failed]", 3, 74, {"rank 1 was killed with SIGKILL"}},
    {"memory", BARE, "memory", "error[out-of-memory]", 2, 81, {"  then  "}},
    {"healthy-ddp", BARE, "healthy_ddp", "", 4, 0, {"ncclAllReduce", "ncclSend", "ncclAllGather"}},
    {"healthy-fsdp",
     "EAGER=1 " RUN " --",
     "healthy_fsdp",
     "",
     4,
     0,
     {"ncclCommSplit", "ncclReduceScatter", "ncclRecv"}},
    /* It must be last: it runs alone. */
    {"assert", BARE, "index", "error[device-fault]", 2, 86, {"an index outside the tensor"}},
};

static void check(const struct job *job, const char *folder, const char *output)
{
    const char *traces = text("%s/%s", folder, job->name);
    json_t *report = report_of(traces);
    const char *printed = shell("cudatrace report %s", traces).out;
    if (!g_str_equal(verdict(report), job->verdict)) {
        cr_expect_fail("%s gave:\n%s%.3000s", job->name, printed, output);
        return;
    }
    const char *shown = job->line ? printed : shell("cudatrace dump -c %s", traces).out;
    for (size_t i = 0; i < G_N_ELEMENTS(job->needles) && job->needles[i]; i++)
        EXPECT_CONTAINS(shown, job->needles[i]);
    if (!job->line) {
        EXPECT_CONTAINS(printed, "exited with status 0");
        return;
    }
    json_t *finding = json_array_get(json_object_get(report, "findings"), 0);
    json_t *process = json_array_get(json_object_get(finding, "processes"), 0);
    cr_expect(json_integer_value(json_object_get(process, "rank")) == 1, "%s", printed);
    EXPECT_CONTAINS(printed, text(" at nccl_job.py:%d", job->line));
    EXPECT_LACKS(printed, "IOMMU");
}

static void run_job(const struct job *job)
{
    require_gpu();
    require_command("python3 $TESTS/gpu/can_run.py nccl_job.py");
    const char *folder = g_getenv("RECORD_TO") ?: here();
    struct result result =
        shell("FOLDER=%s/%s; %s python3 -m torch.distributed.run --standalone --local-addr "
              "127.0.0.1 --nproc-per-node %d $TESTS/gpu/nccl_job.py %s",
              folder, job->name, job->recorder, job->ranks, job->function);
    check(job, folder, result.err);
}

static struct criterion_test_params first_jobs(size_t count)
{
    static size_t indices[G_N_ELEMENTS(jobs)];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        indices[i] = i;
    return cr_make_param_array(size_t, indices, count);
}

ParameterizedTestParameters(gpu_jobs, cases)
{
    return first_jobs(G_N_ELEMENTS(jobs) - 1);
}

ParameterizedTest(const size_t *index, gpu_jobs, cases)
{
    run_job(&jobs[*index]);
}

Test(gpu_jobs_alone, an_assert_on_one_rank)
{
    run_job(&jobs[G_N_ELEMENTS(jobs) - 1]);
}

ParameterizedTestParameters(recorded_jobs, cases)
{
    return first_jobs(G_N_ELEMENTS(jobs));
}

ParameterizedTest(const size_t *index, recorded_jobs, cases)
{
    check(&jobs[*index], "$TESTS/recorded/jobs", "");
}

Test(recorded_jobs, pytorchs_ranks_at_different_lines_may_have_uneven_batches)
{
    const char *finding = finding_text(report_of("$TESTS/recorded/jobs/branch"), 0);
    EXPECT_CONTAINS(finding, "DistributedSampler");
    EXPECT_CONTAINS(finding, "Join([model])");
    EXPECT_LACKS(finding_text(report_of("$TESTS/recorded/jobs/count"), 0), "DistributedSampler");
}
