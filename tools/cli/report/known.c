#include "cli/report/known.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/base/command.h"
#include "rules/check/excuses.h"

static char *baseline_path;
static char *suppressions_path;

const GOptionEntry known_option_entries[] = {
    {TEXT_OPTION("baseline", 0, &baseline_path)},
    {TEXT_OPTION("suppressions", 0, &suppressions_path)},
    {0},
};

static bool read_baseline(struct known *known, bool may_be_new)
{
    g_autoptr(GError) error = NULL;
    struct stat status = {0};
    bool is_missing = stat(baseline_path, &status) != 0 && errno == ENOENT;
    g_autofree char *folder = g_path_get_dirname(baseline_path);
    if (is_missing && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        complain("the baseline %s does not exist, and neither does its folder; check the path",
                 baseline_path);
    else if (is_missing && !may_be_new)
        complain("the baseline %s does not exist; cudatrace check --update makes it",
                 baseline_path);
    else if (may_be_new && (is_missing || (status.st_size == 0 && S_ISREG(status.st_mode))))
        return true;
    else if (!baseline_read(&known->baseline, baseline_path, &error))
        complain("%s", error->message);
    return baseline_find(&known->baseline, ENTRY_FORMAT) && !error;
}

bool known_init(struct known *known, bool may_be_new)
{
    g_autoptr(GError) error = NULL;
    *known = (struct known){.baseline_path = baseline_path, .suppressions_path = suppressions_path};
    protect_input(baseline_path);
    protect_input(suppressions_path);
    baseline_init(&known->baseline);
    baseline_init(&known->suppressions);
    if (baseline_path && !read_baseline(known, may_be_new))
        return false;
    if (suppressions_path &&
        !baseline_read_suppressions(&known->suppressions, suppressions_path, &error))
        complain("%s", error->message);
    return !error;
}

void known_deinit(struct known *known)
{
    baseline_deinit(&known->baseline);
    baseline_deinit(&known->suppressions);
}

void known_excuse(struct known *known, GPtrArray *findings)
{
    suppress_findings(&known->baseline, &known->suppressions, findings);
    excuse_findings(&known->baseline, ENTRY_FINDING, findings);
}
