#include "render/closing.h"

#include <inttypes.h>

#include "model/ending.h"
#include "model/exceptions.h"
#include "model/places.h"
#include "support/text.h"

#define MAX_COMMAND_LENGTH 120

char *findings_describe_counts(const GPtrArray *findings)
{
    g_autoptr(GString) counts = g_string_new(NULL);
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        unsigned count = findings_count(findings, severity);
        if (count)
            text_append_item(counts, ", ", "%u %s%s", count, severity_name(severity),
                             text_plural(count));
    }
    return g_strdup(counts->len ? counts->str : "No findings");
}

/* A process that loads no CUDA library leaves no trace, so only the command can hint at why. */
static const char *describe_lack_of_calls(const struct run *run, bool is_verbose)
{
    if (run_touched_cuda(run))
        return "it made no CUDA call";
    g_autofree char *command = process_command(run_leader(run));
    if (is_verbose || text_matches(command, "python|pytest|torchrun|\\.(py|sh)\\b", 0))
        return "it did not use CUDA. No process loaded a CUDA library, as happens with a CPU-only "
               "build of a framework";
    return "it did not use CUDA";
}

static void append_counts(GString *text, const struct report *report, bool is_verbose)
{
    const struct coverage *coverage = report->coverage;
    g_autofree char *counts = findings_describe_counts(report->findings);
    g_string_append(text, counts);
    if (coverage->calls)
        g_string_append_printf(text, " in %" PRIu64 " CUDA call%s", coverage->calls,
                               text_plural(coverage->calls));
    else if (!report->findings->len && !coverage->gaps->len)
        g_string_append_printf(text, ": %s", describe_lack_of_calls(report->run, is_verbose));
    if (coverage->calls && coverage->processes > 1)
        g_string_append_printf(text, " by %u processes", coverage->processes);
}

/* A job that is killed is nearly always in some call, which is no finding but is worth knowing. */
static void append_last_call(GString *text, const struct process *process)
{
    if (process->header.ending == CUDATRACE_ENDING_EXIT || process->was_replaced ||
        !process->unfinished->len)
        return;
    const struct unfinished_call *call = process->unfinished->pdata[0];
    g_autofree char *place = place_of_unfinished(process, call);
    g_string_append_printf(text, ", in %s%s%s", call->function->name, place ? " from " : "",
                           place ?: "");
}

static char *describe_run(const struct report *report, bool is_verbose)
{
    const struct process *leader = run_leader(report->run);
    g_autofree char *command = process_command(leader);
    g_autofree char *shown = text_shorten(command, MAX_COMMAND_LENGTH);
    g_autofree char *age =
        text_duration((double)g_get_real_time() / 1e6 - (double)leader->header.start_unix_ns / 1e9);
    /* An error finding has said what the exception means. */
    bool has_error = findings_count(report->findings, SEVERITY_ERROR) > 0;
    g_autofree char *ending = has_error && !process_died_of_own_mistake(process_program(leader))
                                  ? process_describe_status(leader)
                                  : process_describe_ending(leader);
    GString *text = g_string_new("cudatrace: ");
    append_counts(text, report, is_verbose);
    g_string_append_printf(text, ". %s (started %s ago", shown, age);
    if (is_verbose)
        g_string_append_printf(text, " on %s",
                               field_text(leader->identity, FIELD_host, "an unknown host"));
    g_string_append_printf(text, ") %s", ending);
    if (!report->findings->len)
        append_last_call(text, process_program(leader));
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

/* Behind a shell or torchrun, the run's own status does not say what ended it. */
static void add_first_exception(GPtrArray *sentences, const struct run *run)
{
    const struct process *leader = process_program(run_leader(run));
    const struct process *first = NULL;
    FOR_EACH(const struct process *, process, run->processes) {
        if (process->exception && (!first || process_unix_time(process, process->exception->ticks) <
                                                 process_unix_time(first, first->exception->ticks)))
            first = process;
    }
    if (!first || first == leader)
        return;
    g_autofree char *ending = process_describe_ending(first);
    g_ptr_array_add(sentences, g_strdup_printf("%s[%" PRIu64 "] %s.", process_title(first),
                                               process_id(first), ending));
}

static void add_other_runs(GPtrArray *sentences, const struct run *run, bool is_verbose)
{
    unsigned troubled = run->other_troubled_runs;
    if (!troubled && (!is_verbose || !run->other_runs))
        return;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "This is the latest of %u runs in its folder", run->other_runs + 1);
    if (troubled)
        g_string_append_printf(text, ", and %u of the others may have failed", troubled);
    g_ptr_array_add(sentences,
                    g_string_free(g_string_append(text, "; cudatrace runs lists them."), FALSE));
}

static void add_reassurances(GPtrArray *sentences, const struct report *report)
{
    uint64_t failed = report->coverage->failed_calls;
    if (failed)
        g_ptr_array_add(
            sentences,
            g_strdup_printf(
                "%" PRIu64 " failed without visible harm; cudatrace dump -Z lists them.", failed));
    if (!report->run->launchers->len)
        g_ptr_array_add(sentences, g_strdup("A program that dies before main leaves no trace; for "
                                            "that, use cudatrace run or cudatrace deps."));
}

GPtrArray *closing_sentences(const struct report *report, bool is_verbose)
{
    GPtrArray *sentences = LIST_OWNING(g_free);
    g_ptr_array_add(sentences, describe_run(report, is_verbose));
    if (!findings_count(report->findings, SEVERITY_ERROR))
        add_first_exception(sentences, report->run);
    if (is_verbose && !report->findings->len)
        add_reassurances(sentences, report);
    add_other_runs(sentences, report->run, is_verbose);
    return sentences;
}
