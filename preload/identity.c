#include "identity.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "scopes.h"
#include "settings.h"
#include "support/array.h"
#include "support/proc.h"
#include "trace/variables.h"
#include "writer.h"

#define MAX_ANCESTORS 16

/* A name that ends in '=' must match whole; any other is a prefix. */
static const char allowed_variables[][28] = {
    "LD_LIBRARY_PATH=",
    "LD_PRELOAD=",
    "PATH=",
    "CONDA_PREFIX=",
    "VIRTUAL_ENV=",
    "CUDA_",
    "CUDNN_",
    "CUBLAS_",
    "NCCL_",
    "NVIDIA_VISIBLE_DEVICES=",
    "NVIDIA_DRIVER_CAPABILITIES=",
    "NVIDIA_TF32_OVERRIDE=",
    "NVTX_INJECTION64_PATH=",
    "PYTORCH_CUDA_ALLOC_CONF=",
    "PYTORCH_ALLOC_CONF=",
    "XLA_PYTHON_CLIENT_",
    "TF_FORCE_GPU_ALLOW_GROWTH=",
    "RANK=",
    "LOCAL_RANK=",
    "WORLD_SIZE=",
    "SLURM_PROCID=",
    "SLURM_LOCALID=",
    "SLURM_NTASKS=",
    "OMPI_COMM_WORLD_",
    "PMI_RANK=",
    "PMI_SIZE=",
    "PMIX_RANK=",
};
static const char secret_words[][12] = {"KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH"};

static char text[8192];
static char run[sizeof settings.run];
static bool is_forked;
static pid_t initialiser; /* the process that called cuInit; a forked child inherits it */

static bool has_preload(pid_t pid)
{
    static const char name[] = "/" PRELOAD_FILE_NAME;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    int maps = open(path, O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return false;
    /* The library has several mappings, so it does not matter if a read splits one line. */
    bool found = false;
    ssize_t count = 0;
    while (!found && (count = read(maps, text, sizeof text)) > 0)
        found = memmem(text, (size_t)count, name, sizeof name - 1) != NULL;
    close(maps);
    return found;
}

/* Names the run after the oldest ancestor that has the preload. Handing a name down in a variable
 * would change the environment that the program sees. */
static void name_run_after_first_process(void)
{
    pid_t first = getpid();
    struct proc_status status = {0};
    struct proc_status parent;
    proc_status(first, &status);
    while (status.parent > 0 && has_preload(status.parent) && proc_status(status.parent, &parent)) {
        first = status.parent;
        status = parent;
    }
    char boot[BOOT_ID_SIZE];
    proc_boot_id(boot);
    snprintf(run, sizeof run, "%s%.8s-%" PRIu64 "-%d", settings.run_prefix, boot, status.start,
             first);
}

const char *identity_run(void)
{
    if (settings.run[0])
        return settings.run;
    if (!run[0])
        name_run_after_first_process();
    return run;
}

static void add_file(struct record_builder *record, const char *key, const char *path)
{
    if (proc_read(path, text, sizeof text))
        fields_add(record, "%s=%s", key, text);
}

/* The processes between a test and the program that it starts often leave no trace. */
static void add_ancestors(struct record_builder *record, struct proc_status status)
{
    for (int i = 0; i < MAX_ANCESTORS && status.parent > 1; i++) {
        fields_add(record, "ancestor=%d", status.parent);
        if (!proc_status(status.parent, &status))
            return;
    }
}

void identity_record_process(void)
{
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_PROCESS);
    struct proc_status status = {0};
    struct utsname system;
    char boot[BOOT_ID_SIZE];
    proc_status(getpid(), &status);
    uname(&system);
    proc_boot_id(boot);

    fields_add(record, "pid=%d", getpid());
    fields_add(record, "parent=%d", getppid());
    add_ancestors(record, status);
    for (unsigned level = 1; level <= innermost_level; level++)
        fields_add(record, "scope=%s", scopes[level].name);
    fields_add(record, "started=%" PRIu64, status.start);
    fields_add(record, "forked=%d", is_forked);
    if (is_forked && initialiser)
        fields_add(record, "initialiser=%d", initialiser);
    fields_add(record, "host=%s", system.nodename);
    fields_add(record, "boot=%s", boot);
    fields_add(record, "linux=%s", system.release);
    fields_add(record, "writer=%s", CUDATRACE_VERSION);
    fields_add(record, "container=%d",
               access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0);
    fields_add(record, "device_node=%d",
               access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0 ||
                   access("/dev/nvmap", F_OK) == 0);
    add_file(record, "kernel_module", "/sys/module/nvidia/version");
    fields_add(record, "library_path=%s", settings.library_path);
    add_file(record, "title", "/proc/self/comm");
    if (getcwd(text, sizeof text))
        fields_add(record, "folder=%s", text);

    size_t length = proc_read("/proc/self/cmdline", text, sizeof text / 2);
    for (size_t at = 0; at < length; at += strlen(text + at) + 1)
        fields_add(record, "argument=%s", text + at);
    writer_end(BUDGET_STATE);
}

static bool is_allowed(const char *variable)
{
    size_t name_length = strcspn(variable, "=");
    for (size_t i = 0; i < LENGTH(secret_words); i++) {
        if (memmem(variable, name_length, secret_words[i], strlen(secret_words[i])))
            return false;
    }
    for (size_t i = 0; i < LENGTH(allowed_variables); i++) {
        if (strncmp(variable, allowed_variables[i], strlen(allowed_variables[i])) == 0)
            return true;
    }
    return false;
}

void identity_record_environment(void)
{
    struct record_builder *record = writer_begin(CUDATRACE_RECORD_ENVIRONMENT);
    for (char **variable = environ; variable && *variable; variable++) {
        if (is_allowed(*variable))
            fields_add(record, "%.8192s", *variable);
    }
    writer_end(BUDGET_STATE);
}

bool identity_note_initialised(void)
{
    if (initialiser)
        return false;
    initialiser = getpid();
    return true;
}

void identity_reset(void)
{
    is_forked = true;
}
