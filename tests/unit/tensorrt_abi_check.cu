// Holds src/common/tensorrt_abi.h against TensorRT's own headers, of any version from 8.5 on. The
// build runs it, and fails on a difference. It needs no GPU and no library.
#include <NvInfer.h>
#if __has_include(<NvOnnxParser.h>)
#include <NvOnnxParser.h>
#endif
#include <cstdio>
#include <cstring>

#include "../../src/common/tensorrt_abi.h"

using namespace nvinfer1;
using namespace nvinfer1::apiv;

#define IS_FROM(major, minor) (NV_TENSORRT_MAJOR * 100 + NV_TENSORRT_MINOR >= (major)*100 + (minor))

#define SAME(ours, theirs) static_assert((long)(ours) == (long)(theirs), #ours " is not " #theirs)

SAME(TENSORRT_SEVERITY_ERROR, ILogger::Severity::kERROR);
SAME(TENSORRT_SEVERITY_WARNING, ILogger::Severity::kWARNING);
SAME(TENSORRT_SEVERITY_INFO, ILogger::Severity::kINFO);
SAME(TENSORRT_MODE_INPUT, TensorIOMode::kINPUT);
SAME(TENSORRT_LOCATION_HOST, TensorLocation::kHOST);
SAME(TENSORRT_PROFILE_MINIMUM, OptProfileSelector::kMIN);
SAME(TENSORRT_PROFILE_MAXIMUM, OptProfileSelector::kMAX);
SAME(TENSORRT_MAX_RANK, Dims::MAX_DIMS);
SAME(IS_FROM(10, 0) ? sizeof(tensorrt_shape) : sizeof(tensorrt_narrow_shape), sizeof(Dims));

#define BITS_OF(name, bits) bits,
constexpr int type_bits[] = {TENSORRT_TYPES(BITS_OF)};
#define BITS(type, bits) SAME(type_bits[(int)DataType::type], bits)
BITS(kFLOAT, 32);
BITS(kHALF, 16);
BITS(kINT8, 8);
BITS(kINT32, 32);
BITS(kBOOL, 8);
BITS(kUINT8, 8);
#if IS_FROM(10, 0)
BITS(kFP8, 8);
BITS(kBF16, 16);
BITS(kINT64, 64);
BITS(kINT4, 4);
#endif
#if IS_FROM(10, 12)
BITS(kFP4, 4);
BITS(kE8M0, 8);
#endif

#define COUNT_ONE(...) +1
static bool is_checked[TENSORRT_METHODS(COUNT_ONE)];
static int differences;

static void expect(tensorrt_method method, const char *name, long slot)
{
    is_checked[method] = true;
    if (tensorrt_slot(method, NV_TENSORRT_VERSION) != slot)
        differences += printf("%s is in slot %ld\n", name, slot) > 0;
}

// A pointer to a virtual method holds its offset in the class, on x86-64 with the lowest bit set.
template <typename Method> static long slot_of(Method method)
{
    long offset = 0;
    memcpy(&offset, &method, sizeof offset);
    return offset / (long)sizeof(void *);
}

// Each is held to the arguments that the preload passes on, too.
template <typename... Arguments> struct Taking {
    template <typename Class, typename Result>
    static long slot(Result (Class::*method)(Arguments...) noexcept)
    {
        return slot_of(method);
    }
    template <typename Class, typename Result>
    static long slot(Result (Class::*method)(Arguments...) const noexcept)
    {
        return slot_of(method);
    }
};

#define CHECK(method, theirs, ...) expect(method, #method, Taking<__VA_ARGS__>::slot(&theirs))

// No pointer can be taken to a destructor, so a class is made up whose slots tell which was called.
template <typename Public> static void check_public_object()
{
    struct Opened : Public {
        using Public::mImpl;
    };
    static long called;
    static void (*const methods[])() = {[] { called = 0; }, [] { called = 1; }, [] { called = 2; }};
    tensorrt_object object = {methods, &called};
    Public *volatile pointer = (Public *)&object;
    if ((void *)(pointer->*&Opened::mImpl) != object.implementation)
        differences += puts("the implementation is elsewhere") >= 0;
    delete pointer;
    expect(PUBLIC_DELETE, "PUBLIC_DELETE", called);
}

using Name = const char *;
using Bindings = void *const *;

static void check_every_version()
{
    check_public_object<IRuntime>();
    check_public_object<IBuilder>();
    check_public_object<IRefitter>();
    check_public_object<ICudaEngine>();
    check_public_object<IExecutionContext>();
    CHECK(LOGGER_LOG, ILogger::log, ILogger::Severity, Name);
    CHECK(RECORDER_REPORT_ERROR, IErrorRecorder::reportError, ErrorCode, Name);
    CHECK(REFITTER_SET_RECORDER, VRefitter::setErrorRecorder, IErrorRecorder *);
    CHECK(BUILDER_SET_RECORDER, VBuilder::setErrorRecorder, IErrorRecorder *);
    CHECK(BUILDER_BUILD_PLAN, VBuilder::buildSerializedNetwork, INetworkDefinition &,
          IBuilderConfig &);
    CHECK(RUNTIME_SET_RECORDER, VRuntime::setErrorRecorder, IErrorRecorder *);
    CHECK(ENGINE_SET_RECORDER, VCudaEngine::setErrorRecorder, IErrorRecorder *);
    CHECK(ENGINE_COUNT_TENSORS, VCudaEngine::getNbIOTensors);
    CHECK(ENGINE_TENSOR_NAME, VCudaEngine::getIOTensorName, int);
    CHECK(ENGINE_TENSOR_SHAPE, VCudaEngine::getTensorShape, Name);
    CHECK(ENGINE_TENSOR_TYPE, VCudaEngine::getTensorDataType, Name);
    CHECK(ENGINE_TENSOR_LOCATION, VCudaEngine::getTensorLocation, Name);
    CHECK(ENGINE_TENSOR_MODE, VCudaEngine::getTensorIOMode, Name);
    CHECK(ENGINE_PROFILE_SHAPE, VCudaEngine::getProfileShape, Name, int, OptProfileSelector);
    CHECK(CONTEXT_SET_RECORDER, VExecutionContext::setErrorRecorder, IErrorRecorder *);
    CHECK(CONTEXT_EXECUTE_V2, VExecutionContext::executeV2, Bindings);
    CHECK(CONTEXT_ENQUEUE_V3, VExecutionContext::enqueueV3, cudaStream_t);
    CHECK(CONTEXT_SET_SHAPE, VExecutionContext::setInputShape, Name, const Dims &);
    CHECK(CONTEXT_SET_ADDRESS, VExecutionContext::setTensorAddress, Name, void *);
    CHECK(CONTEXT_SET_INPUT_ADDRESS, VExecutionContext::setInputTensorAddress, Name, const void *);
    CHECK(CONTEXT_PROFILE, VExecutionContext::getOptimizationProfile);
    CHECK(CONTEXT_TENSOR_SHAPE, VExecutionContext::getTensorShape, Name);
    CHECK(CONTEXT_TENSOR_ADDRESS, VExecutionContext::getTensorAddress, Name);
    CHECK(CONTEXT_OUTPUT_ALLOCATOR, VExecutionContext::getOutputAllocator, Name);
}

static void check_this_version()
{
#if IS_FROM(10, 0)
    CHECK(RUNTIME_LOAD, VRuntime::deserializeCudaEngine, const void *, size_t);
    CHECK(ENGINE_CREATE_CONTEXT, VCudaEngine::createExecutionContext,
          ExecutionContextAllocationStrategy);
    CHECK(CONTEXT_SET_OUTPUT_ADDRESS, VExecutionContext::setOutputTensorAddress, Name, void *);
#else
    CHECK(RUNTIME_LOAD, VRuntime::deserializeCudaEngine, const void *, size_t, IPluginFactory *);
    CHECK(ENGINE_CREATE_CONTEXT, VCudaEngine::createExecutionContext);
    CHECK(ENGINE_HAS_IMPLICIT_BATCH, VCudaEngine::hasImplicitBatchDimension);
    CHECK(ENGINE_COUNT_BINDINGS, VCudaEngine::getNbBindings);
    CHECK(ENGINE_BINDING_SHAPE, VCudaEngine::getBindingDimensions, int);
    CHECK(CONTEXT_BINDING_SHAPE, VExecutionContext::getBindingDimensions, int);
    CHECK(CONTEXT_EXECUTE, VExecutionContext::execute, int, Bindings);
    CHECK(CONTEXT_ENQUEUE, VExecutionContext::enqueue, int, Bindings, cudaStream_t, cudaEvent_t *);
    CHECK(CONTEXT_ENQUEUE_V2, VExecutionContext::enqueueV2, Bindings, cudaStream_t, cudaEvent_t *);
    CHECK(CONTEXT_SET_BINDING_SHAPE, VExecutionContext::setBindingDimensions, int, Dims);
#endif
#if !IS_FROM(11, 0)
    CHECK(ENGINE_CREATE_BARE_CONTEXT, VCudaEngine::createExecutionContextWithoutDeviceMemory);
#endif
#if NV_TENSORRT_MAJOR == 10
    CHECK(RUNTIME_LOAD_STREAM, VRuntime::deserializeCudaEngine, IStreamReader &);
#endif
#if !IS_FROM(10, 0) || IS_FROM(10, 6)
    CHECK(BUILDER_BUILD_ENGINE, VBuilder::buildEngineWithConfig, INetworkDefinition &,
          IBuilderConfig &);
#endif
#if IS_FROM(10, 7)
    CHECK(RUNTIME_LOAD_STREAM_V2, VRuntime::deserializeCudaEngineV2, IStreamReaderV2 &);
#endif
#if IS_FROM(10, 11)
    CHECK(ENGINE_CREATE_CONFIGURED_CONTEXT, VCudaEngine::createExecutionContextWithRuntimeConfig,
          IRuntimeConfig *);
#endif
#if IS_FROM(10, 13)
    CHECK(BUILDER_BUILD_TO_STREAM, VBuilder::buildSerializedNetworkToStream, INetworkDefinition &,
          IBuilderConfig &, IStreamWriter &);
#endif
}

// Older releases of the headers' repository lack the parser's.
static void check_parser()
{
#ifdef NV_ONNX_PARSER_VERSION
    using nvonnxparser::IParser;
    using nvonnxparser::IParserError;
    expect(PARSER_PARSE, "parse",
           slot_of<bool (IParser::*)(const void *, size_t, Name)>(&IParser::parse));
    expect(PARSER_COUNT_ERRORS, "getNbErrors", slot_of(&IParser::getNbErrors));
    expect(PARSER_ERROR, "getError", slot_of(&IParser::getError));
    expect(PARSER_ERROR_CODE, "code", slot_of(&IParserError::code));
    expect(PARSER_ERROR_TEXT, "desc", slot_of(&IParserError::desc));
    expect(PARSER_ERROR_FUNCTION, "func", slot_of(&IParserError::func));
    expect(PARSER_ERROR_NODE, "node", slot_of(&IParserError::node));
#if IS_FROM(10, 0)
    expect(PARSER_ERROR_NODE_NAME, "nodeName", slot_of(&IParserError::nodeName));
    expect(PARSER_ERROR_OPERATOR, "nodeOperator", slot_of(&IParserError::nodeOperator));
    int code = 0;
#define CHECK_CODE(name) differences += (int)nvonnxparser::ErrorCode::k##name != code++;
    PARSER_ERROR_CODES(CHECK_CODE)
#endif
#else
    for (int method = PARSER_PARSE; method <= PARSER_ERROR_OPERATOR; method++)
        is_checked[method] = true;
#endif
}

int main()
{
    check_parser();
    check_every_version();
    check_this_version();
#define EXPECT_NO_OTHER(method, ...) \
    if (!is_checked[method]) \
        expect(method, #method, NO_SLOT);
    TENSORRT_METHODS(EXPECT_NO_OTHER)
    return differences != 0;
}
