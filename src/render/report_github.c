/* The workflow commands with which GitHub Actions annotates source lines. */
#include "model/python_stack.h"
#include "render/report.h"
#include "render/report_text.h"
#include "support/lists.h"
#include "support/text.h"

/* GitHub cuts a message after 4,096 characters. Counting bytes errs on the safe side. */
#define MAX_MESSAGE_BYTES 4096
#define ROOM_FOR_LEFT_OUT 80
/* At four bytes a character, the title and the first fix still fit together. */
#define MAX_ROW_LENGTH 480

static void print_escaped(FILE *output, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            fprintf(output, "%%%02X", *text);
        else
            fputc(*text, output);
    }
}

/* NULL for a file that is not the repository's. */
static const char *path_in(const char *workspace, const char *file)
{
    size_t length = g_str_equal(workspace, "/") ? 0 : strlen(workspace);
    return strncmp(file, workspace, length) == 0 && file[length] == '/' ? file + length + 1 : NULL;
}

static bool print_place(FILE *output, const GPtrArray *frames, const char *folder,
                        const char *workspace)
{
    FOR_EACH(const struct frame *, frame, frames) {
        if (!frame->file || *frame->file == '<' || frame_is_in_framework(frame))
            continue;
        g_autofree char *file = g_canonicalize_filename(frame->file, folder);
        if (path_in(workspace, file)) {
            fputs("file=", output);
            print_escaped(output, path_in(workspace, file), "%\r\n:,");
            fprintf(output, ",line=%d,", frame->line);
            return true;
        }
    }
    return false;
}

static bool is_essential(char *const *rows, size_t index)
{
    return index == 0 || g_str_has_prefix(rows[index], "  fix ") ||
           g_str_has_prefix(rows[index], "  more ");
}

/* The fixes come last, so a finding that is too long loses evidence in their place. */
static char *fit_message(const char *text)
{
    if (strlen(text) <= MAX_MESSAGE_BYTES)
        return g_strdup(text);
    g_auto(GStrv) rows = g_strsplit(text, "\n", -1);
    size_t count = g_strv_length(rows);
    g_autofree char **kept = g_new0(char *, count);
    size_t room = MAX_MESSAGE_BYTES - ROOM_FOR_LEFT_OUT;
    for (int wants_essential = true; wants_essential >= false; wants_essential--) {
        for (size_t i = 0; i < count; i++) {
            if (is_essential(rows, i) != wants_essential)
                continue;
            /* A fix may be a command to paste, so it is cut only if it must be. */
            bool stays_whole = i > 0 && wants_essential && strlen(rows[i]) < room;
            g_autofree char *row =
                stays_whole ? g_strdup(rows[i]) : text_shorten(rows[i], MAX_ROW_LENGTH);
            if (strlen(row) >= room)
                continue;
            room -= strlen(row) + 1;
            kept[i] = g_steal_pointer(&row);
        }
    }
    GString *message = g_string_new(NULL);
    unsigned left_out = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept[i])
            text_append_item(message, "\n", "%s", kept[i]);
        else
            left_out++;
        g_free(kept[i]);
    }
    if (left_out)
        g_string_append_printf(message, "\n%u row%s did not fit; the text report has every row.",
                               left_out, text_plural(left_out));
    return g_string_free(message, FALSE);
}

static void print_annotation(FILE *output, const struct report *report,
                             const struct finding *finding, const struct render_options *options)
{
    static const char *const commands[] = {"notice", "warning", "error"};
    const struct process *process = finding->processes->len ? finding->processes->pdata[0] : NULL;
    const char *folder = field_text(process ? process->identity : NULL, FIELD_folder, "");
    g_autoptr(GPtrArray) python = python_own_frames(finding->python_stack);
    g_autofree char *text = finding_as_text(report, finding, options);
    fprintf(output, "::%s ", commands[finding->severity]);
    /* Python's relative names start at the process's folder, and a compiler's at the sources'. */
    if (!print_place(output, python, *folder == '/' ? folder : options->workspace,
                     options->workspace))
        print_place(output, finding->stack, options->workspace, options->workspace);
    fprintf(output, "title=cudatrace %s::", finding->rule->name);
    g_autofree char *message = fit_message(g_strchomp(text));
    print_escaped(output, message, "%\r\n");
    fputc('\n', output);
}

void render_github(const struct report *report, const struct render_options *options, FILE *output)
{
    FOR_EACH(const struct finding *, finding, report->findings) {
        if (!finding->excuse)
            print_annotation(output, report, finding, options);
    }
}
