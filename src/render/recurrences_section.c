#include "render/recurrences_section.h"

#include "render/readable.h"
#include "render/report_text.h"
#include "support/text.h"

static json_t *one_gpu_json(const struct recurrence *recurrence, unsigned spared)
{
    return json_pack("{s:s, s:s, s:I, s:o*}", "gpu", recurrence->gpu, "host", recurrence->host,
                     "other_gpus", (json_int_t)spared, "rank",
                     recurrence->rank >= 0 ? json_integer(recurrence->rank) : NULL);
}

static json_t *recurrence_json(const struct recurrence *recurrence, unsigned spared)
{
    g_autofree char *first = text_time(recurrence->first_time);
    g_autofree char *last = text_time(recurrence->last_time);
    json_t *runs = json_array();
    FOR_EACH(const char *, name, recurrence->runs)
        json_array_append_new(runs, json_text(name));
    return json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:I, s:o, s:s*, s:s*, s:o*}", "fingerprint",
        recurrence->fingerprint, "rule", recurrence->rule->name, "title", recurrence->title,
        "fault", blame_fault_name(recurrence->blame), "retry", blame_retry_name(recurrence->blame),
        "run_count", (json_int_t)recurrence->runs->len, "runs", runs, "first_time", first,
        "last_time", last, "keeps_to", spared ? one_gpu_json(recurrence, spared) : NULL);
}

static void print_one_gpu(struct section *section, const struct recurrence *recurrence,
                          unsigned spared)
{
    g_autofree char *gpu = readable_uuid(recurrence->gpu);
    section_print(
        section,
        "  gpu      always %s on %s; the same command ran on %u other GPU%s without this error",
        gpu, recurrence->host, spared, text_plural(spared));
    if (recurrence->rank >= 0 && blame_fault(recurrence->blame) != FAULT_MACHINE)
        section_print(
            section,
            "  fix      the error was also always in rank %d, so give that rank another GPU: if "
            "the error follows the rank, it is a bug, and if it stays with the GPU, the GPU is bad",
            recurrence->rank);
    else
        section_print(section, "  fix      keep jobs off that GPU, and test it with dcgmi diag");
}

static void print_recurrence(struct section *section, const struct recurrence *recurrence,
                             unsigned spared)
{
    g_autofree char *title = readable_text(recurrence->title);
    g_autofree char *blame = blame_describe(recurrence->rule, recurrence->blame);
    g_autofree char *first = text_time(recurrence->first_time);
    g_autofree char *last = text_time(recurrence->last_time);
    unsigned count = recurrence->runs->len;
    section_print(section, "%s", "");
    section_print(section, "error[%s]: %s", recurrence->rule->name, title);
    section_print(section, "  seen     in %u run%s, %s%s%s; fingerprint %s", count,
                  text_plural(count), first ?: "?", count > 1 ? " to " : "",
                  count > 1 ? last ?: "?" : "", recurrence->fingerprint);
    section_print(section, "  fault    %s", blame);
    if (spared)
        print_one_gpu(section, recurrence, spared);
}

void section_add_recurrences(struct section *section, const struct recurrences *recurrences)
{
    json_t *errors = json_array();
    FOR_EACH(const struct recurrence *, recurrence, recurrences->list) {
        unsigned spared = recurrence_spared_gpus(recurrences, recurrence);
        json_array_append_new(errors, recurrence_json(recurrence, spared));
        print_recurrence(section, recurrence, spared);
    }
    json_object_set_new(section->json, "errors", errors);
}
