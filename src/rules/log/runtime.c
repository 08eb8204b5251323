/* Errors that a program printed. A log has the code and not the cause, so the fix is a trace. */
#include <inttypes.h>

#include "common/abi.h"
#include "common/path.h"
#include "cuda/operations.h"
#include "cuda/products.h"
#include "cuda/status.h"
#include "rules/causes/driver.h"
#include "rules/causes/messages.h"
#include "rules/causes/status.h"
#include "rules/causes/toolchain.h"
#include "rules/log/rules.h"
#include "rules/log/runtime.h"
#include "support/lists.h"
#include "support/text.h"

#define MAX_LATER_NAMED 4

const struct status *clue_status(const struct clue *clue)
{
    const struct status *status = NULL;
    if (clue->kind == CLUE_ASSERTION)
        status = status_find(CUDA_LIBRARY_RUNTIME, STATUS_ASSERT);
    if (clue->kind == CLUE_STATUS_NAME)
        status = status_named(clue->parts[0]);
    if (clue->kind == CLUE_STATUS_CODE)
        status = status_find(*clue->parts[1] ? cuda_library_from_label(clue->parts[1])
                                             : CUDA_LIBRARY_RUNTIME,
                             (int)g_ascii_strtoll(clue->detail ?: clue->parts[0], NULL, 10));
    return status && status->name && status->code ? status : NULL;
}

/* 0 for a library's. */
static int cuda_code(const struct status *status)
{
    return cuda_library_is_high_level(status->library) ? 0 : status->code;
}

static const struct rule *rule_for(const struct status *status, const struct clue *clue)
{
    bool is_after_fork =
        cuda_code(status) == STATUS_NOT_INITIALIZED && strstr(clue->excerpt, "fork");
    return is_after_fork ? &rule_cuda_after_fork : rule_for_status(cuda_code(status));
}

static const char *listed_driver(const struct log_survey *survey, const char *kind)
{
    FOR_EACH(const struct field_list *, library, survey->installed) {
        if (g_str_equal(field_text(library, FIELD_soname, ""), "libcuda.so.1"))
            return g_str_equal(field_text(library, FIELD_kind, ""), kind)
                       ? field_text(library, FIELD_path, "")
                       : NULL;
    }
    return NULL;
}

static bool is_compat_folder(const char *folder)
{
    return text_matches(folder, "/compat/*$", G_REGEX_RAW);
}

/* The driver in the first entry of a search path that passes a test, or NULL. */
static char *driver_on_path(const char *library_path, bool (*test)(const char *folder))
{
    g_auto(GStrv) entries = library_path_entries(library_path);
    for (char **entry = entries; *entry; entry++) {
        if (test(*entry))
            return g_build_filename(*entry, "libcuda.so.1", NULL);
    }
    return NULL;
}

/* Where the log shows which driver was loaded, or what hid the GPUs, the cause is known. */
static struct finding *create_for_start_up(const struct log_survey *survey, int code)
{
    const char *library_path = g_hash_table_lookup(survey->variables, "LD_LIBRARY_PATH");
    const char *visible = g_hash_table_lookup(survey->variables, "CUDA_VISIBLE_DEVICES");
    bool is_stub = code == STATUS_STUB_LIBRARY;
    g_autofree char *on_path =
        driver_on_path(library_path, is_stub ? is_stub_folder : is_compat_folder);
    const char *path = on_path;
    if (!path && !survey->is_here)
        path = listed_driver(survey, is_stub ? "stub" : "compat");
    const struct driver_state driver = {
        path, path, NULL, library_path, false, code, survey->installed};
    if (path && is_stub)
        return stub_driver_create(&driver, SEVERITY_ERROR);
    if (path && rule_has_status(&rule_driver_mismatch, code))
        return finding_for_driver(&driver, SEVERITY_ERROR);
    if (code != STATUS_NO_DEVICE || !visible)
        return NULL;
    const struct gpu_access access = {.has_device_files = true};
    struct finding *finding = no_device_create(SEVERITY_ERROR, visible, access);
    no_device_add_fixes(finding, visible, access);
    return finding;
}

/* The runtime also calls the driver "insufficient" when there is none. */
static struct finding *create_for_insufficient_driver(const struct log_survey *survey,
                                                      const struct clue *clue,
                                                      enum severity severity)
{
    bool has_driver = strstr(clue->excerpt, "on your system is too old") != NULL;
    bool has_compat = false;
    FOR_EACH(const struct field_list *, library, survey->installed) {
        const char *kind = field_text(library, FIELD_kind, "");
        if (!g_str_has_prefix(field_text(library, FIELD_soname, ""), "libcuda.so."))
            continue;
        if (g_str_equal(kind, "compat"))
            has_compat = true;
        else if (!g_str_equal(kind, "stub"))
            has_driver = true;
    }
    if (has_driver)
        return driver_too_old_create(&(struct driver_age){0}, severity);
    if (survey->is_here && !has_compat) {
        struct finding *finding = no_driver_create(severity);
        finding_add_evidence(finding, "machine",
                             "no driver's libcuda.so.1 was found here, and the runtime says "
                             "\"insufficient driver\" when there is no driver at all");
        finding_add_fix(finding, "run on a machine with an NVIDIA GPU, and install the NVIDIA "
                                 "driver until nvidia-smi works");
        finding_add_fix(finding, "or, in a container, give it the GPU: docker run --gpus all");
        return finding;
    }
    struct finding *finding = finding_create(
        &rule_driver_too_old, severity,
        "the NVIDIA driver is missing, or is older than the program's CUDA runtime needs");
    finding_add_fix(finding,
                    "run nvidia-smi where the program runs. If it fails, there is no driver: "
                    "install one, or start the container with --gpus all");
    finding_add_fix(finding,
                    "if nvidia-smi works, update the NVIDIA driver, or use a build of the program "
                    "for the CUDA version that nvidia-smi shows, or an earlier one");
    return finding;
}

static struct finding *create(const struct log_survey *survey, const struct status *status,
                              const struct clue *clue)
{
    int code = cuda_code(status);
    const struct rule *rule = rule_for(status, clue);
    bool stops_gpu = status_stops_cuda(code) || rule == &rule_no_device ||
                     rule == &rule_no_kernel_image || rule == &rule_driver_mismatch;
    enum severity severity = clue->is_in_warning && !stops_gpu ? SEVERITY_WARNING : SEVERITY_ERROR;
    if (rule == &rule_driver_too_old)
        return create_for_insufficient_driver(survey, clue, severity);
    struct finding *finding = status_finding_create(rule, status, severity);
    if (status->causes)
        finding_add_evidence(finding, "causes", "%s", status->causes);
    return finding;
}

bool clue_is_vague_status(const struct clue *clue)
{
    const struct status *status = clue_status(clue);
    return status && rule_for(status, clue) == &rule_failed_call;
}

static bool is_fatal(const struct clue *clue)
{
    return clue_status(clue) && status_is_fatal(cuda_code(clue_status(clue)));
}

/* A library's status often only passes on one of CUDA's, which the log has further down. */
static bool is_messenger(const struct log_case *it, const struct clue *clue)
{
    FOR_EACH(const struct clue *, other, it->log->symptoms) {
        if (other->order > clue->order && clue_status(other) &&
            clues_are_of_one_command(other, clue) &&
            (other->line == clue->line
                 ? cuda_code(clue_status(other)) != 0 || clue->kind == CLUE_TENSORRT
                 : is_fatal(other)))
            return true;
    }
    return false;
}

void log_add_statuses(struct finding *finding, const GPtrArray *clues)
{
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    FOR_EACH(const struct clue *, clue, clues) {
        const struct status *status = clue_status(clue);
        if (status && !strstr(names->str, status->name) && count++ < MAX_LATER_NAMED)
            text_append_item(names, ", ", "%s on line %" PRIu64, status->name, clue->line);
    }
    if (names->len)
        finding_add_evidence(finding, "follows", "%s", names->str);
}

static void add_consequences(struct log_case *it, struct finding *finding, const struct clue *cause)
{
    const struct status *own = clue_status(cause);
    g_autoptr(GPtrArray) consequences = g_ptr_array_new();
    FOR_EACH(struct clue *, clue, it->log->symptoms) {
        const struct status *status = clue_status(clue);
        if (!status && clue->kind != CLUE_TENSORRT)
            continue;
        bool is_same = own && status &&
                       (status == own || (cuda_code(own) && cuda_code(status) == cuda_code(own)));
        bool follows = finding->severity == SEVERITY_ERROR &&
                       clues_are_of_one_command(clue, cause) &&
                       (!status || clue_is_vague_status(clue) ||
                        (is_fatal(cause) && clue->order > cause->order));
        if ((is_same || follows) && g_hash_table_add(it->explained, clue) && status && !is_same)
            g_ptr_array_add(consequences, clue);
    }
    log_add_statuses(finding, consequences);
}

struct finding *log_status(struct log_case *it, const struct clue *clue)
{
    const struct status *status = clue_status(clue);
    if (!status || (!cuda_code(status) && is_messenger(it, clue)))
        return NULL;
    int code = cuda_code(status);
    struct finding *finding =
        create_for_start_up(it->survey, code) ?: create(it->survey, status, clue);
    finding_add_number(finding, "code", status->code);
    add_consequences(it, finding, clue);
    if (status_is_fatal(code))
        log_add_run_line(finding, clue, "find the kernel and its line");
    else
        log_add_run_line(finding, clue, "find the exact cause");
    return finding;
}

struct finding *log_tensorrt(struct log_case *it, const struct clue *clue)
{
    if (is_messenger(it, clue) || log_find(it->log, CLUE_STATUS_CODE, NULL))
        return NULL;
    struct finding *finding = tensorrt_error_create();
    add_consequences(it, finding, clue);
    log_add_run_line(finding, clue, "see the call, the layer and the libraries");
    return finding;
}

/* A log does not show the launch's own frame, by which some operations are told from others. */
static const struct operation *operation_of(const struct clue *clue, bool needs_frame)
{
    g_autofree char *text =
        g_strjoin(": ", path_file_name(clue->parts[0]), clue->parts[2], clue->parts[3], NULL);
    FOR_EACH(const struct operation *, operation, operations()) {
        if ((operation->frame != NULL) == needs_frame && !operation->kernel &&
            text_matches(text, operation->assertion, G_REGEX_RAW))
            return operation;
    }
    return NULL;
}

struct finding *log_assertion(struct log_case *it, const struct clue *clue)
{
    const char *expression = clue->parts[3];
    const struct operation *operation = operation_of(clue, false);
    const struct operation *other = operation_of(clue, true);
    struct finding *finding =
        operation ? finding_create(&rule_device_fault, SEVERITY_ERROR, "%s", operation->title)
                  : finding_create(&rule_device_fault, SEVERITY_ERROR,
                                   "a kernel failed an assert: %s", expression);
    finding->blame.fault = FAULT_PROGRAM;
    finding_add_evidence(finding, "assert", "%s", expression);
    finding_add_text(finding, "assertion", expression);
    finding_add_number(finding, "code", STATUS_ASSERT);
    if (operation)
        finding_add_text(finding, "operation", operation->name);
    finding_add_fix(finding, "%s",
                    operation ? operation->fix : "check the kernel's input against that condition");
    if (other) {
        finding_add_evidence(finding, "or", "%s, which fails the same assert", other->title);
        finding_add_fix(finding, "for %s: %s", other->name, other->fix);
    }
    add_consequences(it, finding, clue);
    log_add_run_line(finding, clue,
                     "find the line that launched the kernel (a traceback shows a later line)");
    return finding;
}
