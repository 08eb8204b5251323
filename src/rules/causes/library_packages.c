#include "rules/causes/library_packages.h"

#include "cuda/packages.h"
#include "cuda/products.h"
#include "support/lists.h"
#include "support/text.h"

#define MAX_MAJORS 3
#define FIRST_IN_CONDA_FORGE RELEASE(12, 0)

/* The part of a span in each of its major versions, the newest first. */
struct choices {
    unsigned count;
    struct release_span spans[MAX_MAJORS];
};

static struct choices choices_in(struct release_span span)
{
    struct choices choices = {0};
    for (unsigned major = RELEASE_MAJOR(span.last);
         major > 0 && major >= RELEASE_MAJOR(span.first) && choices.count < MAX_MAJORS; major--) {
        choices.spans[choices.count] = span;
        release_span_narrow(&choices.spans[choices.count++], release_span_of_major(major));
    }
    return choices;
}

/* A soname that is from another release than the rest keeps its own. */
static unsigned release_for(const char *soname, struct release_span choice)
{
    struct release_span span = release_span_of_soname(soname);
    release_span_narrow(&span, choice);
    return release_newest_in(span);
}

typedef char *package_namer(const char *soname, unsigned release);

/* NULL unless every soname has a package, since the program would still not start. */
static char *list_packages(package_namer *name_of, const GPtrArray *sonames,
                           struct release_span choice)
{
    g_autoptr(GPtrArray) list = LIST_OWNING(g_free);
    FOR_EACH(const char *, soname, sonames) {
        g_autofree char *names = name_of(soname, release_for(soname, choice));
        if (!names)
            return NULL;
        g_auto(GStrv) words = g_strsplit(names, " ", -1);
        for (char **word = words; *word; word++) {
            if (!g_ptr_array_find_with_equal_func(list, *word, g_str_equal, NULL))
                g_ptr_array_add(list, g_strdup(*word));
        }
    }
    g_ptr_array_add(list, NULL);
    return g_strjoinv(" ", (char **)list->pdata);
}

/* ", for CUDA 12 and Python up to 3.11", or "" if there is nothing to choose by. */
static char *describe_choice(const struct choices *choices, unsigned index, const char *last_python)
{
    GString *text = g_string_new(NULL);
    if (choices->count > 1)
        g_string_printf(text, ", for CUDA %u", RELEASE_MAJOR(choices->spans[index].last));
    if (last_python)
        g_string_append_printf(text, "%s Python up to %s", text->len ? " and" : ", for",
                               last_python);
    return g_string_free(text, FALSE);
}

static void add_apt_fix(struct finding *finding, const char *lead_in, const char *choice,
                        const char *debs)
{
    finding_add_fix(finding, "%s from NVIDIA's repository%s: apt install %s", lead_in, choice,
                    debs);
}

static void add_debs(struct finding *finding, const GPtrArray *sonames,
                     const struct choices *choices, const char *lead_in)
{
    bool is_first = true;
    for (unsigned i = 0; i < choices->count; i++) {
        g_autofree char *debs = list_packages(package_deb_of_soname, sonames, choices->spans[i]);
        g_autofree char *choice = describe_choice(choices, i, NULL);
        if (!debs)
            continue;
        add_apt_fix(finding, is_first ? lead_in : "or", choice, debs);
        is_first = false;
    }
}

static void add_wheels(struct finding *finding, const GPtrArray *sonames,
                       const struct choices *choices)
{
    for (unsigned i = 0; i < choices->count; i++) {
        const char *last_python = NULL;
        FOR_EACH(const char *, soname, sonames)
            last_python =
                last_python ?: package_last_python(soname, release_for(soname, choices->spans[i]));
        g_autofree char *wheels =
            list_packages(package_wheel_of_soname, sonames, choices->spans[i]);
        g_autofree char *choice = describe_choice(choices, i, last_python);
        if (wheels)
            finding_add_fix(finding,
                            "or with pip, and its lib folders on LD_LIBRARY_PATH%s: pip install %s",
                            choice, wheels);
    }
}

static void add_unpackaged(struct finding *finding, const char *soname)
{
    const char *capability = driver_capability_of(soname);
    const struct product *product = product_of(soname);
    if (product && product->wheel && !product->is_in_toolkit)
        finding_add_fix(
            finding,
            "install %s with pip, and put its lib folder on LD_LIBRARY_PATH: pip install %s",
            product->name, product->wheel);
    else if (capability)
        finding_add_fix(finding,
                        "install the NVIDIA driver, which has %s; a container gets it from the "
                        "host if NVIDIA_DRIVER_CAPABILITIES includes %s",
                        soname, capability);
    else
        finding_add_fix(finding,
                        "install the package that has %s, or add its folder to LD_LIBRARY_PATH",
                        soname);
}

static bool is_packaged(const char *soname, struct release_span span)
{
    if (!release_span_of_soname(soname).last)
        return false;
    g_autofree char *deb = package_deb_of_soname(soname, release_for(soname, span));
    return deb != NULL;
}

void finding_add_packages(struct finding *finding, const GPtrArray *sonames,
                          struct release_span span, const char *lead_in)
{
    g_autoptr(GPtrArray) packaged = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    FOR_EACH(char *, soname, sonames) {
        g_ptr_array_add(is_packaged(soname, span) ? packaged : others, soname);
        release_span_narrow(&span, release_span_of_soname(soname));
    }
    const struct choices choices = choices_in(span);
    if (packaged->len) {
        add_debs(finding, packaged, &choices, lead_in);
        add_wheels(finding, packaged, &choices);
    }
    FOR_EACH(const char *, soname, others)
        add_unpackaged(finding, soname);
}

static void add_toolkit_part(struct finding *finding, const struct cuda_header *header,
                             unsigned release)
{
    g_autofree char *part = package_deb_of_part(header->deb, release);
    g_autofree char *whole = package_deb_of_part("cuda-toolkit", release);
    finding_add_fix(finding, "install %s's development files: apt install %s", header->product,
                    part);
    if (!g_str_equal(part, whole))
        finding_add_fix(finding,
                        "or the whole toolkit, since one missing file often hides the next: "
                        "apt install %s",
                        whole);
}

/* The latest major versions that have a header. */
static struct choices choices_for(const struct cuda_header *header)
{
    struct release_span span = {header->first, header->gone ? header->gone - 1 : G_MAXUINT};
    span.last = release_newest_in(span);
    return choices_in(span);
}

/* Of the header's package, without its release. */
static char *part_name(const struct cuda_header *header, struct release_span span)
{
    g_autofree char *part = package_deb_of_part(header->deb, release_newest_in(span));
    return text_match(part, "^(.*)-\\d+-\\d+$");
}

/* A part is of no use to another release's nvcc, so the command asks nvcc for its release. */
static void add_toolkits(struct finding *finding, const struct cuda_header *header)
{
    const struct choices choices = choices_for(header);
    if (!choices.count)
        return;
    g_autofree char *name = part_name(header, choices.spans[0]);
    g_autofree char *oldest_name = part_name(header, choices.spans[choices.count - 1]);
    bool has_one_name = name && g_strcmp0(name, oldest_name) == 0;
    if (has_one_name)
        finding_add_fix(finding,
                        "install %s's development files for your nvcc, if that is from CUDA 11 or "
                        "later: apt install "
                        "%s-$(nvcc --version | grep -oP 'release \\K[0-9.]+' | tr . -)",
                        header->product, name);
    for (unsigned i = 0; i < choices.count; i++) {
        g_autofree char *whole =
            package_deb_of_part("cuda-toolkit", release_newest_in(choices.spans[i]));
        g_autofree char *choice = describe_choice(&choices, i, NULL);
        add_apt_fix(finding,
                    i || has_one_name ? "or the whole toolkit" : "install the whole toolkit",
                    choice, whole);
    }
}

static void add_separate_product(struct finding *finding, const struct cuda_header *header,
                                 unsigned release)
{
    g_autofree char *lead_in = g_strdup_printf("install %s's development files", header->product);
    const struct choices choices =
        release ? choices_in((struct release_span){release, release}) : choices_for(header);
    for (unsigned i = 0; i < choices.count; i++) {
        g_autofree char *debs = package_deb_for_building(header->deb, choices.spans[i].last);
        g_autofree char *choice = describe_choice(&choices, i, NULL);
        /* One name serves every release. */
        if (i == 0 && g_str_equal(debs, header->deb)) {
            add_apt_fix(finding, lead_in, "", debs);
            return;
        }
        add_apt_fix(finding, i ? "or" : lead_in, choice, debs);
    }
}

void finding_add_development_packages(struct finding *finding, const struct cuda_header *header,
                                      unsigned release)
{
    if (!header->is_in_toolkit)
        add_separate_product(finding, header, release);
    else if (release)
        add_toolkit_part(finding, header, release);
    else
        add_toolkits(finding, header);
    if (!header->conda || (header->is_in_toolkit && release && release < FIRST_IN_CONDA_FORGE))
        return;
    g_autofree char *pin =
        release >= FIRST_IN_CONDA_FORGE
            ? g_strdup_printf(" cuda-version=%u.%u", RELEASE_MAJOR(release), RELEASE_MINOR(release))
            : NULL;
    finding_add_fix(finding, "or in a conda environment: conda install -c conda-forge %s%s",
                    header->conda, pin ?: "");
}
