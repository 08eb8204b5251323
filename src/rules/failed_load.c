/* A CUDA library that a process tried to load, did without, and then failed. */
#include "rules/evidence.h"

/* "libcudnn" for /usr/lib/libcudnn.so.9.19: programs try several names for one library. */
static char *stem_of(const char *path)
{
    const char *name = path_file_name(path);
    return g_strndup(name, strcspn(name, "."));
}

static bool was_made_good(const struct process *process, const char *stem)
{
    FOR_EACH(const struct object *, object, process->objects) {
        g_autofree char *loaded = stem_of(object->path);
        if (g_str_equal(loaded, stem))
            return true;
    }
    return false;
}

static uint64_t last_work(const struct process *process, const struct load *load)
{
    return process_activity(process, load->request->thread)->last_work;
}

void rule_failed_load(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    if (process->outcome != OUTCOME_FAILED || process_has_lost_records(process) ||
        findings_count(diagnosis->findings, SEVERITY_ERROR) > 0)
        return;
    const struct load *last = NULL;
    FOR_EACH(const struct load *, load, process->loads) {
        g_autofree char *stem = stem_of(field_text(load->request, "name", ""));
        if (load_has_outcome(load, "failed") && load_mentions_cuda(load) &&
            !was_made_good(process, stem) && !diagnosis_is_explained(diagnosis, load) &&
            last_work(process, load) < load->request->ticks)
            last = load;
    }
    if (!last)
        return;
    struct finding *finding =
        finding_create("failed-load", SEVERITY_ERROR, "%s could not be loaded",
                       field_text(last->request, "name", "a library"));
    finding->confidence = CONFIDENCE_LIKELY;
    finding_add_evidence(finding, "loader", "%s", field_text(last->result, "error", ""));
    evidence_stack(diagnosis, finding, last->result);
    g_autofree char *ending = process_describe_ending(process);
    finding_add_evidence(finding, "outcome", "no other copy was loaded, and the process %s",
                         ending);
    finding_add_fix(finding, "install the library that the loader names, in the version that it "
                             "names, or add its folder to LD_LIBRARY_PATH");
    diagnosis_report(diagnosis, finding, last->request->ticks);
}
