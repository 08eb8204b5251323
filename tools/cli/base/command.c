#include "cli/base/command.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/same_file.h"
#include "support/text.h"
#include "system/elf_file.h"
#include "trace/pack_reader.h"
#include "trace/reader.h"

#define FEWEST_TRACES_FOR_A_BAR 64
#define BAR_WIDTH 30

char *chosen_run;
static GArray *inputs; /* struct stat */

const GOptionEntry run_option_entries[] = {
    {TEXT_OPTION("run", 0, &chosen_run)},
    {0},
};

int complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *clean = text_clean(*line, -1);
        fprintf(stderr, "%s%s\n", line == lines ? "cudatrace: " : "", clean);
    }
    return EXIT_TROUBLE;
}

char *installed_path(const char *relative)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ?: "/");
    return g_canonicalize_filename(relative, folder);
}

static void show_progress(unsigned done, unsigned total)
{
    if (total < FEWEST_TRACES_FOR_A_BAR || !isatty(STDERR_FILENO))
        return;
    g_autofree char *bar = g_strnfill((gsize)BAR_WIDTH * done / total, '#');
    if (done < total)
        fprintf(stderr, "\rreading traces [%-*s] %u/%u", BAR_WIDTH, bar, done, total);
    else
        fputs("\r\033[K", stderr);
}

struct run *load_selection(const struct selection *selection)
{
    g_autoptr(GError) error = NULL;
    struct run *run = run_load(selection, HEARTBEAT_GOES_ON, show_progress, &error);
    if (!run)
        complain("%s", error->message);
    return run;
}

int complain_of_selection(char *const *operands, const GError *error)
{
    const char *folder = default_trace_folder();
    if (*operands || g_file_test(folder, G_FILE_TEST_EXISTS))
        return complain("%s", error->message);
    return complain(
        "the folder %s does not exist; if you recorded somewhere else, give that folder "
        "as an argument\n%s",
        folder, error->message);
}

struct run *load_traces(char **operands, const struct selector *selector)
{
    g_autoptr(GError) error = NULL;
    struct selection selection;
    struct run *run =
        selection_init(&selection, operands, selector, &error) ? load_selection(&selection) : NULL;
    if (run && selection.other_files)
        complain("this is 1 of the run's %u traces; to read them all, give their folder",
                 selection.other_files + 1);
    selection_deinit(&selection);
    if (error)
        complain_of_selection(operands, error);
    return run;
}

void protect_input(const char *path)
{
    struct stat status;
    inputs = inputs ?: g_array_new(FALSE, FALSE, sizeof status);
    if (path && (g_str_equal(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
        g_array_append_val(inputs, status);
}

void protect_inputs(char *const *paths)
{
    for (; paths && *paths; paths++)
        protect_input(*paths);
}

static bool is_input(const char *path)
{
    struct stat status;
    if (!inputs || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    for (guint i = 0; i < inputs->len; i++) {
        if (same_file(&g_array_index(inputs, struct stat, i), &status))
            return true;
    }
    return false;
}

FILE *open_output(const char *path, FILE *standard)
{
    if (!path)
        return standard;
    if (g_str_equal(path, "-"))
        return stdout;
    struct cudatrace_header header;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        (trace_read_header(path, &header, NULL) || is_pack(path))) {
        complain("%s is a trace, and is not overwritten; name another output file", path);
        return NULL;
    }
    if (is_input(path)) {
        complain("%s is also an input, and is not overwritten; name another output file", path);
        return NULL;
    }
    /* Any ELF file may be one that a program needs, or that holds a stack's names. */
    if (file_is_elf(path)) {
        complain("%s is a program or a library, and is not overwritten; name another output file",
                 path);
        return NULL;
    }
    FILE *output = fopen(path, "we");
    if (!output)
        complain("cannot write %s: %s", path, g_strerror(errno));
    return output;
}

bool close_output(FILE *output)
{
    bool is_written = fflush(output) == 0 && !ferror(output);
    if (output != stdout && output != stderr)
        is_written &= fclose(output) == 0;
    if (!is_written)
        complain("cannot write the output: %s", g_strerror(errno));
    return is_written;
}
