#include "objects.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch.h"
#include "lifecycle.h"
#include "symbol_hooks.h"
#include "writer.h"

#define OBJECT_CAPACITY 8192

static struct object objects[OBJECT_CAPACITY];
static size_t object_limit; /* no entry at or above it is in use */
static uint32_t last_id;

/* The loader's counts at the last scan. */
static struct {
    unsigned long long loads;
    unsigned long long unloads;
} seen;

struct object *objects_next(const struct object *previous)
{
    for (size_t i = previous ? (size_t)(previous - objects) + 1 : 0; i < object_limit; i++) {
        if (objects[i].id)
            return &objects[i];
    }
    return NULL;
}

uint32_t objects_last_id(void)
{
    return last_id;
}

const struct object *objects_find(uintptr_t address)
{
    /* The kernel leaves holes between the loader's segments, and libraries get mapped into them. */
    const struct object *innermost = NULL;
    for (const struct object *object = NULL; (object = objects_next(object));) {
        if (address >= object->image.start && address < object->image.end &&
            (!innermost || object->image.start > innermost->image.start))
            innermost = object;
    }
    return innermost;
}

const struct object *objects_find_map(const struct link_map *map)
{
    const struct object *object = objects_find((uintptr_t)map->l_ld);
    bool is_same = object && object->image.dynamic == map->l_ld &&
                   object->image.bias == map->l_addr && strcmp(object->path, map->l_name) == 0 &&
                   symbol_hooks_are_intact(object);
    return is_same ? object : NULL;
}

const char *object_path(const struct object *object)
{
    static char program[PATH_MAX];
    if (object->path[0])
        return object->path;
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    program[length > 0 ? length : 0] = '\0';
    return program;
}

static uint32_t hash_bytes(uint32_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619;
    return hash;
}

/* Tells an object from another that was later loaded at the same address. */
static uint32_t fingerprint_of(const struct elf_image *image, const char *path)
{
    size_t size = 0;
    const unsigned char *build_id = elf_image_build_id(image, &size);
    uint32_t hash = hash_bytes(2166136261, path, strlen(path));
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

static void record_file(struct record_builder *record, const char *path)
{
    static char resolved[PATH_MAX];
    struct stat status;
    if (!realpath(path, resolved) || stat(resolved, &status) != 0)
        return;
    fields_add(record, "file=%s", resolved);
    fields_add(record, "size=%jd", (intmax_t)status.st_size);
    fields_add(record, "modified=%jd", (intmax_t)status.st_mtime);
}

static void record_object(const struct object *object)
{
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_OBJECT);
    fields_add(record, "id=%" PRIu32, object->id);
    fields_add(record, "loaded=%" PRIu64, object->loaded_at);
    fields_add(record, "bias=%#" PRIxPTR, object->image.bias);
    fields_add(record, "start=%#" PRIxPTR, object->image.start);
    fields_add(record, "end=%#" PRIxPTR, object->image.end);
    fields_add(record, "path=%s", object_path(object));
    fields_add(record, "soname=%s", object->soname);
    record_file(record, object_path(object));
    if (object->name.library != CUDA_LIBRARY_NONE) {
        fields_add(record, "library=%s", cuda_library_label(object->name.library));
        fields_add(record, "major=%u", object->name.major);
        fields_add(record, "minor=%u", object->name.minor);
    }
    fields_add(record, "build_id=%s", object->build_id);
    writer_end(BUDGET_OBJECTS);
}

void objects_record_all(void)
{
    for (struct object *object = NULL; (object = objects_next(object));)
        record_object(object);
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
    for (struct object *object = NULL; (object = objects_next(object));) {
        if (object->image.bias != info->dlpi_addr || object->image.segments != info->dlpi_phdr)
            continue;
        struct elf_image image;
        elf_image_init(&image, info);
        object->is_present = object->image.dynamic == image.dynamic &&
                             object->fingerprint == fingerprint_of(&image, info->dlpi_name) &&
                             symbol_hooks_are_intact(object);
        object->is_settled &= !may_be_new;
        break;
    }
    return 0;
}

static void forget_unloaded(void)
{
    for (struct object *object = NULL; (object = objects_next(object));)
        object->is_present = false;
    unsigned long long count = 0;
    dl_iterate_phdr(count_object, &count);
    dl_iterate_phdr(mark_present, &count);
    for (struct object *object = NULL; (object = objects_next(object));) {
        if (object->is_present)
            continue;
        if (writer_is_open()) {
            fields_add(writer_begin(CUDATRACE_RECORD_UNLOAD), "id=%" PRIu32, object->id);
            writer_end(BUDGET_OBJECTS);
        }
        symbol_hooks_release(object);
        object->id = 0;
    }
}

static int add_if_new(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    (void)data;
    size_t free_index = object_limit;
    for (size_t i = 0; i < object_limit; i++) {
        if (!objects[i].id)
            free_index = i;
        else if (objects[i].image.segments == info->dlpi_phdr)
            return 0;
    }
    if (free_index == OBJECT_CAPACITY)
        return 0;
    if (free_index == object_limit)
        object_limit++;
    struct object *object = &objects[free_index];
    *object = (struct object){.texts = object->texts,
                              .texts_capacity = object->texts_capacity,
                              .loaded_at = arch_ticks()};
    elf_image_init(&object->image, info);
    if (!copy_texts(object, info->dlpi_name))
        return 0;
    object->id = ++last_id;
    object->fingerprint = fingerprint_of(&object->image, object->path);
    object->name = identify(&object->image, object->path);
    if (writer_is_open())
        record_object(object);
    else if (object->name.library != CUDA_LIBRARY_NONE)
        lifecycle_open_trace();
    return 0;
}

/* Objects that arrive with a CUDA library were bound to it before it could be hooked. */
static void settle_new_objects(void)
{
    bool has_new_hooks = false;
    for (struct object *object = NULL; (object = objects_next(object));) {
        if (!object->is_settled)
            has_new_hooks |= symbol_hooks_install(object);
    }
    for (struct object *object = NULL; (object = objects_next(object));) {
        if (!object->is_settled && has_new_hooks)
            symbol_hooks_patch_slots(object);
        object->is_settled = true;
    }
}

/* Runs as a callback, once, for the loader's lock that keeps every object mapped meanwhile. */
static int scan_while_mapped(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    LOCKED;
    if (info->dlpi_subs != seen.unloads)
        forget_unloaded();
    if (info->dlpi_adds != seen.loads)
        dl_iterate_phdr(add_if_new, NULL);
    seen.loads = info->dlpi_adds;
    seen.unloads = info->dlpi_subs;

    /* If an unsettled object is starting, this thread loaded it, and nobody else is relocating.
     * Otherwise this is the program's start-up, beside which another thread may be in dlopen. */
    const struct object *starting = objects_find(*(const uintptr_t *)data);
    if (starting && !starting->is_settled)
        settle_new_objects();
    return 1;
}

void objects_arrived(uintptr_t initialiser)
{
    if (lifecycle_is_off() || guard_is_locked())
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
    if (!object || object->is_settled)
        return;
    /* Its constructors have run, and it is too late to patch slots. dlsym can still be served. */
    if (symbol_hooks_install(object))
        writer_note_gap("hooked-late", object->path);
    else if (symbol_hooks_are_bypassed(object))
        writer_note_gap("unhooked-caller", object->path);
}
