#include "cli/base/target.h"

#include "system/root.h"

static char *root;
static char *library_path;

const GOptionEntry target_option_entries[] = {
    {TEXT_OPTION("root", 0, &root)},
    {TEXT_OPTION("library-path", 0, &library_path)},
    {0},
};

bool target_init(struct target *target)
{
    g_autofree char *absolute = g_canonicalize_filename(root ? root : "/", NULL);
    g_autofree char *real = root_real_path("", absolute);
    bool is_here = g_strcmp0(real, "/") == 0;
    /* This shell's variables say nothing about another machine. */
    char *elsewhere[] = {"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                         "HOME=/root", NULL};
    *target = (struct target){g_strdup(is_here ? "" : real),
                              is_here ? g_get_environ() : g_strdupv(elsewhere)};
    if (library_path)
        target->environment =
            g_environ_setenv(target->environment, "LD_LIBRARY_PATH", library_path, TRUE);
    if (real && g_file_test(real, G_FILE_TEST_IS_DIR))
        return true;
    complain("--root %s is not a folder; unpack or mount the image, and name its top folder", root);
    return false;
}

void target_deinit(struct target *target)
{
    g_free(target->root);
    g_strfreev(target->environment);
}
