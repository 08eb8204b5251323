/* The text report as a person reads it. */
#include "harness/harness.h"
#include "render/readable.h"

SUITE(reading);

Test(reading, a_healthy_run_is_one_line)
{
    traced("mistakes allocates; echo | CUDATRACE_RING_MB=1 hooks recorded 1");
    const char *report = shell("cudatrace report").out;
    cr_expect(g_str_has_prefix(report, "cudatrace: No findings in "), "%s", report);
    EXPECT_COUNT(report, "\n", == 1);
    const char *all = shell("cudatrace report -v").out;
    EXPECT_CONTAINS(all, "CUDA libraries:\n");
    EXPECT_CONTAINS(all, "coverage the oldest successful calls were overwritten");
    EXPECT_CONTAINS(all, " (cudatrace explain ring-wrapped)\n");
    EXPECT_EQUAL(gaps(report_of("")), "ring-wrapped");
    cr_expect(json_array_size(json_object_get(report_of(""), "libraries")) > 0);
}

Test(reading, coverage_that_hides_something_always_shows)
{
    traced("calling one_launch 1; truncate -s 5000 cudatrace-traces/*.trace");
    EXPECT_CONTAINS(shell("cudatrace report").out, " is truncated");
}

Test(reading, findings_come_first_and_a_note_is_one_line)
{
    traced("mistakes story");
    cr_expect(g_str_has_prefix(shell("cudatrace report").out, "error[launch-config]: "));
    traced("rm -r cudatrace-traces; mistakes ignores_allocation clears");
    const char *report = shell("cudatrace report").out;
    EXPECT_CONTAINS(report, ", and the program went on; in ignores_allocation at mistakes.c:");
    EXPECT_COUNT(report, "\n", == 2);
    EXPECT_CONTAINS(shell("cudatrace report -v").out, "\n  fix ");
}

Test(reading, every_line_wraps_to_the_terminal)
{
    traced("mistakes story");
    const char *shown = on_terminal("stty cols 50; cudatrace report --color never");
    EXPECT_CONTAINS(shown, "error[launch-config]");
    g_auto(GStrv) lines = g_strsplit_set(shown, "\r\n", -1);
    for (char **line = lines; *line; line++)
        cr_expect(strlen(*line) <= 50, "%s", *line);
}

Test(reading, no_mangled_name_and_no_escape_is_shown)
{
    static const char *const cases[][2] = {
        {"in _Z5scalePfi: too many", "in scale(float*, int): too many"},
        {"\\x1b[31mfailed\\x1b[0m:\\x0a\\x09why\\x0a", "failed: why"},
        {"MY_ZONE in /data/_Z5scalePfi, _Zzz", "MY_ZONE in /data/_Z5scalePfi, _Zzz"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *readable = readable_text(cases[i][0]);
        EXPECT_EQUAL(readable, cases[i][1]);
    }
}
