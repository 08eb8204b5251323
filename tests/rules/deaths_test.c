/* What a failure had to do with the way that its process ended. */
#include "harness/harness.h"

SUITE_STATEFUL(deaths);

#define MEMORY "error[out-of-memory]"
#define WENT_ON "note[out-of-memory]"

static const char *expect_bare(const char *command, const char *expected)
{
    shell("rm -rf cudatrace-traces");
    traced(command);
    json_t *report = report_of("");
    cr_expect(g_str_equal(verdict(report), expected), "%s gave:\n%s", command,
              shell("cudatrace report").out);
    return *verdict(report) ? finding_text(report, 0) : "";
}

static const char *expect_ending(const char *arguments, const char *expected)
{
    return expect_bare(text("python3" ENDINGS "%s", arguments), expected);
}

Test(deaths, a_failure_whose_exception_escapes_is_the_cause)
{
    static const char *const ways[] = {"plain",     "own_hook",           "wrapped",
                                       "in_thread", "in_spawned_process", "in_pool"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        EXPECT_CONTAINS(expect_ending(text("%s memory", ways[i]), MEMORY),
                        "outcome: this raised OutOfMemoryError, which nothing caught\n");
    expect_ending("logged memory", MEMORY);
    EXPECT_EQUAL(json_string_value(first_finding_member("confidence")), "likely");
}

Test(deaths, a_handled_failure_is_not_the_cause_of_another_exception)
{
    expect_ending("recovers_then_fails", WENT_ON);
    const char *report = shell("cudatrace report").out;
    EXPECT_COUNT(report, "\n", == 2);
    EXPECT_CONTAINS(report, "after an uncaught ValueError in recovers_then_fails at endings.py:");
    expect_ending("recovers_then_is_refused", "error[cuda-after-fork] " WENT_ON);
    expect_bare("throwing_on_gpu range", WENT_ON);
    expect_bare("throwing_on_gpu device", MEMORY);
}

Test(deaths, a_status_may_lead_to_a_general_exception_but_not_to_a_key_error)
{
    expect_ending("status_then_fails general", MEMORY);
    expect_ending("status_then_fails mistake", WENT_ON);
}

Test(deaths, a_framework_may_reword_a_librarys_failure)
{
    EXPECT_CONTAINS(expect_ending("rewords_failure at_once", "error[failed-call]"),
                    "outcome: this raised RuntimeError, which nothing caught\n");
    expect_ending("rewords_failure other_type", "note[failed-call]");
    expect_ending("rewords_failure other_line", "note[failed-call]");
    expect_ending("rewords_failure after_work", "note[failed-call]");
}

Test(deaths, a_job_that_is_stopped_from_outside_gets_nothing)
{
    expect_ending("recovers_then_is_killed SIGTERM", "");
    expect_ending("recovers_then_is_killed SIGKILL", "");
    expect_ending("interrupted", "");
    expect_run("", "python3" ENDINGS "recovers_then_is_killed SIGTERM", "");
    expect_bare("throwing_on_gpu idle", "");
    /* One that vanishes straight after the failure may have crashed for it. */
    expect_bare("throwing_on_gpu ignored", MEMORY);
}

Test(deaths, a_failure_that_never_reached_cuda_is_a_finding)
{
    EXPECT_CONTAINS(expect_ending("plain refusal", "error[cuda-after-fork]"),
                    "from: use_gpu_after_fork at endings.py:");
    expect_ending("wrapped refusal", "error[cuda-after-fork]");
    expect_ending("in_process refusal", "error[cuda-after-fork]");
    const char *finding = expect_ending("in_loader refusal", "error[cuda-after-fork]");
    EXPECT_CONTAINS(finding, "from: use_gpu_after_fork at endings.py:");
    EXPECT_CONTAINS(finding, "worker: it was raised in a worker process, and reached the parent in "
                             "in_loader at endings.py:");
    expect_ending("goes_on_first refusal", "error[cuda-after-fork]");
    expect_ending("names_odd_file", "error[cuda-after-fork]");
    expect_ending("quotes_another", "error[cuda-after-fork]");
    if (shell("python3 -c ExceptionGroup").status == 0)
        expect_ending("in_group refusal", "error[cuda-after-fork]");
    expect_ending("logged refusal", "");
    expect_ending("says 'this job needs two GPUs'", "");
}

Test(deaths, a_solver_counts_only_on_the_gpu)
{
    const char *message = "'linalg.inv: The diagonal element 1 is zero, the inversion could not be "
                          "completed because the input matrix is singular.'";
    expect_ending(text("solves %s", message), "error[solver-failed]");
    expect_ending(text("says %s", message), "");
}

Test(deaths, doing_without_a_gpu_is_a_note_unless_the_program_dies_of_it)
{
    static const char *const cases[][2] = {
        {"pass", "note[no-device]"},
        {"raise ValueError()", "note[no-device]"},
        {"raise ValueError(\"bad shape in the GPU path\")", "note[no-device]"},
        {"exit(2)", "note[no-device]"},
        {"assert status == 0", "error[no-device]"},
        {"raise RuntimeError(\"No CUDA GPUs are available\")", "error[no-device]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_bare(text("cd $TESTS/fakes/echo; CUDATRACE_DIR=%s/cudatrace-traces "
                         "CUDA_VISIBLE_DEVICES= python3 -c 'import ctypes\n"
                         "status = ctypes.CDLL(\"./libcuda.so.1\").cuInit(0)\n%s'",
                         here(), cases[i][0]),
                    cases[i][1]);
}

Test(deaths, probing_for_a_driver_is_a_note)
{
    if (has_real_driver())
        cr_skip_test("this machine has a driver");
    write_file(
        "app.py",
        "import ctypes, sys\nfor name in 'libcudart.so.10.0', 'libcuda.so.1':\n"
        "    try: ctypes.CDLL(name)\n    except OSError:\n        if name in sys.argv: raise\n");
    traced("python3 app.py");
    EXPECT_CONTAINS(verdict(report_of("")), "note[no-driver]");
    EXPECT_LACKS(verdict(report_of("")), "error");
    traced("python3 app.py libcuda.so.1");
    EXPECT_CONTAINS(verdict(report_of("")), "error[no-driver]");
}

static const char *die_without_driver(const char *ending)
{
    write_file("app.py",
               text("import ctypes\ntry: ctypes.CDLL('libcuda.so.1')\nexcept OSError: pass\n%s\n",
                    ending));
    traced("rm -rf cudatrace-traces; python3 app.py");
    return finding_text(report_of(""), 0);
}

Test(deaths, no_driver_has_the_line_that_looked_and_the_line_that_failed)
{
    if (has_real_driver())
        cr_skip_test("this machine has a driver");
    const char *finding =
        die_without_driver("raise RuntimeError('CUDA driver version is insufficient')");
    EXPECT_CONTAINS(finding, " first looked for the driver\nfrom: <module> at app.py:2");
    EXPECT_CONTAINS(finding, "after an uncaught RuntimeError in <module> at app.py:4\n");
    EXPECT_CONTAINS(finding, "meaning: the runtime calls the driver \"insufficient\"");
    EXPECT_LACKS(die_without_driver("raise RuntimeError('CUDA driver library cannot be found')"),
                 "insufficient");
    finding = die_without_driver("raise KeyError(1)");
    EXPECT_LACKS(finding, "app.py:4");
    EXPECT_CONTAINS(finding, "meaning: if the program says ");
}

Test(deaths, shared_memory_goes_with_its_exporter)
{
    EXPECT_CONTAINS(expect_ending("opens_shared leaves", "error[exporter-exited]"),
                    "] exited with status 0, ");
    expect_ending("opens_shared waits", "error[failed-call]");
}
