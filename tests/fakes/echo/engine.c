/* A library that launches a kernel and checks, as TensorRT does. */
#include "fakes/echo/engine.h"

#include "fakes/echo/echo.h"

static void engine_kernel(void)
{
}

static const void *find_kernel(void)
{
    static int is_registered;
    if (!is_registered++)
        register_kernel(engine_kernel, "_Z13engine_kernelv");
    return standin_find_kernel(engine_kernel);
}

static void launch(unsigned threads)
{
    cudaLaunchKernel(find_kernel(), (struct dim3){1, 1, 1}, (struct dim3){threads, 1, 1}, NULL, 0,
                     NULL);
}

void engine_prepare(void)
{
    find_kernel();
}

int engine_execute(void)
{
    launch(32);
    return cudaGetLastError();
}

void engine_launch_by_address(void)
{
    find_kernel();
    cudaLaunchKernel(engine_kernel, (struct dim3){1, 1, 1}, (struct dim3){1, 1, 1}, NULL, 0, NULL);
}

void engine_launch_badly(void)
{
    launch(2048);
}

int engine_check(void)
{
    return cudaGetLastError();
}

int engine_runtime_version(void)
{
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return version;
}
