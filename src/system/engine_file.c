#include "system/engine_file.h"

#include "support/text.h"
#include "system/root.h"

bool engine_file_read(const char *root, const char *path, struct plan_facts *plan)
{
    g_autofree char *local = root_local_path(root, path);
    g_autoptr(GMappedFile) file = local && g_file_test(local, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(local, FALSE, NULL)
                                      : NULL;
    if (!file)
        return false;
    const unsigned char *bytes = (const unsigned char *)g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    *plan =
        (struct plan_facts){.subject = path, .file = plan_file_identify(bytes, size), .size = size};
    if (!g_str_equal(plan->file.kind, "plan"))
        return text_matches(path, "(?i)\\.(engine|plan|trt|onnx)$", G_REGEX_RAW);
    plan->header = plan_header_read(bytes + plan->file.offset, size - plan->file.offset);
    return true;
}
