#include "rules/causes/dangling_link.h"

#include "common/path.h"
#include "cuda/products.h"
#include "cuda/releases.h"
#include "support/lists.h"
#include "support/text.h"

/* By name alone, since what the link led to is gone. `name` is NULL for any of CUDA's libraries. */
static bool may_have_held(const char *path, const char *name)
{
    const struct product *product = name ? product_of(name) : NULL;
    bool is_toolkit = text_matches(path, "(?i)/cuda[^/]*(/[\\d.]+|/lib(64)?)?$", G_REGEX_RAW);
    if (!name)
        return is_toolkit || text_matches(path, "(?i)/(cudnn|nccl|tensorrt)[^/]*$", G_REGEX_RAW);
    return product && ((is_toolkit && product->is_in_toolkit) || strcasestr(path, product->key));
}

/* The install that the link should lead to, if this library is part of one. */
static char *install_of(const struct field_list *library, const char *link)
{
    const char *path = field_text(library, FIELD_path, "");
    bool is_link_to_libraries = g_str_has_prefix(path_file_name(link), "lib");
    bool is_beside = g_str_has_prefix(path, link) && path[strlen(link)] != '/';
    if (!is_beside && !g_str_equal(field_text(library, FIELD_kind, ""), "toolkit"))
        return NULL;
    return is_link_to_libraries ? g_path_get_dirname(path)
                                : text_match(path, "^(/.+?)/(lib(64)?|targets/[^/]+/lib)/[^/]*$");
}

/* The install with the newest copy of `name`, or of the runtime if `name` is NULL. */
static char *find_replacement(const struct library_context *context,
                              const struct field_list *problem, const char *name, const char *link)
{
    char *best = NULL;
    const char *newest = "";
    FOR_EACH(const struct field_list *, library, context->installed) {
        const char *version = field_text(library, FIELD_version, "");
        bool fits = name ? installed_answers_to(library, problem, name)
                         : sonames_share_stem(field_text(library, FIELD_soname, ""), "libcudart");
        g_autofree char *install = fits ? install_of(library, link) : NULL;
        if (!install || (best && version_compare(version, newest) <= 0))
            continue;
        g_free(best);
        best = g_steal_pointer(&install);
        newest = version;
    }
    return best;
}

static struct finding *create(const char *link, const char *target, const char *replacement,
                              enum severity severity)
{
    struct finding *finding =
        finding_create(&rule_library_broken, severity,
                       "%s is a dangling link: it leads to %s, which does not exist", link, target);
    g_autofree char *link_word = text_shell_word(link);
    g_autofree char *replacement_word = text_shell_word(replacement ?: "FOLDER");
    finding_add_text(finding, "status", "dangling");
    finding_add_text(finding, "link", link);
    finding_add_fix(finding, "%s: ln -sfn %s %s, and then ldconfig, as root",
                    replacement ? "link it to the install that is there"
                                : "restore the target of the link, or link it to another install",
                    replacement_word, link_word);
    return finding;
}

struct finding *finding_for_dangling_link(const struct library_context *context,
                                          const struct field_list *problem)
{
    g_autoptr(GPtrArray) links = field_texts(problem, FIELD_link_name);
    g_autoptr(GPtrArray) targets = field_texts(problem, FIELD_target);
    const char *name = path_file_name(field_text(problem, FIELD_name, ""));
    for (guint i = 0; i < MIN(links->len, targets->len); i++) {
        const char *link = links->pdata[i];
        g_autofree char *found = find_replacement(context, problem, name, link);
        /* People copy cuDNN into their toolkit. */
        bool was_copied_in = found && may_have_held(link, NULL);
        if (!was_copied_in && !may_have_held(link, name) && !may_have_held(targets->pdata[i], name))
            continue;
        struct finding *finding =
            create(link, targets->pdata[i], found ?: field_text(problem, FIELD_better, NULL),
                   context->severity);
        if (field_number(problem, FIELD_unexamined, 0))
            finding->confidence = CONFIDENCE_LIKELY;
        return finding;
    }
    return NULL;
}

void findings_for_dangling_links(const struct library_context *context,
                                 const struct field_list *links, GPtrArray *findings)
{
    g_autoptr(GPtrArray) names = field_texts(links, FIELD_link_name);
    g_autoptr(GPtrArray) targets = field_texts(links, FIELD_target);
    for (guint i = 0; i < MIN(names->len, targets->len); i++) {
        const char *link = names->pdata[i];
        if (!may_have_held(link, NULL) && !may_have_held(targets->pdata[i], NULL))
            continue;
        bool is_toolkit =
            may_have_held(link, "libcudart.so") || may_have_held(targets->pdata[i], "libcudart.so");
        g_autofree char *found = is_toolkit ? find_replacement(context, links, NULL, link) : NULL;
        struct finding *finding = create(link, targets->pdata[i], found, context->severity);
        finding_add_evidence(finding, "risk", "programs and builds that look there find nothing");
        g_ptr_array_add(findings, finding);
    }
}
