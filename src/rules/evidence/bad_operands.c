#include "rules/evidence/bad_operands.h"

#include <inttypes.h>

#include "cuda/cudnn_names.h"
#include "cuda/status.h"
#include "model/operands.h"
#include "support/text.h"

#define MAX_OPERANDS_SHOWN 8
#define MAX_LEGACY_ELEMENTS 2147483647.0

struct refusal {
    const struct occurrence *failure;
    const GPtrArray *operands;
    unsigned capability; /* 0 if it is not known */
    enum severity severity;
};

G_GNUC_PRINTF(4, 5)
static struct finding *create(const struct refusal *refusal, const struct operand *operand,
                              const char *fix, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *clause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct finding *finding =
        finding_create(&rule_failed_call, refusal->severity, "%s was refused: %s",
                       refusal->failure->call.function->name, clause);
    finding->blame.fault = FAULT_PROGRAM;
    finding_add_text(finding, "argument", operand->name);
    finding_add_fix(finding, "%s", fix);
    return finding;
}

/* Of the same operation as `filter`. The legacy API has several names for each. */
static const struct operand *find(const struct refusal *refusal, const struct operand *filter,
                                  const char *names)
{
    FOR_EACH(const struct operand *, operand, refusal->operands) {
        if (operand->place == filter->place && operand->shape.rank == filter->shape.rank &&
            text_matches(operand->name, names, 0))
            return operand;
    }
    return NULL;
}

/* The graph API works the groups out from the channels. */
static struct finding *for_channels(const struct refusal *refusal, const struct operand *filter)
{
    int64_t groups = (int64_t)operands_groups(refusal->failure);
    if (!text_matches(filter->name, "^(d?w|filter|grad)$", 0) || filter->shape.rank < 3 ||
        (filter->operation < 0 && groups <= 0))
        return NULL;
    const struct operand *input = find(refusal, filter, "^(d?x|src|inputTensor)$");
    const struct operand *output = find(refusal, filter, "^(d?y|dest|diff)$");
    int64_t taken = filter->shape.extents[1];
    if (input && taken > 0) {
        int64_t channels = input->shape.extents[1];
        g_autofree char *in_groups =
            groups > 1 ? g_strdup_printf(" in each of %" PRId64 " groups", groups) : g_strdup("");
        if (channels % taken != 0 || (groups && channels / taken != groups))
            return create(refusal, filter,
                          "make the filter's second dimension the input's channels, divided by any "
                          "groups; cuDNN "
                          "takes the extents as N, C, H, W whatever the layout",
                          "the input %s has %" PRId64 " channels, but the filter %s takes %" PRId64
                          "%s",
                          input->name, channels, filter->name, taken, in_groups);
    }
    if (output && output->shape.extents[1] != filter->shape.extents[0])
        return create(refusal, output, "make the output's channels the filter's first dimension",
                      "the output %s has %" PRId64 " channels, but the filter %s makes %" PRId64,
                      output->name, output->shape.extents[1], filter->name,
                      filter->shape.extents[0]);
    return NULL;
}

static struct finding *for_size(const struct refusal *refusal, const struct operand *operand)
{
    double volume = shape_volume(&operand->shape);
    if (operand->operation >= 0 || volume <= MAX_LEGACY_ELEMENTS)
        return NULL;
    g_autofree char *fix = g_strdup_printf("split the batch into at least %.0f parts",
                                           volume / MAX_LEGACY_ELEMENTS + 0.5);
    return create(refusal, operand, fix, "a tensor has %.0f elements, and cuDNN's limit is %.0f",
                  volume, MAX_LEGACY_ELEMENTS);
}

static struct finding *for_type(const struct refusal *refusal, const struct operand *operand)
{
    const struct cudnn_type *type = cudnn_type(operand->type);
    if (!type || !refusal->capability || type->capability <= refusal->capability)
        return NULL;
    return create(refusal, operand, "use float16 or float32 on this GPU",
                  "%s is %s, which needs compute capability %u.%u, and this GPU has %u.%u",
                  operand->name, type->name, type->capability / 10, type->capability % 10,
                  refusal->capability / 10, refusal->capability % 10);
}

static struct finding *for_alignment(const struct refusal *refusal, const struct operand *operand)
{
    if (!operand->alignment || operand->address % operand->alignment == 0)
        return NULL;
    return create(refusal, operand,
                  "give the tensor an allocation of its own, or a copy; or build the plan for the "
                  "alignment that it has",
                  "%s is aligned to only %" PRIu64 " byte%s, and its plan was made for %" PRIu64,
                  operand->name, operand->address & -operand->address,
                  text_plural(operand->address & -operand->address), operand->alignment);
}

struct finding *finding_for_operands(const struct process *process,
                                     const struct occurrence *failure, enum severity severity)
{
    static struct finding *(*const checks[])(const struct refusal *, const struct operand *) = {
        for_channels, for_size, for_type, for_alignment};
    const struct call *call = &failure->call;
    if (!status_is_named_like(call->function->library, call->record.result,
                              "BAD_PARAM|NOT_SUPPORTED|ARCH_MISMATCH"))
        return NULL;
    g_autoptr(GPtrArray) operands = operands_of(failure);
    const struct field_list *device = process_context_device(process, call->record.context);
    const struct refusal refusal = {
        failure, operands,
        (unsigned)(field_number(device, FIELD_capability_major, 0) * 10 +
                   field_number(device, FIELD_capability_minor, 0)),
        severity};
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        FOR_EACH(const struct operand *, operand, operands) {
            struct finding *finding = checks[i](&refusal, operand);
            if (finding)
                return finding;
        }
    }
    return NULL;
}

static void add_operations(struct finding *finding, const GPtrArray *operands)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    FOR_EACH(const struct operand *, operand, operands) {
        if (operand->operation >= 0 && g_hash_table_add(named, GINT_TO_POINTER(operand->operation)))
            text_append_item(names, ", ", "%s",
                             cudnn_operation((uint64_t)operand->operation) ?: "an unknown one");
    }
    if (names->len) {
        finding_add_evidence(finding, "operation", "%s", names->str);
        finding_add_text(finding, "operation", names->str);
    }
}

void evidence_operands(struct finding *finding, const struct occurrence *failure)
{
    g_autoptr(GPtrArray) operands = operands_of(failure);
    add_operations(finding, operands);
    for (guint i = 0; i < operands->len && i < MAX_OPERANDS_SHOWN; i++) {
        const struct operand *operand = operands->pdata[i];
        const struct cudnn_type *type = cudnn_type(operand->type);
        g_autofree char *shape = shape_text(&operand->shape);
        g_autofree char *strides = shape_text(&operand->strides);
        finding_add_evidence(finding, "tensor", "%s: %s %s%s%s", operand->name,
                             type ? type->name : "an unknown type", shape,
                             operand->strides.rank > 0 ? ", strides " : "",
                             operand->strides.rank > 0 ? strides : "");
    }
    if (operands->len > MAX_OPERANDS_SHOWN)
        finding_add_evidence(finding, "tensor", "and %u more", operands->len - MAX_OPERANDS_SHOWN);
}
