/* A framework that refuses a library's version makes no call that fails. The trace shows only that
 * it asked, or came with another copy, and then stopped using CUDA. */
#include "rules/causes/older_copy.h"

#include "common/path.h"
#include "cuda/releases.h"
#include "model/ending.h"
#include "model/libraries.h"
#include "rules/evidence/startup.h"
#include "rules/trace/detectors.h"
#include "support/text.h"
#include "system/inventory.h"

/* Printing a traceback can take a module or two. */
#define MAX_LOADS_WHILE_FAILING 3

/* A loaded library, and the copy whose place it took. */
struct rivalry {
    const struct object *loaded;
    const char *better;
    const char *wanted_by;          /* NULL if the better copy is merely installed */
    const struct load *wanted_in;   /* the dlopen that wanted it, or NULL */
    const struct field_list *asked; /* the function that gave the version, or NULL */
    enum severity severity;
};

/* NULL if only the major version is known. */
static const char *exact_version(const struct diagnosis *diagnosis, const char *file)
{
    const char *version = version_of_file(diagnosis->survey->installed, file);
    return strchr(version, '.') ? version : NULL;
}

static bool is_comparable(const struct diagnosis *diagnosis, const char *file, const char *other)
{
    return exact_version(diagnosis, file) && exact_version(diagnosis, other);
}

/* Frameworks accept any patch of their minor version. */
static bool is_older(const struct diagnosis *diagnosis, const char *file, const char *other)
{
    if (!is_comparable(diagnosis, file, other))
        return false;
    g_autofree char *own = text_match(exact_version(diagnosis, file), "^(\\d*\\.?\\d*)");
    g_autofree char *theirs = text_match(exact_version(diagnosis, other), "^(\\d*\\.?\\d*)");
    return version_compare(own, theirs) < 0;
}

static const char *soname_of(const struct object *object)
{
    return field_text(object->fields, FIELD_soname, "");
}

/* A function is described at its first call, so the record has the time that a getter lacks. NULL
 * if the version was not asked for. */
static const struct field_list *version_question(const struct process *process,
                                                 enum cuda_library library)
{
    g_autoptr(GPtrArray) records = process_records(process, CUDATRACE_RECORD_FUNCTION);
    const struct field_list *question = NULL;
    FOR_EACH(const struct field_list *, record, records) {
        const struct function *function =
            process_function(process, field_number(record, FIELD_id, 0));
        if (function && function->library == library && function->total.calls &&
            text_matches(function->name, "(Get|Lib|nvrtc|nvJitLink)Version|GetProperty$", 0))
            question = record;
    }
    return question;
}

static bool went_on_after(const struct process *process, enum cuda_library library, uint64_t ticks)
{
    FOR_EACH(const struct field_list *, record, process->records) {
        const struct function *first_called =
            record->kind == CUDATRACE_RECORD_FUNCTION
                ? process_function(process, field_number(record, FIELD_id, 0))
                : NULL;
        bool is_use =
            first_called && first_called->library == library && first_called->class > CLASS_QUIET;
        bool is_new_context =
            record->kind == CUDATRACE_RECORD_CONTEXT && field_bytes(record, FIELD_handle);
        if (record->ticks > ticks && (is_use || is_new_context))
            return true;
    }
    return process_worked_after(process, ticks);
}

static const struct load *load_of_path(const struct process *process, const char *path)
{
    FOR_EACH(const struct load *, load, process->loads) {
        if (g_str_equal(field_text(load->result, FIELD_path, ""), path))
            return load;
    }
    FOR_EACH(const struct object *, object, process->objects) {
        if (g_str_equal(object->path, path))
            return object_load(process, object);
    }
    return NULL;
}

/* Only what was asked about can be blamed without the versions of both copies. */
static bool may_be_better(const struct diagnosis *diagnosis, const struct rivalry *rivalry,
                          const char *file)
{
    const char *loaded = object_file(rivalry->loaded);
    return is_older(diagnosis, loaded, file) ||
           (rivalry->asked && !is_comparable(diagnosis, loaded, file) &&
            !g_str_equal(loaded, file));
}

/* By a search path of its own, or by opening the other copy too. */
static void find_wanted(const struct diagnosis *diagnosis, struct rivalry *rivalry)
{
    const struct process *process = diagnosis->process;
    g_autoptr(GPtrArray) wanted = run_survey_wanted_copies(diagnosis->survey, process);
    FOR_EACH(const struct field_list *, problem, wanted) {
        const char *file = field_text(problem, FIELD_better, "");
        if (!g_str_equal(field_text(problem, FIELD_name, ""), soname_of(rivalry->loaded)) ||
            !may_be_better(diagnosis, rivalry, file))
            continue;
        rivalry->better = file;
        rivalry->wanted_by = field_text(problem, FIELD_needed_by, "");
        rivalry->wanted_in = load_of_path(process, rivalry->wanted_by);
    }
    FOR_EACH(const struct object *, other, process->objects) {
        const struct load *load = g_str_equal(soname_of(other), soname_of(rivalry->loaded))
                                      ? object_load(process, other)
                                      : NULL;
        if (rivalry->better || !load || !may_be_better(diagnosis, rivalry, object_file(other)))
            continue;
        rivalry->better = object_file(other);
        rivalry->wanted_by = field_text(load->request, FIELD_caller_path, "the program");
        rivalry->wanted_in = load;
    }
}

static const char *newer_installed(const struct diagnosis *diagnosis, const struct object *loaded)
{
    FOR_EACH(const struct field_list *, library, diagnosis->survey->installed) {
        const char *file = field_text(library, FIELD_file, "");
        if (installed_answers_to(library, NULL, soname_of(loaded)) &&
            is_older(diagnosis, object_file(loaded), file))
            return file;
    }
    return NULL;
}

static bool is_among_last_loads(const struct process *process, const struct load *load)
{
    unsigned later = 0;
    FOR_EACH(const struct load *, other, process->loads) {
        if (other->request->ticks > load->result->ticks)
            later++;
    }
    return later <= MAX_LOADS_WHILE_FAILING;
}

/* False if nothing shows that the copy mattered. A script may only print a version, or import a
 * framework and die of something else, so a weak sign makes only a note. */
static bool judge(const struct diagnosis *diagnosis, struct rivalry *rivalry)
{
    const struct process *process = diagnosis->process;
    const struct load *load = rivalry->wanted_in;
    if (!rivalry->better || (!rivalry->asked && !(load && load->result)) ||
        went_on_after(process, rivalry->loaded->name.library,
                      rivalry->asked ? rivalry->asked->ticks : load->request->ticks))
        return false;
    bool has_failed = process->outcome == OUTCOME_FAILED;
    if (has_failed && (rivalry->asked || is_among_last_loads(process, load)))
        rivalry->severity = SEVERITY_ERROR;
    else if (rivalry->asked && rivalry->wanted_by)
        rivalry->severity = SEVERITY_WARNING; /* the preload takes such a trace for clean */
    else
        rivalry->severity = SEVERITY_NOTE;
    return true;
}

static void find_chooser(const struct process *process, const struct object *loaded,
                         struct older_copy *copy, char **entry)
{
    const struct load *load = object_load(process, loaded);
    const char *request = load ? field_text(load->request, FIELD_name, "") : "";
    bool was_opened_itself = sonames_share_stem(request, loaded->path);
    if (load)
        copy->loaded_by = path_file_name(
            was_opened_itself ? field_text(load->request, FIELD_caller_path, "the program")
                              : request);
    else
        copy->loaded_by = path_file_name(((struct object *)process->objects->pdata[0])->path);
    if (strstr(field_variable_text(process->environment, "LD_PRELOAD", ""), loaded->path)) {
        copy->variable = "LD_PRELOAD";
        *entry = g_strdup(loaded->path);
        return;
    }
    if (was_opened_itself && strchr(request, '/'))
        return;
    g_auto(GStrv) entries =
        library_path_entries(field_text(process->identity, FIELD_library_path, NULL));
    for (char **folder = entries; *folder && !*entry; folder++) {
        g_autofree char *path = g_build_filename(*folder, path_file_name(loaded->path), NULL);
        if (g_str_equal(path, loaded->path)) {
            copy->variable = "LD_LIBRARY_PATH";
            *entry = g_strdup(*folder);
        }
    }
}

static struct finding *create(const struct diagnosis *diagnosis, const struct rivalry *rivalry)
{
    const struct process *process = diagnosis->process;
    const char *file = object_file(rivalry->loaded);
    struct older_copy copy = {
        .product = product_of(rivalry->loaded->path),
        .file = file,
        .version = exact_version(diagnosis, file),
        .better = rivalry->better,
        .better_version = exact_version(diagnosis, rivalry->better),
        .wanted_by = rivalry->wanted_by ? path_file_name(rivalry->wanted_by) : NULL,
    };
    g_autofree char *entry = NULL;
    find_chooser(process, rivalry->loaded, &copy, &entry);
    copy.entry = entry;
    struct finding *finding = older_copy_create(&copy, rivalry->severity);
    g_autofree char *ending = process_describe_ending(process);
    finding->succeeded_without_gpu = startup_succeeded_without_gpu(diagnosis);
    if (rivalry->asked)
        finding_add_evidence(finding, "asked", "%s was called, and the GPU got no work after that",
                             field_text(rivalry->asked, FIELD_name, ""));
    finding_add_evidence(finding, "outcome", "the process %s%s", ending,
                         process->outcome == OUTCOME_SUCCEEDED ? ", but never used a GPU" : "");
    return finding;
}

static uint64_t time_of(const struct rivalry *rivalry)
{
    return rivalry->asked ? rivalry->asked->ticks : rivalry->wanted_in->request->ticks;
}

/* A framework asks one library after another, and stops at the one that it refuses. */
static int compare_rivalries(const void *left, const void *right)
{
    const struct rivalry *a = *(struct rivalry *const *)left;
    const struct rivalry *b = *(struct rivalry *const *)right;
    if (a->severity != b->severity)
        return a->severity > b->severity ? -1 : 1;
    if (!a->asked != !b->asked)
        return a->asked ? -1 : 1;
    return (time_of(a) < time_of(b)) - (time_of(a) > time_of(b));
}

static GPtrArray *list_rivalries(const struct diagnosis *diagnosis)
{
    GPtrArray *rivalries = LIST_OWNING(g_free);
    g_autoptr(GHashTable) sonames = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const struct object *, object, diagnosis->process->objects) {
        if (!cuda_library_is_high_level(object->name.library) || !product_of(object->path) ||
            !*soname_of(object) || !g_hash_table_add(sonames, (void *)soname_of(object)))
            continue;
        struct rivalry rivalry = {
            .loaded = object, .asked = version_question(diagnosis->process, object->name.library)};
        find_wanted(diagnosis, &rivalry);
        if (!rivalry.better && rivalry.asked)
            rivalry.better = newer_installed(diagnosis, object);
        if (judge(diagnosis, &rivalry))
            g_ptr_array_add(rivalries, g_memdup2(&rivalry, sizeof rivalry));
    }
    g_ptr_array_sort(rivalries, compare_rivalries);
    return rivalries;
}

void detect_older_copy(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    bool has_fallen_back = process->outcome == OUTCOME_SUCCEEDED && !run_used_gpu(diagnosis->run);
    if ((process->outcome != OUTCOME_FAILED && !has_fallen_back) ||
        diagnosis_has_error(diagnosis) || process_has_lost_records(process))
        return;
    g_autoptr(GPtrArray) rivalries = list_rivalries(diagnosis);
    if (rivalries->len == 0)
        return;
    const struct rivalry *lead = rivalries->pdata[0];
    struct finding *finding = create(diagnosis, lead);
    FOR_EACH(const struct rivalry *, other, rivalries) {
        if (other->loaded->name.library != lead->loaded->name.library)
            finding_add_evidence(finding, "also", "%s, in place of %s", object_file(other->loaded),
                                 other->better);
    }
    diagnosis_report(diagnosis, finding, time_of(lead));
}
