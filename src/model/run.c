#include "model/run.h"

#include <signal.h>

#include "common/proc.h"
#include "model/disagreements.h"
#include "model/ending.h"
#include "model/exceptions.h"
#include "model/killed_children.h"
#include "model/live_stacks.h"
#include "model/process_index.h"
#include "model/process_load.h"
#include "model/ranks.h"
#include "model/scopes.h"
#include "model/symbolizer.h"
#include "support/error.h"
#include "support/text.h"

static int compare_starts(const void *left, const void *right)
{
    uint64_t a = (*(struct process *const *)left)->header.start_unix_ns;
    uint64_t b = (*(struct process *const *)right)->header.start_unix_ns;
    return (a > b) - (a < b);
}

/* The same for every image that exec gives one process, and for the launcher that started it. */
static char *identity_key(const struct process *process)
{
    const struct field_list *identity = process->identity;
    return g_strjoin(" ", field_text(identity, FIELD_boot, ""), field_text(identity, FIELD_pid, ""),
                     field_text(identity, FIELD_started, process->path), NULL);
}

static bool is_running(const struct process *process)
{
    struct proc_status status = {0};
    if (process->packed_at || process->runs_elsewhere)
        return true;
    return process_ran_this_boot(process) && proc_status((pid_t)process_id(process), &status) &&
           !status.is_zombie && status.start == field_number(process->identity, FIELD_started, 0);
}

static enum outcome outcome_of(const struct process *process)
{
    int status = process->header.status;
    if (process->header.ending == CUDATRACE_ENDING_EXIT)
        return status == 0 ? OUTCOME_SUCCEEDED : OUTCOME_FAILED;
    if (process->header.ending != CUDATRACE_ENDING_SIGNAL)
        return is_running(process) ? OUTCOME_RUNNING : OUTCOME_VANISHED;
    bool is_from_outside = status == SIGINT || status == SIGTERM || status == SIGKILL ||
                           status == SIGHUP || status == SIGPIPE;
    return is_from_outside ? OUTCOME_INTERRUPTED : OUTCOME_FAILED;
}

static void apply_timeout(struct process *launcher, GHashTable *by_id)
{
    g_autoptr(GPtrArray) timeouts = process_records(launcher, CUDATRACE_RECORD_TIMEOUT);
    launcher->timeout = list_last(timeouts);
    g_autoptr(GPtrArray) killed = field_texts(launcher->timeout, FIELD_killed);
    FOR_EACH(const char *, pid, killed) {
        const GPtrArray *images = process_index_find(by_id, launcher, pid);
        FOR_EACH(struct process *, process, images) {
            if (!process->was_replaced && process->header.ending != CUDATRACE_ENDING_EXIT &&
                processes_share_boot(process, launcher)) {
                process->timeout = launcher->timeout;
                process->outcome = OUTCOME_INTERRUPTED;
            }
        }
    }
}

/* A process is often killed while it cleans up after one. */
static void apply_exception(struct process *process)
{
    if (!process->exception || process->outcome == OUTCOME_RUNNING || process->timeout)
        return;
    bool is_interrupt =
        g_str_equal(field_text(process->exception, FIELD_type, ""), "KeyboardInterrupt");
    process->outcome = is_interrupt ? OUTCOME_INTERRUPTED : OUTCOME_FAILED;
}

static void decide_outcomes(struct run *run, enum heartbeat_test test)
{
    g_autoptr(GHashTable) last_images =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH(struct process *, process, run->processes) {
        char *key = identity_key(process);
        struct process *replaced = g_hash_table_lookup(last_images, key);
        if (replaced && replaced->header.ending == CUDATRACE_ENDING_UNKNOWN) {
            replaced->outcome = OUTCOME_INTERRUPTED;
            replaced->was_replaced = true;
        }
        process->outcome = outcome_of(process);
        g_hash_table_insert(last_images, key, process);
    }
    /* Only a parent sees the signal that ends a process. */
    FOR_EACH(struct process *, launcher, run->launchers) {
        g_autofree char *key = identity_key(launcher);
        struct process *command = g_hash_table_lookup(last_images, key);
        launcher->outcome = outcome_of(launcher);
        launcher->command = command;
        if (command && command->outcome == OUTCOME_VANISHED) {
            command->header.ending = launcher->header.ending;
            command->header.status = launcher->header.status;
            command->outcome = launcher->outcome;
        }
    }
    killed_children_link(run->processes);
    if (!run->annexes->len)
        heartbeats_listen(run->processes, test);
    FOR_EACH(struct process *, process, run->processes) {
        if (process->outcome == OUTCOME_VANISHED)
            process->outcome = outcome_of(process);
    }
    FOR_EACH(struct process *, launcher, run->launchers) {
        if (launcher->outcome == OUTCOME_VANISHED && launcher->command &&
            launcher->command->outcome == OUTCOME_RUNNING && launcher->command->runs_elsewhere)
            launcher->outcome = OUTCOME_RUNNING;
    }
    g_autoptr(GHashTable) by_id = process_index_create(run->processes);
    FOR_EACH(struct process *, launcher, run->launchers)
        apply_timeout(launcher, by_id);
    exceptions_link(run->processes);
    FOR_EACH(struct process *, process, run->processes)
        apply_exception(process);
    /* A run that ends well has simply dismissed its workers. */
    FOR_EACH(struct process *, process, run->processes) {
        if (process->outcome == OUTCOME_VANISHED &&
            (run_leader(run)->outcome == OUTCOME_SUCCEEDED ||
             process_may_have_exited_unseen(process)))
            process->outcome = OUTCOME_INTERRUPTED;
    }
}

static const struct process *find_failed_rank(const struct run *run)
{
    if (!run_leader(run)->header.rank || run_leader(run)->outcome != OUTCOME_SUCCEEDED)
        return NULL;
    const GPtrArray *peers = run->launchers->len ? run->launchers : run->processes;
    FOR_EACH(const struct process *, peer, peers) {
        if (peer->header.rank && peer->header.rank != run_leader(run)->header.rank &&
            peer->outcome == OUTCOME_FAILED)
            return peer;
    }
    return NULL;
}

/* A crash is followed by seconds of cleaning up, which were no part of any wait. */
static void decide_end(struct process *process, const struct process *launcher)
{
    double now = process->packed_at ?: (double)g_get_real_time() / 1e6;
    double end = process->outcome == OUTCOME_RUNNING ? now : 0;
    if (launcher && !process_has_crashed(process))
        end = process_unix_time(launcher, field_number(launcher->timeout, FIELD_killed_ticks,
                                                       launcher->header.end_ticks));
    if (process->header.end_ticks) {
        process->last_seen = process->header.end_ticks;
    } else if (end > 0 && process->header.ns_per_tick) {
        double seconds = MAX(end - process_end_time(process), 0);
        process->last_seen += process_ticks_in(process, seconds);
    }
    process->is_end_known |= process->header.end_ticks || end > 0;
}

/* A launcher saw the end of its command, and of all that it killed. */
static void decide_ends(const struct run *run)
{
    g_autoptr(GHashTable) by_command = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) by_timeout = g_hash_table_new(NULL, NULL);
    FOR_EACH(struct process *, launcher, run->launchers) {
        if (!launcher->header.end_ticks)
            continue;
        g_hash_table_insert(by_command, identity_key(launcher), launcher);
        if (launcher->timeout)
            g_hash_table_insert(by_timeout, (void *)launcher->timeout, launcher);
    }
    FOR_EACH(struct process *, process, run->processes) {
        g_autofree char *key = identity_key(process);
        decide_end(process, g_hash_table_lookup(by_timeout, process->timeout)
                                ?: g_hash_table_lookup(by_command, key));
    }
}

void run_store(const struct run *run, struct launcher_file *annex)
{
    const GPtrArray *const lists[] = {run->processes, run->launchers};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        FOR_EACH(const struct process *, process, lists[i]) {
            if (process->outcome != OUTCOME_RUNNING || process->packed_at)
                continue;
            g_autofree char *key = identity_key(process);
            fields_add(launcher_file_begin(annex, CUDATRACE_RECORD_PACKED), FIELD_running, "%s",
                       key);
            launcher_file_end(annex);
        }
    }
    live_stacks_store(run->processes, annex);
    FOR_EACH(const char *, reason, run->skipped) {
        fields_add(launcher_file_begin(annex, CUDATRACE_RECORD_PACKED), FIELD_skipped, "%s",
                   reason);
        launcher_file_end(annex);
    }
}

static void take_annex(struct run *run, const struct process *annex)
{
    g_autoptr(GHashTable) running = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) records = process_records(annex, CUDATRACE_RECORD_PACKED);
    FOR_EACH(const struct field_list *, record, records) {
        g_hash_table_add(running, (void *)field_text(record, FIELD_running, ""));
        if (field_bytes(record, FIELD_skipped))
            g_ptr_array_add(run->skipped, g_strdup(field_text(record, FIELD_skipped, "")));
    }
    const GPtrArray *const lists[] = {run->processes, run->launchers};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        FOR_EACH(struct process *, process, lists[i]) {
            g_autofree char *key = identity_key(process);
            if (g_hash_table_contains(running, key))
                process->packed_at = (double)annex->header.start_unix_ns / 1e9;
        }
    }
}

static GPtrArray *list_for(const struct run *run, const struct process *process)
{
    if (process->header.role == CUDATRACE_ROLE_ANNEX)
        return run->annexes;
    return process->header.role == CUDATRACE_ROLE_LAUNCHER ? run->launchers : run->processes;
}

struct run *run_load(const struct selection *selection, enum heartbeat_test test,
                     load_progress *report_progress, GError **error)
{
    struct run *run = g_new(struct run, 1);
    *run = (struct run){.processes = LIST_OWNING(process_destroy),
                        .launchers = LIST_OWNING(process_destroy),
                        .annexes = LIST_OWNING(process_destroy),
                        .skipped = LIST_OWNING(g_free),
                        .field_pools = LIST_OWNING(field_pool_destroy),
                        .symbolizer = symbolizer_create(),
                        .other_runs = selection->other_runs,
                        .other_troubled_runs = selection->other_troubled_runs,
                        .is_one_family = selection->is_one_family};
    FOR_EACH(const char *, reason, selection->skipped)
        g_ptr_array_add(run->skipped, text_clean(reason, -1));
    g_autoptr(GPtrArray) loaded =
        bulk_load(selection->paths, run->field_pools, report_progress, error);
    if (!loaded) {
        run_destroy(run);
        return NULL;
    }
    FOR_EACH(struct process *, process, loaded) {
        process->symbolizer = run->symbolizer;
        g_ptr_array_add(list_for(run, process), process);
        g_autoptr(GPtrArray) symbols = process_records(process, CUDATRACE_RECORD_SYMBOL);
        FOR_EACH(const struct field_list *, symbol, symbols)
            symbolizer_learn(run->symbolizer, symbol);
    }
    if (!run->processes->len && !run->launchers->len) {
        FAIL(error, "%s",
             run->skipped->len ? (char *)list_last(run->skipped)
                               : "there is no trace of a process");
        run_destroy(run);
        return NULL;
    }
    FOR_EACH(const struct process *, annex, run->annexes)
        take_annex(run, annex);
    g_ptr_array_sort(run->processes, compare_starts);
    g_ptr_array_sort(run->launchers, compare_starts);
    decide_outcomes(run, test);
    run->failed_rank = find_failed_rank(run);
    scopes_link(run->processes);
    ranks_assign(run->processes);
    run->communicators = communicators_link(run->processes);
    run->disagreements = disagreements_find(run->communicators);
    live_stacks_link(run->processes, run->launchers, run->annexes);
    FOR_EACH(struct process *, process, run->processes) {
        if (process->outcome == OUTCOME_RUNNING && !process->packed_at && !process->runs_elsewhere)
            live_stack_take(process);
    }
    decide_ends(run);
    bulk_load_histories(run->processes);
    run->used_gpu = run_used_gpu(run);
    run->touched_cuda = run_touched_cuda(run);
    run->is_summed_up = true;
    return run;
}

void run_destroy(struct run *run)
{
    if (!run)
        return;
    g_clear_pointer(&run->disagreements, g_ptr_array_unref);
    g_clear_pointer(&run->communicators, g_ptr_array_unref);
    symbolizer_destroy(run->symbolizer);
    g_ptr_array_unref(run->skipped);
    g_ptr_array_unref(run->annexes);
    g_ptr_array_unref(run->launchers);
    g_ptr_array_unref(run->processes);
    g_ptr_array_unref(run->field_pools);
    g_free(run);
}

const struct process *run_leader(const struct run *run)
{
    if (run->failed_rank)
        return run->failed_rank;
    return run->launchers->len ? run->launchers->pdata[0] : run->processes->pdata[0];
}

bool run_reaches(const struct run *run, double time)
{
    const GPtrArray *const lists[] = {run->processes, run->launchers};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        FOR_EACH(const struct process *, process, lists[i]) {
            uint64_t ticks = MAX(process->last_seen, process->header.end_ticks);
            if (process->outcome == OUTCOME_RUNNING || process_unix_time(process, ticks) >= time)
                return true;
        }
    }
    return false;
}

static bool any_process(const struct run *run, bool (*test)(const struct process *process))
{
    FOR_EACH(const struct process *, process, run->processes) {
        if (test(process))
            return true;
    }
    return false;
}

bool run_used_gpu(const struct run *run)
{
    return run->is_summed_up ? run->used_gpu : any_process(run, process_used_gpu);
}

bool run_ran_kernel(const struct run *run)
{
    return any_process(run, process_ran_kernel);
}

uint64_t run_call_count(const struct run *run)
{
    uint64_t count = 0;
    FOR_EACH(const struct process *, process, run->processes)
        count += process_call_count(process, NULL);
    return count;
}

bool run_touched_cuda(const struct run *run)
{
    return run->is_summed_up ? run->touched_cuda : any_process(run, process_touched_cuda);
}
