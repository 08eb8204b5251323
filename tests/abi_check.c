/* Holds src/cuda/abi.h against NVIDIA's own headers. A difference fails the build. */
#include <cuda.h>
#include <cupti_callbacks.h>
#include <driver_types.h>
#include <stddef.h>

#include "cuda/abi.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours " is not " #theirs)
#define SAME_PLACE(our_type, our_member, type, member) \
    SAME(offsetof(our_type, our_member), offsetof(type, member))

SAME(STATUS_INVALID_VALUE, cudaErrorInvalidValue);
SAME(STATUS_OUT_OF_MEMORY, cudaErrorMemoryAllocation);
SAME(STATUS_NOT_INITIALIZED, CUDA_ERROR_NOT_INITIALIZED);
SAME(STATUS_UNLOADING, cudaErrorCudartUnloading);
SAME(STATUS_INVALID_CONFIGURATION, cudaErrorInvalidConfiguration);
SAME(STATUS_STUB_LIBRARY, CUDA_ERROR_STUB_LIBRARY);
SAME(STATUS_INSUFFICIENT_DRIVER, cudaErrorInsufficientDriver);
SAME(STATUS_NO_DEVICE, CUDA_ERROR_NO_DEVICE);
SAME(STATUS_INVALID_DEVICE, CUDA_ERROR_INVALID_DEVICE);
SAME(STATUS_INVALID_CONTEXT, CUDA_ERROR_INVALID_CONTEXT);
SAME(STATUS_NOT_READY, CUDA_ERROR_NOT_READY);
SAME(STATUS_OUT_OF_RESOURCES, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
SAME(STATUS_CONTEXT_DESTROYED, CUDA_ERROR_CONTEXT_IS_DESTROYED);
SAME(STATUS_COOPERATIVE_TOO_LARGE, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
SAME(STATUS_DRIVER_MISMATCH, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
SAME(STATUS_COMPAT_UNSUPPORTED, CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE);
SAME(STATUS_CAPTURE_UNSUPPORTED, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
SAME(STATUS_CAPTURE_INVALIDATED, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
SAME(STATUS_CAPTURE_WRONG_THREAD, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
SAME(CUPTI_DOMAIN_RUNTIME, CUPTI_CB_DOMAIN_RUNTIME_API);
SAME(CUPTI_SITE_ENTER, CUPTI_API_ENTER);
SAME(KERNEL_ATTRIBUTE_MAX_DYNAMIC_SHARED, cudaFuncAttributeMaxDynamicSharedMemorySize);

SAME_PLACE(struct cupti_callback_data, site, CUpti_CallbackData, callbackSite);
SAME_PLACE(struct cupti_callback_data, arguments, CUpti_CallbackData, functionParams);
SAME_PLACE(struct cupti_callback_data, result, CUpti_CallbackData, functionReturnValue);
SAME_PLACE(struct cupti_callback_data, kernel_name, CUpti_CallbackData, symbolName);
SAME_PLACE(struct cupti_callback_data, scratch, CUpti_CallbackData, correlationData);

#if CUDA_VERSION >= 12000
SAME(STATUS_INVALID_CLUSTER_SIZE, CUDA_ERROR_INVALID_CLUSTER_SIZE);
SAME(CUPTI_ONE_SUBSCRIBER_ONLY, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME(LOOKUP_PER_THREAD_STREAM, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
SAME(LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
SAME(LAUNCH_ATTRIBUTE_COOPERATIVE, cudaLaunchAttributeCooperative);
SAME(LAUNCH_ATTRIBUTE_CLUSTER, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
SAME(LAUNCH_ATTRIBUTE_CLUSTER, cudaLaunchAttributeClusterDimension);

#define SAME_DEVICE_ATTRIBUTE(key, name, number) SAME(number, CU_DEVICE_ATTRIBUTE_##name);
#define SAME_KERNEL_ATTRIBUTE(key, name, number) SAME(number, CU_FUNC_ATTRIBUTE_##name);
DEVICE_ATTRIBUTES(SAME_DEVICE_ATTRIBUTE)
KERNEL_ATTRIBUTES(SAME_KERNEL_ATTRIBUTE)

SAME(sizeof(struct launch_attribute), sizeof(CUlaunchAttribute));
SAME(sizeof(struct launch_attribute), sizeof(cudaLaunchAttribute));
SAME_PLACE(struct launch_attribute, value, CUlaunchAttribute, value);
SAME(sizeof(struct launch_config), sizeof(CUlaunchConfig));
SAME(sizeof(struct launch_config), sizeof(cudaLaunchConfig_t));
SAME_PLACE(struct launch_config, shared, CUlaunchConfig, sharedMemBytes);
SAME_PLACE(struct launch_config, shared, cudaLaunchConfig_t, dynamicSmemBytes);
SAME_PLACE(struct launch_config, attribute_count, CUlaunchConfig, numAttrs);
SAME_PLACE(struct launch_config, attribute_count, cudaLaunchConfig_t, numAttrs);
#endif

#if CUDA_VERSION >= 12090
SAME(LOG_LEVEL_ERROR, CU_LOG_LEVEL_ERROR);
#endif
