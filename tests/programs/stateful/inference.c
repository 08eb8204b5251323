/* inference HEADER_VERSION STATUS [MESSAGE...]: uses TensorRT, which logs those errors. The word
 * "layer" runs one that is out of memory instead, and "work" one that is not. A negative status
 * is a signal. */
#include <nvtx3/nvToolsExt.h>
#include <signal.h>

#include "fakes/stateful/tensorrt.h"
#include "programs/stateful/program.h"

static struct listener own_logger;

static void print_message(struct listener *logger, int severity, const char *message)
{
    printf("%s logger, %d: %s\n", logger == &own_logger ? "own" : "other", severity, message);
}

static void (*const old_methods[])(struct listener *, int, const char *) = {print_message};
static void (*const new_methods[])(struct listener *, int, const char *) = {[4] = print_message};

int main(int count, char **arguments)
{
    int version = count > 2 ? (int)strtol(arguments[1], NULL, 10) : 0;
    own_logger.methods = version >= 110000 ? new_methods : old_methods;
    use_device(0);
    if (!createInferRuntime_INTERNAL(&own_logger, version))
        return 1;
    createInferRuntime_INTERNAL(&own_logger, version);
    stateful_log(2, "Cannot find plugin: only a warning");
    printf("depth: %d\n", nvtxRangePushA("frame 7"));
    nvtxRangePushW(L"over");
    nvtxRangePop();
    stateful_run_layer("conv1", 64);
    for (int i = 3; i < count; i++) {
        if (strcmp(arguments[i], "layer") == 0 || strcmp(arguments[i], "work") == 0)
            stateful_run_layer("conv2 + relu2", arguments[i][0] == 'l' ? 2 * DEVICE_BYTES : 64);
        else
            stateful_log(1, arguments[i]);
    }
    int status = (int)strtol(arguments[2], NULL, 10);
    return status < 0 ? raise(-status) : status;
}
