#include "model/python_stack.h"
#include "model/scopes.h"
#include "render/html/parts.h"
#include "support/text.h"

#define MAX_SUSPECTS_SHOWN 100

static void print_frames(const GPtrArray *frames, guint first, guint end, FILE *output)
{
    for (guint i = first; i < end; i++) {
        const struct frame *frame = frames->pdata[i];
        g_autofree char *text = frame_describe(frame);
        html_print(output, "<li title=\"%s\">%s</li>\n",
                   frame->file
                       ?: frame->object ? frame->object->path
                                        : "",
                   text);
    }
}

/* Folds each run of frames that are not among `own`. */
static void print_stack(const char *title, const char *subject, const GPtrArray *frames,
                        GPtrArray *own, FILE *output)
{
    if (frames->len == 0)
        return;
    html_print(output, "<details><summary>%s%s%s, %u frame%s</summary><ul class=\"code\">\n", title,
               subject ? " of " : "", subject ?: "", frames->len, text_plural(frames->len));
    for (guint first = 0, end = 0; first < frames->len; first = end) {
        bool is_own = g_ptr_array_find(own, frames->pdata[first], NULL);
        while (end < frames->len && !!g_ptr_array_find(own, frames->pdata[end], NULL) == is_own)
            end++;
        bool is_folded = !is_own && end - first > 1 && own->len;
        if (is_folded)
            html_print(
                output,
                "<li><details class=\"quiet\"><summary>%u frames of libraries</summary><ul>\n",
                end - first);
        print_frames(frames, first, end, output);
        fputs(is_folded ? "</ul></details></li>\n" : "", output);
    }
    fputs("</ul></details>\n", output);
}

static void print_stacks(const struct finding *finding, FILE *output)
{
    g_autoptr(GPtrArray) own_python = python_own_frames(finding->python_stack);
    g_autoptr(GPtrArray) own_native = g_ptr_array_new();
    FOR_EACH(struct frame *, frame, finding->stack) {
        if (frame_is_own(frame))
            g_ptr_array_add(own_native, frame);
    }
    const char *subject = finding_stack_subject(finding);
    print_stack("Python stack", subject, finding->python_stack, own_python, output);
    print_stack("Native stack", subject, finding->stack, own_native, output);
}

static void print_suspects(const GPtrArray *suspects, FILE *output)
{
    guint count = MIN(suspects->len, MAX_SUSPECTS_SHOWN);
    if (count < 2)
        return;
    html_print(output,
               "<details><summary>The last %u pieces of work that had not finished</summary>"
               "<ul class=\"code\">\n",
               count);
    for (guint i = suspects->len - count; i < suspects->len; i++) {
        const struct suspect *suspect = suspects->pdata[i];
        html_print(output, "<li>%s <span class=\"quiet\">%s</span></li>\n",
                   suspect->name ?: suspect->function, suspect->caller ?: "");
    }
    fputs("</ul></details>\n", output);
}

static void print_finding(const struct report *report, guint index, FILE *output)
{
    const struct finding *finding = report->findings->pdata[index];
    const char *severity = severity_name(finding->severity);
    html_print(output,
               "<article id=\"finding-%u\" class=\"card %s\" data-find>\n"
               "<p class=\"rule\"><b>%s</b> %s</p>\n<h3>%s</h3>\n<dl class=\"chain\">\n",
               index + 1, severity, severity, finding->rule->name, finding->title);
    g_autofree char *scope = scope_path(finding->scope);
    if (finding->scope)
        html_print_row("in", scope, output);
    FOR_EACH(const struct evidence *, evidence, finding->evidence)
        html_print_row(evidence->label, evidence->text, output);
    finding_print_circumstances(report, finding, html_print_row, output);
    fputs("</dl>\n", output);
    if (finding->fixes->len) {
        fputs("<dl class=\"fixes\">\n", output);
        FOR_EACH(const char *, fix, finding->fixes)
            html_print_row("fix", fix, output);
        finding_print_reference(finding, html_print_row, output);
        fputs("</dl>\n", output);
    }
    print_stacks(finding, output);
    print_suspects(finding->suspects, output);
    fputs("</article>\n", output);
}

void html_print_findings(const struct report *report, FILE *output)
{
    if (report->findings->len == 0)
        return;
    fputs("<section id=\"findings\" data-name=\"Findings\">\n<h2>Findings</h2>\n", output);
    for (guint i = 0; i < report->findings->len; i++)
        print_finding(report, i, output);
    fputs("</section>\n", output);
}
