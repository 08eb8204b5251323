#include "signatures/template.h"

#include <stdbool.h>
#include <string.h>

#include "support/error.h"
#include "support/lists.h"
#include "support/spellings.h"

#define SHORTEST_LITERAL 3
#define LONGEST_LITERAL 32
#define NAME_LETTERS G_CSET_a_2_z G_CSET_DIGITS "_"
#define GAP "..."
#define QUOTED_WORDS "(?<=[ (=:]')[^ '][^']{0,300}(?=')"

enum piece_kind {
    PIECE_NONE, /* beyond either end */
    PIECE_BYTE,
    PIECE_SPACE,
    PIECE_QUOTE,
    PIECE_WORD,
    PIECE_WORDS,
    PIECE_GAP,
    PIECE_EXPRESSION,
};

struct piece {
    enum piece_kind kind;
    char byte;
    bool is_named;
    const char *expression; /* not terminated */
    int expression_length;
};

static struct piece piece_at(const GArray *pieces, size_t index)
{
    return index < pieces->len ? g_array_index(pieces, struct piece, index) : (struct piece){0};
}

static const char *closing_brace(const char *opening)
{
    unsigned depth = 0;
    for (const char *at = opening; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '{')
            depth++;
        else if (*at == '}' && --depth == 0)
            return at;
    }
    return NULL;
}

/* Returns what follows the part. */
static const char *read_part(const char *opening, struct piece *piece, GPtrArray *names,
                             GError **error)
{
    const char *closing = closing_brace(opening);
    size_t name_length = strspn(opening + 1, NAME_LETTERS);
    const char *after_name = opening + 1 + name_length;
    piece->is_named = name_length > 0;
    if (closing && *after_name == ':') {
        piece->kind = PIECE_EXPRESSION;
        piece->expression = after_name + 1;
        piece->expression_length = (int)(closing - piece->expression);
    } else if (piece->is_named && after_name == closing) {
        piece->kind = PIECE_WORD;
    } else if (piece->is_named && g_str_has_prefix(after_name, GAP "}")) {
        piece->kind = PIECE_WORDS;
    } else {
        FAIL(error, "\"%.20s\" does not start a part such as {name}; write a brace as \\{",
             opening);
        return NULL;
    }
    if (piece->is_named)
        g_ptr_array_add(names, g_strndup(opening + 1, name_length));
    return closing + 1;
}

/* Its row of `spellings`, or NULL. */
static const char *const *spelling_at(const char *text)
{
    for (size_t i = 0; !g_ascii_isalnum(*text) && i < spelling_count; i++) {
        if (*text == *spellings[i][0] && g_str_has_prefix(text, spellings[i][0]))
            return spellings[i];
    }
    return NULL;
}

/* Spaces and quotation marks are reduced as they are in a log's lines. */
static void add_byte(GArray *pieces, char byte)
{
    bool follows_space = piece_at(pieces, pieces->len - 1).kind == PIECE_SPACE;
    struct piece piece = {.kind = PIECE_BYTE, .byte = byte};
    if (g_ascii_isspace(byte))
        piece = (struct piece){.kind = PIECE_SPACE, .byte = ' '};
    else if (byte == '\'' || byte == '"' || byte == '`')
        piece.kind = PIECE_QUOTE;
    if (follows_space && (piece.kind == PIECE_SPACE || byte == ':'))
        g_array_set_size(pieces, pieces->len - 1);
    g_array_append_val(pieces, piece);
}

static bool read_pieces(const char *at, GArray *pieces, GPtrArray *names, GError **error)
{
    while (at && *at) {
        const char *const *spelling = spelling_at(at);
        struct piece piece = {.kind = PIECE_GAP};
        if (*at == '{') {
            at = read_part(at, &piece, names, error);
            g_array_append_val(pieces, piece);
        } else if (*at == '.' && g_str_has_prefix(at, GAP)) {
            at += strlen(GAP);
            g_array_append_val(pieces, piece);
        } else if (spelling) {
            for (const char *byte = spelling[1]; *byte; byte++)
                add_byte(pieces, *byte);
            at += strlen(spelling[0]);
        } else {
            at += *at == '\\' && (at[1] == '{' || at[1] == '}') ? 1 : 0;
            add_byte(pieces, *at++);
        }
    }
    return at != NULL;
}

static bool is_wordlike(struct piece piece)
{
    return piece.kind == PIECE_WORD || piece.kind == PIECE_WORDS ||
           (piece.kind == PIECE_BYTE && g_ascii_isalnum(piece.byte));
}

static bool is_last_to_match(const GArray *pieces, size_t index)
{
    struct piece next = piece_at(pieces, ++index);
    while (next.kind == PIECE_QUOTE || next.kind == PIECE_SPACE)
        next = piece_at(pieces, ++index);
    return next.kind == PIECE_NONE;
}

/* "Xid 79" is not in "Xid 790". */
static bool bounds_a_number(struct piece neighbour)
{
    return neighbour.kind == PIECE_NONE || neighbour.kind == PIECE_GAP ||
           neighbour.kind == PIECE_SPACE;
}

static void append_byte(GString *expression, const GArray *pieces, size_t index)
{
    char byte = piece_at(pieces, index).byte;
    bool is_digit = g_ascii_isdigit(byte);
    if (is_digit && bounds_a_number(piece_at(pieces, index - 1)))
        g_string_append(expression, "(?<!\\d)");
    if (g_ascii_ispunct(byte))
        g_string_append_c(expression, '\\');
    g_string_append_c(expression, byte);
    if (is_digit && bounds_a_number(piece_at(pieces, index + 1)))
        g_string_append(expression, "(?!\\d)");
}

static void append_piece(GString *expression, const GArray *pieces, size_t index)
{
    struct piece piece = piece_at(pieces, index);
    bool is_last = piece.kind != PIECE_BYTE && is_last_to_match(pieces, index);
    if (piece.kind == PIECE_WORD)
        g_string_append(expression, "'?");
    if (piece.is_named)
        g_string_append_printf(expression, "(?<part%zu>", index);
    switch (piece.kind) {
    case PIECE_SPACE:
        g_string_append(expression, is_wordlike(piece_at(pieces, index - 1)) &&
                                            is_wordlike(piece_at(pieces, index + 1))
                                        ? TEMPLATE_WORD_SPACE
                                        : " ?+");
        break;
    case PIECE_QUOTE:
        /* Without its closing mark, 'triton' is still not the start of tritonclient. */
        g_string_append(expression,
                        is_last && is_wordlike(piece_at(pieces, index - 1)) ? "(?!\\w)'?" : "'?");
        break;
    case PIECE_WORD:
        /* What ends a sentence is no part of its last word. */
        g_string_append(expression, QUOTED_WORDS "|");
        g_string_append(expression, is_last ? "[^ ']{0,300}[^ '.,;:)]" : "[^ ']{1,300}");
        break;
    case PIECE_WORDS:
        g_string_append(expression, is_last ? ".{1,300}" : ".{1,300}?");
        break;
    case PIECE_GAP:
        g_string_append(expression, ".{0,300}?");
        break;
    case PIECE_EXPRESSION:
        g_string_append_printf(expression, "(?:%.*s)", piece.expression_length, piece.expression);
        break;
    default:
        append_byte(expression, pieces, index);
    }
    if (piece.is_named)
        g_string_append_c(expression, ')');
    if (piece.kind == PIECE_WORD)
        g_string_append(expression, "'?");
}

static char *expression_for(const GArray *pieces, size_t from, size_t to)
{
    GString *expression = g_string_new(NULL);
    for (size_t index = from; index < to; index++)
        append_piece(expression, pieces, index);
    return g_string_free(expression, from == to);
}

/* The length of the plain text from here on, without a space at its end. */
static size_t text_length_at(const GArray *pieces, size_t start)
{
    size_t length = 0;
    for (size_t index = start; index < pieces->len; index++) {
        enum piece_kind kind = g_array_index(pieces, struct piece, index).kind;
        if (kind == PIECE_BYTE)
            length = index - start + 1;
        else if (kind != PIECE_SPACE || index == start)
            break;
    }
    return length;
}

static bool compile(struct template *template, const GArray *pieces, GError **error)
{
    size_t start = 0;
    size_t longest = 0;
    for (size_t index = 0, length = 0; index < pieces->len; index += MAX(length, 1)) {
        length = text_length_at(pieces, index);
        template->text_length += length;
        if (length > longest) {
            start = index;
            longest = length;
        }
    }
    if (longest < SHORTEST_LITERAL) {
        FAIL(error, "a template needs %d bytes of plain text in a row", SHORTEST_LITERAL);
        return false;
    }
    if (template->part_names->len > MAX_TEMPLATE_PARTS) {
        FAIL(error, "a template can have %d named parts at most", MAX_TEMPLATE_PARTS);
        return false;
    }
    template->literal = g_malloc0(LONGEST_LITERAL + 1);
    for (size_t i = 0; i < MIN(longest, LONGEST_LITERAL); i++)
        template->literal[i] = piece_at(pieces, start + i).byte;
    g_strchomp(template->literal);
    template->behind = expression_for(pieces, 0, start);
    template->ahead = expression_for(pieces, start, pieces->len);
    return true;
}

struct template *template_create(const char *text, unsigned line, GError **error)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    struct template *template = g_new0(struct template, 1);
    template->part_names = LIST_OWNING(g_free);
    template->line = line;
    if (read_pieces(text, pieces, template->part_names, error) && compile(template, pieces, error))
        return template;
    template_destroy(template);
    return NULL;
}

void template_destroy(struct template *template)
{
    g_free(template->literal);
    g_free(template->behind);
    g_free(template->ahead);
    g_ptr_array_unref(template->part_names);
    g_free(template);
}
