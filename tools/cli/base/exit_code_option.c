#include "cli/base/exit_code_option.h"

#include "finding/finding.h"

#define HIGHEST_STATUS 255

static char **values;

const GOptionEntry exit_code_option_entries[] = {
    {LIST_OPTION("exit-code", 0, &values)},
    {0},
};

static bool take_pair(struct exit_codes *codes, const char *pair)
{
    g_auto(GStrv) parts = g_strsplit(pair, "=", 2);
    enum fault_owner fault = fault_owner_named(parts[0]);
    guint64 code = 0;
    if (!parts[0] || !parts[1]) {
        complain("--exit-code takes FAULT=N, as in machine=75, not \"%s\"", pair);
    } else if (fault == FAULT_UNSTATED) {
        complain("--exit-code: the fault must be one of " FAULT_NAMES "; not \"%s\"", parts[0]);
    } else if (!g_ascii_string_to_unsigned(parts[1], 10, 1, HIGHEST_STATUS, &code, NULL)) {
        complain("--exit-code: the status for %s must be from 1 to 255, not \"%s\"", parts[0],
                 parts[1]);
    } else if (codes->by_fault[fault] && codes->by_fault[fault] != (int)code) {
        complain("--exit-code gives %s two statuses; keep one", parts[0]);
    } else {
        codes->by_fault[fault] = (int)code;
        return true;
    }
    return false;
}

bool exit_codes_init(struct exit_codes *codes)
{
    *codes = (struct exit_codes){0};
    if (!values)
        return true;
    g_autofree char *all = g_strjoinv(",", values);
    g_auto(GStrv) pairs = g_strsplit(all, ",", -1);
    /* An empty text splits into nothing. */
    bool is_valid = *pairs || take_pair(codes, "");
    for (char **pair = pairs; is_valid && *pair; pair++)
        is_valid = take_pair(codes, *pair);
    return is_valid;
}

int exit_code_for(const struct exit_codes *codes, const GPtrArray *findings)
{
    const struct finding *error = findings_decisive_error(findings);
    return error ? codes->by_fault[blame_fault(error->blame)] : 0;
}
