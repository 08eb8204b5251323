#include "cli/base/target.h"
#include "cli/commands/commands.h"
#include "cli/report/report_output.h"
#include "render/machine_section.h"
#include "rules/machine/machine_findings.h"

#define DEFAULT_TIMEOUT 10

static int examine(const struct target *target, unsigned timeout, struct report_output *output)
{
    struct machine machine;
    struct section section;
    machine_init(&machine, target->root, target->environment, timeout);
    section_init(&section);
    section_add_machine(&section, &machine);
    g_autoptr(GPtrArray) findings = diagnose_machine(&machine);
    int status =
        report_output_print(output, &(struct report){.findings = findings, .section = &section});
    section_deinit(&section);
    machine_deinit(&machine);
    return status;
}

int command_doctor(int count, char **arguments)
{
    int timeout = DEFAULT_TIMEOUT;
    const GOptionEntry entries[] = {
        {NUMBER_OPTION("timeout", 0, &timeout)},
        {0},
    };
    const struct usage usage = {
        .entries = {target_option_entries, entries, report_option_entries},
    };
    char **operands = parse_options(&usage, count, arguments);
    if (!operands)
        return EXIT_TROUBLE;
    if (*operands)
        return complain("doctor takes no arguments; to examine a file, use: cudatrace deps %s",
                        *operands);
    if (timeout < 1)
        return complain("--timeout must be at least 1 second");
    struct target target;
    struct report_output output;
    int status = target_init(&target) && report_output_init(&output, stdout)
                     ? examine(&target, (unsigned)timeout, &output)
                     : EXIT_TROUBLE;
    target_deinit(&target);
    return status;
}
