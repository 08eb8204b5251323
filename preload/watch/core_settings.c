#include "watch/core_settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/handover.h"
#include "base/sandbox.h"
#include "base/settings.h"
#include "common/abi.h"
#include "common/core_request.h"
#include "common/folder.h"
#include "store/writer.h"
#include "watch/driver.h"

#define MAX_SETTING_SIZE 1024
#define FIRST_VERSION_WITH_FLAGS 12050

static struct core_files files;
static bool is_on;
static unsigned chosen_by_program; /* the settings, as bits */

/* What the driver had, in the order in which cudatrace changed it. */
static struct {
    struct earlier_setting {
        enum core_setting setting;
        size_t size;
        char value[MAX_SETTING_SIZE];
    } items[5];
    size_t count;
} earlier;

void core_settings_init(void)
{
    char preload[PATH_MAX];
    char *slash =
        settings.dumps_core && realpath(handover_preload(), preload) ? strrchr(preload, '/') : NULL;
    if (slash)
        snprintf(files.reader, sizeof files.reader, "%.*s/../bin/cudatrace", (int)(slash - preload),
                 preload);
}

void core_settings_reset(void)
{
    is_on = false;
    earlier.count = 0;
}

static bool is_set(const char *name)
{
    const char *value = getenv(name);
    return value && *value && strcmp(value, "0") != 0;
}

static bool user_asks_for_dumps(void)
{
    return chosen_by_program || is_set("CUDA_ENABLE_COREDUMP_ON_EXCEPTION") ||
           is_set("CUDA_ENABLE_USER_TRIGGERED_COREDUMP");
}

/* The driver lets any of these override what it is told. */
static bool user_has_settings(void)
{
    for (char **variable = environ; variable && *variable; variable++) {
        if (strncmp(*variable, "CUDA_", strlen("CUDA_")) == 0 &&
            memmem(*variable, strcspn(*variable, "="), "COREDUMP", strlen("COREDUMP")))
            return true;
    }
    return chosen_by_program != 0;
}

/* There, one client's dump makes the others fault. */
static bool is_under_mps(void)
{
    int count = 0;
    int is_shared = 0;
    driver.get_device_count(&count);
    for (int device = 0; device < count && !is_shared; device++)
        driver.get_device_attribute(&is_shared, DEVICE_ATTRIBUTE_MPS, device);
    return is_shared;
}

/* The driver expands a '%' in a name. */
static bool suits_driver(const char *path)
{
    return strlen(path) < MAX_SETTING_SIZE && !strchr(path, '%');
}

/* A dump has the program's data in it, so it goes where only this user can read. */
static bool choose_files(void)
{
    char folder[PATH_MAX];
    folder_name_fallback("cores", getenv("TMPDIR"), folder);
    snprintf(files.dump, sizeof files.dump, "%.*s/%d-%lx.core", PATH_MAX / 2, folder, getpid(),
             (unsigned long)arch_ticks());
    snprintf(files.pipe, sizeof files.pipe, "%.*s/%d-%lx" CORE_PIPE_SUFFIX, PATH_MAX / 2,
             settings.registry, getpid(), (unsigned long)arch_ticks());
    if (!*settings.registry || !suits_driver(files.pipe) || access(settings.registry, W_OK) != 0)
        *files.pipe = '\0';
    return suits_driver(files.dump) && folder_create_fallback(folder) == 0;
}

/* Why there can be no dumps, or NULL. */
static const char *find_obstacle(void)
{
    if (user_has_settings())
        return "the program has core dump settings of its own";
    if (!sandbox_allows(NEED_ANYTHING))
        return "the program has a seccomp filter";
    if (driver.version < FIRST_VERSION_WITH_FLAGS || !driver.get_core_setting ||
        !driver.set_core_setting)
        return "it needs a driver for CUDA 12.5 or later";
    if (is_under_mps())
        return "under MPS, a dump would make the other clients fault";
    if (access(files.reader, X_OK) != 0)
        return "it needs the cudatrace command, in the bin folder beside the preload's folder";
    return choose_files() ? NULL : "there is no private temporary folder for the dump";
}

static bool change(enum core_setting setting, const void *value, size_t size)
{
    struct earlier_setting *old = &earlier.items[earlier.count];
    bool is_text = setting == CORE_FILE || setting == CORE_PIPE;
    *old = (struct earlier_setting){.setting = setting, .size = is_text ? MAX_SETTING_SIZE : size};
    if (driver.get_core_setting(setting, old->value, &old->size) != 0 ||
        driver.set_core_setting(setting, value, &size) != 0)
        return false;
    if (is_text)
        old->size = strlen(old->value) + 1;
    earlier.count++;
    return true;
}

static void restore(void)
{
    __atomic_store_n(&is_on, false, __ATOMIC_RELEASE);
    while (earlier.count > 0) {
        struct earlier_setting *old = &earlier.items[--earlier.count];
        driver.set_core_setting(old->setting, old->value, &old->size);
    }
}

/* The driver is left to abort after the dump. Told not to, it lets waits succeed for a while. */
static bool turn_on(void)
{
    const bool yes = true;
    const unsigned flags = CORE_FLAGS_SMALL;
    if (!change(CORE_FILE, files.dump, strlen(files.dump) + 1) ||
        !change(CORE_FLAGS, &flags, sizeof flags) || !change(CORE_ON_EXCEPTION, &yes, sizeof yes))
        return false;
    if (*files.pipe && change(CORE_PIPE, files.pipe, strlen(files.pipe) + 1))
        change(CORE_ON_REQUEST, &yes, sizeof yes);
    return true;
}

void core_settings_apply(void)
{
    const char *obstacle = find_obstacle();
    if (!obstacle && !turn_on()) {
        restore();
        obstacle = "the driver refused";
    }
    if (obstacle)
        writer_note_gap("no-core", obstacle);
    __atomic_store_n(&is_on, !obstacle, __ATOMIC_RELEASE);
}

const struct core_files *core_settings_files(void)
{
    return __atomic_load_n(&is_on, __ATOMIC_ACQUIRE) ? &files : NULL;
}

bool core_settings_need_debugger(void)
{
    return core_settings_files() || user_asks_for_dumps();
}

void core_settings_withdraw(unsigned setting)
{
    if (__atomic_fetch_or(&chosen_by_program, 1U << setting % 32, __ATOMIC_RELAXED) ||
        !core_settings_files())
        return;
    restore();
    /* A context that exists already keeps cudatrace's settings, so its dump must still be read. */
    __atomic_store_n(&is_on, true, __ATOMIC_RELEASE);
    writer_note_gap("no-core", "the program has core dump settings of its own");
}

void core_settings_note_stack_limit(uint64_t bytes)
{
    __atomic_store_n(&files.stack_limit, bytes, __ATOMIC_RELAXED);
}

static bool user_has_turned_on(enum core_setting setting, const char *variable)
{
    return __atomic_load_n(&chosen_by_program, __ATOMIC_RELAXED) & 1U << setting ||
           is_set(variable);
}

const char *core_settings_own_file(void)
{
    if (user_has_turned_on(CORE_ON_REQUEST, "CUDA_ENABLE_USER_TRIGGERED_COREDUMP") ||
        !user_has_turned_on(CORE_ON_EXCEPTION, "CUDA_ENABLE_COREDUMP_ON_EXCEPTION"))
        return NULL;
    return getenv("CUDA_COREDUMP_FILE") ?: "";
}
