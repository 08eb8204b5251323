#include "process/arguments.h"

#include "base/safe_memory.h"
#include "common/abi.h"

#define MAX_LAUNCH_ATTRIBUTES 64

enum {
    CONFIG_SHARED = 6,
    CONFIG_STREAM,
    CONFIG_CLUSTER,
    CONFIG_COOPERATIVE = 11,
    CONFIG_VALUES
};

_Static_assert(MAX_SOURCES + CONFIG_VALUES <= MAX_VALUES, "a call has at most one configuration");

static bool read_input(const struct call *call, void *target, const void *source, size_t size)
{
    if (UNLIKELY(call->has_failed))
        return safe_read(target, source, size);
    if (source)
        memcpy(target, source, size);
    return source != NULL;
}

static void capture_config(const struct call *call, unsigned index, uint64_t *values)
{
    memset(values, 0, CONFIG_VALUES * sizeof *values);
    struct launch_config config;
    if (!read_input(call, &config, (const void *)call_argument(call, index), sizeof config))
        return;
    for (size_t axis = 0; axis < 3; axis++) {
        values[axis] = config.grid[axis];
        values[3 + axis] = config.block[axis];
    }
    bool is_narrow = call->function->sources[index].kind == SOURCE_DRIVER_CONFIG;
    values[CONFIG_SHARED] = is_narrow ? (uint32_t)config.shared : config.shared;
    values[CONFIG_STREAM] = config.stream;

    struct launch_attribute attribute;
    for (uint32_t i = 0; i < config.attribute_count && i < MAX_LAUNCH_ATTRIBUTES; i++) {
        if (!config.attributes ||
            !read_input(call, &attribute, &config.attributes[i], sizeof attribute))
            break;
        for (size_t axis = 0; axis < 3 && attribute.id == LAUNCH_ATTRIBUTE_CLUSTER; axis++)
            values[CONFIG_CLUSTER + axis] = attribute.value[axis];
        if (attribute.id == LAUNCH_ATTRIBUTE_COOPERATIVE)
            values[CONFIG_COOPERATIVE] = attribute.value[0];
    }
}

uint64_t arguments_output(const struct call *call, unsigned index)
{
    const void *output = (const void *)call_argument(call, index);
    uint64_t wide = 0;
    uint32_t narrow = 0;
    if (output && call->function->sources[index].output_size == sizeof wide)
        memcpy(&wide, output, sizeof wide);
    else if (output)
        memcpy(&narrow, output, sizeof narrow);
    return wide | narrow;
}

/* Each string's value arrives as its address and leaves as its length. Returns their sum. */
static size_t capture_strings(const struct call *call, uint64_t *values, uint64_t string_mask,
                              char *bytes)
{
    size_t used = 0;
    for (; string_mask; string_mask &= string_mask - 1) {
        uint64_t *value = &values[__builtin_ctzll(string_mask)];
        const char *text = (const char *)*value;
        if (call->has_failed || !text) {
            *value = safe_read_string(bytes + used, text, MAX_STRING_BYTES - used);
        } else {
            *value = strnlen(text, MAX_STRING_BYTES - used);
            memcpy(bytes + used, text, *value);
        }
        bool is_cut = used + *value == MAX_STRING_BYTES && *value > strlen(CUT_MARK);
        if (is_cut)
            memset(bytes + MAX_STRING_BYTES - strlen(CUT_MARK), '.', strlen(CUT_MARK));
        secrets_overwrite(bytes + used, *value);
        used += *value;
    }
    memset(bytes + used, 0, CUDATRACE_PADDED(used) - used);
    return CUDATRACE_PADDED(used);
}

HOT size_t arguments_capture_any(const struct call *call, struct cudatrace_call *record)
{
    const struct function *function = call->function;
    uint64_t *values = (uint64_t *)(record + 1);
    uint64_t string_mask = 0;
    size_t count = 0;
    for (unsigned i = 0; call->arguments && i < function->source_count; i++) {
        enum source_kind kind = function->sources[i].kind;
        if (LIKELY(kind == SOURCE_PLAIN)) {
            values[count++] = call_argument(call, i);
        } else if (kind == SOURCE_OUTPUT) {
            values[count++] = call->has_failed ? 0 : arguments_output(call, i);
        } else if (kind == SOURCE_STRING) {
            string_mask |= (uint64_t)1 << count;
            values[count++] = call_argument(call, i);
        } else {
            capture_config(call, i, values + count);
            count += CONFIG_VALUES;
        }
    }
    record->value_count = (uint16_t)count;
    size_t size = sizeof *record + count * sizeof *values;
    if (string_mask)
        size += capture_strings(call, values, string_mask, (char *)(values + count));
    return size;
}
