#include "record/core_dump.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/guard.h"
#include "base/notice.h"
#include "base/real_functions.h"
#include "base/sandbox.h"
#include "base/settings.h"
#include "common/core_request.h"
#include "process/triage.h"
#include "record/fault_state.h"
#include "store/publisher.h"
#include "watch/assertions.h"
#include "watch/core_settings.h"
#include "watch/recent_arguments.h"

static _Alignas(uint64_t) char answer[MAX_CORE_RECORD_SIZE + 1];

/* Returns its pid, or 0. It gets no environment, and so no preload. */
static pid_t start_reader(const struct core_files *files, int output)
{
    char *arguments[] = {"cudatrace", CORE_READER_COMMAND, (char *)files->dump, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t reader = 0;
    int error = real_functions.posix_spawn(&reader, files->reader, &actions, NULL, arguments,
                                           (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    return error ? 0 : reader;
}

/* Returns the size of the answer. */
static size_t ask_reader(const struct core_files *files)
{
    int ends[2];
    if (!sandbox_allows(NEED_ANYTHING) || pipe2(ends, O_CLOEXEC) != 0)
        return 0;
    pid_t reader = start_reader(files, ends[1]);
    close(ends[1]);
    size_t length = 0;
    for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(ends[0], answer + length,
                                                           MAX_CORE_RECORD_SIZE - length))) > 0;)
        length += (size_t)size;
    close(ends[0]);
    if (reader)
        waitpid(reader, NULL, 0);
    return length;
}

/* The reader cannot tell an address from the program's data. */
static void add_field(struct record_builder *record, struct regions *regions, const char *field)
{
    char *argument = (char *)field_value(field, FIELD_argument);
    if (!argument) {
        fields_add_whole(record, field, SIZE_MAX);
    } else if (regions) {
        unsigned number = (unsigned)strtoul(argument, &argument, 10);
        recent_arguments_add_field(record, regions, number, strtoull(argument, NULL, 16));
    }
}

static void record_answer(const struct core_files *files, size_t length, uint64_t ticks,
                          bool was_requested)
{
    static _Alignas(uint64_t) char buffer[MAX_CORE_RECORD_SIZE + 4096];
    struct record_builder record;
    LOCKED;
    struct regions *regions = regions_create();
    fields_init(&record, buffer, sizeof buffer, CUDATRACE_RECORD_CORE, guard_thread_id(), ticks);
    fields_add(&record, FIELD_reason, "%s", was_requested ? "timeout" : "fault");
    if (files->stack_limit)
        fields_add(&record, FIELD_stack_limit, "%" PRIu64, files->stack_limit);
    if (length < sizeof(struct cudatrace_fields))
        fields_add(&record, FIELD_error, "the cudatrace command did not finish reading it");
    for (size_t at = sizeof(struct cudatrace_fields); at < length && answer[at];
         at += strlen(answer + at) + 1)
        add_field(&record, regions, answer + at);
    if (regions)
        regions_destroy(regions);
    fields_finish(&record);
    writer_emit(ALLOTMENT_FAULT, buffer);
    if (!was_requested)
        notice("a kernel has faulted; with core dumps on, the driver now aborts the process");
}

static bool has_launcher_asked(const struct core_files *files)
{
    char path[PATH_MAX + sizeof CORE_DUE_NAME];
    snprintf(path, sizeof path, "%s/" CORE_DUE_NAME, settings.registry);
    return *files->pipe && access(path, F_OK) == 0;
}

static void answer_launcher(const struct core_files *files)
{
    char path[sizeof files->pipe + sizeof CORE_DONE_SUFFIX];
    snprintf(path, sizeof path, "%s" CORE_DONE_SUFFIX, files->pipe);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        close(descriptor);
}

static void wait_for_end(void)
{
    for (;;)
        pause();
}

/* The dump is the user's to keep, and may be as large as the GPU's memory. */
static void note_users_dump(const char *path)
{
    fault_state_preserve(NULL, NULL);
    {
        LOCKED;
        struct record_builder *record = writer_begin(CUDATRACE_RECORD_CORE);
        fields_add(record, FIELD_reason, "fault");
        fields_add(record, FIELD_path, "%s", path);
        writer_end(ALLOTMENT_FAULT);
    }
    triage_note_failure();
    publisher_publish();
}

void core_dump_record(void)
{
    static bool has_begun;
    const struct core_files *files = core_settings_files();
    bool has_dump =
        files && (access(files->dump, F_OK) == 0 || __atomic_load_n(&has_begun, __ATOMIC_RELAXED));
    if (!has_dump && core_settings_own_file())
        note_users_dump(core_settings_own_file());
    if (!has_dump)
        return;
    if (__atomic_exchange_n(&has_begun, true, __ATOMIC_RELAXED))
        wait_for_end();
    uint64_t ticks = arch_ticks();
    bool was_requested = has_launcher_asked(files);
    if (!was_requested)
        fault_state_preserve(NULL, NULL);
    size_t length = ask_reader(files);
    unlink(files->dump);
    assertions_record(); /* another thread may have printed one meanwhile */
    record_answer(files, length, ticks, was_requested);
    triage_note_failure();
    publisher_publish();
    if (!was_requested)
        return;
    answer_launcher(files);
    /* If it died first, the job's other processes would leave the calls that they hang in. */
    wait_for_end();
}
