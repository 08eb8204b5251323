#include "model/operands.h"

#include "cuda/cudnn_names.h"

#define FORMAT_CHANNELS_LAST 1

static void operand_destroy(struct operand *operand)
{
    g_free(operand->name);
    g_free(operand);
}

/* The vectorised format has none that say much. */
static struct shape packed_strides(const struct shape *shape, uint64_t format)
{
    struct shape strides = {.rank = format <= FORMAT_CHANNELS_LAST && shape->rank >= 2 ? shape->rank
                                                                                       : -1};
    uint64_t stride = format == FORMAT_CHANNELS_LAST ? (uint64_t)shape->extents[1] : 1;
    strides.extents[1] = 1;
    for (int i = strides.rank; i-- > 0;) {
        if (i == 1 && format == FORMAT_CHANNELS_LAST)
            continue;
        strides.extents[i] = (int64_t)stride;
        stride *= (uint64_t)shape->extents[i];
    }
    return strides;
}

/* The legacy API has "xDesc" and then "x". */
static void name_argument(const struct call *call, uint64_t index, struct operand *operand)
{
    const char *name = index < call->record.value_count ? call->function->value_names[index] : "";
    bool has_suffix = g_str_has_suffix(name, "Desc");
    operand->name =
        has_suffix ? g_strndup(name, strlen(name) - strlen("Desc")) : g_strdup("tensor");
    operand->address = has_suffix ? call_named(call, operand->name, 0) : 0;
}

static void name_role(const struct field_list *record, struct operand *operand)
{
    const char *role = cudnn_role(field_number(record, FIELD_role, 0));
    operand->name =
        role ? g_strdup(role) : g_strconcat("id ", field_text(record, FIELD_id, "?"), NULL);
    operand->operation = (int)field_number(record, FIELD_operation, 0);
    operand->place = (unsigned)field_number(record, FIELD_number, 0);
    operand->address = field_number(record, FIELD_address, 0);
    operand->alignment = field_number(record, FIELD_alignment, 0);
}

GPtrArray *operands_of(const struct occurrence *failure)
{
    GPtrArray *operands = LIST_OWNING(operand_destroy);
    FOR_EACH(const struct field_list *, record, failure->attachments) {
        if (record->kind != CUDATRACE_RECORD_TENSOR || !field_bytes(record, FIELD_shape))
            continue;
        struct operand *operand = g_new(struct operand, 1);
        *operand = (struct operand){.operation = -1,
                                    .type = field_number(record, FIELD_data_type, UINT64_MAX),
                                    .shape = shape_of(record, FIELD_shape),
                                    .strides = shape_of(record, FIELD_strides)};
        if (field_bytes(record, FIELD_format))
            operand->strides =
                packed_strides(&operand->shape, field_number(record, FIELD_format, 0));
        bool is_in_graph = field_bytes(record, FIELD_operation) != NULL;
        if (is_in_graph)
            name_role(record, operand);
        else
            name_argument(&failure->call, field_number(record, FIELD_argument, 0), operand);
        /* A graph is recorded from its end. */
        g_ptr_array_insert(operands, is_in_graph ? 0 : -1, operand);
    }
    return operands;
}

uint64_t operands_groups(const struct occurrence *failure)
{
    FOR_EACH(const struct field_list *, record, failure->attachments) {
        if (record->kind == CUDATRACE_RECORD_TENSOR && field_bytes(record, FIELD_groups))
            return field_number(record, FIELD_groups, 0);
    }
    return 0;
}
