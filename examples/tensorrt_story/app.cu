// The first story, with a real TensorRT. The image library leaves a launch error behind, and the
// engine reports it, because one of its plugins reads the same runtime's last error.
#include <NvInfer.h>
#include <cstdio>

#include "../story/story.h"
#include "brighten.h"

using namespace nvinfer1;

static struct : ILogger {
    void log(Severity severity, const char *message) noexcept override
    {
        if (severity <= Severity::kERROR)
            fprintf(stderr, "[TRT] [E] %s\n", message);
    }
} logger;

static ICudaEngine *build_engine()
{
    static Brighten plugin;
    IBuilder *builder = createInferBuilder(logger);
    if (!builder)
        return nullptr;
    INetworkDefinition *network = builder->createNetworkV2(1);
    ITensor *frame =
        network->addInput("frame", DataType::kFLOAT, Dims4{1, 1, FRAME_HEIGHT, FRAME_WIDTH});
    ILayer *layer = network->addPluginV2(&frame, 1, plugin);
    layer->setName("brighten");
    layer->getOutput(0)->setName("bright");
    network->markOutput(*layer->getOutput(0));
    IBuilderConfig *config = builder->createBuilderConfig();
    config->setTacticSources(0);
    return builder->buildEngineWithConfig(*network, *config);
}

int main()
{
    ICudaEngine *engine = build_engine();
    if (!engine)
        return 1;
    IExecutionContext *context = engine->createExecutionContext();
    float *frame = frame_create();
    context->setTensorAddress("frame", frame);
    context->setTensorAddress("bright", frame_create());
    filter_frame(frame);
    if (!context->enqueueV3(nullptr))
        return 1;
    puts("app: done");
    return 0;
}
