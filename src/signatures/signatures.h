/* All the signatures that this process knows. */
#pragma once

#include "signatures/signature.h"

/* Every struct signature: the built-in ones, then those that were added. The list only grows. */
const GPtrArray *signatures(void);

bool signatures_have_built_in_rule(const char *rule);

/* Takes over what stanzas_read returned. */
void signatures_add(GPtrArray *more);
