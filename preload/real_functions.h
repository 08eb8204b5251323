/* The functions that the preload's exports stand in front of. */
#pragma once

#include <dlfcn.h>

struct real_functions {
    void *(*dlopen)(const char *name, int mode);
    void *(*dlmopen)(Lmid_t namespace, const char *name, int mode);
    char *(*dlerror)(void);
    int (*dladdr)(const void *address, Dl_info *info);
    int (*dladdr1)(const void *address, Dl_info *info, void **extra, int flags);
    void (*exit_now)(int status);
    int (*find_object)(void *, void *); /* NULL before glibc 2.35 */
};

extern struct real_functions real_functions;

/* Must run early: a later dlsym would erase an error that the program has yet to read. */
void real_functions_init(void);
