#include "exports/loader.h"

#include <stdlib.h>
#include <string.h>

#include "arch/arch.h"
#include "base/guard.h"
#include "base/load_error.h"
#include "base/real_functions.h"
#include "common/loader_words.h"
#include "exports/lifecycle.h"
#include "intercept/load_records.h"
#include "intercept/object_scan.h"
#include "intercept/python_endings.h"
#include "process/objects.h"
#include "store/session.h"

#define EPILOGUE_SEARCH_BYTES 64

/* The return address of the real dlopen that this thread entered through an epilogue. */
static __thread const void **return_slot;

/* From the routing of a request to the function that serves it. */
static __thread const void *chosen_epilogue;

/* The last request that this thread handed over without seeing its outcome. */
static __thread uint32_t unanswered_id;

/* The caller's RPATH, RUNPATH and $ORIGIN play no part in opening a plain path. */
static bool depends_on_caller(const char *name)
{
    return name && (!strchr(name, '/') || strchr(name, '$'));
}

static const void *find_epilogue(uintptr_t caller)
{
    static const ElfW(Sxword) tags[] = {DT_INIT, DT_FINI};
    Dl_info info;
    struct link_map *map = NULL;
    if (!real_functions.dladdr1((const void *)caller, &info, (void **)&map, RTLD_DL_LINKMAP))
        return NULL;
    LOCKED;
    const struct object *object = objects_find_map(map);
    const void *epilogue = NULL;
    for (size_t i = 0; i < 2 && object && !epilogue; i++) {
        const void *function = elf_image_table(&object->image, tags[i]);
        size_t size = function ? elf_image_code_size(&object->image, (uintptr_t)function) : 0;
        if (size > 0)
            epilogue = arch_find_epilogue(
                function, size < EPILOGUE_SEARCH_BYTES ? size : EPILOGUE_SEARCH_BYTES);
    }
    return epilogue;
}

static void *call_loader(const struct load_request *request)
{
    uintptr_t name = (uintptr_t)request->name;
    uintptr_t mode = (uintptr_t)request->mode;
    const void *epilogue = depends_on_caller(request->name) ? chosen_epilogue : NULL;
    if (!epilogue) {
        return request->has_namespace
                   ? real_functions.dlmopen(request->namespace, request->name, request->mode)
                   : real_functions.dlopen(request->name, request->mode);
    }
    void *handle =
        request->has_namespace
            ? call_through_epilogue((uintptr_t)request->namespace, name, mode,
                                    real_functions.dlmopen, epilogue, &return_slot)
            : call_through_epilogue(name, mode, 0, real_functions.dlopen, epilogue, &return_slot);
    return_slot = NULL;
    return handle;
}

static void *load(struct load_request *request)
{
    load_record_request(request);
    void *handle = call_loader(request);

    KEEP_ERRNO;
    if (handle) {
        /* A handle is the object's link map. Asking dlinfo would erase a constructor's error. */
        if (!request->has_namespace || request->namespace == LM_ID_BASE)
            objects_adopt(handle);
        load_record_success(request, handle);
        python_endings_watch();
        return handle;
    }
    struct load_error error;
    load_error_take(&error);
    char *english = load_error_in_english(error.text);
    load_record_failure(request, english);
    free(english);
    python_endings_watch();
    load_error_give_back(&error);
    return NULL;
}

static void *traced_dlopen(const char *name, int mode)
{
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    struct load_request request = {.name = name, .mode = mode, .caller = caller};
    return load(&request);
}

static void *traced_dlmopen(Lmid_t namespace, const char *name, int mode)
{
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    struct load_request request = {.name = name,
                                   .mode = mode,
                                   .caller = caller,
                                   .has_namespace = true,
                                   .namespace = namespace};
    return load(&request);
}

/* False where the request must go to the real function as it is. */
static bool can_watch(struct load_request *request)
{
    lifecycle_start();
    unanswered_id = 0;
    if (guard_is_busy() || guard_is_locked() || session_is_off())
        return false;
    KEEP_ERRNO;
    if (!depends_on_caller(request->name) || (chosen_epilogue = find_epilogue(request->caller)))
        return true;
    request->is_unwatched = true;
    load_record_request(request);
    unanswered_id = request->mode & RTLD_NOLOAD ? 0 : request->id;
    return false;
}

void *route_dlopen(const char *name, int mode, uintptr_t unused, uintptr_t caller)
{
    (void)unused;
    struct load_request request = {.name = name, .mode = mode, .caller = caller};
    return can_watch(&request) ? (void *)traced_dlopen : (void *)real_functions.dlopen;
}

void *route_dlmopen(Lmid_t namespace, const char *name, int mode, uintptr_t caller)
{
    struct load_request request = {.name = name,
                                   .mode = mode,
                                   .caller = caller,
                                   .has_namespace = true,
                                   .namespace = namespace};
    return can_watch(&request) ? (void *)traced_dlmopen : (void *)real_functions.dlmopen;
}

void loader_objects_arrived(void)
{
    if (return_slot)
        arch_restore_return_address(return_slot);
    return_slot = NULL;
    if (unanswered_id)
        load_record_late_outcome(unanswered_id, NULL);
    unanswered_id = 0;
}

EXPORTED int dlclose(void *handle)
{
    lifecycle_start();
    int result = real_functions.dlclose(handle);
    if (!guard_is_busy())
        objects_notice_departures();
    return result;
}

EXPORTED char *dlerror(void)
{
    lifecycle_start();
    char *text = load_error_read();
    /* An undefined symbol may be a later dlsym's complaint about a library that did load. */
    if (text && unanswered_id && !strstr(text, LOADER_UNDEFINED)) {
        KEEP_ERRNO;
        char *english = load_error_in_english(text);
        load_record_late_outcome(unanswered_id, english ?: text);
        free(english);
    }
    unanswered_id = 0;
    return text;
}
