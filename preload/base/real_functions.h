/* The functions that the preload's exports stand in front of. */
#pragma once

#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>

struct real_functions {
    long (*syscall)(long number, ...); /* first, for syscall_entry.S */
    int (*prctl)(int option, ...);
    void *(*dlopen)(const char *name, int mode);
    void *(*dlmopen)(Lmid_t namespace, const char *name, int mode);
    int (*dlclose)(void *handle);
    char *(*dlerror)(void);
    int (*dladdr)(const void *address, Dl_info *info);
    int (*dladdr1)(const void *address, Dl_info *info, void **extra, int flags);
    void (*exit_now)(int status);
    void (*abort)(void);
    void (*fail_assertion)(const char *assertion, const char *file, unsigned line,
                           const char *function);
    int (*raise)(int number);
    int (*find_object)(void *, void *); /* NULL before glibc 2.35 */
    int (*execv)(const char *path, char *const *arguments);
    int (*execvp)(const char *name, char *const *arguments);
    int (*execve)(const char *path, char *const *arguments, char *const *environment);
    int (*execvpe)(const char *name, char *const *arguments, char *const *environment);
    int (*fexecve)(int descriptor, char *const *arguments, char *const *environment);
    __typeof__(posix_spawn) *posix_spawn;
    __typeof__(posix_spawnp) *posix_spawnp;
    int (*system)(const char *command);
    FILE *(*popen)(const char *command, const char *mode);
    void (*quick_exit)(int status);
    int (*daemon)(int keeps_folder, int keeps_streams);
    int (*setuid)(uid_t user);
    int (*seteuid)(uid_t user);
    int (*setreuid)(uid_t real, uid_t effective);
    int (*setresuid)(uid_t real, uid_t effective, uid_t saved);
    int (*chroot)(const char *path);
};

extern struct real_functions real_functions __attribute__((visibility("hidden")));

/* Must run early: a later dlsym would erase an error that the program has yet to read. */
void real_functions_init(void);

/* A system call that the preload does not look at, with glibc's way of failing. */
long plain_system_call(long number, const long arguments[6]);
