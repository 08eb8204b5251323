#include "intercept/object_scan.h"

#include <inttypes.h>
#include <string.h>

#include "arch/arch.h"
#include "base/safe_memory.h"
#include "common/hash.h"
#include "intercept/pytorch_imports.h"
#include "intercept/symbol_hooks.h"
#include "intercept/tensorrt_imports.h"
#include "process/python_interpreter.h"
#include "store/session.h"
#include "store/writer.h"

__thread bool objects_arrive_privately;

/* The loader's counts at the last scan. */
static struct {
    unsigned long long loads;
    unsigned long long unloads;
    size_t listed;
} seen;

/* Those that have yet to be hooked, so that a load need not look at all. */
static struct {
    struct object *objects[OBJECT_CAPACITY];
    size_t count;
} unprepared;

/* Tells an object from another that was later loaded at the same address. */
static uint64_t fingerprint_of(const struct elf_image *image, const char *path)
{
    size_t size = 0;
    const unsigned char *build_id = elf_image_build_id(image, &size);
    uint64_t hash = hash_text(HASH_START, path);
    hash = hash_bytes(hash, build_id, size);
    return hash_bytes(hash, image->segments, image->segment_count * sizeof *image->segments);
}

static struct cuda_library_name identify(const struct elf_image *image, const char *path)
{
    const char *names[] = {elf_image_version_name(image), elf_image_soname(image), path};
    struct cuda_library_name name = {0};
    for (size_t i = 0; i < 3 && name.library == CUDA_LIBRARY_NONE; i++)
        name = cuda_library_identify(names[i]);
    return name;
}

static bool copy_texts(struct object *object, const char *path)
{
    size_t id_size = 0;
    const unsigned char *id = elf_image_build_id(&object->image, &id_size);
    const char *soname = elf_image_soname(&object->image);
    size_t size = strlen(path) + strlen(soname) + 2 * id_size + 3;
    if (size > object->texts_capacity) {
        object->texts = guard_allocate(2 * size);
        object->texts_capacity = object->texts ? 2 * size : 0;
    }
    if (!object->texts)
        return false;
    char *at = object->texts;
    object->path = at;
    object->soname = at = stpcpy(at, path) + 1;
    object->build_id = at = stpcpy(at, soname) + 1;
    for (size_t i = 0; i < 2 * id_size; i++)
        *at++ = "0123456789abcdef"[i % 2 ? id[i / 2] & 15 : id[i / 2] >> 4];
    *at = '\0';
    return true;
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)info;
    (void)size;
    ++*(unsigned long long *)count;
    return 0;
}

/* The newest objects come last in the loader's list. One of those may look like an entry and yet
 * be the same file, loaded again at the same address, with its slots bound afresh. */
static int mark_present(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    unsigned long long *remaining = data;
    bool may_be_new = (*remaining)-- <= info->dlpi_adds - seen.loads;
    struct elf_image image;
    elf_image_init(&image, info);
    struct object *object = object_table_at(&image);
    if (!object)
        return 0;
    object->is_present =
        !may_be_new || (object->image.dynamic == image.dynamic &&
                        object->fingerprint == fingerprint_of(&image, info->dlpi_name) &&
                        object_hooks_are_intact(object));
    object->is_prepared &= !may_be_new;
    return 0;
}

static void forget(struct object *object)
{
    if (writer_is_open()) {
        fields_add(writer_begin(CUDATRACE_RECORD_UNLOAD), FIELD_id, "%" PRIu32, object->id);
        writer_end(ALLOTMENT_OBJECTS);
    }
    symbol_hooks_release(object);
    python_interpreter_forget(object->id);
    object_table_remove(object);
}

static void forget_unloaded(void)
{
    for (struct object *object = NULL; (object = objects_next(object));)
        object->is_present = false;
    unsigned long long count = 0;
    dl_iterate_phdr(count_object, &count);
    dl_iterate_phdr(mark_present, &count);
    unprepared.count = 0;
    for (struct object *object = NULL; (object = objects_next(object));) {
        if (!object->is_present)
            forget(object);
        else if (!object->is_prepared)
            unprepared.objects[unprepared.count++] = object;
    }
    seen.listed = 0;
}

/* The loader only appends, so until it unloads, the start of its list is known. */
static int add_if_new(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    size_t *position = data;
    if (LIKELY((*position)++ < seen.listed))
        return 0;
    struct elf_image image;
    elf_image_init(&image, info);
    if (object_table_at(&image))
        return 0;
    struct object *object = objects_add(&image);
    if (!object) {
        writer_note_full("loaded libraries", true);
        return 0;
    }
    object->loaded_at = arch_ticks();
    object->is_private = objects_arrive_privately;
    if (!copy_texts(object, info->dlpi_name)) {
        object_table_remove(object);
        return 0;
    }
    object->fingerprint = fingerprint_of(&object->image, object->path);
    object->name = identify(&object->image, object->path);
    unprepared.objects[unprepared.count++] = object;
    if (writer_is_open())
        object_record(object);
    else if (object->name.library != CUDA_LIBRARY_NONE)
        session_open_trace();
    return 0;
}

/* Objects that arrive with a CUDA library were bound to it before it could be hooked. */
static void prepare_new_objects(void)
{
    bool has_new_hooks = false;
    for (size_t i = 0; i < unprepared.count; i++)
        has_new_hooks |= symbol_hooks_install(unprepared.objects[i]);
    for (size_t i = 0; i < unprepared.count; i++) {
        if (has_new_hooks)
            symbol_hooks_patch_slots(unprepared.objects[i]);
        pytorch_imports_catch(unprepared.objects[i]);
        tensorrt_imports_catch(unprepared.objects[i]);
        unprepared.objects[i]->is_prepared = true;
    }
    unprepared.count = 0;
}

/* Runs as a callback, once, for the loader's lock that keeps every object mapped meanwhile. */
static int scan_while_mapped(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    LOCKED;
    if (info->dlpi_subs != seen.unloads)
        forget_unloaded();
    if (info->dlpi_adds != seen.loads) {
        size_t position = 0;
        dl_iterate_phdr(add_if_new, &position);
        seen.listed = position;
    }
    seen.loads = info->dlpi_adds;
    seen.unloads = info->dlpi_subs;

    /* If an unprepared object is starting, this thread loaded it, and nobody else is relocating.
     * Otherwise this is the program's start-up, beside which another thread may be in dlopen. */
    const struct object *starting = objects_find(*(const uintptr_t *)data);
    if (starting && !starting->is_prepared)
        prepare_new_objects();
    return 1;
}

void objects_arrived(uintptr_t initialiser)
{
    if (session_is_off() || guard_is_locked())
        return;
    FORK_DELAYED;
    dl_iterate_phdr(scan_while_mapped, &initialiser);
}

static bool is_known(const struct link_map *map)
{
    LOCKED;
    return objects_find_map(map) != NULL;
}

void objects_adopt(const struct link_map *map)
{
    if (is_known(map))
        return;
    objects_arrived(0);
    LOCKED;
    struct object *object = (struct object *)objects_find_map(map);
    if (!object || object->is_prepared)
        return;
    /* Its constructors have run, and it is too late to patch slots. dlsym can still be served. */
    if (symbol_hooks_install(object))
        writer_note_gap("hooked-late", object->path);
    else if (symbol_hooks_are_bypassed(object))
        writer_note_gap("unhooked-caller", object->path);
}

static bool has_lost_called_object(void)
{
    LOCKED;
    for (const struct object *object = NULL; (object = objects_next(object));) {
        if ((object->edited_symbols || (object->path[0] && object_may_be_python(object))) &&
            !safe_is_readable(object->image.dynamic, 1))
            return true;
    }
    return false;
}

void objects_notice_departures(void)
{
    KEEP_ERRNO;
    if (!session_is_off() && !guard_is_locked() && has_lost_called_object())
        objects_arrived(0);
}
