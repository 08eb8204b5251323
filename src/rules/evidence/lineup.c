#include "rules/evidence/lineup.h"

#include <inttypes.h>

#include "cuda/operations.h"
#include "model/scopes.h"
#include "rules/evidence/work_text.h"

/* Work that one kernel was given from one place. Naming it is expensive, so that is done once. */
struct kind {
    guint count;
    bool is_described;
    char *kernel; /* or NULL */
    char *name;
    char *launcher;
    enum suspicion suspicion;
};

static void kind_destroy(struct kind *kind)
{
    g_free(kind->kernel);
    g_free(kind->name);
    g_free(kind->launcher);
    g_free(kind);
}

static void group_destroy(struct suspect_group *group)
{
    g_ptr_array_unref(group->works);
    g_ptr_array_unref(group->names);
    g_free(group->launcher);
    if (group->bad_arguments)
        g_ptr_array_unref(group->bad_arguments);
    g_free(group);
}

static struct kind *kind_of(GHashTable *kinds, const struct work *work)
{
    const struct cudatrace_stacks *stacks = &work->stacks;
    g_autofree char *key =
        g_strdup_printf("%s %s %" PRIx64 " %" PRIx64 " %u %u %u %u", work->outermost->name,
                        work->function->name, work->handle, work->caller, stacks->origin,
                        stacks->python, stacks->waiting_python, stacks->flags);
    struct kind *kind = g_hash_table_lookup(kinds, key);
    if (!kind) {
        kind = g_new0(struct kind, 1);
        g_hash_table_insert(kinds, g_steal_pointer(&key), kind);
    }
    return kind;
}

static enum suspicion suspicion_of(const struct process *process, const struct work *work,
                                   const char *kernel)
{
    if (work->function->class == CLASS_COPY)
        return SUSPICION_COPY;
    if (work_is_of_library(work))
        return SUSPICION_LIBRARY;
    if (work->is_series)
        return SUSPICION_FRAMEWORK;
    if (!kernel)
        return SUSPICION_OWN;
    const struct object *caller = process_object_at(process, work->caller, work->start);
    if (!kernel_is_of_framework(kernel) &&
        !(caller && library_launches_only_framework_kernels(caller->path)))
        return SUSPICION_OWN;
    return kernel_indexes_by_data(kernel) ? SUSPICION_INDEXES_BY_DATA : SUSPICION_FRAMEWORK;
}

static void describe_kind(struct kind *kind, const struct process *process, const struct work *work)
{
    /* Work with stacks of its own is described by those alone, so that it groups with its like. */
    bool has_own_stacks = work->stacks.start != 0;
    kind->is_described = true;
    kind->kernel = work_kernel(process, work);
    kind->name = work_name(process, work);
    kind->launcher = work_describe_launcher(process, work, kind->count > 1 || has_own_stacks);
    kind->suspicion = suspicion_of(process, work, kind->kernel);
}

static char *key_of_group(const struct process *process, const struct work *work,
                          const struct kind *kind, const GPtrArray *bad_arguments)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "%d %s %s %p", kind->suspicion,
                    kind->suspicion <= SUSPICION_INDEXES_BY_DATA ? kind->name : "", kind->launcher,
                    (const void *)process_scope_at(process, work->start));
    if (work->function->class == CLASS_GRAPH_LAUNCH)
        g_string_append_printf(key, " %" PRIx64, work->handle);
    for (guint i = 0; bad_arguments && i < bad_arguments->len; i++) {
        const struct bad_argument *argument = bad_arguments->pdata[i];
        g_string_append_printf(key, " %s %d", argument->name, argument->defect);
    }
    return g_string_free(key, FALSE);
}

static struct suspect_group *group_create(const struct kind *kind, GPtrArray *bad_arguments)
{
    const struct suspect_group group = {bad_arguments ? SUSPICION_BAD_ARGUMENT : kind->suspicion,
                                        g_ptr_array_new(), LIST_OWNING(g_free),
                                        g_strdup(kind->launcher),
                                        bad_arguments ? g_ptr_array_ref(bad_arguments) : NULL};
    return g_memdup2(&group, sizeof group);
}

static int compare_groups(const void *left, const void *right)
{
    const struct suspect_group *a = *(struct suspect_group *const *)left;
    const struct suspect_group *b = *(struct suspect_group *const *)right;
    return (int)a->suspicion - (int)b->suspicion;
}

GPtrArray *lineup_create(const struct process *process, const GPtrArray *works,
                         const struct argument_judge *judge)
{
    g_autoptr(GHashTable) kinds =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)kind_destroy);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *groups = LIST_OWNING(group_destroy);
    FOR_EACH(const struct work *, work, works)
        kind_of(kinds, work)->count++;
    FOR_EACH(struct work *, work, works) {
        struct kind *kind = kind_of(kinds, work);
        if (!kind->is_described)
            describe_kind(kind, process, work);
        g_autoptr(GPtrArray) bad_arguments =
            judge ? bad_arguments_of(judge, work, kind->kernel) : NULL;
        g_autofree char *key = key_of_group(process, work, kind, bad_arguments);
        struct suspect_group *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = group_create(kind, bad_arguments);
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_key, g_steal_pointer(&key), group);
        }
        g_ptr_array_add(group->works, work);
        if (!g_ptr_array_find_with_equal_func(group->names, kind->name, g_str_equal, NULL))
            g_ptr_array_add(group->names, g_strdup(kind->name));
    }
    g_ptr_array_sort(groups, compare_groups); /* which is stable */
    return groups;
}
