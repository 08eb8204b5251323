#include "rules/evidence/races.h"

#include "cuda/pointer_types.h"
#include "model/addresses.h"
#include "model/pending_work.h"
#include "rules/evidence/lineup.h"
#include "rules/evidence/work_text.h"
#include "support/demangle.h"

#define MAX_SUSPECTS_EXAMINED 32

static void add_written_by_library(const struct work *work, const GArray *arguments,
                                   GArray *written)
{
    const struct function *function = work->outermost;
    for (guint i = 0; i < arguments->len; i++) {
        const struct address_argument *argument =
            &g_array_index(arguments, struct address_argument, i);
        if (argument->number < function->value_count &&
            strchr("CD", *function->value_names[argument->number]))
            g_array_append_val(written, argument->address);
    }
}

/* A structure of pointers, as in PyTorch's elementwise kernels, has its output first. */
static void add_written_by_kernel(const char *kernel, const GArray *arguments, GArray *written)
{
    g_autoptr(GPtrArray) types = kernel ? name_parameters(kernel) : NULL;
    for (guint i = 0; types && i < arguments->len; i++) {
        const struct address_argument *argument =
            &g_array_index(arguments, struct address_argument, i);
        bool is_first_member =
            i == 0 || !argument[-1].is_member || argument[-1].number != argument->number;
        if (argument->is_member ? is_first_member
                                : argument->number < types->len &&
                                      pointer_is_writable(types->pdata[argument->number]))
            g_array_append_val(written, argument->address);
    }
}

static bool is_given(const GArray *arguments, uint64_t start, uint64_t size, unsigned *number)
{
    for (guint i = 0; start && i < arguments->len; i++) {
        const struct address_argument *argument =
            &g_array_index(arguments, struct address_argument, i);
        *number = argument->number;
        if (argument->address - start < size)
            return true;
    }
    return false;
}

/* Whether `other` writes where one of a suspect's arguments points, and which. */
static bool writes_input(const struct process *process, const struct work *other,
                         const GArray *inputs, unsigned *number)
{
    if (other->function->class == CLASS_COPY)
        return is_given(inputs, other->target, other->target_size, number);
    g_autoptr(GArray) arguments = address_arguments(work_arguments(process, other));
    g_autoptr(GArray) written = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree char *kernel = arguments->len ? work_kernel(process, other) : NULL;
    if (work_is_of_library(other))
        add_written_by_library(other, arguments, written);
    else
        add_written_by_kernel(kernel, arguments, written);
    for (guint i = 0; i < written->len; i++) {
        if (is_given(inputs, g_array_index(written, uint64_t, i), 1, number))
            return true;
    }
    return false;
}

static char *describe_other(const struct process *process, const struct work *other)
{
    g_autofree char *name = work_name(process, other);
    g_autofree char *stream = work_describe_stream(other);
    g_autofree char *launcher = work_describe_launcher(process, other, false);
    return g_strdup_printf("%s on %s, %s. Nothing made either stream wait for the other", name,
                           stream, launcher);
}

static enum race add_writer(const struct process *process, struct finding *finding,
                            const struct work *suspect, const struct work *writer, unsigned number)
{
    g_autofree char *other = describe_other(process, writer);
    g_autofree char *name = work_name(process, suspect);
    bool is_copy = writer->function->class == CLASS_COPY;
    finding_add_evidence(
        finding, is_copy ? "race" : "overlap", "another stream %s argument %u of %s: %s",
        is_copy ? "may still have been writing" : "could have written to", number + 1, name, other);
    return is_copy ? RACE_ON_INPUT : RACE_POSSIBLE;
}

/* A kernel whose pointers lie in a large structure cannot be cleared of reading what a copy to the
 * GPU brings. That is worth a word only if the copy was asked for first. */
static bool may_feed(const struct work *other, const struct work *suspect,
                     const struct field_list *arguments)
{
    return field_number(arguments, FIELD_incomplete, 0) && strstr(other->function->name, "HtoD") &&
           other->start < suspect->start;
}

static enum race examine(const struct process *process, struct finding *finding,
                         const struct work *suspect, bool is_only)
{
    const struct field_list *record =
        work_is_of_library(suspect) ? NULL : work_arguments(process, suspect);
    if (!record)
        return RACE_NONE;
    g_autoptr(GArray) inputs = address_arguments(record);
    g_autoptr(GPtrArray) others = pending_work_unordered(process->pending_at_fault, suspect);
    const struct work *feeder = NULL;
    FOR_EACH(const struct work *, other, others) {
        unsigned number = 0;
        if (writes_input(process, other, inputs, &number))
            return add_writer(process, finding, suspect, other, number);
        feeder = is_only && may_feed(other, suspect, record) ? other : feeder;
    }
    if (!feeder)
        return RACE_NONE;
    g_autofree char *other = describe_other(process, feeder);
    finding_add_evidence(
        finding, "overlap",
        "another stream may still have been writing, though perhaps to other memory: %s", other);
    return RACE_POSSIBLE;
}

enum race races_add_evidence(const struct process *process, struct finding *finding,
                             const GPtrArray *groups)
{
    guint examined = 0;
    enum race race = RACE_NONE;
    FOR_EACH(const struct suspect_group *, group, groups) {
        /* A bad argument is cause enough, and the others do not fault for what they read. */
        if (group->suspicion == SUSPICION_BAD_ARGUMENT ||
            (group->suspicion > SUSPICION_INDEXES_BY_DATA && groups->len > 1))
            break;
        for (guint i = group->works->len;
             race == RACE_NONE && i-- > 0 && examined++ < MAX_SUSPECTS_EXAMINED;)
            race = examine(process, finding, group->works->pdata[i], groups->len == 1);
    }
    return race;
}
