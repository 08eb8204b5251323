/* Looks for descendants that have the driver and not the preload. Such a process was started in a
 * way that no hook saw, as Go starts its children. One that is very brief can slip by. */
#pragma once

#include <glib.h>

struct lookout;

struct lookout *lookout_create(void);
void lookout_destroy(struct lookout *lookout);

/* Adds the path of each such program to the set. Does nothing if it has only just looked. */
void lookout_look(struct lookout *lookout, GHashTable *programs);
