/* Everything that the preload needs from the processor and its calling convention. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <unwind.h>

/* From this processor's folder: struct call_frame, arch_ticks and arch_is_address_relocation. */
#include "processor.h"

/* Where on the stack the return address into `frame` lies, or 0 if that is not known. Takes each
 * frame of a walk in turn. `*memo` starts as 0, and is its own. */
uintptr_t arch_return_address_place(struct _Unwind_Context *frame, uintptr_t *memo);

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

/* Where a structure of over 16 bytes is, given the place that arch_place_argument chose. */
const void *arch_large_argument(const void *place);

/* Finds the code that ends an object's _init or _fini, given that function's first `size` bytes.
 * NULL if there is none that call_through_epilogue can use. */
const void *arch_find_epilogue(const void *function, size_t size);

/* Calls function(a, b, c) with `epilogue` as its return address. `*slot` receives the place on
 * the stack by which that address is found again. */
void *call_through_epilogue(uintptr_t a, uintptr_t b, uintptr_t c, void *function,
                            const void *epilogue, const void ***slot);

/* _init has no unwind table, so an exception cannot pass it. Once the function has looked at
 * its return address, this puts one of ours in its place. */
void arch_restore_return_address(const void **slot);
