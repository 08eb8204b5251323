/* The exports through which a process ends itself with a signal. A signal from anywhere else could
 * only be seen with a handler, which the program would notice. */
#include <assert.h>
#include <signal.h>
#include <stdlib.h>

#include "base/real_functions.h"
#include "base/sandbox.h"
#include "record/cxx_exceptions.h"
#include "store/publisher.h"
#include "store/writer.h"

static bool may_be_on_small_stack(void)
{
    stack_t alternate;
    return !sandbox_allows(NEED_EXTRAS) || sigaltstack(NULL, &alternate) != 0 ||
           alternate.ss_flags & SS_ONSTACK;
}

/* `caller` is 0 where no C++ exception can be the reason. */
static void note_crash(int number, uintptr_t caller)
{
    KEEP_ERRNO;
    if (!writer_is_own())
        return;
    if (caller && !guard_is_busy() && !may_be_on_small_stack()) {
        guard_enter(STACK_POSITION);
        cxx_exceptions_record_uncaught(caller);
        guard_leave();
    }
    writer_note_signal(number);
    publisher_publish();
}

EXPORTED void abort(void)
{
    real_functions_init();
    note_crash(SIGABRT, (uintptr_t)__builtin_return_address(0));
    real_functions.abort();
    __builtin_unreachable();
}

EXPORTED void __assert_fail(const char *assertion, const char *file, unsigned line,
                            const char *function);
EXPORTED void __assert_fail(const char *assertion, const char *file, unsigned line,
                            const char *function)
{
    real_functions_init();
    note_crash(SIGABRT, 0);
    real_functions.fail_assertion(assertion, file, line, function);
    __builtin_unreachable();
}

static bool is_fatal_crash(int number)
{
    KEEP_ERRNO;
    struct sigaction action;
    bool is_crash = number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE ||
                    number == SIGABRT;
    return is_crash && sandbox_allows(NEED_THREADS) && sigaction(number, NULL, &action) == 0 &&
           action.sa_handler == SIG_DFL;
}

/* A handler that prints a crash, such as Python's faulthandler, ends by raising it again. */
EXPORTED int raise(int sig)
{
    real_functions_init();
    if (is_fatal_crash(sig))
        note_crash(sig, 0);
    return real_functions.raise(sig);
}
