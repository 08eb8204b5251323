/* What a hook needs inline on x86-64. Included from assembly too. */
#pragma once

#define HOOK_CAPACITY 16384
#define STUB_SIZE 16

#define FRAME_INTEGERS 0
#define FRAME_VECTORS 48
#define FRAME_RESULT 112 /* rax, rdx and xmm0 */
#define FRAME_SIZE 160   /* up to the saved frame pointer */

#ifndef __ASSEMBLER__

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#define INTEGER_REGISTERS 6
#define VECTOR_REGISTERS 8

static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* Whether a relocation of this type puts a function's address in a slot. */
static inline bool arch_is_address_relocation(uint32_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

#endif
