/* The HTML report's frame: its head, what it says of the run, and the order of its parts. */
#include <inttypes.h>

#include "common/embed_table.h"
#include "model/ending.h"
#include "render/closing.h"
#include "render/html/parts.h"
#include "support/text.h"

EMBED_FILE(style, HTML_FOLDER "/page.css");
EMBED_FILE(script, HTML_FOLDER "/page.js");

/* With this, the browser runs our script alone and fetches nothing, whatever a trace holds. */
static void print_policy(FILE *output)
{
    guint8 digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)script_rows, -1);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *hash = g_base64_encode(digest, size);
    fprintf(output,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n",
            hash);
}

static void print_head(const struct report *report, const char *counts, FILE *output)
{
    const struct finding *first = report->findings->len ? report->findings->pdata[0] : NULL;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          output);
    print_policy(output);
    html_print(output, "<title>cudatrace: %s</title>\n", first ? first->title : counts);
    fprintf(output, "<style>\n%s</style>\n</head>\n", style_rows);
}

static void print_header(const struct report *report, const char *counts, FILE *output)
{
    html_print(output, "<header>\n<p class=\"brand\">cudatrace report</p>\n<h1>%s</h1>\n", counts);
    if (report->run) {
        const struct process *leader = run_leader(report->run);
        guint processes = report->run->processes->len;
        g_autofree char *command = process_command(leader);
        g_autofree char *ending = process_describe_ending(leader);
        g_autofree char *started = text_time((double)leader->header.start_unix_ns / 1e9);
        html_print(output, "<p><code class=\"command\">%s</code> %s.</p>\n", command, ending);
        html_print(output,
                   "<p class=\"quiet\">Started on %s at %s. %" PRIu64
                   " CUDA call%s by %u process%s.</p>\n",
                   field_text(leader->identity, FIELD_host, "an unknown host"), started ?: "?",
                   report->coverage->calls, text_plural(report->coverage->calls), processes,
                   processes == 1 ? "" : "es");
    }
    fputs("</header>\n<nav hidden><span id=\"links\"></span><input id=\"search\" type=\"search\" "
          "placeholder=\"Search\" aria-label=\"Search the report\">"
          "<output id=\"matches\" for=\"search\"></output></nav>\n",
          output);
}

static void print_gaps(const struct coverage *coverage, FILE *output)
{
    if (!coverage || !coverage->gaps->len)
        return;
    fputs(
        "<section id=\"coverage\" data-name=\"Coverage\">\n<h2>What could not be seen</h2>\n<ul>\n",
        output);
    FOR_EACH(const struct gap *, gap, coverage->gaps)
        html_print(output, "<li data-find>%s</li>\n", gap->text);
    fputs("</ul>\n</section>\n", output);
}

static void print_devices(const struct process *process, FILE *output)
{
    uint64_t version = field_number(process->driver, FIELD_version, 0);
    const char *module = field_text(process->identity, FIELD_kernel_module, NULL);
    g_autoptr(GString) driver = g_string_new(module);
    if (version)
        text_append_item(driver, ", ", "for CUDA up to %" PRIu64 ".%" PRIu64, version / 1000,
                         version % 1000 / 10);
    if (driver->len)
        html_print_row("driver", driver->str, output);
    g_autoptr(GPtrArray) devices = process_records(process, CUDATRACE_RECORD_DEVICE);
    FOR_EACH(const struct field_list *, device, devices) {
        g_autofree char *memory = text_bytes(field_number(device, FIELD_memory, 0));
        html_print(output, "<div><dt>GPU %s</dt><dd>%s, compute capability %s.%s, %s</dd></div>\n",
                   field_text(device, FIELD_ordinal, "?"), field_text(device, FIELD_name, "?"),
                   field_text(device, FIELD_capability_major, "?"),
                   field_text(device, FIELD_capability_minor, "?"), memory);
    }
}

static void print_process(const struct process *process, FILE *output)
{
    g_autofree char *name = html_process_name(process);
    g_autofree char *command = process_command(process);
    g_autofree char *ending = process_describe_ending(process);
    html_print(output, "<div class=\"card\" data-find>\n<h3>%s %s</h3>\n<dl>\n", name, ending);
    html_print_row("command", command, output);
    html_print(output, "<div><dt>host</dt><dd>%s, Linux %s%s</dd></div>\n",
               field_text(process->identity, FIELD_host, "?"),
               field_text(process->identity, FIELD_linux, "?"),
               field_number(process->identity, FIELD_container, 0) ? ", in a container" : "");
    print_devices(process, output);
    fputs("</dl>\n<details><summary>Search paths and CUDA settings</summary><ul class=\"code\">\n",
          output);
    for (guint i = 0; process->environment && i < process->environment->clean->len; i++)
        html_print(output, "<li>%s</li>\n", (const char *)process->environment->clean->pdata[i]);
    fputs("</ul></details>\n</div>\n", output);
}

static void print_processes(const struct report *report, FILE *output)
{
    g_autoptr(GPtrArray) chosen = html_chosen_processes(report);
    if (chosen->len == 0)
        g_ptr_array_add(chosen, (void *)run_leader(report->run));
    fputs("<section id=\"machine\" data-name=\"Machine\">\n<h2>Machine</h2>\n", output);
    FOR_EACH(const struct process *, process, chosen)
        print_process(process, output);
    if (chosen->len < report->run->processes->len)
        html_print(
            output,
            "<p class=\"quiet\">The charts and this list cover %u of the %u processes.</p>\n",
            chosen->len, report->run->processes->len);
    fputs("</section>\n", output);
}

void render_html(const struct report *report, const struct render_options *options, FILE *output)
{
    (void)options;
    g_autofree char *counts = findings_describe_counts(report->findings);
    print_head(report, counts, output);
    fputs("<body>\n", output);
    print_header(report, counts, output);
    fputs("<main>\n", output);
    html_print_findings(report, output);
    print_gaps(report->coverage, output);
    if (report->run) {
        html_print_timelines(report, output);
        html_print_memory(report, output);
        html_print_libraries(report, output);
        print_processes(report, output);
    } else {
        html_print(output,
                   "<section id=\"details\" data-name=\"Details\">\n<h2>Details</h2>\n"
                   "<pre class=\"card\" data-find>%s</pre>\n</section>\n",
                   report->section->text->str);
    }
    fprintf(output,
            "</main>\n<footer>Made by cudatrace " CUDATRACE_VERSION ". This file needs no network."
            "</footer>\n<script>%s</script>\n</body>\n</html>\n",
            script_rows);
}
