/* Gathers a trace's failure records into sites. */
#pragma once

#include "model/process.h"

/* Takes a SITE, FAILURE or NEXT_SUCCESS record. `index` is the loader's own, from sites_begin. */
GHashTable *sites_begin(void);
void sites_add(struct process *process, GHashTable *index, const struct record *record);

/* Orders the sites and their failures, drops any site with none, sets the injected ones apart, and
 * frees `index`. */
void sites_finish(struct process *process, GHashTable *index);

struct site *site_create(uint32_t id);
void site_destroy(struct site *site);

/* The site with this id, or NULL. */
const struct site *process_site(const struct process *process, uint64_t id);

/* The last call that failed inside `outer`, or NULL. */
const struct occurrence *occurrence_inner(const struct process *process,
                                          const struct occurrence *outer);

/* The failed call at `depth` around `inner`; or else `inner` itself. */
const struct occurrence *occurrence_outer(const struct process *process,
                                          const struct occurrence *inner, unsigned depth);

bool occurrence_encloses(const struct occurrence *outer, const struct occurrence *inner);

/* The first attached record of a kind, or NULL. */
const struct field_list *occurrence_attachment(const struct occurrence *occurrence,
                                               enum cudatrace_record_kind kind);

/* The object that made the call, or NULL. */
const struct object *occurrence_caller(const struct process *process,
                                       const struct occurrence *occurrence);
