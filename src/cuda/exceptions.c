#include "cuda/exceptions.h"

#include <stddef.h>

#include "common/abi.h"
#include "common/array.h"

#define OUT_OF_RANGE 5

static const struct exception bad_address = {
    STATUS_ILLEGAL_ADDRESS, "read or wrote an address that it does not own",
    "check the index and the pointer on that line against the buffer's size", false};
static const struct exception out_of_range = {
    STATUS_ILLEGAL_ADDRESS, "read or wrote outside its shared memory or its stack",
    "check the index on that line against the shared or local array, and the size of dynamic "
    "shared memory in the launch",
    false};
static const struct exception stack_overflow = {STATUS_ILLEGAL_ADDRESS, "overflowed its stack",
                                                NULL, true};
static const struct exception hardware_stack = {STATUS_STACK_ERROR,
                                                "overflowed or corrupted its stack", NULL, true};
static const struct exception bad_instruction = {
    STATUS_ILLEGAL_INSTRUCTION, "ran an illegal instruction",
    "look on that line for a call through a bad function pointer, or a misused barrier or bulk "
    "copy",
    false};
static const struct exception misaligned = {
    STATUS_MISALIGNED_ADDRESS, "used an address that is not aligned for its type",
    "an address must be a multiple of the size that is read or written, such as 16 for a float4; "
    "check the offsets and the casts that lead to that line",
    false};
static const struct exception wrong_space = {
    STATUS_INVALID_ADDRESS_SPACE, "used an address in the wrong kind of memory",
    "an atomic operation takes global or shared memory, and not a local variable", false};
static const struct exception bad_jump = {
    STATUS_INVALID_PC, "jumped to an invalid address",
    "a function pointer, or an object with virtual methods, must be made on the device; a copy "
    "from the host holds host addresses",
    false};
static const struct exception failed_assert = {STATUS_ASSERT, "failed an assert", NULL, false};
static const struct exception other = {STATUS_LAUNCH_FAILED, "failed while running",
                                       "look on that line for a trap, or an access that a cluster "
                                       "does not allow; compute-sanitizer says more",
                                       false};

/* By the numbers of CUDBGException_t. */
static const struct exception *const exceptions[] = {
    [1] = &bad_address,
    [2] = &stack_overflow,
    [3] = &hardware_stack,
    [4] = &bad_instruction,
    [OUT_OF_RANGE] = &out_of_range,
    [6] = &misaligned,
    [7] = &wrong_space,
    [8] = &bad_jump,
    [9] = &hardware_stack,
    [10] = &bad_address,
    [11] = &misaligned,
    [12] = &failed_assert,
    [14] = &bad_address,
    [19] = &hardware_stack,
    [23] = &bad_jump,
    [24] = &bad_jump,
    [26] = &bad_instruction,
    [27] = &bad_instruction,
    [30] = &bad_address,
    [35] = &stack_overflow,
};

const struct exception *exception_find(uint64_t number, bool has_recursion)
{
    /* The stack is local memory, so running off its end is reported as any access beyond that is.
     */
    if (number == OUT_OF_RANGE && has_recursion)
        return &stack_overflow;
    return number < LENGTH(exceptions) && exceptions[number] ? exceptions[number] : &other;
}
