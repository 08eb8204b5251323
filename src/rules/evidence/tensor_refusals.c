#include "rules/evidence/tensor_refusals.h"

#include <inttypes.h>

#include "common/tensorrt_abi.h"
#include "rules/evidence/tensor_buffers.h"
#include "rules/evidence/tensor_text.h"
#include "support/text.h"

#define MAX_NAMES_LISTED 8

/* The one that a setter was about, or NULL. */
static const struct field_list *subject_of(const struct method_call *call)
{
    enum field key = field_bytes(call->record, FIELD_name) ? FIELD_name : FIELD_number;
    FOR_EACH(const struct field_list *, tensor, call->tensors) {
        if (g_strcmp0(field_bytes(tensor, key), field_bytes(call->record, key)) == 0)
            return tensor;
    }
    return NULL;
}

bool refusal_is_of_unknown_name(const struct method_call *call)
{
    return field_text(call->record, FIELD_name, NULL) && call->tensors->len && !subject_of(call);
}

static struct finding *for_unknown_name(const struct process *process,
                                        const struct method_call *call)
{
    if (!refusal_is_of_unknown_name(call))
        return NULL;
    const char *name = field_text(call->record, FIELD_name, "");
    g_autofree char *title =
        g_strdup_printf("the engine has no input or output named \"%s\"", name);
    struct finding *finding =
        tensor_finding_create(&rule_tensorrt_tensor_name, process, call, NULL, title);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < call->tensors->len && i < MAX_NAMES_LISTED; i++) {
        g_autofree char *noun = tensor_noun(call->tensors->pdata[i]);
        text_append_item(names, ", ", "%s", noun);
    }
    if (field_number(call->record, FIELD_count, 0) > MAX_NAMES_LISTED)
        g_string_append(names, ", and more");
    finding_add_evidence(finding, "tensors", "%s", names->str);
    finding_add_text(finding, "detail", name);
    finding_add_fix(finding, "use the engine's own names, which %s gives",
                    method_call_spelling(call, "getIOTensorName(i)", "engine.get_tensor_name(i)"));
    return finding;
}

/* -1 if every fixed one is right. */
static int first_wrong_dimension(const struct shape *given, const struct shape *declared)
{
    for (int i = 0; i < given->rank; i++) {
        if (declared->extents[i] >= 0 && given->extents[i] != declared->extents[i])
            return i;
    }
    return -1;
}

/* As an image is whose channels come last, where the engine wants them first; or the reverse. */
static bool has_channels_at_other_end(const struct shape *given, const struct shape *declared)
{
    int last = given->rank - 1;
    return given->rank == declared->rank && given->rank >= 3 &&
           given->extents[1] != given->extents[last] &&
           ((declared->extents[1] == given->extents[last] && declared->extents[1] <= 4) ||
            (declared->extents[last] == given->extents[1] && declared->extents[last] <= 4));
}

static struct finding *for_fixed_shape(const struct process *process,
                                       const struct method_call *call,
                                       const struct field_list *tensor, const struct shape *given)
{
    struct shape declared = shape_of(tensor, FIELD_declared);
    int wrong = given->rank == declared.rank ? first_wrong_dimension(given, &declared) : 0;
    if (wrong < 0 || declared.rank < 0)
        return NULL;
    g_autofree char *noun = tensor_noun(tensor);
    g_autofree char *had = shape_text(given);
    g_autofree char *wanted = shape_text(&declared);
    g_autofree char *title =
        g_strdup_printf("%s was given the shape %s, but the engine takes %s", noun, had, wanted);
    struct finding *finding =
        tensor_finding_create(&rule_tensorrt_static_shape, process, call, tensor, title);
    if (given->rank != declared.rank)
        finding_add_evidence(finding, "shape", "it has %d dimensions and must have %d", given->rank,
                             declared.rank);
    else
        finding_add_evidence(finding, "shape",
                             "dimension %d is %" PRId64 ", and is fixed at %" PRId64, wrong,
                             given->extents[wrong], declared.extents[wrong]);
    if (given->rank + 1 == declared.rank)
        finding_add_fix(finding, "add the dimension that is missing, which is usually the batch");
    else if (has_channels_at_other_end(given, &declared))
        finding_add_fix(
            finding,
            "the channels are at the other end: transpose the data, and give its new shape");
    else
        finding_add_fix(finding,
                        "resize or pad the input to the engine's shape; or export the model "
                        "with that dimension dynamic, and build the engine with a profile for it");
    return finding;
}

static struct finding *for_profile(const struct process *process, const struct method_call *call,
                                   const struct field_list *tensor, const struct shape *given)
{
    struct shape least = shape_of(tensor, FIELD_minimum);
    struct shape most = shape_of(tensor, FIELD_maximum);
    int at = 0;
    while (at < given->rank && given->extents[at] >= least.extents[at] &&
           given->extents[at] <= most.extents[at])
        at++;
    if (at >= given->rank || least.rank != given->rank || most.rank != given->rank)
        return NULL;
    g_autofree char *noun = tensor_noun(tensor);
    g_autofree char *had = shape_text(given);
    g_autofree char *from = shape_text(&least);
    g_autofree char *to = shape_text(&most);
    g_autofree char *title = g_strdup_printf(
        "%s was given the shape %s, outside its profile of %s to %s", noun, had, from, to);
    struct finding *finding =
        tensor_finding_create(&rule_tensorrt_shape, process, call, tensor, title);
    bool is_over = given->extents[at] > most.extents[at];
    int64_t limit = is_over ? most.extents[at] : least.extents[at];
    finding_add_evidence(finding, "shape",
                         "dimension %d is %" PRId64 ", and profile %s takes at %s %" PRId64, at,
                         given->extents[at], field_text(tensor, FIELD_profile, "0"),
                         is_over ? "most" : "least", limit);
    finding_add_text(finding, "detail", had);
    if (given->extents[at] < 0)
        finding_add_fix(finding, "give the data's real size, in place of the engine's -1");
    else if (is_over && at == 0)
        finding_add_fix(finding, "split the batch into parts of at most %" PRId64, limit);
    else
        finding_add_fix(finding, "%s the input to %" PRId64 " in that dimension",
                        is_over ? "cut or resize" : "pad", limit);
    if (given->extents[at] >= 0)
        finding_add_fix(
            finding, "or build the engine with a profile that takes it, as with trtexec --%sShapes",
            is_over ? "max" : "min");
    return finding;
}

static struct finding *for_shape(const struct process *process, const struct method_call *call,
                                 const struct field_list *tensor)
{
    struct shape given = shape_of(call->record, FIELD_shape);
    if (given.rank < 0)
        return NULL;
    if (tensor_is_input(tensor))
        return for_fixed_shape(process, call, tensor, &given)
                   ?: for_profile(process, call, tensor, &given);
    g_autofree char *noun = tensor_noun(tensor);
    g_autofree char *title =
        g_strdup_printf("%s was given a shape, which only an input takes", noun);
    struct finding *finding =
        tensor_finding_create(&rule_tensorrt_tensor_name, process, call, tensor, title);
    finding_add_fix(finding, "set only the inputs' shapes; TensorRT works out the outputs' shapes");
    return finding;
}

static struct finding *for_address(const struct process *process, const struct method_call *call,
                                   const struct field_list *tensor)
{
    uint64_t address = field_number(call->record, FIELD_address, 0);
    if (address % TENSORRT_ALIGNMENT == 0 || field_bytes(tensor, FIELD_memory))
        return NULL;
    /* It refuses an address for other reasons too, such as an output's in setInputTensorAddress. */
    FOR_EACH(const struct field_list *, error, call->errors) {
        if (text_matches(field_text(error, FIELD_text, ""), "(?i)align", 0))
            return finding_for_misaligned(process, call, tensor, address);
    }
    return NULL;
}

static struct finding *for_unset_shape(const struct process *process,
                                       const struct method_call *call,
                                       const struct field_list *tensor)
{
    struct shape shape = shape_of(tensor, FIELD_shape);
    if (!tensor_is_input(tensor) || !shape_is_dynamic(&shape) ||
        !field_bytes(tensor, FIELD_minimum))
        return NULL;
    g_autofree char *noun = tensor_noun(tensor);
    g_autofree char *form = tensor_form(tensor);
    g_autofree char *title =
        g_strdup_printf("the engine was run before %s had been given a shape", noun);
    struct finding *finding =
        tensor_finding_create(&rule_tensorrt_shape_not_set, process, call, tensor, title);
    finding_add_evidence(finding, "tensor",
                         "%s, where each context must set the dimensions shown as -1", form);
    finding_add_fix(finding, "before the run, call %s(\"%s\", shape) on this context",
                    method_call_spelling(call, "setInputShape", "set_input_shape"),
                    field_text(tensor, FIELD_name, "?"));
    return finding;
}

static bool is_unbound(const struct field_list *tensor)
{
    struct shape shape = shape_of(tensor, FIELD_shape);
    return !field_number(tensor, FIELD_address, 0) && shape_volume(&shape) != 0 &&
           !g_str_equal(field_text(tensor, FIELD_memory, ""), "allocator");
}

struct finding *finding_for_unbound(const struct process *process, const struct method_call *call,
                                    const struct field_list *tensor)
{
    if (!is_unbound(tensor))
        return NULL;
    const char *name = field_text(tensor, FIELD_name, "?");
    g_autofree char *noun = tensor_noun(tensor);
    g_autofree char *title = g_strdup_printf("the engine was run with no buffer for %s", noun);
    struct finding *finding =
        tensor_finding_create(&rule_tensorrt_address_not_set, process, call, tensor, title);
    finding_add_text(finding, "detail", name);
    FOR_EACH(const struct field_list *, other, call->tensors) {
        g_autofree char *also = tensor_noun(other);
        if (other != tensor && is_unbound(other) && finding->evidence->len <= MAX_NAMES_LISTED)
            finding_add_evidence(finding, "also", "%s has none", also);
    }
    if (g_str_equal(call->function, "enqueueV3"))
        finding_add_fix(finding,
                        "allocate a buffer on the GPU, and before the run call %s(\"%s\", address)",
                        method_call_spelling(call, "setTensorAddress", "set_tensor_address"), name);
    else
        finding_add_fix(finding, "allocate a buffer on the GPU, and pass it as binding %" PRIu64,
                        field_number(tensor, FIELD_binding, 0));
    return finding;
}

struct finding *finding_for_refusal(const struct process *process, const struct method_call *call)
{
    struct finding *finding = NULL;
    /* TensorRT had accepted its tensors. An input that no layer reads needs no buffer. */
    if (field_bytes(call->record, FIELD_running))
        return NULL;
    if (method_call_has_class(call, "run")) {
        FOR_EACH(const struct field_list *, tensor, call->tensors)
            finding = finding ?: for_unset_shape(process, call, tensor);
        FOR_EACH(const struct field_list *, tensor, call->tensors)
            finding = finding ?: finding_for_unbound(process, call, tensor);
        return finding;
    }
    const struct field_list *tensor = subject_of(call);
    if (!tensor)
        return for_unknown_name(process, call);
    return method_call_has_class(call, "shape") ? for_shape(process, call, tensor)
                                                : for_address(process, call, tensor);
}
