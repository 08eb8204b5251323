#include "lifecycle.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "captures.h"
#include "communicators.h"
#include "contexts.h"
#include "failures.h"
#include "functions.h"
#include "holdings.h"
#include "identity.h"
#include "injections.h"
#include "late_exit.h"
#include "launcher.h"
#include "loader.h"
#include "marks.h"
#include "notice.h"
#include "nvtx.h"
#include "objects.h"
#include "origins.h"
#include "publisher.h"
#include "python_stack.h"
#include "real_functions.h"
#include "resources.h"
#include "scopes.h"
#include "settings.h"
#include "threads.h"
#include "trace/variables.h"
#include "trace_file.h"
#include "usage.h"
#include "writer.h"

static bool has_started;
static bool has_given_up;
static bool hears_of_new_objects;

static void reset_in_child(void)
{
    trace_file_start_clock();
    writer_reset();
    publisher_reset();
    identity_reset();
    threads_reset();
    failures_reset();
    origins_reset();
    python_stack_reset();
    contexts_reset();
    resources_reset();
    holdings_reset();
    captures_reset();
    communicators_reset();
    marks_reset();
    scopes_reset();
    usage_reset();
    injections_reset();
}

static void note_exit(int status, bool is_handler)
{
    if (!writer_is_own())
        return;
    writer_note_exit(status);
    late_exit_check(status, is_handler);
    if (settings.deletes_clean && (status & 0xff) == 0 && !failures_have_lost_work())
        trace_file_delete();
    else
        publisher_publish();
}

static void handle_exit(int status, void *unused)
{
    (void)unused;
    note_exit(status, true);
}

static void start(void)
{
    KEEP_ERRNO;
    has_started = true;
    settings_init();
    has_given_up = settings.is_off;
    if (has_given_up)
        return;
    trace_file_start_clock();
    notice_init();
    guard_init(reset_in_child);
    threads_init();
    scopes_init();
    injections_init(getenv(VARIABLE_INJECT));
    if (settings.follows_ranges)
        nvtx_offer_injection();
    /* Registered this early, it runs after the program's own handlers and destructors. */
    on_exit(handle_exit, NULL);
    launcher_greet(0);
}

void lifecycle_start(void)
{
    if (LIKELY(has_started))
        return;
    real_functions_init();
    /* A sanitizer, or a library with no dependencies, can start before libc has. */
    if (environ)
        start();
}

bool lifecycle_open_trace(void)
{
    LOCKED;
    if (writer_is_open() || has_given_up)
        return !has_given_up;
    if (!writer_open(identity_run())) {
        __atomic_store_n(&has_given_up, true, __ATOMIC_RELAXED);
        return false;
    }
    identity_record_process();
    identity_record_environment();
    objects_record_all();
    functions_record_all();
    scopes_record_all();
    injections_record_all();
    writer_release_early_records();
    publisher_publish();
    return true;
}

bool lifecycle_is_off(void)
{
    return !has_started || __atomic_load_n(&has_given_up, __ATOMIC_RELAXED);
}

/* Every object's _init calls this profiling hook, after the loader has relocated all the objects
 * that came with it and before any of their constructors. */
EXPORTED void __gmon_start__(void);
EXPORTED void __gmon_start__(void)
{
    hears_of_new_objects = true;
    lifecycle_start();
    loader_objects_arrived();
    objects_arrived((uintptr_t)__builtin_return_address(0));
}

__attribute__((constructor)) static void construct(void)
{
    real_functions_init();
    if (!has_started)
        start();
    /* Our own _init has run by now, so its call went to someone else. */
    if (!hears_of_new_objects && !has_given_up)
        writer_note_gap("load-hook-hidden", "");
    objects_arrived((uintptr_t)construct);
}

/* Workers made by fork usually leave through _exit, which runs no exit handler. */
EXPORTED void _exit(int status)
{
    note_exit(status, false);
    if (real_functions.exit_now)
        real_functions.exit_now(status);
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORTED void _Exit(int status)
{
    _exit(status);
}

/* gcc's AddressSanitizer otherwise aborts when any library is loaded ahead of it. */
EXPORTED const char *__asan_default_options(void);
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
