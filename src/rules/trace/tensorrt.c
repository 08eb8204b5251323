/* TensorRT's rules that rest on no call of a method: its versions, and its other errors. */
#include "common/tensorrt_abi.h"
#include "cuda/releases.h"
#include "model/method_calls.h"
#include "model/scopes.h"
#include "model/stack.h"
#include "rules/causes/messages.h"
#include "rules/evidence/evidence.h"
#include "rules/evidence/tensorrt_messages.h"
#include "rules/trace/detectors.h"
#include "support/text.h"

/* A library runs programs that were built with its own or an earlier minor version's headers. */
static void examine_versions(struct diagnosis *diagnosis, const struct field_list *record)
{
    const struct process *process = diagnosis->process;
    uint64_t header = field_number(record, FIELD_header, 0);
    uint64_t library = field_number(record, FIELD_library, 0);
    bool is_other_major = tensorrt_major((int)header) != tensorrt_major((int)library);
    if (!header || !library || (!is_other_major && header / 100 <= library / 100))
        return;
    enum severity severity = is_other_major ? SEVERITY_WARNING : SEVERITY_NOTE;
    bool was_refused = !field_number(record, FIELD_created, 1);
    if ((was_refused || process_stopped_after(process, record->ticks)) &&
        !diagnosis_has_error(diagnosis))
        severity = SEVERITY_ERROR;
    g_autofree char *built = tensorrt_version_text(header);
    g_autofree char *loaded = tensorrt_version_text(library);
    struct finding *finding = finding_create(
        &rule_tensorrt_version, severity,
        "the program was built with the headers of TensorRT %s, but loaded TensorRT %s", built,
        loaded);
    finding->confidence =
        was_refused || severity != SEVERITY_ERROR ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY;
    const struct object *object = process_object(process, field_number(record, FIELD_object, 0));
    finding_add_text(finding, "header_version", built);
    finding_add_text(finding, "library_version", loaded);
    if (object) {
        finding_add_text(finding, "library", object->path);
        finding_add_evidence(finding, "loaded", "%s", object_file(object));
    }
    finding_add_evidence(finding, "call", "%s %s", field_text(record, FIELD_function, "?"),
                         was_refused ? "returned nothing" : "succeeded");
    evidence_stack(process, finding, record);
    finding_add_fix(finding,
                    "put TensorRT %s first on the library path, or rebuild with the headers of %s",
                    built, loaded);
    diagnosis_report(diagnosis, finding, record->ticks);
}

static void report_message(struct diagnosis *diagnosis, struct finding *finding,
                           const struct field_list *line)
{
    evidence_stack(diagnosis->process, finding, line);
    evidence_tensorrt_error(finding, line);
    diagnosis_report(diagnosis, finding, line->ticks);
}

/* A global engine's destructor often complains, when the exit status has been chosen already. */
static bool was_logged_at_exit(const struct process *process, const struct field_list *line)
{
    if (process->header.ending != CUDATRACE_ENDING_EXIT)
        return false;
    g_autoptr(GPtrArray) frames = stack_frames(process, line);
    FOR_EACH(const struct frame *, frame, frames) {
        if (frame->function &&
            text_matches(frame->function, "^((__GI_)?exit|__run_exit_handlers|_?Py_Finalize\\w*)$",
                         0))
            return true;
    }
    return false;
}

/* A parser's errors, and all those of a version whose methods are not followed. Programs try a
 * cached engine and then build another, so only what a process stopped at is an error. */
static void examine_messages(struct diagnosis *diagnosis, const GPtrArray *lines)
{
    const struct process *process = diagnosis->process;
    g_autoptr(GPtrArray) last = g_ptr_array_new();
    g_autoptr(GPtrArray) no_warnings = g_ptr_array_new();
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    FOR_EACH(struct field_list *, line, lines) {
        bool is_last = process_stopped_after(process, line->ticks) &&
                       line->ticks >= process_activity(process, line->thread)->last_work &&
                       !was_logged_at_exit(process, line);
        g_ptr_array_add(is_last ? last : earlier, line);
    }
    const struct field_list *line = NULL;
    struct finding *finding =
        finding_for_errors(process, last->len ? last : earlier, no_warnings, &line);
    if (last->len && !finding) {
        finding = tensorrt_error_create();
        finding->confidence = CONFIDENCE_LIKELY;
    }
    if (finding && !last->len && finding->confidence != CONFIDENCE_CERTAIN) {
        finding_destroy(finding);
    } else if (finding) {
        finding->severity = last->len ? SEVERITY_ERROR : SEVERITY_NOTE;
        report_message(diagnosis, finding, line);
    }
}

static void suggest_log(struct diagnosis *diagnosis, const struct field_list *record)
{
    struct finding *finding = finding_create(
        &rule_tensorrt_error, SEVERITY_NOTE,
        "no CUDA failure explains the ending, and TensorRT's own errors were not recorded");
    finding_add_fix(finding, "if TensorRT complained, rerun without turning its log off");
    diagnosis_report(diagnosis, finding, record->ticks);
}

void detect_tensorrt(struct diagnosis *diagnosis)
{
    g_autoptr(GPtrArray) creations = process_records(diagnosis->process, CUDATRACE_RECORD_TENSORRT);
    g_autoptr(GHashTable) headers = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const struct field_list *, record, creations) {
        if (g_hash_table_add(headers, (void *)field_text(record, FIELD_header, "")))
            examine_versions(diagnosis, record);
    }
    if (diagnosis_has_error(diagnosis))
        return;
    struct method_calls calls;
    method_calls_init(&calls, diagnosis->process);
    examine_messages(diagnosis, calls.other_errors);
    method_calls_deinit(&calls);
    if (creations->len && !field_number(creations->pdata[0], FIELD_heard, 1) &&
        diagnosis->process->outcome == OUTCOME_FAILED)
        suggest_log(diagnosis, creations->pdata[0]);
}
