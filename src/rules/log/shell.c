/* A command that the shell cut in two. */
#include <inttypes.h>

#include "rules/log/rules.h"
#include "support/lists.h"

static const struct clue *list_with(const struct log *log, const char *flag)
{
    FOR_EACH(const struct clue *, fact, log->facts) {
        if (fact->kind == CLUE_SEMICOLON_LIST && strstr(fact->parts[1], flag))
            return fact;
    }
    return NULL;
}

static bool mentions_cmake(const struct log *log)
{
    FOR_EACH(const struct clue *, clue, log->symptoms) {
        if (strstr(clue->excerpt, "CMake") || (clue->command && strstr(clue->command, "CMake")))
            return true;
    }
    return false;
}

struct finding *log_flag_as_command(struct log_case *it, const struct clue *clue)
{
    const char *flag = clue->parts[0];
    const struct clue *list = list_with(it->log, flag);
    bool is_list = list || mentions_cmake(it->log);
    struct finding *finding = finding_create(
        &rule_flag_run_as_command, SEVERITY_ERROR,
        "the shell ran the flag %s as a command, because %s", flag,
        is_list ? "a semicolon split the compiler's command" : "the command was split before it");
    finding->confidence = list || !is_list ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY;
    finding_add_text(finding, "flag", flag);
    if (list)
        finding_add_evidence(finding, "list", "line %" PRIu64 " has %s%.200s", list->line,
                             list->parts[0], list->parts[1]);
    finding_add_evidence(finding, "compiler",
                         "the compiler got only the first part of the command, so it may say that "
                         "it has no input files");
    log_explain_kind(it, CLUE_FLAG_AS_COMMAND);
    if (is_list) {
        finding_add_fix(
            finding,
            "a CMake list keeps its semicolons inside a string of flags: give the list to "
            "target_compile_options, or link the package's imported target, such as MPI::MPI_CXX");
        finding_add_fix(
            finding,
            "or join the list with spaces first: string(REPLACE \";\" \" \" FLAGS \"${LIST}\")");
    } else {
        finding_add_fix(finding, "look just before that flag for a semicolon, a line that lacks "
                                 "its backslash or has a space after it, "
                                 "or an empty variable where the compiler's name belongs");
    }
    return finding;
}
