/* The library of examples/testing, on the stand-in runtime. */
#include "../../../examples/testing/blur.h"

#include "fakes/echo/echo.h"

static void blur_row(void)
{
}

void blur(unsigned width)
{
    static int is_registered;
    if (!is_registered++)
        register_kernel(blur_row, "_Z8blur_rowPf");
    cudaLaunchKernel(blur_row, (struct dim3){1, 1, 1}, (struct dim3){width, 1, 1}, NULL, 0, NULL);
}
