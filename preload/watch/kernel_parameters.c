#include "watch/kernel_parameters.h"

#include <stdlib.h>

#include "base/guard.h"
#include "base/macros.h"
#include "watch/driver.h"
#include "watch/kernels.h"

/* Frameworks pass structures of kilobytes, which would be costly to copy at each launch. */
#define MAX_STRUCTURE_SIZE 64
#define WORD_SIZE sizeof(uint64_t)

HOT_DATA static uint32_t unloads;
static bool program_reads_log;

uint32_t kernel_unload_count(void)
{
    return __atomic_load_n(&unloads, __ATOMIC_RELAXED);
}

static void add_word(struct parameter_layout *layout, unsigned number, size_t offset,
                     size_t member_offset)
{
    struct word_list *words = &layout->words;
    if (words->count == MAX_ADDRESS_WORDS) {
        words->is_incomplete = true;
        return;
    }
    layout->member_offsets[words->count] = (uint8_t)member_offset;
    layout->buffer_offsets[words->count] = (uint16_t)(offset + member_offset);
    words->numbers[words->count++] = (uint8_t)number;
}

static void add_parameter(struct parameter_layout *layout, unsigned number, size_t offset,
                          size_t size)
{
    if (size < WORD_SIZE || offset % WORD_SIZE)
        return;
    if (size == WORD_SIZE)
        add_word(layout, number, offset, 0);
    else if (size > MAX_STRUCTURE_SIZE)
        layout->words.is_incomplete = true;
    else
        for (size_t at = 0; at + WORD_SIZE <= size; at += WORD_SIZE)
            add_word(layout, number | WORD_IS_MEMBER, offset, at);
}

/* Before CUDA 13.2, only a question that fails shows where the parameters end. The driver logs
 * that, and a tool that watches the program would count it as the program's error. */
static bool may_ask_in_vain(void)
{
    return !__atomic_load_n(&program_reads_log, __ATOMIC_RELAXED) && !getenv("CUDA_LOG_FILE") &&
           !getenv("CUDA_INJECTION64_PATH") && !getenv("NV_SANITIZER_INJECTION_PORT_BASE");
}

static void ask_driver(uintptr_t kernel, struct parameter_layout *layout)
{
    enum kernel_kind kind = kernels_kind(kernel);
    __auto_type get_parameter =
        kind == KERNEL_FUNCTION ? driver.get_function_parameter : driver.get_kernel_parameter;
    __auto_type get_count =
        kind == KERNEL_FUNCTION ? driver.count_function_parameters : driver.count_kernel_parameters;
    size_t count = SIZE_MAX;
    if (!get_parameter || (kind != KERNEL_FUNCTION && kind != KERNEL_CONTEXTLESS) ||
        (get_count ? get_count(kernel, &count) != 0 : !may_ask_in_vain()))
        return;
    size_t offset = 0;
    size_t size = 0;
    for (unsigned number = 0; number < count && number <= MAX_PARAMETER_NUMBER &&
                              get_parameter(kernel, number, &offset, &size) == 0;
         number++)
        add_parameter(layout, number, offset, size);
}

/* Other threads may be reading the known layout, so it is never changed but for its stamp. */
__attribute__((noinline)) static const struct parameter_layout *
learn(uintptr_t kernel, const struct parameter_layout *known)
{
    KEEP_ERRNO;
    struct parameter_layout layout = {0};
    uint32_t unloads_before = kernel_unload_count();
    ask_driver(kernel, &layout);
    LOCKED;
    struct parameter_layout *kept = (struct parameter_layout *)known;
    if (!known || memcmp(&known->words, &layout.words, sizeof layout.words) != 0 ||
        memcmp(known->member_offsets, layout.member_offsets, sizeof layout.member_offsets) != 0 ||
        memcmp(known->buffer_offsets, layout.buffer_offsets, sizeof layout.buffer_offsets) != 0) {
        if (!(kept = guard_allocate(sizeof layout)))
            return NULL;
        *kept = layout;
    }
    __atomic_store_n(&kept->unloads, unloads_before, __ATOMIC_RELAXED);
    return kept;
}

static bool is_current(const struct parameter_layout *layout)
{
    return layout && __atomic_load_n(&layout->unloads, __ATOMIC_RELAXED) == kernel_unload_count();
}

const struct parameter_layout *kernel_parameters_if_routine(uintptr_t kernel)
{
    const struct parameter_layout *layout = kernels_parameters_if_launched(kernel);
    return is_current(layout) ? layout : NULL;
}

const struct parameter_layout *kernel_parameters_of(uintptr_t kernel)
{
    const struct parameter_layout **place = kernels_parameters(kernel);
    if (!place)
        return NULL;
    const struct parameter_layout *layout = __atomic_load_n(place, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!is_current(layout))) {
        layout = learn(kernel, layout);
        __atomic_store_n(place, layout, __ATOMIC_RELEASE);
    }
    return layout;
}

static void before_unload(UNUSED struct thread *thread, UNUSED const struct call *call)
{
    __atomic_add_fetch(&unloads, 1, __ATOMIC_RELAXED);
}

static void before_log_use(UNUSED struct thread *thread, UNUSED const struct call *call)
{
    __atomic_store_n(&program_reads_log, true, __ATOMIC_RELAXED);
}

static void before_blocking_launch(UNUSED struct thread *thread, const struct call *call)
{
    kernel_parameters_of(call_kernel(call));
}

const struct observer blocking_launch_observer = {"", before_blocking_launch, BEFORE};

const struct observer parameter_observers[] = {
    {"cuModuleUnload", before_unload, BEFORE},
    {"cuLibraryUnload", before_unload, BEFORE},
    {"cuCtxDestroy", before_unload, BEFORE},
    {"cuDevicePrimaryCtxReset", before_unload, BEFORE},
    {"cuDevicePrimaryCtxRelease", before_unload, BEFORE},
    {"cuCtxDetach", before_unload, BEFORE},
    {"cuLogs*", before_log_use, BEFORE},
    {"cudaLogs*", before_log_use, BEFORE},
    {0},
};
