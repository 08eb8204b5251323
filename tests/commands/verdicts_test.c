/* What must change no verdict, and what must never be deleted as clean. */
#include "harness/harness.h"

SUITE(verdicts);

Test(verdicts, an_exit_by_a_raw_system_call_is_no_failure)
{
    traced("ending through_syscall 0");
    EXPECT_LACKS(verdict(report_of("")), "error");
    EXPECT_CONTAINS(dump("-Z"), "cuMemAlloc_v2(");
    EXPECT_CONTAINS(dump(""), "+++ exited with status 0 +++");
    traced("ending_by_itself by_own_instruction");
    EXPECT_LACKS(verdict(report_of("")), "error");
    EXPECT_CONTAINS(dump("-Z"), "cuMemAlloc_v2(");
    EXPECT_CONTAINS(dump(""), "+++ ended with a status that could not be seen +++");
    static const char *const ways[] = {"thread", "exec", "daemon", "quick_exit"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        struct result result =
            traced(text("timeout -s KILL 20 env " PRETENDING "ending quietly %s", ways[i]));
        cr_expect(result.status == 0, "%s", ways[i]);
        EXPECT_LACKS(verdict(report_of("")), "error");
        EXPECT_CONTAINS(dump("-Z"), "cuMemAlloc_v2(");
    }
    traced("ending through_syscall 1");
    EXPECT_EQUAL(verdict(report_of("")), "error[out-of-memory]");
    traced("ending aborts");
    EXPECT_EQUAL(verdict(report_of("")), "error[out-of-memory]");
    expect_run("", "ending_by_itself aborts", "error[out-of-memory]");
}

Test(verdicts, the_programs_locale_changes_none)
{
    static const char *const cases[][2] = {
        {"libcutensor.so.1", "note[library-not-installed]"},
        {"./libcublas.so.9", "error[library-broken]"},
        {"libplugin.so", ""},
    };
    make_files(
        "touch libcublas.so.9; program app 'setlocale(6, \"\"); dlopen(\"libcuda.so.1\", "
        "RTLD_NOW); "
        "return !dlopen(words[1], RTLD_NOW) && puts(dlerror()) > 0;' -Wl,-rpath,$TESTS/fakes/echo");
    const char *german = "LOCPATH=$TESTS/locales LC_ALL=en_US.UTF-8 LANGUAGE=de";
    if (strstr(shell("%s ./app libplugin.so", german).out, "cannot open"))
        cr_skip_test("glibc has no translations here");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        traced(text("./app %s", cases[i][0]));
        const char *english = dump("-Z");
        EXPECT_CONTAINS(unchanged(text("%s ./app %s", german, cases[i][0])), "Datei");
        EXPECT_EQUAL(dump("-Z"), english);
        EXPECT_EQUAL(verdict(findings_of(text("%s cudatrace report", german))), cases[i][1]);
    }
}

Test(verdicts, a_trace_with_an_error_is_never_deleted_as_clean)
{
    static const char *const commands[] = {
        "STANDIN_INIT_RESULT=803 ./starter",
        "STATUS=0 ./opener libcudnn.so.6",
    };
    make_files("opener; program starter 'cuInit(0); return 0;' $TESTS/fakes/echo/libcuda.so.1 "
               "-Wl,-rpath,$TESTS/fakes/echo");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        cr_expect(traced(text("CUDATRACE_DELETE_CLEAN=1 %s", commands[i])).status == 0);
        EXPECT_CONTAINS(verdict(report_of("")), "error[");
    }
}

Test(verdicts, the_folders_limit_deletes_clean_traces_first)
{
    traced("export CUDATRACE_FOLDER_MB=4; CUDATRACE_RUN=crash calling one_launch 2048; "
           "CUDATRACE_RUN=killed ending aborts; for i in $(seq 40); do calling one_launch 1; done");
    cr_expect(strtol(shell("ls cudatrace-traces | wc -l").out, NULL, 10) < 30);
    EXPECT_EQUAL(verdict(report_of("--run crash")), "error[launch-config]");
    EXPECT_EQUAL(verdict(report_of("--run killed")), "error[out-of-memory]");
}

Test(verdicts, a_refused_question_is_worth_less_than_a_crash)
{
    make_files("program asks 'cuInit(0); cuDeviceGet(words, 9); return 0;' "
               "$TESTS/fakes/echo/libcuda.so.1 -Wl,-rpath,$TESTS/fakes/echo");
    traced("export CUDATRACE_FOLDER_MB=4; STANDIN_INIT_CRASHES=1 CUDATRACE_RUN=crash ./asks; for i "
           "in $(seq 60); do ./asks; done");
    cr_expect(strtol(shell("ls cudatrace-traces | wc -l").out, NULL, 10) < 50);
    EXPECT_CONTAINS(dump("-Z"), "cuDeviceGet(");
    EXPECT_EQUAL(verdict(report_of("--run crash")), "warning[died-in-call]");
}

Test(verdicts, a_malformed_variable_is_refused_or_reported)
{
    static const char *const settings[] = {
        "FOLDER_MB=10G",      "FOLDER_MB=1", "RING_MB=0x10", "RING_MB=-1",    "MODE=649",
        "CUPTI=maybe",        "QUIET=2",     "PINPOINT=all", "USAGE=nosyncs", "DELETE_CLEAN=never",
        "RUN=$(seq -s - 99)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        const char *name = text("CUDATRACE_%.*s", (int)strcspn(settings[i], "="), settings[i]);
        struct result refused = shell("CUDATRACE_%s cudatrace run echo ran", settings[i]);
        cr_expect(refused.status == 125 && !*refused.out, "%s", settings[i]);
        EXPECT_CONTAINS(refused.err, text("%s must ", name));
        cr_expect(shell("CUDATRACE_%s cudatrace check echo ran", settings[i]).status == 2);
        EXPECT_CONTAINS(
            shell("CUDATRACE_%s LD_PRELOAD=$PRELOAD calling one_launch 1", settings[i]).err,
            text("%s was ignored: it must ", name));
        EXPECT_EQUAL(gaps(report_of("")), "setting-ignored");
    }
    EXPECT_EQUAL(shell("ls cudatrace-traces | wc -l").out, text("%zu\n", G_N_ELEMENTS(settings)));
    EXPECT_CONTAINS(shell("CUDATRACE_INJECT=cuInit cudatrace run true").err,
                    "CUDATRACE_INJECT is malformed");
    EXPECT_EQUAL(shell("CUDATRACE_RING_MB=lots cudatrace run --ring-mb 2 echo ran").out, "ran\n");
    traced("CUDATRACE_DELETE_CLEAN=false CUDATRACE_CUPTI=off calling asks_as_a_runtime");
    EXPECT_EQUAL(gaps(report_of("")), "cupti-off");
}
