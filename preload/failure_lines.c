#include "failure_lines.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "notice.h"
#include "objects.h"
#include "origins.h"
#include "settings.h"

#define LINES_A_MINUTE 20

static bool is_power_of_ten(uint64_t count)
{
    while (count >= 10 && count % 10 == 0)
        count /= 10;
    return count == 1;
}

static bool take_turn(void)
{
    static time_t minute_began;
    static unsigned lines;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    if (!lines || now.tv_sec - minute_began >= 60) {
        minute_began = now.tv_sec;
        lines = 0;
    }
    if (lines == LINES_A_MINUTE)
        return false;
    lines++;
    return true;
}

void failure_lines_print(const struct call *call, const struct stack *stack, uint64_t count)
{
    if (!settings.prints_failures || (count && !is_power_of_ten(count)))
        return;
    LOCKED;
    const struct object *caller = object_of_caller(stack, true);
    if (take_turn())
        notice_even_if_quiet(
            "%s failed with %s:%d in process %d, called from %s (%" PRIu64 " so far)",
            call->function->name, cuda_library_label(call->function->library), call->result,
            getpid(), caller ? object_path(caller) : "?", count ? count : 1);
}
