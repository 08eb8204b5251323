#include "watch/tensorrt_objects.h"

#define EXECUTION_CONTEXT_CAPACITY 2048

/* Apart from the entries, so that a search stays in a few cache lines. NULL for a free one. */
static const void *keys[EXECUTION_CONTEXT_CAPACITY];
static struct execution_context contexts[EXECUTION_CONTEXT_CAPACITY];
static size_t used_count;
static uint32_t last_number;

void tensorrt_objects_reset(void)
{
    used_count = 0;
}

struct execution_context *tensorrt_objects_find(const void *implementation)
{
    size_t count = __atomic_load_n(&used_count, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < count; i++) {
        if (__atomic_load_n(&keys[i], __ATOMIC_ACQUIRE) == implementation)
            return &contexts[i];
    }
    return NULL;
}

void tensorrt_objects_add_context(const struct execution_context *context)
{
    LOCKED;
    struct execution_context *entry =
        tensorrt_objects_find(context->implementation) ?: tensorrt_objects_find(NULL);
    size_t index = entry ? (size_t)(entry - contexts) : used_count;
    if (index == EXECUTION_CONTEXT_CAPACITY) {
        writer_note_full("TensorRT's execution contexts", false);
        return;
    }
    contexts[index] = *context;
    contexts[index].number = ++last_number;
    __atomic_store_n(&keys[index], context->implementation, __ATOMIC_RELEASE);
    if (!entry)
        __atomic_store_n(&used_count, index + 1, __ATOMIC_RELEASE);
}

void tensorrt_objects_end_context(const void *implementation)
{
    LOCKED;
    const struct execution_context *context = tensorrt_objects_find(implementation);
    if (context)
        __atomic_store_n(&keys[context - contexts], NULL, __ATOMIC_RELEASE);
}

void tensorrt_objects_end_engine(const void *implementation, struct moment gone)
{
    LOCKED;
    for (size_t i = 0; i < used_count; i++) {
        if (keys[i] && contexts[i].engine == implementation && !contexts[i].engine_gone.ticks)
            contexts[i].engine_gone = gone;
    }
}
