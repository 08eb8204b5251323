#include "rules/evidence/whereabouts.h"

#include "model/ending.h"
#include "model/places.h"
#include "model/python_stack.h"
#include "model/ranks.h"
#include "rules/evidence/exchanges.h"
#include "support/text.h"

#define MAX_GROUPS 8
#define FRAMES_OF_A_RANK 3

struct position {
    const struct field_list *place; /* NULL if nothing is known */
    struct field_list *owned;
    bool is_current;
};

const struct unfinished_call *whereabouts_call(const struct process *process)
{
    const struct unfinished_call *oldest = NULL;
    FOR_EACH(const struct unfinished_call *, call, process->unfinished) {
        if (call->depth > 0 || !call->start || process->header.ending == CUDATRACE_ENDING_EXIT)
            continue;
        if (call->thread == process_id(process))
            return call;
        if (!oldest || call->start < oldest->start)
            oldest = call;
    }
    return oldest;
}

static struct position position_of(const struct process *process)
{
    const struct unfinished_call *call = whereabouts_call(process);
    struct field_list *place = call ? place_of_thread(process, call->thread) : NULL;
    bool has_python =
        field_number(place, FIELD_python, 0) || field_number(place, FIELD_waiting_python, 0);
    if (process->live_stack && !has_python)
        return (struct position){process->live_stack, place, true};
    if (place && (has_python || !process->last_stacks.python))
        return (struct position){place, place, true};
    field_list_destroy(place);
    place = place_of_own_stacks(process, &process->last_stacks);
    return (struct position){place, place, false};
}

static void position_deinit(struct position *position)
{
    field_list_destroy(position->owned);
}

/* The function of a package that the user's line called, or NULL. */
static char *describe_callee(const struct process *process, const struct field_list *place)
{
    g_autoptr(GPtrArray) frames = python_frames(process, place);
    g_autoptr(GPtrArray) own = python_own_frames(frames);
    guint index = 0;
    if (own->len)
        g_ptr_array_find(frames, own->pdata[0], &index);
    while (index-- > 0) {
        const struct frame *frame = frames->pdata[index];
        if (!text_matches(frame->function, "^(_|wrapper$|decorate_)", 0))
            return frame_describe(frame);
    }
    return NULL;
}

static bool has_ended_by_itself(const struct process *process)
{
    return process->header.ending == CUDATRACE_ENDING_EXIT;
}

/* The last that it used before it aborted a communicator, unless it has used one since. */
static const struct sequence *abandoned_sequence(const struct process *process)
{
    const struct sequence *latest = NULL;
    FOR_EACH(const struct sequence *, sequence, process->sequences) {
        if (sequence->last && (!latest || sequence->last->ticks > latest->last->ticks))
            latest = sequence;
    }
    const struct unfinished_call *call = whereabouts_call(process);
    bool has_given_up = process->outcome == OUTCOME_FAILED ||
                        (call && function_is(call->function, "ncclCommAbort"));
    return latest && latest->member->record.aborted && has_given_up ? latest : NULL;
}

/* A watchdog's abort lets the rank out of its wait, so where it ended up says nothing. */
static char *describe_abort(const struct sequence *sequence)
{
    g_autofree char *caller = exchange_describe_caller(sequence, sequence->last);
    return g_strdup_printf("last queued %s%s; then the communicator was aborted%s",
                           exchange_function(sequence, &sequence->last->terms), caller,
                           process_uses_pytorch(sequence->member->process)
                               ? ", as PyTorch's watchdog does after a timeout or an error"
                               : "");
}

static char *describe(const struct process *process)
{
    const struct sequence *abandoned = abandoned_sequence(process);
    if (abandoned)
        return describe_abort(abandoned);
    const struct unfinished_call *call = whereabouts_call(process);
    struct position position = position_of(process);
    g_autofree char *place = place_describe_frames(process, position.place, FRAMES_OF_A_RANK);
    g_autofree char *status = process_describe_status(process);
    g_autofree char *callee =
        position.is_current && !call ? describe_callee(process, position.place) : NULL;
    GString *text = g_string_new(NULL);
    if (call)
        g_string_printf(text, "in %s", call->function->name);
    else
        g_string_assign(text, has_ended_by_itself(process) ? status : "outside CUDA");
    if (callee)
        g_string_append_printf(text, ", in %s", callee);
    if (*place && position.is_current)
        g_string_append_printf(text, ", %s %s", call || callee ? "from" : "in", place);
    else if (*place)
        g_string_append_printf(text, "; last seen in %s", place);
    position_deinit(&position);
    return g_string_free(text, FALSE);
}

struct group {
    char *text;
    GPtrArray *processes;
};

static void group_destroy(struct group *group)
{
    g_free(group->text);
    g_ptr_array_unref(group->processes);
    g_free(group);
}

static int compare_sizes(const void *left, const void *right)
{
    guint a = (*(struct group *const *)left)->processes->len;
    guint b = (*(struct group *const *)right)->processes->len;
    return (a > b) - (a < b);
}

static GPtrArray *groups_of(const GPtrArray *ranks)
{
    GPtrArray *groups = LIST_OWNING(group_destroy);
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(struct process *, process, ranks) {
        g_autofree char *text = describe(process);
        struct group *group = g_hash_table_lookup(by_text, text);
        if (!group) {
            group = g_new(struct group, 1);
            *group = (struct group){g_steal_pointer(&text), g_ptr_array_new()};
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_text, group->text, group);
        }
        g_ptr_array_add(group->processes, process);
    }
    g_ptr_array_sort(groups, compare_sizes);
    return groups;
}

void whereabouts_add(struct finding *finding, const GPtrArray *ranks)
{
    g_autoptr(GPtrArray) groups = groups_of(ranks);
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++) {
        const struct group *group = groups->pdata[i];
        /* The largest group is where a rank ought to be. */
        if (i + 1 >= MAX_GROUPS && i + 1 < groups->len) {
            g_ptr_array_extend(rest, group->processes, NULL, NULL);
            continue;
        }
        g_autofree char *numbers = ranks_describe(group->processes);
        finding_add_evidence(finding, "where", "%s: %s", numbers, group->text);
    }
    g_autofree char *numbers = ranks_describe(rest);
    if (numbers)
        finding_add_evidence(finding, "where", "%s: in %u other place%s", numbers,
                             groups->len - MAX_GROUPS, text_plural(groups->len - MAX_GROUPS));
}

void whereabouts_set_stacks(struct finding *finding, const struct process *process,
                            const char *label)
{
    struct position position = position_of(process);
    g_autofree char *place = place_describe_frames(process, position.place, FRAMES_OF_A_RANK);
    finding_set_stacks(finding, process, position.place);
    if (label && *place)
        finding_add_evidence(finding, label, "%s %s",
                             position.is_current ? "it was in" : "its last CUDA call came from",
                             place);
    position_deinit(&position);
}

bool whereabouts_is_in_distributed(const struct process *process, const char *pattern)
{
    struct position position = position_of(process);
    g_autoptr(GPtrArray) frames = python_frames(process, position.place);
    const struct frame *innermost = frames->len ? frames->pdata[0] : NULL;
    bool is_there = position.is_current && innermost &&
                    g_str_has_suffix(innermost->file, "/distributed_c10d.py") &&
                    text_matches(innermost->function, pattern, 0);
    position_deinit(&position);
    return is_there;
}
