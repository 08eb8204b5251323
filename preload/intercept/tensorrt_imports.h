/* TensorRT puts an NVTX range around each layer, and its own copy of NVTX reads a variable to learn
 * who listens. Only that library is given our answer, so the environment stays as it is. */
#pragma once

#include "process/object.h"

/* Does nothing for another library. Needs the lock. */
void tensorrt_imports_catch(const struct object *object);
