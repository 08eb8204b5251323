#include "rules/evidence/tensorrt_messages.h"

#include "model/stack.h"
#include "rules/causes/messages.h"
#include "rules/evidence/evidence.h"
#include "support/text.h"

#define MAX_ERRORS_READ 32
#define MAX_WARNINGS_SHOWN 2

static const char *text_of(const struct field_list *line)
{
    return field_text(line, FIELD_text, "");
}

/* The builder says only that it has no kernel. Its warnings say why it passed over each. */
static struct finding *refine(struct finding *finding, const GPtrArray *warnings)
{
    if (!warnings->len || !g_str_equal(finding->rule->name, "tensorrt-no-implementation") ||
        !text_matches(text_of(list_last(warnings)),
                      "(?i)insufficient (memory|workspace)|memory is insufficient", 0))
        return finding;
    const char *node = finding_text_fact(finding, "node");
    struct finding *refined =
        finding_create(rule_named("tensorrt-workspace"), SEVERITY_ERROR,
                       "the builder had too little memory for each kernel that can run %s%s",
                       *node ? "node " : "a node", node);
    if (*node)
        finding_add_text(refined, "node", node);
    finding_add_fix(refined, "raise the workspace's limit, as with trtexec "
                             "--memPoolSize=workspace:4096, and free the GPU of other work");
    finding_add_fix(refined, "or lower the profile's maximum shapes, or build in FP16");
    finding_destroy(finding);
    return refined;
}

static bool is_from_parser(const struct process *process, const struct field_list *line)
{
    FOR_EACH(const struct object *, object, process->objects) {
        if (strstr(object->path, "/libnvonnxparser") && stack_includes(line, object))
            return true;
    }
    return false;
}

/* The parser's log names the node in a line of its own. NULL if there is none. */
static const char *line_about_node(const GPtrArray *errors)
{
    FOR_EACH(const struct field_list *, line, errors) {
        if (strstr(text_of(line), "While parsing node number "))
            return text_of(line);
    }
    return NULL;
}

/* The ONNX parser asks for a plugin only if it has no importer for an operation. It says so in a
 * line that is no error, and so is not in the trace. */
static char *message_of(const struct process *process, const struct field_list *line,
                        const char *node_line)
{
    const char *text = field_bytes(line, FIELD_text) ?: "";
    if (strstr(text, "find plugin") && is_from_parser(process, line))
        return g_strconcat(text, "\nAttempting to import as plugin", NULL);
    return g_strjoin("\n", text, strstr(text, "Plugin not found") ? node_line : NULL, NULL);
}

static struct finding *add_parsed_node(struct finding *finding, const char *node_line,
                                       const struct field_list *telling)
{
    g_autofree char *logged =
        text_match(node_line ?: "", "While parsing node (number \\d+ \\[.*\\])");
    g_autofree char *number = text_match(text_of(telling), "^In node (\\d+) ");
    g_autofree char *name = text_match(text_of(telling), "^In node \\d+ with name: (\\S+) and ");
    if (logged)
        finding_add_evidence(finding, "node", "%s", logged);
    else if (number)
        finding_add_evidence(finding, "node", "number %s%s%s", number, name ? ", named " : "",
                             name ?: "");
    return finding;
}

struct finding *finding_for_errors(const struct process *process, const GPtrArray *errors,
                                   const GPtrArray *warnings, const struct field_list **telling)
{
    static const enum signature_rank ranks[] = {RANK_SPECIFIC, RANK_GENERAL};
    const char *node_line = line_about_node(errors);
    for (size_t rank = 0; rank < G_N_ELEMENTS(ranks); rank++) {
        for (guint i = 0; i < errors->len && i < MAX_ERRORS_READ; i++) {
            *telling = errors->pdata[i];
            g_autofree char *message = message_of(process, *telling, node_line);
            struct finding *finding = finding_for_message(message, ranks[rank], SEVERITY_ERROR);
            if (finding)
                return add_parsed_node(refine(finding, warnings), node_line, *telling);
        }
    }
    *telling = errors->len ? errors->pdata[0] : NULL;
    return NULL;
}

static void add_line(struct finding *finding, const char *label, const struct field_list *line)
{
    g_autofree char *text = g_strdelimit(g_strdup(field_bytes(line, FIELD_text) ?: ""), "\n", ' ');
    finding_add_evidence(finding, label, "%s", g_strchomp(text));
}

void evidence_tensorrt_error(struct finding *finding, const struct field_list *error)
{
    if (!error)
        return;
    add_line(finding, "tensorrt", error);
    if (!*finding_evidence(finding, "layer"))
        evidence_ranges(finding, field_bytes(error, FIELD_ranges));
}

void evidence_tensorrt_warnings(struct finding *finding, const GPtrArray *warnings)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    FOR_EACH(struct field_list *, line, warnings) {
        /* Nearly every run gets this advice. */
        if (!strstr(text_of(line), "CUDA lazy loading"))
            g_ptr_array_add(shown, line);
    }
    for (guint i = shown->len > MAX_WARNINGS_SHOWN ? shown->len - MAX_WARNINGS_SHOWN : 0;
         i < shown->len; i++)
        add_line(finding, "warned", shown->pdata[i]);
}
