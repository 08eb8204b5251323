#include "watch/onnx_parser.h"

#include "common/array.h"
#include "common/tensorrt_abi.h"
#include "process/object_table.h"
#include "process/objects.h"
#include "process/virtual_methods.h"
#include "watch/tensorrt_log.h"
#include "watch/tensorrt_objects.h"
#include "watch/tensorrt_records.h"

#define MAX_ERRORS 16

static const char *ask_text(const void *error, enum tensorrt_method method, int version)
{
    bool has_method = tensorrt_slot(method, version) != NO_SLOT;
    return (has_method ? TENSORRT_METHOD(error, method, version, const char *)(error) : NULL) ?: "";
}

static const char *name_of_code(int code)
{
#define NAME_OF(name) #name,
    static const char names[][28] = {PARSER_ERROR_CODES(NAME_OF)};
    return (size_t)code < LENGTH(names) ? names[code] : "ERROR";
}

/* In the form in which Python's bindings print it, so that the same signatures apply. */
static void record_error(struct thread *thread, const void *error, int version)
{
    int node = TENSORRT_METHOD(error, PARSER_ERROR_NODE, version, int)(error);
    const char *code = name_of_code(TENSORRT_METHOD(error, PARSER_ERROR_CODE, version, int)(error));
    const char *function = ask_text(error, PARSER_ERROR_FUNCTION, version);
    const char *text = ask_text(error, PARSER_ERROR_TEXT, version);
    const char *name = ask_text(error, PARSER_ERROR_NODE_NAME, version);
    const char *operation = ask_text(error, PARSER_ERROR_OPERATOR, version);
    if (!*operation && strstr(text, "Plugin not found"))
        operation = tensorrt_log_unknown_operator();

    struct record_builder record;
    tensorrt_log_begin_error(&record, thread);
    if (*operation)
        fields_add_at_most(&record, FIELD_text, MAX_MESSAGE_BYTES,
                           "In node %d with name: %s and operator: %s (%s): %s: %s", node, name,
                           operation, function, code, text);
    else
        fields_add_at_most(&record, FIELD_text, MAX_MESSAGE_BYTES, "In node %d (%s): %s: %s", node,
                           function, code, text);
    tensorrt_record_end(&record);
}

/* parseFromFile logs the errors itself, and supportsModel expects some. */
static bool is_parsers_own_call(const void *caller, const struct replaced_method *method)
{
    LOCKED;
    return objects_find((uintptr_t)caller) == objects_find((uintptr_t)method->class);
}

static int count_errors(const void *parser, int version)
{
    return TENSORRT_METHOD(parser, PARSER_COUNT_ERRORS, version, int)(parser);
}

static bool parse(void *self, const void *model, size_t size, const char *path)
{
    const struct replaced_method *method = virtual_methods_find(self, parse);
    int version = method->version;
    int first = count_errors(self, version);
    bool is_parsed = ((__typeof__(&parse))method->real)(self, model, size, path);
    KEEP_ERRNO;
    struct thread *thread = is_parsed ? NULL : tensorrt_enter(STACK_POSITION);
    if (!thread)
        return is_parsed;
    int end =
        is_parsers_own_call(__builtin_return_address(0), method) ? 0 : count_errors(self, version);
    for (int i = first; i < end && i < first + MAX_ERRORS; i++) {
        const void *error =
            TENSORRT_METHOD(self, PARSER_ERROR, version, const void *, int)(self, i);
        if (error)
            record_error(thread, error, version);
    }
    guard_leave();
    return false;
}

/* The parser's own version number has never changed, so its file's name must tell. */
static int version_of(const struct call *call)
{
    LOCKED;
    const struct object *library = objects_find_id(call->provider);
    unsigned major = library ? library->name.major : 0;
    return (int)major * (major < 10 ? 1000 : 10000);
}

static void observe_creation(UNUSED struct thread *thread, const struct call *call)
{
    const void *parser = (const void *)call_result_address(call);
    int version = version_of(call);
    if (!parser || !version)
        return;
    tensorrt_log_listen_to_logger((const void *)call_argument(call, 1), version);
    tensorrt_log_listen_to(parser, PARSER_PARSE, parse, version);
}

const struct observer parser_observers[] = {
    {"createNvOnnxParser_INTERNAL", observe_creation, AFTER_ANY},
    {0},
};
