/* How much a failure matters: the list under failed-call in docs/rules.md, item by item. */
#include "harness/harness.h"

#include "common/abi.h"
#include "model/process_load.h"
#include "model/run.h"
#include "model/sites.h"
#include "rules/evidence/verdict.h"

#define THREAD 7
#define OWN_CODE 0x1000
#define OTHER_CODE 0x2000
#define CUDNN_CODE 0x3000
#define CUDNN_NOT_SUPPORTED 3000

static struct process *process;
static struct thread_activity *activity;
static uint64_t now;

static void add_object(const char *path, uint64_t start)
{
    struct object object = {.id = process->objects->len + 1,
                            .start = start,
                            .end = start + 0x100,
                            .path = path,
                            .name = cuda_library_identify(path)};
    g_ptr_array_add(process->objects, g_memdup2(&object, sizeof object));
}

static void begin(void)
{
    process = process_create("");
    process->outcome = OUTCOME_SUCCEEDED;
    process->header.ending = CUDATRACE_ENDING_EXIT;
    activity = g_new0(struct thread_activity, 1);
    g_hash_table_insert(process->activities, GUINT_TO_POINTER(THREAD), activity);
    add_object("/app", OWN_CODE);
    add_object("/libother.so", OTHER_CODE);
    add_object("/libcudnn.so.9", CUDNN_CODE);
}

static void end(void)
{
    process_destroy(process);
}

#define SUITE_OF_FAILURES(name) TestSuite(name, .init = begin, .fini = end)
SUITE_OF_FAILURES(verdict);

static struct function *add_function(const char *name, enum cuda_library library,
                                     enum function_class class)
{
    struct function *function = function_create(NULL);
    g_free(function->name);
    function->name = g_strdup(name);
    function->library = library;
    function->class = class;
    g_ptr_array_add(process->functions, function);
    return function;
}

static struct occurrence *occur(struct site *site, const struct function *function, int result,
                                uint64_t caller)
{
    now += 10;
    struct occurrence occurrence = {
        .call = {.record = {.thread = THREAD,
                            .start = now - 1,
                            .end = now,
                            .caller = caller,
                            .result = result},
                 .function = function},
        .details = field_list_new(CUDATRACE_RECORD_DETAILS),
        .attachments = g_ptr_array_new(),
        .site = site,
    };
    return g_memdup2(&occurrence, sizeof occurrence);
}

static struct site *fail_from(uint64_t caller, const char *name, enum function_class class,
                              int result)
{
    enum cuda_library library =
        g_str_has_prefix(name, "cuda") ? CUDA_LIBRARY_RUNTIME : CUDA_LIBRARY_DRIVER;
    struct site *site = site_create(process->sites->len + 1);
    g_ptr_array_add(
        site->failures,
        occur(site,
              add_function(name, g_str_has_prefix(name, "cudnn") ? CUDA_LIBRARY_CUDNN : library,
                           class),
              result, caller));
    site->count = 1;
    site->last = now;
    g_ptr_array_add(process->sites, site);
    return site;
}

static struct site *fail(const char *name, enum function_class class, int result)
{
    return fail_from(OWN_CODE, name, class, result);
}

static void work(void)
{
    add_function("cuLaunchKernel", CUDA_LIBRARY_DRIVER, CLASS_LAUNCH)->total.calls = 1;
    now += 10;
    activity->last_call = activity->last_work = now;
}

static void retry_from(uint64_t caller, struct site *site)
{
    site->next_success = occur(site, site_function(site), 0, caller);
    activity->last_call = now;
}

static struct field_list *read_error_from(uint64_t caller, const struct site *site)
{
    struct site *read = fail_from(caller, "cudaGetLastError", CLASS_TAKE_ERROR, site_result(site));
    field_list_add(site_first(read)->details, FIELD_origin_site, "%u", site->id);
    return site_first(read)->details;
}

static void end_with(enum outcome outcome)
{
    process->outcome = outcome;
    process->header.ending =
        outcome == OUTCOME_VANISHED ? CUDATRACE_ENDING_UNKNOWN : CUDATRACE_ENDING_EXIT;
}

static const char *verdict_on(const struct site *site)
{
    g_autoptr(GPtrArray) processes = g_ptr_array_new();
    g_ptr_array_add(processes, process);
    enum severity severity = SEVERITY_NOTE;
    bool matters = site_matters(&(struct run){.processes = processes}, process, site, &severity);
    return matters ? severity_name(severity) : "silent";
}

Test(verdict, a_cuda_that_never_started_is_an_error_even_at_exit_0)
{
    fail("cuInit", CLASS_CALL, STATUS_NO_DEVICE);
    struct site *site = fail("cudaGetDeviceCount", CLASS_QUIET, STATUS_NO_DEVICE);
    EXPECT_EQUAL(verdict_on(site), "error");
    work();
    EXPECT_EQUAL(verdict_on(site), "silent");
}

Test(verdict, late_cleanup_is_silent_unless_the_process_dies_at_a_context_that_is_gone)
{
    struct site *unloading = fail("cudaFree", CLASS_FREE, STATUS_UNLOADING);
    struct site *gone = fail("cuStreamDestroy_v2", CLASS_CALL, STATUS_CONTEXT_DESTROYED);
    end_with(OUTCOME_FAILED);
    EXPECT_EQUAL(verdict_on(gone), "silent");
    end_with(OUTCOME_VANISHED);
    EXPECT_EQUAL(verdict_on(gone), "warning");
    EXPECT_EQUAL(verdict_on(unloading), "silent");
}

Test(verdict, a_routine_question_is_a_note_only_as_the_last_call_of_a_failed_process)
{
    struct site *site = fail("cuCtxGetDevice", CLASS_QUIET, STATUS_INVALID_CONTEXT);
    EXPECT_EQUAL(verdict_on(site), "silent");
    end_with(OUTCOME_FAILED);
    EXPECT_EQUAL(verdict_on(site), "note");
    activity->last_call = now + 1;
    EXPECT_EQUAL(verdict_on(site), "silent");
}

Test(verdict, a_probe_that_a_worse_failure_follows_is_silent)
{
    struct site *probe = fail("cudaDeviceEnablePeerAccess", CLASS_CALL, STATUS_INVALID_DEVICE);
    end_with(OUTCOME_FAILED);
    EXPECT_EQUAL(verdict_on(probe), "error");
    struct site *worse = fail("cudaMemcpy", CLASS_COPY, STATUS_INVALID_VALUE);
    EXPECT_EQUAL(verdict_on(probe), "silent");
    EXPECT_EQUAL(verdict_on(worse), "error");
}

Test(verdict, of_a_librarys_unsupported_tactics_only_the_last_can_matter)
{
    struct site *first = fail("cudnnBackendExecute", CLASS_CALL, CUDNN_NOT_SUPPORTED);
    struct site *last = fail("cudnnBackendExecute", CLASS_CALL, CUDNN_NOT_SUPPORTED);
    EXPECT_EQUAL(verdict_on(last), "silent");
    end_with(OUTCOME_FAILED);
    EXPECT_EQUAL(verdict_on(first), "silent");
    EXPECT_EQUAL(verdict_on(last), "error");
}

Test(verdict, a_retry_counts_only_from_the_same_place_and_never_for_lost_work)
{
    struct site *retried = fail("cudaMalloc", CLASS_ALLOCATION, STATUS_OUT_OF_MEMORY);
    retry_from(OWN_CODE, retried);
    struct site *elsewhere = fail("cudaMalloc", CLASS_ALLOCATION, STATUS_OUT_OF_MEMORY);
    retry_from(OWN_CODE + 1, elsewhere);
    struct site *copy = fail("cudaMemcpy", CLASS_COPY, STATUS_INVALID_VALUE);
    retry_from(OWN_CODE, copy);
    EXPECT_EQUAL(verdict_on(retried), "silent");
    EXPECT_EQUAL(verdict_on(elsewhere), "note");
    EXPECT_EQUAL(verdict_on(copy), "error");
}

Test(verdict, in_a_failed_process_another_allocation_is_a_retry_only_if_work_follows)
{
    struct site *site = fail("cudaMalloc", CLASS_ALLOCATION, STATUS_OUT_OF_MEMORY);
    retry_from(OWN_CODE, site);
    end_with(OUTCOME_FAILED);
    EXPECT_EQUAL(verdict_on(site), "error");
    work();
    EXPECT_EQUAL(verdict_on(site), "silent");
}

Test(verdict, a_probe_in_a_process_that_vanished_is_at_most_a_note)
{
    struct site *site = fail("cudaGetSymbolAddress", CLASS_CALL, STATUS_INVALID_VALUE);
    end_with(OUTCOME_VANISHED);
    EXPECT_EQUAL(verdict_on(site), "note");
    work();
    EXPECT_EQUAL(verdict_on(site), "silent");
}

Test(verdict, a_failure_ends_a_process_only_if_no_work_follows_and_no_record_is_lost)
{
    struct site *site = fail("cudaStreamCreate", CLASS_CALL, STATUS_INVALID_VALUE);
    end_with(OUTCOME_FAILED);
    EXPECT_EQUAL(verdict_on(site), "error");
    process->header.dropped_records = 1;
    EXPECT_EQUAL(verdict_on(site), "warning");
    process->header.dropped_records = 0;
    work();
    EXPECT_EQUAL(verdict_on(site), "warning");
}

Test(verdict, nvidias_libraries_answer_for_their_own_calls_unless_the_process_ends_there)
{
    struct site *site = fail_from(CUDNN_CODE, "cudaMemcpy", CLASS_COPY, STATUS_INVALID_VALUE);
    EXPECT_EQUAL(verdict_on(site), "silent");
    end_with(OUTCOME_FAILED);
    EXPECT_EQUAL(verdict_on(site), "error");
}

Test(verdict, a_caller_that_clears_its_error_lowers_it_by_one_step)
{
    struct site *copy = fail("cudaMemcpy", CLASS_COPY, STATUS_INVALID_VALUE);
    struct site *other = fail("cudaStreamCreate", CLASS_CALL, STATUS_INVALID_VALUE);
    EXPECT_EQUAL(verdict_on(copy), "error");
    EXPECT_EQUAL(verdict_on(other), "warning");
    read_error_from(OWN_CODE, copy);
    read_error_from(OWN_CODE, other);
    EXPECT_EQUAL(verdict_on(copy), "warning");
    EXPECT_EQUAL(verdict_on(other), "note");
    work();
    end_with(OUTCOME_FAILED);
    EXPECT_EQUAL(verdict_on(copy), "error");
    EXPECT_EQUAL(verdict_on(other), "warning");
}

Test(verdict, an_error_that_another_takes_for_its_launchs_is_an_error)
{
    struct site *site = fail("cudaStreamCreate", CLASS_CALL, STATUS_INVALID_VALUE);
    struct field_list *read = read_error_from(OTHER_CODE, site);
    EXPECT_EQUAL(verdict_on(site), "note");
    field_list_add(read, FIELD_launch_kernel, "1");
    EXPECT_EQUAL(verdict_on(site), "error");
}
