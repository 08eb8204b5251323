#include "intercept/pytorch_imports.h"

#include <string.h>

#include "intercept/import_slots.h"
#include "record/cxx_exceptions.h"
#include "store/writer.h"

static void (*real_throw)(void *object, const struct cxx_type *type, void (*destroy)(void *));

static void throw_for_pytorch(void *object, const struct cxx_type *type, void (*destroy)(void *))
{
    if (!guard_is_busy() && writer_is_own()) {
        KEEP_ERRNO;
        guard_enter(STACK_POSITION);
        cxx_exceptions_record_thrown(object, type);
        guard_leave();
    }
    real_throw(object, type, destroy);
}

void pytorch_imports_catch(const struct object *object)
{
    if (strcmp(object->soname, "libc10_cuda.so") != 0)
        return;
    void *target = import_slots_target(object, "__cxa_throw");
    if (!target || target == throw_for_pytorch || (real_throw && target != real_throw))
        return;
    real_throw = target;
    import_slots_redirect(object, "__cxa_throw", target, throw_for_pytorch);
}
