/* What `deps` finds wrong with a file. */
#pragma once

#include "rules/finding.h"
#include "system/resolver.h"

/* `problems` are those of the resolver's files. A finding that `findings` has already is not added.
 */
void diagnose_file(const struct resolver *resolver, const GPtrArray *installed,
                   const GPtrArray *problems, GPtrArray *findings);
