/* Everything that the preload needs from the processor and its calling convention. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unwind.h>

#include "arch/offsets.h"
/* From this processor's folder: its frame's sizes, arch_ticks and arch_is_address_relocation. */
#include "processor.h"

/* What the trampoline saves of a call. */
struct call_frame {
    uint64_t integers[INTEGER_REGISTERS];
    union {
        uint64_t vectors[VECTOR_REGISTERS]; /* CUDA passes nothing wider than a double in them */
        struct {                            /* see process/bare_calls.h */
            const struct hook *bare_hook;   /* NULL once the call has returned */
            const struct call_frame *outer_bare_call;
        };
    };
    uint64_t result[3]; /* two integer registers and a vector one */
    uint32_t depth;
    uint32_t generation;
    int32_t injected; /* the result that replaces the function's own, or 0 */
    uint32_t padding[3];
    uint64_t frame_pointer;
    uint64_t return_address;
    uint64_t stack[];
};

_Static_assert(offsetof(struct call_frame, vectors) == FRAME_VECTORS, "frame layout");
_Static_assert(offsetof(struct call_frame, bare_hook) == FRAME_BARE_HOOK, "frame layout");
_Static_assert(offsetof(struct call_frame, outer_bare_call) == FRAME_OUTER_BARE_CALL,
               "frame layout");
_Static_assert(offsetof(struct call_frame, result) == FRAME_RESULT, "frame layout");
_Static_assert(offsetof(struct call_frame, frame_pointer) == FRAME_SIZE, "frame layout");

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

/* Returns what the kernel does: an error is its negative number. */
long arch_system_call(long number, const long arguments[6]);
