#include "render/dump_summary.h"

#include <inttypes.h>

#include "render/dump.h"

struct row {
    const char *name;
    uint64_t calls;
    uint64_t failures;
    double seconds;
    bool is_timed;
    bool is_partly_counted;
};

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left;
    const struct row *b = *(struct row *const *)right;
    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void add_process(const struct process *process, GHashTable *by_name, GPtrArray *rows)
{
    for (guint id = 0; id < process->functions->len; id++) {
        const struct function *function = process->functions->pdata[id];
        if (!function || function->total.calls == 0)
            continue;
        struct row *row = g_hash_table_lookup(by_name, function->name);
        if (!row) {
            row = g_new0(struct row, 1);
            row->name = function->name;
            g_hash_table_insert(by_name, function->name, row);
            g_ptr_array_add(rows, row);
        }
        row->calls += function->total.calls;
        row->failures += function->total.failures;
        row->seconds += process_seconds(process, 0, function->total.ticks);
        row->is_timed |= function->total.ticks > 0;
        row->is_partly_counted |= function->is_partly_counted;
    }
}

void dump_summary(const struct run *run, const struct dump_filter *filter, FILE *output)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) rows = LIST_OWNING(g_free);
    FOR_EACH(const struct process *, process, run->processes)
        add_process(process, by_name, rows);
    g_ptr_array_sort(rows, compare_rows);

    uint64_t calls = 0;
    uint64_t failures = 0;
    fprintf(output, "%11s %11s %11s %9s  %s\n", "seconds", "usecs/call", "calls", "errors",
            "function");
    FOR_EACH(const struct row *, row, rows) {
        if (!dump_filter_accepts(filter, row->name, row->failures > 0))
            continue;
        if (row->is_timed)
            fprintf(output, "%11.6f %11.1f", row->seconds, row->seconds * 1e6 / (double)row->calls);
        else
            fprintf(output, "%11s %11s", "-", "-");
        fprintf(output, " %11" PRIu64 "%c %8" PRIu64 "  %s\n", row->calls,
                row->is_partly_counted ? '+' : ' ', row->failures, row->name);
        calls += row->calls;
        failures += row->failures;
    }
    /* Nested calls overlap in time, so their seconds are not added up. */
    fprintf(output, "%23s %11" PRIu64 " %9" PRIu64 "  total\n", "", calls, failures);
}
