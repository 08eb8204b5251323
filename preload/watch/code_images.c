#include "watch/code_images.h"

#include <inttypes.h>

#include "base/safe_memory.h"
#include "common/device_code.h"
#include "process/object_table.h"
#include "watch/kernels.h"
#include "watch/resources.h"

static uintptr_t image_of_module(uintptr_t module)
{
    LOCKED;
    const struct resource *resource = resources_find(RESOURCE_MODULE, module);
    return resource ? resource->size : 0;
}

static uintptr_t image_of(const struct call *call)
{
    const struct function *function = call->function;
    if (function->library != CUDA_LIBRARY_DRIVER || function->source_count < 2)
        return 0;
    if (call_kernel(call))
        return image_of_module(kernels_module(call_kernel(call)));
    if (function_is_named(function, "cuModuleLoadData*") ||
        function_is_named(function, "cuModuleLoadFatBinary") ||
        function_is_named(function, "cuLibraryLoadData"))
        return call_argument(call, 1);
    if (function_is_named(function, "cuLinkAddData"))
        return call_argument(call, 2);
    return image_of_module(call_argument(call, 1)) ?: image_of_module(call_argument(call, 2));
}

static bool read_memory(UNUSED void *data, void *target, uint64_t address, size_t size)
{
    return safe_read(target, (const void *)address, size);
}

static void add_fields(struct record_builder *record, uintptr_t image)
{
    struct device_code code = {0};
    device_code_add(&code, read_memory, NULL, image);
    fields_add(record, FIELD_address, "%#" PRIxPTR, image);
    for (unsigned i = 0; i < code.count; i++) {
        char name[CODE_TARGET_NAME_SIZE];
        code_target_name(&code.targets[i], name);
        fields_add(record, FIELD_target, "%s", name);
    }
}

void code_images_describe(const struct call *call, struct occurrence *occurrence)
{
    uintptr_t image = image_of(call);
    struct record_builder *record =
        image ? occurrence_attach(occurrence, CUDATRACE_RECORD_DEVICE_CODE) : NULL;
    if (record)
        add_fields(record, image);
}

void code_images_note(uintptr_t image)
{
    LOCKED;
    struct object *object = objects_find(image);
    if (!object || object->name.library != CUDA_LIBRARY_NONE ||
        object->code_generation == guard_generation())
        return;
    object->code_generation = guard_generation();
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_DEVICE_CODE);
    fields_add(record, FIELD_object, "%" PRIu32, object->id);
    add_fields(record, image);
    writer_end(ALLOTMENT_OBJECTS);
}
