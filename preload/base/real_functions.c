#include "base/real_functions.h"

#include <errno.h>

#include "arch/arch.h"
#include "base/macros.h"

struct real_functions real_functions;

/* Before glibc 2.36, RTLD_NEXT gives a function's oldest version. That of posix_spawn runs a file
 * which is no program as a script. */
static void *next_spawn(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
#ifdef __x86_64__
    if (next == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
        return dlvsym(RTLD_NEXT, name, "GLIBC_2.15");
#endif
    return next;
}

void real_functions_init(void)
{
    if (real_functions.dlopen)
        return;
    KEEP_ERRNO;
    /* First, since they may fail: the look-ups that follow clear the error. The older quick_exit
     * runs destructors. */
    real_functions.quick_exit =
        dlvsym(RTLD_NEXT, "quick_exit", "GLIBC_2.24") ?: dlsym(RTLD_NEXT, "quick_exit");
    real_functions.find_object = dlsym(RTLD_NEXT, "_dl_find_object");
    real_functions.dlopen = dlsym(RTLD_NEXT, "dlopen");
    real_functions.dlmopen = dlsym(RTLD_NEXT, "dlmopen");
    real_functions.dlclose = dlsym(RTLD_NEXT, "dlclose");
    real_functions.dlerror = dlsym(RTLD_NEXT, "dlerror");
    real_functions.dladdr = dlsym(RTLD_NEXT, "dladdr");
    real_functions.dladdr1 = dlsym(RTLD_NEXT, "dladdr1");
    real_functions.exit_now = dlsym(RTLD_NEXT, "_exit");
    real_functions.abort = dlsym(RTLD_NEXT, "abort");
    real_functions.fail_assertion = dlsym(RTLD_NEXT, "__assert_fail");
    real_functions.raise = dlsym(RTLD_NEXT, "raise");
    real_functions.syscall = dlsym(RTLD_NEXT, "syscall");
    real_functions.prctl = dlsym(RTLD_NEXT, "prctl");
    real_functions.execv = dlsym(RTLD_NEXT, "execv");
    real_functions.execvp = dlsym(RTLD_NEXT, "execvp");
    real_functions.execve = dlsym(RTLD_NEXT, "execve");
    real_functions.execvpe = dlsym(RTLD_NEXT, "execvpe");
    real_functions.fexecve = dlsym(RTLD_NEXT, "fexecve");
    real_functions.posix_spawn = next_spawn("posix_spawn");
    real_functions.posix_spawnp = next_spawn("posix_spawnp");
    real_functions.system = dlsym(RTLD_NEXT, "system");
    real_functions.popen = dlsym(RTLD_NEXT, "popen");
    real_functions.daemon = dlsym(RTLD_NEXT, "daemon");
    real_functions.setuid = dlsym(RTLD_NEXT, "setuid");
    real_functions.seteuid = dlsym(RTLD_NEXT, "seteuid");
    real_functions.setreuid = dlsym(RTLD_NEXT, "setreuid");
    real_functions.setresuid = dlsym(RTLD_NEXT, "setresuid");
    real_functions.chroot = dlsym(RTLD_NEXT, "chroot");
}

#define MAX_ERRNO 4095

/* An allocator may come here while it starts, when dlsym, which allocates, must not be called. */
long plain_system_call(long number, const long arguments[6])
{
    if (real_functions.syscall)
        return real_functions.syscall(number, arguments[0], arguments[1], arguments[2],
                                      arguments[3], arguments[4], arguments[5]);
    long result = arch_system_call(number, arguments);
    if (result >= 0 || result < -MAX_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}
