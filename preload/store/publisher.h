/* Copies a trace that is kept in memory to its file, which must not be mapped. Until it is given a
 * header, none of this does anything. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"
#include "cudatrace_format.h"
#include "store/file_io.h"

/* These need the lock. */
void publisher_init(const struct cudatrace_header *header, const struct file_place *place);
bool publisher_add_chunk(const struct cudatrace_chunk *chunk);

/* Writes what has changed. Only the first, for a trace that has just opened, may hold the lock. */
void publisher_publish(void);

/* From now on, also publishes periodically. */
void publisher_keep_up(void);

void publisher_reset(void);

/* A call that began by this time may stand in the file as open, so its end must be published. */
extern uint64_t publisher_open_until;

static inline bool publisher_may_show_open(uint64_t start)
{
    return UNLIKELY(start <= __atomic_load_n(&publisher_open_until, __ATOMIC_RELAXED));
}
