/* Which device code a call was refused for. Called without the lock. */
#pragma once

#include "calls.h"
#include "occurrence.h"

/* Attaches the code's address and what it was built for, if the call leads to it. */
void code_images_describe(const struct call *call, struct occurrence *occurrence);
