#include "compare/traits.h"

#include <inttypes.h>

#include "baseline/signature.h"
#include "common/path.h"
#include "common/variables.h"
#include "model/kernels.h"
#include "model/libraries.h"
#include "model/sites.h"
#include "support/lists.h"
#include "support/text.h"

const char *trait_kind_name(enum trait_kind kind)
{
    static const char *const names[] = {"library",     "gpu",   "architectures", "driver",
                                        "environment", "build", "runtime",       "finding",
                                        "kernel",      "calls"};
    return names[kind];
}

static void trait_destroy(struct trait *trait)
{
    g_free(trait->name);
    g_free(trait->value);
    g_free(trait);
}

static struct trait *trait_named(GTree *traits, enum trait_kind kind, const char *name)
{
    g_autofree char *key = g_strdup_printf("%s %s", trait_kind_name(kind), name);
    struct trait *trait = g_tree_lookup(traits, key);
    if (!trait) {
        trait = g_memdup2(&(struct trait){kind, g_strdup(name), NULL, NULL}, sizeof *trait);
        g_tree_insert(traits, g_steal_pointer(&key), trait);
    }
    return trait;
}

/* The first value stays. */
static struct trait *set(GTree *traits, enum trait_kind kind, const char *name, const char *value)
{
    struct trait *trait = trait_named(traits, kind, name);
    trait->value = trait->value ?: g_strdup(value);
    return trait;
}

static void add_libraries(GTree *traits, const struct run *run, const struct run_survey *survey)
{
    g_autoptr(GPtrArray) libraries = run_libraries(run, survey->installed);
    FOR_EACH(const struct used_library *, library, libraries) {
        bool is_driver = library->object->name.library == CUDA_LIBRARY_DRIVER;
        struct trait *trait = trait_named(traits, is_driver ? TRAIT_DRIVER : TRAIT_LIBRARY,
                                          is_driver ? "version" : library->product->key);
        g_autofree char *earlier = trait->value;
        trait->value = g_strconcat(earlier ?: "", earlier ? " and " : "", library->version, NULL);
        trait->file = object_file(library->object);
    }
}

static void add_objects(GTree *traits, const struct process *process)
{
    FOR_EACH(const struct object *, object, process->objects) {
        g_autofree char *stem = soname_stem(object->path);
        const struct product *product = product_of(object->path);
        const char *build = field_text(object->fields, FIELD_build_id, "");
        g_autofree char *short_build = g_strndup(build, 12);
        if (*build && product && object->name.library != CUDA_LIBRARY_CUPTI)
            set(traits, TRAIT_BUILD, stem, short_build)->file = object_file(object);
        if (object_has_own_runtime(object))
            set(traits, TRAIT_RUNTIME, stem, "static");
        else if (!product && process_knows_runtimes(process) && process_used_gpu(process))
            set(traits, TRAIT_RUNTIME, stem, "shared");
    }
}

static void add_device_code(GTree *traits, const struct process *process,
                            const struct field_list *code)
{
    const struct object *object =
        code ? process_object_at(process, field_number(code, FIELD_address, 0), code->ticks) : NULL;
    if (!object || product_of(object->path))
        return;
    g_autoptr(GPtrArray) targets = field_texts(code, FIELD_target);
    g_ptr_array_add(targets, NULL);
    g_autofree char *list = g_strjoinv(" ", (char **)targets->pdata);
    g_autofree char *stem = soname_stem(object->path);
    set(traits, TRAIT_ARCHITECTURES, stem, list)->file = object_file(object);
}

static void add_code(GTree *traits, const struct process *process)
{
    FOR_EACH(const struct field_list *, record, process->records) {
        g_autofree char *kernel =
            record->kind == CUDATRACE_RECORD_FIRST_LAUNCH
                ? kernel_name(process, field_number(record, FIELD_kernel, 0), record->ticks)
                : NULL;
        if (kernel)
            set(traits, TRAIT_KERNEL, kernel, "ran");
        if (record->kind == CUDATRACE_RECORD_DEVICE_CODE)
            add_device_code(traits, process, record);
    }
    FOR_EACH(const struct site *, site, process->sites)
        add_device_code(traits, process,
                        occurrence_attachment(site_first(site), CUDATRACE_RECORD_DEVICE_CODE));
}

/* Getters and polls are made as often as time allows. */
static void add_calls(GTree *traits, const struct process *process)
{
    for (guint id = 0; id < process->functions->len; id++) {
        const struct function *function = process_function(process, id);
        if (!function || !function->total.calls || function->class < FIRST_RECORDED_CLASS ||
            function->class == CLASS_LOOKUP)
            continue;
        g_autofree char *name = call_plain_name(*function->name ? function->name : "?");
        struct trait *trait = set(traits, TRAIT_CALLS, name, "0");
        g_autofree char *earlier = trait->value;
        trait->value = g_strdup_printf("%" PRIu64, (uint64_t)g_ascii_strtoull(earlier, NULL, 10) +
                                                       function->total.calls);
    }
}

static void add_machine(GTree *traits, const struct process *process)
{
    uint64_t version = field_number(process->driver, FIELD_version, 0);
    g_autofree char *release =
        g_strdup_printf("%" PRIu64 ".%" PRIu64, version / 1000, version % 1000 / 10);
    if (version)
        set(traits, TRAIT_DRIVER, "newest CUDA", release);
    g_autoptr(GPtrArray) devices = process_records(process, CUDATRACE_RECORD_DEVICE);
    FOR_EACH(const struct field_list *, device, devices) {
        g_autofree char *memory = text_bytes(field_number(device, FIELD_memory, 0));
        g_autofree char *name =
            g_strconcat("device ", field_text(device, FIELD_ordinal, "?"), NULL);
        g_autofree char *value =
            g_strdup_printf("%s (capability %s.%s, %s)", field_text(device, FIELD_name, "?"),
                            field_text(device, FIELD_capability_major, "?"),
                            field_text(device, FIELD_capability_minor, "?"), memory);
        set(traits, TRAIT_GPU, name, value);
    }
}

static char *without_preload(const char *list)
{
    g_auto(GStrv) entries = g_strsplit_set(list, ": ", -1);
    GString *others = g_string_new(NULL);
    for (char **entry = entries; *entry; entry++) {
        if (**entry && !g_str_equal(path_file_name(*entry), PRELOAD_FILE_NAME))
            text_append_item(others, ":", "%s", *entry);
    }
    return g_string_free(others, others->len == 0);
}

static void add_environment(GTree *traits, const struct process *process)
{
    if (!process->environment)
        return;
    FOR_EACH(const char *, variable, process->environment->clean) {
        g_auto(GStrv) parts = g_strsplit(variable, "=", 2);
        if (g_strv_length(parts) < 2 || text_matches(*parts, "RANK|^SLURM_|^OMPI_|^NVTX_", 0))
            continue;
        g_autofree char *value =
            g_str_equal(*parts, "LD_PRELOAD") ? without_preload(parts[1]) : g_strdup(parts[1]);
        if (value)
            set(traits, TRAIT_ENVIRONMENT, *parts, value);
    }
}

char *finding_trait_name(const struct finding *finding)
{
    struct entry *signature = finding_signature(finding);
    g_autofree char *topic = entry_topic(signature);
    entry_destroy(signature);
    return g_strdup(strchr(topic, ' ') + 1);
}

GTree *run_traits(const struct run *run, const struct run_survey *survey, const GPtrArray *findings)
{
    GTree *traits = g_tree_new_full(compare_names, NULL, g_free, (GDestroyNotify)trait_destroy);
    const struct process *busiest = NULL;
    add_libraries(traits, run, survey);
    FOR_EACH(const struct process *, process, run->processes) {
        if (!busiest || process_call_count(process, NULL) > process_call_count(busiest, NULL))
            busiest = process;
        add_machine(traits, process);
        add_objects(traits, process);
        add_code(traits, process);
        add_calls(traits, process);
    }
    add_environment(traits, busiest ?: run_leader(run));
    FOR_EACH(const struct finding *, finding, findings) {
        g_autofree char *name = finding_trait_name(finding);
        set(traits, TRAIT_FINDING, name, severity_name(finding->severity));
    }
    return traits;
}
