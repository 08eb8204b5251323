#include "folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "cudatrace_format.h"
#include "settings.h"
#include "support/array.h"

/* What one look at the folder is good for. */
#define ALLOWANCE ((size_t)1 << 20)
#define BATCH 32
#define SECONDS_WITHOUT_NEWS 60

struct old_trace {
    char name[NAME_MAX + 1];
    double modified;
    size_t size;
};

static struct {
    size_t total;
    size_t count;
    struct old_trace oldest[BATCH + 1];
} survey;

static size_t allowance;

int folder_create(void)
{
    static char path[sizeof settings.folder];
    memcpy(path, settings.folder, sizeof path);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST ? 0 : errno;
}

bool folder_is_remote(void)
{
    static const uint32_t kinds[] = {
        0x6969 /* NFS */,        0x0bd00bd0 /* Lustre */, 0x47504653 /* GPFS */,
        0x19830326 /* BeeGFS */, 0x00c36400 /* Ceph */,   0x18031977 /* WekaFS */,
        0xaad7aaea /* PanFS */,  0xff534d42 /* CIFS */,   0xfe534d42 /* SMB2 */,
    };
    struct statfs system = {0};
    statfs(settings.folder, &system);
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        if ((uint32_t)system.f_type == kinds[i])
            return true;
    }
    return false;
}

/* A writer's lock lasts as long as its mapping. A published trace has none, but keeps changing. */
static bool is_expendable(int folder, const char *name, const struct stat *status)
{
    struct cudatrace_header header;
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool is_over = read(descriptor, &header, sizeof header) == sizeof header &&
                   memcmp(header.magic, CUDATRACE_MAGIC, sizeof header.magic) == 0 &&
                   (folder_is_remote() ? header.ending != CUDATRACE_ENDING_UNKNOWN ||
                                             time(NULL) - status->st_mtime > SECONDS_WITHOUT_NEWS
                                       : flock(descriptor, LOCK_EX | LOCK_NB) == 0);
    close(descriptor);
    /* `run` and `check` have yet to read those of their own run. */
    return is_over &&
           !(*settings.launcher_file && strncmp(header.run, settings.run, sizeof header.run) == 0);
}

static void look_at(int folder, const char *name)
{
    struct stat status;
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, CUDATRACE_FILE_SUFFIX) != 0 ||
        fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return;
    survey.total += (size_t)status.st_size;
    double modified = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    size_t place = survey.count;
    while (place > 0 && survey.oldest[place - 1].modified > modified)
        place--;
    if (place == BATCH || !is_expendable(folder, name, &status))
        return;
    struct old_trace *trace = &survey.oldest[place];
    memmove(trace + 1, trace, (survey.count - place) * sizeof *trace);
    snprintf(trace->name, sizeof trace->name, "%s", name);
    trace->modified = modified;
    trace->size = (size_t)status.st_size;
    survey.count += survey.count < BATCH;
}

/* opendir would call the program's malloc. */
static void take_survey(int folder)
{
    static _Alignas(struct dirent64) char entries[8192];
    survey.total = survey.count = 0;
    lseek(folder, 0, SEEK_SET);
    for (long size = 0; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen)
            look_at(folder, ((struct dirent64 *)(entries + at))->d_name);
    }
}

static bool has_room(void)
{
    return survey.total + ALLOWANCE <= settings.folder_bytes;
}

static bool make_room(int folder)
{
    for (bool has_deleted = true; has_deleted;) {
        take_survey(folder);
        has_deleted = false;
        for (size_t i = 0; i < survey.count && !has_room(); i++) {
            if (unlinkat(folder, survey.oldest[i].name, 0) != 0 && errno != ENOENT)
                continue;
            survey.total -= survey.oldest[i].size;
            has_deleted = true;
        }
        if (has_room())
            return true;
    }
    return false;
}

bool folder_claim(size_t size)
{
    if (!settings.folder_bytes)
        return true;
    if (allowance < size) {
        int folder = open(settings.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (folder < 0)
            return false;
        allowance = make_room(folder) ? ALLOWANCE : 0;
        close(folder);
    }
    if (allowance < size) {
        errno = EDQUOT;
        return false;
    }
    allowance -= size;
    return true;
}

void folder_reset(void)
{
    allowance = 0;
}
