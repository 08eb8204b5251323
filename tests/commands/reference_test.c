/* What leads from a finding to its rule's page, and what a GitHub annotation keeps of a finding. */
#include "harness/harness.h"

SUITE(reference);

#define SHOWN_BY_GITHUB 4096

static void use_signature(const char *cause, const char *fixes)
{
    shell("mkdir -p site");
    write_file("site/own.ini",
               text("[site-quota]\nmessage = quota is used up\ntitle = no GPU hours are left\n"
                    "cause = %s\n%sexample = quota is used up\nnear-miss = fine\n",
                    cause, fixes));
    write_file("log", "quota is used up\n");
    g_setenv("CUDATRACE_SIGNATURES", "site", TRUE);
}

static const char *repeated(const char *word, int count)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append(words, word);
    return text("%s", words->str);
}

static const char *annotation(const char *command)
{
    const char *line = shell("%s --format github", command).out;
    cr_assert(g_str_has_prefix(line, "::error "), "%s", line);
    g_autofree char *message = g_uri_unescape_string(strstr(line + 2, "::") + 2, NULL);
    cr_assert(message && g_utf8_validate(message, -1, NULL));
    g_strchomp(message);
    cr_expect(strlen(message) <= SHOWN_BY_GITHUB, "it has %zu bytes", strlen(message));
    return text("%s", message);
}

Test(reference, an_error_ends_with_the_command_that_explains_its_rule)
{
    traced("mistakes story");
    EXPECT_CONTAINS(shell("cudatrace report").out,
                    "\n  more     cudatrace explain launch-config\n\n");
    EXPECT_CONTAINS(shell("cudatrace report --format html").out, "cudatrace explain launch-config");
    EXPECT_CONTAINS(annotation("cudatrace report"), "cudatrace explain launch-config");
}

Test(reference, the_command_works_for_the_rule_of_a_signature_too)
{
    struct result result = shell("cudatrace explain $TESTS/logs/nccl-shm.log | "
                                 "sed -n 's/^  more     //p' | sh -e");
    cr_expect(result.status == 0, "%s", result.err);
    EXPECT_CONTAINS(result.out, "/dev/shm");
}

Test(reference, a_rule_that_explain_may_not_know_has_no_command)
{
    use_signature("of the site", "fix = ask\n");
    const char *report = shell("cudatrace explain log").out;
    EXPECT_CONTAINS(report, "error[site-quota]");
    EXPECT_LACKS(report, "cudatrace explain");
}

Test(reference, a_gap_that_explain_does_not_know_has_no_command)
{
    shell("cp -r $TESTS/recorded/gpu/story-without-cupti-static-13 run");
    EXPECT_CONTAINS(shell("cudatrace report -v run").out, " (cudatrace explain cupti-off)\n");
    shell("LC_ALL=C sed -i 's/cupti-off/x;touch y/' run/*.trace");
    EXPECT_EQUAL(gaps(report_of("run")), "x;touch y");
    EXPECT_LACKS(shell("cudatrace report -v run").out, "explain x");
}

Test(reference, a_short_annotation_is_the_whole_finding)
{
    use_signature(repeated("word ", 120), "fix = ask\n");
    const char *message = annotation("cudatrace explain log");
    EXPECT_CONTAINS(shell("cudatrace explain log").out, message);
    EXPECT_COUNT(message, "word", == 120);
}

Test(reference, a_long_annotation_keeps_its_fixes)
{
    use_signature(repeated("é% ", 1500), text("fix = run %s\nfix = or ask\n", repeated("x", 900)));
    cr_expect(strlen(shell("cudatrace explain log").out) > SHOWN_BY_GITHUB);
    const char *message = annotation("cudatrace explain log");
    cr_expect(g_str_has_prefix(message, "error[site-quota]: no GPU hours are left\n"));
    EXPECT_CONTAINS(message, "  cause    é");
    EXPECT_CONTAINS(message, text("  fix      run %s\n  fix      or ask", repeated("x", 900)));
}

Test(reference, fixes_that_cannot_all_fit_keep_the_first)
{
    use_signature("of the site",
                  text("fix = first\n%s", repeated(text("fix = %s\n", repeated("x", 400)), 20)));
    const char *message = annotation("cudatrace explain log");
    EXPECT_CONTAINS(message, "  fix      first\n");
    EXPECT_CONTAINS(message, " rows did not fit");
}
