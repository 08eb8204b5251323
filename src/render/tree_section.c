#include "render/tree_section.h"

#include "cuda/code_targets.h"
#include "cuda/products.h"
#include "cuda/releases.h"
#include "render/sections.h"
#include "support/text.h"

#define MAX_INDENT 32

static json_t *candidates_json(const struct dependency *dependency)
{
    json_t *list = json_array();
    FOR_EACH(const struct candidate *, candidate, dependency->candidates)
        json_array_append_new(list, json_pack("{s:o, s:o, s:s}", "path", json_text(candidate->path),
                                              "source", json_text(candidate->source), "status",
                                              elf_status_name(candidate->status)));
    return list;
}

/* Prints what the file's device code was built for, and returns its targets. */
static json_t *add_device_code(struct section *section, const struct device_code *code, int indent)
{
    json_t *targets = json_array();
    for (unsigned i = 0; i < code->count; i++) {
        char name[CODE_TARGET_NAME_SIZE];
        code_target_name(&code->targets[i], name);
        json_array_append_new(targets, json_string(name));
    }
    g_autofree char *text = device_code_describe(code);
    if (code->count)
        section_print(section, "%*s  device code: %s", indent, "", text);
    return targets;
}

static void print_dependency(struct section *section, const struct dependency *dependency,
                             const char *version, int indent)
{
    const struct candidate *winner = list_last(dependency->candidates);
    bool says_more = *version && !g_str_equal(version, soname_version(dependency->name));
    if (dependency->file)
        section_print(section, "%*s%s => %s%s%s%s [%s]", indent, "", dependency->name,
                      dependency->path, says_more ? " (" : "", says_more ? version : "",
                      says_more ? ")" : "", winner->source);
    else
        section_print(section, "%*s%s => not found", indent, "", dependency->name);
    FOR_EACH(const struct candidate *, candidate, dependency->candidates) {
        if (candidate->status > ELF_MISSING)
            section_print(section, "%*s  ! %s %s [%s]", indent, "", candidate->path,
                          elf_status_phrase(elf_status_name(candidate->status)), candidate->source);
    }
}

/* Depth first, each library once, under the one that loads it. A chain can be thousands long. */
static json_t *add_dependencies(struct section *section, const struct resolver *resolver,
                                const GPtrArray *installed)
{
    json_t *list = json_array();
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_add(waiting, resolver->dependencies->pdata[0]);
    while (waiting->len > 0) {
        const struct dependency *dependency = g_ptr_array_steal_index(waiting, waiting->len - 1);
        for (guint i = resolver->dependencies->len; i-- > 0;) {
            if (((const struct dependency *)resolver->dependencies->pdata[i])->parent == dependency)
                g_ptr_array_add(waiting, resolver->dependencies->pdata[i]);
        }
        if (!dependency->parent)
            continue;
        int indent = 0;
        for (const struct dependency *above = dependency->parent; above && indent < MAX_INDENT;
             above = above->parent)
            indent += 2;
        const char *version = dependency->file && product_of(dependency->name)
                                  ? version_of_file(installed, dependency->file->real_path)
                                  : "";
        print_dependency(section, dependency, version, indent);
        json_array_append_new(list, json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "name",
                                              json_text(dependency->name), "path",
                                              json_text(dependency->path), "version",
                                              json_text(*version ? version : NULL), "needed_by",
                                              json_text(dependency->parent->path), "candidates",
                                              candidates_json(dependency), "device_code",
                                              add_device_code(section, &dependency->code, indent)));
    }
    return list;
}

static struct release_span built_for(const struct resolver *resolver, const GPtrArray *installed)
{
    g_autoptr(GPtrArray) sonames = g_ptr_array_new();
    const struct dependency *top = resolver->dependencies->pdata[0];
    FOR_EACH(const struct dependency *, dependency, resolver->dependencies)
        g_ptr_array_add(sonames, dependency == top && top->file->soname ? (char *)top->file->soname
                                                                        : dependency->name);
    struct release_span span = span_of_sonames(sonames);

    /* cuDNN links its runtime statically, so only its wheel's name tells. */
    g_autofree char *suffix =
        text_match(field_text(installed_file(installed, top->file->real_path), FIELD_package, ""),
                   "-cu(\\d\\d)\\b");
    unsigned major = suffix ? (unsigned)g_ascii_strtoull(suffix, NULL, 10) : 0;
    if (major)
        release_span_narrow(&span,
                            (struct release_span){RELEASE(major, 0), RELEASE(major, ANY_MINOR)});
    return span;
}

void section_add_tree(struct section *section, const struct resolver *resolver,
                      const GPtrArray *installed)
{
    const struct dependency *top = resolver->dependencies->pdata[0];
    struct release_span span = built_for(resolver, installed);
    g_autofree char *release = span.last ? release_span_describe(span) : NULL;
    if (!json_object_get(section->json, "files"))
        json_object_set_new(section->json, "files", json_array());
    else
        section_print(section, " ");
    section_print(section, "%s%s%s%s", top->path, release ? ": built for CUDA " : "",
                  release ? release : "",
                  top->file->needed->len ? "" : " (needs no shared library)");
    json_t *targets = add_device_code(section, &top->code, 0);
    json_array_append_new(json_object_get(section->json, "files"),
                          json_pack("{s:o, s:o, s:o, s:o}", "path", json_text(top->path),
                                    "built_for", json_text(release), "device_code", targets,
                                    "dependencies",
                                    add_dependencies(section, resolver, installed)));
}

void section_add_engine(struct section *section, const struct plan_facts *plan)
{
    g_autofree char *version = plan_version(plan);
    if (g_str_equal(plan->file.kind, "plan"))
        section_print(section, "%s: an engine of %s%s", plan->subject,
                      version ? "TensorRT " : "an unknown TensorRT", version ?: "");
    if (!json_object_get(section->json, "engines"))
        json_object_set_new(section->json, "engines", json_array());
    json_array_append_new(json_object_get(section->json, "engines"),
                          json_pack("{so ss so sI}", "path", json_text(plan->subject), "kind",
                                    plan->file.kind, "version", json_text(version), "size",
                                    (json_int_t)plan->size));
}
