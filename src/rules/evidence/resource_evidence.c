#include "rules/evidence/resource_evidence.h"

#include "model/places.h"

GPtrArray *chain_resources(const struct chain *chain)
{
    GPtrArray *resources = g_ptr_array_new();
    const struct occurrence *ends[] = {chain->seen, chain->cause};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        FOR_EACH(struct field_list *, record, ends[i]->attachments) {
            if (record->kind == CUDATRACE_RECORD_RESOURCE)
                g_ptr_array_add(resources, record);
        }
    }
    return resources;
}

const char *resource_noun(const struct field_list *resource)
{
    static const char *const nouns[][2] = {{"memory", "memory"},
                                           {"stream", "a stream"},
                                           {"event", "an event"},
                                           {"module", "a kernel"}};
    for (size_t i = 0; i < G_N_ELEMENTS(nouns); i++) {
        if (g_str_equal(field_text(resource, FIELD_type, ""), nouns[i][0]))
            return nouns[i][1];
    }
    return "a handle";
}

void resource_add_history(const struct process *process, struct finding *finding,
                          const struct field_list *resource, const struct cudatrace_call *call)
{
    const struct moment_keys moments[] = {MOMENT_KEYS(made), MOMENT_KEYS(gone)};
    bool is_memory = g_str_equal(field_text(resource, FIELD_type, ""), "memory");
    const char *labels[] = {"made", is_memory ? "freed" : "released"};
    finding_add_text(finding, "resource", field_text(resource, FIELD_type, ""));
    for (size_t i = 0; i < G_N_ELEMENTS(moments); i++) {
        struct moment moment = moment_of(process, resource, moments[i]);
        g_autofree char *text = moment.ticks ? moment_describe(process, moment, call) : NULL;
        if (text)
            finding_add_evidence(finding, labels[i], "by %s", text);
    }
}
