#include "render/sections.h"

#include "support/text.h"

void section_init(struct section *section)
{
    *section = (struct section){g_string_new(NULL), g_string_new(NULL), json_object()};
}

void section_deinit(struct section *section)
{
    g_string_free(section->text, TRUE);
    g_string_free(section->details, TRUE);
    json_decref(section->json);
}

json_t *json_text(const char *bytes)
{
    g_autofree char *clean = bytes ? text_clean(bytes, -1) : NULL;
    return clean ? json_string(clean) : json_null();
}

void section_print(struct section *section, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *clean = text_clean(line, -1);
    g_string_append_printf(section->text, "%s\n", g_strchomp(clean));
}

void section_fold(struct section *section)
{
    if (section->text->len)
        text_append_item(section->details, "\n", "%s", section->text->str);
    g_string_truncate(section->text, 0);
}

void section_add_libraries(struct section *section, const struct run *run,
                           const struct run_survey *survey)
{
    json_t *libraries = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const struct process *, process, run->processes) {
        FOR_EACH(const struct object *, object, process->objects) {
            const char *file = object_file(object);
            if (object->name.library == CUDA_LIBRARY_NONE || !g_hash_table_add(seen, (void *)file))
                continue;
            const char *version = version_of_file(survey->installed, file);
            if (json_array_size(libraries) == 0)
                section_print(section, "CUDA libraries:");
            section_print(section, "  %-12s %s", version, file);
            json_array_append_new(libraries, json_pack("{s:s, s:s, s:s}", "soname",
                                                       field_text(object->fields, FIELD_soname, ""),
                                                       "version", version, "path", file));
        }
    }
    json_object_set_new(section->json, "libraries", libraries);
}
