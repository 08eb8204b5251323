/* What a refused cuDNN call was given. The stand-in refuses whatever it is told to, so a right call
 * is the near miss of each wrong one. */
#include "harness/harness.h"

SUITE_STATEFUL(descriptors);

#define LEGACY "CUDNN_REFUSES=cudnnConvolutionForward"
#define EXECUTE "CUDNN_REFUSES=cudnnBackendExecute"
#define OPERATION "CUDNN_REFUSES_TYPE=10"
#define PLAN "CUDNN_REFUSES_TYPE=5"

static const char *expect_case(const char *refusal, const char *name, const char *expected)
{
    require_file("gpu/static-13/descriptors", "CUDA 13 is not installed");
    return expect_run("",
                      text("env LD_LIBRARY_PATH=$TESTS/fakes/stateful %s "
                           "$TESTS/gpu/static-13/descriptors %s",
                           refusal, name),
                      expected);
}

static const char *refused(const char *refusal, const char *name)
{
    return expect_case(refusal, name, "error[failed-call]");
}

Test(descriptors, the_wrong_tensor_is_singled_out)
{
    static const char *const cases[][3] = {
        {LEGACY, "legacy_channels", "the input x has 3 channels, but the filter w takes 4\n"},
        {LEGACY, "legacy_output_channels",
         "the output y has 32 channels, but the filter w makes 16\n"},
        {"CUDNN_REFUSES=cudnnSetTensorNdDescriptorEx", "legacy_too_large",
         "a tensor has 4294967296 elements"},
        {OPERATION, "graph_channels", "the input x has 32 channels, but the filter w takes 24\n"},
        {PLAN, "graph_fp4",
         "is fp4 e2m1, which needs compute capability 10.0, and this GPU has 9.0\n"},
        {EXECUTE, "graph_misaligned",
         "x is aligned to only 2 bytes, and its plan was made for 16\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        EXPECT_CONTAINS(refused(cases[i][0], cases[i][1]), cases[i][2]);
}

Test(descriptors, right_tensors_are_shown_and_not_blamed)
{
    const char *legacy = refused(LEGACY, "legacy_right");
    EXPECT_CONTAINS(legacy, "tensor: x: float32 [8,8,32,32], strides [8192,1024,32,1]\n");
    EXPECT_LACKS(legacy, "was refused:");

    /* By the time that the plan runs, all that it was made of has been destroyed. */
    static const char *const stages[] = {OPERATION, PLAN, EXECUTE};
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        const char *graph = refused(stages[i], "graph_right");
        EXPECT_CONTAINS(graph, "operation: convolution\n");
        EXPECT_CONTAINS(graph, "tensor: w: float16 [64,32,3,3], strides [288,1,96,32]\n");
        EXPECT_LACKS(graph, "was refused:");
    }
}

Test(descriptors, what_cudnn_accepts_has_no_finding)
{
    expect_case("", "graph_misaligned", "");
    EXPECT_CONTAINS(dump("-c"), "cudnnBackendExecute");
}
