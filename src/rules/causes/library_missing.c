#include "rules/causes/library_missing.h"

#include "common/path.h"
#include "cuda/products.h"
#include "rules/causes/dangling_link.h"
#include "rules/causes/library_packages.h"
#include "support/lists.h"
#include "support/text.h"

#define PYTHON_CODE "the Python code"
#define MAX_COPIES_SHOWN 4

/* One missing library, and what the machine has in its place. */
struct lack {
    const struct field_list *problem;
    const char *name;
    const struct product *product;
    const struct field_list *copy; /* the very soname, off the path */
    GPtrArray *others;             /* its other versions */
};

static void lack_destroy(struct lack *lack)
{
    g_ptr_array_unref(lack->others);
    g_free(lack);
}

static unsigned count_answers_beside(const struct library_context *context,
                                     const GPtrArray *problems, const char *path)
{
    unsigned count = 0;
    FOR_EACH(const struct field_list *, library, context->installed) {
        if (!paths_share_folder(field_text(library, FIELD_path, ""), path))
            continue;
        FOR_EACH(const struct field_list *, problem, problems) {
            if (installed_answers_to(library, problem,
                                     path_file_name(field_text(problem, FIELD_name, ""))))
                count++;
        }
    }
    return count;
}

/* From the folder that has most of what is missing, so that the advice does not mix installs. */
static const struct field_list *best_copy(const struct library_context *context,
                                          const GPtrArray *problems,
                                          const struct field_list *problem, const char *name)
{
    const struct field_list *best = NULL;
    unsigned most = 0;
    FOR_EACH(const struct field_list *, library, context->installed) {
        if (!installed_answers_to(library, problem, name))
            continue;
        unsigned count =
            count_answers_beside(context, problems, field_text(library, FIELD_path, ""));
        if (!best || count > most) {
            best = library;
            most = count;
        }
    }
    return best;
}

static struct lack *lack_create(const struct library_context *context, const GPtrArray *problems,
                                const struct field_list *problem)
{
    struct lack *lack = g_new(struct lack, 1);
    const char *name = path_file_name(field_text(problem, FIELD_name, "?"));
    *lack = (struct lack){problem, name, product_of(name),
                          best_copy(context, problems, problem, name), g_ptr_array_new()};
    FOR_EACH(struct field_list *, library, context->installed) {
        if (library != lack->copy &&
            sonames_share_stem(field_text(library, FIELD_soname, ""), name) &&
            installed_suits(library, problem))
            g_ptr_array_add(lack->others, library);
    }
    return lack;
}

/* Of several names tried for one library, the one that says most: installed, or else a known
 * soname. */
static int rank(const struct lack *lack)
{
    if (lack->copy)
        return 3;
    if (release_span_of_soname(lack->name).last)
        return 2;
    return *soname_version(lack->name) ? 1 : 0;
}

static GPtrArray *list_lacks(const struct library_context *context, const GPtrArray *problems)
{
    GPtrArray *lacks = LIST_OWNING(lack_destroy);
    FOR_EACH(const struct field_list *, problem, problems) {
        struct lack *lack = lack_create(context, problems, problem);
        guint same = 0;
        while (same < lacks->len &&
               !sonames_share_stem(((struct lack *)lacks->pdata[same])->name, lack->name))
            same++;
        if (same < lacks->len && rank(lack) <= rank(lacks->pdata[same])) {
            lack_destroy(lack);
            continue;
        }
        if (same < lacks->len)
            g_ptr_array_remove_index(lacks, same);
        g_ptr_array_insert(lacks, (gint)same, lack);
    }
    return lacks;
}

static bool is_unversioned(const struct lack *lack)
{
    return !lack->copy && !*soname_version(lack->name) && lack->others->len > 0;
}

static bool is_mismatch(const struct lack *lack)
{
    return !lack->copy && lack->others->len > 0 && !is_unversioned(lack);
}

static const char *needer_of(const struct lack *lack)
{
    const char *name = path_file_name(field_text(lack->problem, FIELD_needed_by, "the program"));
    bool is_go_between = text_matches(name, "^(_ctypes|_cffi_backend|libffi)[.-]", 0);
    return is_go_between ? PYTHON_CODE : name;
}

/* The releases that the requester's other needs allow too. */
static struct release_span span_needed(const GPtrArray *lacks, const struct lack *lead)
{
    g_autoptr(GPtrArray) sonames = field_texts(lead->problem, FIELD_sibling);
    g_ptr_array_insert(sonames, 0, (void *)lead->name);
    FOR_EACH(const struct lack *, lack, lacks) {
        if (g_str_equal(needer_of(lack), needer_of(lead)))
            g_ptr_array_add(sonames, (void *)lack->name);
    }
    return span_of_sonames(sonames);
}

/* The runtime's own version names its release exactly. Other libraries are numbered apart. */
static struct release_span span_installed(const struct library_context *context,
                                          const struct field_list *library)
{
    struct release_span span = release_span_of_soname(field_text(library, FIELD_soname, ""));
    unsigned stated = (unsigned)field_number(library, FIELD_release, 0);
    release_span_narrow(&span, (struct release_span){stated, stated});
    FOR_EACH(const struct field_list *, other, context->installed) {
        g_autofree char *file =
            g_strconcat("libcudart.so.", field_text(other, FIELD_version, ""), NULL);
        struct cuda_library_name runtime = cuda_library_identify(file);
        unsigned release = RELEASE(runtime.major, runtime.minor);
        if (paths_share_folder(field_text(library, FIELD_path, ""),
                               field_text(other, FIELD_path, "")) &&
            strchr(soname_version(file), '.') &&
            cuda_library_identify(field_text(other, FIELD_soname, "")).library ==
                CUDA_LIBRARY_RUNTIME)
            release_span_narrow(&span, (struct release_span){release, release});
    }
    return span;
}

/* From the machine's oldest runtime to its newest, or else the log's toolkit. */
static struct release_span span_at_hand(const struct library_context *context)
{
    struct release_span all = {0};
    FOR_EACH(const struct field_list *, library, context->installed) {
        if (cuda_library_identify(field_text(library, FIELD_soname, "")).library !=
            CUDA_LIBRARY_RUNTIME)
            continue;
        struct release_span span = span_installed(context, library);
        if (span.last)
            all = (struct release_span){MIN(all.first ?: span.first, span.first),
                                        MAX(all.last, span.last)};
    }
    return all.last ? all : (struct release_span){context->release, context->release};
}

static int compare_versions(const void *a, const void *b)
{
    return version_compare(*(char *const *)a, *(char *const *)b);
}

/* "10.0 and 11.2": releases for a part of the toolkit, and else the product's own versions. */
static char *describe_installed(const struct library_context *context, const struct lack *lack,
                                char **newest)
{
    g_autoptr(GPtrArray) names = LIST_OWNING(g_free);
    FOR_EACH(const struct field_list *, library, lack->others) {
        struct release_span span = span_installed(context, library);
        g_autofree char *name = lack->product->is_in_toolkit && span.last
                                    ? release_span_describe(span)
                                    : g_strdup(field_text(library, FIELD_version, "?"));
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_sort(names, compare_versions);
    /* "13" adds nothing to "13.0". */
    for (guint i = names->len; i-- > 0;) {
        g_autofree char *prefix = g_strconcat(names->pdata[i], ".", NULL);
        bool is_covered = false;
        FOR_EACH(const char *, name, names)
            is_covered |= g_str_has_prefix(name, prefix);
        if (is_covered)
            g_ptr_array_remove_index(names, i);
    }
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        text_append_item(text, i + 1 == names->len ? " and " : ", ", "%s",
                         (const char *)names->pdata[i]);
    *newest = g_strdup(list_last(names));
    return g_string_free(text, FALSE);
}

static void add_lack(struct finding *finding, const struct library_context *context,
                     const struct lack *lack)
{
    struct release_span span = release_span_of_soname(lack->name);
    g_autofree char *release = release_span_describe(span);
    g_autoptr(GString) text = g_string_new(lack->name);
    if (lack->product && lack->product->is_in_toolkit && span.last)
        g_string_append_printf(text, " (CUDA %s)", release);
    else if (lack->product && lack->product->is_in_toolkit && *soname_version(lack->name))
        g_string_append(text, " (of a CUDA release that this cudatrace does not know)");
    g_string_append_printf(text, ", needed by %s", needer_of(lack));
    if (lack->copy)
        g_string_append_printf(text, "; it is at %s", field_text(lack->copy, FIELD_path, ""));
    else if (context->knows_machine && lack->product && lack->others->len == 0)
        g_string_append(text, "; no version of it was found");
    for (guint i = 0; !lack->copy && i < MIN(lack->others->len, MAX_COPIES_SHOWN); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "; installed: ",
                               field_text(lack->others->pdata[i], FIELD_path, ""));
    finding_add_evidence(finding, "missing", "%s", text->str);
}

static void add_install_fixes(struct finding *finding, const GPtrArray *lacks,
                              struct release_span span, const char *lead_in)
{
    g_autoptr(GPtrArray) sonames = g_ptr_array_new();
    FOR_EACH(const struct lack *, lack, lacks) {
        if (!lack->copy && !is_unversioned(lack))
            g_ptr_array_add(sonames, (void *)lack->name);
    }
    finding_add_packages(finding, sonames, span, lead_in);
}

/* A copy with no search path of its own would only fail on its needs next. */
static void add_needs_of_copy(const struct library_context *context, const struct lack *lack,
                              GPtrArray *paths)
{
    g_autoptr(GPtrArray) needs = field_texts(lack->copy, FIELD_needs);
    FOR_EACH(const char *, need, needs) {
        const struct field_list *copy = installed_copy(context, lack->problem, need);
        if (g_str_equal(field_text(lack->copy, FIELD_kind, ""), "pip") &&
            g_str_equal(field_text(copy, FIELD_kind, ""), "pip"))
            g_ptr_array_add(paths, (void *)field_text(copy, FIELD_path, ""));
    }
}

static void add_path_fixes(struct finding *finding, const struct library_context *context,
                           const GPtrArray *lacks)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FOR_EACH(const struct lack *, lack, lacks) {
        const char *path = field_text(lack->copy, FIELD_path, NULL);
        g_autofree char *word = path ? text_shell_word(path) : NULL;
        if (path)
            g_ptr_array_add(paths, (void *)path);
        add_needs_of_copy(context, lack, paths);
        if (path && !g_str_equal(path_file_name(path), field_text(lack->copy, FIELD_soname, "")))
            finding_add_fix(finding,
                            "make the link that %s lacks, with: ldconfig -n \"$(dirname %s)\"",
                            lack->name, word);
        if (field_bytes(lack->copy, FIELD_listed_in))
            finding_add_fix(finding,
                            "%s lists the folder of %s, so the loader's cache is out of date: run "
                            "ldconfig as root",
                            field_text(lack->copy, FIELD_listed_in, ""), lack->name);
        if (!is_unversioned(lack))
            continue;
        const struct field_list *real = lack->others->pdata[0];
        g_autofree char *folder = g_path_get_dirname(field_text(real, FIELD_path, ""));
        finding_add_fix(finding, "have %s ask for %s: the name without a version is for linking",
                        needer_of(lack), field_text(real, FIELD_soname, ""));
        finding_add_fix(finding, "or put %s on LD_LIBRARY_PATH, with a link %s to %s in it", folder,
                        lack->name, field_text(real, FIELD_soname, ""));
    }
    g_autofree char *line = paths->len ? export_line(paths) : NULL;
    if (line)
        finding_add_fix(finding, "%s", line);
}

static struct finding *create_mismatch(const struct library_context *context,
                                       const struct lack *lead, struct release_span span)
{
    g_autofree char *newest = NULL;
    g_autofree char *installed = describe_installed(context, lead, &newest);
    g_autofree char *release = release_span_describe(span);
    const struct product *needer = product_of(needer_of(lead));
    g_autofree char *who = needer ? g_strdup_printf("%s (%s)", needer_of(lead), needer->name)
                                  : g_strdup(needer_of(lead));
    const char *what = lead->product->is_in_toolkit ? "CUDA" : lead->product->name;
    struct finding *finding = NULL;
    if (lead->product->is_in_toolkit && release_span_of_soname(lead->name).last) {
        finding = finding_create(&rule_soname_mismatch, context->severity,
                                 "%s was built for CUDA %s, but this machine has CUDA %s", who,
                                 release, installed);
        finding_add_text(finding, "built_for", release);
    } else {
        finding = finding_create(&rule_soname_mismatch, context->severity,
                                 "%s needs %s, but this machine has %s %s", who, lead->name, what,
                                 installed);
    }
    if (g_str_equal(needer_of(lead), PYTHON_CODE))
        finding_add_fix(finding,
                        "find the Python package that loads %s, and install its build for %s %s",
                        lead->name, what, newest);
    else
        finding_add_fix(finding, "use a build of %s for %s %s",
                        needer ? needer->name : needer_of(lead), what, newest);
    return finding;
}

static struct finding *create(const struct library_context *context, const struct lack *lead,
                              struct release_span span, guint count)
{
    g_autofree char *rest = count > 1 ? g_strdup_printf(" (and %u more)", count - 1) : g_strdup("");
    if (is_mismatch(lead))
        return create_mismatch(context, lead, span);
    if (is_unversioned(lead))
        return finding_create(&rule_library_not_on_path, context->severity,
                              "%s asked for %s, but only %s is installed", needer_of(lead),
                              lead->name, field_text(lead->others->pdata[0], FIELD_soname, ""));
    if (lead->copy)
        return finding_create(&rule_library_not_on_path, context->severity,
                              "%s%s is installed, but not where the loader looks for %s",
                              lead->name, rest, needer_of(lead));
    bool is_sure = context->knows_machine && lead->product;
    return finding_create(&rule_library_not_installed, context->severity, "%s needs %s%s, which %s",
                          needer_of(lead), lead->name, rest,
                          is_sure ? "is not installed" : "the loader did not find");
}

/* What is hardest to mend leads: a wrong release, then a wrong version, then an absence. */
static int weight(const struct lack *lack)
{
    if (is_mismatch(lack) && lack->product->is_in_toolkit)
        return cuda_library_identify(lack->name).library == CUDA_LIBRARY_RUNTIME ? 5 : 4;
    if (is_mismatch(lack))
        return 3;
    if (lack->copy || is_unversioned(lack))
        return 0;
    return lack->product ? 2 : 1;
}

struct finding *finding_for_missing(const struct library_context *context,
                                    const GPtrArray *problems)
{
    g_autoptr(GPtrArray) lacks = list_lacks(context, problems);
    const struct lack *lead = lacks->pdata[0];
    FOR_EACH(const struct lack *, lack, lacks)
        lead = weight(lack) > weight(lead) ? lack : lead;
    struct release_span span = span_needed(lacks, lead);
    struct finding *link = NULL;
    FOR_EACH(const struct lack *, lack, lacks)
        link = link ?: finding_for_dangling_link(context, lack->problem);
    struct finding *finding = link ?: create(context, lead, span, lacks->len);
    finding_add_text(finding, "library", lead->name);
    FOR_EACH(const struct lack *, lack, lacks)
        add_lack(finding, context, lack);
    /* The title has the program's own releases. The fixes prefer one that is there already. */
    release_span_narrow(&span, span_at_hand(context));

    g_autoptr(GPtrArray) places = field_texts(lead->problem, FIELD_searched);
    g_ptr_array_add(places, NULL);
    g_autofree char *searched = g_strjoinv(", ", (char **)places->pdata);
    if (*searched)
        finding_add_evidence(finding, "searched", "%s", searched);
    if (!link && !context->knows_machine && !lead->copy && !lead->others->len)
        finding_add_evidence(finding, "unknown",
                             "cudatrace has not seen what is installed on the machine where this "
                             "failed; use cudatrace run there");
    const char *lead_in = link ? "or install it" : "install it";
    add_install_fixes(finding, lacks, span,
                      is_mismatch(lead) ? "or also install the version that it needs," : lead_in);
    add_path_fixes(finding, context, lacks);
    if (is_mismatch(lead))
        finding_add_evidence(finding, "versions",
                             "major versions are not compatible, so one cannot stand in for the "
                             "other under its name");
    return finding;
}
