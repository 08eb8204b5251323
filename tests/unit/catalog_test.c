#include "harness/harness.h"

#include "common/abi.h"
#include "cuda/status.h"
#include "finding/catalog.h"
#include "finding/manual.h"
#include "finding/plain_text.h"
#include "model/gap_reasons.h"
#include "signatures/signatures.h"
#include "support/lists.h"
#include "support/text.h"

SUITE(catalog);

Test(catalog, names_and_statuses_lead_to_one_rule_each)
{
    for (const struct rule *const *rule = all_rules; *rule; rule++) {
        cr_expect(rule_named((*rule)->name) == *rule, "%s is there twice", (*rule)->name);
        for (int status = 1; status < 1000; status++)
            cr_expect(!rule_has_status(*rule, status) || rule_for_status(status) == *rule, "%d",
                      status);
    }
    cr_expect(rule_for_status(STATUS_ASSERT) == &rule_device_fault);
    cr_expect(rule_for_status(STATUS_INVALID_VALUE) == &rule_failed_call);
    cr_expect(rule_for_status(0) == &rule_failed_call);
}

Test(catalog, a_rule_that_a_later_release_stored_keeps_its_name)
{
    cr_expect(rule_named_in_trace("hang") == &rule_hang);
    EXPECT_EQUAL(rule_named_in_trace("of-the-future")->name, "of-the-future");
    cr_expect(rule_named_in_trace("of-the-future") == rule_named_in_trace("of-the-future"));
    cr_expect(!rule_named("of-the-future"));
}

Test(catalog, every_rule_signature_and_status_states_its_fault)
{
    for (const struct rule *const *rule = all_rules; *rule; rule++)
        cr_expect((*rule)->blame.fault != FAULT_UNSTATED, "%s has no fault", (*rule)->name);
    FOR_EACH(const struct signature *, signature, signatures())
        cr_expect(!signature->titles->len || signature->blame.fault != FAULT_UNSTATED,
                  "%s:%u has no fault", signature->file, signature->line);
    FOR_EACH(const struct status *, status, statuses())
        cr_expect(!status->code || !status->meaning || status->blame.fault != FAULT_UNSTATED,
                  "%s has no fault", status->name);
}

Test(catalog, a_rule_of_signatures_has_the_fault_that_they_agree_on)
{
    cr_expect(rule_named("gpu-off-bus")->blame.fault == FAULT_MACHINE);
    cr_expect(rule_named("dtype-unsupported")->blame.fault == FAULT_UNKNOWN);
    EXPECT_EQUAL(blame_fault_name(rule_named_in_trace("of-the-future")->blame), "unknown");
}

/* Takes the name out of the list. */
static bool cross_off(GPtrArray *names, const char *name)
{
    guint index = 0;
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
        return false;
    g_ptr_array_remove_index(names, index);
    return true;
}

Test(catalog, the_manual_has_one_section_for_each_rule_and_no_other)
{
    g_autoptr(GPtrArray) names = manual_names(MANUAL_RULES);
    for (const struct rule *const *rule = all_rules; *rule; rule++)
        cr_expect(cross_off(names, (*rule)->name), "docs/rules.md lacks %s", (*rule)->name);
    FOR_EACH(const char *, name, names)
        cr_expect_fail("docs/rules.md has %s twice, or catalog.def lacks it", name);
}

/* tests/manual checks that these are the reasons that the code gives. */
Test(catalog, the_manual_has_one_section_for_each_gap_and_no_other)
{
    g_autoptr(GPtrArray) names = manual_names(MANUAL_GAPS);
    for (const struct gap_reason *reason = gap_reasons; reason->name; reason++)
        cr_expect(cross_off(names, reason->name), "docs/coverage.md lacks %s", reason->name);
    FOR_EACH(const char *, name, names)
        cr_expect_fail("docs/coverage.md has %s twice, or gap_reasons.c lacks it", name);
}

Test(catalog, the_manual_says_rightly_which_gaps_hide_failures)
{
    static const char *const answers[] = {
        [HIDES_NEVER] = "no", [HIDES_SOMETIMES] = "sometimes", [HIDES_ALWAYS] = "yes"};
    for (const struct gap_reason *reason = gap_reasons; reason->name; reason++) {
        g_autofree char *section = manual_section(MANUAL_GAPS, reason->name);
        g_autofree char *answer = text_match(section ?: "", "^Can hide a failure: (\\w+)");
        cr_expect(g_strcmp0(answer, answers[reason->hides_failures]) == 0, "%s", reason->name);
    }
}

/* Tables, fenced blocks, numbered lists and emphasis would reach the terminal as they are. */
Test(catalog, every_section_is_plain_text_that_says_what_to_do)
{
    for (enum manual_page page = MANUAL_RULES; page <= MANUAL_GAPS; page++) {
        g_autoptr(GPtrArray) names = manual_names(page);
        FOR_EACH(const char *, name, names) {
            g_autofree char *section = manual_section(page, name);
            g_autofree char *plain = manual_explain(name, (struct manual_style){.is_whole = true});
            cr_expect(!text_matches(section, "^(\\||```|\\d+\\. )|\\*\\*", G_REGEX_MULTILINE),
                      "%s has Markdown that plain_text.c does not know", name);
            cr_expect(!text_matches(plain, "`|\\]\\(", 0), "%s", plain);
            cr_expect(strstr(plain, "\nWhat to do:"), "%s", plain);
        }
    }
}

Test(catalog, every_rule_has_a_page_that_fits_a_terminal)
{
    g_autoptr(GPtrArray) names = manual_rules();
    FOR_EACH(const char *, name, names) {
        g_autofree char *plain = manual_explain(name, (struct manual_style){.is_whole = true});
        cr_assert(plain && g_str_has_prefix(plain, name), "%s", name);
        /* One long word, such as a path in an example, cannot be wrapped. */
        cr_expect(!text_matches(plain, "^(?=.{121}).{11}.* ", G_REGEX_MULTILINE), "%s", plain);
    }
}

Test(catalog, markdown_is_joined_and_wrapped_again)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    g_autoptr(GPtrArray) links = LIST_OWNING(g_free);
    g_autofree char *word = g_strnfill(PLAIN_TEXT_WIDTH - strlen("  - a "), 'x');
    plain_text_append_markdown(
        plain, text("See [`a b`](c.md#d),\nnot a[0] (e).\n\n- a\n  %s\n- ab %s", word, word),
        links);
    EXPECT_EQUAL(plain->str,
                 text("See a b, not a[0] (e).\n\n  - a %s\n  - ab\n    %s\n", word, word));
    cr_assert(links->len == 1);
    EXPECT_EQUAL(links->pdata[0], "c.md#d");
}

Test(catalog, a_name_that_looks_like_a_word_is_quoted)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    g_autoptr(GPtrArray) links = LIST_OWNING(g_free);
    plain_text_append_markdown(plain, "- `a`, `b`: the fact `value` of `cuInit`", links);
    EXPECT_EQUAL(plain->str, "  - a, b: the fact \"value\" of cuInit\n");
}

Test(catalog, the_title_of_a_page_becomes_its_file)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    g_autoptr(GPtrArray) links = LIST_OWNING(g_free);
    plain_text_append_markdown(plain,
                               "See [Jobs](jobs.md). [The GPU](machine.md)\nsays more of an "
                               "[Xid](machine.md) in [logs](logs.md).",
                               links);
    EXPECT_EQUAL(plain->str, "See jobs.md. machine.md says more of an Xid in logs.\n");
}
