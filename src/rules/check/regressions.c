#include "rules/check/regressions.h"

#include "common/path.h"
#include "cuda/releases.h"
#include "finding/finding.h"
#include "model/libraries.h"
#include "model/scopes.h"
#include "support/lists.h"
#include "support/text.h"

#define ACCEPT "if the change is intended, run the check with --update"

static void add_choice(struct finding *finding, const struct used_library *library)
{
    const struct process *process = library->process;
    const char *path = library->object->path;
    g_auto(GStrv) folders =
        library_path_entries(field_text(process->identity, FIELD_library_path, NULL));
    g_autofree char *folder = g_path_get_dirname(path);
    if (strstr(field_variable_text(process->environment, "LD_PRELOAD", ""), path_file_name(path))) {
        finding_add_evidence(finding, "chosen", "by LD_PRELOAD");
        return;
    }
    for (char **entry = folders; *entry; entry++) {
        g_autofree char *absolute = g_canonicalize_filename(*entry, "/");
        if (**entry && (g_str_equal(*entry, folder) || g_str_equal(absolute, folder))) {
            finding_add_evidence(finding, "chosen", "from the entry %s of LD_LIBRARY_PATH", *entry);
            return;
        }
    }
}

static struct finding *library_changed(const struct used_library *library, const char *known)
{
    struct finding *finding =
        finding_create(&rule_library_changed, SEVERITY_ERROR, "%s is %s, and the baseline has %s",
                       library->product->name, library->version, known);
    finding_add_evidence(finding, "file", "%s", object_file(library->object));
    add_choice(finding, library);
    finding_add_text(finding, "product", library->product->key);
    finding_add_text(finding, "library", object_file(library->object));
    finding_add_text(finding, "version", library->version);
    finding_add_text(finding, "baseline", known);
    finding->scope = library->first_scope;
    g_ptr_array_add(finding->processes,
                    (void *)(finding->scope ? finding->scope->owner : library->process));
    finding_add_fix(finding, "go back to %s; " ACCEPT, known);
    return finding;
}

static bool is_about(const struct entry *entry, const struct used_library *library)
{
    return entry->kind == ENTRY_LIBRARY && g_str_equal(entry->subject, library->product->key);
}

bool library_has_changed(const struct used_library *library, const struct baseline *baseline)
{
    bool has_other = false;
    FOR_EACH(const struct entry *, entry, baseline->entries) {
        if (is_about(entry, library) && versions_agree(entry->version, library->version))
            return false;
        has_other |= is_about(entry, library);
    }
    return has_other;
}

static void check_library(const struct used_library *library, const struct baseline *baseline,
                          GPtrArray *findings)
{
    bool has_changed = library_has_changed(library, baseline);
    g_autoptr(GString) known = g_string_new(NULL);
    FOR_EACH(struct entry *, entry, baseline->entries) {
        if (!is_about(entry, library))
            continue;
        entry->was_used |= has_changed || versions_agree(entry->version, library->version);
        text_append_item(known, " and ", "%s", entry->version);
    }
    if (has_changed)
        g_ptr_array_add(findings, library_changed(library, known->str));
}

void check_regressions(const struct run *run, const GPtrArray *libraries,
                       const struct baseline *baseline, GPtrArray *findings)
{
    FOR_EACH(const struct used_library *, library, libraries)
        check_library(library, baseline, findings);

    const struct entry *gpu = baseline_find(baseline, ENTRY_GPU);
    if (!gpu ||
        (g_str_equal(gpu->subject, "kernels") ? run_ran_kernel(run) : run_call_count(run) > 0))
        return;
    struct finding *finding = finding_create(
        &rule_cuda_unused, SEVERITY_ERROR, "the GPU is no longer used: %s, unlike in the baseline",
        g_str_equal(gpu->subject, "kernels") ? "no kernel ran" : "no call reached CUDA");
    finding_add_fix(finding,
                    "see whether the tests were skipped, or fell back to the CPU; " ACCEPT);
    g_ptr_array_add(findings, finding);
}
