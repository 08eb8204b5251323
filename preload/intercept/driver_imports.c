#include "intercept/driver_imports.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/guard.h"
#include "base/macros.h"
#include "intercept/import_slots.h"
#include "process/objects.h"
#include "record/core_dump.h"
#include "store/writer.h"
#include "watch/assertions.h"

__attribute__((format(printf, 2, 0))) static int print_for_driver(FILE *stream, const char *format,
                                                                  va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int result = vfprintf(stream, format, arguments);
    KEEP_ERRNO;
    if (stream == stderr && !guard_is_busy())
        assertions_hear(format, copy);
    va_end(copy);
    return result;
}

static void abort_for_driver(void)
{
    if (!guard_is_busy() && writer_is_own())
        core_dump_record();
    abort();
}

bool driver_imports_catch(uint32_t provider)
{
    LOCKED;
    const struct object *driver = objects_find_id(provider);
    if (!driver || !driver->edited_symbols)
        return false;
    import_slots_redirect(driver, "vfprintf", vfprintf, print_for_driver);
    return import_slots_redirect(driver, "abort", abort, abort_for_driver);
}
