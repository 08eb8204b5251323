/* With WIDTH=2048 in the environment, the second test meets the library's bug. */
#include <criterion/criterion.h>
#include <cudatrace.h>
#include <stdlib.h>

#include "blur.h"

static void begin(void)
{
    cudatrace_begin(criterion_current_test->name);
}

static void end(void)
{
    cudatrace_settle();
    cudatrace_end();
}

TestSuite(blur, .init = begin, .fini = end);

Test(blur, narrow_row)
{
    blur(64);
    cr_expect_eq(cudatrace_failed_calls(), 0);
}

Test(blur, wide_row)
{
    const char *width = getenv("WIDTH");
    blur(width ? strtoul(width, NULL, 10) : 1024);
    cr_expect_eq(cudatrace_failed_calls(), 0);
}
