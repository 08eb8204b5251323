/* A message that a signature knows. */
#include "rules/causes/messages.h"
#include "rules/log/collectives.h"
#include "rules/log/memory.h"
#include "rules/log/rules.h"

#define RUN "cudatrace run -- "

struct finding *log_signature(struct log_case *it, const struct clue *clue)
{
    bool is_built_in = clue->signature->is_built_in;
    const struct rule *rule = rule_named(clue->signature->rule);
    struct finding *mismatch =
        is_built_in && rule == &rule_collective_hang ? log_collective_mismatch(it, clue) : NULL;
    if (mismatch)
        return mismatch;
    struct finding *finding = finding_for_signature(clue);
    g_autofree char *command = log_typed_command(clue);
    g_autofree char *run_line = g_strconcat(RUN, command, NULL);
    for (guint count = finding->fixes->len; count > 0; count--) {
        g_autoptr(GString) fix = g_string_new(finding->fixes->pdata[0]);
        g_string_replace(fix, RUN ANY_PROGRAM, run_line, 0);
        g_ptr_array_remove_index(finding->fixes, 0);
        finding_add_fix(finding, "%s", fix->str);
    }
    if (is_built_in && rule == &rule_out_of_memory)
        log_refine_out_of_memory(it, clue, finding);
    return finding;
}
