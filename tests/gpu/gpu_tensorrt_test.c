/* Real TensorRT under the bare preload, from C++ and from Python: live on a GPU, and in the traces
 * that such a run recorded. docs/testing.md says what the live suite needs. */
#include "harness/harness.h"

#include <criterion/parameterized.h>

SUITE(gpu_tensorrt);
SUITE(recorded_tensorrt);

enum ways {
    CXX = 1,
    PYTHON = 2,
    LEAN_10 = 4,
    LEAN_11 = 8,
    BOTH = CXX | PYTHON,
    ALL = BOTH | LEAN_10 | LEAN_11,
    UNSTEADY = 16, /* two runs may differ, so none is made untraced */
};

#define ERROR(rule) "error[tensorrt-" rule "]"

static const struct tensorrt_case {
    const char *name;
    unsigned ways;
    const char *verdict;
    const char *needles[3];
} cases[] = {
    {"infer", BOTH, "", {NULL}},
    {"infer_with_bindings", BOTH, "", {NULL}},
    {"infer_in_graph", CXX, "", {NULL}},
    {"infer_convolutions", CXX, "", {NULL}},
    {"infer_implicit_batch", CXX, "", {NULL}},
    {"infer_unusual_tensors", CXX, "", {NULL}},
    {"context_for_each_thread", BOTH, "", {NULL}},
    {"rejects_request", BOTH, "note[tensorrt-shape]", {NULL}},
    {"rebuilds_cache", BOTH, "note[tensorrt-engine-damaged]", {NULL}},
    {"unbound", BOTH, ERROR("address-not-set"), {"no buffer for the output \"scores\"\n"}},
    {"null_binding", BOTH, ERROR("address-not-set"), {"\"scores\"\n", "as binding 1"}},
    {"wrong_name",
     BOTH,
     ERROR("tensor-name"),
     {"named \"images\"\n", "the input \"image\", the output \"scores\""}},
    {"no_shape",
     BOTH,
     ERROR("shape-not-set"),
     {"before the input \"image\" had been given a shape"}},
    {"large_batch",
     BOTH,
     ERROR("shape"),
     {"[9,3,512,512], outside its profile of [1,3,512,512] to [4,3,512,512]\n"}},
    {"channels_last",
     BOTH,
     ERROR("static-shape"),
     {"[4,512,512,3], but the engine takes [-1,3,512,512]\n", "transpose"}},
    {"host_pointer", BOTH, ERROR("buffer"), {"the input \"image\" is in host memory"}},
    {"small_output",
     BOTH,
     ERROR("buffer"),
     {"\"scores\" needs 3145728 bytes as float32 [4,3,256,256], but its buffer has 2359296\n",
      "nothing faulted"}},
    {"small_input",
     BOTH | UNSTEADY,
     ERROR("buffer"),
     {"\"image\" needs 12582912 bytes", "made: by "}},
    {"misaligned",
     BOTH,
     ERROR("buffer"),
     {"\"image\" has an address that is aligned to only 2 bytes"}},
    {"freed",
     BOTH,
     ERROR("buffer"),
     {"\"image\" is in memory that had been freed\n", " in freed at tensorrt_cases."}},
    {"freed_while_serving",
     CXX,
     ERROR("buffer"),
     {"\"image\" is in memory that had been freed\n",
      " in freed_while_serving at tensorrt_cases."}},
    {"other_context", BOTH, "error[wrong-context]", {"of another context"}},
    {"buffer_of_other_context", BOTH, "", {NULL}},
    {"two_threads", BOTH | UNSTEADY, ERROR("context-shared"), {"was still inside its run"}},
    {"engine_destroyed",
     BOTH | UNSTEADY,
     ERROR("destroy-order"),
     {"in engine_destroyed at tensorrt_cases."}},
    {"from_camera_thread", PYTHON, "error[wrong-context]", {"\nlayer: shrink\n"}},
    {"error_recorder", BOTH, ERROR("engine-gpu"), {"expecting compute 9.0 got compute 7.0\n"}},
    {"header.engine", ALL, ERROR("not-an-engine"), {"has a header of 36 bytes"}},
    {"model.onnx", ALL, ERROR("not-an-engine"), {"is an ONNX model"}},
    {"lfs.engine", ALL, ERROR("not-an-engine"), {"is a Git LFS pointer"}},
    {"empty.engine", ALL, ERROR("engine-damaged"), {"is empty\n"}},
    {"cut.engine", ALL, ERROR("engine-damaged"), {"is cut short: it has "}},
    {"version.engine",
     BOTH,
     ERROR("engine-version"),
     {"built by TensorRT 8.4.3.1, but 8.5.3 is loaded\n"}},
    {"model.engine",
     LEAN_10 | LEAN_11,
     ERROR("engine-version"),
     {"built by TensorRT 8.5.3.1, but 1"}},
    {"plugin.engine", BOTH, ERROR("plugin"), {"has no creator for a plugin"}},
    {"old_headers", PYTHON | LEAN_10 | LEAN_11, ERROR("version"), {", but loaded TensorRT "}},
    {"small_workspace", BOTH, ERROR("workspace"), {"node best\n"}},
    {"unsupported_operation", BOTH, ERROR("unsupported-op"), {"Mish"}},
    {"unsupported_in_memory", PYTHON, ERROR("unsupported-op"), {"Mish"}},
    {"unsupported_type", BOTH, ERROR("layer-types"), {"layer offset have"}},
    {"no_profile", BOTH, ERROR("no-profile"), {NULL}},
};

static const struct way {
    const char *name;
    const char *variable; /* that has its interpreter */
} ways[] = {{"cxx", NULL},
            {"python", "TENSORRT_PYTHON"},
            {"lean-10", "LEAN_10_PYTHON"},
            {"lean-11", "LEAN_11_PYTHON"}};

static const char *command_of(const struct way *way, const char *name)
{
    return way->variable ? text("$%s $TESTS/gpu/tensorrt_cases.py %s .", way->variable, name)
                         : text("$TESTS/gpu/with-tensorrt/tensorrt_cases %s .", name);
}

/* Both runs must print and exit alike. RECORD_TO keeps a pack, which has the program's symbols. */
static void record(const char *name, const char *command, bool is_steady)
{
    struct result result =
        shell("CUDATRACE_RING_MB=1 CUDATRACE_DIR=%s LD_PRELOAD=$PRELOAD %s", name, command);
    if (g_getenv("RECORD_TO") && !g_str_equal(name, "prepare"))
        shell("cudatrace pack -o - %s | gunzip >$RECORD_TO/%s", name, name);
    if (!is_steady)
        return;
    struct result plain = shell("%s", command);
    cr_expect(result.status == plain.status, "%s exited %d, and %d untraced: %s", command,
              result.status, plain.status, result.err);
    EXPECT_EQUAL(result.out, plain.out);
}

static void check(const char *trace, const struct tensorrt_case *expected)
{
    json_t *report = report_of(trace);
    if (!g_str_equal(verdict(report), expected->verdict)) {
        cr_expect_fail("%s gave:\n%s", trace, shell("cudatrace report %s", trace).out);
        return;
    }
    EXPECT_CONTAINS(shell("cudatrace dump -c %s", trace).out, "createInfer");
    if (*expected->verdict)
        EXPECT_CONTAINS(finding_text(report, 0), " at tensorrt_cases.");
    else
        EXPECT_LACKS(gaps(report), "tensorrt");
    for (size_t i = 0; i < G_N_ELEMENTS(expected->needles) && expected->needles[i]; i++)
        EXPECT_CONTAINS(finding_text(report, 0), expected->needles[i]);
}

#define RECORDED "$TESTS/recorded/engines/"

/* Returns how many cases it checked. */
static int try_way(size_t way, bool is_live)
{
    int count = 0;
    for (const struct tensorrt_case *chosen = cases; chosen < cases + G_N_ELEMENTS(cases);
         chosen++) {
        const char *trace = text("%s%s-%s", is_live ? "" : RECORDED, chosen->name, ways[way].name);
        if (!(chosen->ways & 1U << way))
            continue;
        if (is_live)
            record(trace, command_of(&ways[way], chosen->name), !(chosen->ways & UNSTEADY));
        check(trace, chosen);
        count++;
    }
    return count;
}

static void check_story(const char *trace)
{
    json_t *report = report_of(trace);
    EXPECT_EQUAL(verdict(report), "error[launch-config]");
    EXPECT_CONTAINS(finding_text(report, 0), "filter_frame at filter.cu:");
    EXPECT_CONTAINS(finding_text(report, 0), "Brighten::enqueue at brighten.h:");
    EXPECT_CONTAINS(finding_text(report, 0), "\ntensorrt: 2: [pluginV2Runner.cpp");
}

static void require_tensorrt(void)
{
    require_gpu();
    require_file("gpu/with-tensorrt/tensorrt_cases", "no TensorRT was given");
}

ParameterizedTestParameters(gpu_tensorrt, programs)
{
    static size_t numbers[] = {0, 1, 2, 3};
    return cr_make_param_array(size_t, numbers, G_N_ELEMENTS(numbers));
}

ParameterizedTest(size_t *way, gpu_tensorrt, programs, .timeout = 900)
{
    require_tensorrt();
    if (!g_getenv("TENSORRT_PYTHON") || !g_getenv(ways[*way].variable ?: "TENSORRT_PYTHON"))
        cr_skip_test("no Python with that TensorRT was given");
    record("prepare", command_of(&ways[1], "prepare"), false);
    check("prepare", &cases[0]);
    try_way(*way, true);
}

Test(gpu_tensorrt, story)
{
    require_tensorrt();
    record("story", "$TESTS/../examples/story/tensorrt-app", true);
    check_story("story");
}

Test(recorded_tensorrt, repeated_launches_are_a_series)
{
    EXPECT_COUNT(dump(RECORDED "freed_while_serving-cxx"), "(and more of TensorRT's launches)",
                 == 2);
}

Test(recorded_tensorrt, story)
{
    check_story(RECORDED "story");
}

ParameterizedTestParameters(recorded_tensorrt, programs)
{
    static size_t numbers[] = {0, 1, 2, 3};
    return cr_make_param_array(size_t, numbers, G_N_ELEMENTS(numbers));
}

ParameterizedTest(size_t *way, recorded_tensorrt, programs)
{
    struct result packs = shell("ls " RECORDED "*-%s", ways[*way].name);
    cr_assert(packs.status == 0);
    EXPECT_COUNT(packs.out, "\n", == try_way(*way, false));
}
