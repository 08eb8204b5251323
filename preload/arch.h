/* Everything that the preload needs from the processor and its calling convention. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

#include "x86_64/frame.h"

static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

/* Whether a relocation of this type puts a function's address in a slot. */
static inline bool arch_is_address_relocation(uint32_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

/* Where a call put its return address, given the caller's stack pointer just before it. */
static inline uintptr_t arch_return_address_place(uintptr_t stack_pointer)
{
    return stack_pointer - sizeof(uintptr_t);
}

/* HOOK_CAPACITY stubs of STUB_SIZE bytes each. */
extern const char hook_stubs[];

/* The registers and stack words that a function's arguments have taken so far. */
struct argument_layout {
    unsigned integers;
    unsigned vectors;
    unsigned stack_words;
};

/* Places the next argument, and returns its offset from the start of a struct call_frame. */
size_t arch_place_argument(struct argument_layout *layout, size_t size, bool is_float);

/* Finds the code that ends an object's _init or _fini, given that function's first `size` bytes.
 * NULL if there is none that call_through_epilogue can use. */
const void *arch_find_epilogue(const void *function, size_t size);

/* Calls function(a, b, c) with `epilogue` as its return address. `*slot` receives the place on
 * the stack that holds that address. */
void *call_through_epilogue(uintptr_t a, uintptr_t b, uintptr_t c, void *function,
                            const void *epilogue, const void ***slot);

/* _init has no unwind table, so an exception cannot pass it. Once the function has looked at
 * its return address, this puts one of ours in `slot`. */
void arch_restore_return_address(const void **slot);
