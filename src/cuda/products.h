/* Which of NVIDIA's products a library is part of, and which packages have it. */
#pragma once

#include <stdbool.h>

#include "common/library_names.h"

struct product {
    const char *key;
    const char *name;
    const char *pattern; /* for a library's stem */
    /* Without a version; or NULL. cuda/packages.c has those that depend on a version. */
    const char *wheel;
    const char *deb;
    bool is_in_toolkit;
    bool bears_release; /* a soname with two numbers names a CUDA release */
    bool is_optional;   /* programs ask for it in case it is there */
};

/* NULL for a library that is not NVIDIA's. Takes a soname or a path. */
const struct product *product_of(const char *name);

/* "libcudart" for /lib/libcudart-9335f6a2.so.12. The caller frees it. */
char *soname_stem(const char *name);

/* Whether two names are of one library, in whatever versions. */
bool sonames_share_stem(const char *a, const char *b);

/* "12" for the same; "" if it has none. */
const char *soname_version(const char *name);

/* The toolkit keeps there the libraries that are only for linking. */
bool is_stub_folder(const char *folder);
bool is_stub_file(const char *path);
