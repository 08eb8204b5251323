/* Someone has sent traces, and the reader names them in whatever way comes to mind. */
#include "harness/harness.h"

SUITE(received);

#define STORY "error[launch-config]"

Test(received, the_folder_that_the_program_ran_in_stands_for_its_traces)
{
    shell("mkdir sent empty; cd sent; cudatrace run -- mistakes story");
    EXPECT_EQUAL(verdict(report_of("sent")), STORY);
    EXPECT_CONTAINS(shell("cudatrace runs sent").out, STORY);
    EXPECT_CONTAINS(shell("cudatrace report empty").err, "no trace in empty");
}

Test(received, traces_in_the_folder_itself_come_first)
{
    shell("mkdir sent; cd sent; cudatrace run -o . -- mistakes launches_twice; "
          "cudatrace run -- mistakes story");
    EXPECT_EQUAL(verdict(report_of("sent")), "");
    EXPECT_EQUAL(verdict(report_of("sent/cudatrace-traces")), STORY);
}

Test(received, the_launchers_file_alone_is_no_clean_run)
{
    shell("CUDATRACE_RUN=first cudatrace run -- mistakes story; "
          "cudatrace run -- mistakes launches_twice");
    EXPECT_EQUAL(verdict(report_of("cudatrace-traces/first.trace")), STORY);
    EXPECT_EQUAL(verdict(report_of("--since 1d cudatrace-traces/first.trace")), STORY);
    EXPECT_CONTAINS(shell("cudatrace runs cudatrace-traces/first.trace").out, STORY);
    shell("ln -s cudatrace-traces/first.trace latest");
    EXPECT_EQUAL(verdict(report_of("latest")), STORY);
    EXPECT_EQUAL(dump("cudatrace-traces/first*.trace"), dump("cudatrace-traces/first.trace"));
}

Test(received, the_launchers_file_without_its_traces_says_that_they_are_missing)
{
    shell("CUDATRACE_RUN=first cudatrace run -- mistakes story; mkdir sent; "
          "cp cudatrace-traces/first.trace sent; cudatrace pack -o sent.cudatrace.gz sent");
    const char *const forms[] = {"sent", "sent/first.trace", "sent.cudatrace.gz"};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        const char *report = shell("cudatrace report %s", forms[i]).out;
        EXPECT_CONTAINS(report, "the run wrote 1 process trace, and 1 is missing");
        EXPECT_LACKS(report, "did not use CUDA");
    }
}

Test(received, a_run_that_lost_some_traces_says_how_many)
{
    shell("cudatrace run -o traces -- sh -c 'mistakes launches_twice & echo $! >pid; wait; "
          "mistakes story; mistakes story'");
    EXPECT_EQUAL(verdict(report_of("traces")), STORY);
    EXPECT_LACKS(gaps(report_of("traces")), "traces-missing");
    json_t *one_process = report_of("--pid $(cat pid) traces");
    EXPECT_EQUAL(verdict(one_process), "");
    EXPECT_LACKS(gaps(one_process), "traces-missing");

    shell("find traces -name '*.*.trace' ! -name \"*.$(cat pid).*.trace\" -delete");
    EXPECT_CONTAINS(gaps(report_of("traces")), "traces-missing");
    EXPECT_CONTAINS(shell("cudatrace report traces").out, "3 process traces, and 2 are missing");
}

Test(received, one_trace_of_several_says_so)
{
    shell("cudatrace run -o one -- mistakes story; "
          "cudatrace run -o two -- sh -c 'mistakes story; mistakes launches_twice'");
    EXPECT_CONTAINS(shell("cudatrace report $(ls two/*.*.trace | head -n 1)").err,
                    "this is 1 of the run's 2 traces");
    struct result only = shell("cudatrace report one/*.*.trace");
    EXPECT_CONTAINS(only.out, STORY);
    EXPECT_EQUAL(only.err, "");
}

Test(received, a_pack_in_the_working_folder_is_pointed_out)
{
    shell("cudatrace run -o traces -- mistakes story");
    EXPECT_CONTAINS(shell("cudatrace pack bug.cudatrace.gz").err, "put -o before it");
    EXPECT_LACKS(shell("cudatrace report").err, "there is a pack");
    shell("cudatrace pack -o bug.cudatrace.gz traces");
    EXPECT_CONTAINS(shell("cudatrace report").err, "give its name: ./bug.cudatrace.gz");
}

Test(received, a_terminal_is_told_that_the_page_was_written)
{
    traced("mistakes story");
    EXPECT_CONTAINS(on_terminal("cudatrace report -o bug.html"), "wrote the report to bug.html");
    EXPECT_LACKS(on_terminal("cudatrace report -o -"), "wrote the report");
    EXPECT_EQUAL(shell("cudatrace report -o bug.html").err, "");
}
