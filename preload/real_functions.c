#include "real_functions.h"

#include "guard.h"

struct real_functions real_functions;

void real_functions_init(void)
{
    if (real_functions.dlopen)
        return;
    KEEP_ERRNO;
    /* First, since it may fail: the look-ups that follow clear its error. */
    real_functions.find_object = dlsym(RTLD_NEXT, "_dl_find_object");
    real_functions.dlopen = dlsym(RTLD_NEXT, "dlopen");
    real_functions.dlmopen = dlsym(RTLD_NEXT, "dlmopen");
    real_functions.dlerror = dlsym(RTLD_NEXT, "dlerror");
    real_functions.dladdr = dlsym(RTLD_NEXT, "dladdr");
    real_functions.dladdr1 = dlsym(RTLD_NEXT, "dladdr1");
    real_functions.exit_now = dlsym(RTLD_NEXT, "_exit");
}
