#include "cli/launch/start_advice.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#include "support/text.h"

/* NULL unless the name is a script's. */
static const char *interpreter_for(const char *name)
{
    if (g_str_has_suffix(name, ".sh"))
        return "bash";
    if (!g_str_has_suffix(name, ".py"))
        return NULL;
    g_autofree char *python = g_find_program_in_path("python");
    return python ? "python" : "python3";
}

char *command_that_starts(const char *word)
{
    g_autofree char *quoted = text_shell_word(word);
    g_autofree char *program = g_find_program_in_path(word);
    if (program)
        return g_steal_pointer(&quoted);
    if (!g_file_test(word, G_FILE_TEST_IS_REGULAR))
        return NULL;
    if (access(word, X_OK) == 0)
        return g_strconcat("./", quoted, NULL);
    const char *interpreter = interpreter_for(word);
    return interpreter ? g_strconcat(interpreter, " ", quoted, NULL) : NULL;
}

static char *advice_on_missing_file(const char *word)
{
    if (text_matches(word, "^\\w+=", G_REGEX_RAW))
        return g_strdup("to set a variable, put it in front of cudatrace");
    if (strchr(word, ' '))
        return g_strdup("there is no such program; if that is a command with its arguments, leave "
                        "out the quotes around it");
    return g_strdup(strchr(word, '/') ? "there is no such file"
                                      : "there is no program of that name on PATH");
}

char *start_advice(const char *word, int error)
{
    if (error != ENOENT && error != EACCES)
        return g_strdup(g_strerror(error));
    g_autofree char *program = g_find_program_in_path(word);
    if (program && error == ENOENT)
        return g_strdup("the file exists, but its interpreter does not; check a script's #! line, "
                        "and which system a program was built for");
    if (g_file_test(word, G_FILE_TEST_IS_DIR))
        return g_strdup("it is a folder; name the program to run");
    if (program || !g_file_test(word, G_FILE_TEST_EXISTS))
        return error == ENOENT ? advice_on_missing_file(word) : g_strdup(g_strerror(error));

    g_autofree char *command = command_that_starts(word);
    g_autofree char *quoted = text_shell_word(word);
    if (!command)
        return g_strdup_printf("it is not executable; put its interpreter in front of it, or use: "
                               "chmod +x %s%s",
                               *word == '-' ? "./" : "", quoted);
    return g_strdup_printf("%s; write the command as: %s",
                           access(word, X_OK) == 0 ? "the working folder is not on PATH"
                                                   : "it is not executable",
                           command);
}
