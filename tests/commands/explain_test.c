#include "harness/harness.h"

#include "cuda/status.h"
#include "support/lists.h"

SUITE(explain);

Test(explain, a_code_by_name_or_number)
{
    const char *entry = shell("cudatrace explain 700").out;
    EXPECT_CONTAINS(entry, "cudaErrorIllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS (700)\n  means    "
                           "a kernel read or wrote");
    EXPECT_COUNT(entry, "  causes   an index out of bounds", == 1);
    static const char *const spellings[] = {"cudaErrorIllegalAddress",
                                            "cuda_error_illegal_address",
                                            "driver:700",
                                            "'(700)'",
                                            "' 700 '",
                                            "“cudaErrorIllegalAddress”:"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        EXPECT_EQUAL(shell("cudatrace explain %s", spellings[i]).out, entry);
}

Test(explain, a_number_that_libraries_share)
{
    const char *all = shell("cudatrace explain 3").out;
    EXPECT_CONTAINS(all, "cudaErrorInitializationError");
    EXPECT_CONTAINS(all, "\nCUBLAS_STATUS_ALLOC_FAILED (3)\n");
    EXPECT_CONTAINS(all, "\nncclInternalError (3)\n");
    EXPECT_COUNT(shell("cudatrace explain cublas:3").out, "  means", == 1);
    /* cuDNN 8 and 9 number it differently. */
    EXPECT_COUNT(shell("cudatrace explain CUDNN_STATUS_INTERNAL_ERROR").out, "a full GPU", == 2);
}

Test(explain, every_code_has_a_meaning_and_causes)
{
    unsigned count = 0;
    FOR_EACH(const struct status *, status, statuses()) {
        bool is_promised =
            status->library <= CUDA_LIBRARY_CUDNN || status->library == CUDA_LIBRARY_NCCL;
        count += is_promised;
        cr_expect(!is_promised || !status->code ||
                      (status->meaning && status->causes && *status->causes),
                  "%s", status->name);
    }
    cr_expect(count > 300);
}

Test(explain, a_rule_is_its_own_section_as_plain_text)
{
    const char *page = shell("cudatrace explain 'error[stale-error]:'").out;
    cr_expect(g_str_has_prefix(page, "stale-error (a rule)\n\ncudaGetLastError or "), "%s", page);
    EXPECT_CONTAINS(page, "\nWhat to do: ");
    EXPECT_LACKS(page, "device-fault");
    EXPECT_LACKS(page, "See also");
    /* The name of a rule may start another's. */
    EXPECT_LACKS(shell("cudatrace explain tensorrt-shape").out, "before the run");
}

Test(explain, a_link_becomes_a_command_or_a_file)
{
    const char *page = shell("cudatrace explain hang").out;
    EXPECT_CONTAINS(page,
                    "\nSee also:\n  cudatrace explain device-fault\n  docs/faults.md#marks\n");
    EXPECT_CONTAINS(shell("cudatrace explain cupti-missing").out, "\n  docs/coverage.md#cupti\n");
}

Test(explain, a_rule_that_only_signatures_give)
{
    const char *page = shell("cudatrace explain cudnn-too-old").out;
    cr_expect(g_str_has_prefix(page, "cudnn-too-old (a rule)\n"), "%s", page);
    EXPECT_CONTAINS(page, "\n  cause    ");
    EXPECT_CONTAINS(page, "\n  fix      ");
    EXPECT_CONTAINS(page, "cuDNN LOADED was loaded");
    EXPECT_LACKS(page, "{");
}

Test(explain, a_gap_is_explained_and_is_no_rule)
{
    const char *page = shell("cudatrace explain ring-wrapped").out;
    cr_expect(g_str_has_prefix(page, "ring-wrapped (a gap in what was recorded)\n"), "%s", page);
    EXPECT_CONTAINS(page, "\nCan hide a failure: no.\n");
    EXPECT_CONTAINS(page, "--ring-mb");
    const char *rules = shell("cudatrace explain --rules").out;
    EXPECT_CONTAINS(rules, "\nhang\n");
    EXPECT_LACKS(rules, "ring-wrapped");
}

Test(explain, a_name_of_both_a_rule_and_a_gap_gives_both)
{
    shell("mkdir site");
    write_file("site/own.ini",
               "[truncated]\nmessage = cut short: {file}\ntitle = a short shard\n"
               "cause = a full disk\nfix = run awk '\\{print}' on {file} in ${Home}\n"
               "example = cut short: a\nnear-miss = fine\n");
    const char *page = shell("cudatrace explain --signatures site truncated").out;
    EXPECT_CONTAINS(page, "truncated (a rule)\n");
    EXPECT_CONTAINS(page, "  fix      run awk '{print}' on FILE in ${Home}\n");
    EXPECT_CONTAINS(page, "\n\ntruncated (a gap in what was recorded)\n");
    EXPECT_LACKS(shell("cudatrace explain truncated").out, "(a rule)");
}

Test(explain, what_is_not_known)
{
    static const char *const words[] = {"12345", "stale",       "cupti", "Builds", "registers",
                                        "''",    "$'\\033[2J'", "",      "700 701"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        struct result result = shell("cudatrace explain %s", words[i]);
        cr_expect(result.status == 2 && !*result.out && *result.err, "%s", words[i]);
        EXPECT_LACKS(result.err, "\033");
    }
}

Test(explain, a_file_is_read_whatever_its_name)
{
    static const char *const names[] = {"timeout", "./hang", "700", "cudaErrorAssert", "'(2)'"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        shell("echo 'RuntimeError: CUDA error: out of memory' >%s", names[i]);
        EXPECT_EQUAL(verdict(findings_of(text("cudatrace explain %s", names[i]))),
                     "error[out-of-memory]");
    }
    cr_expect(shell("mkdir no-device; cudatrace explain no-device").status == 0);
    EXPECT_CONTAINS(shell("cudatrace explain ./launch-config").err, "is no file");
}

Test(explain, no_command_overwrites_its_own_input)
{
    static const char *const commands[] = {
        "explain --output log log",
        "explain --output link log",
        "explain --output log - <log",
        "deps --output app ./app",
        "run --output log cat log",
        "check --baseline b --output ./b true",
        "check --suppressions s --output s true",
    };
    const char *before =
        shell("echo 'a.c:1:10: fatal error: cudnn.h: No such file or directory' >log; "
              "ln -s log link; cp /bin/true app; echo format 1 >b; "
              "echo 'suppress hang because slow' >s; cksum *")
            .out;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        EXPECT_CONTAINS(shell("cudatrace %s", commands[i]).err,
                        "is also an input, and is not overwritten");
    EXPECT_EQUAL(shell("cksum *").out, before);
    cr_expect(shell("cudatrace explain --output other log").status == 1);
}
