#include "render/machine_section.h"

#include "common/environment.h"
#include "common/path.h"
#include "cuda/products.h"
#include "cuda/releases.h"
#include "cuda/status.h"
#include "render/sections.h"
#include "support/text.h"
#include "system/gpu_health.h"

#define MAX_XIDS_PRINTED 5
#define MAX_XIDS_IN_JSON 100

static const char *or_none(const char *text)
{
    return text && *text ? text : "none";
}

static void add_system(struct section *section, const struct machine *machine, json_t *json)
{
    section_print(
        section, "System     %s%s%s%s%s%s%s%s%s", machine->system ? machine->system : "unknown",
        machine->kernel ? ", Linux " : "", machine->kernel ? machine->kernel : "",
        machine->is_container ? ", in a container" : "", machine->is_wsl ? ", under WSL" : "",
        machine->jetson ? ", Jetson " : "", machine->jetson ? machine->jetson : "",
        *machine->root ? ", unpacked in " : "", machine->root);
    json_object_update_new(
        json, json_pack("{s:o, s:o, s:b, s:b, s:o}", "system", json_text(machine->system), "kernel",
                        json_text(machine->kernel), "container", machine->is_container, "wsl",
                        machine->is_wsl, "jetson", json_text(machine->jetson)));
}

static void add_driver(struct section *section, const struct machine *machine, json_t *json)
{
    const struct driver_probe *probe = &machine->probe;
    g_autofree char *cuda = probe->version > 0 ? g_strdup_printf("%d.%d", probe->version / 1000,
                                                                 probe->version % 1000 / 10)
                                               : NULL;
    g_autofree char *status = probe->ending == PROBE_ANSWERED
                                  ? status_describe(CUDA_LIBRARY_DRIVER, probe->init_result)
                                  : NULL;
    section_print(section, "Module     %s; device files %s", or_none(machine->module_version),
                  machine->has_device_files ? "present" : "absent");
    if (machine->driver_file)
        section_print(section, "Driver     %s [%s]", machine->driver_file, machine->driver_source);
    else
        section_print(section, "Driver     none");
    if (status)
        section_print(section, "           cuInit: %s%s%s", status,
                      cuda ? "; runs programs built for CUDA up to " : "", cuda ? cuda : "");
    json_object_set_new(
        json, "driver",
        json_pack("{s:o, s:b, s:o, s:o, s:o}", "module", json_text(machine->module_version),
                  "device_files", machine->has_device_files, "library",
                  json_text(machine->driver_file), "cuda", json_text(cuda), "init_result",
                  status ? json_integer(probe->init_result) : json_null()));
}

static void add_gpus(struct section *section, const struct machine *machine, json_t *json)
{
    json_t *gpus = json_array();
    for (int i = 0; i < machine->probe.gpu_count; i++) {
        const struct probed_gpu *gpu = &machine->probe.gpus[i];
        section_print(section, "GPU %-6d %s, compute capability %d.%d, %zu MiB", i, gpu->name,
                      gpu->capability / 10, gpu->capability % 10, gpu->memory >> 20);
        json_array_append_new(gpus, json_pack("{s:o, s:i, s:I}", "name", json_text(gpu->name),
                                              "capability", gpu->capability, "memory",
                                              (json_int_t)gpu->memory));
    }
    for (guint i = 0; machine->probe.gpu_count == 0 && i < machine->gpu_models->len; i++) {
        section_print(section, "GPU        %s, as the kernel lists it",
                      (const char *)machine->gpu_models->pdata[i]);
        json_array_append_new(gpus,
                              json_pack("{s:o}", "name", json_text(machine->gpu_models->pdata[i])));
    }
    if (json_array_size(gpus) == 0)
        section_print(section, "GPU        none found");
    json_object_set_new(json, "gpus", gpus);
}

static json_t *number_or_null(const struct field_list *record, enum field key)
{
    return field_bytes(record, key) ? json_integer((json_int_t)field_number(record, key, 0))
                                    : json_null();
}

static json_t *flag_or_null(const struct field_list *record, enum field key)
{
    return field_bytes(record, key) ? json_boolean(field_number(record, key, 0)) : json_null();
}

static void add_health(struct section *section, const struct machine *machine, json_t *json)
{
    json_t *list = json_array();
    const char *label = "Health";
    FOR_EACH(const struct field_list *, health, machine->gpu_states) {
        g_autofree char *state = health_describe(health);
        section_print(section, "%-10s GPU %s: %s", label,
                      field_text(health, FIELD_gpu, field_text(health, FIELD_number, "?")),
                      *state ? state : "NVML says nothing of its state");
        label = "";
        json_array_append_new(
            list, json_pack("{s:s?, s:b, s:s?, s:o, s:o, s:o, s:o, s:o, s:s?}", "gpu",
                            field_text(health, FIELD_gpu, NULL), "lost",
                            field_number(health, FIELD_lost, 0) != 0, "recovery",
                            field_text(health, FIELD_recovery, NULL), "ecc_errors",
                            number_or_null(health, FIELD_ecc_errors), "ecc_errors_ever",
                            number_or_null(health, FIELD_ecc_errors_ever), "remapped_rows",
                            number_or_null(health, FIELD_remapped_rows), "remap_pending",
                            flag_or_null(health, FIELD_remap_pending), "remap_failed",
                            flag_or_null(health, FIELD_remap_failed), "fabric",
                            field_text(health, FIELD_fabric, NULL)));
    }
    if (machine->nvml_failure)
        section_print(section, "%-10s %s", label, machine->nvml_failure);
    else if (*label && machine->probe.ending != PROBE_NOT_RUN)
        section_print(section, "Health     unknown without NVML");
    json_object_set_new(json, "health", list);
}

static void add_xids(struct section *section, const struct machine *machine, json_t *json)
{
    const GPtrArray *xids = machine->xids;
    json_t *list = xids ? json_array() : json_null();
    json_object_set_new(json, "xids", list);
    if (machine->log_failure)
        section_print(section, "Xids       unknown: %s", machine->log_failure);
    if (!xids)
        return;
    if (xids->len)
        section_print(section, "Xids       %u in the kernel log%s", xids->len,
                      xids->len > MAX_XIDS_PRINTED ? "; the latest:" : ":");
    else
        section_print(section, "Xids       none in the kernel log");
    for (guint i = xids->len - MIN(xids->len, MAX_XIDS_IN_JSON); i < xids->len; i++) {
        const struct field_list *xid = xids->pdata[i];
        g_autofree char *time = text_time(xid_time(xid));
        g_autofree char *words = text_shorten(field_text(xid, FIELD_text, ""), 60);
        if (xids->len - i <= MAX_XIDS_PRINTED)
            section_print(section, "           %s  Xid %s on GPU %s%s%s", time ?: "?",
                          field_text(xid, FIELD_number, ""), field_text(xid, FIELD_gpu, ""),
                          *words ? ": " : "", words);
        json_array_append_new(list, json_pack("{s:o, s:s, s:s?, s:s?}", "xid",
                                              number_or_null(xid, FIELD_number), "gpu",
                                              field_text(xid, FIELD_gpu, ""), "time", time, "text",
                                              field_text(xid, FIELD_text, NULL)));
    }
}

static void add_toolchain(struct section *section, const struct toolchain *tools, json_t *json)
{
    g_autofree char *release =
        tools->release
            ? g_strdup_printf("%u.%u", RELEASE_MAJOR(tools->release), RELEASE_MINOR(tools->release))
            : NULL;
    g_autofree char *limit = tools->newest_gcc
                                 ? g_strdup_printf("; nvcc accepts gcc up to %u", tools->newest_gcc)
                                 : g_strdup("");
    if (tools->nvcc)
        section_print(section, "nvcc       %s, CUDA %s%s [%s]", tools->nvcc,
                      release ? release : "of unknown version",
                      release && !release_find(tools->release) ? " (unknown to this cudatrace)"
                                                               : "",
                      tools->nvcc_source);
    else
        section_print(section, "nvcc       none");
    section_print(section, "Compiler   %s%s%s%s", or_none(tools->compiler),
                  tools->compiler_version ? " " : "",
                  tools->compiler_version ? tools->compiler_version : "", limit);
    json_object_set_new(
        json, "toolchain",
        json_pack("{s:o, s:o, s:o, s:o, s:o}", "nvcc", json_text(tools->nvcc), "cuda",
                  json_text(release), "compiler", json_text(tools->compiler), "compiler_version",
                  json_text(tools->compiler_version), "newest_gcc",
                  tools->newest_gcc ? json_integer(tools->newest_gcc) : json_null()));
}

static void add_variables(struct section *section, const struct machine *machine, json_t *json)
{
    json_t *all = json_object();
    for (const char *name = NULL; (name = environment_next(IN_DOCTOR, name));) {
        const char *value = g_environ_getenv(machine->environment, name);
        /* That LD_LIBRARY_PATH, the first, is not set is worth saying too. */
        const char *label = json_object_size(all) == 0 ? "Variables" : "";
        if (value)
            section_print(section, "%-10s %s=%s", label, name, value);
        else if (*label)
            section_print(section, "%-10s %s is not set", label, name);
        else
            continue;
        json_object_set_new(all, name, json_text(value));
    }
    json_object_set_new(json, "variables", all);
}

/* One line for each folder, with each product once. The JSON has every library. */
static void add_libraries(struct section *section, const struct machine *machine, json_t *json)
{
    const GPtrArray *libraries = machine->inventory.libraries;
    json_t *list = json_array();
    g_autoptr(GString) products = g_string_new(NULL);
    bool any_on_path = false;
    section_print(section, "Libraries%s",
                  libraries->len
                      ? "  (* marks what the loader finds for a program with no RPATH or RUNPATH)"
                      : "  none");
    for (guint i = 0; i < libraries->len; i++) {
        const struct field_list *library = libraries->pdata[i];
        const char *path = field_text(library, FIELD_path, "");
        const struct product *product = product_of(field_text(library, FIELD_soname, ""));
        bool is_on_path = g_ptr_array_find_with_equal_func(
            machine->reachable_files, field_text(library, FIELD_file, ""), g_str_equal, NULL);
        g_autofree char *item =
            g_strdup_printf("%s %s", product ? product->key : path_file_name(path),
                            field_text(library, FIELD_version, ""));
        if (!strstr(products->str, item))
            text_append_item(products, ", ", "%s", item);
        any_on_path |= is_on_path;
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s, s:s?, s:b}", "soname",
                                              field_text(library, FIELD_soname, ""), "version",
                                              field_text(library, FIELD_version, ""), "path", path,
                                              "kind", field_text(library, FIELD_kind, ""),
                                              "package", field_text(library, FIELD_package, NULL),
                                              "on_path", is_on_path));

        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *next = g_path_get_dirname(
            i + 1 < libraries->len ? field_text(libraries->pdata[i + 1], FIELD_path, "") : "");
        if (g_str_equal(folder, next))
            continue;
        section_print(section, "  %c %s (%s): %s", any_on_path ? '*' : ' ', folder,
                      field_text(library, FIELD_kind, ""), products->str);
        g_string_truncate(products, 0);
        any_on_path = false;
    }
    json_object_set_new(json, "libraries", list);
}

void section_add_machine(struct section *section, const struct machine *machine)
{
    json_t *json = json_object();
    section_print(section, "cudatrace  " CUDATRACE_VERSION);
    add_system(section, machine, json);
    add_driver(section, machine, json);
    add_gpus(section, machine, json);
    add_health(section, machine, json);
    add_xids(section, machine, json);
    add_toolchain(section, &machine->toolchain, json);
    add_variables(section, machine, json);
    add_libraries(section, machine, json);
    json_object_set_new(section->json, "machine", json);
}
