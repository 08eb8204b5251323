#include "log/pattern_index.h"

#include "signatures/signatures.h"
#include "support/lists.h"
#include "support/text.h"

#define REACH_BEHIND 480

static struct pattern_index table;

static struct regex regex_for(const struct pattern *pattern, bool is_ahead, enum joint joint)
{
    const char *source = is_ahead ? pattern->ahead : pattern->behind;
    if (!source)
        return (struct regex){0};
    GString *whole = g_string_new("(?:");
    g_string_append_printf(whole, "%s)", source);
    if (!is_ahead)
        g_string_append(whole, bytes_seen_from_behind(pattern) ? "(?=.$)" : "$");
    if (pattern->template && joint == JOINT_NONE)
        g_string_replace(whole, TEMPLATE_WORD_SPACE, " ?", 0);
    return (struct regex){.source = g_string_free(whole, FALSE),
                          .options =
                              (is_ahead ? PCRE2_ANCHORED : 0) |
                              (pattern->template ? PCRE2_CASELESS | PCRE2_NO_AUTO_CAPTURE : 0)};
}

char *template_problem(const struct template *template)
{
    const struct pattern pattern = {
        .behind = template->behind, .ahead = template->ahead, .template = template};
    uint32_t groups = 0;
    for (int i = 0; i < 2 * JOINT_COUNT; i++) {
        struct regex regex = regex_for(&pattern, i % 2, (enum joint)(i / 2));
        char *problem = regex_compile(&regex);
        groups += regex.groups;
        regex_deinit(&regex);
        if (problem)
            return problem;
    }
    return groups == JOINT_COUNT * template->part_names->len
               ? NULL
               : g_strdup(
                     "a regular expression cannot have a named group; write {name:EXPRESSION}");
}

/* A template's space may be missing unless it parts two words, so only the bytes before
 * that are in known places. */
static size_t fixed_length(const struct literal *literal)
{
    const char *text = literal->text;
    size_t length = KEY_LENGTH;
    while (length < literal->length &&
           (!literal->owner->pattern.template || text[length] != ' ' ||
            (g_ascii_isalnum(text[length - 1]) && g_ascii_isalnum(text[length + 1]))))
        length++;
    return length;
}

static void append_literal(GArray **chain, struct literal literal)
{
    *chain = *chain ?: g_array_new(FALSE, FALSE, sizeof literal);
    g_array_append_val(*chain, literal);
}

static void add_literal(struct literal literal)
{
    g_assert(literal.length >= KEY_LENGTH);
    literal.head = head_of(literal.text, literal.length);
    size_t fixed = fixed_length(&literal);
    literal.head_mask = head_mask_of(fixed);
    /* A template's expression looks at its literal again. */
    if (literal.owner->pattern.template)
        literal.checked = MIN(fixed, sizeof literal.head + sizeof literal.neck);
    if (fixed > sizeof literal.head) {
        literal.neck = head_of(literal.text + sizeof literal.head, fixed - sizeof literal.head);
        literal.neck_mask = head_mask_of(fixed - sizeof literal.head);
    }
    guint16 *bucket = &table.buckets[bucket_of(literal.text)];
    if (!*bucket) {
        /* With the table full, its last chain serves the one bucket that is left. */
        if (table.chains->len <= G_MAXUINT16)
            g_ptr_array_add(table.chains, g_new0(struct chains, 1));
        *bucket = (guint16)(table.chains->len - 1);
    }
    struct chains *chains = table.chains->pdata[*bucket];
    append_literal(&chains->all, literal);
    append_literal(literal.owner->pattern.template && literal.head_mask == UINT64_MAX
                       ? &table.by_head[head_bucket_of(literal.head)]
                       : &chains->not_by_head,
                   literal);
}

static void add_pattern(const struct pattern *pattern)
{
    struct indexed_pattern *indexed = g_new0(struct indexed_pattern, 1);
    bool only_looks = !pattern->template && pattern->behind &&
                      text_matches(pattern->behind, "^(\\(\\?<[!=][^)]*\\))+$", 0);
    indexed->pattern = *pattern;
    indexed->number = table.patterns->len;
    indexed->reach = only_looks ? 0 : REACH_BEHIND;
    for (enum joint joint = 0; joint < JOINT_COUNT; joint++) {
        indexed->behind[joint] = regex_for(pattern, false, joint);
        indexed->ahead[joint] = regex_for(pattern, true, joint);
    }
    g_ptr_array_add(table.patterns, indexed);
    const char *separator = pattern->template ? "" : "|";
    for (const char *text = pattern->literals; *text; text += strspn(text, separator)) {
        size_t length = strcspn(text, separator);
        add_literal((struct literal){.text = text, .length = length, .owner = indexed});
        text += length;
    }
}

static void add_signature(const struct signature *signature)
{
    g_autoptr(GPtrArray) templates = signature_templates(signature);
    FOR_EACH(const struct template *, template, templates) {
        enum clue_kind kind = signature->rank == RANK_SUCCESS ? CLUE_SUCCESS : CLUE_SIGNATURE;
        bool is_message = g_ptr_array_find(signature->messages, template, NULL);
        add_pattern(&(struct pattern){.kind = is_message ? kind : CLUE_CONDITION,
                                      .literals = template->literal,
                                      .behind = template->behind,
                                      .ahead = template->ahead,
                                      .flags = WITH_LITERAL | (is_message ? NOT_IN_SOURCE : 0),
                                      .signature = signature,
                                      .template = template});
    }
}

const struct pattern_index *pattern_index(void)
{
    static guint indexed_signatures;
    if (!table.patterns) {
        const struct pattern *const lists[] = {build_patterns, program_patterns, table_patterns(),
                                               ending_patterns, fact_patterns};
        table.patterns = g_ptr_array_new();
        table.chains = g_ptr_array_new();
        g_ptr_array_add(table.chains, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
            for (const struct pattern *pattern = lists[i]; pattern->literals; pattern++)
                add_pattern(pattern);
        }
    }
    while (indexed_signatures < signatures()->len)
        add_signature(signatures()->pdata[indexed_signatures++]);
    return &table;
}
