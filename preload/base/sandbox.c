#include "base/sandbox.h"

#include <string.h>
#include <sys/syscall.h>

#include "base/safe_memory.h"
#include "base/seccomp_filter.h"
#include "common/array.h"
#include "common/proc.h"

#define SYSTEM_CALL_COUNT 512

/* Every system call that the preload makes, or that glibc makes for it. */
static const struct {
    short number;
    unsigned char need;
} calls[] = {
#ifdef __x86_64__
    {SYS_open, NEED_RECORDING},
    {SYS_stat, NEED_RECORDING},
    {SYS_lstat, NEED_RECORDING},
    {SYS_readlink, NEED_RECORDING},
    {SYS_unlink, NEED_RECORDING},
    {SYS_access, NEED_OPENING},
    {SYS_mkdir, NEED_OPENING},
#endif
    {SYS_clock_gettime, NEED_RECORDING},
    {SYS_close, NEED_RECORDING},
    {SYS_fcntl, NEED_RECORDING},
    {SYS_fstat, NEED_RECORDING},
    {SYS_futex, NEED_RECORDING},
    {SYS_getcwd, NEED_RECORDING},
    {SYS_getdents64, NEED_RECORDING},
    {SYS_getpid, NEED_RECORDING},
    {SYS_getrlimit, NEED_RECORDING},
    {SYS_gettid, NEED_RECORDING},
    {SYS_lseek, NEED_RECORDING},
    {SYS_mmap, NEED_RECORDING},
    {SYS_mprotect, NEED_RECORDING},
    {SYS_munmap, NEED_RECORDING},
    {SYS_newfstatat, NEED_RECORDING},
    {SYS_openat, NEED_RECORDING},
    {SYS_prlimit64, NEED_RECORDING},
    {SYS_pwrite64, NEED_RECORDING},
    {SYS_read, NEED_RECORDING},
    {SYS_readlinkat, NEED_RECORDING},
    {SYS_rt_sigpending, NEED_RECORDING},
    {SYS_rt_sigprocmask, NEED_RECORDING},
    {SYS_rt_sigtimedwait, NEED_RECORDING},
    {SYS_sched_yield, NEED_RECORDING},
    {SYS_statfs, NEED_RECORDING},
    {SYS_unlinkat, NEED_RECORDING},
    {SYS_write, NEED_RECORDING},

    {SYS_faccessat, NEED_OPENING},
    {FACCESSAT2_CALL, NEED_OPENING},
    {SYS_fchmod, NEED_OPENING},
    {SYS_getegid, NEED_OPENING},
    {SYS_geteuid, NEED_OPENING},
    {SYS_getgid, NEED_OPENING},
    {SYS_getppid, NEED_OPENING},
    {SYS_getuid, NEED_OPENING},
    {SYS_mkdirat, NEED_OPENING},
    {SYS_uname, NEED_OPENING},
    {SYS_pread64, NEED_OPENING | NEED_EXTRAS},

    {SYS_brk, NEED_THREADS}, /* a thread may be the first to call malloc */
    {SYS_getrandom, NEED_THREADS},
    {SYS_clone, NEED_THREADS},
    {CLONE3_CALL, NEED_THREADS},
    {CLOSE_RANGE_CALL, NEED_THREADS},
    {SYS_exit, NEED_THREADS},
    {SYS_rt_sigaction, NEED_THREADS},
    {SYS_set_robust_list, NEED_THREADS},
#ifdef SYS_rseq
    {SYS_rseq, NEED_THREADS},
#endif
    {SYS_madvise, NEED_THREADS | NEED_EXTRAS},
    {SYS_prctl, NEED_THREADS | NEED_EXTRAS},
    {SYS_getxattr, NEED_EXTRAS},
    {SYS_sigaltstack, NEED_EXTRAS},
};

static unsigned forbidden;

bool sandbox_allows(unsigned needs)
{
    return !(sandbox_forbidden() & needs);
}

unsigned sandbox_forbidden(void)
{
    return __atomic_load_n(&forbidden, __ATOMIC_RELAXED);
}

void sandbox_forbid(unsigned needs)
{
    __atomic_or_fetch(&forbidden, needs, __ATOMIC_RELAXED);
}

unsigned sandbox_needs_denied_by(const void *program)
{
    struct sock_fprog filter;
    if (!sandbox_allows(NEED_RECORDING) || !safe_read(&filter, program, sizeof filter) ||
        filter.len == 0 || !safe_is_readable(filter.filter, filter.len * sizeof *filter.filter))
        return 0;
    unsigned needs = 0;
    for (int number = 0; number < SYSTEM_CALL_COUNT; number++) {
        if (!filter_may_kill(filter.filter, filter.len, number))
            continue;
        needs |= NEED_ANYTHING;
        for (size_t i = 0; i < LENGTH(calls); i++)
            needs |= calls[i].number == number ? calls[i].need : 0;
    }
    return needs & NEED_RECORDING ? EVERY_NEED : needs;
}

bool sandbox_is_present(void)
{
    char status[4096];
    proc_read("/proc/self/status", status, sizeof status);
    return !strstr(status, "\nSeccomp:\t0");
}
