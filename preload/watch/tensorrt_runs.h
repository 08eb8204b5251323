/* Follows the methods of an execution context that run its engine. */
#pragma once

#include "watch/tensorrt_objects.h"

extern const struct method_hook run_hooks[];
