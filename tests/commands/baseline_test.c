/* Baselines, suppressions and budgets. */
#include "harness/harness.h"

#include "support/lists.h"
#include "support/pattern_set.h"

SUITE_STATEFUL(baseline);

#define HEADING "# What cudatrace check expects. To accept a change, run it with --update.\n\n"

static const char *update(const char *arguments)
{
    struct result result = shell("cudatrace check --baseline b --update %s", arguments);
    cr_expect(result.status == 0, "%s", result.err);
    return shell("cat b").out;
}

Test(baseline, only_what_is_new_fails)
{
    EXPECT_EQUAL(update("-- steps launch bad bad alloc:2000"), HEADING
                 "format 1\ngpu kernels\n\nlibrary cublas 12\n\n"
                 "finding launch-config call=cuLaunchKernel code=1 kernel=empty library=steps "
                 "function=launch_badly\n");
    EXPECT_CONTAINS(expect_check("--baseline b -- steps launch begin:a bad", "note[launch-config]"),
                    "known: the baseline has it (b:8)");
    expect_check("--baseline b -- steps launch bad bad:elsewhere",
                 "error[launch-config] note[launch-config]");
    EXPECT_CONTAINS(expect_check("--baseline b -- steps launch", "note[unused-entry]"),
                    "b:8: finding launch-config");
    shell("cudatrace run -- steps bad");
    EXPECT_EQUAL(verdict(report_of("--baseline b")), "note[launch-config]");
}

Test(baseline, the_first_format_still_reads)
{
    shell("cp $TESTS/format-1.baseline b");
    expect_check(
        "--baseline b -- steps 'begin:test[a b]' launch bad bad:elsewhere alloc:1 copy:100 end",
        "note[launch-config] note[launch-config]");
    expect_check(
        "--baseline b -- steps 'begin:test[a b]' launch bad bad:elsewhere alloc:2 copy:100 end",
        "error[over-budget] error[over-budget] note[launch-config] note[launch-config]");
}

Test(baseline, another_version_of_a_library_fails)
{
    const char *command = "python3 -c \"import ctypes as c; [c.CDLL(n) for n in "
                          "['$TESTS/fakes/stateful/libcuda.so.1', 'libcublas.so.12']]; "
                          "s = c.CDLL('$TESTS/programs/stateful/libsteps.so').step; "
                          "[s(w) for w in b'begin:a launch end begin:b cublas end'.split()]\"";
    shell("for v in 12.1.3 12.4.5 12.1.3.1; do mkdir $v; cp $TESTS/fakes/stateful/libcublas.so.12 "
          "$v/libcublas.so.$v; "
          "ln -s libcublas.so.$v $v/libcublas.so.12; done");
    EXPECT_CONTAINS(update(text("-- env LD_LIBRARY_PATH=$PWD/12.1.3 %s", command)),
                    "\nlibrary cublas 12.1.3\n");
    const char *finding =
        expect_check(text("--baseline b -- env LD_LIBRARY_PATH=$PWD/12.4.5 %s", command),
                     "error[library-changed]");
    EXPECT_CONTAINS(finding, "cuBLAS is 12.4.5, and the baseline has 12.1.3\n");
    EXPECT_CONTAINS(finding, "/12.4.5 of LD_LIBRARY_PATH");
    EXPECT_EQUAL(scopes_of(last_check()), "b");
    write_file("after-another", text("LD_PRELOAD=$LD_PRELOAD:$TESTS/fakes/stateful/"
                                     "libcuda.so.1:libcublas.so.12 /bin/true; %s",
                                     command));
    expect_check("--baseline b -- env LD_LIBRARY_PATH=$PWD/12.4.5 sh after-another",
                 "error[library-changed]");
    EXPECT_EQUAL(scopes_of(last_check()), "b");
    expect_check(text("--baseline b -- env LD_LIBRARY_PATH=$PWD/12.1.3.1 %s", command), "");
    write_file("b", "format 1\nlibrary cudnn 9.1.0\n");
    expect_check("--baseline b -- steps launch", "note[unused-entry]");
}

Test(baseline, a_repeated_line_keeps_all_its_comments)
{
    write_file(
        "b",
        "format 1\n# one\nbudget scope=* syncs=9 # two\n# three\nbudget scope=* syncs=9 # four\n");
    EXPECT_CONTAINS(update("-- steps launch"),
                    "\n\n# one\n# two\n# three\nbudget scope='*' syncs=9  # four\n");
}

Test(baseline, a_gpu_that_is_no_longer_used_fails)
{
    update("-- steps launch");
    expect_check("--baseline b -- steps alloc:1", "error[cuda-unused]");
    expect_check("--baseline b -- true", "error[nothing-recorded] error[cuda-unused]");
    EXPECT_CONTAINS(update("-- steps alloc:1"), "gpu calls");
    expect_check("--baseline b -- steps launch", "");
}

Test(baseline, a_bad_one_is_refused_and_left_alone)
{
    static const char *const cases[][2] = {
        {"format 1\n\n<<<<<<< HEAD\n", "b:3: a line must start with"},
        {"format 2\n", "b:1: this cudatrace reads format 1"},
        {"gpu kernels\n", "b:1: this is not a baseline"},
        {"format 1\r\ngpu yes\r\n", "b:2: gpu must be followed by"},
        {"format 1\rlibrary cudnn\r", "b:2: the line is incomplete"},
        {"format 1\nfinding hang call='a\n", "b:2: a quotation mark"},
        {"format 1\nfinding hang cal=a\n", "b:2: \"cal=a\" does not belong"},
        {"format 1\nsuppress hang\n", "b:2: a suppression needs its reason"},
        {"format 1\nsuppress hnag because x\n", "b:2: there is no rule \"hnag\""},
        {"format 1\nfinding launch-*\n", "b:2: there is no rule"},
        {"format 1\nbudget scope=a\n", "b:2: a budget needs a limit"},
        {"format 1\nbudget syncs=-1\n", "b:2: syncs must be a whole number"},
        {"format 1\nbudget peak=1.5GiB\n", "b:2: peak must be a whole number of bytes"},
        {"format 1\nbudget peak=99999999999TiB\n", "b:2: peak must be"},
        {"format 1\nbudget syncs=1\nbudget syncs=2\n", "b:3: this contradicts b:2"},
        {"format 1\n# caf\xe9\n", "b:2: this is not UTF-8"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        write_file("b", cases[i / 2][0]);
        struct result result =
            shell("cudatrace check --baseline b %s -- touch ran", i % 2 ? "--update" : "");
        cr_expect(result.status == 2 && !g_file_test("ran", G_FILE_TEST_EXISTS), "%s", result.err);
        EXPECT_CONTAINS(result.err, cases[i / 2][1]);
        EXPECT_EQUAL(shell("cat b").out, cases[i / 2][0]);
    }
    static const char *const others[][2] = {
        {"--baseline none", "none does not exist; cudatrace check --update makes it"},
        {"--baseline no/b --update", "neither does its folder"},
        {"--baseline .", ". is not a file"},
        {"--baseline huge", "has over 64 MiB"},
        {"--suppressions none", "cannot read none"},
        {"--suppressions b", "b:1: a file of suppressions can have only"},
        {"--update", "--update needs --baseline"},
        {"--budget syncs", "--budget syncs has no limit"},
        {"--budget time=3", "\"time=3\" is not a limit"},
    };
    shell("truncate -s 1T huge");
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        struct result result = shell("cudatrace check %s -- steps launch", others[i][0]);
        cr_expect(result.status == 2, "%s", others[i][0]);
        EXPECT_CONTAINS(result.err, others[i][1]);
    }
}

Test(baseline, a_run_that_fails_does_not_replace_it)
{
    const char *before = update("-- steps launch");
    static const char *const failures[] = {"-- steps bad exit:1", "-- true",
                                           "--require-gpu -- steps alloc:1",
                                           "--budget syncs=0 -- steps sync"};
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        cr_expect(shell("cudatrace check --baseline b --update %s", failures[i]).status == 1);
        EXPECT_EQUAL(shell("cat b").out, before);
    }
}

Test(baseline, an_update_is_a_new_file_in_the_old_ones_place)
{
    shell("mkdir real; touch real/b; chmod 640 real/b; ln -s real/b b");
    update("-- steps launch");
    const char *inode = shell("ln real/b held; stat -c %%i real/b").out;
    shell("CUDATRACE_UPDATE=1 cudatrace check --baseline b -- steps bad launch");
    EXPECT_CONTAINS(shell("cat real/b").out, "finding launch-config");
    EXPECT_LACKS(shell("cat held").out, "finding");
    EXPECT_LACKS(shell("stat -c %%i real/b").out, inode);
    EXPECT_EQUAL(shell("ls real; stat -c %%a real/b").out, "b\n640\n");
}

Test(baseline, one_that_was_edited_by_hand_reads_the_same)
{
    static const char *const edits[] = {"sed 's/$/\\r/'",
                                        "tr '\\n' '\\r'",
                                        "sed G",
                                        "tac",
                                        "sed '1s/^/\\xef\\xbb\\xbf/'",
                                        "sed 's/^/ \\t/; s/$/  /'",
                                        "sed \"/because/!s/$/ # it's so/\"",
                                        "sed p",
                                        "sed \"s/'/\\\"/g\"",
                                        "sed 's/^budget /budget\\xc2\\xa0/'",
                                        "head -c -1"};
    const char *command =
        "-- steps 'begin:test[a b]' launch bad bad:elsewhere alloc:1 copy:100 sync end";
    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        shell("%s < $TESTS/format-1.baseline > b", edits[i]);
        EXPECT_CONTAINS(expect_check(text("--baseline b %s", command),
                                     "error[over-budget] note[launch-config] note[launch-config]"),
                        "waited for the GPU 2 times, which is 1 over its budget of 1");
    }
}

Test(baseline, an_update_keeps_what_people_wrote)
{
    write_file(
        "b",
        "# ours\n\nformat 1\n# pinned\nlibrary cublas 11  # see the wiki\n# gone\nlibrary cudnn 9\n"
        "budget scope=a syncs=9\nbudget scope=gone syncs=9\nbudget scope=slow_* peak=2048mib\n"
        "# why\nsuppress  launch-config kernel_is=x\n");
    shell("sed -i \"s/kernel_is=x/function=launch_bad* because it's #12/\" b");
    const char *expected =
        "# ours\n# gone\n\nformat 1\ngpu kernels\n\n# pinned\nlibrary cublas 12  # see the wiki\n\n"
        "# why\nsuppress launch-config function='launch_bad*' because it's #12\n\n"
        "budget scope='slow_*' peak=2GiB\nbudget scope=a syncs=1\n";
    EXPECT_EQUAL(update("-- steps begin:a launch bad sync end"), expected);
    EXPECT_EQUAL(update("-- steps begin:a launch bad sync end"), expected);
}

Test(baseline, a_suppression_needs_every_part_to_match)
{
    static const struct {
        const char *words;
        bool matches;
    } cases[] = {{"launch-config", true},
                 {"launch-* library=steps function=launch_badly scope=a", true},
                 {"* function=cuLaunchKernel", true},
                 {"* function=empty", true},
                 {"* function=main", true},
                 {"hang", false},
                 {"launch-config library=libcudnn*", false},
                 {"launch-config library=steps function=launch", false},
                 {"launch-config scope=b", false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_file("s", text("\n# known\nsuppress %s because of the vendor\n", cases[i].words));
        const char *finding = expect_check(
            "--suppressions s -- steps begin:a bad",
            cases[i].matches ? "note[launch-config]" : "error[launch-config] note[unused-entry]");
        EXPECT_COUNT(finding, "suppressed: of the vendor (s:3)", == cases[i].matches);
    }
}

Test(baseline, each_budget_names_the_test_and_the_cause)
{
    const char *plain = "begin:other launch end begin:a alloc:1 launch copy:100 alloc:4 free free";
    EXPECT_CONTAINS(
        update(text("--budget launches,syncs,copied --budget peak,leaked -- steps %s end", plain)),
        "\nbudget scope=a launches=1 syncs=1 copied=100 peak=5MiB leaked=0\n"
        "budget scope=other launches=1 syncs=0 copied=0 peak=0 leaked=0\n");
    expect_check(text("--baseline b -- steps %s end begin:new sync end", plain), "note[no-budget]");
    static const char *const cases[][3] = {
        {"thread:launch:extra", "a made 2 launches, which is 1 over its budget of 1",
         "1 of extra\n"},
        {"sync", "a waited for the GPU 2 times",
         "1 by cuCtxSynchronize in wait_for_gpu at steps.c:"},
        {"alloc:6 free", "a held 6.00 MiB of device memory at its peak",
         "reached at cuMemAlloc_v2 in allocate at"},
        {"alloc:1", "a leaked 1.00 MiB of device memory",
         "1.00 MiB by cuMemAlloc_v2 in allocate at"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *finding = expect_check(
            text("--baseline b -- steps %s %s end", plain, cases[i][0]), "error[over-budget]");
        EXPECT_CONTAINS(finding, cases[i][1]);
        EXPECT_CONTAINS(finding, cases[i][2]);
        EXPECT_EQUAL(scopes_of(last_check()), "a");
    }
    EXPECT_CONTAINS(expect_check("--budget copied=1KiB -- steps alloc:1 copy:1000 copy:25",
                                 "error[over-budget]"),
                    "the run copied 1.00 KiB, which is 1 byte over");
    expect_check("--budget copied=1KiB -- steps alloc:1 copy:1000 copy:24", "");
}

Test(baseline, a_test_pays_only_for_its_own)
{
    static const char *const free_of_charge[] = {
        "alloc:8 sync begin:a launch settle end",
        "begin:a cublas end",
        "begin:a shared:fixture alloc:8 sync end end begin:b free end",
        "begin:a alloc:8 shared:cleanup free end end",
        "begin:a shared:fixture alloc:8 end free end",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(free_of_charge); i++)
        expect_check(text("--budget syncs=0,leaked=0 -- steps %s", free_of_charge[i]), "");
    expect_check("--budget leaked=0 -- steps begin:a alloc:8 end begin:b free end",
                 "error[over-budget]");
    expect_check("--budget syncs=1 -- steps begin:a sync end begin:a sync end", "");
    expect_check("--budget syncs=1 -- steps begin:a sync begin:inner sync end end",
                 "error[over-budget]");
    expect_check("--budget syncs=1 -- steps begin:a fork:sync sync end", "error[over-budget]");
}

Test(baseline, the_closest_budget_applies)
{
    write_file("b", "format 1\nbudget scope=* syncs=0\nbudget scope=slow_* syncs=2\nbudget "
                    "scope=slow_a syncs=1\n");
    expect_check("--baseline b -- steps begin:fast launch end begin:slow_a sync end begin:slow_b "
                 "sync sync end",
                 "");
    expect_check("--baseline b -- steps begin:fast sync end begin:slow_a sync sync end "
                 "begin:slow_b sync sync end",
                 "error[over-budget] error[over-budget]");
    EXPECT_EQUAL(scopes_of(last_check()), "fast; slow_a");
}

Test(baseline, an_update_keeps_limits_that_it_did_not_measure)
{
    write_file("b", "format 1\nbudget peak=2GiB\nbudget scope=a launches=100 syncs=5\nbudget "
                    "scope=b syncs=5\n");
    EXPECT_CONTAINS(
        update("-- steps begin:a launch end begin:b sync alloc:1 end"),
        "\nbudget peak=2GiB\nbudget scope=a launches=100 syncs=0\nbudget scope=b syncs=1\n");
}

Test(baseline, a_name_is_never_taken_for_a_pattern)
{
    EXPECT_CONTAINS(
        update("--budget syncs -- steps 'begin:t[a*b]' launch end begin:x\u00A0y launch end"),
        "budget name='t[a*b]' syncs=0\n");
    expect_check("--baseline b -- steps 'begin:t[a*b]' launch end 'begin:t[a+b]' sync end "
                 "begin:x\u00A0y sync end",
                 "error[over-budget] note[no-budget]");
    EXPECT_EQUAL(scopes_of(last_check()), "x\u00A0y; ");
}

Test(baseline, a_fault_is_accepted_only_by_its_kernel)
{
    cr_expect(
        shell("cudatrace check --baseline b --update -- steps launch launch:fault sync").status ==
        1);
    EXPECT_CONTAINS(update("-- steps launch:fault sync"),
                    "\nfinding device-fault code=700 kernel=fault\n");
}

Test(baseline, a_line_knows_one_error_code_and_an_older_line_any)
{
    make_files(
        "library libcuda.so.1 libcuda.so.1 'char *getenv(); cuInit() { return 0; } "
        "cuMemcpyHtoD_v2() { return atoi(getenv(\"CODE\")); }'; "
        "program app 'cuInit(0); cuMemcpyHtoD_v2(); return 0;' ./libcuda.so.1 -Wl,-rpath,$PWD");
    write_file(
        "b",
        "format 1\n\n# why\nfinding failed-call call=cuMemcpyHtoD library=app function=main\n");
    expect_check("--baseline b -- env CODE=801 ./app", "note[failed-call]");
    EXPECT_CONTAINS(update("-- env CODE=800 ./app"),
                    "# why\nfinding failed-call call=cuMemcpyHtoD code=800 ");
    expect_check("--baseline b -- env CODE=800 ./app", "note[failed-call]");
    expect_check("--baseline b -- env CODE=801 ./app", "error[failed-call] note[unused-entry]");
    write_file("b", "format 1\nfinding failed-call code=bad\n");
    EXPECT_CONTAINS(shell("cudatrace check --baseline b true").err,
                    "b:2: code must be an error's number");
}

Test(baseline, many_patterns_match_as_each_alone_would)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    for (int i = 0; i < 600; i++) {
        char word[8] = "";
        for (int length = g_rand_int_range(random, 1, sizeof word); length-- > 0;)
            word[length] = "abc*?"[g_rand_int_range(random, 0, i % 2 ? 5 : 3)];
        g_ptr_array_add(patterns, (void *)text("%s", word));
    }
    struct pattern_set *set = pattern_set_create(patterns);
    for (guint i = 0; i < patterns->len; i += 2) {
        g_autoptr(GArray) matches = pattern_set_match(set, patterns->pdata[i]);
        guint expected = 0;
        FOR_EACH(const char *, pattern, patterns)
            expected += g_pattern_match_simple(pattern, patterns->pdata[i]);
        cr_expect(matches->len == expected && expected > 0, "%s", (char *)patterns->pdata[i]);
    }
    pattern_set_destroy(set);
}
