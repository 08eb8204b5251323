#include "cli/commands/commands.h"
#include "cli/launch/recording.h"
#include "support/text.h"

/* The shell that reads this adds to the value that it has then, which may not be ours. */
static void print_append(const char *name, const char *entry)
{
    g_autofree char *word = text_shell_word(entry);
    printf("export %s=\"${%s:+$%s:}\"%s\n", name, name, name, word);
}

static void print_exports(const struct recording *recording)
{
    if (recording->search_path)
        print_append("LD_LIBRARY_PATH", recording->search_path);
    print_append("LD_PRELOAD", recording->preload);
    FOR_EACH(const char *, setting, recording->settings) {
        int name_length = (int)strcspn(setting, "=");
        g_autofree char *value = text_shell_word(setting + name_length + 1);
        printf("export %.*s=%s\n", name_length, setting, value);
    }
}

int command_env(int count, char **arguments)
{
    const struct usage usage = {
        .entries = {recording_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    if (!operands)
        return EXIT_TROUBLE;
    if (*operands)
        return complain("env takes no arguments; to trace a command, use: cudatrace run -- %s",
                        *operands);
    struct recording recording;
    bool is_ready = recording_init(&recording);
    if (is_ready) {
        recording_announce(&recording);
        print_exports(&recording);
    }
    recording_deinit(&recording);
    return is_ready && close_output(stdout) ? EXIT_CLEAN : EXIT_TROUBLE;
}
