/* TensorRT's run-time calls, on the stand-in, with default settings. */
#include "harness/harness.h"

SUITE_STATEFUL(engines);

/* One of each layout. */
static const char *const versions[] = {"8503", "100300", "110100"};

/* On each layout: the program behaves as it does untraced, which it would not if the preload asked
 * TensorRT something that logs. Returns the text of the first finding. */
static const char *expect_case(const char *variables, const char *words, const char *expected)
{
    const char *finding = "";
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        shell("rm -rf cudatrace-traces");
        unchanged(text("env TENSORRT=%s %s engines %s", versions[i], variables, words));
        json_t *report = report_of("");
        EXPECT_EQUAL(text("%s %s: %s", versions[i], words, verdict(report)),
                     text("%s %s: %s", versions[i], words, expected));
        finding = *expected ? finding_text(report, 0) : "";
    }
    return finding;
}

#define BUFFER "error[tensorrt-buffer]"
#define FAULTS "FAULTING=pool"

Test(engines, a_right_run_has_no_finding)
{
    expect_case("", "right", "");
    EXPECT_EQUAL(gaps(report_of("")), "");
    EXPECT_COUNT(dump(""), "cuLaunchKernel", == 2);
}

Test(engines, a_tensor_with_no_buffer)
{
    const char *finding = expect_case("", "unbound", "error[tensorrt-address-not-set]");
    EXPECT_CONTAINS(
        finding,
        "the engine was run with no buffer for the output \"scores\"\nfrom: enqueue at engines.c:");
    EXPECT_CONTAINS(finding, "setTensorAddress(\"scores\", address)");
    expect_case("ALLOCATOR=1", "unbound", "");
    expect_case("", "unbound scores", "");
}

Test(engines, a_name_that_the_engine_lacks)
{
    const char *finding = expect_case("", "unbound logits", "error[tensorrt-tensor-name]");
    EXPECT_CONTAINS(finding, "no input or output named \"logits\"\n");
    EXPECT_CONTAINS(finding, "tensors: the input \"image\", the output \"scores\"\n");
    EXPECT_CONTAINS(finding, "later: the program went on, and enqueueV3 in enqueue at engines.c:");
}

Test(engines, a_shape_that_was_never_set)
{
    EXPECT_CONTAINS(expect_case("", "no_shape", "error[tensorrt-shape-not-set]"),
                    "before the input \"image\" had been given a shape\n");
}

Test(engines, a_shape_that_the_engine_does_not_take)
{
    static const char *const cases[][4] = {
        {"4 5 3", "shape", "[5,3,64,64], outside its profile of [1,3,64,64] to [4,3,64,64]\n",
         "parts of at most 4\n"},
        {"4 0 3", "shape", "dimension 0 is 0, and profile 0 takes at least 1\n", "--minShapes"},
        {"4 -1 3", "shape", "[-1,3,64,64], outside", "real size"},
        {"4 4 64", "static-shape", "[4,64,64,3], but the engine takes [-1,3,64,64]\n", "transpose"},
        {"3 4 3", "static-shape", "it has 3 dimensions and must have 4\n", "usually the batch"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *finding = expect_case("", text("bad_shape '%s'", cases[i][0]),
                                          text("error[tensorrt-%s]", cases[i][1]));
        EXPECT_CONTAINS(finding, cases[i][2]);
        EXPECT_CONTAINS(finding, cases[i][3]);
    }
    EXPECT_CONTAINS(expect_run("", "env TENSORRT=8601 BY_INDEX=1 engines bad_shape '4 5 3'",
                               "error[tensorrt-shape]"),
                    "the input \"image\" was given");
    expect_case("", "bad_shape '4 4 3'", "");
}

Test(engines, a_refusal_matters_by_what_comes_next)
{
    expect_case("", "rejects_request serves", "note[tensorrt-shape]");
    expect_case("", "rejects_request exits", "note[tensorrt-shape]");
    expect_run("", "engines rejects_request stopped", "note[tensorrt-shape]");
    EXPECT_CONTAINS(expect_case("", "rejects_request runs", "warning[tensorrt-shape]"),
                    "kept what it had been given before");
    expect_case("", "rejects_request fails", "error[tensorrt-shape]");
}

Test(engines, a_name_that_was_only_tried)
{
    expect_case("", "tries_names", "note[tensorrt-tensor-name]");
    expect_case("", "tries_names unbinds",
                "error[tensorrt-address-not-set] note[tensorrt-tensor-name]");
}

Test(engines, another_contexts_success_counts_only_if_the_process_goes_on)
{
    expect_case("", "one_of_two_fails 1", "error[tensorrt-shape-not-set]");
    expect_case("", "one_of_two_fails 0", "note[tensorrt-shape-not-set]");
}

Test(engines, an_error_at_exit_is_not_why_it_exited)
{
    expect_case("", "complains", "error[tensorrt-destroy-order]");
    expect_case("", "complains at_exit", "");
    EXPECT_CONTAINS(dump(""), "driver shutting down");
}

Test(engines, the_programs_own_messages_are_not_recorded)
{
    expect_case("", "logs_own_message", "");
    EXPECT_CONTAINS(dump(""), "createInferRuntime");
    EXPECT_LACKS(dump(""), "hunter2");
}

Test(engines, another_tool_may_hook_a_method_too)
{
    expect_case("", "hooked_by_another_tool", BUFFER);
}

Test(engines, a_buffer_that_is_too_small)
{
    const char *finding = expect_case("WRAP=1 CUDATRACE_RING_MB=1", "small_output 1", BUFFER);
    EXPECT_CONTAINS(
        finding,
        "the output \"scores\" needs 16000 bytes as float32 [4,1000], but its buffer has 15999\n");
    EXPECT_CONTAINS(finding, "made: by cuMemAlloc_v2 in allocate at engines.c:");
    EXPECT_CONTAINS(finding, "nothing faulted");
    EXPECT_CONTAINS(expect_case(FAULTS, "small_output 1", BUFFER),
                    "noticed: cuCtxSynchronize in run at");
    EXPECT_CONTAINS(expect_case("", "inside_buffer 768", BUFFER), "it starts 768 bytes into");
    expect_case("", "inside_buffer 512", "");
    expect_case("", "small_output 0", "");
    expect_case("ALLOCATOR=1", "small_output 1", "");
}

Test(engines, one_request_in_thousands_outgrows_its_buffer)
{
    EXPECT_CONTAINS(expect_case("", "outgrows_buffer once", BUFFER), "as float32 [3,3,64,64]");
    EXPECT_CONTAINS(expect_case("BY_INDEX=1", "outgrows_buffer once", BUFFER), "[3,3,64,64]");
    expect_case("", "outgrows_buffer", "");
}

Test(engines, a_trace_with_a_small_buffer_is_not_deleted_as_clean)
{
    g_setenv("CUDATRACE_DELETE_CLEAN", "1", TRUE);
    traced("engines small_output 1");
    preloaded("engines small_output 0");
    EXPECT_COUNT(shell("ls cudatrace-traces").out, ".trace", == 1);
}

Test(engines, a_buffer_that_was_freed)
{
    EXPECT_CONTAINS(expect_case("", "freed", BUFFER),
                    "freed: by cuMemFree_v2 in freed at engines.c:");
    expect_case("", "freed later", "");
    EXPECT_CONTAINS(expect_case("", "freed_after_many_searches", BUFFER), "had been freed");
}

Test(engines, odd_memory_is_wrong_only_if_the_run_faults)
{
    static const char *const cases[][3] = {
        {"host_pointer", "", "\"image\" is in host memory"},
        {"inside_buffer 2", "FAULT_STATUS=716",
         "aligned to only 2 bytes, and TensorRT needs 256\n"},
        {"other_context 1", "", "is on device 1, and the engine on device 0\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        EXPECT_CONTAINS(expect_case(text(FAULTS " %s", cases[i][1]), cases[i][0], BUFFER),
                        cases[i][2]);
        expect_case("", cases[i][0], "");
    }
}

Test(engines, a_fault_that_no_buffer_explains)
{
    static const char *const cases[][2] = {
        {FAULTS, "right"},
        {FAULTS, "other_context 0"},
        {FAULTS, "inside_buffer 2"},
        {FAULTS " FAULT_STATUS=716", "inside_buffer 16"},
        {FAULTS " SHAPE_TENSOR=1", "host_pointer"},
        {FAULTS " PAGEABLE=1", "host_pointer"},
        {"FAULT_STATUS=716", "fault_after_run 2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        EXPECT_CONTAINS(expect_case(cases[i][0], cases[i][1], "error[device-fault]"),
                        " at engines.c:");
}

#define LOGS_FAULT "LAYER_FAILS='1: Cuda Runtime (an illegal memory access was encountered)'"

Test(engines, a_fault_that_only_tensorrt_saw)
{
    EXPECT_CONTAINS(expect_case(LOGS_FAULT, "host_pointer", BUFFER), "is in host memory");
    EXPECT_LACKS(expect_case(LOGS_FAULT, "small_output 1", BUFFER), "nothing faulted");
    const char *finding = expect_case(LOGS_FAULT, "inside_buffer 0", "error[device-fault]");
    EXPECT_CONTAINS(finding, "a kernel faulted in or before TensorRT's enqueueV3: ");
    EXPECT_LACKS(finding, "layer: ");
    expect_case("LAYER_FAILS='2: new words'", "host_pointer", "error[tensorrt-error]");
}

Test(engines, a_failed_run_names_the_layer_that_it_had_left)
{
    EXPECT_CONTAINS(
        expect_case("LAYER_FAILS='2: new words'", "inside_buffer 0", "error[tensorrt-error]"),
        "layer: shrink\n");
    EXPECT_LACKS(expect_case("", "tries_names unbinds",
                             "error[tensorrt-address-not-set] note[tensorrt-tensor-name]"),
                 "layer: ");
}

Test(engines, a_null_buffer_that_tensorrt_takes)
{
    EXPECT_CONTAINS(
        expect_case("TAKES_NULL=1 " FAULTS, "unbound", "error[tensorrt-address-not-set]"),
        "no buffer for the output \"scores\"\n");
    expect_case("TAKES_NULL=1", "unbound", "");
}

Test(engines, what_the_preloads_questions_log_does_not_reach_the_program)
{
    expect_case("TALKATIVE=1", "small_output 1", BUFFER);
    expect_case("TALKATIVE=1 RECORDER=1", "small_output 1", BUFFER);
    expect_case("CUDATRACE_TENSORRT_LOG=0", "small_output 1", BUFFER);
}

Test(engines, a_plugins_launch_keeps_its_own_line)
{
    EXPECT_CONTAINS(expect_case("", "plugin_faults", "error[device-fault]"),
                    "launch_own_kernel at engines.c:");
}

#define SERIES "(and more of TensorRT's launches)"

Test(engines, known_kernels_in_a_row_share_a_record)
{
    expect_case("", "serves", "");
    cr_expect(call_count("cuLaunchKernel") == 6);
    EXPECT_COUNT(dump(""), "cuLaunchKernel(f=pool", == 3);
    EXPECT_COUNT(dump(""), "cuLaunchKernel(f=softmax", == 1);
    EXPECT_COUNT(dump(""), SERIES, == 2);
    EXPECT_COUNT(shell("cudatrace dump --format jsonl").out, "\"series\":", == 2);
}

Test(engines, launches_that_each_need_a_record)
{
    static const char *const variables[] = {"SIDE_STREAM=1", "CUDATRACE_PINPOINT=1",
                                            "CUDATRACE_CORE=1", "CUDATRACE_USAGE=launches",
                                            "CUDATRACE_TENSORRT_CALLS=0"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        expect_case(variables[i], "serves", "");
        EXPECT_COUNT(dump(""), "cuLaunchKernel(f=softmax", == 3);
        EXPECT_LACKS(dump(""), SERIES);
    }
}

Test(engines, a_fault_in_a_series_is_not_put_down_to_its_first_kernel)
{
    const char *finding = expect_case("", "serves FAULTING=softmax", "error[device-fault]");
    EXPECT_CONTAINS(finding, "launch: a series of TensorRT's kernels on the default stream");
    EXPECT_CONTAINS(finding, "from: enqueue at engines.c:");
    EXPECT_LACKS(finding, "pool");

    finding = expect_case("PLUGIN=1", "serves FAULTING=softmax", "error[device-fault]");
    EXPECT_CONTAINS(finding,
                    "there are 2 suspects\nsuspect: brighten, from launch_innocent_kernel");
    EXPECT_CONTAINS(finding, "suspect: a series of TensorRT's kernels, from enqueue at engines.c:");
}

Test(engines, a_series_is_cleared_by_a_plugins_assertion)
{
    const char *finding =
        expect_case("PLUGIN=1 'ASSERTION=brighten.cu:9: void brighten()|level < 256'",
                    "serves FAULTING=brighten", "error[device-fault]");
    EXPECT_CONTAINS(finding, "brighten failed an assert");
    EXPECT_CONTAINS(finding, ", over 1 launch later");
    EXPECT_LACKS(finding, "suspect");
}

Test(engines, a_launch_that_fails_in_a_series_is_recorded)
{
    const char *finding = expect_case("", "serves EMPTY_BLOCK=1", "error[launch-config]");
    EXPECT_CONTAINS(finding, "softmax was launched with block.x = 0");
    EXPECT_CONTAINS(finding, "\nlayer: normalize\n");
    EXPECT_COUNT(dump(""), SERIES, == 1);
}

Test(engines, a_series_of_one_launch_keeps_its_kernel)
{
    const char *finding = expect_case("ONE_LAYER=1", "serves FAULTING=pool", "error[device-fault]");
    EXPECT_CONTAINS(finding, "launch: pool on the default stream of device 0\n");
    EXPECT_COUNT(dump(""), "cuLaunchKernel(f=pool, gridDim", == 1);
    EXPECT_COUNT(dump(""), "cuLaunchKernel(f=pool, stream", == 2);
}

Test(engines, another_threads_wait_clears_a_series_of_one_launch)
{
    const char *finding =
        expect_case("ONE_LAYER=1", "is_overtaken_by_fault", "error[device-fault]");
    EXPECT_CONTAINS(finding, "launch: fault,");
    EXPECT_COUNT(dump(""), "cuLaunchKernel(f=pool, stream", == 1);
}

Test(engines, a_launch_with_a_call_inside_it_keeps_the_runs_line)
{
    const char *finding = expect_case("", "has_call_in_launch", "error[device-fault]");
    EXPECT_CONTAINS(finding, "softmax");
    EXPECT_CONTAINS(finding, "enqueue at engines.c:");
    EXPECT_LACKS(finding, "tensorrt.c");
}

Test(engines, a_series_whose_first_launch_fails_leaves_only_the_failure)
{
    expect_case("SIDE_STREAM=1", "serves EMPTY_BLOCK=1", "error[launch-config]");
    EXPECT_COUNT(dump(""), "cuLaunchKernel(f=softmax, stream", == 1);
    EXPECT_COUNT(dump(""), "blockDim=(0,1,1)", == 1);
}

Test(engines, a_new_kernel_does_not_join_a_series)
{
    expect_case("", "serves OTHER_TACTIC=1", "");
    EXPECT_COUNT(dump(""), "cuLaunchKernel(f=wide_softmax", == 1);
    EXPECT_COUNT(dump(""), SERIES, == 1);
}

Test(engines, another_threads_wait_does_not_clear_the_rest_of_a_series)
{
    static const char *const words[] = {"is_watched", "is_watched exits", "is_watched overtakes"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        EXPECT_CONTAINS(expect_case("", words[i], "error[device-fault]"),
                        "launch: a series of TensorRT's kernels");
}

Test(engines, a_launch_in_a_series_shows_while_it_is_under_way)
{
    shell("LD_PRELOAD=$PRELOAD engines is_watched killed");
    EXPECT_CONTAINS(dump(""), "cuLaunchKernel(...) <unfinished>");
    EXPECT_CONTAINS(shell("cudatrace dump --format jsonl | grep unfinished").out, "is_watched");
}

Test(engines, a_series_gets_its_end_on_a_file_server_too)
{
    shell("LD_PRELOAD=$PRELOAD:$TESTS/programs/echo/libremote.so engines idles_after_series");
    EXPECT_COUNT(dump(""), SERIES, == 1);
    const char *printed = shell("cudatrace report").out;
    EXPECT_CONTAINS(printed, "launch_own_kernel");
    EXPECT_LACKS(printed, "a series of");
}

static json_t *last_event(const char *key)
{
    const char *line = shell("cudatrace dump --format jsonl | grep '\"%s\":' | tail -1", key).out;
    json_t *event = json_loads(line, 0, NULL);
    cr_assert(event, "no event has %s", key);
    return event;
}

static json_int_t number_in(const json_t *event, const char *key)
{
    return json_integer_value(json_object_get(event, key));
}

Test(engines, a_launch_that_fails_starts_after_its_series)
{
    expect_case("SHRINKS_TWICE=1", "serves EMPTY_BLOCK=1", "error[launch-config]");
    json_auto_t *series = last_event("series");
    json_auto_t *failure = last_event("failed");
    cr_expect(number_in(series, "time_ns") + number_in(series, "duration_ns") <=
              number_in(failure, "time_ns") + 1);
}

Test(engines, a_failed_call_inside_a_setter_is_its_cause)
{
    expect_case("SETTER_ALLOCATES=1", "sets_wrong_name", "error[out-of-memory]");
}

Test(engines, a_setter_has_only_the_messages_from_inside_it)
{
    const char *finding = expect_case("", "sets_wrong_name late", "error[tensorrt-tensor-name]");
    EXPECT_CONTAINS(finding, "tensorrt: 3: Cannot find binding");
    EXPECT_LACKS(finding, "shutting down");
}

Test(engines, two_threads_in_one_context)
{
    const char *finding = expect_case("", "two_threads", "error[tensorrt-context-shared]");
    EXPECT_CONTAINS(finding, ", serve at engines.c:");
    EXPECT_CONTAINS(finding, "was still inside its run, from enqueue at engines.c:");
    expect_case(FAULTS, "two_threads", "error[tensorrt-context-shared]");
    expect_case("", "two_threads in_turn", "");
    expect_case("", "two_threads apart", "");
}

Test(engines, a_context_that_outlives_its_engine)
{
    static const char rule[] = "error[tensorrt-destroy-order]";
    EXPECT_CONTAINS(expect_case("", "engine_destroyed", rule),
                    "released: by ~ICudaEngine in engine_destroyed at engines.c:");
    EXPECT_CONTAINS(expect_case("CRASH=1", "engine_destroyed", rule), "was used after its engine");
    EXPECT_CONTAINS(expect_case("CRASH=1", "engine_destroyed at_exit", rule),
                    "was deleted after its engine");
    expect_case("", "engine_destroyed at_exit", "");
    expect_case("", "engine_destroyed goes_on", "");
}

Test(engines, errors_that_go_to_a_recorder)
{
    EXPECT_CONTAINS(expect_case("RECORDER=1", "unbound", "error[tensorrt-address-not-set]"),
                    "tensorrt: 3: Parameter check failed");
    EXPECT_CONTAINS(shell("RECORDER=1 engines unbound").out, "recorded 3: ");
}

#define NO_KERNEL "10: Could not find any implementation for node conv7."

Test(engines, a_failed_build_has_its_warnings)
{
    const char *finding = expect_case("",
                                      "build 'early|Skipping tactic 3 due to insufficient memory "
                                      "on requested size of 9 detected|" NO_KERNEL "'",
                                      "error[tensorrt-workspace]");
    EXPECT_CONTAINS(finding, "too little memory for each kernel that can run node conv7\n");
    EXPECT_CONTAINS(finding, "warned: early\nwarned: Skipping tactic 3");
    expect_case("", "build 'Skipping tactic 3 due to an exception|" NO_KERNEL "'",
                "error[tensorrt-no-implementation]");
    EXPECT_CONTAINS(
        expect_case("", "build 'a|b|c|d|e|f|g|h|i|j|new words'", "error[tensorrt-error]"),
        "tensorrt: new words\nwarned: i\nwarned: j\n");
    expect_case("", "build 'Skipping tactic 3 due to insufficient memory|'", "");
    EXPECT_LACKS(dump(""), "Skipping");
}

Test(engines, a_plugin_that_the_parser_lacks_is_an_unsupported_operation)
{
    const char *finding = expect_case("", "lacks_plugin", "error[tensorrt-unsupported-op]");
    EXPECT_CONTAINS(finding, "Mish");
    EXPECT_CONTAINS(finding, "node: number 7 [Mish -> \"gate\"]\n");
    expect_case("", "lacks_plugin directly", "error[tensorrt-plugin]");
}

Test(engines, each_part_can_be_turned_off)
{
    EXPECT_LACKS(
        expect_run("--no-tensorrt-log", "engines unbound", "error[tensorrt-address-not-set]"),
        "Parameter check");
    expect_run("--no-tensorrt-calls", "engines small_output 1", "");
    EXPECT_CONTAINS(
        expect_run("--no-tensorrt-calls", "engines bad_shape '4 5 3'", "note[tensorrt-shape]"),
        "satisfyProfile");
}

Test(engines, a_layout_that_is_not_known_is_left_alone)
{
    static const char *const unknown[] = {"8401", "120000"};
    for (size_t i = 0; i < G_N_ELEMENTS(unknown); i++) {
        expect_run("", text("env TENSORRT=%s engines small_output 1", unknown[i]), "");
        EXPECT_EQUAL(gaps(report_of("")), "tensorrt-unfollowed");
    }
}
