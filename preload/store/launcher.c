#include "store/launcher.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "base/sandbox.h"
#include "base/settings.h"
#include "common/joined_text.h"
#include "cudatrace_format.h"
#include "store/file_io.h"

#define WAIT_MILLISECONDS 10
#define MAX_WAITS 300

static struct registry *registry;
static char registry_path[PATH_MAX + sizeof REGISTRY_FILE_NAME];

static void map_registry(void)
{
    struct stat status;
    snprintf(registry_path, sizeof registry_path, "%s/" REGISTRY_FILE_NAME, settings.registry);
    int descriptor = open(registry_path, TRACE_OPEN_FLAGS);
    if (descriptor < 0)
        return;
    if (fstat(descriptor, &status) == 0 && status.st_size == sizeof *registry) {
        void *space =
            mmap(NULL, sizeof *registry, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        registry = space == MAP_FAILED ? NULL : space;
    }
    close(descriptor);
}

bool launcher_is_listening(void)
{
    return registry && !__atomic_load_n(&registry->is_closed, __ATOMIC_RELAXED);
}

bool launcher_is_within_reach(void)
{
    return access(registry_path, R_OK | W_OK) == 0;
}

static bool advance(struct registry_slot *slot, uint32_t from, uint32_t to)
{
    return __atomic_compare_exchange_n(&slot->state, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

static struct registry_slot *claim_slot(void)
{
    for (int waits = 0; waits < MAX_WAITS && launcher_is_listening(); waits++) {
        for (size_t i = 0; i < REGISTRY_SLOTS; i++) {
            if (advance(&registry->slots[i], SLOT_FREE, SLOT_CLAIMED))
                return &registry->slots[i];
        }
        if (!sandbox_allows(NEED_RECORDING))
            break;
        registry_wait(&registry->slots->state, registry->slots->state, WAIT_MILLISECONDS);
    }
    __atomic_store_n(&registry->has_lost_messages, 1, __ATOMIC_RELAXED);
    return NULL;
}

static uint32_t next_order(void)
{
    return __atomic_add_fetch(&registry->last_order, 1, __ATOMIC_SEQ_CST);
}

static struct registry_slot *send_message(struct message message, const char *text)
{
    KEEP_ERRNO;
    struct registry_slot *slot = launcher_is_listening() ? claim_slot() : NULL;
    if (!slot)
        return NULL;
    slot->message = message;
    joined_text_start(slot->text, sizeof slot->text, text);
    advance(slot, SLOT_CLAIMED, SLOT_SENT);
    __atomic_add_fetch(&registry->bell, 1, __ATOMIC_RELEASE);
    if (sandbox_allows(NEED_RECORDING))
        registry_wake(&registry->bell);
    return slot;
}

static void set_in_file(size_t offset, uint32_t value)
{
    struct cudatrace_header header;
    int descriptor = *settings.launcher_file ? open(settings.launcher_file, TRACE_OPEN_FLAGS) : -1;
    if (descriptor < 0)
        return;
    if (read(descriptor, &header, sizeof header) == sizeof header &&
        memcmp(header.magic, CUDATRACE_MAGIC, sizeof header.magic) == 0 &&
        memcmp((char *)&header + offset, &value, sizeof value) != 0)
        file_write(descriptor, &value, sizeof value, offset);
    close(descriptor);
}

void launcher_greet(void)
{
    if (*settings.registry)
        map_registry();
    if (!registry)
        set_in_file(offsetof(struct cudatrace_header, preload_seen), 1);
    else if (!__atomic_load_n(&registry->has_seen_preload, __ATOMIC_RELAXED))
        __atomic_store_n(&registry->has_seen_preload, 1, __ATOMIC_RELAXED);
    if (registry && __atomic_load_n(&registry->wants_starts, __ATOMIC_SEQ_CST))
        send_message((struct message){MESSAGE_STARTED, next_order(), getpid(), .number = getppid()},
                     "");
}

void launcher_show_trace(const char *path, const struct stat *identity, char *alias,
                         size_t capacity)
{
    *alias = '\0';
    struct registry_slot *slot =
        send_message((struct message){MESSAGE_TRACE, .pid = getpid(), .device = identity->st_dev,
                                      .inode = identity->st_ino},
                     path);
    for (int waits = 0; slot && waits < MAX_WAITS && launcher_is_listening(); waits++) {
        if (__atomic_load_n(&slot->state, __ATOMIC_ACQUIRE) != SLOT_ANSWERED) {
            registry_wait(&slot->state, SLOT_SENT, WAIT_MILLISECONDS);
            continue;
        }
        if (slot->answer >= 0)
            snprintf(alias, capacity, "/proc/%d/fd/%d", registry->launcher, slot->answer);
        advance(slot, SLOT_ANSWERED, SLOT_FREE);
        return;
    }
}

void launcher_report_untraced(int error)
{
    if (registry)
        send_message((struct message){.kind = MESSAGE_UNTRACED, .number = error},
                     program_invocation_name);
    else if (sandbox_allows(NEED_RECORDING))
        set_in_file(offsetof(struct cudatrace_header, untraced_errno), (uint32_t)error);
}

uint32_t launcher_expect_obstacle(void)
{
    __atomic_store_n(&registry->wants_starts, 1, __ATOMIC_SEQ_CST);
    return next_order();
}

void launcher_report_obstacle(uint32_t order, pid_t pid, enum obstacle obstacle, const char *path)
{
    send_message((struct message){MESSAGE_OBSTACLE, order, pid, .number = (int32_t)obstacle}, path);
}

void launcher_retract_obstacle(pid_t pid)
{
    send_message((struct message){MESSAGE_NOT_STARTED, next_order(), pid, .number = 0}, "");
}
