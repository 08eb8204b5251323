/* Writes the record of one exception. Called without the lock. */
#pragma once

#include "common/exception_fate.h"
#include "common/record_builder.h"

#define MAX_EXCEPTION_FRAMES 64

struct exception {
    const char *fate;
    uint64_t ticks;
    const char *type;
    const char *message; /* not terminated */
    size_t length;
};

bool exception_is_about_gpu(const struct exception *exception);

/* Starts the record, to which the caller adds a stack. NULL while another thread is writing one. */
struct record_builder *exception_begin(const struct exception *exception);

/* Innermost first. */
void exception_add_frame(struct record_builder *record, const char *function, int function_length,
                         const char *file, int file_length, long line);

void exception_end(const struct exception *exception);

void exception_reset(void);
