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

#define RECORDED "$TESTS/recorded/gpu/"
#define UNUSED ", and the program never used a GPU"

Test(reading, a_shortened_note_says_where_the_rest_is)
{
    traced("mistakes ignores_allocation clears");
    EXPECT_CONTAINS(shell("cudatrace report").out,
                    ". To see the note in full, use cudatrace report -v.\n");
    EXPECT_LACKS(shell("cudatrace report -v").out, "report -v");
    traced("rm -r cudatrace-traces; mistakes story");
    EXPECT_LACKS(shell("cudatrace report").out, "report -v");
}

Test(reading, a_note_says_that_no_gpu_was_used)
{
    traced("CUDA_VISIBLE_DEVICES= python3 -c 'import ctypes, os\n"
           "ctypes.CDLL(os.environ[\"TESTS\"] + \"/fakes/echo/libcuda.so.1\").cuInit(0)\n"
           "try: ctypes.CDLL(\"libcudart.so.10.0\")\nexcept OSError: pass'");
    EXPECT_COUNT(verdict(report_of("")), "note[", == 2);
    EXPECT_COUNT(shell("cudatrace report").out, UNUSED, == 1);
    traced("rm -r cudatrace-traces; mistakes helper_without_gpu");
    EXPECT_EQUAL(verdict(report_of("")), "note[no-device]");
    EXPECT_LACKS(shell("cudatrace report").out, UNUSED);
}

Test(reading, a_script_that_loads_no_cuda_library_may_have_a_cpu_only_build)
{
    const char *report = shell("cudatrace run -- python3 -c pass").err;
    EXPECT_CONTAINS(report, "No process loaded a CUDA library, as happens with a CPU-only build");
    EXPECT_COUNT(report, "\n", == 1);
    EXPECT_CONTAINS(shell("cudatrace run -- true").err, "it did not use CUDA. true (started ");
    EXPECT_CONTAINS(shell("cudatrace report -v").out, "CPU-only build");
    report = shell("cudatrace run -- python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1])' "
                   "$TESTS/fakes/echo/libcuda.so.1")
                 .err;
    EXPECT_CONTAINS(report, "it made no CUDA call");
    EXPECT_LACKS(report, "CPU-only");
}

Test(reading, an_unknown_fault_says_who_is_left)
{
    EXPECT_CONTAINS(shell("cudatrace report " RECORDED "bad-ordinal-shared-13").out,
                    "\n  fault    the program's or the environment's\n");
    EXPECT_CONTAINS(shell("cudatrace report $TESTS/recorded/jobs/absent").out,
                    "\n  fault    not known\n");
}

Test(reading, the_stack_of_a_call_that_only_noticed_is_labelled)
{
    const char *noticed = RECORDED "custom-backward-static-13";
    EXPECT_CONTAINS(shell("cudatrace report -k %s", noticed).out,
                    "\n  frames   the stack below is that of the call that noticed the error; ");
    EXPECT_CONTAINS(shell("cudatrace report --format html %s", noticed).out,
                    "Native stack of the call that noticed the error, ");
    EXPECT_LACKS(shell("cudatrace report %s", noticed).out, "the stack below");
    EXPECT_CONTAINS(shell("cudatrace report -k $TESTS/recorded/jobs/killed").out,
                    "that of the place where the failure came to light");
    traced("mistakes story");
    EXPECT_LACKS(shell("cudatrace report -k").out, "the stack below");
    EXPECT_CONTAINS(shell("cudatrace report --format html").out, "<summary>Native stack, ");
}

Test(reading, a_dump_of_failures_leaves_out_the_messages_of_calls_that_succeeded)
{
    write_file("driver.c",
               "#include <stdlib.h>\n#include <string.h>\n"
               "static void (*logger)(void *, int, const char *, size_t);\n"
               "void say(const char *text) { logger(NULL, 0, text, strlen(text)); }\n"
               "int cuLogsRegisterCallback(void *callback) { logger = callback; return 0; }\n"
               "int cuInit(unsigned flags) { return 0; }\n"
               "int cuMemFree_v2(size_t bad) { say(bad ? \"refused\" : \"probed\");\n"
               "    say(\"Returning 201\"); return bad; }\n"
               "int cuCtxSynchronize(void) { say(\"last words\"); abort(); }\n");
    write_file("app.c",
               "int cuInit(), cuMemFree_v2(), cuCtxSynchronize(); void say();\n"
               "int main(void) { cuInit(0); cuMemFree_v2(0L); cuMemFree_v2(1L); cuMemFree_v2(0L);\n"
               "    say(\"unseen call\"); return cuCtxSynchronize(); }\n");
    make_files("cc -std=c11 -shared -fPIC -Wl,-soname,libcuda.so.1 driver.c -o libcuda.so.1; cc "
               "-std=c11 app.c -o app ./libcuda.so.1");
    traced("ulimit -c 0; LD_LIBRARY_PATH=. ./app");
    EXPECT_COUNT(dump(""), "--- driver: probed ---", == 2);
    const char *failures = dump("-Z");
    EXPECT_LACKS(failures, "probed");
    EXPECT_CONTAINS(failures, "--- driver: refused ---");
    EXPECT_CONTAINS(failures, "--- driver: unseen call ---");
    EXPECT_CONTAINS(failures, "--- driver: last words ---");
    EXPECT_COUNT(failures, "Returning 201", == 1);

    failures = dump("-Z " RECORDED "torch-old-extension-static-13");
    EXPECT_CONTAINS(failures, "No device code available for GPU ISA 90");
}
