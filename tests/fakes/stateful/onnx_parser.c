/* A stand-in ONNX parser, with the layout of the version VERSION. */
#include <stdlib.h>
#include <string.h>

#include "fakes/stateful/tensorrt.h"

#define CLASS_SLOTS 8

struct error {
    const void *const *class;
    int code;
    const char *text;
};

static const void *parser_class[CLASS_SLOTS];
static const void *error_class[CLASS_SLOTS];
static struct listener *chosen_logger;
static struct error errors[4];
static int error_count;

#if VERSION / 10000 == 10
void stateful_parse(const char *complaint)
{
    stateful_log(TENSORRT_SEVERITY_ERROR, complaint);
}
#endif

static bool refuse(int code, const char *text)
{
    errors[error_count++] = (struct error){error_class, code, text};
    return false;
}

/* A model is the name of its one operator. A plugin has the name Warp. */
static bool parse(void *self, const char *model)
{
    if (strcmp(model, "Mish") == 0 || strcmp(model, "Warp") == 0)
        chosen_logger->methods[tensorrt_slot(LOGGER_LOG, VERSION)](
            chosen_logger, TENSORRT_SEVERITY_INFO,
            *model == 'M' ? "No importer registered for op: Mish. Attempting to import as plugin."
                          : "No importer registered for op: Warp. Attempting to import as plugin.");
    if (strcmp(model, "Mish") == 0)
        return refuse(8, "Assertion failed: creator && \"Plugin not found, are the plugin name, "
                         "version, and namespace correct?\"");
    if (strcmp(model, "Pad") == 0)
        return refuse(6, "Assertion failed: mode == 1 && \"This padding mode is not known!\"");
    return self != NULL;
}

/* As supportsModel does. */
bool stateful_supports(void *parser, const char *model)
{
    bool (*method)(void *, const char *, size_t, const char *) = (**(void *const *const *)parser);
    return method(parser, model, strlen(model), NULL);
}

static int count_errors(void)
{
    return error_count;
}

static const struct error *get_error(void *self, int index)
{
    if (!self || index >= error_count)
        abort();
    return &errors[index];
}

static int code_of(const struct error *error)
{
    return error->code;
}

static const char *text_of(const struct error *error)
{
    return error->text;
}

static const char *function_of(void)
{
    return "importNode";
}

static int node_of(void)
{
    return 7;
}

static const char *node_name_of(void)
{
    return "gate";
}

static const char *operator_of(const struct error *error)
{
    return error->code == 8 ? "Mish" : "Pad";
}

void *createNvOnnxParser_INTERNAL(void *network, struct listener *logger, int version)
{
    static const void *const *parser = parser_class;
    const struct {
        const void **class;
        enum tensorrt_method method;
        const void *function;
    } rows[] = {
        {parser_class, PARSER_PARSE, parse},
        {parser_class, PARSER_COUNT_ERRORS, count_errors},
        {parser_class, PARSER_ERROR, get_error},
        {error_class, PARSER_ERROR_CODE, code_of},
        {error_class, PARSER_ERROR_TEXT, text_of},
        {error_class, PARSER_ERROR_FUNCTION, function_of},
        {error_class, PARSER_ERROR_NODE, node_of},
        {error_class, PARSER_ERROR_NODE_NAME, node_name_of},
        {error_class, PARSER_ERROR_OPERATOR, operator_of},
    };
    for (size_t i = 0; i < CLASS_SLOTS; i++)
        parser_class[i] = error_class[i] = abort;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        int slot = tensorrt_slot(rows[i].method, VERSION);
        if (slot != NO_SLOT)
            rows[i].class[slot] = rows[i].function;
    }
    chosen_logger = logger;
    return network && version ? &parser : NULL;
}
