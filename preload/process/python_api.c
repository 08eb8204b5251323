#include "process/python_api.h"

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
    python_api.PyExc_Exception = find(image, "PyExc_Exception", &has_all);
    return has_all;
}
