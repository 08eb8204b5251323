/* A trace that is held open outlives the deletion of its folder, and can be copied back. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* -1 unless it is a trace: the name may come from a process with fewer rights. */
int rescue_open(const char *path);

/* Whether `path` still names the open file. */
bool rescue_is_at(int descriptor, const char *path);

/* Copies the open file, which was called `former`, to the folder of `neighbour`, which it makes if
 * need be. Returns the copy's descriptor and its path; or -1. */
int rescue_copy(int descriptor, const char *neighbour, const char *former, char **path,
                GError **error);
