#include "model/python_stack.h"

#include "support/text.h"

/* A damaged trace may have a loop. */
#define MAX_RECORDS_IN_STACK 256

static void add_stack(const struct process *process, uint64_t id, GPtrArray *frames)
{
    for (int count = 0; id && count < MAX_RECORDS_IN_STACK; count++) {
        const struct field_list *record = process_record(process, CUDATRACE_RECORD_PYTHON, id);
        g_ptr_array_extend_and_steal(frames, frames_of_record(record));
        id = field_number(record, FIELD_parent, 0);
    }
}

GPtrArray *python_frames(const struct process *process, const struct field_list *record)
{
    bool has_traceback = record && (record->kind == CUDATRACE_RECORD_EXCEPTION ||
                                    record->kind == CUDATRACE_RECORD_LIVE_STACK);
    GPtrArray *frames = has_traceback ? frames_of_record(record) : LIST_OWNING(g_free);
    add_stack(process, field_number(record, FIELD_python, 0), frames);
    add_stack(process, field_number(record, FIELD_waiting_python, 0), frames);
    /* Python 3.13 runs a hot __init__ on a frame of its own, which its tracebacks hide too. */
    for (guint i = frames->len; i-- > 0;) {
        if (g_str_equal(((const struct frame *)frames->pdata[i])->file, "__init__"))
            g_ptr_array_remove_index(frames, i);
    }
    return frames;
}

/* Inductor names its files by a hash, in a folder that the user may have chosen. */
static bool is_generated_by_pytorch(const struct frame *frame)
{
    return text_matches(frame->file, "/torchinductor_|^<eval_with_key>|/\\w\\w/c[a-z2-7]{51}\\.py$",
                        0) ||
           (g_str_equal(frame->file, "<string>") && g_str_equal(frame->function, "launcher"));
}

/* NULL for the user's own code. */
static char *find_package(const struct frame *frame)
{
    char *installed = text_match(frame->file, "/(?:site|dist)-packages/([^/.]+)");
    if (installed)
        return installed;
    /* Cython names a file as it was when its package was built. */
    char *compiled = text_match(frame->file, "^(\\w+)/.*\\.(?:pyx|pxi|pxd)$");
    if (compiled)
        return compiled;
    if (is_generated_by_pytorch(frame))
        return g_strdup("torch");
    bool is_standard = text_matches(frame->file, "^<frozen |/lib(64)?/python3\\.\\d+t?/", 0);
    return is_standard ? g_strdup("Python") : NULL;
}

/* Every rank of a job asks about the same few files. */
static char *package_of(const struct frame *frame)
{
    static GHashTable *known;
    if (g_str_equal(frame->file, "<string>"))
        return find_package(frame);
    if (!known)
        known = g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(known, frame->file))
        g_hash_table_insert(known, g_strdup(frame->file), find_package(frame));
    return g_strdup(g_hash_table_lookup(known, frame->file));
}

/* Where the application is itself an installed package, only the innermost one is folded. */
GPtrArray *python_own_frames(const GPtrArray *frames)
{
    GPtrArray *own = g_ptr_array_new();
    g_autofree char *innermost = frames->len ? package_of(frames->pdata[0]) : NULL;
    for (int leniency = 0; leniency < 3 && own->len == 0; leniency++) {
        FOR_EACH(struct frame *, frame, frames) {
            g_autofree char *package = package_of(frame);
            /* A package's start script is outside it. */
            bool is_own = !package && !(frame == list_last(frames) && strstr(frame->file, "/bin/"));
            bool is_other_package =
                package && g_strcmp0(package, innermost) != 0 && !g_str_equal(package, "Python");
            if (is_own || (leniency == 1 && is_other_package) || leniency == 2)
                g_ptr_array_add(own, frame);
        }
    }
    return own;
}

static void append_folded(GString *text, const GPtrArray *frames, const struct frame *first_own)
{
    g_autoptr(GPtrArray) packages = LIST_OWNING(g_free);
    guint count = 0;
    for (; frames->pdata[count] != first_own; count++) {
        g_autofree char *package = package_of(frames->pdata[count]);
        if (package && !g_ptr_array_find_with_equal_func(packages, package, g_str_equal, NULL))
            g_ptr_array_add(packages, g_steal_pointer(&package));
    }
    if (count == 0)
        return;
    g_ptr_array_add(packages, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)packages->pdata);
    g_string_append_printf(text, "; through %u frame%s of %s", count, text_plural(count), names);
}

char *python_describe_own(const GPtrArray *frames, guint limit)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) own = python_own_frames(frames);
    for (guint i = 0; i < MIN(own->len, limit); i++) {
        g_autofree char *frame = frame_describe(own->pdata[i]);
        text_append_item(text, ", ", "%s", frame);
    }
    if (limit > 1 && own->len > limit)
        g_string_append_printf(text, ", and %u more frame%s", own->len - limit,
                               text_plural(own->len - limit));
    return g_string_free(text, FALSE);
}

char *python_describe(const GPtrArray *frames, guint limit)
{
    g_autofree char *described = python_describe_own(frames, limit);
    GString *text = g_string_new(described);
    g_autoptr(GPtrArray) own = python_own_frames(frames);
    if (limit > 1 && own->len > 0)
        append_folded(text, frames, own->pdata[0]);
    return g_string_free(text, FALSE);
}

const struct frame *python_package_frame(const GPtrArray *frames)
{
    g_autoptr(GPtrArray) own = python_own_frames(frames);
    g_autofree char *innermost = frames->len ? package_of(frames->pdata[0]) : NULL;
    FOR_EACH(const struct frame *, frame, frames) {
        g_autofree char *package = package_of(frame);
        if (!package || frame == own->pdata[0])
            break;
        if (!g_str_equal(package, innermost) &&
            !text_matches(package, "^(Python|torch|triton)$", 0))
            return frame;
    }
    return NULL;
}

bool python_frames_share_function(const struct frame *a, const struct frame *b)
{
    return g_str_equal(a->function, b->function) && g_str_equal(a->file, b->file);
}

bool python_frames_share_line(const struct frame *a, const struct frame *b)
{
    return a->line == b->line && python_frames_share_function(a, b);
}
