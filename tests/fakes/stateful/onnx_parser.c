#include "fakes/stateful/tensorrt.h"

void stateful_parse(const char *complaint)
{
    stateful_log(TENSORRT_SEVERITY_ERROR, complaint);
}
