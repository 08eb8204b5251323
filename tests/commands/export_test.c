/* `dump` for other programs: JSON lines, and Perfetto's format. */
#include "harness/harness.h"

static json_t *events;

static void leave(void)
{
    json_decref(events);
    harness_leave();
}

#define SUITE_WITH_EVENTS(name) \
    TestSuite(name, .init = use_stateful_driver, .fini = leave, .timeout = 240)
SUITE_WITH_EVENTS(export);

#define WORK "steps begin:outer alloc:3 begin:inner launch:add bad note:hello end free"

static void export_lines(const char *arguments)
{
    g_auto(GStrv) lines =
        g_strsplit(shell("cudatrace dump --format jsonl %s", arguments).out, "\n", -1);
    json_decref(events);
    events = json_array();
    for (char **line = lines; *line && **line; line++)
        cr_assert(json_array_append_new(events, json_loads(*line, 0, NULL)) == 0, "%s", *line);
}

static void export_for_perfetto(const char *arguments)
{
    json_auto_t *whole =
        json_loads(shell("cudatrace dump --format perfetto %s", arguments).out, 0, NULL);
    cr_assert(whole);
    json_decref(events);
    events = json_incref(json_object_get(whole, "traceEvents"));
}

/* The members `keys` of each event whose `key` has this value, a line for each. A key may have
 * dots, which lead into objects. */
static const char *select_from(const char *key, const char *value, const char *keys)
{
    const char *all = "";
    g_auto(GStrv) wanted = g_strsplit(keys, " ", -1);
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (g_strcmp0(json_string_value(json_object_get(event, key)), value) != 0)
            continue;
        for (char **path = wanted; *path; path++) {
            g_auto(GStrv) steps = g_strsplit(*path, ".", 2);
            json_t *member = json_object_get(event, steps[0]);
            g_autofree char *shown =
                json_dumps(steps[1] ? json_object_get(member, steps[1]) : member, JSON_ENCODE_ANY);
            all = text("%s%s%s", all, shown ?: "-", path[1] ? " " : "\n");
        }
    }
    return all;
}

static json_t *first_named(const char *name)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        if (!g_strcmp0(json_string_value(json_object_get(json_array_get(events, i), "name")), name))
            return json_array_get(events, i);
    }
    cr_assert_fail("no event %s", name);
    return NULL;
}

static bool encloses(const char *outer, const char *inner, const char *start, const char *length)
{
    double outer_start = json_number_value(json_object_get(first_named(outer), start));
    double inner_start = json_number_value(json_object_get(first_named(inner), start));
    return outer_start < inner_start &&
           inner_start + json_number_value(json_object_get(first_named(inner), length)) <=
               outer_start + json_number_value(json_object_get(first_named(outer), length));
}

Test(export, lines_have_calls_scopes_notes_and_memory)
{
    traced(WORK);
    export_lines("");
    EXPECT_EQUAL(select_from("type", "process", "name time_ns complete"), "\"" WORK "\" 0 true\n");
    EXPECT_EQUAL(
        select_from("name", "cuLaunchKernel", "arguments.f arguments.gridDim.x status failed"),
        "\"add\" 1 \"CUDA_SUCCESS\" -\n\"empty\" 0 \"CUDA_ERROR_INVALID_VALUE\" true\n");
    EXPECT_COUNT(select_from("name", "cuLaunchKernel", "stack"),
                 "\"launch_badly at steps.c:", == 1);
    EXPECT_EQUAL(select_from("type", "scope", "name unfinished"), "\"outer\" true\n\"inner\" -\n");
    EXPECT_EQUAL(select_from("type", "message", "source name"), "\"note\" \"hello\"\n");
    EXPECT_EQUAL(select_from("type", "memory", "device held"), "0 3145728\n0 0\n");
    cr_expect(encloses("inner", "cuLaunchKernel", "time_ns", "duration_ns"));
    cr_expect(!encloses("inner", "cuMemFree_v2", "time_ns", "duration_ns"));

    export_lines("-Z -e 'cuLaunch*'");
    cr_expect(json_array_size(events) == 2);
}

Test(export, ranges_are_there_with_nvtx_alone)
{
    traced("CUDATRACE_NVTX=1 inference 101300 0 layer");
    export_lines("");
    EXPECT_EQUAL(select_from("type", "range", "domain name unfinished"),
                 "\"\" \"over\" -\n\"TensorRT\" \"conv1\" -\n\"TensorRT\" \"conv2 + relu2\" -\n"
                 "\"\" \"frame 7\" true\n");
    export_for_perfetto("");
    cr_expect(encloses("frame 7", "conv1", "ts", "dur"));
    cr_expect(encloses("conv1", "cuMemAlloc_v2", "ts", "dur"));
    traced("inference 101300 0 layer");
    export_lines("");
    EXPECT_EQUAL(select_from("type", "range", "name"), "");
}

Test(export, a_range_of_nccls_ends_with_its_call)
{
    traced("CUDATRACE_NVTX=1 rank faults 0");
    export_lines("");
    EXPECT_EQUAL(select_from("type", "range", "name unfinished"), "\"ncclCommInitRank\" -\n");
    EXPECT_LACKS(finding_text(report_of(""), 0), "ncclCommInitRank");
}

Test(export, perfetto_gets_slices_marks_and_counters)
{
    shell("cudatrace run sh -c '" WORK "; steps init'");
    export_for_perfetto("");
    EXPECT_EQUAL(select_from("name", "cuLaunchKernel", "ph args.failed"), "\"X\" -\n\"X\" true\n");
    EXPECT_EQUAL(select_from("cat", "failure", "ph name"),
                 "\"i\" \"cuLaunchKernel failed: CUDA_ERROR_INVALID_VALUE (1)\"\n");
    EXPECT_EQUAL(select_from("ph", "C", "name args.bytes"),
                 "\"GPU 0 memory\" 3145728\n\"GPU 0 memory\" 0\n");
    EXPECT_EQUAL(select_from("name", "process_name", "args.name"),
                 "\"" WORK "\"\n\"steps init\"\n");
    cr_expect(encloses("outer", "inner", "ts", "dur"));
}

Test(export, a_failure_is_listed_once_even_after_the_ring_has_wrapped)
{
    const char *const rings[] = {"64", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(rings); i++) {
        traced(text("CUDATRACE_RING_MB=%s calling long_run 20000", rings[i]));
        export_lines("-Z");
        EXPECT_EQUAL(select_from("type", "call", "arguments.blockDim.x"), "2048\n");
        EXPECT_EQUAL(select_from("type", "process", "complete"), i ? "false\n" : "true\n");
    }
}

Test(export, memory_does_not_grow_with_the_calls)
{
    require_no_sanitizer();
    traced("CUDATRACE_RING_MB=64 calling long_run 300000");
    EXPECT_EQUAL(
        shell("ulimit -v 40000; cudatrace dump --format jsonl | grep -c cuLaunchKernel").out,
        "300001\n");
    cr_expect(shell("ulimit -v 40000; cudatrace dump >/dev/null").status != 0);
}

Test(export, odd_names_stay_text)
{
    traced("steps begin:$'a\"\\\\\\n\\e\\xff' launch:'</script>'");
    export_for_perfetto("");
    EXPECT_EQUAL(select_from("cat", "scope", "name"), "\"a\\\"\\\\\\\\x0a\\\\x1b\uFFFD\"\n");
    EXPECT_CONTAINS(shell("cudatrace dump --format xml").err, "must be text, jsonl or perfetto");
    EXPECT_CONTAINS(shell("cudatrace dump -c --format jsonl").err, "takes no --format");
}

Test(export, perfettos_trace_processor_loads_it)
{
    if (shell("command -v trace_processor_shell").status != 0)
        cr_skip_test("Perfetto's trace_processor_shell is not on PATH");
    write_file("query",
               "select (select count(*) from stats where severity != 'info' and value > 0) "
               "as errors, (select count(*) from slice where category = 'failure') as "
               "failures, (select count(*) from counter) as samples");
    traced(WORK "; cudatrace dump --format perfetto -o p.json");
    EXPECT_CONTAINS(shell("trace_processor_shell -q query p.json").out, "\n0,1,2\n");
}
