#include "model/events.h"

#include "model/open_stacks.h"
#include "model/scopes.h"
#include "support/text.h"

struct walk {
    const struct process *process;
    event_visitor *visit;
    void *data;
    GTree *failures; /* the kept ones that the ring has not shown yet, by their calls */
    GHashTable *open_stacks;
    GTree *open_ranges; /* GBytes of their first records */
};

static int compare_moments(uint64_t start, uint32_t thread, uint64_t other_start,
                           uint32_t other_thread)
{
    if (start != other_start)
        return start < other_start ? -1 : 1;
    return (thread > other_thread) - (thread < other_thread);
}

int compare_events(const void *left, const void *right)
{
    const struct event *a = *(struct event *const *)left;
    const struct event *b = *(struct event *const *)right;
    return compare_moments(a->start, a->thread, b->start, b->thread)
               ?: (a->depth > b->depth) - (a->depth < b->depth);
}

static int compare_calls(const void *left, const void *right)
{
    const struct cudatrace_call *a = left;
    const struct cudatrace_call *b = right;
    return compare_moments(a->start, a->thread, b->start, b->thread) ?: a->depth - b->depth;
}

struct event *event_copy(const struct event *event)
{
    size_t size = event->type == EVENT_CALL ? event->call.body.left : 0;
    struct event *copy = g_malloc(sizeof *copy + size);
    *copy = *event;
    if (event->type == EVENT_CALL)
        copy->call.body.at = memcpy(copy + 1, event->call.body.at, size);
    return copy;
}

static void visit_call(const struct walk *walk, const struct call *call,
                       const struct occurrence *kept)
{
    walk->visit(&(struct event){.type = EVENT_CALL,
                                .start = call->record.start,
                                .end = call->record.end,
                                .thread = call->record.thread,
                                .depth = call->record.depth,
                                .name = call->function->name,
                                .has_failed = call->record.flags & CUDATRACE_CALL_FAILED,
                                .fields = kept ? kept->details : NULL,
                                .stacks = open_stacks_find(walk->open_stacks, call->record.thread,
                                                           call->record.depth, call->record.start),
                                .call = *call},
                walk->data);
}

static void visit_ring_call(const struct walk *walk, const struct call *call)
{
    const struct occurrence *kept = call->record.flags & CUDATRACE_CALL_FAILED
                                        ? g_tree_lookup(walk->failures, &call->record)
                                        : NULL;
    if (kept)
        g_tree_remove(walk->failures, &call->record);
    visit_call(walk, kept ? &kept->call : call, kept);
}

static void visit_range(const struct walk *walk, struct cursor bytes)
{
    struct cudatrace_range range = {0};
    CURSOR_READ(&bytes, &range);
    g_autofree char *domain = text_clean(cursor_string(&bytes) ?: "", -1);
    g_autofree char *name = text_clean(cursor_string(&bytes) ?: "", -1);
    walk->visit(&(struct event){.type = EVENT_RANGE,
                                .start = range.start,
                                .end = range.end,
                                .thread = range.thread,
                                .name = name,
                                .domain = domain},
                walk->data);
}

/* A range's two records differ only in their end. */
static void follow_range(const struct walk *walk, struct cursor bytes)
{
    struct cudatrace_range range;
    struct cursor rest = bytes;
    if (!CURSOR_READ(&rest, &range))
        return;
    char *first = g_memdup2(bytes.at, bytes.left);
    memset(first + offsetof(struct cudatrace_range, end), 0, sizeof range.end);
    g_autoptr(GBytes) key = g_bytes_new_take(first, bytes.left);
    if (!range.end) {
        g_tree_replace(walk->open_ranges, g_steal_pointer(&key), NULL);
        return;
    }
    g_tree_remove(walk->open_ranges, key);
    visit_range(walk, bytes);
}

static void visit_record(const struct record *record, void *data)
{
    const struct walk *walk = data;
    struct cursor bytes = record->bytes;
    struct call call;
    struct cudatrace_memory_change change;
    if (record->kind == CUDATRACE_RECORD_CALL && call_init(&call, record, walk->process->functions))
        visit_ring_call(walk, &call);
    else if (record->kind == CUDATRACE_RECORD_STACKS)
        open_stacks_note(walk->open_stacks, record);
    else if (record->kind == CUDATRACE_RECORD_RANGE)
        follow_range(walk, bytes);
    else if (record->kind == CUDATRACE_RECORD_MEMORY_CHANGE && CURSOR_READ(&bytes, &change))
        walk->visit(
            &(struct event){
                .type = EVENT_MEMORY, .start = change.ticks, .name = "memory", .memory = change},
            walk->data);
}

static void list_failures(GTree *failures, const GPtrArray *sites)
{
    FOR_EACH(const struct site *, site, sites) {
        FOR_EACH(struct occurrence *, failure, site->failures)
            g_tree_insert(failures, &failure->call.record, failure);
    }
}

static void visit_leftovers(const struct walk *walk)
{
    for (GTreeNode *node = g_tree_node_first(walk->failures); node; node = g_tree_node_next(node)) {
        const struct occurrence *failure = g_tree_node_value(node);
        visit_call(walk, &failure->call, failure);
    }
    for (GTreeNode *node = g_tree_node_first(walk->open_ranges); node;
         node = g_tree_node_next(node)) {
        GBytes *bytes = g_tree_node_key(node);
        visit_range(walk, (struct cursor){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)});
    }
}

static void visit_records(const struct walk *walk)
{
    FOR_EACH(const struct field_list *, record, walk->process->records) {
        bool is_object = record->kind == CUDATRACE_RECORD_OBJECT;
        if (is_object || record->kind == CUDATRACE_RECORD_LOG ||
            record->kind == CUDATRACE_RECORD_EXCEPTION || record->kind == CUDATRACE_RECORD_NOTE)
            walk->visit(
                &(struct event){.type = is_object ? EVENT_OBJECT : EVENT_MESSAGE,
                                .start = field_number(record, FIELD_loaded, record->ticks),
                                .thread = record->thread,
                                .depth = (uint32_t)field_number(record, FIELD_depth, 0),
                                .name = is_object ? field_text(record, FIELD_path, "?")
                                                  : field_text(record, FIELD_text,
                                                               field_text(record, FIELD_type, "")),
                                .fields = record},
                walk->data);
    }
}

static void visit_kept(const struct walk *walk)
{
    const struct process *process = walk->process;
    FOR_EACH(const struct scope *, scope, process->scopes)
        walk->visit(&(struct event){.type = EVENT_SCOPE,
                                    .start = scope->record.begin,
                                    .end = scope->record.end,
                                    .thread = (uint32_t)process_id(process),
                                    .name = scope->name},
                    walk->data);
    FOR_EACH(const struct load *, load, process->loads)
        walk->visit(&(struct event){.type = EVENT_LOAD,
                                    .start = load->request->ticks,
                                    .end = load->result ? load->result->ticks : 0,
                                    .thread = load->request->thread,
                                    .name = field_bytes(load->request, FIELD_namespace) ? "dlmopen"
                                                                                        : "dlopen",
                                    .has_failed = load_has_outcome(load, "failed"),
                                    .fields = load->result,
                                    .load = load},
                    walk->data);
    visit_records(walk);
    FOR_EACH(const struct unfinished_call *, call, process->unfinished)
        walk->visit(&(struct event){.type = EVENT_UNFINISHED,
                                    .start = call->start ?: process->last_seen,
                                    .thread = call->thread,
                                    .depth = call->depth,
                                    .name = call->function->name,
                                    .stacks = call->stacks},
                    walk->data);
}

static int compare_bytes(const void *left, const void *right, void *unused)
{
    (void)unused;
    return g_bytes_compare(left, right);
}

bool events_visit(const struct process *process, event_visitor *visit, void *data, GError **error)
{
    g_autoptr(GTree) failures = g_tree_new(compare_calls);
    g_autoptr(GTree) open_ranges =
        g_tree_new_full(compare_bytes, NULL, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GHashTable) open_stacks = open_stacks_create();
    struct walk walk = {process, visit, data, failures, open_stacks, open_ranges};
    struct trace_damage damage;
    list_failures(failures, process->sites);
    list_failures(failures, process->injected_sites);
    if (!trace_read_records(process->path, visit_record, &walk, &damage, error))
        return false;
    visit_leftovers(&walk);
    visit_kept(&walk);
    return true;
}

const char *message_source(const struct event *message)
{
    bool is_exception = message->fields->kind == CUDATRACE_RECORD_EXCEPTION;
    return is_exception ? "exception" : field_text(message->fields, FIELD_source, "note");
}
