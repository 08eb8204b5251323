#pragma once

#include <glib.h>

/* The set of the ids of this process and of those below it. The caller frees it. */
GHashTable *descendants_list(void);

/* Kills every process below this one but those spared and theirs. Adds their ids to `killed`. */
void descendants_kill(GHashTable *spared, GArray *killed);
