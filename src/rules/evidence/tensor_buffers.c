#include "rules/evidence/tensor_buffers.h"

#include <inttypes.h>

#include "common/abi.h"
#include "common/tensorrt_abi.h"
#include "model/places.h"
#include "rules/evidence/resource_evidence.h"
#include "rules/evidence/tensor_text.h"
#include "support/text.h"

#define WIDEST_ACCESS 16 /* bytes that a thread loads at once */

static struct finding *create(const struct process *process, const struct method_call *call,
                              const struct field_list *tensor, const char *defect,
                              const char *predicate)
{
    g_autofree char *noun = tensor_noun(tensor);
    g_autofree char *title = g_strdup_printf("%s %s", noun, predicate);
    struct finding *finding =
        tensor_finding_create(&rule_tensorrt_buffer, process, call, tensor, title);
    finding_add_text(finding, "defect", defect);
    return finding;
}

static void add_history(const struct process *process, const struct method_call *call,
                        const struct field_list *tensor, struct finding *finding)
{
    resource_add_history(
        process, finding, tensor,
        &(struct cudatrace_call){.thread = call->record->thread, .end = call->start});
}

static struct finding *for_freed(const struct process *process, const struct method_call *call,
                                 const struct field_list *tensor)
{
    uint64_t gone = field_number(tensor, FIELD_gone_ticks, 0);
    if (!gone || gone > call->start)
        return NULL;
    struct finding *finding =
        create(process, call, tensor, "freed", "is in memory that had been freed");
    add_history(process, call, tensor, finding);
    finding_add_fix(finding,
                    "keep the buffer%s until the last run that uses it has finished, or give the "
                    "tensor a new buffer",
                    method_call_spelling(call, "", ", and the object that owns it,"));
    return finding;
}

static struct finding *for_size(const struct process *process, const struct method_call *call,
                                const struct field_list *tensor)
{
    uint64_t offset =
        field_number(tensor, FIELD_address, 0) - field_number(tensor, FIELD_handle, 0);
    uint64_t room = field_number(tensor, FIELD_size, 0) - offset;
    uint64_t needed = field_number(tensor, FIELD_bytes, 0);
    if (!g_str_equal(field_text(tensor, FIELD_type, ""), "memory") || needed <= room)
        return NULL;
    g_autofree char *form = tensor_form(tensor);
    g_autofree char *predicate = g_strdup_printf(
        "needs %" PRIu64 " bytes as %s, but its buffer has %" PRIu64, needed, form, room);
    struct finding *finding = create(process, call, tensor, "too-small", predicate);
    finding_add_number(finding, "needed", (int64_t)needed);
    finding_add_number(finding, "available", (int64_t)room);
    if (offset)
        finding_add_evidence(finding, "offset", "it starts %" PRIu64 " bytes into the allocation",
                             offset);
    add_history(process, call, tensor, finding);
    finding_add_fix(finding, "allocate its number of elements times the size of its type%s",
                    field_bytes(tensor, FIELD_maximum) || !tensor_is_input(tensor)
                        ? ", for the largest shape that the engine is run with"
                        : "");
    return finding;
}

static struct finding *for_host(const struct process *process, const struct method_call *call,
                                const struct field_list *tensor)
{
    const struct field_list *device =
        process_context_device(process, field_number(call->record, FIELD_context, 0));
    if (!g_str_equal(field_text(tensor, FIELD_region, ""), "host") ||
        field_number(device, FIELD_pageable_access, 0))
        return NULL;
    struct finding *finding =
        create(process, call, tensor, "host", "is in host memory, which this GPU cannot reach");
    finding_add_fix(finding,
                    "allocate its buffer on the GPU, pass that address, and copy the data %s",
                    tensor_is_input(tensor) ? "there before the run" : "back after the run");
    return finding;
}

/* A GPU reaches the memory of all of a process's contexts on it, so only the device counts. */
static struct finding *for_foreign(const struct process *process, const struct method_call *call,
                                   const struct field_list *tensor)
{
    uint64_t own = field_number(call->record, FIELD_context, 0);
    const char *own_device =
        field_text(process_record(process, CUDATRACE_RECORD_CONTEXT, own), FIELD_device, NULL);
    const char *device = field_text(tensor, FIELD_device, NULL);
    /* Memory that is mapped may be open to several devices. */
    if (!own_device || !device || g_str_equal(device, own_device) ||
        !g_str_equal(field_text(tensor, FIELD_type, ""), "memory") ||
        process_call_count(process, "cuCtxEnablePeerAccess") ||
        process_call_count(process, "cuMemPoolSetAccess"))
        return NULL;
    g_autofree char *predicate =
        g_strdup_printf("is on device %s, and the engine on device %s", device, own_device);
    struct finding *finding = create(process, call, tensor, "other-device", predicate);
    add_history(process, call, tensor, finding);
    finding_add_fix(finding,
                    "copy the data to device %s, or load the engine while device %s is current",
                    own_device, device);
    return finding;
}

struct finding *finding_for_misaligned(const struct process *process,
                                       const struct method_call *call,
                                       const struct field_list *tensor, uint64_t address)
{
    g_autofree char *predicate = g_strdup_printf(
        "has an address that is aligned to only %" PRIu64 " byte%s, and TensorRT needs %d",
        address & -address, text_plural(address & -address), TENSORRT_ALIGNMENT);
    struct finding *finding = create(process, call, tensor, "misaligned", predicate);
    finding_add_fix(
        finding,
        "give it an allocation of its own, or round its offset up to a multiple of %d bytes",
        TENSORRT_ALIGNMENT);
    return finding;
}

struct finding *finding_for_buffer(const struct process *process, const struct method_call *call,
                                   const struct field_list *tensor, int status)
{
    uint64_t address = field_number(tensor, FIELD_address, 0);
    if (field_bytes(tensor, FIELD_memory))
        return NULL;
    if (status == STATUS_MISALIGNED_ADDRESS)
        return address % WIDEST_ACCESS ? finding_for_misaligned(process, call, tensor, address)
                                       : NULL;
    struct finding *finding = for_freed(process, call, tensor) ?: for_size(process, call, tensor);
    if (!finding && status == STATUS_ILLEGAL_ADDRESS)
        finding = for_host(process, call, tensor) ?: for_foreign(process, call, tensor);
    return finding;
}
