#include <locale.h>

#include "cli/base/help.h"
#include "cli/base/spelling.h"
#include "cli/commands/commands.h"
#include "cli/launch/start_advice.h"
#include "common/core_request.h"
#include "support/text.h"
#include "trace/pack_reader.h"
#include "trace/reader.h"

/* Each has a row in the overview of docs/commands.md, and a section there. */
static const struct {
    const char *name;
    int (*run)(int count, char **arguments);
} commands[] = {
    {"run", command_run},   {"explain", command_explain}, {"doctor", command_doctor},
    {"deps", command_deps}, {"report", command_report},   {"runs", command_runs},
    {"diff", command_diff}, {"check", command_check},     {"dump", command_dump},
    {"pack", command_pack}, {"env", command_env},
};

static const char *nearest_command(const char *word)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_ptr_array_add(names, (void *)commands[i].name);
    return nearest_name(word, names);
}

static int suggest_recording(const char *word, const char *start, char **arguments)
{
    g_autoptr(GString) line = g_string_new(start);
    for (; *arguments; arguments++) {
        g_autofree char *quoted = text_shell_word(*arguments);
        text_append_item(line, " ", "%s", quoted);
    }
    return complain("there is no command \"%s\"; to record a program, use: cudatrace run -- %s",
                    word, line->str);
}

static int suggest_reading(const char *path)
{
    struct cudatrace_header header;
    g_autofree char *quoted = text_shell_word(path);
    bool is_recording = g_file_test(path, G_FILE_TEST_IS_DIR) ||
                        trace_read_header(path, &header, NULL) || is_pack(path);
    return complain(
        "there is no command \"%s\"; to read %s %s", path,
        is_recording ? "traces, use: cudatrace report" : "a log, use: cudatrace explain", quoted);
}

static int suggest_command(const char *word, const char *intended)
{
    return complain("there is no command \"%s\"; did you mean cudatrace %s?", word, intended);
}

static int complain_of_topic(const char *word)
{
    const char *intended = nearest_command(word);
    if (intended)
        return suggest_command(word, intended);
    return complain("there is no command \"%s\"; cudatrace --help lists the commands, and "
                    "cudatrace explain looks up a rule or an error code",
                    word);
}

/* `words` start with the one that is no command. */
static int complain_of_command(char **words)
{
    if (g_str_equal(words[0], "--") && words[1])
        words++;
    const char *word = words[0];
    if (*word == '-')
        return complain("a command must come before %s, as in: cudatrace run [OPTION...] -- ./app",
                        word);
    g_autofree char *start = command_that_starts(word);
    if (start)
        return suggest_recording(word, start, words + 1);
    const char *intended = nearest_command(word);
    if (intended)
        return suggest_command(word, intended);
    if (g_file_test(word, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
        return suggest_reading(word);
    return complain("there is no command \"%s\"; cudatrace --help lists the commands, and "
                    "cudatrace run -- PROGRAM records a program",
                    word);
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, "");
    if (count < 2) {
        help_print(NULL, stderr);
        return EXIT_TROUBLE;
    }
    bool has_topic = count == 3 && g_str_equal(arguments[1], "help");
    if (has_topic) {
        arguments[1] = arguments[2];
        arguments[2] = "--help";
    }
    const char *name = arguments[1];
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(name, commands[i].name))
            return commands[i].run(count - 1, arguments + 1);
    }
    if (g_str_equal(name, CORE_READER_COMMAND))
        return command_read_core(count - 1, arguments + 1);
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, name))
        help_print(NULL, stdout);
    else if (g_strv_contains((const char *[]){"--version", "-V", "version", NULL}, name))
        puts("cudatrace " CUDATRACE_VERSION);
    else
        return has_topic ? complain_of_topic(name) : complain_of_command(arguments + 1);
    return close_output(stdout) ? EXIT_CLEAN : EXIT_TROUBLE;
}
