/* Builds trace records in a caller's buffer. The preload uses it too: glibc only, no allocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/fields.h"
#include "common/secrets.h"
#include "cudatrace_format.h"

struct record_builder {
    char *data; /* aligned to 8 bytes */
    size_t capacity;
    size_t length;
    enum cudatrace_record_kind kind;
    enum secret_context secret_context;
};

/* Starts a record of "key=value" fields. `capacity` is a multiple of 8, and at least 24. */
void fields_init(struct record_builder *builder, void *buffer, size_t capacity,
                 enum cudatrace_record_kind kind, uint32_t thread, uint64_t ticks);

/* `format` gives the value, whose secrets are masked. A field that does not fit is cut
 * short. */
void fields_add(struct record_builder *builder, enum field key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The same, cut short at about `limit` bytes. */
void fields_add_at_most(struct record_builder *builder, enum field key, size_t limit,
                        const char *format, ...) __attribute__((format(printf, 4, 5)));

/* The same for a finished "key=value": a variable, or a field of another record. */
void fields_add_whole(struct record_builder *builder, const char *field, size_t limit);

/* Continues the last field, with numbers or with cudatrace's own words: nothing is masked. */
void fields_extend(struct record_builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The numbers, with spaces between them. */
void fields_add_numbers(struct record_builder *builder, enum field key, const int64_t *numbers,
                        int count);

/* Pads the record, sets its commit word and returns its size. */
size_t fields_finish(struct record_builder *builder);

/* Fills in the part of a file header that never changes, but for the clock. */
void trace_header_init(struct cudatrace_header *header, enum cudatrace_role role, const char *run,
                       size_t header_size);

/* Writes into `name` the form of `run` that is safe in a file name. */
void trace_file_stem(const char *run, char *name, size_t capacity);
