/* A stand-in TensorRT, of the version that TENSORRT names, or else 10.3. Its objects have that
 * version's layout, and a call of any other slot aborts.
 *
 * Every plan that starts with "good" is one engine. Its input "image" is float32 [-1,3,64,64], with
 * a batch of 1 to 4, and its output "scores" is float32 [-1,1000]. A run launches the kernels
 * "pool" and "softmax", in the layers "shrink" and "normalize". With ALLOCATOR set the output has
 * an allocator, and with SHAPE_TENSOR the input lies on the host. */
#pragma once

#include "common/tensorrt_abi.h"
#include "fakes/stateful/stateful.h"

#define IMAGE_BYTES ((size_t)3 * 64 * 64 * 4)
#define SCORE_BYTES ((size_t)1000 * 4)

/* A logger or an error recorder. */
struct listener {
    void (*const *methods)(struct listener *listener, int severity, const char *message);
};

int getInferLibVersion(void);

/* These fail for a program with the headers of 9. */
struct tensorrt_object *createInferRuntime_INTERNAL(struct listener *logger, int version);
struct tensorrt_object *createInferBuilder_INTERNAL(struct listener *logger, int version);

/* The builder's network is a list of messages that ends with NULL. It logs the last as an error and
 * fails, unless that is "", and the others as warnings. */

void stateful_log(int severity, const char *message);

void *createNvOnnxParser_INTERNAL(void *network, struct listener *logger, int version);

/* The parser parses the model for itself. */
bool stateful_supports(void *parser, const char *model);

/* Logs it as an error, from inside the ONNX parser. */
void stateful_parse(const char *complaint);
int stateful_run_layer(const char *layer, size_t workspace);

/* The function will be called inside each run, as a plugin's is. */
void stateful_set_plugin(void (*function)(void));

/* The function will be called after each layer's launch. */
void stateful_call_after_layers(void (*function)(void));

#define METHOD(object, method, result, ...) \
    ((result(*)(void *, ##__VA_ARGS__))( \
        *(void *const *const *)(object))[tensorrt_slot(method, getInferLibVersion())])
