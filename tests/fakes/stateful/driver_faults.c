/* What the driver does about a kernel that faults or spins, as these variables tell it:
 *
 *   FAULT_STATUS  the error, if not 700
 *   ASSERTION     "FILE:LINE: FUNCTION|EXPRESSION", which threads 5 to 7 of block 3 fail
 *   DUMP          a file to pass off as the core dump
 */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fakes/stateful/stateful.h"

#define SETTING_SIZE 1024
#define PARAMETER_COUNT 4

static char core_settings[CORE_FLAGS + 1][SETTING_SIZE];

int cuCoredumpGetAttributeGlobal(int setting, void *value, size_t *size)
{
    memcpy(value, core_settings[setting], *size);
    return 0;
}

int cuCoredumpSetAttributeGlobal(int setting, const void *value, size_t *size)
{
    memcpy(core_settings[setting], value, *size);
    return 0;
}

int cuCtxSetLimit(int limit, size_t value)
{
    return limit != LIMIT_STACK_SIZE || value == 0;
}

/* Three words, and then a structure of two. */
int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *size)
{
    if (getenv("CUDA_LOG_FILE"))
        puts("the driver was asked about a parameter");
    if (stateful_sticky_error || !function || index >= PARAMETER_COUNT)
        return stateful_sticky_error ?: STATUS_INVALID_VALUE;
    *offset = 8 * index;
    *size = index == PARAMETER_COUNT - 1 ? 16 : 8;
    return 0;
}

__attribute__((format(printf, 1, 2))) static void print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

static void print_assertions(const char *assertion)
{
    int length = (int)strcspn(assertion, "|");
    print("%s\n", "some other message");
    for (int thread = 5; thread <= 7; thread++) {
        print("%.*s: block: [", length, assertion);
        print("%d,%d,%d], thread: [", 3, 0, 0);
        print("%d,%d,%d] ", thread, 0, 0);
        print("Assertion `%s` failed.\n", assertion + length + 1);
    }
}

static void dump_and_abort(void)
{
    int source = open(getenv("DUMP") ?: "", O_RDONLY);
    int target =
        open(getenv("CUDA_COREDUMP_FILE") ?: core_settings[CORE_FILE], O_WRONLY | O_CREAT, 0644);
    while (sendfile(target, source, NULL, MEBIBYTE) > 0)
        continue;
    /* The real driver removes its pipe too. The pause gives a launcher time to mistake that for
     * the end of the dump. */
    if (*core_settings[CORE_PIPE] && unlink(core_settings[CORE_PIPE]) == 0)
        usleep(300000);
    abort();
}

int stateful_meet_fault(void)
{
    const char *assertion = getenv("ASSERTION");
    if (assertion)
        print_assertions(assertion);
    if (*core_settings[CORE_ON_EXCEPTION] || getenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION"))
        dump_and_abort();
    return assertion ? STATUS_ASSERT : (int)strtol(getenv("FAULT_STATUS") ?: "700", NULL, 10);
}

void stateful_spin(void)
{
    char request = 0;
    puts("waiting");
    if (*core_settings[CORE_ON_REQUEST] && mkfifo(core_settings[CORE_PIPE], 0640) == 0 &&
        read(open(core_settings[CORE_PIPE], O_RDWR), &request, 1) == 1)
        dump_and_abort();
    pause();
}
