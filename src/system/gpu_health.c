#include "system/gpu_health.h"

#include <inttypes.h>

#include "support/text.h"
#include "system/nvml_abi.h"

static const struct {
    const char *name;
    const char *words;
} recoveries[] = {
    [RECOVERY_NONE] = {"none", "needs no reset"},
    [RECOVERY_RESET] = {"reset", "needs a reset"},
    [RECOVERY_REBOOT] = {"reboot", "needs a reboot of the machine"},
    [RECOVERY_DRAIN_PEERS] = {"drain-p2p", "needs its traffic with other GPUs stopped"},
    [RECOVERY_DRAIN_AND_RESET] = {"drain-and-reset", "needs a reset once its work has ended"},
    [RECOVERY_IMEX_DOMAIN] = {"recover-imex", "needs its IMEX domain recovered"},
    [RECOVERY_BUS_RESET] = {"bus-reset", "needs a reset of its PCIe bus"},
    [RECOVERY_SYSTEM_REBOOT] = {"reboot", "needs a reboot of the machine"},
};

char *gpu_address(unsigned domain, unsigned bus, unsigned device)
{
    return g_strdup_printf("%04x:%02x:%02x", domain, bus, device);
}

struct field_list *xid_create(const char *source, const char *gpu, unsigned number, gint64 unix_us)
{
    struct field_list *xid = field_list_new(CUDATRACE_RECORD_XID);
    field_list_add(xid, FIELD_source, "%s", source);
    field_list_add(xid, FIELD_gpu, "%s", gpu);
    field_list_add(xid, FIELD_number, "%u", number);
    field_list_add(xid, FIELD_unix_ns, "%" PRIu64, (uint64_t)MAX(unix_us, 0) * 1000);
    return xid;
}

double xid_time(const struct field_list *xid)
{
    return (double)field_number(xid, FIELD_unix_ns, 0) / 1e9;
}

int xids_compare(const void *left, const void *right)
{
    double a = xid_time(*(const struct field_list *const *)left);
    double b = xid_time(*(const struct field_list *const *)right);
    return (a > b) - (a < b);
}

const char *recovery_name(uint64_t action)
{
    return action < G_N_ELEMENTS(recoveries) ? recoveries[action].name : "other";
}

bool health_is(const struct field_list *health, enum field key, const char *value)
{
    return g_str_equal(field_text(health, key, ""), value);
}

static const char *recovery_words(const struct field_list *health)
{
    for (size_t i = 0; i < G_N_ELEMENTS(recoveries); i++) {
        if (health_is(health, FIELD_recovery, recoveries[i].name))
            return recoveries[i].words;
    }
    return "needs a recovery action that nvidia-smi -q names";
}

static void describe_memory(GString *text, const struct field_list *health)
{
    uint64_t errors = field_number(health, FIELD_ecc_errors, 0);
    uint64_t ever = field_number(health, FIELD_ecc_errors_ever, 0);
    uint64_t rows = field_number(health, FIELD_remapped_rows, 0);
    if (errors || ever)
        text_append_item(text, "; ",
                         "%" PRIu64 " uncorrectable ECC error%s since the driver started", errors,
                         text_plural(errors));
    else if (field_bytes(health, FIELD_ecc_errors))
        text_append_item(text, "; ", "no uncorrectable ECC errors");
    if (ever)
        g_string_append_printf(text, ", %" PRIu64 " in the GPU's lifetime", ever);
    if (rows)
        text_append_item(text, "; ", "%" PRIu64 " row%s of memory remapped after such errors", rows,
                         text_plural(rows));
    if (field_number(health, FIELD_remap_pending, 0))
        text_append_item(text, "; ", "a remapping waits for the next reset");
    if (field_number(health, FIELD_remap_failed, 0))
        text_append_item(text, "; ", "a remapping has failed");
}

char *health_describe(const struct field_list *health)
{
    GString *text = g_string_new(NULL);
    if (field_number(health, FIELD_lost, 0))
        text_append_item(text, "; ", "out of the driver's reach");
    if (field_bytes(health, FIELD_recovery))
        text_append_item(text, "; ", "%s", recovery_words(health));
    describe_memory(text, health);
    if (field_bytes(health, FIELD_fabric))
        text_append_item(text, "; ", "NVLink fabric: %s", field_text(health, FIELD_fabric, ""));
    return g_string_free(text, FALSE);
}
