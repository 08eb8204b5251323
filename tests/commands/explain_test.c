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
    const char *entry = shell("cudatrace explain CUDNN_STATUS_INTERNAL_ERROR").out;
    EXPECT_CONTAINS(entry, "CUDNN_STATUS_INTERNAL_ERROR (4 in cuDNN 8, 4000 in cuDNN 9)\n");
    EXPECT_COUNT(entry, "a full GPU", == 1);
    EXPECT_EQUAL(shell("cudatrace explain cudnn:4000").out, entry);
    EXPECT_CONTAINS(shell("cudatrace explain cudnn:3002").out, "_SHAPE (3002)\n");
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

Test(explain, a_rule_ends_with_what_to_do_unless_more_is_asked_for)
{
    const char *brief = shell("cudatrace explain out-of-memory").out;
    EXPECT_CONTAINS(brief, "\n  - too-large: ");
    EXPECT_LACKS(brief, "The severity is");
    cr_expect(g_str_has_suffix(brief, ": cudatrace explain -v out-of-memory\n"), "%s", brief);
    const char *verbose = shell("cudatrace explain -v out-of-memory").out;
    EXPECT_CONTAINS(verbose, "The severity is");
    EXPECT_LACKS(verbose, "explain -v");
    /* Nothing follows its advice. */
    EXPECT_LACKS(shell("cudatrace explain ring-wrapped").out, "explain -v");
}

Test(explain, a_link_becomes_a_command_or_a_file)
{
    const char *page = shell("cudatrace explain -v hang").out;
    EXPECT_CONTAINS(page, "\nSee also:\n  cudatrace explain device-fault\n"
                          "  docs/faults.md (section: marks)\n");
    EXPECT_CONTAINS(shell("cudatrace explain cupti-missing").out,
                    "\n  docs/coverage.md (section: cupti)\n");
    page = shell("mkdir -p bin share/doc/cudatrace/docs; cp \"$(command -v cudatrace)\" bin; "
                 "bin/cudatrace explain -v hang | sed \"s|$(pwd -P)|PREFIX|\"")
               .out;
    EXPECT_CONTAINS(page, "\n  PREFIX/share/doc/cudatrace/docs/faults.md (section: marks)\n");
}

Test(explain, a_phrase_of_a_message_gives_its_code)
{
    static const char *const rows[][2] = {
        {"'illegal memory access'", "700"},
        {"illegal memory access", "700"},
        {"'No kernel image'", "209"},
        {"out of memory", "runtime:2"},
        {"RESOURCE_EXHAUSTED", "runtime:2"},
        {"device-side assert", "710"},
        {"error 710", "710"},
        {"'CUDA error: an illegal memory access'", "700"},
        {"'misaligned address'", "716"},
        {"'invalid argument'", "runtime:1"},
        {"'initialization error'", "runtime:3"},
        {"'driver version is insufficient for CUDA runtime version'", "35"},
    };
    shell("touch out");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const char *entry = shell("cudatrace explain %s", rows[i][0]).out;
        EXPECT_CONTAINS(entry, "  means ");
        EXPECT_EQUAL(entry, shell("cudatrace explain %s", rows[i][1]).out);
    }
}

Test(explain, a_fragment_gets_advice_and_a_file_name_does_not)
{
    static const char *const rows[][2] = {
        {"undefined symbol", "Paste the whole error line"},
        {"'not supported'", "Paste the whole error line"},
        {"'legal memory access'", "Paste the whole error line"},
        {"Xid", "'Xid 79'"},
        {"misaligned", "is no file"},
        {"out-of-memory.log", "is no file"},
        {"'invalid argument.txt'", "is no file"},
        {"'./out of memory'", "is no file"},
        {"one two", "needs one log"},
        {"a.log b.log", "needs one log"},
        {"./one more", "needs one log"},
        {"'Xid 79' ./one", "needs one log"},
    };
    shell("touch one two");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct result result = shell("cudatrace explain %s", rows[i][0]);
        cr_expect(result.status == 2 && !*result.out, "%s", rows[i][0]);
        EXPECT_CONTAINS(result.err, rows[i][1]);
    }
}

Test(explain, a_pasted_message_is_called_neither_a_log_nor_a_trace)
{
    const char *message = "ImportError: libcudnn.so.8: cannot open shared object file";
    const char *report = shell("cudatrace explain '%s'", message).out;
    cr_expect(g_str_has_prefix(report, "Only the message was read. "), "%s", report);
    EXPECT_CONTAINS(report, "libcudnn.so.8, needed by the program\n");
    EXPECT_LACKS(report, "the trace");
    EXPECT_CONTAINS(shell("echo '%s' | cudatrace explain -", message).out, "Only the log was read");
    EXPECT_LACKS(shell("cudatrace explain --elsewhere '%s'", message).out, "--here");
}

/* A log and a look-up show no arguments. */
Test(explain, no_fix_of_a_code_refers_to_the_rows_of_a_trace)
{
    FOR_EACH(const struct status *, status, statuses())
        EXPECT_LACKS(status->fix ?: "", "shown");
    EXPECT_CONTAINS(shell("cudatrace explain CUDA_ERROR_INVALID_VALUE").out,
                    "a launch over a limit, through the driver API");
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
