/* The few functions whose calls teach the preload something. */
#pragma once

#include "functions.h"

/* Sets the function's observer, if it has one. */
void observers_attach(struct function *function);
