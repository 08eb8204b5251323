/* Records a Python exception that nothing has caught. The caller holds the GIL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* If Python has given up on the main program. */
void python_exceptions_record_last(void);

/* If this thread is printing the exception that ends a multiprocessing worker or a thread. Returns
 * whether it is handling any exception. */
bool python_exceptions_record_handled(void);

/* The same for a worker whose standard error was buffered, so that only the text is left. Needs no
 * GIL. */
void python_exceptions_record_printed(const char *text, size_t length);

void python_exceptions_reset(void);
