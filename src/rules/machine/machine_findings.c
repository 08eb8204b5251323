#include "rules/machine/machine_findings.h"

#include "common/environment.h"
#include "cuda/products.h"
#include "cuda/status.h"
#include "rules/causes/dangling_link.h"
#include "rules/causes/driver.h"
#include "rules/causes/include_path.h"
#include "rules/causes/library_findings.h"
#include "rules/causes/mixed_install.h"
#include "rules/causes/status.h"
#include "rules/causes/toolchain.h"
#include "rules/machine/health_findings.h"
#include "support/text.h"

#define RELEASE_FORMAT "%u.%u"
#define RELEASE_PARTS(release) RELEASE_MAJOR(release), RELEASE_MINOR(release)

/* A machine with no sign of a GPU may be meant for building, and an image gets its driver when it
 * runs. */
static enum severity severity_without_driver(const struct machine *machine)
{
    if (machine->has_device_files || machine->module_version)
        return SEVERITY_ERROR;
    return *machine->root ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static struct gpu_access access_of(const struct machine *machine)
{
    return (struct gpu_access){machine->module_version, machine->has_device_files,
                               machine->is_container};
}

static void check_missing_driver(const struct machine *machine, GPtrArray *findings)
{
    struct library_context context = {machine->inventory.libraries, true, SEVERITY_ERROR, false, 0};
    g_autoptr(GPtrArray) problems = g_ptr_array_new();
    bool is_explained = machine->driver_path != NULL;
    FOR_EACH(struct field_list *, problem, machine->problems) {
        bool is_driver = g_str_equal(field_text(problem, FIELD_name, ""), "libcuda.so.1");
        if (is_driver && g_str_equal(field_text(problem, FIELD_kind, ""), "missing") &&
            !installed_copy(&context, problem, "libcuda.so.1"))
            continue;
        g_ptr_array_add(problems, problem);
        is_explained |= is_driver;
    }
    library_findings(&context, problems, findings);
    if (is_explained)
        return;
    struct finding *finding = no_driver_create(severity_without_driver(machine));
    if (*machine->root && !machine->module_version)
        finding_add_fix(finding, "a container image needs no fix: it is given the host's driver "
                                 "when it starts with a GPU");
    else
        no_driver_add_machine(finding, access_of(machine));
    g_ptr_array_add(findings, finding);
}

static struct finding *check_probe(const struct machine *machine)
{
    const struct driver_probe *probe = &machine->probe;
    struct finding *finding = NULL;
    if (probe->ending == PROBE_HUNG || probe->ending == PROBE_CRASHED) {
        finding = probe->ending == PROBE_HUNG
                      ? finding_create(&rule_driver_unresponsive, SEVERITY_ERROR,
                                       "the driver did not start within %u s", probe->seconds)
                      : finding_create(&rule_driver_unresponsive, SEVERITY_ERROR,
                                       "the driver crashed while starting");
        finding_add_fix(finding, "read the kernel log for NVRM or Xid lines, and reboot; with many "
                                 "GPUs and no persistence mode, try a longer --timeout");
    } else if (probe->ending == PROBE_NOT_LOADED) {
        finding = finding_create(&rule_failed_load, SEVERITY_ERROR,
                                 "the driver could not be loaded: %s", probe->load_error);
        finding_add_fix(finding, "reinstall the NVIDIA driver; cudatrace deps on libcuda.so.1 "
                                 "shows what that library needs");
    } else if (probe->init_result == STATUS_NO_DEVICE) {
        const char *visible = g_environ_getenv(machine->environment, "CUDA_VISIBLE_DEVICES");
        finding = no_device_create(SEVERITY_ERROR, visible, access_of(machine));
        no_device_add_fixes(finding, visible, access_of(machine));
    } else if (probe->init_result > 0) {
        finding =
            failed_call_create("cuInit", CUDA_LIBRARY_DRIVER, probe->init_result, SEVERITY_ERROR);
        finding_add_fix(finding, "%s",
                        status_find(CUDA_LIBRARY_DRIVER, probe->init_result)->fix
                            ?: "read the kernel log for NVRM lines");
    }
    if (finding)
        finding_add_evidence(finding, "driver", "%s", machine->driver_file);
    return finding;
}

static struct finding *check_driver(const struct machine *machine)
{
    struct driver_state driver = {
        machine->driver_path,        machine->driver_file, machine->module_version,
        machine->library_path,       machine->is_wsl,      machine->probe.init_result,
        machine->inventory.libraries};
    if (machine->probe.init_result == STATUS_STUB_LIBRARY || is_stub_file(machine->driver_file))
        return stub_driver_create(&driver, SEVERITY_ERROR);
    struct finding *finding = finding_for_driver(&driver, SEVERITY_ERROR);
    return finding ? finding : check_probe(machine);
}

static void check_toolkit_against_driver(const struct machine *machine, GPtrArray *findings)
{
    unsigned release = machine->toolchain.release;
    const char *version = machine->driver_file ? soname_version(machine->driver_file) : "";
    unsigned supported = machine->probe.version > 0 ? (unsigned)machine->probe.version / 1000
                                                    : release_major_of_driver(version);
    if (!supported || RELEASE_MAJOR(release) <= supported ||
        (machine->probe.version <= 0 && !release_find(release)))
        return;
    unsigned exact = RELEASE(supported, machine->probe.version % 1000 / 10);
    struct release_span whole_major = {RELEASE(supported, 0), RELEASE(supported, ANY_MINOR)};
    const struct driver_age age = {machine->probe.version > 0 ? (struct release_span){exact, exact}
                                                              : whole_major,
                                   RELEASE_MAJOR(release), "nvcc"};
    struct finding *finding = driver_too_old_create(&age, SEVERITY_WARNING);
    finding_add_evidence(finding, "nvcc", "%s, of CUDA " RELEASE_FORMAT, machine->toolchain.nvcc,
                         RELEASE_PARTS(release));
    g_ptr_array_add(findings, finding);
}

static void check_toolkit_against_gpus(const struct machine *machine, GPtrArray *findings)
{
    const struct release *release = release_find(machine->toolchain.release);
    for (int i = 0; release && i < machine->probe.gpu_count; i++) {
        const struct probed_gpu *gpu = &machine->probe.gpus[i];
        bool is_too_old = gpu->capability > 0 && (unsigned)gpu->capability < release->oldest_gpu;
        /* Machine code also runs on later GPUs of the same major version. */
        if (!is_too_old && (unsigned)gpu->capability / 10 <= release->newest_gpu / 10)
            continue;
        unsigned capability = (unsigned)gpu->capability;
        g_autofree char *target = g_strdup_printf("sm_%u", capability);
        const struct architecture_mismatch mismatch = {
            target, gpu->name, capability, release_span_of_architecture(capability, 0), is_too_old};
        struct finding *finding = gpu_unsupported_create(&mismatch, SEVERITY_WARNING);
        finding_add_evidence(finding, "nvcc",
                             "%s, of CUDA " RELEASE_FORMAT ", compiles for sm_%u to sm_%u",
                             machine->toolchain.nvcc, RELEASE_PARTS(machine->toolchain.release),
                             release->oldest_gpu, release->newest_gpu);
        g_ptr_array_add(findings, finding);
        return;
    }
}

static void check_toolchain(const struct toolchain *toolchain, GPtrArray *findings)
{
    unsigned gcc = toolchain->compiler_version
                       ? (unsigned)g_ascii_strtoull(toolchain->compiler_version, NULL, 10)
                       : 0;
    if (toolchain->newest_gcc && gcc > toolchain->newest_gcc) {
        const struct compiler_mismatch mismatch = {toolchain->release, "gcc", toolchain->newest_gcc,
                                                   toolchain->compiler_version};
        struct finding *finding = host_compiler_create(&mismatch, SEVERITY_WARNING);
        finding_add_evidence(finding, "tools", "%s with %s", toolchain->nvcc, toolchain->compiler);
        host_compiler_add_fixes(finding, "g++", toolchain->newest_gcc, NULL);
        g_ptr_array_add(findings, finding);
    }
    if (toolchain->release && toolchain->home_release &&
        toolchain->release != toolchain->home_release) {
        g_autofree char *how = g_strdup_printf(
            "nvcc is from CUDA " RELEASE_FORMAT ", but CUDA_HOME is CUDA " RELEASE_FORMAT,
            RELEASE_PARTS(toolchain->release), RELEASE_PARTS(toolchain->home_release));
        struct finding *finding =
            toolkit_mixed_create(how, toolchain->toolkit, toolchain->release, SEVERITY_WARNING);
        finding_add_evidence(finding, "chosen", "by %s", toolchain->nvcc_source);
        finding_add_evidence(finding, "home", "CUDA_HOME is %s", toolchain->home);
        finding_add_fix(finding,
                        "here: export PATH=\"$CUDA_HOME/bin:$PATH\", or set CUDA_HOME to %s",
                        toolchain->toolkit);
        g_ptr_array_add(findings, finding);
    }
}

static void check_include_paths(const struct machine *machine, GPtrArray *findings)
{
    for (const char *name = NULL; (name = environment_next(FINDS_HEADERS, name));) {
        g_auto(GStrv) folders =
            g_strsplit(g_environ_getenv(machine->environment, name) ?: "", ":", -1);
        g_autoptr(GString) programs = g_string_new(NULL);
        for (char **folder = folders; *folder; folder++) {
            if (is_program_folder(*folder))
                text_append_item(programs, ", ", "%s", *folder);
        }
        if (!programs->len)
            continue;
        struct finding *finding = finding_create(
            &rule_not_a_header, SEVERITY_WARNING,
            "%s has folders of programs, so #include <locale> can find a program", name);
        finding_add_include_fix(finding, name, programs->str);
        g_ptr_array_add(findings, finding);
    }
}

static void check_stubs_on_path(const struct machine *machine, GPtrArray *findings)
{
    g_auto(GStrv) entries = library_path_entries(machine->library_path);
    for (char **entry = entries; *entry; entry++) {
        if (!is_stub_folder(*entry))
            continue;
        struct finding *finding =
            finding_create(&rule_stub_driver, SEVERITY_WARNING,
                           "LD_LIBRARY_PATH has %s, whose libraries are only for linking", *entry);
        finding_add_evidence(finding, "risk",
                             "a program that asks for libcuda.so gets the stub, and then error 34");
        finding_add_fix(finding, "move %s from LD_LIBRARY_PATH to LIBRARY_PATH", *entry);
        g_ptr_array_add(findings, finding);
        return;
    }
}

GPtrArray *diagnose_machine(const struct machine *machine)
{
    GPtrArray *findings = LIST_OWNING(finding_destroy);
    struct library_context context = {machine->inventory.libraries, true, SEVERITY_WARNING, false,
                                      0};
    check_missing_driver(machine, findings);
    struct finding *driver = machine->driver_path ? check_driver(machine) : NULL;
    bool is_stub = driver && driver->rule == &rule_stub_driver;
    health_findings(machine, driver, findings);
    if (!is_stub)
        check_stubs_on_path(machine, findings);
    findings_for_dangling_links(&context, machine->dangling_links, findings);
    check_include_paths(machine, findings);
    check_toolkit_against_driver(machine, findings);
    check_toolkit_against_gpus(machine, findings);
    check_toolchain(&machine->toolchain, findings);
    findings_for_mixed(&context, machine->reachable_files, findings);
    findings_sort(findings);
    return findings;
}
