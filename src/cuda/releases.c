#include "cuda/releases.h"

#include <stddef.h>

const char *release_oldest_driver(unsigned major)
{
    switch (major) {
    case 11:
        return "450.80.02";
    case 12:
        return "525.60.13";
    case 13:
        return "580.65.06";
    default:
        return NULL;
    }
}
