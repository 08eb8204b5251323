/* Follows TensorRT from its first objects to the engines and contexts that they make. Called inside
 * the guard, without the lock. `version` is the library's, from 8.5 to 11. */
#pragma once

#include "common/tensorrt_abi.h"

void tensorrt_follow_runtime(const struct tensorrt_object *runtime, int version);
void tensorrt_follow_builder(const struct tensorrt_object *builder, int version);
void tensorrt_follow_refitter(const struct tensorrt_object *refitter, int version);
