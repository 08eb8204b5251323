#include "rules/log/memory.h"

#include "support/lists.h"

static const char *part_of(const struct clue *clue, const char *name)
{
    return g_hash_table_lookup(clue->named_parts, name) ?: "";
}

/* Of "231.74 GiB". 0 if it has no such unit. */
static double bytes_in(const char *size)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    char *unit = NULL;
    double bytes = g_ascii_strtod(size, &unit);
    unit += strspn(unit, " ");
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        bytes *= 1024;
        if (g_ascii_strcasecmp(unit, units[i]) == 0)
            return bytes;
    }
    return 0;
}

/* Several signatures match one message, and the one that has both numbers may not have won. */
static const struct clue *find_too_large(const struct log *log, const struct clue *clue)
{
    FOR_EACH(const struct clue *, other, log->symptoms) {
        if (other->kind != CLUE_SIGNATURE || !clues_are_of_one_message(other, clue) ||
            !g_str_equal(part_of(other, "size"), part_of(clue, "size")))
            continue;
        double total = bytes_in(part_of(other, "total"));
        if (total > 0 && bytes_in(part_of(other, "size")) > total)
            return other;
    }
    return NULL;
}

static void blame_request(struct finding *finding, const struct clue *clue)
{
    g_free(finding->title);
    finding->title = g_strdup_printf("one allocation asked for %s, but the whole GPU has only %s",
                                     part_of(clue, "size"), part_of(clue, "total"));
    finding->confidence = CONFIDENCE_CERTAIN;
    finding->blame = (struct blame){FAULT_PROGRAM, RETRY_NO};
    g_ptr_array_set_size(finding->evidence, 0);
    g_ptr_array_set_size(finding->fixes, 0);
    finding_add_evidence(finding, "cause",
                         "a single tensor is larger than the GPU, so freeing memory will not help");
    finding_add_fix(finding, "check the shapes on the line that failed: look for a broadcast, or a "
                             "table of all pairs, that multiplies two large sizes");
    finding_add_fix(finding,
                    "if the size is intended, compute the result in smaller pieces, or shorten the "
                    "input; for attention, use torch.nn.functional.scaled_dot_product_attention, "
                    "whose fused kernels do not store the whole matrix");
    log_add_run_line(finding, clue, "find the line that asks for it");
}

void log_refine_out_of_memory(const struct log_case *it, const struct clue *clue,
                              struct finding *finding)
{
    const struct clue *too_large = find_too_large(it->log, clue);
    if (too_large)
        blame_request(finding, too_large);
    FOR_EACH(const char *, fix, finding->fixes) {
        if (strstr(fix, "cudatrace run"))
            return;
    }
    if (finding->severity == SEVERITY_ERROR)
        log_add_run_line(finding, clue, "see what holds the memory, and which cause it is");
}
