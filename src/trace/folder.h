/* The folder that traces go to. The preload uses it too: glibc only, no allocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What a process may write before it looks at the folder again. */
#define FOLDER_ALLOWANCE ((size_t)1 << 20)

/* On a network file system, a file that is in use is changed more often than this. */
#define SECONDS_WITHOUT_NEWS 60

/* Whether it is on a network file system, where a mapping stalls the program at every write-back,
 * and raises SIGBUS once the server is gone. */
bool folder_is_remote(const char *path);

/* Deletes the oldest traces that nobody needs any more, until an allowance fits within `limit`
 * bytes. If that cannot be, it deletes none, and sets errno. For one thread at a time. */
bool folder_make_room(const char *path, size_t limit);
