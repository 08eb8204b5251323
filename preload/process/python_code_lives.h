/* Tells when an address may have passed from one of Python's code objects to another. Until then,
 * the addresses in a stack's frames stand for their lines, and the code objects need not be read.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Has the type's destructor lead through the preload. The interpreter must never be unloaded, and
 * its layout must have proved right. Needs the lock. */
void python_code_lives_watch(uintptr_t code_type, size_t header_size);

/* A number that is new after any code object has been freed; or 0 if that cannot be told. */
uint64_t python_code_era(void);
