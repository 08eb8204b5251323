#include "cli/base/target.h"
#include "cli/commands/commands.h"
#include "cli/report/report_output.h"
#include "render/tree_section.h"
#include "rules/machine/engine_findings.h"
#include "rules/machine/file_findings.h"
#include "support/text.h"
#include "system/engine_file.h"
#include "system/root.h"
#include "system/search_problems.h"
#include "system/symbol_problems.h"

#define PROBE_SECONDS 10
#define OLDEST_CAPABILITY 30

static char *given_gpu;
static struct driver_probe probe;

static bool take_given_gpu(void)
{
    g_autofree char *number = text_match(given_gpu, "^(?:sm_)?(\\d\\d?\\.?\\d)[af]?$");
    int capability = 0;
    for (const char *at = number; at && *at; at++)
        capability = *at == '.' ? capability : capability * 10 + g_ascii_digit_value(*at);
    /* Whoever says 12 means 12.0, not 1.2. */
    if (capability < OLDEST_CAPABILITY) {
        complain("--gpu must be a compute capability such as 12.0 or sm_86, not \"%s\"", given_gpu);
        return false;
    }
    probe = (struct driver_probe){
        .ending = PROBE_ANSWERED, .gpu_count = 1, .gpus = {{"the GPU", capability, 0}}};
    return true;
}

/* The file's path on the examined machine. With --root, it may be given from inside or from
 * outside. */
static char *locate(const struct target *target, const char *given)
{
    g_autofree char *here = g_canonicalize_filename(given, NULL);
    size_t length = strlen(target->root);
    if (length > 0 && strncmp(here, target->root, length) == 0 && here[length] == '/')
        return g_strdup(here + length);
    if (length > 0)
        return g_canonicalize_filename(given, "/");
    char *on_path =
        strchr(given, '/') || root_exists("", here) ? NULL : g_find_program_in_path(given);
    return on_path ? on_path : g_steal_pointer(&here);
}

static bool examine(const struct target *target, const struct inventory *inventory,
                    const char *path, struct section *section, GPtrArray *findings)
{
    struct resolver resolver;
    struct plan_facts plan;
    enum elf_status status = ELF_USABLE;
    g_autofree char *folder = *target->root ? g_strdup("/") : g_get_current_dir();
    resolver_init(&resolver, target->root, g_environ_getenv(target->environment, "LD_LIBRARY_PATH"),
                  folder);
    if (resolver_start(&resolver, path, &status)) {
        g_autoptr(GPtrArray) problems = LIST_OWNING(field_list_destroy);
        resolver_finish(&resolver);
        /* With a library missing, its symbols would only be a hundred more complaints. */
        if (!problems_of_search(&resolver, problems))
            problems_of_symbols(&resolver, inventory, NULL, problems);
        resolver_read_device_code(&resolver);
        section_add_tree(section, &resolver, inventory->libraries);
        diagnose_file(&resolver, inventory->libraries, problems, findings);
        if (probe.ending == PROBE_NOT_RUN && !*target->root && has_own_device_code(&resolver))
            driver_probe_run(&probe, "libcuda.so.1", PROBE_SECONDS);
        diagnose_device_code(&resolver, &probe, findings);
    } else if ((status == ELF_EMPTY || status == ELF_NOT_ELF) &&
               engine_file_read(target->root, path, &plan)) {
        section_add_engine(section, &plan);
        diagnose_engine(&plan, inventory->libraries, findings);
        status = ELF_USABLE;
    } else {
        complain("%s%s %s", target->root, path, elf_status_phrase(elf_status_name(status)));
    }
    resolver_deinit(&resolver);
    return status == ELF_USABLE;
}

static int examine_all(const struct target *target, char **operands, struct report_output *output)
{
    g_autoptr(GPtrArray) paths = LIST_OWNING(g_free);
    g_autoptr(GPtrArray) findings = LIST_OWNING(finding_destroy);
    for (; *operands; operands++)
        g_ptr_array_add(paths, locate(target, *operands));
    struct inventory inventory;
    struct section section;
    inventory_init(&inventory, target->root, target->environment, paths);
    section_init(&section);
    guint examined = 0;
    FOR_EACH(const char *, path, paths) {
        if (examine(target, &inventory, path, &section, findings))
            examined++;
    }
    findings_sort(findings);
    int status = examined ? report_output_print(
                                output, &(struct report){.findings = findings, .section = &section})
                          : EXIT_TROUBLE;
    section_deinit(&section);
    inventory_deinit(&inventory);
    return examined == paths->len ? status : EXIT_TROUBLE;
}

int command_deps(int count, char **arguments)
{
    const GOptionEntry entries[] = {
        {TEXT_OPTION("gpu", 0, &given_gpu)},
        {0},
    };
    const struct usage usage = {
        .entries = {target_option_entries, entries, report_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    if (!operands || (given_gpu && !take_given_gpu()))
        return EXIT_TROUBLE;
    if (!*operands)
        return complain("deps needs a program or a library, as in: cudatrace deps ./app");
    protect_inputs(operands);
    struct target target;
    struct report_output output;
    int status = target_init(&target) && report_output_init(&output, stdout)
                     ? examine_all(&target, operands, &output)
                     : EXIT_TROUBLE;
    target_deinit(&target);
    return status;
}
