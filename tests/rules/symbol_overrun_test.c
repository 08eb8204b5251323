/* Copies past the end of a __device__ or __constant__ variable. */
#include "harness/harness.h"

SUITE(symbol_overrun);

Test(symbol_overrun, names_the_variable_and_its_size)
{
    EXPECT_CONTAINS(expect_run("", "mistakes copies_to_symbol 28,0", "error[copy-overrun]"),
                    "would write 28 bytes of the variable weights, which has 20 bytes\n");
    EXPECT_CONTAINS(expect_run("", "mistakes copies_to_symbol 16,8", "error[copy-overrun]"),
                    "16 bytes at offset 8 of the variable weights");
    cr_expect(json_integer_value(finding_fact(report_of(""), 0, "limit")) == 12);
    expect_run("", "mistakes copies_to_symbol 4,24", "error[copy-overrun]");
}

Test(symbol_overrun, a_copy_that_fits_is_not_blamed_for_its_size)
{
    expect_run("", "mistakes copies_to_symbol 12,8", "");
    expect_run("", "mistakes copies_to_symbol 20", "error[failed-call]");
}

Test(symbol_overrun, a_pack_knows_the_size_without_the_program)
{
    shell("cp $TESTS/programs/echo/mistakes copy");
    expect_run("", "env LD_LIBRARY_PATH=$TESTS/fakes/echo ./copy copies_to_symbol 28,0",
               "error[copy-overrun]");
    shell("cudatrace pack --output run.cudatrace && rm -r copy cudatrace-traces");
    EXPECT_CONTAINS(finding_text(report_of("run.cudatrace"), 0), "weights, which has 20 bytes");
}

/* nvcc's own program on a real GPU, which read the error only after its next launch. */
Test(symbol_overrun, a_real_program_that_never_checked_the_copy)
{
    json_t *report = report_of("$TESTS/recorded/manual/symbol-overrun.cudatrace");
    EXPECT_EQUAL(verdict(report), "error[copy-overrun]");
    EXPECT_CONTAINS(finding_text(report, 0), "28 bytes of the variable weights, which has 20");
    EXPECT_CONTAINS(finding_text(report, 0), "set_weights at smooth.cu:10");
    EXPECT_CONTAINS(finding_text(report, 0), "main at smooth.cu:17");
}
