#include "rules/evidence/suspects.h"

#include <inttypes.h>

#include "cuda/operations.h"
#include "model/kernels.h"
#include "model/python_stack.h"
#include "model/scopes.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/work_text.h"
#include "support/text.h"

#define MAX_LINES 10
#define MAX_NAMES_ON_A_LINE 2
#define MAX_PACKAGE_LINES 3
#define MAX_GRAPH_KERNELS 12
#define MAX_ATTACHED 4096

GPtrArray *suspects_all(const GArray *items)
{
    GPtrArray *works = g_ptr_array_new();
    for (guint i = 0; i < items->len; i++)
        g_ptr_array_add(works, &g_array_index(items, struct work, i));
    return works;
}

static void add_graph(const struct process *process, struct finding *finding,
                      const struct work *work)
{
    const struct field_list *graph = work_graph(process, work);
    if (!graph)
        return;
    g_autoptr(GPtrArray) kernels = field_texts(graph, FIELD_kernel);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(kernels->len, MAX_GRAPH_KERNELS); i++) {
        g_autofree char *kernel =
            kernel_name(process, g_ascii_strtoull(kernels->pdata[i], NULL, 0), graph->ticks);
        g_autofree char *name = kernel_short_name(kernel ?: "a kernel");
        text_append_item(text, ", ", "%s", name);
    }
    if (kernels->len > MAX_GRAPH_KERNELS)
        g_string_append_printf(text, ", and %u more", kernels->len - MAX_GRAPH_KERNELS);
    uint64_t nodes = field_number(graph, FIELD_nodes, 0);
    finding_add_evidence(finding, "graph", "%" PRIu64 " kernel node%s: %s", nodes,
                         text_plural(nodes), text->str);
}

/* "step 199 times", or "add, relu and 3 more kernels, 40 launches in all" */
static char *describe_group(const struct suspect_group *group)
{
    guint names = group->names->len;
    /* The names of a library's kernels are long, and mean nothing to its user. */
    if (names > 1 && work_is_of_library(group_first(group)))
        return g_strdup_printf("%u %s", group->works->len,
                               group->suspicion == SUSPICION_COPY ? "copies and memsets"
                                                                  : "launches");
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names, MAX_NAMES_ON_A_LINE); i++)
        text_append_item(text, i + 1 == names ? " and " : ", ", "%s",
                         (const char *)group->names->pdata[i]);
    if (names > MAX_NAMES_ON_A_LINE)
        g_string_append_printf(text, " and %u more kernel%s", names - MAX_NAMES_ON_A_LINE,
                               text_plural(names - MAX_NAMES_ON_A_LINE));
    if (group->works->len > names)
        g_string_append_printf(text, names == 1 ? " %u times" : ", %u in all", group->works->len);
    return g_string_free(text, FALSE);
}

static void add_bad_arguments(struct finding *finding, const struct suspect_group *group)
{
    for (guint i = 0; group->bad_arguments && i < group->bad_arguments->len; i++)
        finding_add_evidence(finding, "pointer", "%s",
                             ((const struct bad_argument *)group->bad_arguments->pdata[i])->text);
}

static void append_stream(GString *text, const struct process *process, const struct work *work)
{
    g_autofree char *stream = work_describe_stream(work);
    const struct field_list *context =
        process_record(process, CUDATRACE_RECORD_CONTEXT, work->context);
    g_string_append_printf(text, " on %s", stream);
    if (process_device(process, 1) && field_bytes(context, FIELD_device))
        g_string_append_printf(text, " of device %s", field_text(context, FIELD_device, ""));
}

static void add_launch(const struct process *process, struct finding *finding,
                       const struct suspect_group *group, bool has_place)
{
    const struct work *work = group_first(group);
    g_autofree char *names = describe_group(group);
    g_autoptr(GString) text = g_string_new(names);
    if (group->works->len == 1 && work->grid[0])
        g_string_append_printf(text, ", grid (%u,%u,%u), block (%u,%u,%u),", work->grid[0],
                               work->grid[1], work->grid[2], work->block[0], work->block[1],
                               work->block[2]);
    if (group->works->len == 1)
        append_stream(text, process, work);
    if (has_place && work_is_of_library(work))
        g_string_append_printf(text, ", inside %s", work->outermost->name);
    if (has_place && work->stacks.flags & CUDATRACE_STACKS_BACKWARD)
        g_string_append(text, ", in the backward pass");
    if (!has_place)
        g_string_append_printf(text, ", %s", group->launcher);
    finding_add_evidence(finding, "launch", "%s", text->str);
}

/* One line of the user's can lead to several of a model that a package provides. */
static void add_package_lines(const struct process *process, struct finding *finding,
                              const struct suspect_group *group)
{
    g_autoptr(GHashTable) stacks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH(const struct work *, work, group->works) {
        if (!g_hash_table_add(stacks, GUINT_TO_POINTER(work->stacks.python)))
            continue;
        g_autoptr(field_list) place = work_place(process, work, true);
        g_autoptr(GPtrArray) frames = python_frames(process, place);
        const struct frame *frame = python_package_frame(frames);
        char *line = frame ? frame_describe(frame) : NULL;
        if (line && g_hash_table_add(lines, line) &&
            g_hash_table_size(lines) <= MAX_PACKAGE_LINES + 1)
            text_append_item(text, ", or ", "%s",
                             g_hash_table_size(lines) > MAX_PACKAGE_LINES ? "others" : line);
    }
    if (text->len)
        finding_add_evidence(finding, "inside", "%s", text->str);
}

void suspects_add_one(const struct process *process, struct finding *finding,
                      const struct suspect_group *group)
{
    const struct work *work = group_first(group);
    g_autoptr(field_list) place = work_place(process, work, group->works->len > 1);
    if (place)
        evidence_launch_stack(process, finding, place);
    add_package_lines(process, finding, group);
    add_launch(process, finding, group, place != NULL);
    add_bad_arguments(finding, group);
    if (work_is_one_launch(work) && group->names->len == 1) {
        g_autofree char *name = work_fact_name(process, work);
        finding_add_text(finding, "kernel", name);
    }
    evidence_ranges(finding, group->works->len == 1 ? work->ranges : NULL);
    add_graph(process, finding, work);
}

void suspects_add_list(const struct process *process, struct finding *finding, const char *label,
                       const GPtrArray *groups, guint first)
{
    guint left_out = 0;
    for (guint i = first; i < groups->len; i++) {
        const struct suspect_group *group = groups->pdata[i];
        if (i >= first + MAX_LINES) {
            left_out += group->works->len;
            continue;
        }
        const struct work *work = group_first(group);
        g_autofree char *names = describe_group(group);
        g_autofree char *scope = scope_path(process_scope_at(process, work->start));
        finding_add_evidence(finding, label, "%s, %s%s%s", names, group->launcher,
                             *scope ? ", in " : "", scope);
        add_bad_arguments(finding, group);
        evidence_ranges(finding, group->works->len == 1 ? work->ranges : NULL);
        add_graph(process, finding, work);
    }
    if (left_out)
        finding_add_evidence(finding, label, "and %u more, which --format json lists", left_out);
}

void suspects_attach(const struct process *process, struct finding *finding, const GPtrArray *works,
                     const GPtrArray *groups)
{
    g_autoptr(GHashTable) launchers = g_hash_table_new(NULL, NULL);
    FOR_EACH(const struct suspect_group *, group, groups) {
        FOR_EACH(struct work *, work, group->works)
            g_hash_table_insert(launchers, work, group->launcher);
    }
    finding_add_number(finding, "suspects", works->len);
    for (guint i = works->len > MAX_ATTACHED ? works->len - MAX_ATTACHED : 0; i < works->len; i++) {
        const struct work *work = works->pdata[i];
        struct suspect suspect = {.name = work_fact_name(process, work),
                                  .function = work->outermost->name,
                                  .caller = g_strdup(g_hash_table_lookup(launchers, work)),
                                  .stream = work->stream};
        memcpy(suspect.grid, work->grid, sizeof suspect.grid);
        memcpy(suspect.block, work->block, sizeof suspect.block);
        g_ptr_array_add(finding->suspects, g_memdup2(&suspect, sizeof suspect));
    }
}

bool suspects_are_marked(const GPtrArray *works)
{
    FOR_EACH(const struct work *, work, works) {
        if (!work->is_marked)
            return false;
    }
    return works->len > 0;
}
