#include "rules/startup.h"

/* The entry of LD_LIBRARY_PATH that `path` was found in, or NULL. The caller frees it. */
static char *search_entry_of(const struct process *process, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *wanted = g_canonicalize_filename(folder, "/");
    g_auto(GStrv) entries =
        g_strsplit(field_text(process->environment, "LD_LIBRARY_PATH", ""), ":", -1);
    for (char **entry = entries; *entry; entry++) {
        g_autofree char *candidate = g_canonicalize_filename(*entry, "/");
        if (g_str_equal(candidate, wanted))
            return g_strdup(*entry);
    }
    return NULL;
}

/* Stubs before CUDA 11.1 have no code of their own, and the runtime takes them for an old driver.
 */
static int stub_code(const struct diagnosis *diagnosis, const struct object *driver)
{
    FOR_EACH(const struct site *, site, diagnosis->process->sites) {
        if (site_result(site) == STATUS_STUB_LIBRARY)
            return STATUS_STUB_LIBRARY;
    }
    bool is_in_stubs =
        driver && strstr(field_text(driver->fields, "file", driver->path), "/stubs/");
    return is_in_stubs && first_unexplained(diagnosis, STATUS_INSUFFICIENT_DRIVER)
               ? STATUS_INSUFFICIENT_DRIVER
               : 0;
}

void rule_stub_driver(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    const struct object *driver = process_library(process, CUDA_LIBRARY_DRIVER);
    int code = stub_code(diagnosis, driver);
    if (!code || process_used_gpu(process))
        return;

    const char *path = driver ? driver->path : "libcuda.so.1";
    const char *file = driver ? field_text(driver->fields, "file", path) : path;
    struct finding *finding =
        finding_create("stub-driver", startup_severity(diagnosis),
                       "%s is the toolkit's link-time stub, not the NVIDIA driver", path);
    finding_add_text(finding, "library", path);
    if (!g_str_equal(file, path))
        finding_add_evidence(finding, "file", "it resolves to %s", file);
    uint64_t ticks = startup_add_failures(diagnosis, finding, code, driver ? driver->loaded : 0);
    /* A static runtime goes on to give up on the stub as too old. */
    evidence_repeats(diagnosis, finding, NULL,
                     code == STATUS_STUB_LIBRARY ? STATUS_INSUFFICIENT_DRIVER
                                                 : STATUS_STUB_LIBRARY);

    g_autofree char *entry = search_entry_of(process, path);
    if (entry) {
        finding_add_evidence(finding, "chosen", "by the entry %s of LD_LIBRARY_PATH", entry);
        finding_add_fix(
            finding,
            "remove %s from LD_LIBRARY_PATH; the stub is for linking only (-L or LIBRARY_PATH)",
            entry);
    } else {
        finding_add_fix(
            finding,
            "keep the stub out of the program's RPATH and out of ld.so.conf, and remove any "
            "libcuda.so.1 that links to it; the stub is for linking only (-L or LIBRARY_PATH)");
    }
    startup_add_machine(diagnosis, finding);
    diagnosis_report(diagnosis, finding, ticks);
}
