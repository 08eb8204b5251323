/* The bytes of one trace: a file of its own, or a part of a pack that has been unpacked. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct source {
    int file;
    off_t start;
    off_t size; /* -1 for a file of its own, which may still grow */
};

/* From now on, `path` names that part of an open file. False if it names another already. */
bool source_register(const char *path, struct source part);

/* These set errno when they fail. */
bool source_open(struct source *source, const char *path);
ssize_t source_read(const struct source *source, void *buffer, size_t size, off_t offset);
off_t source_size(const struct source *source);

void source_close(const struct source *source);
