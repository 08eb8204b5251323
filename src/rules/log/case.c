#include "rules/log/case.h"

#include "cuda/releases.h"
#include "support/text.h"
#include "survey/log_survey.h"

uint64_t log_explain_kind(struct log_case *it, enum clue_kind kind)
{
    uint64_t count = 0;
    FOR_EACH(struct clue *, clue, it->log->symptoms) {
        if (clue->kind == kind && g_hash_table_add(it->explained, clue))
            count += clue->count;
    }
    return count;
}

void log_add_release(const struct log_case *it, struct finding *finding, const struct clue *clue)
{
    unsigned release = log_release(it->survey, clue);
    if (release)
        finding_add_evidence(finding, "toolkit", "CUDA %u.%u, from %s", RELEASE_MAJOR(release),
                             RELEASE_MINOR(release),
                             release == it->survey->release ? it->survey->release_source
                                                            : "the command");
}

/* The log's words are quoted again, so that the line does no more than run the program. */
char *log_typed_command(const struct clue *clue)
{
    g_auto(GStrv) words = NULL;
    if (!clue->prompt || strpbrk(clue->prompt, "|;&<>$'") ||
        !g_shell_parse_argv(clue->prompt, NULL, &words, NULL))
        return g_strdup(ANY_PROGRAM);
    GString *command = g_string_new(NULL);
    for (char **word = words; *word; word++) {
        g_autofree char *quoted = text_shell_word(*word);
        text_append_item(command, " ", "%s%s", word == words && strchr(*word, '=') ? "env " : "",
                         quoted);
    }
    return g_string_free(command, FALSE);
}

void log_add_run_line(struct finding *finding, const struct clue *clue, const char *purpose)
{
    g_autofree char *command = log_typed_command(clue);
    finding_add_fix(finding, "to %s: cudatrace run -- %s", purpose, command);
}

bool clues_are_of_one_command(const struct clue *a, const struct clue *b)
{
    return g_strcmp0(a->prompt, b->prompt) == 0;
}
