
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/report/assessment.h"
#include "model/stack.h"
#include "support/error.h"
#include "support/text.h"
#include "trace/pack_reader.h"
#include "trace/pack_writer.h"

#define PACK_SUFFIX ".cudatrace.gz"

static void name_stacks_of(const struct process *process, const GPtrArray *sites)
{
    FOR_EACH(const struct site *, site, sites) {
        FOR_EACH(const struct occurrence *, failure, site->failures)
            g_ptr_array_unref(stack_frames(process, failure->details));
    }
}

/* The symbolizer remembers its answers. These are the stacks that `dump` shows beyond a report's.
 */
static void name_stacks(const struct run *run)
{
    FOR_EACH(const struct process *, process, run->processes) {
        name_stacks_of(process, process->sites);
        name_stacks_of(process, process->injected_sites);
        FOR_EACH(const struct field_list *, record, process->records) {
            if (record->kind == CUDATRACE_RECORD_LOAD_RESULT ||
                record->kind == CUDATRACE_RECORD_LOG)
                g_ptr_array_unref(stack_frames(process, record));
        }
        g_autoptr(GPtrArray) origins = process_records(process, CUDATRACE_RECORD_ORIGIN);
        FOR_EACH(const struct field_list *, origin, origins)
            g_ptr_array_unref(stack_frames(process, origin));
    }
}

static bool fill_annex(const struct run *run, struct launcher_file *annex, GError **error)
{
    struct assessment assessment;
    assessment_init(&assessment, run, NULL);
    name_stacks(run);
    assessment_store(&assessment, annex);
    run_store(run, annex);
    assessment_deinit(&assessment);
    if (annex->header.write_errno)
        FAIL(error, "cannot write the temporary file %s: %s; set TMPDIR to a folder that has room",
             annex->path, g_strerror((int)annex->header.write_errno));
    return !annex->header.write_errno;
}

/* A file that is there already is replaced only by a whole pack. */
static bool write_file(const char *path, const GPtrArray *traces, GError **error)
{
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    int output = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    bool is_written = output >= 0 && pack_write(output, path, traces, error);
    if (output < 0 || (is_written && (fsync(output) != 0 || rename(draft, path) != 0))) {
        FAIL(error, "cannot write %s: %s", path, g_strerror(errno));
        is_written = false;
    }
    if (output >= 0 && !is_written)
        unlink(draft);
    if (output >= 0)
        close(output);
    return is_written;
}

static bool write_pack(const struct run *run, const char *path, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("cudatrace-XXXXXX", error);
    struct launcher_file *annex =
        folder ? launcher_file_create(folder, "annex", CUDATRACE_ROLE_ANNEX, error) : NULL;
    bool is_written = annex && fill_annex(run, annex, error);
    if (is_written) {
        /* The small files first, which a pack that is cut short then still has. */
        const GPtrArray *const lists[] = {run->annexes, run->launchers, run->processes};
        g_autoptr(GPtrArray) traces = g_ptr_array_new();
        g_ptr_array_add(traces, annex->path);
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
            FOR_EACH(const struct process *, process, lists[i])
                g_ptr_array_add(traces, process->path);
        }
        is_written = g_str_equal(path, "-") ? pack_write(STDOUT_FILENO, "the output", traces, error)
                                            : write_file(path, traces, error);
    }
    if (annex) {
        unlink(annex->path);
        launcher_file_destroy(annex);
    }
    if (folder)
        rmdir(folder);
    return is_written;
}

static char *default_path(const struct run *run)
{
    char stem[sizeof run_leader(run)->header.run];
    trace_file_stem(run_leader(run)->header.run, stem, sizeof stem);
    return g_strconcat(*stem == '-' ? "./" : "", stem, PACK_SUFFIX, NULL);
}

static int pack_run(const struct run *run, const char *path)
{
    g_autoptr(GError) error = NULL;
    struct stat status;
    bool is_file = !g_str_equal(path, "-");
    if (!is_file && isatty(STDOUT_FILENO))
        return complain("a pack is a binary file, so it is not written to a terminal; redirect "
                        "standard output, or use -o FILE");
    if (is_file && lstat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || (status.st_size > 0 && !is_pack(path))))
        return complain("%s is not a pack, and is not overwritten; name another output file", path);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!write_pack(run, path, &error))
        return complain("%s", error->message);
    FOR_EACH(const char *, reason, run->skipped)
        complain("left out of the pack: %s", reason);
    if (!is_file || stat(path, &status) != 0)
        return EXIT_CLEAN;
    g_autofree char *command = process_command(run_leader(run));
    g_autofree char *size = text_bytes((uint64_t)status.st_size);
    g_autofree char *word = text_shell_word(path);
    complain("packed the run of %s (%s); read it on any machine with: cudatrace report %s", command,
             size, word);
    return EXIT_CLEAN;
}

int command_pack(int count, char **arguments)
{
    g_autofree char *path = NULL;
    const GOptionEntry entries[] = {
        {TEXT_OPTION("output", 'o', &path)},
        {0},
    };
    const struct usage usage = {
        .entries = {entries, run_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    if (operands && *operands && !path && g_str_has_suffix(*operands, ".gz") &&
        !g_file_test(*operands, G_FILE_TEST_EXISTS))
        return complain("there is no %s to read; to give the pack that name, put -o before it",
                        *operands);
    struct run *run =
        operands ? load_traces(operands, &(struct selector){.run = chosen_run}) : NULL;
    if (!run)
        return EXIT_TROUBLE;
    path = path ?: default_path(run);
    int status = pack_run(run, path);
    run_destroy(run);
    return status;
}
