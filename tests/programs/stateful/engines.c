/* engines CASE [OPERAND]: uses the stand-in TensorRT's engine, rightly and wrongly. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "fakes/stateful/tensorrt.h"
#include "programs/stateful/program.h"

static void print_message(struct listener *listener, int severity, const char *message)
{
    printf("%s %d: %s\n", listener->methods[0] ? "logged" : "recorded", severity, message);
}

static void (*const logger_methods[])(struct listener *, int,
                                      const char *) = {print_message, [4] = print_message};
static void (*const recorder_methods[])(struct listener *, int,
                                        const char *) = {[7] = print_message, [9] = print_message};
static struct listener logger = {logger_methods};
static struct listener recorder = {recorder_methods};

static struct tensorrt_object *engine;
static struct tensorrt_object *public_context;
static void *context;

static bool load(const void *plan, size_t size)
{
    void *runtime = createInferRuntime_INTERNAL(&logger, getInferLibVersion())->implementation;
    if (getenv("RECORDER"))
        METHOD(runtime, RUNTIME_SET_RECORDER, void, void *)(runtime, &recorder);
    engine = METHOD(runtime, RUNTIME_LOAD, void *, const void *, size_t)(runtime, plan, size);
    return engine != NULL;
}

static void *new_context(void)
{
    void *self = engine->implementation;
    public_context = METHOD(self, ENGINE_CREATE_CONTEXT, void *)(self);
    return public_context->implementation;
}

static void start(void)
{
    load("good", 4);
    context = new_context();
}

static uint64_t allocate(size_t size)
{
    uint64_t address = 0;
    cuMemAlloc_v2(&address, size);
    return address;
}

static bool set_address(const char *name, uint64_t address)
{
    return METHOD(context, CONTEXT_SET_ADDRESS, bool, const char *, uint64_t)(context, name,
                                                                              address);
}

static bool set_shape(int rank, int batch, int channels)
{
    struct tensorrt_shape wide = {rank, {batch, channels, 64, channels == 3 ? 64 : 3}};
    struct tensorrt_narrow_shape narrow = {rank, {batch, channels, 64, channels == 3 ? 64 : 3}};
    bool is_old = getInferLibVersion() < TENSORRT_10;
    if (is_old && getenv("BY_INDEX"))
        return METHOD(context, CONTEXT_SET_BINDING_SHAPE, bool, int,
                      struct tensorrt_narrow_shape)(context, 0, narrow);
    return METHOD(context, CONTEXT_SET_SHAPE, bool, const char *,
                  const void *)(context, "image", is_old ? (void *)&narrow : (void *)&wide);
}

/* An address of 0 stands for a buffer that is just large enough. */
static void bind(uint64_t image, uint64_t scores)
{
    set_address("image", image ?: allocate(4 * IMAGE_BYTES));
    set_address("scores", scores ?: allocate(4 * SCORE_BYTES));
    set_shape(4, 4, 3);
}

static bool enqueue(void)
{
    return METHOD(context, CONTEXT_ENQUEUE_V3, bool, void *)(context, NULL);
}

/* The program's exit status. */
static int run(void)
{
    pass_time();
    return !enqueue() || cuCtxSynchronize() != 0;
}

static int run_with(uint64_t image, uint64_t scores)
{
    start();
    bind(image, scores);
    return run();
}

static int right(void)
{
    int status = run_with(0, 0);
    METHOD(public_context, PUBLIC_DELETE, void)(public_context);
    METHOD(engine, PUBLIC_DELETE, void)(engine);
    return status;
}

/* The operand is the file. With FALLBACK set, it goes on with another engine. */
static int load_file(void)
{
    static char plan[1 << 20];
    FILE *file = fopen(operand, "rb");
    size_t size = fread(plan, 1, sizeof plan, file);
    fclose(file);
    return !load(plan, size) && !(getenv("FALLBACK") && right() == 0);
}

/* The operand has the builder's messages, with bars between them. */
static int build(void)
{
    const char *messages[32] = {0};
    char *rest = (char *)operand;
    for (size_t i = 0; rest && i + 1 < LENGTH(messages); i++)
        messages[i] = strsep(&rest, "|");
    void *builder = createInferBuilder_INTERNAL(&logger, getInferLibVersion())->implementation;
    return !METHOD(builder, BUILDER_BUILD_PLAN, void *, const char **)(builder, messages);
}

static int unbound(void)
{
    start();
    set_address("image", allocate(4 * IMAGE_BYTES));
    if (operand)
        set_address(operand, allocate(4 * SCORE_BYTES));
    set_shape(4, 4, 3);
    return run();
}

static int no_shape(void)
{
    start();
    set_address("image", allocate(4 * IMAGE_BYTES));
    set_address("scores", allocate(4 * SCORE_BYTES));
    return run();
}

/* The operand is the rank, the batch and the channels. It looks at no result. */
static int bad_shape(void)
{
    char *rest = (char *)operand;
    int numbers[3];
    for (size_t i = 0; i < LENGTH(numbers); i++)
        numbers[i] = (int)strtol(rest, &rest, 10);
    start();
    set_address("image", allocate(4 * IMAGE_BYTES));
    set_address("scores", allocate(4 * SCORE_BYTES));
    set_shape(numbers[0], numbers[1], numbers[2]);
    run();
    return 0;
}

/* A server turns a request down. The operand says what it does next. */
static int rejects_request(void)
{
    run_with(0, 0);
    set_shape(4, 9, 3);
    if (is_given("serves"))
        return !set_shape(4, 2, 3) || run();
    if (is_given("runs"))
        return run();
    return is_given("stopped") ? raise(SIGTERM) : is_given("fails");
}

/* The operand is how many bytes the output lacks. */
static int small_output(void)
{
    return run_with(0, allocate(4 * SCORE_BYTES - strtoul(operand, NULL, 10)));
}

static int outgrows_buffer(void)
{
    start();
    uint64_t bindings[] = {allocate(2 * IMAGE_BYTES), allocate(4 * SCORE_BYTES)};
    for (int request = 0; request < 5000; request++) {
        set_shape(4, request == 4990 && operand ? 3 : 1 + request % 2, 3);
        METHOD(context, CONTEXT_EXECUTE_V2, bool, uint64_t *)(context, bindings);
    }
    return 0;
}

/* The operand is the offset into a buffer with 512 bytes to spare. */
static int inside_buffer(void)
{
    return run_with(allocate(4 * IMAGE_BYTES + 512) + strtoul(operand, NULL, 10), 0);
}

static int host_pointer(void)
{
    static _Alignas(TENSORRT_ALIGNMENT) char pixels[4 * IMAGE_BYTES];
    return run_with((uintptr_t)pixels, 0);
}

/* With an operand, it is freed only after the last run. */
static int freed(void)
{
    uint64_t image = allocate(4 * IMAGE_BYTES);
    run_with(image, 0);
    cuMemFree_v2(image);
    return operand ? 0 : run();
}

/* The operand is the device of the other context. */
static int other_context(void)
{
    struct context *other = NULL;
    cuCtxCreate_v2(&other, 0, (int)strtol(operand, NULL, 10));
    uint64_t image = allocate(4 * IMAGE_BYTES);
    use_device(0);
    return run_with(image, 0);
}

static int fault_after_run(void)
{
    int status = inside_buffer();
    LAUNCH("fault", 1, NULL);
    return status || cuCtxSynchronize() != 0;
}

static void *serve(void *unused)
{
    stateful_set_plugin(NULL);
    use_device(0);
    if (is_given("apart")) {
        context = new_context();
        bind(0, 0);
    }
    enqueue();
    return unused;
}

static void on_other_thread(void *(*function)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, function, NULL);
    pthread_join(thread, NULL);
}

static void serve_on_other_thread(void)
{
    on_other_thread(serve);
}

/* The other thread runs during this one's run; or "in_turn" after it; or "apart" on its own
 * context. */
static int two_threads(void)
{
    stateful_set_plugin(is_given("in_turn") ? NULL : serve_on_other_thread);
    int status = run_with(0, 0);
    if (is_given("in_turn"))
        serve_on_other_thread();
    return status;
}

static void launch_own_kernel(void)
{
    LAUNCH("fault", 1, NULL);
}

static int plugin_faults(void)
{
    stateful_set_plugin(launch_own_kernel);
    return run_with(0, 0);
}

static void launch_innocent_kernel(void)
{
    LAUNCH("brighten", 4, NULL);
}

/* It runs three times. The operand is a NAME=VALUE that the stand-ins get for the last run. */
static int serves(void)
{
    stateful_set_plugin(getenv("PLUGIN") ? launch_innocent_kernel : NULL);
    run_with(0, 0);
    run();
    if (operand)
        putenv((char *)operand);
    return run();
}

static void exit_at_once(void)
{
    _exit(0);
}

/* A child returns from the launch first. */
static void fork_and_die(void)
{
    if (fork() == 0) {
        stateful_call_after_layers(exit_at_once);
        return;
    }
    wait(NULL);
    raise(SIGKILL);
}

static void *watch(void *unused)
{
    use_device(0);
    if (cuCtxSynchronize() != 0 && (is_given("exits") || is_given("overtakes")))
        _exit(1);
    return unused;
}

static void watch_on_other_thread(void)
{
    on_other_thread(watch);
}

/* In its second run the last layer faults, and another thread waits after each layer. That thread
 * "exits" at the fault, or "overtakes" the launch and exits; or the process is "killed" inside the
 * launch. */
static int is_watched(void)
{
    run_with(0, 0);
    setenv("FAULTING", "softmax", true);
    stateful_call_after_layers(watch_on_other_thread);
    if (is_given("killed") || is_given("overtakes"))
        stateful_call_before_return(is_given("killed") ? fork_and_die : watch_on_other_thread);
    return run();
}

static void *fail_harmlessly(void *unused)
{
    cuInit(1);
    return unused;
}

/* On a file server, a new failure has the trace written out. */
static void fail_after_second_layer(void)
{
    static int layers;
    if (++layers == 2)
        on_other_thread(fail_harmlessly);
}

static void *fault_after_wait(void *unused)
{
    watch(NULL);
    launch_own_kernel();
    return watch(unused);
}

static void fault_on_other_thread(void)
{
    on_other_thread(fault_after_wait);
}

/* During the second run, another thread waits and then launches a kernel that faults. */
static int is_overtaken_by_fault(void)
{
    run_with(0, 0);
    stateful_call_after_layers(fault_on_other_thread);
    return run();
}

static void allocate_a_little(void)
{
    allocate(1);
}

/* In the second run, a call is recorded inside the last layer's launch, which faults. */
static int has_call_in_launch(void)
{
    run_with(0, 0);
    setenv("FAULTING", "softmax", true);
    stateful_call_before_return(allocate_a_little);
    return run();
}

/* The thread that ran the engine makes no call afterwards. */
static int idles_after_series(void)
{
    run_with(0, 0);
    stateful_call_after_layers(fail_after_second_layer);
    enqueue();
    fault_on_other_thread();
    return 1;
}

/* With an operand, the context is only deleted too late. */
static int engine_destroyed(void)
{
    run_with(0, 0);
    METHOD(engine, PUBLIC_DELETE, void)(engine);
    if (!operand)
        return run();
    METHOD(public_context, PUBLIC_DELETE, void)(public_context);
    return is_given("goes_on") && run_with(0, 0) == 0 ? raise(SIGABRT) : 0;
}

/* It tries two names for its output. With an operand, it later takes the buffer away. */
static int tries_names(void)
{
    start();
    set_address("logits", allocate(4 * SCORE_BYTES));
    bind(0, 0);
    int status = run();
    return operand ? !set_address("scores", 0) || run() : status;
}

/* One context's run fails, and another's then succeeds. The operand is the exit status. */
static int one_of_two_fails(void)
{
    run_with(0, 0);
    void *working = context;
    context = new_context();
    enqueue();
    context = working;
    return run() || is_given("1");
}

static void complain(void)
{
    stateful_log(TENSORRT_SEVERITY_ERROR, "1: Cuda Runtime (driver shutting down)");
}

/* It fails, after TensorRT has complained or, with an operand, before. */
static int complains(void)
{
    run_with(0, 0);
    if (operand)
        atexit(complain);
    else
        complain();
    return 1;
}

/* With an operand, TensorRT has complained before. */
static int sets_wrong_name(void)
{
    start();
    if (operand)
        complain();
    return !set_address("logits", allocate(4 * SCORE_BYTES));
}

/* The parser asks for it; or with an operand, the program does. */
static int lacks_plugin(void)
{
    static const char complaint[] = "3: getPluginCreator could not find plugin: Mish version: 1";
    start();
    if (operand) {
        stateful_log(TENSORRT_SEVERITY_ERROR, complaint);
    } else {
        stateful_parse(complaint);
        stateful_parse("ModelImporter.cpp:726: While parsing node number 7 [Mish -> \"gate\"]:");
    }
    return 1;
}

static int logs_own_message(void)
{
    run_with(0, 0);
    struct listener *volatile own = &logger;
    own->methods[getInferLibVersion() >= TENSORRT_11 ? 4 : 0](own, TENSORRT_SEVERITY_ERROR,
                                                              "hunter2");
    return 1;
}

static bool (*enqueue_before_hook)(void *, void *);

static bool other_tools_hook(void *self, void *stream)
{
    puts("hooked");
    return enqueue_before_hook(self, stream);
}

static int hooked_by_another_tool(void)
{
    start();
    void **slot = *(void ***)context + tensorrt_slot(CONTEXT_ENQUEUE_V3, getInferLibVersion());
    enqueue_before_hook = *slot;
    *slot = other_tools_hook;
    return run_with(0, allocate(1));
}

/* Buffers that no allocation holds use up the searches for a while. */
static int freed_after_many_searches(void)
{
    static _Alignas(TENSORRT_ALIGNMENT) char pixels[5 * IMAGE_BYTES];
    uint64_t scores = allocate(4 * SCORE_BYTES);
    run_with(0, 0);
    for (uintptr_t i = 0; i < 3000; i++) {
        set_address("image", (uintptr_t)pixels + i % 2 * TENSORRT_ALIGNMENT);
        enqueue();
    }
    bind(0, scores);
    cuMemFree_v2(scores);
    return run();
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(right),
        SCENARIO(load_file),
        SCENARIO(build),
        SCENARIO(unbound),
        SCENARIO(no_shape),
        SCENARIO(bad_shape),
        SCENARIO(rejects_request),
        SCENARIO(small_output),
        SCENARIO(outgrows_buffer),
        SCENARIO(inside_buffer),
        SCENARIO(host_pointer),
        SCENARIO(freed),
        SCENARIO(other_context),
        SCENARIO(fault_after_run),
        SCENARIO(two_threads),
        SCENARIO(plugin_faults),
        SCENARIO(serves),
        SCENARIO(is_watched),
        SCENARIO(is_overtaken_by_fault),
        SCENARIO(has_call_in_launch),
        SCENARIO(idles_after_series),
        SCENARIO(engine_destroyed),
        SCENARIO(tries_names),
        SCENARIO(one_of_two_fails),
        SCENARIO(complains),
        SCENARIO(sets_wrong_name),
        SCENARIO(lacks_plugin),
        SCENARIO(logs_own_message),
        SCENARIO(hooked_by_another_tool),
        SCENARIO(freed_after_many_searches),
    };
    use_device(0);
    return count > 1 ? run_scenario(scenarios, LENGTH(scenarios), arguments) : 99;
}
