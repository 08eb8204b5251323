#include "rules/evidence/bad_arguments.h"

#include <inttypes.h>

#include "common/abi.h"
#include "cuda/pointer_types.h"
#include "model/places.h"
#include "rules/causes/core_findings.h"
#include "rules/evidence/work_text.h"
#include "support/demangle.h"
#include "support/text.h"

/* Below this, a word of unknown type that points into the heap may just as well be a size. */
#define LOWEST_SURE_ADDRESS ((uint64_t)1 << 40)
/* An index can lead this far from a NULL pointer. No allocation lies so low. */
#define REACH_OF_NULL ((uint64_t)1 << 32)
#define PAGE_BYTES 4096
#define DEVICE_ALIGNMENT 256

void argument_judge_init(struct argument_judge *judge, const struct process *process, int status,
                         const struct field_list *core)
{
    *judge =
        (struct argument_judge){process, status, allocations_read(process),
                                process_first_record(process, CUDATRACE_RECORD_BAD_ACCESS), core};
}

void argument_judge_deinit(struct argument_judge *judge)
{
    g_array_unref(judge->allocations);
}

/* One call, as it is being judged. */
struct call_in_doubt {
    const struct argument_judge *judge;
    const struct work *work;
    GPtrArray *types; /* NULL if they are not known */
    GArray *arguments;
    GPtrArray *found;
};

static void bad_argument_destroy(struct bad_argument *argument)
{
    g_free(argument->name);
    g_free(argument->text);
    g_free(argument);
}

static bool is_cublas(const struct call_in_doubt *call)
{
    return call->work->outermost->library == CUDA_LIBRARY_CUBLAS;
}

static char *name_of(const struct call_in_doubt *call, unsigned number)
{
    const struct function *function = call->work->outermost;
    return is_cublas(call) && number < function->value_count
               ? g_strdup_printf("argument %s", function->value_names[number])
               : g_strdup_printf("argument %u", number + 1);
}

static const char *type_of(const struct call_in_doubt *call, unsigned number)
{
    return call->types && number < call->types->len ? call->types->pdata[number] : NULL;
}

static bool is_declared_pointer(const struct call_in_doubt *call, unsigned number)
{
    return is_cublas(call) || g_str_has_suffix(type_of(call, number) ?: "", "*") ||
           g_str_has_suffix(type_of(call, number) ?: "", "&");
}

/* `fits_access`: the address that faulted, if it is known, is one that the argument leads to.
 * Returns the objection, or NULL. */
static struct bad_argument *object(const struct call_in_doubt *call,
                                   const struct address_argument *argument,
                                   enum argument_defect defect, bool fits_access,
                                   const char *predicate)
{
    if (call->judge->bad_access && !fits_access)
        return NULL;
    struct bad_argument bad = {defect, name_of(call, argument->number), NULL,
                               call->judge->bad_access != NULL};
    bad.text = g_strdup_printf("%s %s", bad.name, predicate);
    g_ptr_array_add(call->found, g_memdup2(&bad, sizeof bad));
    return list_last(call->found);
}

static uint64_t faulting_address(const struct call_in_doubt *call)
{
    return field_number(call->judge->bad_access, FIELD_address, 0);
}

static bool has_faulted_in_host_memory(const struct call_in_doubt *call)
{
    return g_str_equal(field_text(call->judge->bad_access, FIELD_region, ""), "host");
}

static bool has_only_null_pointers(const struct call_in_doubt *call)
{
    unsigned nulls = 0;
    for (guint i = 0; i < call->arguments->len; i++) {
        const struct address_argument *other =
            &g_array_index(call->arguments, struct address_argument, i);
        nulls +=
            !other->address && !other->is_host && is_declared_pointer(call, other->number) ? 1 : 0;
    }
    for (guint i = 0; i < call->types->len; i++) {
        g_autofree char *pointer = g_strconcat(type_of(call, i), "*", NULL);
        if (is_declared_pointer(call, i))
            nulls--;
        else if (!pointer_alignment(pointer))
            return false; /* a structure, which may hold other pointers */
    }
    return nulls == 0;
}

/* An optional argument is often NULL. But a kernel uses at least one of its pointers, and cuBLAS
 * writes its result. */
static bool must_be_used(const struct call_in_doubt *call, unsigned number)
{
    if (!is_cublas(call))
        return call->types && has_only_null_pointers(call);
    g_autofree char *name = name_of(call, number);
    return text_matches(
        name, g_str_has_prefix(call->work->outermost->name, "cublasLt") ? " D$" : " [Cy]$", 0);
}

static void judge_null(const struct call_in_doubt *call, const struct address_argument *argument)
{
    if (!is_declared_pointer(call, argument->number))
        return;
    bool is_used = must_be_used(call, argument->number);
    bool fits_access = faulting_address(call) < REACH_OF_NULL && !has_faulted_in_host_memory(call);
    struct bad_argument *bad =
        is_used || call->judge->bad_access
            ? object(call, argument, ARGUMENT_IS_NULL, fits_access, "is NULL")
            : NULL;
    /* Any other suspect may have had a NULL too, in a structure or of no known type. */
    if (bad)
        bad->is_confirmed &= is_used;
}

static void judge_host(const struct call_in_doubt *call, const struct address_argument *argument)
{
    const struct field_list *device =
        process_context_device(call->judge->process, call->work->context);
    bool is_after = faulting_address(call) + PAGE_BYTES - argument->address < REACH_OF_NULL;
    if (!field_number(device, FIELD_pageable_access, 0))
        object(call, argument, ARGUMENT_IS_HOST, has_faulted_in_host_memory(call) && is_after,
               "is host memory, which this GPU cannot reach");
}

static void judge_freed(const struct call_in_doubt *call, const struct address_argument *argument,
                        const struct allocation *allocation)
{
    const struct process *process = call->judge->process;
    g_autofree char *size = text_bytes(allocation->size);
    g_autofree char *freer =
        origin_describe(process, moment_of(process, allocation->record, MOMENT_KEYS(gone)).origin);
    g_autofree char *predicate =
        g_strdup_printf("points into %s that was freed by %s", size, freer);
    bool is_inside =
        faulting_address(call) + PAGE_BYTES - allocation->start < allocation->size + PAGE_BYTES;
    object(call, argument, ARGUMENT_IS_FREED, is_inside, predicate);
}

static void judge_reach(const struct call_in_doubt *call, const struct address_argument *argument)
{
    if (!argument->address && !argument->is_host) {
        judge_null(call, argument);
        return;
    }
    if (!is_declared_pointer(call, argument->number) &&
        (type_of(call, argument->number) || argument->address < LOWEST_SURE_ADDRESS))
        return;
    const struct allocation *allocation =
        allocation_at(call->judge->allocations, argument->address, call->work->start);
    bool is_freed = allocation_was_freed(allocation, call->work->start);
    /* By the fault, the host may have mapped something where the freed memory was. An address from
     * malloc is not aligned as the GPU's are. */
    bool looks_like_host = argument->is_host && argument->address % DEVICE_ALIGNMENT != 0;
    if (is_freed && !allocation->is_registered && !looks_like_host)
        judge_freed(call, argument, allocation);
    else if (argument->is_host && (!allocation || is_freed))
        judge_host(call, argument);
}

static void judge_alignment(const struct call_in_doubt *call,
                            const struct address_argument *argument)
{
    const char *type = type_of(call, argument->number);
    unsigned alignment = type ? pointer_alignment(type) : 0;
    if (!alignment || argument->address % alignment == 0)
        return;
    g_autofree char *predicate =
        g_strdup_printf("is not aligned: a %s must be a multiple of %u, and %#" PRIx64 " is not",
                        type, alignment, argument->address);
    object(call, argument, ARGUMENT_IS_MISALIGNED, true, predicate);
}

GPtrArray *bad_arguments_of(const struct argument_judge *judge, const struct work *work,
                            const char *kernel)
{
    /* Only a dump has the arguments of a kernel in a graph. */
    bool uses_core = judge->core && !work_is_of_library(work);
    const struct field_list *record =
        uses_core ? judge->core : work_arguments(judge->process, work);
    g_autofree char *dumped_kernel = uses_core ? core_kernel(judge->core) : NULL;
    kernel = dumped_kernel ?: kernel;
    if (!record ||
        (judge->status != STATUS_ILLEGAL_ADDRESS && judge->status != STATUS_MISALIGNED_ADDRESS))
        return NULL;
    g_autoptr(GPtrArray) types =
        kernel && work->outermost->library != CUDA_LIBRARY_CUBLAS ? name_parameters(kernel) : NULL;
    g_autoptr(GArray) arguments = address_arguments(record);
    g_autoptr(GPtrArray) found = LIST_OWNING(bad_argument_destroy);
    const struct call_in_doubt call = {judge, work, types, arguments, found};
    for (guint i = 0; i < arguments->len; i++) {
        const struct address_argument *argument =
            &g_array_index(arguments, struct address_argument, i);
        /* A structure may well carry pointers that only the host uses. */
        if (argument->is_member)
            continue;
        if (judge->status == STATUS_MISALIGNED_ADDRESS)
            judge_alignment(&call, argument);
        else
            judge_reach(&call, argument);
    }
    return found->len ? g_steal_pointer(&found) : NULL;
}

const char *argument_defect_noun(enum argument_defect defect)
{
    static const char *const nouns[] = {
        [ARGUMENT_IS_HOST] = "host memory",
        [ARGUMENT_IS_FREED] = "freed memory",
        [ARGUMENT_IS_NULL] = "a NULL pointer",
        [ARGUMENT_IS_MISALIGNED] = "an address that is not aligned",
    };
    return nouns[defect];
}

void bad_argument_add_fix(const struct bad_argument *argument, struct finding *finding)
{
    switch (argument->defect) {
    case ARGUMENT_IS_HOST:
        finding_add_fix(
            finding,
            "give %s memory from cudaMalloc, and copy the data there with cudaMemcpy; or allocate "
            "it with cudaMallocManaged. For a tensor or an array, move it to the GPU first",
            argument->name);
        break;
    case ARGUMENT_IS_FREED:
        finding_add_fix(finding,
                        "free the memory of %s only after its last use; look for a destructor that "
                        "ran on a copy of the pointer",
                        argument->name);
        break;
    case ARGUMENT_IS_NULL:
        finding_add_fix(
            finding,
            "allocate the memory before this call, and check the result of that allocation");
        break;
    case ARGUMENT_IS_MISALIGNED:
        finding_add_fix(finding,
                        "round the offset of %s to a multiple of its type's size, or handle the "
                        "first elements one at a time",
                        argument->name);
        break;
    }
}
