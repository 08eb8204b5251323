/* Python's stack at a failure or a launch, against what each interpreter itself says. */
#include "harness/harness.h"

SUITE_STATEFUL(python);

#define SCRIPT "$TESTS/programs/stateful/stacks.py $TESTS/fakes/stateful/libcuda.so.1"

static const char *recorded_stack(void)
{
    json_auto_t *pairs = json_array();
    json_t *frames = first_finding_member("python_stack");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        json_t *frame = json_array_get(frames, i);
        json_array_append_new(pairs, json_pack("[O, O]", json_object_get(frame, "function"),
                                               json_object_get(frame, "line")));
    }
    g_autofree char *dumped = json_dumps(pairs, JSON_COMPACT);
    return text("%s\n", dumped);
}

Test(python, every_interpreter_agrees)
{
    static const char *const cases[] = {"nested", "in_thread", "holding_the_gil"};
    g_auto(GStrv) pythons = interpreters();
    for (char **python = pythons; *python; python++) {
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
            const char *seen =
                traced(text("CUDATRACE_RUN=$RANDOM$RANDOM %s " SCRIPT " %s", *python, cases[i]))
                    .out;
            EXPECT_CONTAINS(seen, "[[\"fail\",");
            EXPECT_EQUAL(text("%s %s", *python, recorded_stack()), text("%s %s", *python, seen));
        }
    }
    if (g_strv_length(pythons) == 1)
        cr_skip_test("only python3 was read; micromamba fetches 3.8 to 3.15");
}

Test(python, a_launch_has_its_own_stack_in_every_interpreter)
{
    g_auto(GStrv) pythons = interpreters();
    for (char **python = pythons; *python; python++) {
        const char *seen =
            traced(text("CUDATRACE_RUN=$RANDOM$RANDOM %s " SCRIPT " launches", *python)).out;
        EXPECT_CONTAINS(seen, "[\"<module>\",52]");
        EXPECT_EQUAL(text("%s %s", *python, recorded_stack()), text("%s %s", *python, seen));
    }
}

Test(python, new_code_at_an_old_address_has_its_own_line)
{
    g_auto(GStrv) pythons = interpreters();
    for (char **python = pythons; *python; python++) {
        traced(text("CUDATRACE_RUN=$RANDOM$RANDOM %s " SCRIPT " rewritten", *python));
        EXPECT_CONTAINS(text("%s %s", *python, recorded_stack()), " [[\"<module>\",50],");
        struct result result = traced(
            text("CUDATRACE_RUN=$RANDOM$RANDOM %s " SCRIPT " rewritten_under_profiler", *python));
        EXPECT_CONTAINS(text("%s %s%s", *python, result.out, recorded_stack()),
                        " True\n[[\"<module>\",50],");
    }
}

Test(python, marks_and_waits_have_stacks_too)
{
    const char *finding = expect_run("--timeout 2.5", "python3 " SCRIPT " waits", "error[hang]");
    EXPECT_CONTAINS(finding, "from: launch at stacks.py:");
    EXPECT_CONTAINS(finding, ", from waits at stacks.py:");
    EXPECT_COUNT(shell("cudatrace dump -k").out, "> waits at stacks.py:", == 2);
}

Test(python, each_backward_pass_has_the_line_that_asked_for_it)
{
    const char *command =
        "FAULTING=gradient python3 " SCRIPT " two_passes $TESTS/programs/stateful/libautograd.so";
    const char *finding = expect_run("", text("%s pt_autograd_0", command), "error[device-fault]");
    long line =
        strtol(shell("grep -n 'from_loss=True' $TESTS/programs/stateful/stacks.py").out, NULL, 10);
    g_auto(GStrv) passes = g_strsplit(finding, "suspect: gradient, in the backward pass from ", -1);
    cr_assert(g_strv_length(passes) == 3, "%s", finding);
    EXPECT_CONTAINS(passes[1], text("two_passes at stacks.py:%ld,", line));
    EXPECT_CONTAINS(passes[2], text("two_passes at stacks.py:%ld,", line + 1));
    EXPECT_LACKS(expect_run("", text("%s other_thread", command), "error[device-fault]"),
                 "backward pass");
}

Test(python, a_getter_is_enough_to_end_a_backward_pass)
{
    const char *finding =
        expect_run("",
                   "FAULTING=gradient python3 " SCRIPT " two_passes_around_a_getter "
                   "$TESTS/programs/stateful/libautograd.so pt_autograd_0",
                   "error[device-fault]");
    long line =
        strtol(shell("grep -n 'the first pass' $TESTS/programs/stateful/stacks.py").out, NULL, 10);
    EXPECT_CONTAINS(finding, text("two_passes_around_a_getter at stacks.py:%ld,", line));
    EXPECT_CONTAINS(finding, text("two_passes_around_a_getter at stacks.py:%ld,", line + 2));
}

Test(python, the_frames_tell_an_embedding_from_other_indexing)
{
    const char *variables =
        "FAULTING=_ZN2at6native24vectorized_gather_kernelEv ASSERTION='IndexKernelUtils.cu:16: "
        "vectorized_gather_kernel|vectorized gather kernel index out of bounds'";
    const char *finding =
        expect_run("", text("%s python3 " SCRIPT " in_package", variables), "error[device-fault]");
    EXPECT_CONTAINS(finding, "embedding was given an index outside 0 to num_embeddings - 1 (error "
                             "710)\nfrom: in_package at stacks.py:");
    EXPECT_CONTAINS(finding, "inside: forward at gpt.py:2, or forward at gpt.py:3\n");
}

Test(python, own_frames_lead_and_the_frameworks_are_folded)
{
    const char *finding = expect_run("", "python3 " SCRIPT " in_framework", "error[out-of-memory]");
    EXPECT_CONTAINS(finding, "from: in_framework at stacks.py:");
    EXPECT_CONTAINS(finding, "; through 2 frames of torch\n");
    EXPECT_CONTAINS(shell("cudatrace report -k").out, "python   call at nn.py:4\n");
    EXPECT_CONTAINS(expect_run("", "python3 " SCRIPT " nested", "error[out-of-memory]"),
                    "数える at stacks.py:");
    EXPECT_CONTAINS(shell("cudatrace dump -Zk").out, "> far at généré.py:");
}

Test(python, a_backward_pass_has_the_stack_that_waits_for_it)
{
    const char *command =
        "python3 " SCRIPT " _engine_run_backward $TESTS/programs/stateful/libautograd.so";
    EXPECT_CONTAINS(expect_run("", text("%s pt_autograd_0", command), "error[out-of-memory]"),
                    "from: _engine_run_backward at stacks.py:");
    EXPECT_LACKS(expect_run("", text("%s other_thread", command), "error[out-of-memory]"),
                 "stacks.py");
}

Test(python, a_failed_load_has_the_line_that_asked)
{
    write_file("app.py", "import ctypes\nctypes.CDLL('libcudnn.so.6')\n");
    shell("cudatrace run python3 app.py");
    EXPECT_CONTAINS(finding_text(report_of(""), 0), "from: <module> at app.py:2");
}
