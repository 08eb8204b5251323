#include "model/coverage.h"

#include <inttypes.h>

#include "common/abi.h"
#include "common/path.h"
#include "model/gap_reasons.h"
#include "model/libraries.h"
#include "support/text.h"

static void gap_destroy(struct gap *gap)
{
    g_free(gap->reason);
    g_free(gap->text);
    g_free(gap);
}

static bool may_hide_failures(const char *reason)
{
    const struct gap_reason *known = gap_reason_named(reason);
    return !known || known->hides_failures != HIDES_NEVER;
}

/* Takes the text. */
static void add_judged_gap(struct coverage *coverage, const char *reason, char *text,
                           bool hides_failures)
{
    struct gap *known = g_hash_table_lookup(coverage->by_text, text);
    if (known) {
        known->hides_failures |= hides_failures;
        g_free(text);
        return;
    }
    struct gap gap = {g_strdup(reason), text, hides_failures};
    g_ptr_array_add(coverage->gaps, g_memdup2(&gap, sizeof gap));
    g_hash_table_insert(coverage->by_text, text, list_last(coverage->gaps));
}

static void add_gap(struct coverage *coverage, const char *reason, char *text)
{
    add_judged_gap(coverage, reason, text, may_hide_failures(reason));
}

/* What is lost after a device fault is not dated. */
static bool has_overwritten_since(const struct process *process, uint64_t ticks)
{
    const struct cudatrace_header *header = &process->header;
    return header->overwritten_chunks &&
           (!header->overwritten_until || header->overwritten_until >= ticks ||
            process_first_fault(process));
}

/* Without CUPTI, the runtimes inside NVIDIA's libraries are unseen too, but those libraries report
 * for themselves. */
static bool hides_failures_in(const struct process *process, const char *reason, uint64_t ticks)
{
    const struct gap_reason *known = gap_reason_named(reason);
    if (known && known->hides_failures != HIDES_SOMETIMES)
        return known->hides_failures == HIDES_ALWAYS;
    if (g_str_equal(reason, "too-many-failures"))
        return has_overwritten_since(process, ticks);
    if (!g_str_has_prefix(reason, "cupti-"))
        return true;
    FOR_EACH(const struct object *, object, process->objects) {
        if (object_has_own_runtime(object))
            return true;
    }
    return !process_knows_runtimes(process);
}

static char *describe_recorded(const char *reason, const char *detail)
{
    const struct gap_reason *known = gap_reason_named(reason);
    if (!known || !known->before)
        return g_strdup_printf("%s %s", reason, detail);
    return g_strconcat(known->before, known->after ? detail : NULL, known->after, NULL);
}

static void add_file_gaps(struct coverage *coverage, const struct process *process)
{
    const struct cudatrace_header *header = &process->header;
    g_autofree char *name = text_clean(path_file_name(process->path), -1);
    if (process->damage.is_truncated)
        add_gap(coverage, "truncated",
                g_strdup_printf("%s is truncated, and was read as far as it goes", name));
    if (process->damage.bad_chunks)
        add_gap(coverage, "damaged",
                g_strdup_printf("%s is damaged in %u place%s, where records were skipped", name,
                                process->damage.bad_chunks,
                                text_plural(process->damage.bad_chunks)));
    if (header->write_errno)
        add_gap(coverage, "write-failed",
                g_strdup_printf("%s could not grow (%s), so records may be missing", name,
                                g_strerror((int)header->write_errno)));
    if (header->dropped_records)
        add_gap(coverage, "dropped-records",
                g_strdup_printf("%s lacks %" PRIu64 " record%s, for which it had no room", name,
                                header->dropped_records, text_plural(header->dropped_records)));
    if (header->overwritten_chunks)
        add_gap(
            coverage, "ring-wrapped",
            g_strdup("the oldest successful calls were overwritten; failures and totals are kept"));
}

static void add_functions(struct coverage *coverage, const struct process *process)
{
    g_autoptr(GString) unknown = g_string_new(NULL);
    for (guint id = 0; id < process->functions->len; id++) {
        const struct function *function = process->functions->pdata[id];
        if (!function)
            continue;
        coverage->calls += function->total.calls;
        coverage->failed_calls += function->total.failures;
        /* This one returns a structure, so it has no status to miss. */
        if (function->class == CLASS_UNKNOWN && function->total.calls &&
            !function_is(function, "cudaCreateChannelDesc"))
            text_append_item(unknown, ", ", "%s", function->name);
    }
    if (unknown->len)
        add_gap(coverage, "unknown-functions",
                g_strdup_printf(
                    "cudatrace does not know these functions, so their calls were only counted: %s",
                    unknown->str));
}

/* CUPTI does not start on a dead context, which the next call then finds. Nothing was missed. */
static bool is_cupti_after_fault(const struct process *process, const struct field_list *gap)
{
    FOR_EACH(const struct site *, site, process->sites) {
        if (status_is_fatal(site_result(site)))
            return g_str_equal(field_text(gap, FIELD_reason, ""), "cupti-failed") &&
                   process_seconds(process, gap->ticks, site_first(site)->call.record.start) < 1;
    }
    return false;
}

/* A program that calls only the driver has no runtime for CUPTI to watch. */
static bool is_cupti_needless(const struct process *process, const char *reason)
{
    FOR_EACH(const struct object *, object, process->objects) {
        if (object->asked_for_export_table)
            return false;
    }
    return g_str_has_prefix(reason, "cupti-") && process_knows_runtimes(process) &&
           !process_has_lost_records(process);
}

static void add_recorded_gaps(struct coverage *coverage, const struct process *process)
{
    g_autoptr(GPtrArray) gaps = process_records(process, CUDATRACE_RECORD_GAP);
    FOR_EACH(const struct field_list *, gap, gaps) {
        const char *reason = field_text(gap, FIELD_reason, "unknown");
        if (!is_cupti_after_fault(process, gap) && !is_cupti_needless(process, reason))
            add_judged_gap(coverage, reason,
                           describe_recorded(reason, field_text(gap, FIELD_detail, "")),
                           hides_failures_in(process, reason, gap->ticks));
    }
}

/* Launchers count the traces that their commands wrote. */
static void add_missing_traces(struct coverage *coverage, const struct run *run)
{
    uint64_t written = 0;
    FOR_EACH(const struct process *, launcher, run->launchers) {
        g_autoptr(GPtrArray) records = process_records(launcher, CUDATRACE_RECORD_TRACES);
        written += field_number(list_last(records), FIELD_count, 0);
    }
    /* An unreadable trace has a gap of its own. */
    uint64_t found = (uint64_t)run->processes->len + run->skipped->len;
    if (found >= written || run->is_one_family)
        return;
    uint64_t missing = written - found;
    const char *verb = missing == 1 ? "is" : "are";
    add_gap(coverage, "traces-missing",
            g_strdup_printf("the run wrote %" PRIu64 " process trace%s, and %" PRIu64
                            " %s missing; read or copy the whole folder of traces, or send a run "
                            "with cudatrace pack",
                            written, text_plural(written), missing, verb));
}

void coverage_init(struct coverage *coverage, const struct run *run)
{
    *coverage = (struct coverage){.processes = run->processes->len,
                                  .gaps = LIST_OWNING(gap_destroy),
                                  .by_text = g_hash_table_new(g_str_hash, g_str_equal)};
    FOR_EACH(const char *, reason, run->skipped)
        add_gap(coverage, "unreadable", g_strdup(reason));
    add_missing_traces(coverage, run);
    FOR_EACH(const struct process *, launcher, run->launchers) {
        add_file_gaps(coverage, launcher);
        add_recorded_gaps(coverage, launcher);
        if (launcher->header.untraced_errno)
            add_gap(coverage, "untraced-process",
                    g_strdup_printf("a process used CUDA, but could not write its trace: %s",
                                    g_strerror((int)launcher->header.untraced_errno)));
        if (!launcher->header.preload_seen && run->processes->len == 0)
            add_gap(coverage, "no-preload",
                    g_strdup("the preload never started, so nothing was recorded: the program died "
                             "before main, or is statically linked or set-uid"));
        else if (launcher->header.status == EXIT_LOADER_FAILED && !run_touched_cuda(run))
            add_gap(coverage, "child-not-started",
                    g_strdup("status 127 often means that a child process could not load its "
                             "libraries, which leaves no trace; to check a program's libraries, "
                             "run cudatrace deps PROGRAM"));
    }
    FOR_EACH(const struct process *, process, run->processes) {
        add_file_gaps(coverage, process);
        add_functions(coverage, process);
        add_recorded_gaps(coverage, process);
    }
}

void coverage_add(struct coverage *coverage, const struct coverage *other)
{
    coverage->calls += other->calls;
    coverage->failed_calls += other->failed_calls;
    coverage->processes += other->processes;
    FOR_EACH(const struct gap *, gap, other->gaps)
        add_judged_gap(coverage, gap->reason, g_strdup(gap->text), gap->hides_failures);
}

void coverage_deinit(struct coverage *coverage)
{
    g_hash_table_unref(coverage->by_text);
    g_ptr_array_unref(coverage->gaps);
}

bool gap_needs_attention(const struct gap *gap)
{
    const struct gap_reason *known = gap_reason_named(gap->reason);
    return gap->hides_failures || (known && known->is_always_shown);
}
