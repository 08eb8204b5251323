// descriptors CASE: convolutions that cuDNN 9 refuses, through its legacy API and its graph API.
// The numbers are those of cudnn_graph.h. It uses no runtime, so it runs on the stand-ins too.
#include <cstdint>
#include <vector>

#include "cases.h"

template <typename... Arguments> static auto find(const char *name, Arguments...)
{
    return (int (*)(Arguments...))function_of("libcudnn.so.9", name);
}

// A macro, so that the case itself is the caller.
#define CALL(name, ...) find(name, __VA_ARGS__)(__VA_ARGS__)

enum {
    FLOAT = 0,
    HALF = 2,
    FP4 = 16
};
enum {
    HANDLE = 0,
    DATA_TYPE = 1,
    INT64 = 3,
    POINTER = 6,
    CONVOLUTION_MODE = 7,
    HEURISTIC_MODE = 8,
    DESCRIPTOR = 15
};

using Shape = std::vector<int64_t>;

static void *handle;

static char *allocate()
{
    CUdeviceptr memory = 0;
    DRIVER(cuMemAlloc)(&memory, 16 << 20);
    return (char *)memory;
}

static int convolve(int input_channels, int filter_channels, int groups, int output_channels)
{
    void *input, *filter, *output, *convolution;
    float one = 1, zero = 0;
    CALL("cudnnCreate", &handle);
    CALL("cudnnCreateTensorDescriptor", &input);
    CALL("cudnnCreateTensorDescriptor", &output);
    CALL("cudnnCreateFilterDescriptor", &filter);
    CALL("cudnnCreateConvolutionDescriptor", &convolution);
    CALL("cudnnSetTensor4dDescriptor", input, 0, +FLOAT, 8, input_channels, 32, 32);
    CALL("cudnnSetFilter4dDescriptor", filter, +FLOAT, 0, 16, filter_channels, 3, 3);
    int extents[] = {8, output_channels, 32, 32};
    int strides[] = {output_channels * 32 * 32, 32 * 32, 32, 1};
    CALL("cudnnSetTensorNdDescriptor", output, +FLOAT, 4, +extents, +strides);
    CALL("cudnnSetConvolution2dDescriptor", convolution, 1, 1, 1, 1, 1, 1, 1, +FLOAT);
    CALL("cudnnSetConvolutionGroupCount", convolution, groups);
    return CALL("cudnnConvolutionForward", handle, &one, input, allocate(), filter, allocate(),
                convolution, 0, (void *)nullptr, size_t{0}, &zero, output, allocate()) != 0;
}

static int legacy_right()
{
    return convolve(8, 4, 2, 16);
}

static int legacy_channels()
{
    return convolve(3, 4, 1, 16);
}

// The input is right, for two groups.
static int legacy_output_channels()
{
    return convolve(8, 4, 2, 32);
}

static int legacy_too_large()
{
    void *tensor;
    int extents[] = {4096, 64, 128, 128};
    CALL("cudnnCreate", &handle);
    CALL("cudnnCreateTensorDescriptor", &tensor);
    return CALL("cudnnSetTensorNdDescriptorEx", tensor, 0, +FLOAT, 4, +extents) != 0;
}

struct Descriptor {
    void *handle = nullptr;

    explicit Descriptor(int kind)
    {
        CALL("cudnnBackendCreateDescriptor", kind, &handle);
    }
    Descriptor(const Descriptor &) = delete;
    ~Descriptor()
    {
        CALL("cudnnBackendDestroyDescriptor", handle);
    }

    template <typename Value> void set(int attribute, int type, std::vector<Value> values)
    {
        CALL("cudnnBackendSetAttribute", handle, attribute, type, (int64_t)values.size(),
             values.data());
    }

    void link(int attribute, void *other)
    {
        set<void *>(attribute, DESCRIPTOR, {other});
    }
};

// Exits as a program does that checks each call.
#define FINALIZE(descriptor) \
    (CALL("cudnnBackendFinalize", (descriptor).handle) == 0 || (exit(1), 0))

// Its channels come last in memory.
static void fill_tensor(Descriptor &tensor, int64_t id, int type, Shape extents)
{
    tensor.set<int>(901, DATA_TYPE, {type});
    tensor.set(902, INT64, extents);
    tensor.set<int64_t>(
        903, INT64, {extents[1] * extents[2] * extents[3], 1, extents[1] * extents[3], extents[1]});
    tensor.set<int64_t>(906, INT64, {id});
    tensor.set<int64_t>(900, INT64, {16});
    FINALIZE(tensor);
}

// All that it makes the plan from is destroyed when it returns.
static void fill_plan(Descriptor &plan, int type, int64_t filter_channels)
{
    Descriptor input(17), filter(17), output(17), convolution(1), operation(10), graph(15),
        heuristics(4), configuration(3);
    fill_tensor(input, 1, type, {8, 32, 32, 32});
    fill_tensor(filter, 2, type, {64, filter_channels, 3, 3});
    fill_tensor(output, 3, type, {8, 64, 32, 32});
    convolution.set<int>(100, DATA_TYPE, {FLOAT});
    convolution.set<int>(101, CONVOLUTION_MODE, {1});
    convolution.set<int64_t>(106, INT64, {2});
    for (int attribute = 102; attribute <= 105; attribute++)
        convolution.set<int64_t>(attribute, INT64, {1, 1});
    FINALIZE(convolution);
    operation.link(702, convolution.handle);
    operation.link(703, filter.handle);
    operation.link(704, input.handle);
    operation.link(705, output.handle);
    FINALIZE(operation);
    graph.set<void *>(800, HANDLE, {handle});
    graph.link(801, operation.handle);
    FINALIZE(graph);
    heuristics.set<int>(200, HEURISTIC_MODE, {0});
    heuristics.link(201, graph.handle);
    FINALIZE(heuristics);
    int64_t count = 0;
    if (CALL("cudnnBackendGetAttribute", heuristics.handle, 202, +DESCRIPTOR, int64_t{1}, &count,
             &configuration.handle) != 0)
        exit(1);
    // With no suggestion, it tries the first engine, as programs without heuristics do.
    if (count == 0) {
        Descriptor engine(2);
        engine.link(1300, graph.handle);
        engine.set<int64_t>(1301, INT64, {0});
        FINALIZE(engine);
        configuration.link(300, engine.handle);
        FINALIZE(configuration);
    }
    plan.set<void *>(400, HANDLE, {handle});
    plan.link(401, configuration.handle);
    FINALIZE(plan);
}

static int run_graph(int type, int64_t filter_channels, int offset)
{
    CALL("cudnnCreate", &handle);
    Descriptor plan(5);
    fill_plan(plan, type, filter_channels);
    Descriptor pack(16);
    pack.set<int64_t>(1000, INT64, {1, 2, 3});
    pack.set<void *>(1001, POINTER, {allocate() + offset, allocate(), allocate()});
    pack.set<void *>(1003, POINTER, {allocate()});
    FINALIZE(pack);
    return CALL("cudnnBackendExecute", handle, plan.handle, pack.handle) != 0 ||
           DRIVER(cuCtxSynchronize)() != CUDA_SUCCESS;
}

static int graph_right()
{
    return run_graph(HALF, 32, 0);
}

static int graph_channels()
{
    return run_graph(HALF, 24, 0);
}

static int graph_misaligned()
{
    return run_graph(HALF, 32, 2);
}

// It takes compute capability 10.0.
static int graph_fp4()
{
    return run_graph(FP4, 32, 0);
}

int main(int, char **words)
{
    CUcontext context = nullptr;
    DRIVER(cuInit)(0);
    DRIVER(cuDevicePrimaryCtxRetain)(&context, 0);
    DRIVER(cuCtxSetCurrent)(context);
    return run_case({CASE(legacy_right), CASE(legacy_channels), CASE(legacy_output_channels),
                     CASE(legacy_too_large), CASE(graph_right), CASE(graph_channels),
                     CASE(graph_misaligned), CASE(graph_fp4)},
                    words);
}
