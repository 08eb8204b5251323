/* What `deps` saw. */
#pragma once

#include "cuda/plan_header.h"
#include "render/sections.h"

/* One file's dependency tree. */
void section_add_tree(struct section *section, const struct resolver *resolver,
                      const GPtrArray *installed);

void section_add_engine(struct section *section, const struct plan_facts *plan);
