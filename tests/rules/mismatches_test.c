/* Ranks that disagree about an exchange, on the stateful driver and NCCL. */
#include "harness/harness.h"

SUITE_STATEFUL(mismatches);

#define MISMATCH "error[collective-mismatch]"
#define SMALL_RING "export CUDATRACE_RING_MB=1; "

/* Runs a rank for each list of steps, with `|` between them, after all have joined. Returns the
 * text of the first finding. */
static const char *expect_job_with(const char *prelude, const char *job, const char *expected)
{
    g_auto(GStrv) ranks = g_strsplit(job, "|", -1);
    g_autoptr(GString) command = g_string_new(prelude);
    g_string_append(command, "export CUDATRACE_RUN=$RANDOM$RANDOM; ");
    for (guint i = 0; ranks[i]; i++)
        g_string_append_printf(command, "RANK=%u exchanging %u %u join %s && ", i, i,
                               g_strv_length(ranks), ranks[i]);
    cr_expect(traced(text("%s true", command->str)).status == 0, "%s", job);
    json_t *report = report_of("");
    EXPECT_EQUAL(text("%s: %s", job, verdict(report)), text("%s: %s", job, expected));
    cr_expect(call_count("ncclCommInitRank") >= g_strv_length(ranks));
    return *verdict(report) ? finding_text(report, 0) : "";
}

static const char *expect_job(const char *job, const char *expected)
{
    return expect_job_with("", job, expected);
}

Test(mismatches, each_term_names_the_minority)
{
    static const char *const cases[][3] = {
        {"reduce:8", "broadcast",
         "rank 1 called ncclBroadcast where ranks 0, 2 called ncclAllReduce\n"},
        {"reduce:8", "reduce:9",
         "rank 1 called ncclAllReduce with 9 x float32, and ranks 0, 2 with 8 x float32\n"},
        {"reduce:8", "reduce:8:9", "with 8 x bfloat16, and ranks 0, 2 with 8 x float32\n"},
        {"reduce:8", "reduce:8:7:2",
         "with the reduction max, and ranks 0, 2 with the reduction sum\n"},
        {"broadcast:2", "broadcast:1",
         "with rank 1 as the root, and ranks 0, 2 with rank 2 as the root\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *usual = text("train:3 %s train:3", cases[i][0]);
        const char *finding =
            expect_job(text("%s|train:3 %s train:3|%s", usual, cases[i][1], usual), MISMATCH);
        EXPECT_CONTAINS(finding, cases[i][2]);
        EXPECT_CONTAINS(
            finding, "position: this was collective number 28 on the communicator of ranks 0-2\n");
        EXPECT_CONTAINS(finding, "outcome: the job went on");
        EXPECT_COUNT(finding, " at exchanging.c:", >= 2);
        expect_job(text("%s|%s|%s", usual, usual, usual), "");
    }
}

Test(mismatches, each_side_has_its_own_line)
{
    const char *finding = expect_job("train:2|reduce:5 train:2|train:2", MISMATCH);
    EXPECT_CONTAINS(finding, "call: rank 1: ncclAllReduce of 5 x float32 (sum), from reduce at ");
    EXPECT_CONTAINS(finding,
                    "call: ranks 0, 2: ncclAllReduce of 4096 x float32 (sum), from reduce_layer ");
    EXPECT_CONTAINS(finding, "look for a branch that only some ranks take");
    EXPECT_CONTAINS(finding, "a loop that runs more often on some ranks");
    EXPECT_LACKS(finding, "DistributedSampler");
    finding = expect_job("reduce:4|reduce:5|reduce:4", MISMATCH);
    EXPECT_CONTAINS(finding, "a tensor of the same size");
    EXPECT_LACKS(finding, "a loop");
}

/* Two ranks of a Python job, whose steps are all-reduces inside and outside a backward pass. */
static const char *mismatch_in_passes(const char *first, const char *second)
{
    write_file(
        "passes.py",
        "import ctypes, os, sys\n"
        "cuda = ctypes.CDLL(os.environ['TESTS'] + '/fakes/stateful/libcuda.so.1')\n"
        "nccl = ctypes.CDLL(os.environ['TESTS'] + '/fakes/stateful/libnccl.so.2')\n"
        "class Id(ctypes.Structure): _fields_ = [('bytes', ctypes.c_char * 128)]\n"
        "context, communicator = ctypes.c_void_p(), ctypes.c_void_p()\n"
        "cuda.cuInit(0)\n"
        "cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)\n"
        "cuda.cuCtxSetCurrent(context)\n"
        "rank = int(os.environ['RANK'])\n"
        "nccl.ncclCommInitRank(ctypes.byref(communicator), 2, Id(b'j' * 128), rank)\n"
        "def reduce(count):\n"
        "    nccl.ncclAllReduce(None, None, ctypes.c_size_t(count), 7, 0, communicator, None)\n"
        "@ctypes.CFUNCTYPE(None)\n"
        "def average():\n"
        "    ctypes.CDLL(None).prctl(15, b'pt_autograd_0')\n"
        "    cuda.cuCtxSetCurrent(context)\n"
        "    reduce(520)\n"
        "def _engine_run_backward():\n"
        "    thread, libc = ctypes.c_void_p(), ctypes.CDLL(None)\n"
        "    libc.pthread_create(ctypes.byref(thread), None, average, None)\n"
        "    libc.pthread_join(thread, None)\n"
        "backward = _engine_run_backward\n"
        "def loss(): reduce(1)\n"
        "def metric(): reduce(2)\n"
        "for step in sys.argv[1:]:\n"
        "    globals()[step]()\n"
        "sys.exit(1)\n");
    traced(text("export CUDATRACE_RUN=$RANDOM$RANDOM; RANK=0 python3 passes.py loss %s; RANK=1 "
                "python3 passes.py loss %s",
                first, second));
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), MISMATCH);
    return finding_text(report, 0);
}

Test(mismatches, a_rank_alone_in_a_backward_pass_has_an_extra_batch)
{
    const char *finding = mismatch_in_passes("backward backward loss", "backward loss");
    EXPECT_CONTAINS(finding,
                    "rank 0: ncclAllReduce of 520 x float32 (sum), in the backward pass from ");
    EXPECT_CONTAINS(finding, "rank 1: ncclAllReduce of 1 x float32 (sum), from ");
    EXPECT_CONTAINS(finding, "later: rank 0 went on to queue more calls");
    EXPECT_CONTAINS(json_string_value(json_array_get(first_finding_member("fix"), 0)),
                    "different numbers of batches");
    finding = mismatch_in_passes("backward metric", "backward loss");
    EXPECT_LACKS(finding, "backward pass");
    EXPECT_LACKS(finding, "later: ");
    EXPECT_CONTAINS(json_string_value(json_array_get(first_finding_member("fix"), 0)), "a branch");
}

Test(mismatches, of_two_ranks_the_odd_one_broke_its_habit)
{
    EXPECT_CONTAINS(expect_job("reduce:4 reduce:4 reduce:5|reduce:4 reduce:4 reduce:4", MISMATCH),
                    "rank 1 with 4 x float32\ncall: rank 0: ");
    EXPECT_CONTAINS(expect_job("reduce:4 reduce:4 reduce:4|reduce:4 reduce:4 reduce:5", MISMATCH),
                    "rank 0 with 4 x float32\ncall: rank 1: ");
}

Test(mismatches, what_only_looks_different)
{
    expect_job("broadcast:1 reduce:8|old_broadcast:1 reduce:8", "");
    /* Each rank has its own number for a reduction that it made. */
    expect_job("reduce:8:7:1001|reduce:8:7:2002", "");
    expect_job("reduce:0 reduce:8|reduce:8", "");
    expect_job("send:1:32:1|receive:0:8", "note[collective-mismatch]");
    expect_job("send:1:16:9|receive:0:8", MISMATCH);
    /* One rank replays a graph while the other makes the calls. */
    expect_job("capture:8 reduce:4|reduce:8 reduce:8 reduce:4", "");
    /* A call that NCCL refused never ran. */
    EXPECT_LACKS(expect_job("reduce:8:99 reduce:8|reduce:8", "error[failed-call]"), "rank");
}

Test(mismatches, the_first_is_found_long_after_it_left_the_ring)
{
    const char *finding = expect_job_with(
        SMALL_RING,
        "train:20000 train:20000|train:20000 reduce:4096:9 train:20000 reduce:3|train:20000 "
        "train:20000",
        MISMATCH);
    EXPECT_CONTAINS(gaps(report_of("")), "ring-wrapped");
    EXPECT_CONTAINS(finding, "with 4096 x bfloat16, and ranks 0, 2 with 4096 x float32\n");
    EXPECT_CONTAINS(finding, "position: this was collective number 180401 on ");
    EXPECT_CONTAINS(finding, "from reduce_layer at exchanging.c:");
    EXPECT_CONTAINS(finding, "(this line is from an earlier call with the same arguments)");
    EXPECT_LACKS(finding, "first: ");
    EXPECT_EQUAL(shell("find cudatrace-traces -size +1600k").out, "");
    expect_job_with(SMALL_RING, "train:20000 compute|train:20000", "");
}

Test(mismatches, a_rank_that_ran_far_ahead_is_not_the_norm)
{
    EXPECT_CONTAINS(expect_job_with(SMALL_RING,
                                    "train:9 reduce:4096|train:9 broadcast train:9000|train:9 "
                                    "reduce:4096",
                                    MISMATCH),
                    "rank 1 called ncclBroadcast where ranks 0, 2 called ncclAllReduce\n");
    EXPECT_CONTAINS(
        expect_job_with(SMALL_RING, "train:9000|train:9 broadcast|train:9000", MISMATCH),
        "rank 1 called ncclBroadcast where ranks 0, 2 called ncclAllReduce\n");
}

Test(mismatches, sizes_with_no_pattern)
{
    const char *finding =
        expect_job_with(SMALL_RING, "vary:60000 reduce:1|vary:60000 reduce:2", MISMATCH);
    EXPECT_CONTAINS(finding, "position: this was collective number 60001 on ");
    EXPECT_LACKS(finding, "first: ");
    finding = expect_job_with(
        SMALL_RING, "vary:60000 reduce:1 vary:20000|vary:60000 reduce:2 vary:20000", MISMATCH);
    EXPECT_CONTAINS(finding, "did not agree on an earlier call of NCCL\nfirst: the first "
                             "difference is between collective 3");
    EXPECT_EQUAL(shell("find cudatrace-traces -size +5M").out, "");
    expect_job_with(SMALL_RING, "vary:80000|vary:80000", "");
}

Test(mismatches, sends_against_receives)
{
    const char *finding = expect_job("send:1 send:1:9|receive:0 receive:0|", MISMATCH);
    EXPECT_CONTAINS(finding, "rank 0 sent 9 x float32 to rank 1, which expected 8 x float32\n");
    EXPECT_CONTAINS(finding, "from receive_from at exchanging.c:");
    expect_job("send:1:3 send:2:4 send:0 receive:0|receive:0:3|receive:0:4", "");

    finding = expect_job("send:1 send:1 destroy|receive:0 destroy", MISMATCH);
    EXPECT_CONTAINS(finding, "rank 0 sent more than rank 1 received\ncall: rank 0: ncclSend of 8 x "
                             "float32, from send_to ");
    /* A receive may be posted in case there is more, and an abort drops what is left. */
    expect_job("send:1 destroy|receive:0 receive:0 destroy", "");
    expect_job("send:1 send:1 give_up|receive:0 destroy", "");
}

Test(mismatches, a_collective_that_the_others_never_made)
{
    EXPECT_CONTAINS(
        expect_job("reduce:8 broadcast destroy|reduce:8 destroy|reduce:8 destroy", MISMATCH),
        "rank 0 made more collectives than ranks 1-2\n");
    /* As when a handler of SIGTERM calls exit. */
    expect_job("train:3 stick reduce:4096|train:3", "");
}

Test(mismatches, children_are_followed_however_they_are_made)
{
    static const char *const ways[] = {"split:%d:%d", "group split:%d:%d end",
                                       "split:%d:%d:1 poll_parent"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        const char *made[4];
        /* The keys turn each pair round, so that rank 3 is the first of its pair. */
        for (int rank = 0; rank < 4; rank++) {
            g_autoptr(GString) steps = g_string_new(ways[i]);
            g_string_replace(steps, "%d:%d", text("%d:%d", rank / 2, -rank), 1);
            made[rank] = text("%s", steps->str);
        }
        const char *first_pair = text("%s reduce:1|%s reduce:1", made[0], made[1]);
        expect_job(text("%s|%s receive:0|%s send:1", first_pair, made[2], made[3]), "");
        const char *finding = expect_job(
            text("%s|%s broadcast:0|%s broadcast:1", first_pair, made[2], made[3]), MISMATCH);
        EXPECT_CONTAINS(
            finding,
            "rank 2 called ncclBroadcast with rank 3 as the root, and rank 3 with rank 2 as");
        EXPECT_CONTAINS(finding, "collective number 1 on the communicator of ranks 2-3\n");
    }
    EXPECT_CONTAINS(expect_job("split:0|split:-1|reduce:8", MISMATCH),
                    "rank 2 called ncclAllReduce where ranks 0-1 called ncclCommSplit\n");
}

Test(mismatches, the_rows_and_columns_of_a_mesh_stay_apart)
{
    const char *steps[4];
    for (int rank = 0; rank < 4; rank++)
        steps[rank] = text("split:%d reduce:4 use:0 split:%d broadcast", rank / 2, rank % 2);
    expect_job(text("%s|%s|%s|%s", steps[0], steps[1], steps[2], steps[3]), "");
}

Test(mismatches, survivors_that_shrink)
{
    expect_job("reduce:8 reduce:8 shrink:1 send:1|reduce:8|reduce:8 shrink:1 receive:0", "");
    EXPECT_CONTAINS(expect_job("shrink:1 reduce:1||shrink:1 reduce:2", MISMATCH),
                    "on the communicator of ranks 0, 2\n");
}

Test(mismatches, one_id_for_several_communicators)
{
    expect_job("reduce:1 join reduce:2 join reduce:3|reduce:1 join reduce:2 join reduce:3", "");
    expect_job("reduce:1 join reduce:2|reduce:1 join reduce:3", MISMATCH);
    /* Two jobs in one run, whose ids are the same. */
    expect_run(
        "", "sh -c 'for n in 1 2; do for r in 0 1; do exchanging $r 2 join reduce:$n; done; done'",
        "");
}

Test(mismatches, one_process_with_two_ranks)
{
    EXPECT_CONTAINS(expect_run("", "exchanging 0 2 own_ranks reduce:1 use:1 reduce:2", MISMATCH),
                    "rank 1 called ncclAllReduce with 2 x float32, and rank 0 with 1 x float32\n");
    expect_run("", "exchanging 0 2 own_ranks reduce:1 use:1 reduce:1", "");
}

Test(mismatches, one_that_follows_from_a_fault_or_from_another)
{
    EXPECT_CONTAINS(expect_job("reduce:8|fault reduce:1", "error[device-fault]"),
                    "then: rank 1 called ncclAllReduce with 1 x float32");
    EXPECT_CONTAINS(expect_job("reduce:8 join:1 broadcast:0|reduce:1 join:1 broadcast:1", MISMATCH),
                    "then: rank 1 called ncclBroadcast ");
}

Test(mismatches, the_fingerprint_is_of_the_line_and_not_of_the_rank)
{
    expect_job("reduce:4|reduce:5|reduce:4", MISMATCH);
    const char *first = json_string_value(first_finding_member("fingerprint"));
    EXPECT_EQUAL(json_string_value(first_finding_member("fault")), "program");
    expect_job("train:2 reduce:9|train:2 reduce:7|train:2 reduce:7", MISMATCH);
    EXPECT_EQUAL(json_string_value(first_finding_member("fingerprint")), first);
    expect_job("reduce:4|reduce:4:9|reduce:4", MISMATCH);
    EXPECT_LACKS(json_string_value(first_finding_member("fingerprint")), first);
}

Test(mismatches, a_pack_has_them)
{
    const char *finding = expect_job("train:2 reduce:1|train:2 reduce:2", MISMATCH);
    shell("cudatrace pack -o job.gz && rm -r cudatrace-traces");
    EXPECT_EQUAL(finding_text(report_of("job.gz"), 0), finding);
}
