/* apt's and dpkg's refusals of NVIDIA's packages. */
#include "cuda/releases.h"
#include "rules/log/rules.h"
#include "support/lists.h"
#include "support/text.h"

enum {
    NEEDER,
    NEED,
    WANTED,
    OFFERED
};

/* "11.3", from a version such as 8.0.1-1+cuda11.3 or a name such as libcublas-11-3. Or NULL. */
static char *flavour_of(const char *version, const char *package)
{
    char *flavour =
        text_match(version, "cuda(\\d+\\.\\d+)") ?: text_match(package, "-(\\d\\d?-\\d)$");
    return flavour ? g_strdelimit(flavour, "-", '.') : NULL;
}

static void add_pins(struct finding *finding, const GPtrArray *unmet)
{
    g_autoptr(GString) pins = g_string_new(NULL);
    FOR_EACH(const struct clue *, clue, unmet) {
        g_autofree char *pin = g_strconcat(clue->parts[NEED], "=", clue->parts[WANTED], NULL);
        g_autofree char *word = text_shell_word(pin);
        if (*clue->parts[OFFERED] && *clue->parts[WANTED] && !strstr(pins->str, word))
            text_append_item(pins, " ", "%s", word);
    }
    finding_add_fix(finding,
                    "apt pins only the packages that you name, so add these to the install "
                    "command, and any others that apt then asks for: %s",
                    pins->str);
}

struct finding *log_unmet_dependency(struct log_case *it, const struct clue *clue)
{
    /* apt show lists dependencies in the same form. */
    if (!clue->detail && !strstr(clue->excerpt, " but ") &&
        !log_find(it->log, CLUE_OTHER_ERROR, "apt"))
        return NULL;
    g_autoptr(GPtrArray) unmet = log_list(it->log, CLUE_UNMET_DEPENDENCY);
    const char *needer = *clue->parts[NEEDER] ? clue->parts[NEEDER] : "a package";
    const struct clue *lead = clue;
    g_autofree char *wanted = NULL;
    for (guint i = 0; i < unmet->len && !wanted; i++) {
        lead = unmet->pdata[i];
        wanted = flavour_of(lead->parts[WANTED], lead->parts[NEED]);
    }
    g_autofree char *offered = flavour_of(lead->parts[OFFERED], "");
    unsigned release = it->survey->release;
    g_autofree char *own =
        release ? g_strdup_printf("%u.%u", RELEASE_MAJOR(release), RELEASE_MINOR(release)) : NULL;
    struct finding *finding = NULL;
    if (wanted && own && !g_str_equal(wanted, own) && (!offered || g_str_equal(offered, own))) {
        finding = finding_create(&rule_package_conflict, SEVERITY_ERROR,
                                 "%s was built for cuda%s, but this machine has CUDA %s", needer,
                                 wanted, own);
        log_add_release(it, finding, clue);
        finding_add_fix(finding,
                        "install a build of the package for the CUDA that you have; apt-cache "
                        "madison %s lists the builds",
                        lead->parts[NEED]);
        finding_add_fix(
            finding,
            "or add NVIDIA's repository for CUDA %s, whose libraries install beside the others",
            wanted);
    } else if (wanted && offered) {
        finding = finding_create(&rule_package_conflict, SEVERITY_ERROR,
                                 "%s needs the cuda%s build of %s, but apt picks %s, for cuda%s",
                                 needer, wanted, lead->parts[NEED], lead->parts[OFFERED], offered);
        add_pins(finding, unmet);
    } else {
        finding = finding_create(
            &rule_package_conflict, SEVERITY_ERROR, "%s needs %s%s%s, which cannot be installed",
            needer, lead->parts[NEED], *lead->parts[WANTED] ? " " : "", lead->parts[WANTED]);
        finding_add_fix(finding,
                        "add NVIDIA's repository for this distribution%s%s, and run apt update",
                        wanted ? " and for CUDA " : "", wanted ?: "");
        finding_add_fix(finding, "to see what blocks that package, run: apt install %s",
                        lead->parts[NEED]);
    }
    if (wanted)
        finding_add_text(finding, "built_for", wanted);
    log_explain_kind(it, CLUE_UNMET_DEPENDENCY);
    return finding;
}
