/* A cuDNN that looks at no argument. It refuses the function that CUDNN_REFUSES names; a descriptor
 * is finalized only if its type is not CUDNN_REFUSES_TYPE. */
#include <stdlib.h>
#include <string.h>

#include "fakes/stateful/stateful.h"

#define BAD_PARAM 2000

static int answer(const char *function)
{
    return strcmp(getenv("CUDNN_REFUSES") ?: "", function) == 0 ? BAD_PARAM : 0;
}

#define PLAIN(name) \
    int name(void) \
    { \
        return answer(__func__); \
    }

#define CREATOR(name) \
    int name(void **created) \
    { \
        *created = malloc(1); \
        return 0; \
    }

CREATOR(cudnnCreate)
CREATOR(cudnnCreateTensorDescriptor)
CREATOR(cudnnCreateFilterDescriptor)
CREATOR(cudnnCreateConvolutionDescriptor)
PLAIN(cudnnSetTensor4dDescriptor)
PLAIN(cudnnSetTensorNdDescriptor)
PLAIN(cudnnSetTensorNdDescriptorEx)
PLAIN(cudnnSetFilter4dDescriptor)
PLAIN(cudnnSetConvolution2dDescriptor)
PLAIN(cudnnSetConvolutionGroupCount)
PLAIN(cudnnConvolutionForward)
PLAIN(cudnnBackendSetAttribute)
PLAIN(cudnnBackendExecute)

int cudnnBackendCreateDescriptor(int type, int **created)
{
    *created = malloc(sizeof **created);
    **created = type;
    return 0;
}

int cudnnBackendDestroyDescriptor(int *descriptor)
{
    free(descriptor);
    return 0;
}

int cudnnBackendFinalize(const int *descriptor)
{
    return *descriptor == strtol(getenv("CUDNN_REFUSES_TYPE") ?: "-1", NULL, 10) ? BAD_PARAM : 0;
}

int cudnnBackendGetAttribute(void *descriptor, int attribute, int type, int64_t capacity,
                             int64_t *count)
{
    (void)descriptor, (void)attribute, (void)type;
    *count = capacity;
    return 0;
}
