// tensorrt_cases CASE FOLDER: the cases of tensorrt_cases.py in C++, for TensorRT 8.5, on the files
// that the script prepares; and some healthy ones that only C++ can write.
#include <NvInfer.h>
#include <NvOnnxParser.h>
#include <atomic>
#include <cstring>
#include <fstream>
#include <thread>
#include <vector>

#include "cases.h"

using namespace nvinfer1;

const int SIDE = 512;
const size_t IMAGE_BYTES = 3 * SIDE * SIDE * sizeof(float);
const size_t SCORE_BYTES = IMAGE_BYTES / 4;

// Prints and counts, so that a message more or less shows as a difference from an untraced run.
static struct : ILogger {
    std::atomic<int> count{0};
    void log(Severity severity, const char *message) noexcept override
    {
        count++;
        if (severity <= Severity::kWARNING)
            printf("%.*s\n", (int)((strstr(message, "0x") ?: strchr(message, 0)) - message),
                   message);
    }
} logger;

static struct : IErrorRecorder {
    int32_t getNbErrors() const noexcept override
    {
        return 0;
    }
    ErrorCode getErrorCode(int32_t) const noexcept override
    {
        return ErrorCode::kSUCCESS;
    }
    ErrorDesc getErrorDesc(int32_t) const noexcept override
    {
        return "";
    }
    bool hasOverflowed() const noexcept override
    {
        return false;
    }
    void clear() noexcept override
    {
    }
    bool reportError(ErrorCode, ErrorDesc text) noexcept override
    {
        return printf("recorded: %s\n", text);
    }
    RefCount incRefCount() noexcept override
    {
        return 1;
    }
    RefCount decRefCount() noexcept override
    {
        return 1;
    }
} recorder;

struct Draft {
    IBuilder *builder = createInferBuilder(logger);
    IBuilderConfig *config = builder->createBuilderConfig();
    INetworkDefinition *network;

    explicit Draft(unsigned flags = 1) : network(builder->createNetworkV2(flags))
    {
        config->setTacticSources(0);
    }

    ITensor *add_image(Dims shape)
    {
        return network->addInput("image", DataType::kFLOAT, shape);
    }

    void finish(ILayer *last)
    {
        last->getOutput(0)->setName("scores");
        network->markOutput(*last->getOutput(0));
    }

    void add_classifier(ITensor *image)
    {
        IPoolingLayer *pool = network->addPoolingNd(*image, PoolingType::kMAX, Dims2{2, 2});
        pool->setName("shrink");
        pool->setStrideNd(Dims2{2, 2});
        finish(network->addSoftMax(*pool->getOutput(0)));
    }
};

static std::string read_file(const char *name)
{
    std::ifstream file(std::string(operand) + "/" + name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

static ICudaEngine *load(const char *name = "model.engine", IErrorRecorder *errors = nullptr)
{
    std::string plan = read_file(name);
    IRuntime *runtime = createInferRuntime(logger);
    if (errors)
        runtime->setErrorRecorder(errors);
    return runtime->deserializeCudaEngine(plan.data(), plan.size());
}

static char *allocate(size_t size)
{
    char *memory = nullptr;
    cudaMalloc(&memory, size);
    cudaMemset(memory, 0, size);
    return memory;
}

static bool bind(IExecutionContext *context, void *image = nullptr, void *scores = nullptr,
                 int batch = 4)
{
    context->setTensorAddress("image", image ?: allocate(batch * IMAGE_BYTES));
    context->setTensorAddress("scores", scores ?: allocate(batch * SCORE_BYTES));
    return context->setInputShape("image", Dims4{batch, 3, SIDE, SIDE});
}

static bool run(IExecutionContext *context)
{
    return context->enqueueV3(nullptr) && cudaDeviceSynchronize() == cudaSuccess;
}

static IExecutionContext *new_context()
{
    return load()->createExecutionContext();
}

static int infer()
{
    ICudaEngine *engine = load();
    IExecutionContext *context = engine->createExecutionContext();
    float *scores = nullptr;
    cudaMallocHost(&scores, 4 * SCORE_BYTES);
    logger.count = 0;
    for (int batch : {4, 1, 4}) {
        if (!bind(context, nullptr, scores, batch) || !run(context))
            return 1;
    }
    printf("%f, after %d messages\n", scores[0], logger.count.load());
    delete context;
    delete engine;
    return 0;
}

// The second profile has bindings of its own, after those of the first.
static int infer_with_bindings()
{
    IExecutionContext *context = new_context();
    void *bindings[] = {nullptr, nullptr, allocate(6 * IMAGE_BYTES), allocate(6 * SCORE_BYTES)};
    context->setOptimizationProfileAsync(1, nullptr);
    logger.count = 0;
    bool has_run = context->setBindingDimensions(2, Dims4{6, 3, SIDE, SIDE}) &&
                   context->enqueueV2(bindings, nullptr, nullptr) && context->executeV2(bindings);
    printf("%d messages\n", logger.count.load());
    return !has_run;
}

static int infer_in_graph()
{
    IExecutionContext *context = new_context();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    cudaStreamCreate(&stream);
    if (!bind(context) || !run(context) || !bind(context))
        return 1;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    return !context->enqueueV3(stream) || cudaStreamEndCapture(stream, &graph) ||
           cudaGraphInstantiate(&replay, graph) || cudaGraphLaunch(replay, stream) ||
           cudaDeviceSynchronize();
}

// The builder tries many kernels. The engine comes straight from it, and has no dynamic shape.
static int infer_convolutions()
{
    Draft draft;
    std::vector<float> weights(16 * 3 * 3 * 3, 0.5f);
    Weights kernel{DataType::kFLOAT, weights.data(), (int64_t)weights.size()};
    ITensor *image = draft.add_image(Dims4{2, 3, 34, 34});
    draft.add_classifier(
        draft.network->addConvolutionNd(*image, 16, Dims2{3, 3}, kernel, {})->getOutput(0));
    draft.config->setFlag(BuilderFlag::kFP16);
    draft.config->setMemoryPoolLimit(MemoryPoolType::kWORKSPACE, 1024);
    ICudaEngine *engine = draft.builder->buildEngineWithConfig(*draft.network, *draft.config);
    void *bindings[] = {allocate(2 * 3 * 34 * 34 * 4), allocate(2 * 16 * 16 * 16 * 4)};
    return !engine || !engine->createExecutionContext()->executeV2(bindings);
}

static int infer_implicit_batch()
{
    Draft draft(0);
    draft.add_classifier(draft.add_image(Dims3{3, 16, 16}));
    draft.builder->setMaxBatchSize(2);
    ICudaEngine *engine = draft.builder->buildEngineWithConfig(*draft.network, *draft.config);
    IExecutionContext *context = engine->createExecutionContext();
    void *bindings[] = {allocate(2 * 3 * 16 * 16 * 4), allocate(2 * 3 * 8 * 8 * 4)};
    return !context->execute(2, bindings) || !context->enqueue(1, bindings, nullptr, nullptr);
}

// One input is a shape on the host, and the output's size depends on the data.
static int infer_unusual_tensors()
{
    static struct : IOutputAllocator {
        void *reallocateOutput(const char *, void *, uint64_t size, uint64_t) noexcept override
        {
            return allocate(size);
        }
        void notifyShape(const char *, const Dims &shape) noexcept override
        {
            printf("%d found\n", shape.d[1]);
        }
    } allocator;
    Draft draft;
    IShuffleLayer *reshape = draft.network->addShuffle(*draft.add_image(Dims2{64, 64}));
    reshape->setInput(1, *draft.network->addInput("sides", DataType::kINT32, Dims{1, {2}}));
    draft.finish(draft.network->addNonZero(*reshape->getOutput(0)));
    int32_t sides[] = {16, 256};
    IOptimizationProfile *profile = draft.builder->createOptimizationProfile();
    for (auto bound :
         {OptProfileSelector::kMIN, OptProfileSelector::kOPT, OptProfileSelector::kMAX})
        profile->setShapeValues("sides", bound, sides, 2);
    draft.config->addOptimizationProfile(profile);
    ICudaEngine *engine = draft.builder->buildEngineWithConfig(*draft.network, *draft.config);
    IExecutionContext *context = engine->createExecutionContext();
    char *image = allocate(64 * 64 * 4);
    cudaMemset(image, 1, 64 * 64 * 4);
    context->setTensorAddress("image", image);
    context->setTensorAddress("sides", sides);
    context->setTensorAddress("scores", allocate(256));
    context->setOutputAllocator("scores", &allocator);
    return !run(context);
}

static int in_threads(IExecutionContext *first, IExecutionContext *second)
{
    void *bindings[] = {allocate(4 * IMAGE_BYTES), allocate(4 * SCORE_BYTES), nullptr, nullptr};
    auto serve = [&](IExecutionContext *context) {
        for (int i = 0; i < 200; i++)
            context->executeV2(bindings);
    };
    first->setBindingDimensions(0, Dims4{4, 3, SIDE, SIDE});
    second->setBindingDimensions(0, Dims4{4, 3, SIDE, SIDE});
    std::thread other(serve, first);
    serve(second);
    other.join();
    return 0;
}

static int context_for_each_thread()
{
    return in_threads(new_context(), new_context());
}

static int rejects_request()
{
    IExecutionContext *context = new_context();
    return bind(context, nullptr, nullptr, 9) || !bind(context) || !run(context);
}

static int rebuilds_cache()
{
    Draft draft;
    draft.add_classifier(draft.add_image(Dims4{4, 3, 16, 16}));
    return load("cut.engine") ||
           !draft.builder->buildSerializedNetwork(*draft.network, *draft.config);
}

static int unbound()
{
    IExecutionContext *context = new_context();
    context->setTensorAddress("image", allocate(4 * IMAGE_BYTES));
    context->setInputShape("image", Dims4{4, 3, SIDE, SIDE});
    return !run(context);
}

static int null_binding()
{
    IExecutionContext *context = new_context();
    void *bindings[4] = {allocate(4 * IMAGE_BYTES)};
    context->setBindingDimensions(0, Dims4{4, 3, SIDE, SIDE});
    return !context->executeV2(bindings);
}

static int wrong_name()
{
    IExecutionContext *context = new_context();
    context->setInputShape("image", Dims4{4, 3, SIDE, SIDE});
    context->setTensorAddress("images", allocate(4 * IMAGE_BYTES));
    context->setTensorAddress("scores", allocate(4 * SCORE_BYTES));
    return !run(context);
}

static int no_shape()
{
    IExecutionContext *context = new_context();
    context->setTensorAddress("image", allocate(4 * IMAGE_BYTES));
    context->setTensorAddress("scores", allocate(4 * SCORE_BYTES));
    return !run(context);
}

// Like many programs, it looks at no result.
static int large_batch()
{
    IExecutionContext *context = new_context();
    bind(context, nullptr, nullptr, 9);
    run(context);
    return 0;
}

static int channels_last()
{
    return !new_context()->setBindingDimensions(0, Dims4{4, SIDE, SIDE, 3});
}

static int error_recorder()
{
    return !load("gpu.engine", &recorder);
}

static int host_pointer()
{
    IExecutionContext *context = new_context();
    return !bind(context, aligned_alloc(256, 4 * IMAGE_BYTES)) || !run(context);
}

// It still lies within the pages that the driver has mapped, so nothing faults.
static int small_output()
{
    IExecutionContext *context = new_context();
    return !bind(context, nullptr, allocate(3 * SCORE_BYTES)) || !run(context);
}

static int small_input()
{
    IExecutionContext *context = new_context();
    void *scores = allocate(4 * SCORE_BYTES);
    void *bindings[4] = {allocate(IMAGE_BYTES), scores};
    context->setBindingDimensions(0, Dims4{4, 3, SIDE, SIDE});
    return !context->executeV2(bindings);
}

static int misaligned()
{
    IExecutionContext *context = new_context();
    return !bind(context, allocate(5 * IMAGE_BYTES) + 2) || !run(context);
}

static int freed()
{
    IExecutionContext *context = new_context();
    void *image = allocate(4 * IMAGE_BYTES);
    bind(context, image);
    cudaFree(image);
    return !run(context);
}

// By the third run, the engine's launches are a series.
static int freed_while_serving()
{
    IExecutionContext *context = new_context();
    void *image = allocate(4 * IMAGE_BYTES);
    if (!bind(context, image) || !run(context) || !run(context))
        return 2;
    cudaFree(image);
    return !run(context);
}

// It stays current.
static int other_context()
{
    IExecutionContext *context = new_context();
    CUcontext other = nullptr;
    DRIVER(cuCtxCreate)(&other, nullptr, 0, 0);
    return !bind(context) || !run(context);
}

static int buffer_of_other_context()
{
    IExecutionContext *context = new_context();
    CUcontext other = nullptr;
    DRIVER(cuCtxCreate)(&other, nullptr, 0, 0);
    void *image = allocate(4 * IMAGE_BYTES);
    DRIVER(cuCtxPopCurrent)(nullptr);
    return !bind(context, image) || !run(context);
}

static int two_threads()
{
    IExecutionContext *context = new_context();
    return in_threads(context, context);
}

static int engine_destroyed()
{
    ICudaEngine *engine = load();
    IExecutionContext *context = engine->createExecutionContext();
    bind(context);
    delete engine;
    return !run(context);
}

static int small_workspace()
{
    Draft draft;
    ILayer *best =
        draft.network->addTopK(*draft.add_image(Dims2{8, 1 << 20}), TopKOperation::kMAX, 1024, 2);
    best->setName("best");
    draft.finish(best);
    draft.config->setMemoryPoolLimit(MemoryPoolType::kWORKSPACE, 1024);
    return !draft.builder->buildSerializedNetwork(*draft.network, *draft.config);
}

static int unsupported_operation()
{
    Draft draft;
    std::string model = read_file("mish.onnx");
    return !nvonnxparser::createParser(*draft.network, logger)->parse(model.data(), model.size());
}

static int unsupported_type()
{
    Draft draft;
    Dims4 shape{4, 3, 16, 16};
    ITensor *counts = draft.network->addInput("counts", DataType::kINT32, shape);
    ILayer *offset =
        draft.network->addElementWise(*draft.add_image(shape), *counts, ElementWiseOperation::kSUM);
    offset->setName("offset");
    draft.finish(offset);
    return !draft.builder->buildSerializedNetwork(*draft.network, *draft.config);
}

static int no_profile()
{
    Draft draft;
    draft.add_classifier(draft.add_image(Dims4{-1, 3, 16, 16}));
    return !draft.builder->buildSerializedNetwork(*draft.network, *draft.config);
}

int main(int, char **words)
{
    operand = words[2];
    if (strchr(words[1], '.'))
        return !load(words[1]);
    return run_case({CASE(infer),
                     CASE(infer_with_bindings),
                     CASE(infer_in_graph),
                     CASE(infer_convolutions),
                     CASE(infer_implicit_batch),
                     CASE(infer_unusual_tensors),
                     CASE(context_for_each_thread),
                     CASE(rejects_request),
                     CASE(rebuilds_cache),
                     CASE(unbound),
                     CASE(null_binding),
                     CASE(wrong_name),
                     CASE(no_shape),
                     CASE(large_batch),
                     CASE(channels_last),
                     CASE(error_recorder),
                     CASE(host_pointer),
                     CASE(small_output),
                     CASE(small_input),
                     CASE(misaligned),
                     CASE(freed),
                     CASE(freed_while_serving),
                     CASE(other_context),
                     CASE(buffer_of_other_context),
                     CASE(two_threads),
                     CASE(engine_destroyed),
                     CASE(small_workspace),
                     CASE(unsupported_operation),
                     CASE(unsupported_type),
                     CASE(no_profile)},
                    words);
}
