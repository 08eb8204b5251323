#include "process/triage.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/array.h"
#include "process/identity.h"
#include "process/origins.h"

/* glibc's exit is a few instructions around one call. */
#define EXIT_FUNCTION_BYTES 32

static struct evidence {
    bool has_failed_cuda_load;
    bool has_run_kernel;
    uint64_t troubles;
} evidence;

static __thread bool has_found_cuda_gone;

bool triage_stops_cuda(const struct call *call)
{
    return !cuda_library_is_high_level(call->function->library) &&
           (status_stops_cuda(call->result) || strcmp(call->function->name, "cuInit") == 0);
}

/* The others are how the libraries ask questions, and a healthy run has dozens. */
bool triage_is_programs_own(const struct call *call, const struct stack *stack)
{
    enum function_class class = call->function->class;
    return call->depth == 0 && class >= CLASS_POLL && class != CLASS_LOOKUP &&
           !is_made_by_nvidia_library(stack);
}

bool triage_found_cuda_gone(const struct call *call)
{
    return call->result == STATUS_UNLOADING && !cuda_library_is_high_level(call->function->library);
}

/* A healthy run has dozens. */
static bool is_routine(const struct call *call, const struct stack *stack)
{
    const struct function *function = call->function;
    if (cuda_library_is_high_level(function->library))
        return function->class <= CLASS_QUIET || call->depth > 0;
    if (call->result == STATUS_UNLOADING)
        return true;
    if (triage_stops_cuda(call) || function->class >= CLASS_COPY ||
        call->result == STATUS_OUT_OF_MEMORY || status_is_about_capture(call->result) ||
        (call->result == STATUS_NOT_INITIALIZED && identity_was_initialised_by_parent()))
        return false;
    /* A getter's repeats have no stack, and were judged the first time. */
    return call->depth > 0 || (function->class <= CLASS_QUIET && stack->count == 0) ||
           function_is_routine_question(function->name, function->class) ||
           is_made_by_nvidia_library(stack);
}

void triage_note_failure(void)
{
    writer_set_flag(CUDATRACE_HAS_TROUBLE | CUDATRACE_HAS_FAILURE);
}

void triage_judge_failure(const struct call *call, const struct stack *stack, bool is_injected)
{
    if (!is_injected && triage_found_cuda_gone(call))
        has_found_cuda_gone = true;
    if (is_routine(call, stack))
        return;
    if (call->function->class <= CLASS_QUIET && !triage_stops_cuda(call))
        writer_set_flag(CUDATRACE_HAS_TROUBLE);
    else
        triage_note_failure();
}

void triage_judge_log(const struct stack *stack)
{
    if (!is_made_by_nvidia_library(stack))
        writer_set_flag(CUDATRACE_HAS_TROUBLE);
}

void triage_note_failed_cuda_load(void)
{
    __atomic_store_n(&evidence.has_failed_cuda_load, true, __ATOMIC_RELAXED);
}

void triage_note_kernel(void)
{
    __atomic_store_n(&evidence.has_run_kernel, true, __ATOMIC_RELAXED);
}

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '-' ||
           character == '/';
}

static bool has_words(const char *text, size_t length, const char *words, bool must_stand_alone)
{
    size_t size = strlen(words);
    for (size_t at = 0; at + size <= length; at++) {
        if (strncasecmp(text + at, words, size) != 0)
            continue;
        bool is_joined = (at > 0 && is_in_name(text[at - 1])) ||
                         (at + size < length && is_in_name(text[at + size]));
        if (!must_stand_alone || !is_joined)
            return true;
    }
    return false;
}

bool triage_is_about_gpu(const char *text, size_t length)
{
    /* These are also in the names of people's own files and keys. */
    static const char words[][12] = {"cuda",   "gpu",      "gpus", "nvidia",
                                     "triton", "tensorrt", "nccl", "cupy"};
    static const char parts[][28] = {"cuda_error",
                                     "cudaerror",
                                     "libcuda",
                                     "cublas",
                                     "cudnn",
                                     "cufft",
                                     "curand",
                                     "cusolver",
                                     "cusparse",
                                     "nvrtc",
                                     "nvjitlink",
                                     "nvinfer",
                                     "nvml",
                                     "libnccl",
                                     "pycuda",
                                     "cuda-capable",
                                     "cuda-enabled",
                                     "nvidia-smi",
                                     "cumem",
                                     "culaunch",
                                     "cuctx",
                                     "cuinit",
                                     "out of memory",
                                     "outofmemory",
                                     "resource_exhausted",
                                     "resourceexhausted",
                                     "linalg.eig",
                                     "linalg.svd",
                                     "linalg.cholesky",
                                     "linalg.inv",
                                     "linalg.solve",
                                     "linalg.lu",
                                     "linalg.lstsq",
                                     "executable batch size",
                                     "unable to find an engine",
                                     "no available kernel",
                                     "out of resource",
                                     "probability tensor"};
    for (size_t i = 0; i < LENGTH(words); i++) {
        if (has_words(text, length, words[i], true))
            return true;
    }
    for (size_t i = 0; i < LENGTH(parts); i++) {
        if (has_words(text, length, parts[i], false))
            return true;
    }
    return false;
}

void triage_judge_exit(void)
{
    /* It may have fallen back to the CPU. */
    if (evidence.has_failed_cuda_load && !evidence.has_run_kernel)
        triage_note_failure();
}

/* A status that main chose has nothing to do with a destructor that found CUDA gone. */
void triage_judge_exit_status(int status, bool is_handler)
{
    if (status == 0 || !has_found_cuda_gone || guard_is_busy())
        return;
    struct stack stack;
    stack_capture(&stack);
    unsigned exits = is_handler ? 0 : 1;
    for (unsigned i = 0; i < stack.count; i++) {
        if (stack.frames[i] - (uintptr_t)exit <= EXIT_FUNCTION_BYTES)
            exits++;
    }
    if (exits < 2)
        return;
    LOCKED;
    stack_add_field(writer_begin(CUDATRACE_RECORD_LATE_EXIT), &stack);
    writer_end(ALLOTMENT_STATE);
}

bool triage_is_clean(int status)
{
    return (status & 0xff) == 0 && !writer_has_trouble();
}

void triage_count_trouble(void)
{
    __atomic_add_fetch(&evidence.troubles, 1, __ATOMIC_RELAXED);
}

uint64_t triage_trouble_count(void)
{
    return __atomic_load_n(&evidence.troubles, __ATOMIC_RELAXED);
}

void triage_reset(void)
{
    evidence = (struct evidence){0};
}
