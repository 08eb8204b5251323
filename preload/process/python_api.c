#include "process/python_api.h"

#include "process/python_interpreter.h"

struct python_api python_api;

static void *find(const struct elf_image *image, const char *name, bool *has_all)
{
    void *found = elf_image_find_export(image, name);
    *has_all &= found != NULL;
    return found;
}

#define FIND_FUNCTION(result, name, ...) python_api.name = find(image, #name, &has_all);

bool python_api_find(const struct elf_image *image)
{
    bool has_all = true;
    PYTHON_FUNCTIONS(FIND_FUNCTION)
    python_api.PyExc_BaseException = find(image, "PyExc_BaseException", &has_all);
    python_api.PyImport_Inittab = find(image, "PyImport_Inittab", &has_all);
    python_api.PyExc_BaseExceptionGroup = elf_image_find_export(image, "PyExc_BaseExceptionGroup");
    python_api.PyFrame_GetCode = elf_image_find_export(image, "PyFrame_GetCode");
    python_api.header_size = python_header_size(python_is_free_threaded(image));
    python_api.minor = has_all ? python_minor_of(python_api.Py_GetVersion()) : 0;
    return has_all;
}
