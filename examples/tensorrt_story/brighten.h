// A plugin with nothing wrong in it. Like most, it checks its launch with cudaGetLastError.
#pragma once

#include <NvInfer.h>
#include <cstdio>

#include "../story/story.h"

__global__ void brighten(const float *frame, float *bright)
{
    unsigned pixel = blockIdx.x * FRAME_WIDTH + threadIdx.x;
    bright[pixel] = frame[pixel] * 1.25f;
}

struct Brighten : nvinfer1::IPluginV2Ext {
    using Dims = nvinfer1::Dims;
    using DataType = nvinfer1::DataType;
    using Format = nvinfer1::PluginFormat;

    int enqueue(int, const void *const *inputs, void *const *outputs, void *,
                cudaStream_t stream) noexcept override
    {
        brighten<<<FRAME_HEIGHT, FRAME_WIDTH, 0, stream>>>((const float *)inputs[0],
                                                           (float *)outputs[0]);
        cudaError_t error = cudaGetLastError();
        if (error != cudaSuccess)
            fprintf(stderr, "Brighten: %s\n", cudaGetErrorString(error));
        return error;
    }

    // TensorRT demands the rest of every plugin.
    // clang-format off
    const char *getPluginType() const noexcept override { return "Brighten"; }
    const char *getPluginVersion() const noexcept override { return "1"; }
    const char *getPluginNamespace() const noexcept override { return ""; }
    void setPluginNamespace(const char *) noexcept override {}
    int getNbOutputs() const noexcept override { return 1; }
    Dims getOutputDimensions(int, const Dims *inputs, int) noexcept override { return inputs[0]; }
    DataType getOutputDataType(int, const DataType *types, int) const noexcept override { return types[0]; }
    bool supportsFormat(DataType type, Format format) const noexcept override
    {
        return type == DataType::kFLOAT && format == Format::kLINEAR;
    }
    void configurePlugin(const Dims *, int, const Dims *, int, const DataType *, const DataType *,
                         const bool *, const bool *, Format, int) noexcept override {}
    bool isOutputBroadcastAcrossBatch(int, const bool *, int) const noexcept override { return false; }
    bool canBroadcastInputAcrossBatch(int) const noexcept override { return false; }
    int initialize() noexcept override { return 0; }
    void terminate() noexcept override {}
    size_t getWorkspaceSize(int) const noexcept override { return 0; }
    size_t getSerializationSize() const noexcept override { return 0; }
    void serialize(void *) const noexcept override {}
    IPluginV2Ext *clone() const noexcept override { return new Brighten; }
    void destroy() noexcept override { delete this; }
    // clang-format on
};
