#include "cli/launch/cores.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

#include "common/core_request.h"
#include "support/lists.h"

#define SECONDS_ALLOWED 15
#define MICROSECONDS_BETWEEN_LOOKS 20000

/* False if nobody reads the pipe, as when its process has ended. */
static bool ask(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_asked = write(descriptor, "1", 1) == 1;
    close(descriptor);
    return is_asked;
}

void cores_request(const char *folder)
{
    g_autofree char *due = g_build_filename(folder, CORE_DUE_NAME, NULL);
    g_autoptr(GDir) listing =
        g_file_set_contents(due, "", 0, NULL) ? g_dir_open(folder, 0, NULL) : NULL;
    g_autoptr(GPtrArray) asked = LIST_OWNING(g_free);
    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, CORE_PIPE_SUFFIX) && ask(path))
            g_ptr_array_add(asked, g_strconcat(path, CORE_DONE_SUFFIX, NULL));
    }
    gint64 deadline = g_get_monotonic_time() + (gint64)SECONDS_ALLOWED * G_USEC_PER_SEC;
    FOR_EACH(const char *, done, asked) {
        while (!g_file_test(done, G_FILE_TEST_EXISTS) && g_get_monotonic_time() < deadline)
            g_usleep(MICROSECONDS_BETWEEN_LOOKS);
    }
}
