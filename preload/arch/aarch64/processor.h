/* What a hook needs inline on aarch64. Included from assembly too. */
#pragma once

#define HOOK_CAPACITY 16384
#define STUB_SIZE 8

#define FRAME_INTEGERS 0
#define FRAME_VECTORS 64
#define FRAME_RESULT 128 /* x0, x1 and d0; before the call, x8 */
#define FRAME_SIZE 176   /* up to the saved frame pointer */

#ifndef __ASSEMBLER__

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define INTEGER_REGISTERS 8
#define VECTOR_REGISTERS 8

static inline uint64_t arch_ticks(void)
{
    uint64_t ticks = 0;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

/* Whether a relocation of this type puts a function's address in a slot. */
static inline bool arch_is_address_relocation(uint32_t type)
{
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

#endif
