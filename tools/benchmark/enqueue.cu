// A benchmark worker: for each line read, times a block of runs of a small TensorRT engine and
// prints the nanoseconds for one. `enqueue PLAN build` makes the plan, so that all workers have the
// same kernels.
#include <NvInfer.h>
#include <cstdio>
#include <fstream>
#include <vector>

#include "bursts.h"

using namespace nvinfer1;

const int CHANNELS = 8;
const int SIDE = 32;

static struct : ILogger {
    void log(Severity severity, const char *message) noexcept override
    {
        if (severity <= Severity::kERROR)
            fprintf(stderr, "%s\n", message);
    }
} logger;

// Three convolutions, each with its pooling, and a softmax.
static int build(const char *path)
{
    IBuilder *builder = createInferBuilder(logger);
    INetworkDefinition *network = builder->createNetworkV2(1);
    std::vector<float> weights(CHANNELS * CHANNELS * 3 * 3, 0.01f);
    Weights kernel{DataType::kFLOAT, weights.data(), (int64_t)weights.size()};
    ITensor *last = network->addInput("image", DataType::kFLOAT, Dims4{1, CHANNELS, SIDE, SIDE});
    for (int i = 0; i < 3; i++) {
        last = network->addConvolutionNd(*last, CHANNELS, Dims2{3, 3}, kernel, {})->getOutput(0);
        last = network->addPoolingNd(*last, PoolingType::kAVERAGE, Dims2{2, 2})->getOutput(0);
    }
    last = network->addSoftMax(*last)->getOutput(0);
    last->setName("scores");
    network->markOutput(*last);
    IBuilderConfig *config = builder->createBuilderConfig();
    config->setTacticSources(0);
    IHostMemory *plan = builder->buildSerializedNetwork(*network, *config);
    return !plan ||
           !std::ofstream(path, std::ios::binary).write((char *)plan->data(), plan->size());
}

int main(int count, char **words)
{
    if (count > 2)
        return build(words[1]);
    std::ifstream file(words[1], std::ios::binary);
    std::string plan{std::istreambuf_iterator<char>(file), {}};
    ICudaEngine *engine =
        createInferRuntime(logger)->deserializeCudaEngine(plan.data(), plan.size());
    if (!engine)
        return 1;
    IExecutionContext *context = engine->createExecutionContext();
    cudaStream_t stream;
    float *image, *scores;
    cudaStreamCreate(&stream);
    cudaMalloc(&image, CHANNELS * SIDE * SIDE * sizeof(float));
    cudaMalloc(&scores, CHANNELS * SIDE * SIDE * sizeof(float));

    const int runs = 40;
    auto burst = [&] {
        for (int i = 0; i < runs; i++) {
            if (!context->setTensorAddress("image", image) ||
                !context->setTensorAddress("scores", scores) || !context->enqueueV3(stream))
                return false;
        }
        return true;
    };
    return time_bursts(runs, burst, [&] { return cudaStreamSynchronize(stream) == cudaSuccess; });
}
