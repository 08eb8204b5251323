/* The engine reports an error that it did not cause. Run this under cudatrace to see who did. */
#include <stdio.h>

#include "story.h"

int main(void)
{
    float *frame = frame_create();
    if (!frame) {
        fputs("app: cannot allocate a frame on the GPU\n", stderr);
        return 1;
    }
    filter_frame(frame);
    if (engine_execute(frame) != 0)
        return 1;
    puts("app: done");
    return 0;
}
