#include "baseline/file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

#define MAX_MEBIBYTES 64
#define MAX_LINE_BYTES 16384

struct reader {
    struct baseline *baseline;
    const char *path;
    bool only_suppresses;
    GString *comments;  /* since the last entry */
    GHashTable *claims; /* what may be said only once -> the entry that said it */
};

void baseline_init(struct baseline *baseline)
{
    *baseline = (struct baseline){LIST_OWNING(entry_destroy), g_strdup("")};
}

void baseline_deinit(struct baseline *baseline)
{
    g_ptr_array_unref(baseline->entries);
    g_free(baseline->heading);
}

const struct entry *baseline_find(const struct baseline *baseline, enum entry_kind kind)
{
    FOR_EACH(const struct entry *, entry, baseline->entries) {
        if (entry->kind == kind)
            return entry;
    }
    return NULL;
}

static bool claim(struct reader *reader, struct entry *entry, int metric, GError **error)
{
    g_autofree char *topic = entry_topic(entry);
    g_autofree char *key = g_strdup_printf("%d %s", metric, topic);
    const struct entry *earlier = g_hash_table_lookup(reader->claims, key);
    if (!earlier)
        g_hash_table_insert(reader->claims, g_steal_pointer(&key), entry);
    else if (g_strcmp0(earlier->subject, entry->subject) != 0 ||
             earlier->limits[metric] != entry->limits[metric])
        FAIL(error, "this contradicts %s", earlier->place);
    return !*error;
}

/* If the later of two lines won, their order would matter. */
static bool is_consistent(struct reader *reader, struct entry *entry, GError **error)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        if (entry->metrics & 1U << metric && !claim(reader, entry, metric, error))
            return false;
    }
    return entry->kind != ENTRY_GPU || claim(reader, entry, 0, error);
}

static void end_heading(struct reader *reader)
{
    char *longer = g_strconcat(reader->baseline->heading, reader->comments->str, NULL);
    g_free(reader->baseline->heading);
    reader->baseline->heading = longer;
    g_string_truncate(reader->comments, 0);
}

static bool read_entry(struct reader *reader, const char *line, unsigned number, GError **error)
{
    struct entry *entry = entry_parse(line, error);
    if (!entry)
        return false;
    g_ptr_array_add(reader->baseline->entries, entry);
    entry->place = g_strdup_printf("%s:%u", reader->path, number);
    entry->comment_above = g_strdup(reader->comments->str);
    g_string_truncate(reader->comments, 0);
    if (reader->only_suppresses && entry->kind != ENTRY_SUPPRESS)
        FAIL(error, "a file of suppressions can have only suppress lines and comments");
    return !*error && is_consistent(reader, entry, error);
}

static bool read_line(struct reader *reader, const char *bytes, size_t length, unsigned number,
                      GError **error)
{
    if (length > MAX_LINE_BYTES) {
        FAIL(error, "a line can have at most %d bytes", MAX_LINE_BYTES);
        return false;
    }
    if (!g_utf8_validate_len(bytes, length, NULL)) {
        FAIL(error, "this is not UTF-8 text; save the file as UTF-8");
        return false;
    }
    g_autoptr(GString) copy = g_string_new_len(bytes, (gssize)length);
    g_string_replace(copy, "\uFEFF", "", 0);
    /* No-break spaces come from pasting, unless they are inside a name, which is then in quotes. */
    const char *space = strstr(copy->str, "\u00A0");
    if (space && space < copy->str + strcspn(copy->str, "'\""))
        g_string_replace(copy, "\u00A0", " ", 0);
    const char *line = g_strstrip(copy->str);
    if (*line == '#')
        g_string_append_printf(reader->comments, "%s\n", line);
    else if (*line)
        return read_entry(reader, line, number, error);
    else if (reader->baseline->entries->len == 0)
        end_heading(reader);
    return true;
}

static bool load(const char *path, char **contents, size_t *size, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        FAIL(error, "cannot read %s: %s", path, g_strerror(errno));
    else if (!S_ISREG(status.st_mode))
        FAIL(error, "%s is not a file", path);
    else if (status.st_size > (off_t)MAX_MEBIBYTES << 20)
        FAIL(error, "%s has over %d MiB, which is too much for a baseline", path, MAX_MEBIBYTES);
    return !*error && g_file_get_contents(path, contents, size, error);
}

static bool read_file(struct baseline *baseline, const char *path, bool only_suppresses,
                      GError **error)
{
    g_autofree char *contents = NULL;
    size_t size = 0;
    if (!load(path, &contents, &size, error))
        return false;
    g_autoptr(GString) comments = g_string_new(NULL);
    g_autoptr(GHashTable) claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reader reader = {baseline, path, only_suppresses, comments, claims};
    unsigned number = 1;
    for (size_t start = 0, end = 0; start < size; start = ++end, number++) {
        while (end < size && contents[end] != '\n' &&
               (contents[end] != '\r' || contents[end + 1] == '\n'))
            end++;
        if (!read_line(&reader, contents + start, end - start, number, error)) {
            g_prefix_error(error, "%s:%u: ", path, number);
            return false;
        }
    }
    end_heading(&reader);
    return true;
}

bool baseline_read(struct baseline *baseline, const char *path, GError **error)
{
    if (read_file(baseline, path, false, error) && !baseline_find(baseline, ENTRY_FORMAT))
        FAIL(error, "%s:1: this is not a baseline, as it lacks the line: format " BASELINE_FORMAT,
             path);
    return !*error;
}

bool baseline_read_suppressions(struct baseline *baseline, const char *path, GError **error)
{
    return read_file(baseline, path, true, error);
}

struct line {
    const struct entry *entry;
    char *text;
};

static int compare_lines(const void *left, const void *right)
{
    const struct line *a = left;
    const struct line *b = right;
    return (int)a->entry->kind - (int)b->entry->kind ?: strcmp(a->text, b->text);
}

static void line_clear(struct line *line)
{
    g_free(line->text);
}

char *baseline_text(const struct baseline *baseline)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    g_array_set_clear_func(lines, (GDestroyNotify)line_clear);
    FOR_EACH(const struct entry *, entry, baseline->entries)
        g_array_append_vals(lines, &(struct line){entry, entry_text(entry)}, 1);
    g_array_sort(lines, compare_lines);

    GString *text = g_string_new(baseline->heading);
    const struct line *previous = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        const struct entry *entry = line->entry;
        if (previous ? entry->kind != previous->entry->kind && entry->kind > ENTRY_GPU
                     : text->len > 0)
            g_string_append_c(text, '\n');
        g_string_append(text, entry->comment_above ?: "");
        /* Of equal lines the last is written, under the comments of all. */
        if (i + 1 == lines->len || !g_str_equal(line->text, line[1].text))
            g_string_append_printf(text, "%s%s%s\n", line->text, entry->comment_after ? "  " : "",
                                   entry->comment_after ?: "");
        else if (entry->comment_after)
            g_string_append_printf(text, "%s\n", entry->comment_after);
        previous = line;
    }
    return g_string_free(text, FALSE);
}

bool baseline_write(const struct baseline *baseline, const char *path, GError **error)
{
    g_autofree char *text = baseline_text(baseline);
    /* A build folder may hold only a link to the one in the sources. */
    g_autofree char *target = realpath(path, NULL);
    struct stat status = {.st_mode = 0666};
    stat(path, &status);
    return g_file_set_contents_full(target ?: path, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    (int)(status.st_mode & 0777), error);
}
