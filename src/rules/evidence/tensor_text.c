#include "rules/evidence/tensor_text.h"

#include "common/tensorrt_abi.h"
#include "rules/evidence/evidence.h"

bool tensor_is_input(const struct field_list *tensor)
{
    return g_str_equal(field_text(tensor, FIELD_mode, ""), "input");
}

char *tensor_noun(const struct field_list *tensor)
{
    return g_strdup_printf("the %s \"%s\"", tensor_is_input(tensor) ? "input" : "output",
                           field_text(tensor, FIELD_name, "?"));
}

char *tensor_form(const struct field_list *tensor)
{
#define NAME_OF(name, bits) name " ",
    static const char *const types[] = {TENSORRT_TYPES(NAME_OF)};
    uint64_t type = field_number(tensor, FIELD_data_type, UINT64_MAX);
    struct shape shape = shape_of(tensor, FIELD_shape);
    g_autofree char *extents = shape_text(&shape);
    return g_strconcat(type < G_N_ELEMENTS(types) ? types[type] : "", extents, NULL);
}

struct finding *tensor_finding_create(const struct rule *rule, const struct process *process,
                                      const struct method_call *call,
                                      const struct field_list *tensor, const char *title)
{
    struct finding *finding = finding_create(rule, SEVERITY_ERROR, "%s", title);
    const char *name = field_text(tensor ?: call->record, FIELD_name, "");
    finding->identity = g_strdup(name);
    if (*name)
        finding_add_text(finding, "tensor", name);
    finding_add_text(finding, "function", call->function);
    evidence_stack(process, finding, call->record);
    return finding;
}

const char *method_call_spelling(const struct method_call *call, const char *cxx,
                                 const char *python)
{
    return field_bytes(call->record, FIELD_python) ? python : cxx;
}
