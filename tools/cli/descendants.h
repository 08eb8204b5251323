#pragma once

#include <glib.h>

/* Kills every process below this one, and adds their ids to `killed`. */
void descendants_kill(GArray *killed);
