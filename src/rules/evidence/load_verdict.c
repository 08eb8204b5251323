#include "rules/evidence/load_verdict.h"

#include "common/path.h"
#include "cuda/products.h"
#include "model/scopes.h"
#include "rules/evidence/startup.h"
#include "rules/evidence/verdict.h"
#include "system/loader_message.h"

#define MAX_LOADS_WHILE_FAILING 3

/* Programs try several names for one library. A copy that was there before the request counts only
 * if `has_got_by`: one part of a program may need another major version than the rest. */
static bool was_made_good(const struct process *process, const struct load *load, bool has_got_by)
{
    const char *name = field_text(load->request, FIELD_name, "");
    unsigned major = cuda_library_identify(name).major;
    FOR_EACH(const struct object *, object, process->objects) {
        bool is_same_version = object->name.major == major && process->outcome == OUTCOME_SUCCEEDED;
        if ((has_got_by || is_same_version || object->loaded > load->request->ticks) &&
            sonames_share_stem(object->path, name))
            return true;
    }
    FOR_EACH(const struct load *, other, process->loads) {
        if (other->request->ticks > load->request->ticks && !load_has_outcome(other, "failed") &&
            !load_has_outcome(other, "absent") &&
            sonames_share_stem(field_text(other->request, FIELD_name, ""), name))
            return true;
    }
    return false;
}

/* Whether the process failed, having given the GPU no work since the request. */
static bool stopped_after(const struct process *process, const struct load *load)
{
    return outcome_may_be_failure(process_outcome_after(process, load->request->ticks)) &&
           !process_worked_after(process, load->request->ticks);
}

/* A program that goes on loading has got over it. Printing a traceback can take a module or two. */
static bool is_last_load(const struct process *process, const struct load *load)
{
    unsigned later = 0;
    FOR_EACH(const struct load *, other, process->loads) {
        if (other->request->ticks > load->result->ticks &&
            (load_has_outcome(other, "failed") || ++later > MAX_LOADS_WHILE_FAILING))
            return false;
    }
    return true;
}

/* A framework that finds no GPU has tried its libraries as well. */
static bool only_probes_for_gpu(const struct process *process)
{
    bool has_found_none = false;
    FOR_EACH(const struct load *, load, process->loads)
        has_found_none |= loader_message_names_driver(field_text(load->result, FIELD_error, ""));
    FOR_EACH(const struct site *, site, process->sites)
        has_found_none |= site_result(site) == STATUS_NO_DEVICE;
    return has_found_none && startup_does_without_gpu(process);
}

static enum verdict judge(const struct run *run, const struct process *process,
                          const struct load *load)
{
    if (!load->result && field_number(load->request, FIELD_watched, 0) &&
        !process_has_lost_records(process))
        return process->header.ending != CUDATRACE_ENDING_EXIT && stopped_after(process, load)
                   ? VERDICT_ERROR
                   : VERDICT_SILENT;
    /* The load that made it good may be among the lost records. */
    if (!load_has_outcome(load, "failed") || process_has_lost_records(process))
        return VERDICT_SILENT;
    bool has_stopped = stopped_after(process, load);
    if (was_made_good(process, load, !has_stopped && run_used_gpu(run)))
        return VERDICT_SILENT;

    const char *name = field_text(load->request, FIELD_name, "");
    const char *error = field_text(load->result, FIELD_error, "");
    g_autofree char *subject = loader_message_subject(error);
    const struct product *product = product_of(name);
    bool is_optional = product && product->is_optional;
    if (!product && subject) {
        /* A library that another is linked with is needed. But CuPy reaches cuTENSOR that way too,
         * through a module that it imports in case it works. */
        product = product_of(subject);
        is_optional = product && g_str_equal(product->key, "cutensor");
    }
    /* What is not CUDA's own, or is optional, matters only as the last thing before a failure. Even
     * then, a plain "not there" is how a program asks whether a plugin is installed. */
    if (!product || is_optional) {
        bool is_plainly_absent =
            (is_optional || g_strcmp0(subject, name) == 0) && loader_message_says_absent(error);
        if (!has_stopped || process->outcome != OUTCOME_FAILED || !is_last_load(process, load))
            return VERDICT_SILENT;
        if (!is_plainly_absent)
            return VERDICT_ERROR;
        return product ? VERDICT_NOTE : VERDICT_SILENT;
    }
    if (only_probes_for_gpu(process))
        return VERDICT_NOTE;
    if (has_stopped || (!run_used_gpu(run) && process->outcome != OUTCOME_RUNNING))
        return VERDICT_ERROR;
    return g_str_equal(product->key, "tensorrt") || strstr(path_file_name(name), "tensorrt")
               ? VERDICT_WARNING
               : VERDICT_NOTE;
}

bool load_matters(const struct run *run, const struct process *process, const struct load *load)
{
    return judge(run, process, load) != VERDICT_SILENT;
}

enum severity load_severity(const struct run *run, const struct process *process,
                            const struct load *load)
{
    return verdict_severity(judge(run, process, load));
}
