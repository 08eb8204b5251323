/* Follows the methods of an execution context that set a tensor's shape or address. */
#pragma once

#include "watch/tensorrt_objects.h"

extern const struct method_hook setter_hooks[];
