/* Records C++ exceptions, as the Itanium ABI lays them out. Called without the lock. */
#pragma once

#include <stdint.h>

struct cxx_type {
    const void *functions;
    const char *name; /* mangled */
};

/* If the code that is calling abort is the C++ library's, and is ending the process for one. */
void cxx_exceptions_record_uncaught(uintptr_t caller);

/* If it is PyTorch's for a lack of memory. Only that has the sizes of its cache, and the program
 * may catch it. */
void cxx_exceptions_record_thrown(const void *object, const struct cxx_type *type);
