#include "log/matcher.h"

#include <string.h>

#include "support/lists.h"

#define BUCKET_BITS 16
#define REACH_BEHIND 480

struct compiled {
    const struct pattern *pattern;
    GRegex *behind;
    GRegex *ahead;
    size_t reach; /* how far back `behind` can start */
    bool is_retired;
};

struct literal {
    const char *text; /* not terminated */
    size_t length;
    struct compiled *owner;
    struct literal *next;
};

/* Nearly every place in a log starts no literal, which one look at a table shows. */
struct matcher {
    GPtrArray *patterns;
    GPtrArray *literals;
    guint16 first[1 << BUCKET_BITS]; /* an index into `literals`, plus one */
};

static size_t bucket_of(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    return (uint32_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16) * 0x9e3779b1U >>
           (32 - BUCKET_BITS);
}

static GRegex *compile(const char *start, const char *pattern, const char *end)
{
    g_autofree char *whole = pattern ? g_strconcat(start, pattern, end, NULL) : NULL;
    g_autoptr(GError) error = NULL;
    GRegex *regex =
        whole ? g_regex_new(whole, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, &error) : NULL;
    g_assert_no_error(error);
    return regex;
}

static void compiled_destroy(struct compiled *compiled)
{
    g_clear_pointer(&compiled->behind, g_regex_unref);
    g_clear_pointer(&compiled->ahead, g_regex_unref);
    g_free(compiled);
}

static void add_literal(struct matcher *matcher, struct literal given)
{
    g_assert(given.length >= 3);
    struct literal *literal = g_memdup2(&given, sizeof given);
    guint16 *first = &matcher->first[bucket_of(literal->text)];
    g_ptr_array_add(matcher->literals, literal);
    if (!*first) {
        *first = (guint16)matcher->literals->len;
        return;
    }
    struct literal *last = matcher->literals->pdata[*first - 1];
    while (last->next)
        last = last->next;
    last->next = literal;
}

static void add_pattern(struct matcher *matcher, const struct pattern *pattern)
{
    bool only_looks =
        pattern->behind && g_regex_match_simple("^(\\(\\?<[!=][^)]*\\))+$", pattern->behind, 0, 0);
    struct compiled given = {pattern, compile("(?:", pattern->behind, ")$"),
                             compile("", pattern->ahead, ""), only_looks ? 0 : REACH_BEHIND, false};
    struct compiled *compiled = g_memdup2(&given, sizeof given);
    g_ptr_array_add(matcher->patterns, compiled);
    for (const char *text = pattern->literals; *text; text += *text == '|') {
        size_t length = strcspn(text, "|");
        add_literal(matcher, (struct literal){text, length, compiled, NULL});
        text += length;
    }
}

struct matcher *matcher_create(void)
{
    const struct pattern *const lists[] = {build_patterns, program_patterns, ending_patterns,
                                           fact_patterns};
    struct matcher *matcher = g_new0(struct matcher, 1);
    matcher->patterns = LIST_OWNING(compiled_destroy);
    matcher->literals = LIST_OWNING(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (const struct pattern *pattern = lists[i]; pattern->literals; pattern++)
            add_pattern(matcher, pattern);
    }
    return matcher;
}

void matcher_destroy(struct matcher *matcher)
{
    g_ptr_array_unref(matcher->literals);
    g_ptr_array_unref(matcher->patterns);
    g_free(matcher);
}

void matcher_revive(struct matcher *matcher)
{
    FOR_EACH(struct compiled *, compiled, matcher->patterns)
        compiled->is_retired = false;
}

static size_t add_groups(const GRegex *regex, const GMatchInfo *info, char **parts, size_t count)
{
    for (int group = 1; regex && group <= g_regex_get_capture_count(regex); group++) {
        g_assert(count < MAX_PARTS);
        parts[count++] = g_match_info_fetch(info, group);
    }
    return count;
}

static void try_literal(const struct literal *literal, struct match *match, match_visitor *visit,
                        void *data)
{
    struct compiled *compiled = literal->owner;
    const struct log_line *line = match->line;
    g_autoptr(GMatchInfo) behind = NULL;
    g_autoptr(GMatchInfo) ahead = NULL;
    size_t next = match->start + (compiled->pattern->flags & WITH_LITERAL ? 0 : literal->length);
    if ((compiled->ahead && !g_regex_match_full(compiled->ahead, line->text, (gssize)line->length,
                                                (int)next, G_REGEX_MATCH_ANCHORED, &ahead, NULL)) ||
        (compiled->behind &&
         !g_regex_match_full(compiled->behind, line->text, (gssize)match->start,
                             (int)(match->start - MIN(match->start, compiled->reach)), 0, &behind,
                             NULL)))
        return;
    int end = 0;
    if (ahead)
        g_match_info_fetch_pos(ahead, 0, NULL, &end);
    match->pattern = compiled->pattern;
    match->end = MAX((size_t)end, match->start + literal->length);
    memset(match->parts, 0, sizeof match->parts);
    add_groups(compiled->ahead, ahead, match->parts,
               add_groups(compiled->behind, behind, match->parts, 0));
    for (size_t i = 0; i < MAX_PARTS; i++)
        match->parts[i] = match->parts[i] ?: g_strdup("");
    compiled->is_retired = !visit(match, data);
    for (size_t i = 0; i < MAX_PARTS; i++)
        g_free(match->parts[i]);
}

void matcher_scan(struct matcher *matcher, const struct log_line *line, match_visitor *visit,
                  void *data)
{
    struct match match = {.line = line};
    for (size_t at = line->from; at < line->to && at + 3 <= line->length; at++) {
        guint16 first = matcher->first[bucket_of(line->text + at)];
        match.start = at;
        for (const struct literal *literal = first ? matcher->literals->pdata[first - 1] : NULL;
             literal; literal = literal->next) {
            if (!literal->owner->is_retired && literal->length <= line->length - at &&
                memcmp(line->text + at, literal->text, literal->length) == 0)
                try_literal(literal, &match, visit, data);
        }
    }
}
