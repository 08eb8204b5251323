#include "rules/evidence/catching.h"

#include "cuda/frameworks.h"
#include "cuda/status.h"
#include "model/exceptions.h"
#include "model/python_stack.h"
#include "model/sites.h"

static bool passes_through(const GPtrArray *traceback, const struct frame *wanted)
{
    FOR_EACH(const struct frame *, frame, traceback) {
        if (python_frames_share_line(frame, wanted))
            return true;
    }
    return false;
}

/* Some frameworks take their own frames out of a traceback. */
static bool was_raised_at(const struct field_list *exception, const GPtrArray *traceback,
                          const GPtrArray *frames)
{
    g_autoptr(GPtrArray) own = python_own_frames(frames);
    return field_bytes(exception, FIELD_text) && (passes_through(traceback, frames->pdata[0]) ||
                                                  passes_through(traceback, own->pdata[0]));
}

/* A framework may word a library's failure without naming the GPU, and then no message is kept. */
static bool rewords_last_failure(const struct process *process, const struct site *site,
                                 const struct field_list *exception, const GPtrArray *traceback,
                                 const GPtrArray *frames)
{
    return site_result(site) == STATUS_OF_LIBRARY &&
           g_str_equal(field_text(exception, FIELD_type, ""), "RuntimeError") && traceback->len &&
           python_frames_share_line(traceback->pdata[0], frames->pdata[0]) &&
           process_activity(process, site_latest(site)->call.record.thread)->last_work < site->last;
}

const struct field_list *site_uncaught_exception(const struct process *process,
                                                 const struct site *site)
{
    if (!process->escaped->len)
        return NULL;
    g_autoptr(GPtrArray) frames = python_frames(process, site_latest(site)->details);
    FOR_EACH(const struct field_list *, exception, process->escaped) {
        g_autoptr(GPtrArray) traceback = python_frames(process, exception);
        if (frames->len && (was_raised_at(exception, traceback, frames) ||
                            rewords_last_failure(process, site, exception, traceback, frames)))
            return exception;
    }
    return NULL;
}

/* Of a program that chose a failing status itself, or crashed, the reason is not known. */
static bool is_ending_explained(const struct process *process)
{
    return process->exception || process->outcome != OUTCOME_FAILED;
}

bool site_was_caught(const struct process *process, const struct site *site)
{
    const struct object *caller = occurrence_caller(process, site_first(site));
    return process_shows_exceptions(process) && is_ending_explained(process) && !site->scope &&
           caller && framework_of(caller->path) &&
           field_bytes(site_first(site)->details, FIELD_python) &&
           !site_uncaught_exception(process, site);
}
