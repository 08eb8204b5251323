#include "intercept/gpu_users.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/load_error.h"
#include "base/sandbox.h"
#include "common/proc.h"
#include "intercept/private_load.h"
#include "store/publisher.h"
#include "watch/driver.h"

#define MAX_USERS 128

/* Some programs run out of memory all the time, and an answer takes milliseconds. */
#define NANOSECONDS_BETWEEN_QUESTIONS ((uint64_t)2000000000)
#define NANOSECONDS_OF_SAME_ANSWER ((uint64_t)60000000000)
#define SAME_BYTES_SHIFT 28

struct nvml_process {
    unsigned pid;
    uint64_t bytes; /* all ones where it is not known */
    unsigned instances[2];
};

typedef int process_lister(void *device, unsigned *count, struct nvml_process *processes);

static struct {
    bool was_loaded;
    int (*start)(void);
    int (*find_device)(const char *uuid, void **device);
    process_lister *list_computing;
    process_lister *list_drawing;
    int (*stop)(void);
} nvml;

static struct question {
    bool is_being_asked;
    uint64_t nanoseconds;
    struct crowding crowding;
} last;

void gpu_users_reset(void)
{
    last = (struct question){0};
}

static bool load_nvml(void)
{
    if (!nvml.was_loaded) {
        nvml.was_loaded = true;
        struct load_error pending;
        load_error_take(&pending);
        void *library = private_load("libnvidia-ml.so.1");
        if (library) {
            nvml.start = dlsym(library, "nvmlInit_v2");
            nvml.find_device = dlsym(library, "nvmlDeviceGetHandleByUUID");
            nvml.list_computing = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
            nvml.list_drawing = dlsym(library, "nvmlDeviceGetGraphicsRunningProcesses_v3");
            nvml.stop = dlsym(library, "nvmlShutdown");
        }
        load_error_give_back(&pending);
    }
    return nvml.start && nvml.find_device && nvml.list_computing && nvml.list_drawing && nvml.stop;
}

static void record_user(const struct nvml_process *user, const char *uuid, uint64_t ticks)
{
    _Alignas(uint64_t) char buffer[256];
    char path[32];
    char name[16];
    snprintf(path, sizeof path, "/proc/%u/comm", user->pid);
    struct record_builder record;
    fields_init(&record, buffer, sizeof buffer, CUDATRACE_RECORD_GPU_USER, guard_thread_id(),
                ticks);
    fields_add(&record, FIELD_uuid, "%s", uuid);
    fields_add(&record, FIELD_pid, "%u", user->pid);
    fields_add(&record, FIELD_bytes, "%" PRIu64, user->bytes);
    LOCKED;
    if (proc_read(path, name, sizeof name))
        fields_add(&record, FIELD_name, "%s", name);
    fields_finish(&record);
    writer_emit(ALLOTMENT_SHORTAGES, buffer);
}

static void record_list(process_lister *list, void *device, const char *uuid, uint64_t ticks)
{
    static struct nvml_process users[MAX_USERS];
    unsigned count = MAX_USERS;
    if (list(device, &count, users) != 0)
        return;
    for (unsigned i = 0; i < count; i++) {
        if (users[i].bytes != UINT64_MAX)
            record_user(&users[i], uuid, ticks);
    }
}

static void ask(int ordinal)
{
    uint64_t ticks = arch_ticks();
    char uuid[UUID_TEXT_SIZE];
    if (!driver_device_uuid(ordinal, uuid) || !load_nvml() || nvml.start() != 0)
        return;
    char name[48];
    snprintf(name, sizeof name, "GPU-%.8s-%.4s-%.4s-%.4s-%.12s", uuid, uuid + 8, uuid + 12,
             uuid + 16, uuid + 20);
    void *device = NULL;
    if (nvml.find_device(name, &device) == 0) {
        record_list(nvml.list_computing, device, uuid, ticks);
        record_list(nvml.list_drawing, device, uuid, ticks);
    }
    nvml.stop();
    publisher_publish();
}

static bool is_worth_asking(struct crowding crowding, uint64_t now)
{
    bool is_as_before =
        crowding.device == last.crowding.device &&
        crowding.bytes >> SAME_BYTES_SHIFT == last.crowding.bytes >> SAME_BYTES_SHIFT;
    return !last.nanoseconds ||
           now - last.nanoseconds >=
               (is_as_before ? NANOSECONDS_OF_SAME_ANSWER : NANOSECONDS_BETWEEN_QUESTIONS);
}

/* A library that is still in a call may hold locks, which the loader must not be mixed with. */
static bool is_inside_hooked_call(const struct thread *thread)
{
    for (uint32_t depth = 0; depth < thread->shared->depth; depth++) {
        if (thread->open_calls[depth].stack_position)
            return true;
    }
    return false;
}

__attribute__((cold, noinline)) void gpu_users_record(struct thread *thread)
{
    struct crowding crowding = thread->history.crowding;
    if (!crowding.bytes || is_inside_hooked_call(thread))
        return;
    thread->history.crowding.bytes = 0;
    if (!sandbox_allows(NEED_ANYTHING) ||
        __atomic_exchange_n(&last.is_being_asked, true, __ATOMIC_ACQUIRE))
        return;
    KEEP_ERRNO;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (is_worth_asking(crowding, now)) {
        last.nanoseconds = now;
        last.crowding = crowding;
        ask(crowding.device);
    }
    __atomic_store_n(&last.is_being_asked, false, __ATOMIC_RELEASE);
}
