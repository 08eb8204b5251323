/* The errors that TensorRT's ONNX parser keeps and does not log, on the stand-in. */
#include "harness/harness.h"

SUITE_STATEFUL(parser);

static const int majors[] = {8, 10, 11};

/* Returns the text of the first finding. */
static const char *expect_case(const char *variables, int major, const char *words,
                               const char *expected)
{
    shell("rm -rf cudatrace-traces");
    unchanged(text("env %s parsing-%d %s", variables, major, words));
    cr_expect(call_count("createNvOnnxParser_INTERNAL") == 1);
    json_t *report = report_of("");
    EXPECT_EQUAL(verdict(report), expected);
    return *expected ? finding_text(report, 0) : "";
}

Test(parser, an_operator_that_it_lacks)
{
    for (size_t i = 0; i < G_N_ELEMENTS(majors); i++) {
        const char *finding =
            expect_case("", majors[i], "1 Mish", "error[tensorrt-unsupported-op]");
        EXPECT_CONTAINS(finding, "does not know the operator Mish,");
        EXPECT_CONTAINS(finding, majors[i] < 10 ? "node: number 7\n" : "number 7, named gate\n");
        EXPECT_CONTAINS(finding, "from: main at parsing.c:");
    }
}

Test(parser, an_operator_that_a_plugin_has_is_not_blamed_for_a_later_node)
{
    for (size_t i = 0; i < G_N_ELEMENTS(majors); i++) {
        const char *finding = expect_case("", majors[i], "1 Warp Pad", "error[tensorrt-onnx-node]");
        EXPECT_CONTAINS(finding, "could not import node 7");
        EXPECT_CONTAINS(finding, "This padding mode is not known");
        EXPECT_LACKS(finding, "Warp");
    }
}

Test(parser, a_model_that_parses_or_is_only_asked_about_has_no_finding)
{
    for (size_t i = 0; i < G_N_ELEMENTS(majors); i++) {
        expect_case("", majors[i], "1 Relu Warp", "");
        expect_case("ASKS=1", majors[i], "1 Mish", "");
    }
}

Test(parser, an_error_that_the_program_gets_over_is_a_note_and_is_recorded_once)
{
    expect_case("", 10, "0 Mish Pad Relu", "note[tensorrt-unsupported-op]");
    EXPECT_COUNT(dump(""), "Plugin not found", == 1);
    EXPECT_COUNT(dump(""), "padding mode", == 1);
}

Test(parser, it_is_left_alone_with_the_log_off)
{
    expect_case("CUDATRACE_TENSORRT_LOG=0", 10, "1 Mish", "");
}
