#include "watch/holdings.h"

#include <inttypes.h>

#include "process/origins.h"
#include "watch/captures.h"
#include "watch/driver.h"

#define NOTABLE_GROWTH_DIVISOR 64
#define MAX_ORIGINS_NAMED 48
#define MAX_OBJECTS_NAMED 32
#define USUAL_CONTEXT_BYTES ((uint64_t)1 << 30) /* with its code */
#define SHARE_WORTH_ASKING 8

struct holding {
    uint64_t bytes;
    uint32_t count;
    uint32_t id; /* of an origin, or of an object */
};

static struct device {
    struct cudatrace_memory *shared;
    uint64_t least_since_stretch;
    struct holding *by_origin;
    uint32_t origin_limit;
} devices[MAX_DEVICES];

static bool uses_pool;

void holdings_note_pool(void)
{
    __atomic_store_n(&uses_pool, true, __ATOMIC_RELAXED);
}

void holdings_reset(void)
{
    uses_pool = false;
    memset(devices, 0, sizeof devices);
}

static struct device *prepare(int ordinal)
{
    if (ordinal < 0 || ordinal >= MAX_DEVICES)
        return NULL;
    struct device *device = &devices[ordinal];
    struct cudatrace_memory record = {CUDATRACE_COMMIT(CUDATRACE_RECORD_MEMORY, sizeof record),
                                      (uint32_t)ordinal, 0, 0};
    if (!device->shared)
        device->shared = writer_keep(ALLOTMENT_STATE, &record);
    if (!device->by_origin)
        device->by_origin = guard_allocate(HASH_ID_CAPACITY * sizeof *device->by_origin);
    return device->shared && device->by_origin ? device : NULL;
}

static void record_change(const struct cudatrace_memory *memory)
{
    struct thread *thread = thread_if_known();
    struct cudatrace_memory_change *record =
        thread ? ring_reserve(&thread->ring, sizeof *record) : NULL;
    if (!record)
        return;
    *record = (struct cudatrace_memory_change){0, memory->device, arch_ticks(), memory->held};
    chunk_commit(&thread->ring, CUDATRACE_COMMIT(CUDATRACE_RECORD_MEMORY_CHANGE, sizeof *record));
}

/* A report finds a leak in the steps before memory ran out. A healthy loop stops growing early. */
static void keep_steps_while_growing(struct device *device)
{
    uint64_t held = device->shared->held;
    if (held < device->least_since_stretch)
        device->least_since_stretch = held;
    if (held - device->least_since_stretch <= device->least_since_stretch / NOTABLE_GROWTH_DIVISOR)
        return;
    device->least_since_stretch = held;
    writer_stretch_ring_by_step();
}

void holdings_change(int ordinal, uint32_t origin, int64_t bytes)
{
    struct device *device = bytes ? prepare(ordinal) : NULL;
    if (!device)
        return;
    struct holding *holding = &device->by_origin[origin];
    *holding = (struct holding){holding->bytes + (uint64_t)bytes,
                                bytes > 0 ? holding->count + 1 : holding->count - 1, origin};
    if (origin >= device->origin_limit)
        device->origin_limit = origin + 1;
    device->shared->held += (uint64_t)bytes;
    if (device->shared->held > device->shared->peak)
        device->shared->peak = device->shared->held;
    keep_steps_while_growing(device);
    record_change(device->shared);
}

static void keep_if_large(struct holding *largest, struct holding holding)
{
    for (size_t i = 0; i < MAX_ORIGINS_NAMED; i++) {
        struct holding displaced = largest[i];
        if (holding.bytes > displaced.bytes) {
            largest[i] = holding;
            holding = displaced;
        }
    }
}

static void add_to_object(struct holding *objects, struct holding holding)
{
    uint32_t object = origin_object(holding.id);
    for (size_t i = 0; i < MAX_OBJECTS_NAMED; i++) {
        if (!objects[i].bytes || objects[i].id == object) {
            objects[i] = (struct holding){objects[i].bytes + holding.bytes,
                                          objects[i].count + holding.count, object};
            return;
        }
    }
}

static void add_list(struct record_builder *record, enum field key, const struct holding *list,
                     size_t capacity)
{
    for (size_t i = 0; i < capacity && list[i].bytes; i++)
        fields_add(record, key, "%" PRIu32 " %" PRIu64 " %" PRIu32, list[i].id, list[i].bytes,
                   list[i].count);
}

static void add_holders(struct record_builder *record, const struct device *device)
{
    struct holding origins[MAX_ORIGINS_NAMED] = {0};
    struct holding objects[MAX_OBJECTS_NAMED] = {0};
    for (uint32_t origin = 0; origin < device->origin_limit; origin++) {
        if (device->by_origin[origin].bytes) {
            keep_if_large(origins, device->by_origin[origin]);
            add_to_object(objects, device->by_origin[origin]);
        }
    }
    fields_add(record, FIELD_held, "%" PRIu64, device->shared->held);
    add_list(record, FIELD_origin, origins, MAX_ORIGINS_NAMED);
    add_list(record, FIELD_object, objects, MAX_OBJECTS_NAMED);
}

/* A question about a pool would break another thread's capture. */
static uint64_t unused_in_pool(int ordinal)
{
    uintptr_t pool = 0;
    uint64_t reserved = 0;
    uint64_t used = 0;
    bool is_known = __atomic_load_n(&uses_pool, __ATOMIC_RELAXED) && !captures_are_active() &&
                    driver.get_pool && driver.get_pool_attribute &&
                    driver.get_pool(&pool, ordinal) == 0 &&
                    driver.get_pool_attribute(pool, POOL_RESERVED_BYTES, &reserved) == 0 &&
                    driver.get_pool_attribute(pool, POOL_USED_BYTES, &used) == 0;
    return is_known && reserved > used ? reserved - used : 0;
}

/* 0 where a context could account for it. */
static uint64_t bytes_of_others(uint64_t total, uint64_t explained)
{
    uint64_t rest = total > explained ? total - explained : 0;
    return rest > USUAL_CONTEXT_BYTES || rest > total / SHARE_WORTH_ASKING ? rest : 0;
}

void holdings_describe(struct thread *thread, const struct call *call, int current,
                       struct occurrence *occurrence)
{
    struct record_builder *record = occurrence_attach(occurrence, CUDATRACE_RECORD_HOLDINGS);
    if (!record)
        return;
    /* A context that could not be made is not the current one, and nothing can be asked of it. */
    bool makes_context = function_is_named(call->function, "cuDevicePrimaryCtxRetain") ||
                         function_is_named(call->function, "cuCtxCreate");
    int ordinal =
        makes_context ? (int)call_argument(call, call->function->source_count - 1U) : current;
    if (ordinal < 0)
        return;
    fields_add(record, FIELD_device, "%d", ordinal);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    uint64_t unused = 0;
    if (ordinal == current && driver.get_memory &&
        driver.get_memory(&free_bytes, &total_bytes) == 0) {
        fields_add(record, FIELD_free, "%zu", free_bytes);
        fields_add(record, FIELD_total, "%zu", total_bytes);
        unused = unused_in_pool(ordinal);
    }
    if (unused)
        fields_add(record, FIELD_pool_unused, "%" PRIu64, unused);
    LOCKED;
    const struct device *device = prepare(ordinal);
    if (!device)
        return;
    add_holders(record, device);
    uint64_t others = total_bytes
                          ? bytes_of_others(total_bytes, free_bytes + unused + device->shared->held)
                          : UINT64_MAX;
    thread->history.crowding = (struct crowding){others, ordinal};
}
