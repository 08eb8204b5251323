#include "model/stream_events.h"

#include "common/abi.h"
#include "model/open_stacks.h"
#include "model/unfinished.h"

struct reader {
    const struct process *process;
    uint64_t noticed; /* when a fault came to light, or 0 */
    bool launches_block;
    GArray *events;
    GArray *captured;
    GHashTable *open_stacks;
    GStringChunk *texts;
    GHashTable *unclaimed; /* thread -> GArray of its work whose outermost call has not returned */
    GHashTable *latest;    /* thread -> index of its latest work, plus one */
};

static uint64_t stream_of(const struct call *call)
{
    uint64_t stream = call_typed(call, "stream", 0);
    if (stream)
        return stream;
    return strstr(call->function->name, "_pt") ? STREAM_PER_THREAD : STREAM_LEGACY;
}

static uint16_t context_of(const struct process *process, const struct call *call)
{
    uint64_t handle = call_typed(call, "context", 0);
    if (!handle ||
        field_number(process_record(process, CUDATRACE_RECORD_CONTEXT, call->record.context),
                     FIELD_handle, 0) == handle)
        return call->record.context;
    uint16_t number = 0;
    const struct field_list *context = NULL;
    for (uint16_t next = 1; (context = process_record(process, CUDATRACE_RECORD_CONTEXT, next));
         next++) {
        if (field_number(context, FIELD_handle, 0) == handle &&
            context->ticks <= call->record.start)
            number = next;
    }
    return number;
}

static uint64_t bytes_written(const struct call *call)
{
    const char *name = call->function->name;
    uint64_t width = strstr(name, "D32") ? 4 : 1 + (strstr(name, "D16") ? 1 : 0);
    return call_named(call, "ByteCount", call_named(call, "N", 0) * width);
}

static void describe_work(const struct reader *reader, const struct call *call,
                          struct stream_event *event)
{
    static const char *const grid[] = {"gridDim.x", "gridDim.y", "gridDim.z"};
    static const char *const block[] = {"blockDim.x", "blockDim.y", "blockDim.z"};
    const struct function *function = call->function;
    event->work.is_series = call->record.flags & CUDATRACE_CALL_BEGINS_SERIES;
    for (size_t axis = 0; axis < 3 && work_is_one_launch(&event->work); axis++) {
        event->work.grid[axis] = (uint32_t)call_named(call, grid[axis], 0);
        event->work.block[axis] = (uint32_t)call_named(call, block[axis], 0);
    }
    if (!event->work.is_series)
        event->work.handle = call_typed(call, "kernel", call_named(call, "hGraph", 0));
    event->work.stacks = open_stacks_find(reader->open_stacks, call->record.thread,
                                          call->record.depth, call->record.start);
    if (function->class == CLASS_COPY) {
        event->work.target = call_named(call, "dstDevice", call_named(call, "dst", 0));
        event->work.target_size = event->work.target ? bytes_written(call) : 0;
    }
    /* Of the copies, only one to the host is sure to have ended when it returns. */
    bool waits = function->class == CLASS_LAUNCH ? reader->launches_block
                                                 : function_is(function, "cuMemcpyDtoH");
    event->is_blocking = waits && !(call->record.flags & CUDATRACE_CALL_FAILED);
}

/* What a wait proves is about the work before its start. False for a call that says nothing. */
static bool classify(const struct reader *reader, const struct call *call,
                     struct stream_event *event)
{
    const struct function *function = call->function;
    bool waits = function->class == CLASS_SYNC || function->class == CLASS_POLL;
    if (class_is_gpu_work(function->class)) {
        describe_work(reader, call, event);
        event->kind = EVENT_WORK;
        uint64_t end = call->record.flags & CUDATRACE_CALL_GOES_ON ? UINT64_MAX : call->record.end;
        event->ticks = event->is_blocking ? call->record.start : end;
    } else if (waits && g_str_has_prefix(function->name, "cuCtx")) {
        event->kind = EVENT_CONTEXT_DONE;
        event->work.context = context_of(reader->process, call);
    } else if (waits) {
        event->kind =
            g_str_has_prefix(function->name, "cuEvent") ? EVENT_REACHED : EVENT_STREAM_DONE;
    } else if (g_str_has_prefix(function->name, "cuEventRecord")) {
        event->kind = EVENT_RECORDED;
    } else if (function_is(function, "cuStreamWaitEvent")) {
        event->kind = EVENT_AWAITED;
        event->ticks = call->record.end;
    } else if (g_str_has_prefix(function->name, "cuStreamCreate")) {
        event->kind = EVENT_STREAM_MADE;
        event->work.stream = call_typed(call, ">stream", 0);
        event->is_blocking = !(call_typed(call, "u32", 0) & STREAM_FLAG_NON_BLOCKING);
    } else {
        return false;
    }
    return true;
}

/* With CUDA_LAUNCH_BLOCKING, a launch that faults fails itself, though not always first. */
static bool took_effect(const struct reader *reader, const struct call *call)
{
    const struct cudatrace_call *record = &call->record;
    uint64_t noticed = reader->noticed;
    /* A live process has gone on since its trace was first read. */
    if (reader->process->outcome == OUTCOME_RUNNING && record->start > reader->process->last_seen)
        return false;
    if (record->flags & CUDATRACE_CALL_CAPTURED || (noticed && record->start > noticed))
        return false;
    return !(record->flags & CUDATRACE_CALL_FAILED) ||
           (noticed && reader->launches_block && call->function->class == CLASS_LAUNCH &&
            status_is_fatal(record->result));
}

static GArray *unclaimed_of(struct reader *reader, uint32_t thread)
{
    GArray *indexes = g_hash_table_lookup(reader->unclaimed, GUINT_TO_POINTER(thread));
    if (!indexes) {
        indexes = g_array_new(FALSE, FALSE, sizeof(guint));
        g_hash_table_insert(reader->unclaimed, GUINT_TO_POINTER(thread), indexes);
    }
    return indexes;
}

static void claim(struct reader *reader, const struct call *outermost)
{
    GArray *indexes = unclaimed_of(reader, outermost->record.thread);
    for (guint i = 0; i < indexes->len; i++) {
        struct work *work =
            &g_array_index(reader->events, struct stream_event, g_array_index(indexes, guint, i))
                 .work;
        work->outermost = outermost->function;
        work->caller = outermost->record.caller;
        work->outermost_start = outermost->record.start;
    }
    g_array_set_size(indexes, 0);
}

static bool read_event(const struct reader *reader, const struct call *call,
                       struct stream_event *event)
{
    const struct cudatrace_call *record = &call->record;
    *event = (struct stream_event){.ticks = record->start,
                                   .work = {.function = call->function,
                                            .outermost = call->function,
                                            .start = record->start,
                                            .handle = call_typed(call, "event", 0),
                                            .stream = stream_of(call),
                                            .thread = record->thread,
                                            .context = record->context}};
    return classify(reader, call, event);
}

static void add_call(struct reader *reader, const struct call *call)
{
    const struct cudatrace_call *record = &call->record;
    void *thread = GUINT_TO_POINTER(record->thread);
    g_hash_table_remove(reader->latest, thread);
    struct stream_event event;
    if (call->function->library == CUDA_LIBRARY_DRIVER && took_effect(reader, call) &&
        read_event(reader, call, &event)) {
        if (event.kind == EVENT_WORK) {
            g_array_append_val(unclaimed_of(reader, record->thread), reader->events->len);
            g_hash_table_insert(reader->latest, thread, GUINT_TO_POINTER(reader->events->len + 1));
        }
        g_array_append_val(reader->events, event);
    } else if (record->flags & CUDATRACE_CALL_CAPTURED && call->function->class == CLASS_LAUNCH &&
               read_event(reader, call, &event)) {
        g_array_append_val(reader->captured, event.work);
    }
    if (record->depth == 0)
        claim(reader, call);
}

static void add_mark(struct reader *reader, struct cursor cursor)
{
    struct cudatrace_mark mark;
    if (!CURSOR_READ(&cursor, &mark))
        return;
    guint index =
        GPOINTER_TO_UINT(g_hash_table_lookup(reader->latest, GUINT_TO_POINTER(mark.thread)));
    if (!index)
        return;
    struct stream_event *event = &g_array_index(reader->events, struct stream_event, index - 1);
    const char *ranges = cursor_string(&cursor);
    event->counter = mark.counter;
    event->value = mark.value;
    event->marked_at = mark.ticks;
    event->work.is_marked = true;
    event->work.stacks.origin = event->work.stacks.origin ?: mark.origin;
    event->work.ranges =
        ranges && *ranges ? g_string_chunk_insert_const(reader->texts, ranges) : NULL;
}

static void add_record(const struct record *record, void *data)
{
    struct reader *reader = data;
    struct call call;
    if (record->kind == CUDATRACE_RECORD_MARK)
        add_mark(reader, record->bytes);
    else if (record->kind == CUDATRACE_RECORD_STACKS)
        open_stacks_note(reader->open_stacks, record);
    else if (record->kind == CUDATRACE_RECORD_CALL &&
             call_init(&call, record, reader->process->functions))
        add_call(reader, &call);
}

/* The thread that noticed may end the process before the guilty launch returns. */
static void add_unreturned_launches(struct reader *reader)
{
    FOR_EACH(const struct unfinished_call *, call, reader->process->unfinished) {
        if (call->function->class != CLASS_LAUNCH || call->depth > 0 ||
            call->start > reader->noticed)
            continue;
        struct stream_event event = {
            .kind = EVENT_WORK,
            .ticks = UINT64_MAX,
            .work = {.function = call->function,
                     .outermost = call->function,
                     .start = call->start,
                     .caller = call->caller,
                     .stacks = unfinished_innermost(reader->process, call)->stacks,
                     .stream = STREAM_PER_THREAD,
                     .thread = call->thread}};
        g_array_append_val(reader->events, event);
    }
}

static int compare_events(const void *left, const void *right)
{
    const struct stream_event *a = left;
    const struct stream_event *b = right;
    return (a->ticks > b->ticks) - (a->ticks < b->ticks);
}

void stream_events_read(struct stream_events *events, const struct process *process,
                        uint64_t noticed)
{
    GStringChunk *texts = g_string_chunk_new(1024);
    g_autoptr(GHashTable) unclaimed =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) open_stacks = open_stacks_create();
    struct reader reader = {process,
                            noticed,
                            process_has_blocking_launches(process),
                            g_array_new(FALSE, FALSE, sizeof(struct stream_event)),
                            g_array_new(FALSE, FALSE, sizeof(struct work)),
                            open_stacks,
                            texts,
                            unclaimed,
                            latest};
    struct trace_damage damage;
    bool is_whole = trace_read_records(process->path, add_record, &reader, &damage, NULL);
    if (noticed && reader.launches_block)
        add_unreturned_launches(&reader);
    g_array_sort(reader.events, compare_events);
    *events = (struct stream_events){reader.events, reader.captured, texts, is_whole};
}
