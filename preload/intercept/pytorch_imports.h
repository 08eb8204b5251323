/* Sees what PyTorch's allocator throws. */
#pragma once

#include "process/object.h"

/* Does nothing for any other object. For one that has just been relocated. Needs the lock. */
void pytorch_imports_catch(const struct object *object);
