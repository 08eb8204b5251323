#include "model/stack.h"

#include <inttypes.h>

#include "common/path.h"
#include "cuda/products.h"
#include "model/symbolizer.h"
#include "support/demangle.h"
#include "support/text.h"

#define STUB_PREFIX "__device_stub_"

static GArray *addresses_of(const struct field_list *record)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    char *at = (char *)field_text(record, FIELD_stack, "");
    for (uint64_t address = 0; (address = g_ascii_strtoull(at, &at, 16));)
        g_array_append_val(addresses, address);
    return addresses;
}

static void add_frame(GPtrArray *frames, const struct frame *frame)
{
    g_ptr_array_add(frames, g_memdup2(frame, sizeof *frame));
}

static void add_address(const struct process *process, uint64_t address, uint64_t ticks,
                        GPtrArray *frames)
{
    const struct object *object = process_object_at(process, address, ticks);
    /* A return address can already belong to the next line. */
    const GPtrArray *places = object ? symbolizer_lookup(process, object, address - 1) : NULL;
    if (!places || places->len == 0) {
        add_frame(frames, &(struct frame){.object = object, .address = address});
        return;
    }
    FOR_EACH(const struct source_place *, place, places)
        add_frame(frames,
                  &(struct frame){object, address, place->function, place->file, place->line});
}

GPtrArray *stack_frames(const struct process *process, const struct field_list *record)
{
    GPtrArray *frames = LIST_OWNING(g_free);
    g_autoptr(GArray) addresses = addresses_of(record);
    for (guint i = 0; i < addresses->len; i++)
        add_address(process, g_array_index(addresses, uint64_t, i), record->ticks, frames);
    return frames;
}

GPtrArray *stack_of_address(const struct process *process, uint64_t address, uint64_t ticks)
{
    GPtrArray *frames = LIST_OWNING(g_free);
    if (address)
        add_address(process, address, ticks, frames);
    return frames;
}

static bool is_named_like(const struct frame *frame, const char *pattern)
{
    return frame->function && text_matches(frame->function, pattern, 0);
}

static bool is_in_cuda(const struct frame *frame)
{
    enum cuda_library library = frame->object ? frame->object->name.library : CUDA_LIBRARY_NONE;
    return library != CUDA_LIBRARY_NONE && !cuda_library_is_high_level(library);
}

static bool is_in_libc(const struct frame *frame)
{
    return frame->object &&
           text_matches(frame->object->path, "/(libc|libpthread|ld-linux)[.-][^/]*$", 0);
}

static bool is_in_cxx_library(const struct frame *frame)
{
    return (frame->file && strstr(frame->file, "/include/c++/")) ||
           (frame->object && strstr(frame->object->path, "/libstdc++"));
}

/* A static runtime lies in the program's own object, so only names give it away. */
static bool is_cuda_plumbing(const struct process *process, const struct frame *frame)
{
    if (is_in_cuda(frame) ||
        is_named_like(frame,
                      "^(libcudart_static_|__cuda|cudart::|(void )?__(wrapper__)?device_stub_)"))
        return true;
    /* TensorRT's public methods are inline, so they lie in the program's object too. */
    if (is_named_like(frame, "^nvinfer1::I(Builder|CudaEngine|ExecutionContext|Runtime)::") ||
        (frame->file && text_matches(frame->file, "/(cuda_runtime|Nv(Infer|Onnx)\\w*)\\.h$", 0)))
        return true;
    /* cudaMalloc is the runtime's, but a program may well have a cudaCheck of its own. */
    if (!is_named_like(frame, "^(cudaError )?cuda[A-Z]"))
        return false;
    const char *name = g_str_has_prefix(frame->function, "cudaError ")
                           ? strchr(frame->function, ' ') + 1
                           : frame->function;
    g_autofree char *bare = g_strndup(name, strcspn(name, "<("));
    return process_call_count(process, bare) > 0 || g_str_has_prefix(bare, "cudaLaunch") ||
           !frame->file;
}

/* nvcc turns a launch into a call of a host function with the kernel's name, which calls the stub.
 */
static bool is_kernel_stand_in(const struct frame *frame, const struct frame *callee)
{
    const char *stub = callee->function ? strstr(callee->function, STUB_PREFIX) : NULL;
    if (!stub || !frame->function)
        return false;
    g_autofree char *name = name_without_parameters(frame->function);
    name[strcspn(name, "<")] = '\0';
    const char *last_part = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    g_autofree char *as_mangled = g_strdup_printf("%zu%s", strlen(last_part), last_part);
    return strstr(stub, as_mangled) || g_str_has_prefix(stub + strlen(STUB_PREFIX), last_part);
}

GPtrArray *stack_own_frames(const struct process *process, const struct field_list *record)
{
    GPtrArray *frames = stack_frames(process, record);
    guint first = 0;
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = frames->pdata[i];
        if (is_cuda_plumbing(process, frame) ||
            (i > 0 && is_kernel_stand_in(frame, frames->pdata[i - 1])))
            first = i + 1;
        else if (frame->function && !is_in_libc(frame))
            break;
    }
    if (first < frames->len)
        g_ptr_array_remove_range(frames, 0, first);

    while (frames->len > 1) {
        const struct frame *last = list_last(frames);
        if (!is_in_libc(last) && !is_named_like(last, "^_start$"))
            break;
        g_ptr_array_set_size(frames, (gint)frames->len - 1);
    }
    return frames;
}

bool frame_is_in_framework(const struct frame *frame)
{
    const struct object *object = frame->object;
    return object && (product_of(object->path) ||
                      text_matches(object->path,
                                   "/(site|dist)-packages/|/lib-dynload/|/(lib)?python3[^/]*$|"
                                   "/lib(torch|c10|onnxruntime|tensorflow|ffi)[^/]*$",
                                   0));
}

bool frame_is_own(const struct frame *frame)
{
    return frame->object && !frame_is_in_framework(frame) && !is_in_libc(frame) &&
           !is_in_cxx_library(frame);
}

guint stack_first_own(const GPtrArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        if (frame_is_own(frames->pdata[i]))
            return i;
    }
    return 0;
}

GPtrArray *stack_of_own_address(const struct process *process, uint64_t address, uint64_t ticks)
{
    GPtrArray *frames = stack_of_address(process, address, ticks);
    while (frames->len && is_cuda_plumbing(process, frames->pdata[0]))
        g_ptr_array_remove_index(frames, 0);
    return frames;
}

static void append_frame(GString *text, const struct frame *frame, bool names_object)
{
    const char *object = frame->object ? path_file_name(frame->object->path) : NULL;
    if (frame->function) {
        g_autofree char *name = name_of_frame(frame->function);
        g_string_append(text, name);
    } else if (object) {
        g_string_append_printf(text, "%s+%#" PRIx64, object, frame->address - frame->object->bias);
    } else {
        g_string_append_printf(text, "%#" PRIx64, frame->address);
    }
    if (frame->file)
        g_string_append_printf(text, " at %s:%d", path_file_name(frame->file), frame->line);
    if (frame->function && object && names_object)
        g_string_append_printf(text, " (%s)", object);
}

char *frame_describe(const struct frame *frame)
{
    GString *text = g_string_new(NULL);
    append_frame(text, frame, true);
    return g_string_free(text, FALSE);
}

static void append_folded(GString *text, const GPtrArray *frames, guint count)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++) {
        const struct frame *frame = frames->pdata[i];
        if (frame_is_in_framework(frame) && g_hash_table_add(named, (void *)frame->object))
            g_string_append_printf(text, "%s %s", g_hash_table_size(named) == 1 ? "; through" : ",",
                                   path_file_name(frame->object->path));
    }
}

char *stack_describe(const GPtrArray *frames, guint limit)
{
    GString *text = g_string_new(NULL);
    const struct frame *previous = NULL;
    guint shown = 0;
    guint next = stack_first_own(frames);
    for (; next < frames->len && shown < limit; next++) {
        const struct frame *frame = frames->pdata[next];
        bool is_same_object = previous && previous->object == frame->object;
        /* More bare offsets in the same library would say nothing, nor would std::invoke. */
        if ((is_same_object && !frame->function) || (previous && is_in_cxx_library(frame)))
            continue;
        if (shown++)
            g_string_append(text, ", ");
        append_frame(text, frame, !is_same_object);
        previous = frame;
    }
    if (next < frames->len)
        g_string_append_printf(text, ", and %u more frame%s", frames->len - next,
                               text_plural(frames->len - next));
    append_folded(text, frames, stack_first_own(frames));
    return g_string_free(text, FALSE);
}

bool stack_includes(const struct field_list *record, const struct object *object)
{
    g_autoptr(GArray) addresses = addresses_of(record);
    for (guint i = 0; object && i < addresses->len; i++) {
        uint64_t address = g_array_index(addresses, uint64_t, i);
        if (address >= object->start && address < object->end)
            return true;
    }
    return false;
}

GPtrArray *frames_of_record(const struct field_list *record)
{
    g_autoptr(GPtrArray) functions = field_texts(record, FIELD_function);
    g_autoptr(GPtrArray) files = field_texts(record, FIELD_file);
    g_autoptr(GPtrArray) lines = field_texts(record, FIELD_line);
    GPtrArray *frames = LIST_OWNING(g_free);
    for (guint i = 0; i < functions->len && i < files->len && i < lines->len; i++) {
        struct frame frame = {.function = functions->pdata[i],
                              .file = files->pdata[i],
                              .line = (int)g_ascii_strtoll(lines->pdata[i], NULL, 10)};
        g_ptr_array_add(frames, g_memdup2(&frame, sizeof frame));
    }
    return frames;
}
