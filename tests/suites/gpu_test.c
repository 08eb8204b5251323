/* One list of cases, checked twice: live on a GPU, and in the traces that such a run recorded. */
#include "harness.h"

#include <criterion/parameterized.h>

SUITE(gpu);
SUITE(recorded);

enum builds {
    SHARED = 1,
    STATIC = 2,
    BOTH = SHARED | STATIC
};

struct gpu_case {
    const char *name;
    const char *command; /* in a build's folder */
    enum builds builds;
    const char *verdict; /* NULL for every launch mistake */
    const char *needles[3];
};

#define STORY "blur_rows(float*) was launched with 2048 threads per block; the limit is 1024\n"
#define CULPRIT "from: filter_frame at filter.cu:21 (libfilter.so), main at app.c:13"
#define READER "later engine_execute at engine.cu:13 "
#define LAUNCH_CONFIG "error[launch-config]"

static const struct gpu_case cases[] = {
    {"story",
     "./app",
     SHARED,
     LAUNCH_CONFIG,
     {STORY, CULPRIT,
      READER "(libengine.so) read the error with cudaGetLastError. Its own launch of infer(float*) "
             "succeeded"}},
    {"story", "./app", STATIC, LAUNCH_CONFIG, {STORY, CULPRIT, "unread: "}},
    {"story-in-one-file", "./whole-app", STATIC, LAUNCH_CONFIG, {STORY, READER}},
    {"story-without-cupti",
     "CUDATRACE_CUPTI=0 ./app",
     STATIC,
     LAUNCH_CONFIG,
     {"2048", "1024", CULPRIT}},
    {"chevrons", "./launches chevrons", BOTH, NULL, {0}},
    {"runtime", "./launches runtime", BOTH, NULL, {0}},
    {"runtime-ex", "./launches runtime-ex", BOTH, NULL, {0}},
    {"driver", "./launches driver", BOTH, NULL, {0}},
    {"driver-ex", "./launches driver-ex", BOTH, NULL, {0}},
    {"legal-chevrons", "./launches chevrons legal", BOTH, "", {0}},
    {"legal-driver", "./launches driver-ex legal", SHARED, "", {0}},
    {"first-launch",
     "./failures first-launch",
     BOTH,
     LAUNCH_CONFIG,
     {"store(float*) was launched with grid.x = 0"}},
    {"refused-opt-in",
     "./failures refused-opt-in",
     BOTH,
     LAUNCH_CONFIG,
     {"store(float*) asked for ", "even with the opt-in"}},
    {"tunes-launch",
     "./failures tunes-launch",
     BOTH,
     "warning[launch-config]",
     {"the next launch of this kernel"}},
    {"leaves-error",
     "./failures leaves-error",
     SHARED,
     "error[stale-error]",
     {"left by cudaFuncGetAttributes in ignore_probe", READER}},
    {"leaves-error", "./failures leaves-error", STATIC, "", {0}},
    {"clears-error", "./failures clears-error", BOTH, "", {0}},
    {"leaves-error-elsewhere", "./failures leaves-error-elsewhere", SHARED, "", {0}},
    {"no-device", "CUDA_VISIBLE_DEVICES= ./app", BOTH, "error[no-device]", {"hides them all"}},
    {"unknown-device",
     "CUDA_VISIBLE_DEVICES=99 ./app",
     SHARED,
     "error[no-device]",
     {"CUDA_VISIBLE_DEVICES=99 names none"}},
    {"bad-ordinal",
     "./failures bad-ordinal",
     BOTH,
     "error[bad-ordinal]",
     {"cudaSetDevice asked for device "}},
    {"counts-devices", "./failures counts-devices", BOTH, "", {0}},
    {"no-kernel-image",
     "./failures-sm75 checks-launch",
     BOTH,
     "error[failed-call]",
     {"(209)", "from: checks_launch at"}},
    {"wild-store",
     "./failures wild-store",
     BOTH,
     "error[failed-call]",
     {"cudaErrorIllegalAddress (700)", "later: "}},
    {"bad-copy",
     "./failures bad-copy",
     BOTH,
     "error[failed-call]",
     {"kind=7) returned cudaErrorInvalidMemcpyDirection (21)"}},
    {"out-of-memory",
     "./failures out-of-memory",
     BOTH,
     "error[failed-call]",
     {"cudaErrorMemoryAllocation (2)", "from: out_of_memory at"}},
    {"retries-allocation", "./failures retries-allocation", BOTH, "", {0}},
};

/* A limit of 0 depends on the GPU. */
static const struct {
    const char *kernel;
    const char *limit_name;
    json_int_t value;
    json_int_t limit;
} mistakes[] = {
    {"empty_grid", "empty-grid", 0, 1},
    {"empty_block", "empty-block", 0, 1},
    {"many_threads", "threads-per-block", 1056, 1024},
    {"deep_block", "block-size", 65, 64},
    {"tall_grid", "grid-size", 65536, 65535},
    {"negative_grid", "grid-size", 4294967295, 2147483647},
    {"bounded", "launch-bounds", 129, 128},
    {"many_registers", "registers", 131072, 65536},
    {"no_opt_in", "shared-memory-opt-in", 49153, 49152},
    {"small_opt_in", "shared-memory-opt-in", 60001, 60000},
    {"much_shared", "shared-memory", 0, 0},
    {"odd_grid", "cluster-grid", 3, 2},
    {"large_cluster", "cluster-size", 9, 8},
    {"other_cluster", "cluster-dims", 4, 2},
    {"cooperative", "cooperative-size", 0, 0},
};

static const char *const frameworks[] = {"pytorch", "jax", "cupy", "profiler"};

/* Criterion runs each in a new process, so these hold no pointers. */
struct trial {
    size_t index;
    char build[16];
};

static struct criterion_test_params list_trials(void)
{
    static struct trial trials[4 * G_N_ELEMENTS(cases)];
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++) {
        bool is_shared = i % 2;
        if (!(cases[i / 4].builds & (is_shared ? SHARED : STATIC)))
            continue;
        trials[count].index = i / 4;
        snprintf(trials[count++].build, sizeof trials->build, "%s-%d",
                 is_shared ? "shared" : "static", i % 4 < 2 ? 12 : 13);
    }
    return cr_make_param_array(struct trial, trials, count);
}

static void check_mistakes(json_t *report, const char *name)
{
    EXPECT_COUNT(verdict(report), "[", == G_N_ELEMENTS(mistakes));
    EXPECT_COUNT(verdict(report), LAUNCH_CONFIG, == G_N_ELEMENTS(mistakes));
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        json_int_t value = json_integer_value(finding_fact(report, i, "value"));
        json_int_t limit = json_integer_value(finding_fact(report, i, "limit"));
        EXPECT_EQUAL(json_string_value(finding_fact(report, i, "kernel")),
                     text("%s(float*)", mistakes[i].kernel));
        EXPECT_EQUAL(json_string_value(finding_fact(report, i, "limit_name")),
                     mistakes[i].limit_name);
        cr_expect(mistakes[i].limit ? value == mistakes[i].value && limit == mistakes[i].limit
                                    : limit > 0 && value == limit + 1,
                  "%s: %s has %lld against %lld", name, mistakes[i].kernel, value, limit);
        EXPECT_CONTAINS(finding_text(report, i), " at launches.cu:");
    }
}

static const char *name_of(const struct trial *trial)
{
    return text("%s-%s", cases[trial->index].name, trial->build);
}

static void check(const struct trial *trial, const char *folder)
{
    const struct gpu_case *expected = &cases[trial->index];
    json_t *report = report_of(text("%s/%s", folder, name_of(trial)));
    cr_expect(json_integer_value(json_object_get(json_object_get(report, "coverage"), "calls")) >
              0);
    EXPECT_EQUAL(gaps(report), strstr(expected->command, "CUPTI=0") ? "cupti-off" : "");
    if (!expected->verdict)
        check_mistakes(report, name_of(trial));
    else
        cr_assert(g_str_equal(verdict(report), expected->verdict), "%s gave \"%s\"", name_of(trial),
                  verdict(report));
    for (size_t i = 0; i < G_N_ELEMENTS(expected->needles) && expected->needles[i]; i++)
        EXPECT_CONTAINS(finding_text(report, 0), expected->needles[i]);
}

static void check_healthy(const char *folder, const char *framework)
{
    json_t *report = report_of(text("%s/healthy-%s", folder, framework));
    EXPECT_EQUAL(verdict(report), "");
    cr_expect(json_integer_value(
                  json_object_get(json_object_get(report, "coverage"), "failed_calls")) > 0,
              "%s should have harmless failures", framework);
    EXPECT_CONTAINS(dump(text("-e '*Launch*' %s/healthy-%s", folder, framework)), "cuLaunchKernel");
}

/* Where the live traces go. RECORD_TO keeps them. */
static const char *require_gpu(void)
{
    if (!has_real_driver())
        cr_skip_test("there is no GPU");
    return g_getenv("RECORD_TO") ? g_getenv("RECORD_TO") : here();
}

/* Runs it plainly and traced. Both must print and exit alike. */
static void record(const char *folder, const char *name, const char *build, const char *command)
{
    struct result plain = shell("cd $TESTS/gpu/%s && %s", build, command);
    struct result result =
        shell("cd $TESTS/gpu/%s && cudatrace run --output /dev/null -o %s/%s %s%s", build, folder,
              name, strchr(command, '=') ? "env " : "", command);
    cr_expect(result.status == plain.status, "%s exited %d, and %d untraced: %s", name,
              result.status, plain.status, result.err);
    EXPECT_EQUAL(result.out, plain.out);
}

ParameterizedTestParameters(gpu, programs)
{
    return list_trials();
}

ParameterizedTest(struct trial *trial, gpu, programs)
{
    const char *folder = require_gpu();
    require_file(text("gpu/%s", trial->build), "that major version's toolkit was not given");
    if (strstr(cases[trial->index].command, "launches") &&
        strtod(shell("nvidia-smi --query-gpu=compute_cap --format=csv,noheader").out, NULL) < 9)
        cr_skip_test("clusters need compute capability 9.0");
    record(folder, name_of(trial), trial->build, cases[trial->index].command);
    check(trial, folder);
}

ParameterizedTestParameters(gpu, frameworks)
{
    static size_t indexes[] = {0, 1, 2, 3};
    return cr_make_param_array(size_t, indexes, G_N_ELEMENTS(indexes));
}

ParameterizedTest(size_t *index, gpu, frameworks)
{
    static const char *const modules[] = {"torchvision", "jax", "cupy", "torch"};
    const char *folder = require_gpu();
    if (shell("python3 -c 'import importlib.util as u; assert u.find_spec(\"%s\")'",
              modules[*index])
            .status != 0)
        cr_skip_test("%s is not installed", modules[*index]);
    record(folder, text("healthy-%s", frameworks[*index]), ".",
           text("python3 healthy_%s.py", frameworks[*index]));
    EXPECT_CONTAINS(shell("cudatrace report %s/healthy-%s", folder, frameworks[*index]).out,
                    "exited with status 0");
    check_healthy(folder, frameworks[*index]);
}

Test(gpu, doctor)
{
    require_gpu();
    json_t *report = findings_of("cudatrace doctor");
    EXPECT_LACKS(verdict(report), "error[");
    EXPECT_CONTAINS(
        shell("cudatrace doctor").out,
        g_strchomp((char *)shell("nvidia-smi -i 0 --query-gpu=name --format=csv,noheader").out));
    EXPECT_CONTAINS(verdict(findings_of("CUDA_VISIBLE_DEVICES= cudatrace doctor")),
                    "error[no-device]");
}

ParameterizedTestParameters(recorded, programs)
{
    return list_trials();
}

ParameterizedTest(struct trial *trial, recorded, programs)
{
    check(trial, "$TESTS/recorded/gpu");
}

Test(recorded, frameworks)
{
    for (size_t i = 0; i < G_N_ELEMENTS(frameworks); i++)
        check_healthy("$TESTS/recorded/gpu", frameworks[i]);
}
