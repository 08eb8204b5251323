/* TensorRT's rules and NVTX, on a stand-in that logs the real library's words. */
#include "harness/harness.h"

SUITE_STATEFUL(tensorrt);

static const char *expect_logged(int status, const char *messages, const char *expected)
{
    return expect_run("", text("inference 100300 %d %s", status, messages), expected);
}

Test(tensorrt, headers_against_the_library)
{
    const char *finding = expect_run("", "inference 90200 0", "error[tensorrt-version]");
    EXPECT_CONTAINS(finding, "but loaded TensorRT 10.3.0\n");
    EXPECT_CONTAINS(
        finding, "call: createInferRuntime_INTERNAL returned nothing\nfrom: main at inference.c:");
    EXPECT_CONTAINS(expect_run("", "inference 8601 0", "warning[tensorrt-version]"),
                    "the headers of TensorRT 8.6.1, ");
    expect_run("", "inference 100400 1", "error[tensorrt-version]");
    expect_run("", "inference 100400 0", "note[tensorrt-version]");
    expect_run("", "inference 100301 0", "");
    expect_run("", "inference 100001 0", "");
}

Test(tensorrt, logged_errors)
{
    static const char *const cases[][3] = {
        {"engine-version",
         "6: The engine plan file is not compatible with this version of TensorRT, expecting "
         "library version 10.3.0.26 got 10.0.1.6, please rebuild.",
         "another version of TensorRT: expecting library version 10.3.0.26 got 10.0.1.6\n"},
        {"engine-version",
         "Serialization assertion stdVersionRead == kSERIALIZATION_VERSION failed.Version tag does "
         "not match. Note: Current Version: 239, Serialized Engine Version: 232)",
         "Current Version: 239, Serialized Engine Version: 232\n"},
        {"engine-gpu",
         "The engine plan file is generated on an incompatible device, expecting compute 9.0 got "
         "compute 8.6, please rebuild.",
         "another GPU: expecting compute 9.0 got compute 8.6\n"},
        {"plugin", "3: getPluginCreator could not find plugin: Decode_TRT version: 1",
         "a plugin: Decode_TRT\n"},
        {"plugin",
         "Error Code 4: API Usage Error (Cannot find plugin: Decode_TRT, version: 1, namespace:.)",
         "a plugin: Decode_TRT\n"},
        {"shape",
         "Set dimension [9,3,224,224] for tensor input does not satisfy any optimization profiles. "
         "Valid range for profile 0: [1,3,224,224]..[8,3,224,224].",
         "optimization profile: [9,3,224,224]\n"},
        {"shape", "satisfyProfile Runtime dimension does not satisfy any optimization profile.",
         "optimization profile\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *messages = text("'%s' 'Engine deserialization failed.'", cases[i][1]);
        const char *finding = expect_logged(1, messages, text("error[tensorrt-%s]", cases[i][0]));
        EXPECT_CONTAINS(finding, cases[i][2]);
        EXPECT_CONTAINS(finding, "from: main at inference.c:");
        expect_logged(0, messages, text("note[tensorrt-%s]", cases[i][0]));
    }
}

Test(tensorrt, other_errors_matter_only_if_the_program_stops_there)
{
    EXPECT_CONTAINS(expect_logged(1, "'tactic failed' work 'first words' 'last words'",
                                  "error[tensorrt-error]"),
                    "tensorrt: first words\n");
    expect_logged(1, "'tactic failed' work", "");
    expect_logged(0, "'first words'", "");
    expect_logged(1, "layer 'Cuda Runtime (out of memory)'", "error[out-of-memory]");
}

Test(tensorrt, a_server_that_is_stopped_has_not_failed)
{
    traced("inference 100400 -15 'Version tag does not match' work");
    EXPECT_EQUAL(verdict(report_of("")), "note[tensorrt-version] note[tensorrt-engine-version]");
    traced("inference 100300 -15 'Version tag does not match'");
    EXPECT_EQUAL(verdict(report_of("")), "error[tensorrt-engine-version]");
}

Test(tensorrt, hearing_the_log_changes_nothing)
{
    static const char *const versions[] = {"100300", "110000"};
    for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
        EXPECT_CONTAINS(unchanged(text("inference %s 0 words", versions[i])),
                        "own logger, 1: words\n");
        EXPECT_COUNT(dump(""), "--- tensorrt: words", == 1);
    }
}

Test(tensorrt, the_log_can_be_turned_off_and_on)
{
    static const char command[] = "inference 100300 1 'Cannot find plugin: X'";
    EXPECT_CONTAINS(expect_run("--no-tensorrt-log", command, "note[tensorrt-error]"),
                    "without turning its log off");
    g_setenv("CUDATRACE_TENSORRT_LOG", "0", TRUE);
    expect_run("", command, "note[tensorrt-error]");
    expect_run("--tensorrt-log", command, "error[tensorrt-plugin]");
}

Test(tensorrt, the_layer_and_the_range_of_a_failure)
{
    static const char command[] = "inference 100300 1 layer";
    const char *finding = expect_run("--nvtx", command, "error[out-of-memory]");
    EXPECT_CONTAINS(finding, "; through libnvinfer.so.10\nlayer: conv2 + relu2\nrange: frame 7\n");
    static const char *const options[] = {"", "--timeout 100"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        finding = expect_run(options[i], command, "error[out-of-memory]");
        EXPECT_CONTAINS(finding, "\nlayer: conv2 + relu2\n");
        EXPECT_LACKS(finding, "range: ");
    }
    EXPECT_LACKS(expect_run("--no-nvtx", command, "error[out-of-memory]"), "layer: ");
}

Test(tensorrt, another_tools_nvtx_is_left_alone)
{
    EXPECT_LACKS(expect_run("--nvtx",
                            "NVTX_INJECTION64_PATH=/nsys/libTools.so inference 100300 1 layer",
                            "error[out-of-memory]"),
                 "layer: ");
    EXPECT_EQUAL(gaps(report_of("")), "nvtx-taken");
    EXPECT_LACKS(expect_run("", "NVTX_INJECTION64_PATH=/nsys/libTools.so inference 100300 1 layer",
                            "error[out-of-memory]"),
                 "layer: ");
    EXPECT_LACKS(preloaded("env").out, "NVTX_INJECTION");
}

/* Of TensorRT 8.5.3 and the lean runtime of 11.4, with its log and none of its methods. */
Test(tensorrt, traces_that_have_only_the_log)
{
    static const char *const cases[][3] = {
        {"build", "", NULL},
        {"build-with-plugin", "", NULL},
        {"infer", "", NULL},
        {"from-camera-thread", "error[wrong-context]", "\nlayer: shrink\n"},
        {"large-batch", "error[tensorrt-shape]", "from: prepare at tensorrt_cases.py:"},
        {"load-plugin", "error[tensorrt-plugin]", "IPluginCreator not found"},
        {"other-gpu", "error[tensorrt-engine-gpu]", "expecting compute 9.0 got compute 7.0\n"},
        {"other-version", "error[tensorrt-engine-version]", "version 8.5.3.1 got 8.4.3.1\n"},
        {"lean-load", "error[tensorrt-engine-version]", "incompatible serialization version"},
        {"old-headers", "error[tensorrt-version]", "7.5.3, but loaded TensorRT 8.5.3\n"},
        {"lean-old-headers", "error[tensorrt-version]", "10.4.0, but loaded TensorRT 11.4.0\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_t *report = report_of(text("$TESTS/recorded/tensorrt/%s", cases[i][0]));
        EXPECT_EQUAL(text("%s: %s", cases[i][0], verdict(report)),
                     text("%s: %s", cases[i][0], cases[i][1]));
        if (cases[i][2])
            EXPECT_CONTAINS(finding_text(report, 0), cases[i][2]);
    }
}
