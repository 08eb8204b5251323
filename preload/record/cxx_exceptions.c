#include "record/cxx_exceptions.h"

#include <stdio.h>
#include <string.h>

#include "base/safe_memory.h"
#include "process/objects.h"
#include "process/origins.h"
#include "process/python_callers.h"
#include "record/exception.h"

#define PYTORCH_OUT_OF_MEMORY "N3c1016OutOfMemoryErrorE"
#define MAX_PYTORCH_MESSAGE 1024
#define MAX_TYPE_NAME 256

/* A std::exception_ptr is returned through memory, which in C takes a structure of this size. */
struct exception_pointer {
    void *object;
    void *padding[2];
};

struct standard_exception {
    const struct {
        void *destructors[2];
        const char *(*what)(const struct standard_exception *exception);
    } * functions;
};

struct cxx_library {
    const struct cxx_type *(*current_type)(void);
    struct exception_pointer (*current_exception)(void);
    const struct cxx_type *standard_type;
    bool (*catches)(const struct cxx_type *catcher, const struct cxx_type *thrown, void **object,
                    unsigned depth);
};

static struct cxx_library library_at(uintptr_t address)
{
    LOCKED;
    const struct object *object = objects_find(address);
    if (!object)
        return (struct cxx_library){0};
    const struct elf_image *image = &object->image;
    return (struct cxx_library){
        elf_image_find_export(image, "__cxa_current_exception_type"),
        elf_image_find_export(image, "_ZSt17current_exceptionv"),
        elf_image_find_export(image, "_ZTISt9exception"),
        elf_image_find_export(image,
                              "_ZNK10__cxxabiv117__class_type_info10__do_catchEPKSt9type_infoPPvj"),
    };
}

/* "" unless it is a std::exception. */
static const char *current_message(const struct cxx_library *library, const struct cxx_type *type)
{
    if (!library->current_exception || !library->standard_type || !library->catches)
        return "";
    void *object = library->current_exception().object;
    if (!object || !library->catches(library->standard_type, type, &object, 1))
        return "";
    const struct standard_exception *exception = object;
    return exception->functions->what(exception) ?: "";
}

static void record_here(const char *fate, const struct cxx_type *type, const char *message,
                        size_t length)
{
    /* As a symbol, which any demangler reads. A star marks a type that is local to its file. */
    char name[MAX_TYPE_NAME];
    snprintf(name, sizeof name, "_ZTS%s", type->name[0] == '*' ? type->name + 1 : type->name);
    const struct exception exception = {fate, arch_ticks(), name, message, length};
    struct stack stack;
    stack_capture(&stack);
    uint32_t python = python_stack_here();
    struct record_builder *record = exception_begin(&exception);
    if (!record)
        return;
    origin_add_fields(record, &stack, python);
    exception_end(&exception);
}

void cxx_exceptions_record_uncaught(uintptr_t caller)
{
    const struct cxx_library library = library_at(caller);
    const struct cxx_type *type = library.current_type ? library.current_type() : NULL;
    if (!type)
        return;
    const char *message = current_message(&library, type);
    record_here(FATE_UNCAUGHT, type, message, strlen(message));
}

/* Its what() would look up the names of a whole stack. Its first member is the plain message. */
void cxx_exceptions_record_thrown(const void *object, const struct cxx_type *type)
{
    struct {
        const void *functions;
        const char *message;
    } error;
    char message[MAX_PYTORCH_MESSAGE];
    if (strcmp(type->name, PYTORCH_OUT_OF_MEMORY) == 0 && safe_read(&error, object, sizeof error))
        record_here(FATE_THROWN, type, message,
                    safe_read_string(message, error.message, sizeof message));
}
