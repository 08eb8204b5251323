#include "common/programs.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/joined_text.h"

#define DEFAULT_PATH "/bin:/usr/bin"
#define MAX_NESTED_SCRIPTS 5
#define MAX_SEGMENTS 64

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

/* As much as the kernel looks at. */
union file_start {
    ElfW(Ehdr) elf;
    char text[256];
};

static bool is_program(const char *path, struct stat *status)
{
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

bool program_find(const char *name, const char *search_path, char path[PROGRAM_PATH_SIZE])
{
    struct stat status;
    for (const char *folder = search_path ?: DEFAULT_PATH;; folder++) {
        size_t length = strcspn(folder, ":");
        struct joined_text text = joined_text_start(path, PROGRAM_PATH_SIZE, "");
        joined_text_add_part(&text, folder, length);
        joined_text_add(&text, length ? "/" : "");
        joined_text_add(&text, name);
        if (is_program(path, &status))
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

/* The loader then ignores LD_PRELOAD. */
static bool runs_with_privilege(const char *path, const struct stat *status,
                                bool may_read_attributes)
{
    uid_t user = status->st_mode & S_ISUID ? status->st_uid : geteuid();
    gid_t group = status->st_mode & S_ISGID ? status->st_gid : getegid();
    return user != getuid() || group != getgid() ||
           (user != 0 && may_read_attributes && getxattr(path, "security.capability", NULL, 0) > 0);
}

static enum obstacle obstacle_in_elf(int file, const ElfW(Ehdr) * header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != __ehdr_start.e_machine)
        return OBSTACLE_FOREIGN;
    for (size_t i = 0; i < header->e_phnum && i < MAX_SEGMENTS; i++) {
        ElfW(Phdr) segment;
        char loader[256] = "";
        off_t offset = (off_t)(header->e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, offset) != sizeof segment)
            return NO_OBSTACLE;
        if (segment.p_type == PT_INTERP)
            return pread(file, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0 &&
                           strstr(loader, "ld-musl")
                       ? OBSTACLE_FOREIGN
                       : NO_OBSTACLE;
    }
    return OBSTACLE_STATIC;
}

/* The launcher has another working folder. */
static void make_absolute(int file, char path[PROGRAM_PATH_SIZE])
{
    char link[32];
    struct joined_text text = joined_text_start(link, sizeof link, "/proc/self/fd/");
    joined_text_add_number(&text, file);
    ssize_t length = readlink(link, path, PROGRAM_PATH_SIZE - 1);
    if (length > 0)
        path[length] = '\0';
}

/* glibc's loader has no loader itself, and can be given a program to run. */
static bool is_loader(const char *path)
{
    return strstr(path, "/ld-linux") || strstr(path, "/ld-2.");
}

enum obstacle program_obstacle(char path[PROGRAM_PATH_SIZE], bool may_read_attributes)
{
    struct stat status;
    for (int scripts = 0; scripts <= MAX_NESTED_SCRIPTS && is_program(path, &status); scripts++) {
        union file_start start = {0};
        int file = open(path, O_RDONLY | O_CLOEXEC);
        bool is_read = file >= 0 && read(file, start.text, sizeof start.text - 1) > 0;
        bool is_script = is_read && strncmp(start.text, "#!", 2) == 0;
        enum obstacle obstacle = NO_OBSTACLE;
        if (!is_script && runs_with_privilege(path, &status, may_read_attributes))
            obstacle = OBSTACLE_PRIVILEGED;
        else if (is_read && memcmp(start.text, ELFMAG, SELFMAG) == 0)
            obstacle = obstacle_in_elf(file, &start.elf);
        if (obstacle && file >= 0)
            make_absolute(file, path);
        if (file >= 0)
            close(file);
        if (!is_script)
            return obstacle != OBSTACLE_PRIVILEGED && is_loader(path) ? NO_OBSTACLE : obstacle;
        const char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");
        struct joined_text text = joined_text_start(path, PROGRAM_PATH_SIZE, "");
        joined_text_add_part(&text, interpreter, strcspn(interpreter, " \t\n"));
    }
    return NO_OBSTACLE;
}
