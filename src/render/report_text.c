#include <inttypes.h>

#include "model/stack.h"
#include "render/report.h"
#include "support/text.h"

#define TEXT_COLUMN 11
#define MAX_COMMAND_LENGTH 120
#define MAX_PROCESSES_NAMED 4

struct page {
    FILE *output;
    const struct render_options *options;
};

static const char *color(const struct page *page, const char *code)
{
    return page->options->has_color ? code : "";
}

static void print_row(const struct page *page, const char *label, const char *text)
{
    fprintf(page->output, "  %s%-*s%s", color(page, "\033[36m"), TEXT_COLUMN - 3, label,
            color(page, "\033[m"));
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    size_t column = TEXT_COLUMN - 1;
    for (char **word = words; *word; word++) {
        size_t length = (size_t)g_utf8_strlen(*word, -1) + 1;
        if (page->options->width && word != words && column + length > page->options->width) {
            column = TEXT_COLUMN - 1;
            fprintf(page->output, "\n%*s", (int)column, "");
        }
        fprintf(page->output, " %s", *word);
        column += length;
    }
    fputc('\n', page->output);
}

static void print_where(const struct page *page, const struct report *report,
                        const struct finding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (finding->count > 1)
        g_string_printf(text, "%" PRIu64 " times", finding->count);
    guint count = report->run->processes->len > 1 ? finding->processes->len : 0;
    for (guint i = 0; i < MIN(count, MAX_PROCESSES_NAMED); i++) {
        const struct process *process = finding->processes->pdata[i];
        text_append_item(text, ", ", "%s%s[%" PRIu64 "]", i ? "" : "in ",
                         field_text(process->identity, "title", "?"), process_id(process));
    }
    if (count > MAX_PROCESSES_NAMED)
        g_string_append_printf(text, " and %u more", count - MAX_PROCESSES_NAMED);
    if (text->len)
        print_row(page, "seen", text->str);
}

static void print_finding(const struct page *page, const struct report *report,
                          const struct finding *finding)
{
    static const char *const colors[] = {"\033[1;34m", "\033[1;33m", "\033[1;31m"};
    fprintf(page->output, "\n%s%s[%s]%s: %s%s\n", color(page, colors[finding->severity]),
            severity_name(finding->severity), finding->rule, color(page, "\033[0;1m"),
            finding->title, color(page, "\033[m"));
    FOR_EACH(const struct evidence *, evidence, finding->evidence)
        print_row(page, evidence->label, evidence->text);
    for (guint i = 0; page->options->shows_stacks && i < finding->stack->len; i++) {
        g_autofree char *frame = frame_describe(finding->stack->pdata[i]);
        print_row(page, i ? "" : "stack", frame);
    }
    print_where(page, report, finding);
    if (finding->confidence != CONFIDENCE_CERTAIN)
        print_row(page, "caution", "this is the likely cause, but the trace does not prove it");
    FOR_EACH(const char *, fix, finding->fixes)
        print_row(page, "fix", fix);
}

static void print_heading(const struct page *page, const struct run *run)
{
    const struct process *leader = run_leader(run);
    g_autofree char *command = process_command(leader);
    g_autofree char *shown =
        g_utf8_substring(command, 0, MIN(g_utf8_strlen(command, -1), MAX_COMMAND_LENGTH));
    g_autofree char *age =
        text_duration((double)g_get_real_time() / 1e6 - (double)leader->header.start_unix_ns / 1e9);
    g_autofree char *ending = process_describe_ending(leader);
    fprintf(page->output, "cudatrace: %s%s (on %s, started %s ago) %s\n", shown,
            g_str_equal(shown, command) ? "" : "...",
            field_text(leader->identity, "host", "an unknown host"), age, ending);
}

static void print_summary(const struct page *page, const struct report *report)
{
    const struct coverage *coverage = report->coverage;
    if (!run_touched_cuda(report->run) && report->findings->len == 0) {
        if (coverage->gaps->len == 0)
            fputs("No findings: it did not use CUDA.\n", page->output);
        return;
    }
    g_autoptr(GString) counts = g_string_new(NULL);
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
        unsigned count = findings_count(report->findings, severity);
        if (count)
            text_append_item(counts, ", ", "%u %s%s", count, severity_name(severity),
                             text_plural(count));
    }
    guint processes = report->run->processes->len;
    fprintf(page->output, "%s%s in %" PRIu64 " CUDA call%s by %u process%s",
            counts->len ? "\n" : "", counts->len ? counts->str : "No findings", coverage->calls,
            text_plural(coverage->calls), processes, processes == 1 ? "" : "es");
    if (!counts->len && coverage->failed_calls)
        fprintf(page->output,
                "; %" PRIu64 " failed without visible harm (cudatrace dump -Z lists them)",
                coverage->failed_calls);
    fputs(".\n", page->output);
    if (!counts->len && !coverage->calls && report->run->launchers->len == 0)
        fputs("A program that dies before main leaves no trace; for that, use: cudatrace run -- "
              "PROGRAM\n",
              page->output);
}

void render_text(const struct report *report, const struct render_options *options, FILE *output)
{
    const struct page page = {output, options};
    print_heading(&page, report->run);
    FOR_EACH(const struct finding *, finding, report->findings)
        print_finding(&page, report, finding);
    print_summary(&page, report);
    FOR_EACH(const struct gap *, gap, report->coverage->gaps)
        print_row(&page, "coverage", gap->text);
}
