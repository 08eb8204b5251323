/* The command line: run, env, report and dump. */
#include "harness/harness.h"

SUITE(command);

Test(command, run_reports_on_standard_error)
{
    struct result result = shell("echo input | cudatrace run -- sh -c 'cat; mistakes story'");
    cr_expect(result.status == 1);
    EXPECT_EQUAL(result.out, "input\n");
    EXPECT_CONTAINS(result.err, "error[launch-config]: blur_rows(float*) was launched");
    EXPECT_LACKS(result.err, "recording to");
}

Test(command, run_exits_as_its_command_did)
{
    cr_expect(shell("cudatrace run calling one_launch 2048").status == 0);
    EXPECT_EQUAL(verdict(report_of("")), "error[launch-config]");
    cr_expect(shell("cudatrace run sh -c 'exit 42'").status == 42);
    cr_expect(shell("cudatrace run -- no-such-program").status == 127);
    cr_expect(shell("touch plain; cudatrace run -- ./plain").status == 126);
    cr_expect(shell("cudatrace run").status == 125);
    cr_expect(shell("cudatrace run --ring-mb lots -- true").status == 125);
    cr_expect(shell("cudatrace run --bogus -- true").status == 125);
    struct result result = shell("exec cudatrace run -- sh -c 'kill -SEGV $$'");
    cr_expect(result.status == 128 + 11);
    EXPECT_CONTAINS(result.err, "was ended by signal 11");
}

Test(command, run_passes_arguments_on_untouched)
{
    EXPECT_EQUAL(shell("cudatrace run -q printf '%%s|' -o --help -- '' $'\\xff'").out,
                 "-o|--help|--||\xff|");
    EXPECT_EQUAL(shell("cudatrace run -- printf '%%s|' -- -k").out, "--|-k|");
}

Test(command, run_forwards_signals)
{
    struct result result = shell("mkfifo ready; cudatrace run calling hangs >ready & read -r "
                                 "<ready; kill -TERM $!; wait $!");
    cr_expect(result.status == 128 + 15);
    EXPECT_CONTAINS(result.err, "was ended by signal 15 (Terminated).\n");
    EXPECT_CONTAINS(result.err, "error[launch-config]");
}

Test(command, run_tells_no_cuda_from_no_preload)
{
    EXPECT_CONTAINS(shell("cudatrace run true").err, "it did not use CUDA");
    struct result result = shell("cudatrace run statically_linked");
    EXPECT_CONTAINS(result.err, "the preload never started");
    EXPECT_LACKS(result.err, "did not use CUDA");
}

Test(command, run_keeps_every_failed_load)
{
    preloaded("loading runtime_version libplain.so");
    EXPECT_EQUAL(shell("ls").out, "");
    shell("cudatrace run loading runtime_version libplain.so");
    EXPECT_CONTAINS(dump("-Z"), "dlopen(\"libplain.so\", RTLD_NOW) = NULL");
}

Test(command, run_stores_symbols_and_report_checks_build_ids)
{
    shell("cp $TESTS/programs/echo/mistakes app; export LD_LIBRARY_PATH=$TESTS/fakes/echo; "
          "cudatrace run "
          "-o by-run ./app story; "
          "CUDATRACE_DIR=by-preload LD_PRELOAD=$PRELOAD ./app story");
    EXPECT_CONTAINS(finding_text(report_of("by-preload"), 0), "from: launch at mistakes.c:");
    shell("cp $TESTS/programs/echo/calling app");
    EXPECT_CONTAINS(finding_text(report_of("by-preload"), 0), "from: app+0x");
    EXPECT_CONTAINS(finding_text(report_of("by-run"), 0), "from: launch at mistakes.c:");
}

Test(command, env_keeps_an_existing_preload)
{
    struct result result = shell("exports=$(cudatrace env -o \"it's here\" --ring-mb 2 --no-cupti "
                                 "-q); export LD_PRELOAD=libm.so.6; "
                                 "eval \"$exports\"; echo $LD_PRELOAD $CUDATRACE_RING_MB "
                                 "$CUDATRACE_CUPTI; cd /; mistakes story");
    EXPECT_EQUAL(result.out, text("libm.so.6:%s 2 0\n", g_getenv("PRELOAD")));
    EXPECT_EQUAL(result.err, "");
    EXPECT_EQUAL(verdict(report_of("\"it's here\"")), "error[launch-config]");
}

Test(command, works_from_a_folder_with_a_space)
{
    shell("mkdir -p 'my tools'/{bin,lib}; cp $PRELOAD 'my tools/lib'; cp $(command -v cudatrace) "
          "'my tools/bin'");
    EXPECT_CONTAINS(shell("'my tools/bin/cudatrace' run mistakes story").err,
                    "error[launch-config]");
}

Test(command, report_takes_the_latest_run)
{
    shell("export LD_PRELOAD=$PRELOAD; CUDATRACE_RUN=first mistakes story; mistakes story; "
          "mistakes allocates; true");
    EXPECT_EQUAL(verdict(report_of("")), "");
    EXPECT_CONTAINS(shell("cudatrace report -v").out,
                    text(" ago on %s) exited", g_get_host_name()));
    EXPECT_CONTAINS(shell("cudatrace report").out, ". mistakes allocates (started ");
    EXPECT_EQUAL(verdict(report_of("--run first")), "error[launch-config]");
    EXPECT_EQUAL(verdict(report_of("cudatrace-traces/first.trace")), "error[launch-config]");
    EXPECT_CONTAINS(shell("cudatrace report --run other").err, "no trace of the run other");
}

Test(command, json_fields)
{
    json_t *report = diagnose("mistakes story");
    int schema = 0;
    int status = 0;
    int value = 0;
    int limit = 0;
    int line = 0;
    const char *confidence = NULL;
    const char *kernel = NULL;
    const char *function = NULL;
    json_error_t error;
    cr_assert(json_unpack_ex(report, &error, 0,
                             "{s:i, s:{s:i}, s:[{s:s, s:{s:s, s:i, s:i}, s:[{s:s, s:i}]}]}",
                             "schema", &schema, "run", "exit_status", &status, "findings",
                             "confidence", &confidence, "facts", "kernel", &kernel, "value", &value,
                             "limit", &limit, "stack", "function", &function, "line", &line) == 0,
              "%s", error.text);
    EXPECT_EQUAL(
        text("%d %d %s %s %d %d %s", schema, status, confidence, kernel, value, limit, function),
        "1 1 certain blur_rows(float*) 2048 1024 launch");
    EXPECT_CONTAINS(shell("sed -n %dp $TESTS/mistakes.c", line).out, "cudaLaunchKernel(");
}

Test(command, report_output_and_colour)
{
    traced("CUDATRACE_RUN=one mistakes story");
    EXPECT_LACKS(shell("cudatrace report").out, "\033[");
    EXPECT_CONTAINS(shell("cudatrace report --color always").out, "\033[1;31merror[launch-config]");
    EXPECT_CONTAINS(shell("cudatrace report -k").out, "  stack    launch at mistakes.c:");
    EXPECT_EQUAL(shell("cudatrace report --output out.txt").out, "");
    EXPECT_CONTAINS(shell("cat out.txt").out, "1 error in ");

    const char *refused[][2] = {
        {"--format yaml", "--format must be text, json, html, junit, github or brief"},
        {"--color rainbow", "--color must be"},
        {"--output /dev/full", "No space left on device"},
        {"--output cudatrace-traces/one.trace", "is a trace, and is not overwritten"},
        {"--bogus", "see cudatrace report --help"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        struct result result = shell("cudatrace report %s", refused[i][0]);
        cr_expect(result.status == 2, "%s exited %d", refused[i][0], result.status);
        EXPECT_CONTAINS(result.err, refused[i][1]);
    }
}

Test(command, dump_nests_and_filters)
{
    traced("mistakes story");
    EXPECT_EQUAL(dump("-e 'trace=*Launch*'"),
                 "cudaLaunchKernel(func=blur_rows(float*), gridDim=(1,1,1), blockDim=(2048,1,1), "
                 "args=NULL, sharedMem=0, stream=NULL) = cudaErrorInvalidConfiguration (9)\n"
                 "cudaLaunchKernel(func=engine_kernel(), gridDim=(1,1,1), blockDim=(32,1,1), "
                 "args=NULL, sharedMem=0, stream=NULL) = cudaSuccess\n"
                 "  cuLaunchKernel(f=engine_kernel(), gridDim=(1,1,1), blockDim=(32,1,1), "
                 "sharedMem=0, stream=NULL, kernelParams=NULL, extra=NULL) = CUDA_SUCCESS\n"
                 "+++ exited with status 1 +++\n");
    EXPECT_EQUAL(
        dump("-Z -e 'trace=!*Launch*'"),
        "cudaGetLastError() = cudaErrorInvalidConfiguration (9)\n+++ exited with status 1 +++\n");
    EXPECT_CONTAINS(dump("-Z"), "  --- driver: Total threads per block 2048 exceeds");
    EXPECT_CONTAINS(dump("-T -e cuInit"), "= CUDA_SUCCESS <0.");
    EXPECT_EQUAL(shell("cudatrace dump -c -Z | awk '{ print $(NF-2), $(NF-1), $NF }'").out,
                 "calls errors function\n2 1 cudaLaunchKernel\n1+ 1 cudaGetLastError\n3 2 total\n");
    cr_expect(shell("cudatrace dump -e signal=all").status == 2);
}

Test(command, usage)
{
    cr_expect(shell("cudatrace").status == 2);
    EXPECT_EQUAL(shell("cudatrace --version").out, "cudatrace " CUDATRACE_VERSION "\n");
    EXPECT_EQUAL(shell("cudatrace version").out, "cudatrace " CUDATRACE_VERSION "\n");
    EXPECT_EQUAL(shell("cudatrace help dump").out, shell("cudatrace dump -h").out);
    cr_expect(shell("cudatrace dump --help >/dev/full").status == 2);
    EXPECT_CONTAINS(shell("cudatrace dump --help").out, "--failed-only");
}

struct slip {
    const char *arguments;
    int status;
    const char *answer;
};

/* None of the programs may be started: each would leave the file "ran". */
static void expect_answers(const struct slip *slips, size_t count)
{
    shell("mkdir bin; printf '#!/bin/sh\\ntouch ran\\n' | tee app bin/python train.py >notes; "
          "echo '#!/no/interpreter' >orphan; chmod +x app bin/python orphan");
    for (size_t i = 0; i < count; i++) {
        struct result result = shell("PATH=$PWD/bin:$PATH cudatrace %s", slips[i].arguments);
        cr_expect(result.status == slips[i].status, "%s exited %d", slips[i].arguments,
                  result.status);
        EXPECT_CONTAINS(result.err, slips[i].answer);
    }
    cr_expect(!g_file_test("ran", G_FILE_TEST_EXISTS));
}

Test(command, a_forgotten_command_is_supplied)
{
    static const struct slip slips[] = {
        {"python train.py --tag 'a b'", 2, "use: cudatrace run -- python train.py --tag 'a b'\n"},
        {"./app", 2, "use: cudatrace run -- ./app\n"},
        {"app 3", 2, "use: cudatrace run -- ./app 3\n"},
        {"-- ./app", 2, "use: cudatrace run -- ./app\n"},
        {"train.py", 2, "use: cudatrace run -- python train.py\n"},
        {"--pinpoint ./app", 2, "a command must come before --pinpoint"},
        {"notes", 2, "to read a log, use: cudatrace explain notes\n"},
        {"bin", 2, "to read traces, use: cudatrace report bin\n"},
        {"./absent", 2, "cudatrace --help lists the commands"},
    };
    expect_answers(slips, G_N_ELEMENTS(slips));
}

Test(command, a_misspelt_name_is_corrected)
{
    static const struct slip slips[] = {
        {"reprot", 2, "there is no command \"reprot\"; did you mean cudatrace report?"},
        {"rnu ./app", 2, "did you mean cudatrace run?"},
        {"help reprot", 2, "did you mean cudatrace report?"},
        {"help python", 2,
         "\"python\"; cudatrace --help lists the commands, and cudatrace explain"},
        {"doc", 2, "did you mean cudatrace doctor?"},
        {"frobnicate", 2, "cudatrace --help lists the commands"},
        {"run --pinpont ./app", 125, "did you mean --pinpoint?"},
        {"report --fromat=json", 2, "did you mean --format?"},
        {"report --pinpont", 2, "see cudatrace report --help"},
        {"report --format", 2, "see cudatrace report --help"},
    };
    expect_answers(slips, G_N_ELEMENTS(slips));
}

Test(command, a_program_that_cannot_start_gets_advice)
{
    static const struct slip slips[] = {
        {"run train.py", 127, "it is not executable; write the command as: python train.py\n"},
        {"run ./train.py", 126, "it is not executable; write the command as: python ./train.py\n"},
        {"check train.py", 2, "write the command as: python train.py\n"},
        {"run app", 127, "the working folder is not on PATH; write the command as: ./app\n"},
        {"run ./notes", 126, "chmod +x ./notes\n"},
        {"run ./orphan", 127, "the file exists, but its interpreter does not"},
        {"run ./bin", 126, "it is a folder"},
        {"run 'python train.py'", 127, "leave out the quotes"},
        {"run DEBUG=1 ./app", 127, "to set a variable, put it in front of cudatrace"},
        {"run absent.py", 127, "there is no program of that name on PATH\n"},
        {"run ./absent.py", 127, "there is no such file\n"},
    };
    expect_answers(slips, G_N_ELEMENTS(slips));
}

Test(command, with_no_traces_the_answer_says_how_to_record)
{
    static const char *const commands[] = {"report", "report --since 1h", "runs", "dump", "pack"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        struct result result = shell("cudatrace %s", commands[i]);
        cr_expect(result.status == 2);
        EXPECT_CONTAINS(result.err, "cudatrace run -- PROGRAM");
        EXPECT_CONTAINS(result.err,
                        "cudatrace: the folder cudatrace-traces does not exist; if you");
    }
    EXPECT_LACKS(shell("cudatrace report .").err, "does not exist");
    EXPECT_LACKS(shell("mkdir cudatrace-traces; cudatrace report").err, "does not exist");
}

Test(command, a_program_is_not_overwritten)
{
    struct result result = shell("cp /bin/true app; cudatrace deps --output app /bin/true");
    EXPECT_CONTAINS(result.err, "app is a program or a library, and is not overwritten");
    cr_expect(shell("cmp app /bin/true").status == 0);
}
