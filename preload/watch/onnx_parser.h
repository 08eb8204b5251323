/* TensorRT's ONNX parser. Given a model in memory, it logs none of its errors, and keeps them for
 * the program to ask for. Called without the lock. */
#pragma once

#include "process/observer.h"

extern const struct observer parser_observers[];
