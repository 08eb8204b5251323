#include "model/method_calls.h"

#include "cuda/status.h"

bool method_call_has_class(const struct method_call *call, const char *class)
{
    return g_str_equal(field_text(call->record, FIELD_class, ""), class);
}

bool method_call_has_outcome(const struct method_call *call, const char *outcome)
{
    return g_str_equal(field_text(call->record, FIELD_outcome, ""), outcome);
}

static void method_call_destroy(struct method_call *call)
{
    g_ptr_array_unref(call->tensors);
    g_ptr_array_unref(call->errors);
    g_ptr_array_unref(call->warnings);
    g_free(call);
}

static struct method_call *method_call_create(const struct field_list *record)
{
    struct method_call *call = g_new(struct method_call, 1);
    *call = (struct method_call){.record = record,
                                 .function = field_text(record, FIELD_function, "a call"),
                                 .start = field_number(record, FIELD_start, 0),
                                 .context = field_number(record, FIELD_id, 0),
                                 .tensors = g_ptr_array_new(),
                                 .errors = g_ptr_array_new(),
                                 .warnings = g_ptr_array_new()};
    return call;
}

static int compare_records(const void *left, const void *right)
{
    uint64_t a = (*(const struct field_list *const *)left)->ticks;
    uint64_t b = (*(const struct field_list *const *)right)->ticks;
    return (a > b) - (a < b);
}

static void add_tensors(const struct process *process, const GPtrArray *calls)
{
    g_autoptr(GHashTable) by_start = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GPtrArray) tensors = process_records(process, CUDATRACE_RECORD_TENSOR);
    FOR_EACH(struct method_call *, call, calls)
        g_hash_table_insert(by_start, &call->start, call);
    g_ptr_array_sort(tensors, compare_records);
    FOR_EACH(struct field_list *, tensor, tensors) {
        uint64_t start = field_number(tensor, FIELD_start, 0);
        struct method_call *call = g_hash_table_lookup(by_start, &start);
        if (call)
            g_ptr_array_add(call->tensors, tensor);
    }
}

/* The first call on its thread to end after it, or NULL. `next` is the first on any thread. */
static struct method_call *call_after(const GPtrArray *calls, guint next,
                                      const struct field_list *line)
{
    for (; next < calls->len; next++) {
        struct method_call *call = calls->pdata[next];
        if (call->record->thread == line->thread)
            return call;
    }
    return NULL;
}

static void add_messages(const struct process *process, const struct method_calls *calls)
{
    g_autoptr(GPtrArray) lines = process_log(process, "tensorrt");
    g_ptr_array_sort(lines, compare_records);
    guint next = 0;
    FOR_EACH(struct field_list *, line, lines) {
        while (next < calls->calls->len &&
               ((const struct method_call *)calls->calls->pdata[next])->record->ticks < line->ticks)
            next++;
        struct method_call *call = call_after(calls->calls, next, line);
        bool is_inside = call && call->start <= line->ticks;
        bool led_to_build =
            call && method_call_builds(call) && method_call_has_outcome(call, "failed");
        if (!g_str_equal(field_text(line, FIELD_level, ""), "warning"))
            g_ptr_array_add(is_inside || led_to_build ? call->errors : calls->other_errors, line);
        else if (is_inside)
            g_ptr_array_add(call->warnings, line);
    }
}

static void link_recoveries(const GPtrArray *calls)
{
    g_autoptr(GHashTable) next = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = calls->len; i-- > 0;) {
        struct method_call *call = calls->pdata[i];
        const char *class = field_text(call->record, FIELD_class, "");
        const char *context = field_text(call->record, FIELD_id, "");
        g_autofree char *own = g_strconcat(class, " context ", context, NULL);
        g_autofree char *run = g_strconcat("run context ", context, NULL);
        g_autofree char *sibling =
            g_strconcat(class, " engine ", field_text(call->record, FIELD_handle, ""), NULL);
        call->recovery = g_hash_table_lookup(next, own);
        call->sibling_recovery = g_hash_table_lookup(next, sibling);
        call->next_run = g_hash_table_lookup(next, run);
        if (method_call_has_outcome(call, "recovered")) {
            g_hash_table_insert(next, g_steal_pointer(&own), call);
            g_hash_table_insert(next, g_steal_pointer(&sibling), call);
        }
    }
}

/* In TensorRT 8, buildSerializedNetwork calls buildEngineWithConfig, and fails when that does. */
static void drop_inner_build(GPtrArray *calls, const struct method_call *outer)
{
    for (guint i = calls->len; method_call_builds(outer) && i-- > 0;) {
        const struct method_call *inner = calls->pdata[i];
        if (inner->record->ticks < outer->start)
            break;
        if (inner->record->thread == outer->record->thread && method_call_builds(inner) &&
            method_call_has_outcome(inner, "failed"))
            g_ptr_array_remove_index(calls, i);
    }
}

void method_calls_init(struct method_calls *calls, const struct process *process)
{
    g_autoptr(GPtrArray) records = process_records(process, CUDATRACE_RECORD_TENSORRT_CALL);
    *calls = (struct method_calls){LIST_OWNING(method_call_destroy), g_ptr_array_new()};
    g_ptr_array_sort(records, compare_records);
    FOR_EACH(const struct field_list *, record, records) {
        struct method_call *call = method_call_create(record);
        drop_inner_build(calls->calls, call);
        g_ptr_array_add(calls->calls, call);
    }
    add_tensors(process, calls->calls);
    add_messages(process, calls);
    link_recoveries(calls->calls);
}

void method_calls_deinit(struct method_calls *calls)
{
    g_ptr_array_unref(calls->calls);
    g_ptr_array_unref(calls->other_errors);
}

static bool has_logged(const struct method_call *call, const struct status *status)
{
    FOR_EACH(const struct field_list *, error, call->errors) {
        for (char *const *words = status->messages; words && *words; words++) {
            if (strstr(field_text(error, FIELD_text, ""), *words + (**words == '~')))
                return true;
        }
    }
    return false;
}

int method_call_logged_fault(const struct method_call *call)
{
    FOR_EACH(const struct status *, status, statuses()) {
        if (status->library == CUDA_LIBRARY_RUNTIME && status_is_fatal(status->code) &&
            has_logged(call, status))
            return status->code;
    }
    return 0;
}
