/* A step is one turn of a loop around the call that failed. Each launch and copy has a stack, so a
 * turn shows as the work leaving that call's line in the loop's frame, and coming back to it. */
#include "model/memory_growth.h"

#include "model/places.h"
#include "model/python_stack.h"
#include "model/sites.h"
#include "support/text.h"

#define MIN_STEPS 4
#define OTHER_THREAD (-1)

/* A loop in these goes over a model's layers or weights, and is meant to take more and more. */
#define MODEL_CALL "^(_call_impl|__call__)$"
#define MODEL_MAKING "^(_apply|__init__|from_pretrained)$|load"

struct sample {
    uint64_t ticks;
    uint64_t value; /* a stack's number, or bytes */
    int depth;      /* how many of a stack's outermost frames are the failure's */
};

struct history {
    const struct process *process;
    const struct occurrence *failure;
    uint64_t device;
    GPtrArray *frames;  /* of the failure's Python stack */
    GHashTable *depths; /* by a stack's number */
    GArray *work;
    GArray *held;
    uint64_t launches;
};

static const struct frame *from_outside(const GPtrArray *frames, guint index)
{
    return frames->pdata[frames->len - 1 - index];
}

static int measure_depth(const struct history *history, const struct cudatrace_stacks *stacks)
{
    g_autoptr(field_list) place = place_of_stacks(stacks, NULL);
    g_autoptr(GPtrArray) frames = python_frames(history->process, place);
    if (!history->frames->len)
        return 0;
    if (!frames->len ||
        !python_frames_share_function(from_outside(frames, 0), from_outside(history->frames, 0)))
        return OTHER_THREAD;
    guint depth = 0;
    while (
        depth < MIN(frames->len, history->frames->len) &&
        python_frames_share_line(from_outside(frames, depth), from_outside(history->frames, depth)))
        depth++;
    return (int)depth;
}

static void add_work(struct history *history, const struct cudatrace_stacks *stacks)
{
    uint64_t number = (uint64_t)stacks->waiting_python << 32 | (stacks->python ?: stacks->origin);
    void *key = GSIZE_TO_POINTER(number);
    if (!g_hash_table_contains(history->depths, key))
        g_hash_table_insert(history->depths, key, GINT_TO_POINTER(measure_depth(history, stacks)));
    struct sample sample = {stacks->start, number,
                            GPOINTER_TO_INT(g_hash_table_lookup(history->depths, key))};
    if (sample.depth != OTHER_THREAD)
        g_array_append_val(history->work, sample);
}

static void add_record(const struct record *record, void *data)
{
    struct history *history = data;
    const struct process *process = history->process;
    uint64_t first = process->header.overwritten_until;
    uint64_t last = history->failure->call.record.start;
    struct cursor cursor = record->bytes;
    struct cudatrace_stacks stacks;
    struct cudatrace_memory_change change;
    struct call call;
    if (record->kind == CUDATRACE_RECORD_STACKS && CURSOR_READ(&cursor, &stacks) &&
        stacks.start >= first && stacks.start < last)
        add_work(history, &stacks);
    else if (record->kind == CUDATRACE_RECORD_MEMORY_CHANGE && CURSOR_READ(&cursor, &change) &&
             change.device == history->device && change.ticks >= first && change.ticks < last)
        g_array_append_val(history->held, ((struct sample){change.ticks, change.held, 0}));
    else if (record->kind == CUDATRACE_RECORD_CALL && call_init(&call, record, process->functions))
        history->launches +=
            call.function->class == CLASS_LAUNCH || call.function->class == CLASS_GRAPH_LAUNCH;
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left;
    const struct sample *b = right;
    return (a->ticks > b->ticks) - (a->ticks < b->ticks);
}

static const struct sample *sample_at(const GArray *samples, guint index)
{
    return &g_array_index(samples, struct sample, index);
}

/* Before the first known change, as after it. */
static uint64_t held_at(const struct history *history, uint64_t ticks)
{
    guint known = 0;
    for (guint later = history->held->len; known + 1 < later;) {
        guint middle = known + (later - known) / 2;
        if (sample_at(history->held, middle)->ticks <= ticks)
            known = middle;
        else
            later = middle;
    }
    return sample_at(history->held, known)->value;
}

/* Where the ring has wrapped, only the end is known, and it may have grown so from the start. */
static double whole_growth(const struct history *history, uint64_t known, uint64_t since)
{
    const struct cudatrace_header *header = &history->process->header;
    uint64_t end = history->failure->call.record.start;
    if (!header->overwritten_chunks)
        return (double)known;
    return (double)known * (double)(end - header->start_ticks) / (double)(end - since);
}

/* `steps` has the ticks at which each began. The first takes what every step needs. */
static struct memory_growth *judge_steps(const struct history *history, const GArray *steps)
{
    if (steps->len < MIN_STEPS || history->launches < steps->len)
        return NULL;
    uint64_t since = g_array_index(steps, uint64_t, 1);
    uint64_t first = held_at(history, since);
    uint64_t middle = held_at(history, g_array_index(steps, uint64_t, steps->len / 2));
    uint64_t last = held_at(history, g_array_index(steps, uint64_t, steps->len - 1));
    bool is_steady =
        first < middle && middle < last && MIN(middle - first, last - middle) >= (last - first) / 5;
    if (!is_steady || whole_growth(history, last - first, since) < (double)last / 4)
        return NULL;
    struct memory_growth growth = {history->device, (last - first) / (steps->len - 2), steps->len,
                                   since, history->failure->call.record.end};
    return g_memdup2(&growth, sizeof growth);
}

/* When the work came back to the failure's line in the frame at this depth, from `start` on.
 * `start` becomes the last of those. */
static GArray *find_returns(const struct history *history, int depth, guint *start)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    bool is_there = false;
    for (guint i = *start; i < history->work->len; i++) {
        const struct sample *work = sample_at(history->work, i);
        if (work->depth > depth && !is_there) {
            g_array_append_val(steps, work->ticks);
            *start = i;
        }
        is_there = work->depth > depth;
    }
    return steps;
}

/* For a loop with one line, or without Python: when the work with this stack was given. An inner
 * loop of C++ has one stack too, so there only a turn that took more memory counts. */
static GArray *find_repeats(const struct history *history, guint start, uint64_t stack)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    uint64_t held_before = 0;
    for (guint i = start; i < history->work->len; i++) {
        const struct sample *work = sample_at(history->work, i);
        if (work->value != stack ||
            (!history->frames->len && held_at(history, work->ticks) <= held_before))
            continue;
        g_array_append_val(steps, work->ticks);
        held_before = held_at(history, work->ticks);
    }
    return steps;
}

/* The stack that comes back least often, and so once in a pass and not once in a layer. */
static uint64_t find_rarest_stack(const struct history *history)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < history->work->len; i++) {
        void *key = GSIZE_TO_POINTER(sample_at(history->work, i)->value);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
        g_hash_table_insert(counts, key, GUINT_TO_POINTER(count + 1));
    }
    uint64_t rarest = 0;
    guint fewest = G_MAXUINT;
    for (guint i = 0; i < history->work->len; i++) {
        uint64_t stack = sample_at(history->work, i)->value;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, GSIZE_TO_POINTER(stack)));
        if (count >= MIN_STEPS && count < fewest) {
            rarest = stack;
            fewest = count;
        }
    }
    return rarest;
}

/* A model's first piece of work comes once in a pass, unless that too is in a loop over layers. */
static struct memory_growth *judge_passes(const struct history *history, guint start, guint depth)
{
    for (guint i = depth; i < history->frames->len; i++) {
        const struct frame *frame = from_outside(history->frames, i);
        if (g_str_equal(frame->function, "forward") &&
            g_str_has_suffix(frame->file, "/container.py"))
            return NULL;
        if (g_str_equal(frame->function, "forward"))
            break;
    }
    bool is_first_lost = start == 0 && history->process->header.overwritten_chunks;
    g_autoptr(GArray) steps = find_repeats(history, start,
                                           is_first_lost ? find_rarest_stack(history)
                                                         : sample_at(history->work, start)->value);
    return judge_steps(history, steps);
}

static struct memory_growth *find_loop(const struct history *history)
{
    guint start = 0;
    for (guint depth = 0; depth < history->frames->len; depth++) {
        const char *function = from_outside(history->frames, depth)->function;
        if (text_matches(function, MODEL_MAKING, 0))
            return NULL;
        if (text_matches(function, MODEL_CALL, 0))
            return judge_passes(history, start, depth);
        g_autoptr(GArray) steps = find_returns(history, (int)depth, &start);
        struct memory_growth *growth = judge_steps(history, steps);
        if (growth)
            return growth;
    }
    g_autoptr(GArray) steps =
        find_repeats(history, start, sample_at(history->work, history->work->len - 1)->value);
    return judge_steps(history, steps);
}

static const struct occurrence *last_shortage(const struct process *process)
{
    const struct occurrence *last = NULL;
    FOR_EACH(const struct site *, site, process->sites) {
        /* Of a call and the calls around it, the innermost. */
        if (occurrence_attachment(site_latest(site), CUDATRACE_RECORD_HOLDINGS) &&
            !site_reads_last_error(site) &&
            (!last || site_latest(site)->call.record.start > last->call.record.start))
            last = site_latest(site);
    }
    return last;
}

struct memory_growth *memory_growth_find(const struct process *process)
{
    const struct occurrence *failure = last_shortage(process);
    if (!failure)
        return NULL;
    g_autoptr(GPtrArray) frames = python_frames(process, failure->details);
    g_autoptr(GHashTable) depths = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(struct sample));
    g_autoptr(GArray) held = g_array_new(FALSE, FALSE, sizeof(struct sample));
    uint64_t device = field_number(occurrence_attachment(failure, CUDATRACE_RECORD_HOLDINGS),
                                   FIELD_device, UINT64_MAX);
    struct history history = {process, failure, device, frames, depths, work, held, 0};
    struct trace_damage damage = {0};
    trace_read_records(process->path, add_record, &history, &damage, NULL);
    g_array_sort(work, compare_samples);
    g_array_sort(held, compare_samples);
    return work->len && held->len ? find_loop(&history) : NULL;
}
