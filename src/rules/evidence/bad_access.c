#include "rules/evidence/bad_access.h"

#include <inttypes.h>

#include "model/places.h"
#include "support/text.h"

/* An access this near to an allocation, or within its own size, is taken for an overrun of it. */
#define NEAR_BYTES ((uint64_t)64 << 20)
#define FAR_NEARER 8
/* Nothing is ever mapped this low. */
#define NULL_BYTES ((uint64_t)1 << 22)

static char *describe_allocation(const struct process *process, const struct allocation *allocation,
                                 bool is_freed)
{
    g_autofree char *size = text_bytes(allocation->size);
    g_autofree char *maker =
        origin_describe(process, moment_of(process, allocation->record, MOMENT_KEYS(made)).origin);
    g_autofree char *freer =
        origin_describe(process, moment_of(process, allocation->record, MOMENT_KEYS(gone)).origin);
    if (is_freed)
        return g_strdup_printf("%s that was freed by %s; it was made by %s", size, freer, maker);
    return g_strdup_printf("the %s made by %s%s", size, maker,
                           process_uses_pytorch(process)
                               ? ", which PyTorch may have divided among several tensors"
                               : "");
}

static uint64_t distance_between(const struct allocation *allocation, uint64_t address)
{
    return address < allocation->start ? allocation->start - address
                                       : address - allocation->start - allocation->size;
}

/* Running past an end is far more common than running before a start. */
static const struct allocation *find_neighbour(const GArray *allocations, uint64_t address)
{
    const struct allocation *nearest[2] = {NULL, NULL}; /* below and above */
    for (guint i = 0; i < allocations->len; i++) {
        const struct allocation *allocation = &g_array_index(allocations, struct allocation, i);
        const struct allocation **side = &nearest[address < allocation->start ? 1 : 0];
        if (!allocation->gone &&
            (!*side || distance_between(allocation, address) < distance_between(*side, address)))
            *side = allocation;
    }
    if (nearest[0] && nearest[1] &&
        distance_between(nearest[1], address) < distance_between(nearest[0], address) / FAR_NEARER)
        nearest[0] = NULL;
    for (size_t side = 0; side < 2; side++) {
        if (nearest[side] &&
            distance_between(nearest[side], address) <= MAX(nearest[side]->size, NEAR_BYTES))
            return nearest[side];
    }
    return NULL;
}

enum access_place {
    ACCESS_FAR,
    ACCESS_IN_HOST,
    ACCESS_AT_NULL,
    ACCESS_IN_FREED,
    ACCESS_IN_LIVE,
    ACCESS_PAST,
    ACCESS_BEFORE,
};

static enum access_place find_place(const struct argument_judge *judge,
                                    const struct allocation **allocation)
{
    uint64_t address = field_number(judge->bad_access, FIELD_address, 0);
    *allocation = allocation_at(judge->allocations, address, judge->bad_access->ticks);
    bool is_freed = allocation_was_freed(*allocation, judge->bad_access->ticks);
    if (g_str_equal(field_text(judge->bad_access, FIELD_region, ""), "host") &&
        (!*allocation || is_freed))
        return ACCESS_IN_HOST;
    if (address < NULL_BYTES)
        return ACCESS_AT_NULL;
    if (*allocation)
        return is_freed ? ACCESS_IN_FREED : ACCESS_IN_LIVE;
    *allocation = find_neighbour(judge->allocations, address);
    if (!*allocation)
        return ACCESS_FAR;
    return address < (*allocation)->start ? ACCESS_BEFORE : ACCESS_PAST;
}

static char *describe_place(const struct argument_judge *judge, uint64_t address)
{
    const struct allocation *allocation = NULL;
    enum access_place place = find_place(judge, &allocation);
    if (place == ACCESS_IN_HOST)
        return g_strdup("in host memory");
    if (place == ACCESS_AT_NULL)
        return g_strdup("through a NULL pointer, or a small number used as a pointer");
    if (!allocation)
        return g_strdup("far from every allocation, which suggests a wild index or a bad pointer");
    g_autofree char *described =
        describe_allocation(judge->process, allocation, place == ACCESS_IN_FREED);
    if (place == ACCESS_IN_FREED || place == ACCESS_IN_LIVE)
        return g_strconcat("in ", described, NULL);
    uint64_t distance = distance_between(allocation, address);
    g_autofree char *amount = distance ? text_bytes(distance) : g_strdup("just");
    return g_strdup_printf("%s %s %s", amount, place == ACCESS_BEFORE ? "before" : "past",
                           described);
}

static bool is_write(const struct argument_judge *judge)
{
    return g_str_equal(field_text(judge->bad_access, FIELD_access, ""), "write");
}

void bad_access_add_evidence(const struct argument_judge *judge, struct finding *finding)
{
    if (!judge->bad_access)
        return;
    uint64_t address = field_number(judge->bad_access, FIELD_address, 0);
    g_autofree char *place = describe_place(judge, address);
    finding_add_evidence(finding, "access",
                         "a %s %s (page 0x%" PRIx64 ", according to the kernel log)",
                         is_write(judge) ? "write" : "read", place, address);
}

char *bad_access_deed(const struct argument_judge *judge)
{
    static const char *const objects[] = {
        [ACCESS_FAR] = "far outside its buffers",
        [ACCESS_IN_HOST] = "host memory",
        [ACCESS_AT_NULL] = "through a NULL pointer",
        [ACCESS_IN_FREED] = "memory that had been freed",
        [ACCESS_IN_LIVE] = NULL,
        [ACCESS_PAST] = "past the end of a buffer",
        [ACCESS_BEFORE] = "before the start of a buffer",
    };
    const struct allocation *allocation = NULL;
    const char *object = judge->bad_access ? objects[find_place(judge, &allocation)] : NULL;
    return object ? g_strconcat(is_write(judge) ? "wrote " : "read ", object, NULL) : NULL;
}

bool bad_access_shows_bug(const struct argument_judge *judge)
{
    const struct allocation *allocation = NULL;
    enum access_place place = judge->bad_access ? find_place(judge, &allocation) : ACCESS_FAR;
    return place != ACCESS_FAR && place != ACCESS_IN_LIVE;
}
