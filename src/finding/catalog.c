#include "finding/catalog.h"

#include <glib.h>

#include "common/abi.h"
#include "signatures/signatures.h"
#include "support/lists.h"

/* clang-format off */
#define DRIVER_TRAITS {"environment LD_", "driver"}
#define LOADER_TRAITS {"environment LD_", "environment (CONDA_PREFIX|VIRTUAL_ENV)"}
#define VISIBILITY_TRAITS {"environment \\w+_VISIBLE_", "gpu"}
/* clang-format on */

#define RULE(id, ...) const struct rule rule_##id = {.name = __VA_ARGS__};
#define DETECTOR(id, reach)
#include "finding/catalog.def"

const struct rule *const all_rules[] = {
#define RULE(id, ...) &rule_##id,
#define DETECTOR(id, reach)
#include "finding/catalog.def"

    NULL,
};

/* What all of a rule's signatures say, if they agree. */
static struct blame blame_of_signatures(const char *name)
{
    struct blame common = {0};
    FOR_EACH(const struct signature *, signature, signatures()) {
        if (!signature->titles->len || !g_str_equal(signature->rule, name))
            continue;
        if (common.fault != FAULT_UNSTATED &&
            (common.fault != signature->blame.fault || common.retry != signature->blame.retry))
            return (struct blame){.fault = FAULT_UNKNOWN};
        common = signature->blame;
    }
    return common;
}

/* One that is only its name. A signature's often stands in for failed-call, so it has that role. */
static const struct rule *plain_rule(const char *name)
{
    static GData *plain_rules;
    struct rule *rule = g_datalist_get_data(&plain_rules, name);
    if (!rule) {
        rule = g_new0(struct rule, 1);
        *rule = (struct rule){.name = g_intern_string(name),
                              .blame = blame_of_signatures(name),
                              .in_job = rule_failed_call.in_job};
        g_datalist_set_data(&plain_rules, name, rule);
    }
    return rule;
}

const struct rule *rule_named(const char *name)
{
    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        if (g_str_equal((*rule)->name, name))
            return *rule;
    }
    FOR_EACH(const struct signature *, signature, signatures()) {
        if (signature->titles->len && g_str_equal(signature->rule, name))
            return plain_rule(name);
    }
    return NULL;
}

const struct rule *rule_named_in_trace(const char *name)
{
    return rule_named(name) ?: plain_rule(name);
}

bool rule_is_built_in(const struct rule *rule)
{
    for (const struct rule *const *known = all_rules; *known; known++) {
        if (*known == rule)
            return true;
    }
    return signatures_have_built_in_rule(rule->name);
}

bool rule_has_status(const struct rule *rule, int status)
{
    for (size_t i = 0; i < MAX_RULE_STATUSES && rule->statuses[i]; i++) {
        if (rule->statuses[i] == status)
            return true;
    }
    return rule->has_status && rule->has_status(status);
}

const struct rule *rule_for_status(int status)
{
    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        if (rule_has_status(*rule, status))
            return *rule;
    }
    return &rule_failed_call;
}
