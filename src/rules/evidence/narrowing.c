#include "rules/evidence/narrowing.h"

#include "common/path.h"
#include "model/addresses.h"
#include "model/kernels.h"
#include "rules/causes/core_findings.h"
#include "rules/evidence/work_text.h"
#include "support/demangle.h"
#include "support/text.h"

#define MAX_KERNELS_LISTED 256 /* in a graph's record */

/* Tells a kernel by its demangled name. */
struct name_test {
    bool (*passes)(const char *kernel, const char *wanted);
    const char *wanted;
};

/* An assertion has its function's whole declaration, or in PyTorch only the last part of its name.
 */
static bool is_function(const char *kernel, const char *function)
{
    g_autofree char *name = name_qualified(kernel);
    if (!strchr(function, '('))
        return g_str_equal(strrchr(name, ':') ? strrchr(name, ':') + 1 : name, function);
    g_autofree char *other_name = name_qualified(function);
    g_autoptr(GPtrArray) parameters = name_parameters(kernel);
    g_autoptr(GPtrArray) others = strstr(function, "[with ") ? NULL : name_parameters(function);
    return g_str_has_prefix(function, "void ") && g_str_equal(name, other_name) &&
           (!parameters || !others || parameters->len == others->len);
}

static bool has_pattern(const char *kernel, const char *pattern)
{
    return text_matches(kernel, pattern, G_REGEX_RAW);
}

static bool has_name(const char *kernel, const char *name)
{
    return g_str_equal(kernel, name);
}

static bool graph_may_hold(const struct process *process, const struct work *work,
                           const struct name_test *test)
{
    const struct field_list *graph = work_graph(process, work);
    g_autoptr(GPtrArray) handles = field_texts(graph, FIELD_kernel);
    FOR_EACH(const char *, handle, handles) {
        g_autofree char *kernel =
            kernel_name(process, g_ascii_strtoull(handle, NULL, 0), graph->ticks);
        if (!kernel || test->passes(kernel, test->wanted))
            return true;
    }
    return !graph || handles->len >= MAX_KERNELS_LISTED;
}

static void replace(GPtrArray *works, GPtrArray *kept)
{
    g_ptr_array_set_size(works, 0);
    g_ptr_array_extend(works, kept, NULL, NULL);
}

/* Keeps the launches of such a kernel, and the work that may hide one. If there is no such launch,
 * that is done only if the name `is_surely_a_kernels`. TensorRT's kernels have no assertions, so a
 * series hides none. Returns whether it was done. */
static bool keep_kernel(const struct process *process, GPtrArray *works, struct name_test test,
                        bool is_surely_a_kernels)
{
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    bool has_launch = false;
    FOR_EACH(struct work *, work, works) {
        void *handle = GSIZE_TO_POINTER(work->handle);
        void *is_kept = NULL;
        if (work->function->class != CLASS_COPY && !work->is_series &&
            !g_hash_table_lookup_extended(verdicts, handle, NULL, &is_kept)) {
            g_autofree char *kernel = work_kernel(process, work);
            bool passes = kernel && test.passes(kernel, test.wanted);
            has_launch |= passes;
            is_kept = GINT_TO_POINTER(kernel ? passes : graph_may_hold(process, work, &test));
            g_hash_table_insert(verdicts, handle, is_kept);
        }
        if (is_kept)
            g_ptr_array_add(kept, work);
    }
    if (!kept->len || (!has_launch && !is_surely_a_kernels))
        return false;
    replace(works, kept);
    return true;
}

typedef bool launch_test(const struct process *process, const struct work *work,
                         const struct field_list *record);

/* Keeps the launches that pass, and all work that has no grid. Changes nothing if that is none. */
static void keep_launches(const struct process *process, GPtrArray *works, launch_test *test,
                          const struct field_list *record)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    FOR_EACH(struct work *, work, works) {
        if (!work->grid[0] || test(process, work, record))
            g_ptr_array_add(kept, work);
    }
    if (kept->len)
        replace(works, kept);
}

static bool could_have_printed(const struct process *process, const struct work *work,
                               const struct field_list *assertion)
{
    (void)process;
    uint32_t block[3];
    uint32_t thread[3];
    field_triple(assertion, FIELD_last_block, block);
    field_triple(assertion, FIELD_last_thread, thread);
    for (size_t axis = 0; axis < 3; axis++) {
        if (block[axis] >= work->grid[axis] || thread[axis] >= work->block[axis])
            return false;
    }
    return work->start <= assertion->ticks;
}

bool assertion_fits(const struct field_list *assertion, const struct operation *operation)
{
    g_autofree char *text = g_strjoin(": ", path_file_name(field_text(assertion, FIELD_file, "")),
                                      field_text(assertion, FIELD_function, ""),
                                      field_text(assertion, FIELD_expression, ""), NULL);
    return text_matches(text, operation->assertion, G_REGEX_RAW);
}

/* The assertion's function is the kernel, or one that the kernel calls. */
bool narrow_by_assertion(const struct process *process, const struct field_list *assertion,
                         GPtrArray *works)
{
    keep_launches(process, works, could_have_printed, assertion);
    const char *function = field_text(assertion, FIELD_function, "");
    if (keep_kernel(process, works, (struct name_test){is_function, function}, false))
        return true;
    bool is_of_operation = false;
    FOR_EACH(const struct operation *, operation, operations()) {
        if (!assertion_fits(assertion, operation))
            continue;
        is_of_operation = true;
        if (operation->launched_as &&
            keep_kernel(process, works, (struct name_test){has_pattern, operation->launched_as},
                        false))
            return true;
    }
    /* A framework's assertion that no launch accounts for came from inside a graph. */
    return is_of_operation &&
           keep_kernel(process, works, (struct name_test){is_function, function}, true);
}

static bool has_shape_of(const struct process *process, const struct work *work,
                         const struct field_list *core)
{
    (void)process;
    uint32_t grid[3];
    uint32_t block[3];
    return !field_triple(core, FIELD_grid, grid) || !field_triple(core, FIELD_block, block) ||
           (memcmp(grid, work->grid, sizeof grid) == 0 &&
            memcmp(block, work->block, sizeof block) == 0);
}

static bool has_arguments_of(const struct process *process, const struct work *work,
                             const struct field_list *core)
{
    g_autoptr(GArray) dumped = address_arguments(core);
    g_autoptr(GArray) given =
        address_arguments(work_is_of_library(work) ? NULL : work_arguments(process, work));
    for (guint i = 0; i < given->len; i++) {
        const struct address_argument *own = &g_array_index(given, struct address_argument, i);
        for (guint k = 0; k < dumped->len && !own->is_member; k++) {
            const struct address_argument *other =
                &g_array_index(dumped, struct address_argument, k);
            if (other->number == own->number && other->address != own->address)
                return false;
        }
    }
    return true;
}

bool narrow_by_core(const struct process *process, const struct field_list *core, GPtrArray *works)
{
    g_autofree char *kernel = core_kernel(core);
    if (!kernel || !keep_kernel(process, works, (struct name_test){has_name, kernel}, true))
        return false;
    keep_launches(process, works, has_shape_of, core);
    keep_launches(process, works, has_arguments_of, core);
    return true;
}
