#include "opener.h"

#include <dlfcn.h>

#ifdef OLD_INIT
/* The _init of older toolchains, which has no "call *%rax". CUDA 11's runtime has it. */
__asm__(".globl _init\n"
        "_init: sub $8, %rsp\n"
        "       nop\n"
        "       add $8, %rsp\n"
        "       ret");
#endif

void *opener_open(const char *name)
{
    /* Not a tail call, which would make our own caller the one that asks. */
    void *volatile handle = dlopen(name, RTLD_NOW);
    return handle;
}
