#include "rules/causes/core_findings.h"

#include <inttypes.h>

#include "common/abi.h"
#include "common/path.h"
#include "cuda/operations.h"
#include "cuda/pointer_types.h"
#include "finding/catalog.h"
#include "model/addresses.h"
#include "model/stack.h"
#include "support/demangle.h"
#include "support/text.h"

/* Where Linux puts mappings, the GPU's among them. */
#define LOWEST_LIKELY_ADDRESS ((uint64_t)1 << 32)
#define HIGHEST_LIKELY_ADDRESS ((uint64_t)1 << 48)

const struct exception *core_exception(const struct field_list *core)
{
    uint64_t number = field_number(core, FIELD_exception, 0);
    return number ? exception_find(number, field_number(core, FIELD_recursion, 0) > 0) : NULL;
}

/* An exception that has no entry of its own says no more than error 719 does. */
bool core_shows_bug(const struct field_list *core)
{
    return core_exception(core) && core_exception(core)->status != STATUS_LAUNCH_FAILED;
}

char *core_kernel(const struct field_list *core)
{
    const char *name = field_text(core, FIELD_kernel, "");
    return *name ? demangle(name) : NULL;
}

static char *short_name(const struct field_list *core)
{
    g_autofree char *kernel = core_kernel(core);
    return kernel ? kernel_short_name(kernel) : g_strdup("a kernel");
}

static GPtrArray *frames_of(const struct field_list *core)
{
    GPtrArray *frames = frames_of_record(core);
    FOR_EACH(struct frame *, frame, frames) {
        if (!*frame->file)
            frame->file = NULL;
        if (!*frame->function)
            frame->function = "a function";
    }
    return frames;
}

/* The innermost line that the user wrote, or else any. NULL if the code has no lines. */
static const struct frame *find_own_line(const GPtrArray *frames)
{
    const struct frame *any = NULL;
    FOR_EACH(const struct frame *, frame, frames) {
        if (frame->file && !is_device_library_file(frame->file))
            return frame;
        any = frame->file ? frame : any;
    }
    return any;
}

char *core_describe_fault(const struct field_list *core)
{
    g_autofree char *name = short_name(core);
    g_autoptr(GPtrArray) frames = frames_of(core);
    const struct frame *line = find_own_line(frames);
    const char *deed = core_exception(core)->deed;
    return line ? g_strdup_printf("%s %s, at %s:%d", name, deed, path_file_name(line->file),
                                  line->line)
                : g_strdup_printf("%s %s", name, deed);
}

static void add_code(struct finding *finding, const struct field_list *core)
{
    g_autoptr(GPtrArray) frames = frames_of(core);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH(const struct frame *, frame, frames) {
        g_autofree char *described = frame_describe(frame);
        text_append_item(text, ", ", "%s", described);
    }
    uint64_t repeats = field_number(core, FIELD_recursion, 0);
    if (repeats)
        g_string_append_printf(text, "; %" PRIu64 " more recursive call%s not shown", repeats,
                               text_plural(repeats));
    const struct frame *line = find_own_line(frames);
    if (!line)
        return;
    finding_add_evidence(finding, "code", "%s", text->str);
    finding_add_text(finding, "source_file", line->file);
    finding_add_number(finding, "source_line", line->line);
}

static void add_position(struct finding *finding, const struct field_list *core)
{
    uint32_t block[3];
    uint32_t thread[3];
    if (!field_triple(core, FIELD_block_index, block))
        return;
    g_autoptr(GString) text = g_string_new(field_number(core, FIELD_likely, 0) ? "probably " : "");
    g_string_append_printf(text, "block (%u,%u,%u)", block[0], block[1], block[2]);
    if (field_triple(core, FIELD_thread_index, thread))
        g_string_append_printf(text, ", thread (%u,%u,%u)", thread[0], thread[1], thread[2]);
    else if (field_bytes(core, FIELD_warp))
        g_string_append_printf(text, ", warp %" PRIu64, field_number(core, FIELD_warp, 0));
    finding_add_evidence(finding, "where", "%s", text->str);
}

static void add_running(struct finding *finding, const struct field_list *core)
{
    g_autoptr(GPtrArray) lines = field_texts(core, FIELD_running);
    g_autoptr(GPtrArray) others = field_texts(core, FIELD_sibling);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *name = short_name(core);
    FOR_EACH(const char *, line, lines) {
        char *place = NULL;
        uint64_t warps = g_ascii_strtoull(line, &place, 10);
        text_append_item(text, ", ", "%" PRIu64 " warp%s at%s", warps, text_plural(warps), place);
    }
    if (field_bytes(core, FIELD_kernel))
        finding_add_evidence(finding, "dumped", "%s was running%s%s", name,
                             text->len ? ", with " : "", text->str);
    FOR_EACH(const char *, other, others) {
        g_autofree char *kernel = demangle(other);
        g_autofree char *other_name = kernel_short_name(kernel);
        finding_add_evidence(finding, "also", "%s was running too", other_name);
    }
}

void core_add_evidence(struct finding *finding, const struct field_list *core)
{
    if (field_bytes(core, FIELD_error))
        finding_add_evidence(finding, "core", "the dump could not be read: %s",
                             field_text(core, FIELD_error, ""));
    add_running(finding, core_exception(core) ? NULL : core);
    add_code(finding, core);
    add_position(finding, core);
}

void core_add_parameters(struct finding *finding, const struct field_list *core)
{
    g_autofree char *kernel = core_kernel(core);
    g_autoptr(GPtrArray) types = kernel ? name_parameters(kernel) : NULL;
    g_autoptr(GArray) arguments = address_arguments(core);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < arguments->len; i++) {
        const struct address_argument *argument =
            &g_array_index(arguments, struct address_argument, i);
        bool is_address =
            types ? argument->number < types->len && strchr(types->pdata[argument->number], '*')
                  : argument->address >= LOWEST_LIKELY_ADDRESS &&
                        argument->address < HIGHEST_LIKELY_ADDRESS;
        if (is_address && argument->address)
            text_append_item(text, ", ", "argument %u is %#" PRIx64, argument->number + 1,
                             argument->address);
        else if (is_address && !argument->is_host)
            text_append_item(text, ", ", "argument %u is NULL", argument->number + 1);
    }
    if (text->len)
        finding_add_evidence(finding, "pointer", "%s", text->str);
}

static void add_stack_fix(struct finding *finding, const struct field_list *core)
{
    uint64_t limit = field_number(core, FIELD_stack_limit, 0);
    finding_add_fix(finding,
                    "a thread's stack has %" PRIu64
                    " bytes%s; raise that with cudaDeviceSetLimit(cudaLimitStackSize, BYTES) "
                    "before the launch, or turn the recursion into a loop",
                    limit ?: DEFAULT_STACK_BYTES, limit ? "" : " by default");
}

/* A virtual call on an object that was copied from the host faults as any bad address does. */
static bool takes_object(const char *kernel)
{
    g_autoptr(GPtrArray) types =
        kernel && !kernel_is_of_framework(kernel) ? name_parameters(kernel) : NULL;
    for (guint i = 0; types && i < types->len; i++) {
        if (g_str_has_suffix(types->pdata[i], "*") && !pointer_alignment(types->pdata[i]))
            return true;
    }
    return false;
}

void core_add_fixes(struct finding *finding, const struct field_list *core)
{
    const struct exception *exception = core_exception(core);
    g_autofree char *kernel = core_kernel(core);
    g_autoptr(GPtrArray) frames = frames_of(core);
    if (exception && exception->is_about_stack)
        add_stack_fix(finding, core);
    else if (exception && exception->fix)
        finding_add_fix(finding, "%s", exception->fix);
    if (exception && exception->status == STATUS_ILLEGAL_ADDRESS && !exception->is_about_stack &&
        takes_object(kernel))
        finding_add_fix(
            finding,
            "if that line calls a virtual method or follows a pointer inside an object, make the "
            "object on the device: a copy from the host holds the host's addresses");
    if (kernel && frames->len && !find_own_line(frames) && !kernel_is_of_framework(kernel))
        finding_add_fix(finding,
                        "build the kernel with -lineinfo, which does not slow it, to see the line");
}

static void add_launch(struct finding *finding, const struct field_list *core)
{
    g_autofree char *kernel = core_kernel(core);
    g_autofree char *name = short_name(core);
    g_autofree char *headline = kernel ? name_for_headline(kernel) : NULL;
    uint32_t grid[3];
    uint32_t block[3];
    if (headline)
        finding_add_text(finding, "kernel", headline);
    if (field_triple(core, FIELD_grid, grid) && field_triple(core, FIELD_block, block))
        finding_add_evidence(finding, "launch", "%s, grid (%u,%u,%u), block (%u,%u,%u)", name,
                             grid[0], grid[1], grid[2], block[0], block[1], block[2]);
}

struct finding *core_finding(const struct field_list *core)
{
    const struct exception *exception = core_exception(core);
    g_autofree char *fault = exception ? core_describe_fault(core) : NULL;
    g_autofree char *name = short_name(core);
    struct finding *finding = NULL;
    if (exception)
        finding = finding_create(&rule_device_fault, SEVERITY_ERROR, "%s (error %d)", fault,
                                 exception->status);
    else if (field_bytes(core, FIELD_grid))
        finding = finding_create(&rule_hang, SEVERITY_NOTE,
                                 "nothing had faulted, and %s was running", name);
    else
        finding = finding_create(&rule_hang, SEVERITY_NOTE,
                                 "nothing had faulted, and no kernel was running");
    if (core_shows_bug(core))
        finding->blame.fault = FAULT_PROGRAM;
    core_add_evidence(finding, core);
    add_launch(finding, core);
    core_add_parameters(finding, core);
    core_add_fixes(finding, core);
    if (exception && exception->status == STATUS_ASSERT)
        finding_add_fix(finding, UNPRINTED_ASSERTION_FIX);
    return finding;
}
