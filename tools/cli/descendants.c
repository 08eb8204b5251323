#include "descendants.h"

#include <signal.h>
#include <unistd.h>

#include "support/proc.h"

/* Returns whether it found one that was not in `family` before. */
static bool stop_children_of(GHashTable *family, GArray *stopped)
{
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
    bool has_found = false;
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        struct proc_status status;
        if (pid <= 0 || !proc_status(pid, &status) || status.is_zombie ||
            !g_hash_table_contains(family, GINT_TO_POINTER(status.parent)) ||
            !g_hash_table_add(family, GINT_TO_POINTER(pid)))
            continue;
        kill(pid, SIGSTOP);
        g_array_append_val(stopped, pid);
        has_found = true;
    }
    return has_found;
}

/* All are stopped first, so that none sees another die, and leaves the call that it is in. */
void descendants_kill(GArray *killed)
{
    g_autoptr(GHashTable) family = g_hash_table_new(NULL, NULL);
    g_hash_table_add(family, GINT_TO_POINTER(getpid()));
    while (stop_children_of(family, killed))
        continue;
    for (guint i = 0; i < killed->len; i++)
        kill(g_array_index(killed, pid_t, i), SIGKILL);
}
