/* A library with a runtime of its own, and no code for this GPU. */
#include "fakes/echo/fft.h"

#include "fakes/echo/echo.h"

#define EXECUTION_FAILED 6

static char kernel;

int cufftExecC2C(int plan, void *input, void *output, int direction)
{
    (void)input, (void)output;
    static int is_registered;
    if (plan < 0)
        return direction;
    if (!is_registered++)
        register_kernel(&kernel, "_Z7unbuiltPf");
    const struct dim3 one = {1, 1, 1};
    return cudaLaunchKernel(standin_find_kernel(&kernel), one, one, NULL, 0, NULL)
               ? EXECUTION_FAILED
               : 0;
}

int cufftExecR2C(int plan, void *input, void *output)
{
    (void)plan, (void)input, (void)output;
    return EXECUTION_FAILED;
}
