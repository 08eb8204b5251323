#include "rules/file_findings.h"

#include "rules/driver_mismatch.h"
#include "rules/library_findings.h"
#include "rules/startup.h"

/* A symbol that nothing explains may come from the program that opens a library, or never be
 * called. */
static bool is_unexplained(const struct field_list *problem)
{
    return g_str_equal(field_text(problem, "kind", ""), "symbols") &&
           !field_bytes(problem, "name") && !field_bytes(problem, "other_abi");
}

static bool is_absent_driver(const struct library_context *context,
                             const struct field_list *problem)
{
    return g_str_equal(field_text(problem, "kind", ""), "missing") &&
           g_str_equal(field_text(problem, "name", ""), "libcuda.so.1") &&
           !installed_copy(context, problem, "libcuda.so.1");
}

static void add_problems(const struct resolver *resolver, struct library_context context,
                         const GPtrArray *problems, GPtrArray *found)
{
    g_autoptr(GPtrArray) certain = g_ptr_array_new();
    g_autoptr(GPtrArray) doubtful = g_ptr_array_new();
    FOR_EACH(struct field_list *, problem, problems) {
        if (!is_absent_driver(&context, problem)) {
            g_ptr_array_add(is_unexplained(problem) ? doubtful : certain, problem);
            continue;
        }
        /* An image is given the host's driver when it starts. */
        struct finding *finding =
            no_driver_create(*resolver->root ? SEVERITY_NOTE : SEVERITY_ERROR);
        finding_add_evidence(finding, "needed", "by %s", field_text(problem, "needed_by", ""));
        finding_add_fix(finding, "install the NVIDIA driver, or start the container with a GPU; "
                                 "cudatrace doctor says more");
        g_ptr_array_add(found, finding);
    }
    library_findings(&context, certain, found);
    const struct dependency *first = resolver->dependencies->pdata[0];
    context.severity = first->file->is_program ? SEVERITY_ERROR : SEVERITY_NOTE;
    library_findings(&context, doubtful, found);
}

static gboolean has_title(const void *finding, const void *title)
{
    return g_str_equal(((const struct finding *)finding)->title, title);
}

void diagnose_file(const struct resolver *resolver, const GPtrArray *installed,
                   const GPtrArray *problems, GPtrArray *findings)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    add_problems(resolver, (struct library_context){installed, true, SEVERITY_ERROR}, problems,
                 found);
    FOR_EACH(const struct dependency *, dependency, resolver->dependencies) {
        if (dependency->file)
            g_ptr_array_add(files, dependency->file->real_path);
    }
    findings_for_mixed(&(struct library_context){installed, true, SEVERITY_WARNING}, files, found);

    const struct dependency *driver = resolver_find(resolver, "libcuda.so.1");
    if (driver && driver->parent && strstr(driver->file->real_path, "/stubs/")) {
        struct driver_state state = {.path = driver->path,
                                     .file = driver->file->real_path,
                                     .library_path = resolver->library_path,
                                     .installed = installed};
        g_ptr_array_add(found, stub_driver_create(&state, SEVERITY_ERROR));
    }
    FOR_EACH(struct finding *, finding, found) {
        if (g_ptr_array_find_with_equal_func(findings, finding->title, has_title, NULL))
            finding_destroy(finding);
        else
            g_ptr_array_add(findings, finding);
    }
}
