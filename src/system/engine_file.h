/* A TensorRT engine's file, of which only the first bytes are read. */
#pragma once

#include "cuda/plan_header.h"

/* False unless the file holds a plan, or is named as one. The facts borrow `path`. */
bool engine_file_read(const char *root, const char *path, struct plan_facts *plan);
