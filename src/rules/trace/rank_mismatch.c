/* Ranks that loaded other builds of a CUDA library, or of the driver, than most of the job. */
#include "cuda/products.h"
#include "model/ranks.h"
#include "rules/trace/detectors.h"

struct build {
    char *stem;
    const char *key;
    const struct object *object;
    GPtrArray *processes;
};

static void build_destroy(struct build *build)
{
    g_free(build->stem);
    g_ptr_array_unref(build->processes);
    g_free(build);
}

/* Paths may differ from host to host, and the files be the same. */
static const char *key_of(const struct object *object)
{
    const char *build_id = field_text(object->fields, FIELD_build_id, "");
    return *build_id ? build_id : field_text(object->fields, FIELD_size, "");
}

static void add_object(GPtrArray *builds, const struct process *process,
                       const struct object *object)
{
    g_autofree char *stem = soname_stem(object->path);
    FOR_EACH(struct build *, build, builds) {
        if (g_str_equal(build->key, key_of(object)) && g_str_equal(build->stem, stem)) {
            if (list_last(build->processes) != process)
                g_ptr_array_add(build->processes, (void *)process);
            return;
        }
    }
    struct build build = {g_steal_pointer(&stem), key_of(object), object, g_ptr_array_new()};
    g_ptr_array_add(build.processes, (void *)process);
    g_ptr_array_add(builds, g_memdup2(&build, sizeof build));
}

/* A process may well have two copies of one library. */
static bool share_a_rank(const struct build *a, const struct build *b)
{
    FOR_EACH(const struct process *, one, a->processes) {
        FOR_EACH(const struct process *, other, b->processes) {
            if (one->rank == other->rank)
                return true;
        }
    }
    return false;
}

static const struct build *commonest(const GPtrArray *builds, const char *stem)
{
    const struct build *found = NULL;
    FOR_EACH(const struct build *, build, builds) {
        if (g_str_equal(build->stem, stem) &&
            (!found || build->processes->len > found->processes->len))
            found = build;
    }
    return found;
}

static void report(struct diagnosis *diagnosis, const struct build *odd, const struct build *usual)
{
    g_autofree char *few = ranks_describe(odd->processes);
    g_autofree char *most = ranks_describe(usual->processes);
    const struct product *product = product_of(odd->object->path);
    bool is_driver = odd->object->name.library == CUDA_LIBRARY_DRIVER;
    struct finding *finding = finding_create(&rule_rank_mismatch, SEVERITY_WARNING,
                                             "%s loaded another build of %s than %s", few,
                                             product ? product->name : odd->stem, most);
    finding_add_text(finding, "library", odd->object->path);
    finding_add_evidence(finding, "loaded", "%s: %s", few, object_file(odd->object));
    finding_add_evidence(finding, "loaded", "%s: %s", most, object_file(usual->object));
    finding_add_fix(finding, "%s",
                    is_driver ? "give every host the same driver"
                              : "give every rank the same install, and the same LD_LIBRARY_PATH");
    diagnosis->process = odd->processes->pdata[0];
    diagnosis_report(diagnosis, finding, odd->object->loaded);
}

void detect_rank_mismatch(struct diagnosis *diagnosis)
{
    g_autoptr(GPtrArray) builds = LIST_OWNING(build_destroy);
    FOR_EACH(const struct process *, process, diagnosis->run->processes) {
        FOR_EACH(const struct object *, object, process->objects) {
            /* CUPTI is usually our own choice. */
            if (process->rank >= 0 && object->name.library != CUDA_LIBRARY_NONE &&
                object->name.library != CUDA_LIBRARY_CUPTI)
                add_object(builds, process, object);
        }
    }
    FOR_EACH(const struct build *, build, builds) {
        const struct build *usual = commonest(builds, build->stem);
        if (build != usual && !share_a_rank(build, usual))
            report(diagnosis, build, usual);
    }
}
