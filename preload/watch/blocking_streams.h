/* Lists the live streams that wait for the legacy one, since their making soon leaves the ring. */
#pragma once

#include "process/observer.h"

void blocking_streams_reset(void);

extern const struct observer blocking_stream_observers[];
