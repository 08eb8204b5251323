#include "render/report_text.h"

#include <inttypes.h>

#include "model/gap_reasons.h"
#include "model/ranks.h"
#include "model/scopes.h"
#include "model/stack.h"
#include "render/closing.h"
#include "render/readable.h"
#include "render/report.h"
#include "support/text.h"

#define TEXT_COLUMN 11
#define HANGING_COLUMN 4
#define SECONDS_OF_SHORT_RUN 60
#define MAX_PROCESSES_NAMED 4

struct page {
    FILE *output;
    const struct render_options *options;
};

static const char *color(const struct page *page, const char *code)
{
    return page->options->has_color ? code : "";
}

/* Goes on from `column`, and wraps to `indentation`. */
static void print_words(const struct page *page, const char *text, size_t column,
                        size_t indentation)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        size_t length = (size_t)g_utf8_strlen(*word, -1);
        if (word != words && page->options->width && column + 1 + length > page->options->width) {
            column = indentation;
            fprintf(page->output, "\n%*s", (int)indentation, "");
        } else if (word != words) {
            column++;
            fputc(' ', page->output);
        }
        fputs(*word, page->output);
        column += length;
    }
}

static void print_sentence(const struct page *page, const char *text)
{
    print_words(page, text, 0, HANGING_COLUMN);
    fputc('\n', page->output);
}

static void print_plain_row(const struct page *page, const char *label, const char *text)
{
    fprintf(page->output, "  %s%-*s%s ", color(page, "\033[36m"), TEXT_COLUMN - 3, label,
            color(page, "\033[m"));
    print_words(page, text, MAX(TEXT_COLUMN, strlen(label) + 3), TEXT_COLUMN);
    fputc('\n', page->output);
}

static void print_row(const struct page *page, const char *label, const char *text)
{
    g_autofree char *readable = readable_text(text);
    print_plain_row(page, label, readable);
}

static char *describe_where(const struct report *report, const struct finding *finding)
{
    GString *text = g_string_new(NULL);
    if (finding->count > 1)
        g_string_printf(text, "%" PRIu64 " times", finding->count);
    guint count = report->run && report->run->processes->len > 1 ? finding->processes->len : 0;
    if (count && ((const struct process *)finding->processes->pdata[0])->rank >= 0) {
        g_autofree char *all = ranks_describe(finding->processes);
        g_autofree char *first = rank_describe(finding->processes->pdata[0]);
        if (count > 1)
            text_append_item(text, ", ", "in %s", all);
        text_append_item(text, ", ", "%sin %s", count > 1 ? "first " : "", first);
        count = 0;
    }
    for (guint i = 0; i < MIN(count, MAX_PROCESSES_NAMED); i++) {
        const struct process *process = finding->processes->pdata[i];
        text_append_item(text, ", ", "%s%s[%" PRIu64 "]", i ? "" : "in ", process_title(process),
                         process_id(process));
    }
    if (count > MAX_PROCESSES_NAMED)
        g_string_append_printf(text, " and %u more", count - MAX_PROCESSES_NAMED);
    return g_string_free(text, text->len == 0);
}

/* In a short run, the heading's start time says as much. */
static char *describe_when(const struct report *report, const struct finding *finding)
{
    if (!report->run || !finding->processes->len ||
        finding->last_time - (double)run_leader(report->run)->header.start_unix_ns / 1e9 <
            SECONDS_OF_SHORT_RUN)
        return NULL;
    g_autofree char *first = text_time(finding->first_time);
    g_autofree char *last = text_time(finding->last_time);
    return first ? g_strjoin(" to ", first, g_strcmp0(first, last) ? last : NULL, NULL) : NULL;
}

/* Some rules know who is not to blame, even where the run does not show who is. */
static const char *possible_owners(const struct rule *rule)
{
    if (rule == &rule_bad_ordinal || rule == &rule_out_of_memory)
        return "the program's or the environment's";
    if (rule == &rule_device_fault || rule == &rule_hang)
        return "the program's or the machine's";
    return "not known";
}

char *blame_describe(const struct rule *rule, struct blame blame)
{
    static const char *const owners[] = {[FAULT_PROGRAM] = "the program's",
                                         [FAULT_ENVIRONMENT] = "the environment's",
                                         [FAULT_MACHINE] = "the machine's"};
    static const char *const retries[] = {[RETRY_NO] = "a retry will not help",
                                          [RETRY_YES] = "a retry can help",
                                          [RETRY_ELSEWHERE] =
                                              "a retry on another GPU or node can help",
                                          [RETRY_UNKNOWN] = NULL};
    enum fault_owner fault = blame_fault(blame);
    return g_strjoin("; ", fault == FAULT_UNKNOWN ? possible_owners(rule) : owners[fault],
                     retries[blame_retry(blame)], NULL);
}

void finding_print_circumstances(const struct report *report, const struct finding *finding,
                                 row_printer *print, void *data)
{
    g_autofree char *where = describe_where(report, finding);
    g_autofree char *when = describe_when(report, finding);
    if (where)
        print("seen", where, data);
    if (when)
        print("when", when, data);
    if (finding->confidence != CONFIDENCE_CERTAIN)
        print("caution", "this is the likely cause, but it is not proven", data);
    g_autofree char *blame = blame_describe(finding->rule, finding->blame);
    if (finding->severity != SEVERITY_NOTE)
        print("fault", blame, data);
}

void finding_print_reference(const struct finding *finding, row_printer *print, void *data)
{
    if (finding->severity == SEVERITY_NOTE || !rule_is_built_in(finding->rule))
        return;
    g_autofree char *command = g_strconcat("cudatrace explain ", finding->rule->name, NULL);
    print("more", command, data);
}

static void print_row_on(const char *label, const char *text, void *page)
{
    print_row(page, label, text);
}

static void print_stack(const struct page *page, const char *label, const GPtrArray *frames)
{
    for (guint i = 0; i < frames->len; i++) {
        g_autofree char *frame = frame_describe(frames->pdata[i]);
        print_row(page, i ? "" : label, frame);
    }
}

static void print_stacks(const struct page *page, const struct finding *finding)
{
    const char *subject = finding_stack_subject(finding);
    if (subject) {
        g_autofree char *text =
            g_strdup_printf("the stack below is that of %s; the cause may lie elsewhere", subject);
        print_plain_row(page, "frames", text);
    }
    print_stack(page, "python", finding->python_stack);
    print_stack(page, "stack", finding->stack);
}

static void print_title(const struct page *page, const struct finding *finding, const char *text)
{
    static const char *const colors[] = {"\033[1;34m", "\033[1;33m", "\033[1;31m"};
    g_autofree char *kind =
        g_strdup_printf("%s[%s]", severity_name(finding->severity), finding->rule->name);
    g_autofree char *title = readable_text(text);
    fprintf(page->output, "%s%s%s: ", color(page, colors[finding->severity]), kind,
            color(page, "\033[0;1m"));
    print_words(page, title, strlen(kind) + strlen(": "), HANGING_COLUMN);
    fprintf(page->output, "%s\n", color(page, "\033[m"));
}

/* The notes of a log or of a machine answer what was asked. So do those of a live run. */
static bool is_aside(const struct page *page, const struct report *report,
                     const struct finding *finding)
{
    return report->run && run_leader(report->run)->outcome != OUTCOME_RUNNING &&
           finding->severity == SEVERITY_NOTE && !finding->excuse && !page->options->is_verbose &&
           !page->options->shows_stacks;
}

/* A program may miss many libraries before it does without a GPU, so only the last note says that.
 */
static bool tells_of_unused_gpu(const struct page *page, const struct report *report,
                                const struct finding *finding)
{
    const struct finding *last = NULL;
    FOR_EACH(const struct finding *, other, report->findings) {
        if (other->succeeded_without_gpu && is_aside(page, report, other))
            last = other;
    }
    return finding == last;
}

static void print_aside(const struct page *page, const struct report *report,
                        const struct finding *finding)
{
    g_autofree char *scope = scope_path(finding->scope);
    g_autofree char *line = finding_describe_place(finding);
    const char *place = *scope ? scope : line;
    g_autoptr(GString) title = g_string_new(finding->title);
    if (finding->succeeded_without_gpu && tells_of_unused_gpu(page, report, finding))
        g_string_append(title, ", and the program never used a GPU");
    if (*place && !strstr(finding->title, place))
        g_string_append_printf(title, "; in %s", place);
    print_title(page, finding, title->str);
    if (!*place && finding->fixes->len)
        print_plain_row(page, "fix", finding->fixes->pdata[0]);
}

static void print_finding(const struct page *page, const struct report *report,
                          const struct finding *finding)
{
    if (is_aside(page, report, finding)) {
        print_aside(page, report, finding);
        return;
    }
    print_title(page, finding, finding->title);
    g_autofree char *scope = scope_path(finding->scope);
    if (finding->scope)
        print_plain_row(page, "in", scope);
    if (finding->excuse) {
        print_row(page, "excused", finding_evidence(finding, finding->excuse));
        return;
    }
    FOR_EACH(const struct evidence *, evidence, finding->evidence)
        print_row(page, evidence->label, evidence->text);
    if (page->options->shows_stacks)
        print_stacks(page, finding);
    finding_print_circumstances(report, finding, print_row_on, (void *)page);
    /* A fix may be a command to paste. */
    FOR_EACH(const char *, fix, finding->fixes)
        print_plain_row(page, "fix", fix);
    finding_print_reference(finding, print_row_on, (void *)page);
}

char *finding_as_text(const struct report *report, const struct finding *finding,
                      const struct render_options *options)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    const struct render_options plain = {.shows_stacks = options->shows_stacks, .is_verbose = true};
    print_finding(&(struct page){stream, &plain}, report, finding);
    fclose(stream);
    return text;
}

static void print_coverage(const struct page *page, const struct report *report)
{
    FOR_EACH(const struct gap *, gap, report->coverage->gaps) {
        if (!page->options->is_verbose && !gap_needs_attention(gap))
            continue;
        /* A trace may come from a later release, or from anyone. */
        g_autofree char *text =
            gap_reason_named(gap->reason)
                ? g_strdup_printf("%s (cudatrace explain %s)", gap->text, gap->reason)
                : g_strdup(gap->text);
        print_row(page, "coverage", text);
    }
}

static void print_closing(const struct page *page, const struct report *report)
{
    unsigned shortened = 0;
    FOR_EACH(const struct finding *, finding, report->findings) {
        if (is_aside(page, report, finding))
            shortened++;
    }
    g_autoptr(GPtrArray) sentences = closing_sentences(report, page->options->is_verbose);
    g_autoptr(GString) first = g_string_new(sentences->pdata[0]);
    if (shortened)
        g_string_append_printf(first, " To see the note%s in full, use cudatrace report -v.",
                               text_plural(shortened));
    print_sentence(page, first->str);
    for (guint i = 1; i < sentences->len; i++)
        print_sentence(page, sentences->pdata[i]);
}

static void print_run(const struct page *page, const struct report *report)
{
    const struct section *section = report->section;
    const struct finding *previous = NULL;
    FOR_EACH(const struct finding *, finding, report->findings) {
        if (previous && !is_aside(page, report, previous))
            fputc('\n', page->output);
        print_finding(page, report, finding);
        previous = finding;
    }
    if (previous && !is_aside(page, report, previous))
        fputc('\n', page->output);
    print_closing(page, report);
    print_coverage(page, report);
    if (section->text->len)
        fprintf(page->output, "\n%s", section->text->str);
    if (section->details->len && page->options->is_verbose)
        fprintf(page->output, "\n%s", section->details->str);
}

void render_text(const struct report *report, const struct render_options *options, FILE *output)
{
    const struct page page = {output, options};
    if (report->run) {
        print_run(&page, report);
        return;
    }
    const char *section = report->section->text->str;
    fputs(section, output);
    FOR_EACH(const struct finding *, finding, report->findings) {
        fputc('\n', output);
        print_finding(&page, report, finding);
    }
    if (*section || report->findings->len)
        fputc('\n', output);
    g_autofree char *counts = findings_describe_counts(report->findings);
    fprintf(output, "%s.\n", counts);
}
