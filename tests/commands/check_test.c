/* `cudatrace check`: its verdicts and its formats. */
#include "harness/harness.h"

SUITE_STATEFUL(check);

Test(check, it_fails_on_an_error_and_with_its_command)
{
    expect_check("-- steps launch begin:a alloc:2000", "warning[out-of-memory]");
    expect_check("-- steps bad", "error[launch-config]");
    EXPECT_CONTAINS(expect_check("-- steps launch exit:3", "error[command-failed]"),
                    "exited with status 3");
    expect_check("-- steps bad exit:3", "error[launch-config] error[command-failed]");
    expect_check("--timeout 0.5 -- work spins", "error[hang] error[command-failed]");
    cr_expect(shell("cudatrace check -- ./missing").status == 2);
    cr_expect(shell("cudatrace check").status == 2);
}

Test(check, traces_are_kept_after_a_failure_or_where_asked)
{
    struct result passed = shell("cudatrace check -- steps launch count");
    EXPECT_EQUAL(passed.out, "0\n");
    EXPECT_EQUAL(shell("ls cudatrace-traces").out, "");
    shell("cudatrace check -o kept -- steps launch");
    EXPECT_COUNT(shell("ls kept").out, ".trace", == 2);
    EXPECT_CONTAINS(shell("cudatrace check -- steps bad").err,
                    "the check failed; its traces are in");
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    /* An earlier run of the same name is not this check's. */
    g_setenv("CUDATRACE_RUN", "job", TRUE);
    traced("steps bad");
    expect_check("-- steps launch", "");
}

Test(check, a_gpu_can_be_required)
{
    expect_check("-- steps alloc:1", "");
    expect_check("--require-gpu -- steps alloc:1", "error[no-kernel-ran]");
    expect_check("--require-gpu -- steps bad", "error[launch-config] error[no-kernel-ran]");
    expect_check("--require-gpu -- steps launch", "");
}

Test(check, recording_nothing_fails_and_says_why)
{
    static const char *const cases[][2] = {
        {"-- statically_linked", "the program is linked statically"},
        {"-- env -i CUDATRACE_FOLLOW=0 $TESTS/programs/stateful/steps launch", "was not followed"},
        {"-- true", "the command made none"},
        {"-- steps", "loaded CUDA, or tried to, and did not call it"},
        {"-o /proc/none -- steps launch", "cannot write a trace in /proc/none"},
        {"-- bash -c 'ulimit -f 8; steps launch'", "could not write its trace: File too large"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        EXPECT_CONTAINS(
            expect_check(text("--allow-partial %s", cases[i][0]), "error[nothing-recorded]"),
            cases[i][1]);
    shell("echo 'suppress * because all is well' > all; echo 'suppress nothing-recorded because "
          "CPU job' > one");
    expect_check("--suppressions all -- true", "error[nothing-recorded]");
    expect_check("--suppressions one -- true", "note[nothing-recorded]");
    expect_check("--suppressions all -- steps launch exit:1", "error[command-failed]");
}

Test(check, seeing_only_a_part_fails_unless_that_is_allowed)
{
    const char *is_static =
        "-- python3 -c \"import ctypes; "
        "ctypes.CDLL('$TESTS/fakes/echo/libstatic_engine.so').engine_execute()\"";
    expect_check(is_static, "");
    EXPECT_CONTAINS(expect_check(text("--no-cupti %s", is_static), "error[partly-blind]"),
                    "CUPTI was turned off");
    expect_check(text("--no-cupti --allow-partial %s", is_static), "");
    /* With no static runtime, CUPTI would have shown nothing. */
    expect_check("--no-cupti -- steps launch", "");
    EXPECT_CONTAINS(
        expect_check("-- bash -c 'steps launch; ulimit -f 8; steps bad'", "error[partly-blind]"),
        "could not write its trace");
}

Test(check, real_static_runtimes_are_told_from_shared_ones)
{
    json_t *report = report_of("$TESTS/recorded/gpu/story-without-cupti-static-12");
    json_t *gap = json_array_get(json_object_get(json_object_get(report, "coverage"), "gaps"), 0);
    cr_expect(json_is_true(json_object_get(gap, "hides_failures")));
    const char *out =
        shell("cd $TESTS/recorded/gpu; cudatrace diff story-static-13 story-shared-13").out;
    EXPECT_CONTAINS(out, "  runtime: libfilter");
    EXPECT_LACKS(out, "  runtime: app");
}

Test(check, junit_has_a_case_for_each_test)
{
    struct result result = shell("cudatrace check --format junit --output r.xml -- "
                                 "steps begin:good launch end 'begin:<a "
                                 "b=\"&\">]]>\001\xef\xbf\xbf' bad end begin:c alloc:2000 end");
    cr_expect(result.status == 1);
    EXPECT_CONTAINS(result.err, "error[launch-config]");
    EXPECT_EQUAL(
        shell("python3 -c \"import xml.etree.ElementTree as x; s = x.parse('r.xml').getroot()[0]; "
              "print(s.get('tests'), s.get('failures'), [(c.get('name'), [e.get('type', e.tag) for "
              "e in c]) for c in s])\"")
            .out,
        "4 1 [('<a b=\"&\">]]>\\\\x01\uFFFD', ['launch-config']), ('c', ['system-out']), "
        "('cudatrace', []), ('good', [])]\n");
}

Test(check, github_gets_annotations_at_the_source_line)
{
    shell("mkdir 'a,b'; printf 'import ctypes, "
          "sys\\n\\nctypes.CDLL(sys.argv[1]).step(b\"bad\")\\n' > a,b/t.py");
    const char *check =
        "cudatrace check --format github -- env 'CUDATRACE_SCOPE=100%\n::x::' python3";
    const char *out = shell("%s a,b/t.py $TESTS/programs/stateful/libsteps.so", check).err;
    cr_expect(
        g_str_has_prefix(
            out,
            "::error file=a%2Cb/t.py,line=3,title=cudatrace launch-config::error[launch-config]: "),
        "%s", out);
    EXPECT_CONTAINS(out, "%0A  in       100%25\\x0a::x::%0A");
    EXPECT_COUNT(out, "\n", == 1);
    EXPECT_CONTAINS(
        shell("cd a,b; GITHUB_WORKSPACE=%s %s t.py $TESTS/programs/stateful/libsteps.so", here(),
              check)
            .err,
        "file=a%2Cb/t.py,line=3,");
    EXPECT_CONTAINS(shell("GITHUB_WORKSPACE=/ cudatrace check --format github -- steps bad").err,
                    "/steps.c,line=");
    EXPECT_CONTAINS(shell("cudatrace check --format github -- steps bad").err, "::error title=");
}
