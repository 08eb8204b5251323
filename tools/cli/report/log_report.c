#include "cli/report/log_report.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/base/command.h"
#include "input/unpack.h"
#include "log/reader.h"
#include "rules/log/registry.h"
#include "support/lists.h"
#include "support/text.h"
#include "system/elf_file.h"
#include "trace/pack_reader.h"
#include "trace/reader.h"

#define MAX_FAILED_PARTS 64
#define MAX_FINDINGS_OF_PARTS 12

/* A file of an archive, or a cell of a notebook. Each is judged alone, since a build that succeeds
 * in one has not got over a failure in another. */
struct part {
    struct log log;
    char *file;
    char *cell;
};

struct reading {
    struct log_reader *reader; /* made when there is text for it */
    const char *name;
    struct saved_log *saved;
    bool has_whole;
    bool has_lines;
    bool has_failure;
    GHashTable *titles;
    char *first_unread; /* the complaint about it */
    unsigned unread_count;
};

static void part_destroy(struct part *part)
{
    log_deinit(&part->log);
    g_free(part->file);
    g_free(part->cell);
    g_free(part);
}

bool add_log_findings(const struct log *log, enum whereabouts whereabouts, bool has_failed,
                      GPtrArray *findings)
{
    struct log_survey survey;
    log_survey_init(&survey, log, whereabouts);
    g_ptr_array_extend_and_steal(findings, diagnose_log(log, &survey, has_failed));
    bool is_here = survey.is_here;
    log_survey_deinit(&survey);
    return is_here;
}

/* It goes first, since the line's number counts from there. */
static void add_place(struct finding *finding, const struct part *part)
{
    g_autoptr(GString) place = g_string_new(part->file);
    if (part->file)
        finding_add_text(finding, "log_file", part->file);
    if (part->cell) {
        finding_add_text(finding, "log_cell", part->cell);
        text_append_item(place, ", ", "the output of %s", part->cell);
    }
    finding_prepend_evidence(finding, "in", "%s", place->str);
}

static bool examine_parts(const GPtrArray *parts, enum whereabouts whereabouts, GPtrArray *findings)
{
    g_autoptr(GHashTable) titles = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_here = false;
    FOR_EACH(const struct part *, part, parts) {
        g_autoptr(GPtrArray) found = LIST_OWNING(finding_destroy);
        is_here |= add_log_findings(&part->log, whereabouts, false, found);
        while (found->len) {
            struct finding *finding = g_ptr_array_steal_index(found, 0);
            if (g_hash_table_contains(titles, finding->title)) {
                finding_destroy(finding);
                continue;
            }
            g_hash_table_add(titles, finding->title);
            add_place(finding, part);
            /* The order of parts says little about time, so known causes go first. */
            finding->first_time = findings->len;
            if (finding->rule == &rule_no_known_cause)
                finding->first_time += G_MAXUINT;
            g_ptr_array_add(findings, finding);
        }
    }
    findings_sort(findings);
    g_ptr_array_set_size(findings, (gint)MIN(findings->len, MAX_FINDINGS_OF_PARTS));
    return is_here;
}

bool add_saved_log_findings(const struct saved_log *log, enum whereabouts whereabouts,
                            GPtrArray *findings)
{
    if (log->failed_parts && log->failed_parts->len)
        return examine_parts(log->failed_parts, whereabouts, findings);
    return add_log_findings(&log->whole, whereabouts, false, findings);
}

void saved_log_deinit(struct saved_log *log)
{
    log_deinit(&log->whole);
    g_clear_pointer(&log->failed_parts, g_ptr_array_unref);
}

/* CI services hand out each line twice: in the log of its step, and in that of its job. */
static bool shows_new_failure(struct reading *reading, const struct log *log)
{
    g_autoptr(GPtrArray) findings = LIST_OWNING(finding_destroy);
    add_log_findings(log, LOG_FROM_ELSEWHERE, false, findings);
    bool is_new = false;
    FOR_EACH(const struct finding *, finding, findings)
        is_new |= g_hash_table_add(reading->titles, g_strdup(finding->title));
    return is_new;
}

static void feed_log(void *data, const char *bytes, size_t size)
{
    struct reading *reading = data;
    if (size == 0)
        return;
    reading->reader = reading->reader ?: log_reader_create();
    log_reader_feed(reading->reader, bytes, size);
}

static void end_log(void *data, struct log_place place, const char *problem)
{
    struct reading *reading = data;
    if (problem && reading->unread_count++ == 0) {
        reading->first_unread =
            place.file ? g_strdup_printf("in %s, %s is %s", reading->name, place.file, problem)
                       : g_strdup_printf("%s is %s", reading->name, problem);
    }
    if (!reading->reader)
        return;
    struct part part = {0};
    log_reader_finish(g_steal_pointer(&reading->reader), &part.log);
    reading->has_lines |= part.log.lines > 0;
    if (!place.file && !place.cell) {
        reading->saved->whole = part.log;
        reading->has_whole = true;
        reading->has_failure = problem && shows_new_failure(reading, &part.log);
    } else if (reading->saved->failed_parts->len < MAX_FAILED_PARTS &&
               shows_new_failure(reading, &part.log)) {
        part.file = g_strdup(place.file);
        part.cell = g_strdup(place.cell);
        g_ptr_array_add(reading->saved->failed_parts, g_memdup2(&part, sizeof part));
        reading->has_failure = true;
    } else {
        log_deinit(&part.log);
    }
}

/* What cannot be read hides no failure in the rest, but may have held the only one. */
static bool judge_unread(const struct reading *reading)
{
    complain("%s", reading->first_unread);
    if (reading->unread_count > 1)
        complain("in all, %u files in %s could not be read", reading->unread_count, reading->name);
    if (!reading->has_failure && reading->has_lines)
        complain("whether %s shows a failure is not known: the part that could be read shows none",
                 reading->name);
    return reading->has_failure;
}

static bool read_logs(int descriptor, const char *name, struct saved_log *log)
{
    g_autoptr(GHashTable) titles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GError) error = NULL;
    struct reading reading = {.name = name, .saved = log, .titles = titles};
    log->failed_parts = LIST_OWNING(part_destroy);
    bool is_read =
        unpack_logs(descriptor, name, &(struct log_sink){feed_log, end_log, &reading}, &error);
    if (!is_read) {
        end_log(&reading, (struct log_place){0}, NULL);
        complain("%s is %s", name, error->message);
    } else if (reading.unread_count) {
        is_read = judge_unread(&reading);
    } else if (!reading.has_lines) {
        complain("%s is empty; to keep a build's errors, use: make > LOG 2>&1", name);
        is_read = false;
    }
    g_free(reading.first_unread);
    if (!reading.has_whole)
        log_read_text("", &log->whole);
    if (!is_read)
        saved_log_deinit(log);
    return is_read;
}

static const char *what_else_it_is(const char *path)
{
    struct cudatrace_header header;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return "a folder; give a log, or for traces use cudatrace report";
    /* A pipe can be read only once. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    if (trace_read_header(path, &header, NULL))
        return "a trace; give it to cudatrace report";
    if (is_pack(path))
        return "a pack; give it to cudatrace report";
    return file_is_elf(path) ? "a program or a library; give it to cudatrace deps" : NULL;
}

bool read_log_file(const char *path, struct saved_log *log)
{
    bool is_input = g_str_equal(path, "-");
    const char *name = is_input ? "the input" : path;
    const char *other = what_else_it_is(is_input ? "/dev/stdin" : path);
    if (other) {
        complain("%s is %s", name, other);
        return false;
    }
    int descriptor = is_input ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        complain("cannot read %s: %s", path, g_strerror(errno));
        return false;
    }
    return read_logs(descriptor, name, log);
}
