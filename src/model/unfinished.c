#include "model/unfinished.h"

double unfinished_seconds(const struct process *process, const struct unfinished_call *call)
{
    return call->start ? MAX(process_seconds(process, call->start, process->last_seen), 0) : 0;
}

const struct unfinished_call *unfinished_innermost(const struct process *process,
                                                   const struct unfinished_call *call)
{
    FOR_EACH(const struct unfinished_call *, other, process->unfinished) {
        if (other->thread == call->thread && other->depth > call->depth)
            call = other;
    }
    return call;
}
