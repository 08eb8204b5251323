/* A pack: the traces of a run in one compressed file. */
#pragma once

#include <glib.h>
#include <stdbool.h>

bool is_pack(const char *path);

/* Writes the traces at `paths` to a descriptor, with the secrets of their command lines masked.
 * `name` is for messages. */
bool pack_write(int output, const char *name, const GPtrArray *paths, GError **error);

/* Adds to `paths` one for each trace in the pack, which the reader takes like a file's. A pack that
 * was cut short is read as far as it goes, and `skipped` says so. */
bool pack_open(const char *path, GPtrArray *paths, GPtrArray *skipped, GError **error);
