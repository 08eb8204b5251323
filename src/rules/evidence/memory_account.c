#include "rules/evidence/memory_account.h"

#include <inttypes.h>

#include "support/text.h"

#define MAX_NAMED 4
#define MAX_PLACES 3
#define SMALLEST_PART ((uint64_t)1 << 19) /* less is lost in the rounding of the others */
#define SHARE_WORTH_A_PLACE 20
#define CONTEXT_BYTES ((uint64_t)3 << 29) /* more than a context and its code usually take */
#define DRIVERS_BYTES ((uint64_t)1 << 28) /* NVML charges about so much to no process */

/* Takes as much of `wanted` as is left, so that the parts add up whatever changed between readings.
 */
static uint64_t take(uint64_t *left, uint64_t wanted)
{
    uint64_t taken = MIN(*left, wanted);
    *left -= taken;
    return taken;
}

static uint64_t sum_of(const GArray *neighbours)
{
    uint64_t sum = 0;
    for (guint i = 0; i < neighbours->len; i++)
        sum += g_array_index(neighbours, struct neighbour, i).bytes;
    return sum;
}

static void divide_rest(struct memory_account *account, uint64_t rest)
{
    uint64_t own = account->neighbours.own;
    uint64_t listed = sum_of(account->neighbours.list);
    if (!own) {
        bool is_only_context = !listed && rest <= MIN(CONTEXT_BYTES, account->total / 2);
        account->context = is_only_context ? rest : 0;
    } else {
        take(&own, account->held + account->pool_unused);
        account->context = MIN(own, rest);
        if (rest - account->context < listed + DRIVERS_BYTES)
            account->context = rest - MIN(rest, listed);
    }
    account->others = rest - account->context;
}

void memory_account_init(struct memory_account *account, const struct diagnosis *diagnosis,
                         const struct shortage *shortage)
{
    const struct field_list *holdings = shortage->holdings;
    *account = (struct memory_account){
        .libraries = holders_by_library(diagnosis->process, holdings),
        .places = holders_by_place(diagnosis->process, holdings),
        .total = field_number(holdings, FIELD_total, 0),
        .held = field_number(holdings, FIELD_held, 0),
    };
    neighbours_init(&account->neighbours, diagnosis, shortage);
    FOR_EACH(const struct holder *, library, account->libraries) {
        if (holder_is_pytorch(library) && shortage->in_tensors)
            account->cached_unused =
                MIN(shortage->cached_unused
                        ?: library->bytes - MIN(library->bytes, shortage->in_tensors),
                    library->bytes);
    }
    if (!account->total) {
        account->others = sum_of(account->neighbours.list);
        return;
    }
    uint64_t left = account->total;
    account->free = take(&left, field_number(holdings, FIELD_free, 0));
    account->held = take(&left, account->held);
    account->pool_unused = take(&left, field_number(holdings, FIELD_pool_unused, 0));
    divide_rest(account, left);
}

void memory_account_deinit(struct memory_account *account)
{
    g_ptr_array_unref(account->places);
    g_ptr_array_unref(account->libraries);
    neighbours_deinit(&account->neighbours);
}

G_GNUC_PRINTF(3, 4)
static void add_part(struct finding *finding, uint64_t bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *holder = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *amount = text_bytes(bytes);
    if (bytes >= SMALLEST_PART)
        finding_add_evidence(finding, "used", "%s by %s", amount, holder);
}

static void add_own_parts(const struct memory_account *account, const struct shortage *shortage,
                          struct finding *finding)
{
    uint64_t left = account->held;
    for (guint i = 0; i < MIN(account->libraries->len, MAX_NAMED); i++) {
        const struct holder *library = account->libraries->pdata[i];
        uint64_t bytes = take(&left, library->bytes);
        if (holder_is_pytorch(library) && shortage->in_tensors) {
            uint64_t unused = take(&bytes, account->cached_unused);
            add_part(finding, bytes, "PyTorch's live tensors");
            add_part(finding, unused, "PyTorch's cache, unused");
        } else {
            add_part(finding, bytes, "%s, in this process", library->name);
        }
    }
    add_part(finding, left, "this process's other libraries");
    add_part(finding, account->pool_unused, "cudaMallocAsync's pool, unused");
    add_part(finding, account->context, "this process's context and code");
}

static void add_other_parts(const struct memory_account *account, struct finding *finding)
{
    const GArray *neighbours = account->neighbours.list;
    uint64_t left = account->others;
    for (guint i = 0; i < MIN(neighbours->len, MAX_NAMED); i++) {
        const struct neighbour *neighbour = &g_array_index(neighbours, struct neighbour, i);
        add_part(finding, take(&left, neighbour->bytes), "%s, another process%s", neighbour->name,
                 neighbour->is_of_run ? " of this run" : "");
    }
    add_part(finding, left, "other processes%s",
             account->context ? "" : ", or this one's context and code");
}

static void add_places(const struct memory_account *account, struct finding *finding)
{
    for (guint i = 0; i < MIN(account->places->len, MAX_PLACES); i++) {
        const struct holder *place = account->places->pdata[i];
        g_autofree char *bytes = text_bytes(place->bytes);
        if (place->bytes >= MAX(account->held, account->others) / SHARE_WORTH_A_PLACE)
            finding_add_evidence(finding, "largest", "%s in %" PRIu64 " allocation%s by %s", bytes,
                                 place->count, text_plural(place->count), place->name);
    }
}

static void add_facts(const struct memory_account *account, const struct shortage *shortage,
                      struct finding *finding)
{
    if (field_bytes(shortage->holdings, FIELD_held))
        finding_add_number(finding, "held", (int64_t)account->held);
    if (shortage->in_tensors)
        finding_add_number(finding, "cached_unused", (int64_t)account->cached_unused);
    if (!account->total)
        return;
    finding_add_number(finding, "total", (int64_t)account->total);
    finding_add_number(finding, "free", (int64_t)account->free);
    finding_add_number(finding, "pool_unused", (int64_t)account->pool_unused);
    finding_add_number(finding, "context", (int64_t)account->context);
    finding_add_number(finding, "others", (int64_t)account->others);
}

void memory_account_add_evidence(const struct memory_account *account,
                                 const struct diagnosis *diagnosis, const struct shortage *shortage,
                                 struct finding *finding)
{
    g_autofree char *total = text_bytes(account->total);
    g_autofree char *left = text_bytes(account->free);
    if (account->total)
        finding_add_evidence(finding, "gpu", "%s had %s free of %s",
                             field_text(shortage->device, FIELD_name, "the GPU"), left, total);
    add_own_parts(account, shortage, finding);
    add_other_parts(account, finding);
    if (!account->neighbours.list->len && (account->others || !account->total))
        neighbours_add_hints(diagnosis, finding, shortage);
    add_places(account, finding);
    add_facts(account, shortage, finding);
}
