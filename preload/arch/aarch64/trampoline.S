/* The stubs that stand in for CUDA functions, and the one trampoline that they share. They have no
 * landing pads, so this file must not be marked for branch target identification. */
#include "processor.h"

#define IN_FRAME(offset) [x29, #(offset) - FRAME_SIZE]

        .text

/* Stub i passes i in x17, which any call may destroy. */
        .globl  hook_stubs
        .hidden hook_stubs
        .type   hook_stubs, %function
        .balign STUB_SIZE
hook_stubs:
        .cfi_startproc
        .set    index, 0
        .rept   HOOK_CAPACITY
        mov     w17, #index
        b       trampoline
        .set    index, index + 1
        .endr
        .cfi_endproc
        .size   hook_stubs, . - hook_stubs

/* `pair` is stp or ldp, and `single` is str or ldr. */
        .macro  move_arguments pair, single
        \pair   x0, x1, IN_FRAME(FRAME_INTEGERS)
        \pair   x2, x3, IN_FRAME(FRAME_INTEGERS + 16)
        \pair   x4, x5, IN_FRAME(FRAME_INTEGERS + 32)
        \pair   x6, x7, IN_FRAME(FRAME_INTEGERS + 48)
        \pair   d0, d1, IN_FRAME(FRAME_VECTORS)
        \pair   d2, d3, IN_FRAME(FRAME_VECTORS + 16)
        \pair   d4, d5, IN_FRAME(FRAME_VECTORS + 32)
        \pair   d6, d7, IN_FRAME(FRAME_VECTORS + 48)
        \single x8, IN_FRAME(FRAME_RESULT) /* where a large result is to go */
        .endm

        .macro  leave_frame
        mov     sp, x29
        ldp     x29, x30, [sp], #16
        .cfi_def_cfa sp, 0
        .cfi_restore x29
        .cfi_restore x30
        .endm

        .section .text.hot, "ax", %progbits
        .type   trampoline, %function
        .balign 16
trampoline:
        .cfi_startproc
        .cfi_personality 0x1b, hook_unwound
        stp     x29, x30, [sp, #-16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x29, -16
        .cfi_offset x30, -8
        mov     x29, sp
        .cfi_def_cfa_register x29
        sub     sp, sp, #FRAME_SIZE
        move_arguments stp, str

        adrp    x1, hooks
        add     x1, x1, :lo12:hooks
        mov     w9, #HOOK_SIZE
        umaddl  x1, w17, w9, x1
        add     x9, x1, #HOOK_IS_LIGHT
        ldarb   w9, [x9]
        cbz     w9, .Lwhole

        mov     x0, sp
        bl      hook_call_light /* x0: the result; x1: 0, or the hook if it has declined */
        cbnz    x1, .Lwhole
        .cfi_remember_state
        leave_frame
        ret

.Lwhole:
        .cfi_restore_state
        mov     x0, sp
        bl      hook_enter /* x0: the real function; x1: words of stack arguments, or -1 */
        mov     x16, x0
        tbnz    x1, #63, .Ltail_jump
        cbz     x1, .Lcall

        /* Copy exactly the arguments: above them may lie the end of a coroutine's stack. */
        add     x9, x1, #1
        and     x9, x9, #-2
        sub     sp, sp, x9, lsl #3
        add     x10, x29, #16
.Lcopy: sub     x1, x1, #1
        ldr     x9, [x10, x1, lsl #3]
        str     x9, [sp, x1, lsl #3]
        cbnz    x1, .Lcopy

.Lcall: move_arguments ldp, ldr
        blr     x16
        stp     x0, x1, IN_FRAME(FRAME_RESULT)
        str     d0, IN_FRAME(FRAME_RESULT + 16)
        sub     x0, x29, #FRAME_SIZE
        bl      hook_leave
        ldp     x0, x1, IN_FRAME(FRAME_RESULT)
        ldr     d0, IN_FRAME(FRAME_RESULT + 16)
        .cfi_remember_state
        leave_frame
        ret

.Ltail_jump:
        .cfi_restore_state
        move_arguments ldp, ldr
        leave_frame
        br      x16 /* a function's landing pad accepts a jump through this register */
        .cfi_endproc
        .size   trampoline, . - trampoline

        .section .note.GNU-stack, "", %progbits
