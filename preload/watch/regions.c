#include "watch/regions.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "process/hash_ids.h"
#include "watch/resources.h"

/* A program that is not position-independent has its heap among everyday numbers. */
#define LOWEST_SURE_ADDRESS ((uint64_t)1 << 32)
#define MAX_MAPPINGS 65536
#define REMEMBERED_ANSWERS 4096
#define MAX_LINE_BYTES 160 /* as far as the start of a path */

struct regions {
    size_t count;
    struct mapping {
        uintptr_t start;
        uintptr_t end;
    } mappings[MAX_MAPPINGS]; /* of host memory, in order */
    struct answer {
        uintptr_t address;
        const char *region;
    } answers[REMEMBERED_ANSWERS];
    char text[8192];
};

/* The driver reserves the GPU's addresses as memory that cannot be read. What it pins or manages
 * is a mapping of some device. */
static void add_if_host_memory(struct regions *regions, const char *line)
{
    char *rest = NULL;
    uintptr_t start = strtoull(line, &rest, 16);
    uintptr_t end = *rest ? strtoull(rest + 1, &rest, 16) : 0;
    bool is_device = strstr(rest, " /dev/") && !strstr(rest, " /dev/shm/");
    if (strncmp(rest, " r", 2) == 0 && !is_device && regions->count < MAX_MAPPINGS)
        regions->mappings[regions->count++] = (struct mapping){start, end};
}

static void read_mappings(struct regions *regions, int file)
{
    char line[MAX_LINE_BYTES];
    size_t length = 0;
    for (ssize_t size = 0; (size = read(file, regions->text, sizeof regions->text)) > 0;) {
        for (const char *at = regions->text; at < regions->text + size; at++) {
            if (*at == '\n') {
                line[length] = '\0';
                add_if_host_memory(regions, line);
                length = 0;
            } else if (length + 1 < sizeof line) {
                line[length++] = *at;
            }
        }
    }
}

struct regions *regions_create(void)
{
    struct regions *regions =
        mmap(NULL, sizeof *regions, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (regions == MAP_FAILED)
        return NULL;
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        read_mappings(regions, file);
        close(file);
    }
    return regions;
}

void regions_destroy(struct regions *regions)
{
    munmap(regions, sizeof *regions);
}

static int compare_with_mapping(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key;
    const struct mapping *mapping = item;
    return (address >= mapping->end) - (address < mapping->start);
}

bool regions_is_host(const struct regions *regions, uintptr_t address)
{
    /* This very table may lie where the program has just freed something. */
    return address - (uintptr_t)regions >= sizeof *regions &&
           bsearch(&address, regions->mappings, regions->count, sizeof *regions->mappings,
                   compare_with_mapping);
}

static const char *look_up(const struct regions *regions, uintptr_t address)
{
    bool is_allocated = resources_record_around(address);
    if (regions_is_host(regions, address))
        return is_allocated || address >= LOWEST_SURE_ADDRESS ? "host" : REGION_LOW;
    return is_allocated ? "allocation" : NULL;
}

const char *regions_find(struct regions *regions, uintptr_t address)
{
    if (!address)
        return "null";
    struct answer *answer = &regions->answers[hash_mix(0, address) % REMEMBERED_ANSWERS];
    if (answer->address != address)
        *answer = (struct answer){address, look_up(regions, address)};
    return answer->region;
}
