#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "trace/metrics.h"
#include "trace/record_builder.h"
#include "trace/variables.h"

struct settings settings;

/* NULL for a variable that is unset or empty. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool flag(const char *name, bool otherwise)
{
    const char *value = variable(name);
    return value ? strcmp(value, "0") != 0 : otherwise;
}

static void read_folder(void)
{
    const char *folder = variable(VARIABLE_DIR);
    settings.is_default_folder = !folder;
    if (!folder)
        folder = DEFAULT_FOLDER;
    size_t length = 0;
    if (folder[0] != '/' && getcwd(settings.folder, sizeof settings.folder - 1)) {
        length = strlen(settings.folder);
        if (length > 1)
            settings.folder[length++] = '/';
    }
    snprintf(settings.folder + length, sizeof settings.folder - length, "%s", folder);
}

static void read_node_of_job(void)
{
    const char *address = variable("MASTER_ADDR");
    const char *port = variable("MASTER_PORT");
    const char *node = variable("GROUP_RANK");
    const char *nodes = variable("GROUP_WORLD_SIZE");
    if (address && port && node && nodes && strcmp(nodes, "1") != 0)
        snprintf(settings.run_prefix, sizeof settings.run_prefix,
                 RUN_PART_PREFIX "%.56s-%.5s%c%.6s%c", address, port, RUN_PART_SEPARATOR, node,
                 RUN_PART_SEPARATOR);
}

static void read_run(void)
{
    const char *run = variable(VARIABLE_RUN);
    const char *job = variable("SLURM_JOB_ID");
    const char *step = variable("SLURM_STEP_ID");
    const char *mpi = variable("PMIX_NAMESPACE");
    const char *torchrun = variable("TORCHELASTIC_RUN_ID");
    if (!mpi)
        mpi = variable("OMPI_MCA_ess_base_jobid");

    if (run)
        snprintf(settings.run, sizeof settings.run, "%s", run);
    else if (job)
        snprintf(settings.run, sizeof settings.run, "slurm-%s%s%s", job, step ? "." : "",
                 step ? step : "");
    else if (mpi)
        snprintf(settings.run, sizeof settings.run, "mpi-%s", mpi);
    else if (torchrun && strcmp(torchrun, "none") != 0) /* "none" is its default for every job */
        snprintf(settings.run, sizeof settings.run, "torchrun-%s", torchrun);
    else if (torchrun)
        read_node_of_job();
}

static size_t megabytes_in(const char *name, size_t most)
{
    size_t megabytes = variable(name) ? strtoul(variable(name), NULL, 10) : 0;
    return megabytes <= most ? megabytes << 20 : 0;
}

static void read_sizes(void)
{
    size_t ring = megabytes_in(VARIABLE_RING_MB, MAX_RING_MB) ?: (size_t)DEFAULT_RING_MB << 20;
    size_t folder = megabytes_in(VARIABLE_FOLDER_MB, MAX_FOLDER_MB);
    if (folder && folder < (size_t)MIN_FOLDER_MB << 20)
        folder = (size_t)MIN_FOLDER_MB << 20;
    settings.folder_bytes = folder;
    /* So that a restart does not have to delete the trace of the crash before it. */
    settings.ring_bytes = folder && folder / 4 < ring ? folder / 4 : ring;
}

void settings_init(void)
{
    settings.is_off = getauxval(AT_SECURE) != 0;
    if (settings.is_off)
        return;
    read_folder();
    read_run();
    if (variable("LD_LIBRARY_PATH"))
        snprintf(settings.library_path, sizeof settings.library_path, "%s",
                 variable("LD_LIBRARY_PATH"));
    settings.is_quiet = flag(VARIABLE_QUIET, false);
    settings.uses_cupti = flag(VARIABLE_CUPTI, true);
    settings.pinpoints = flag(VARIABLE_PINPOINT, false);
    settings.pinpoints_stacks =
        settings.pinpoints && strcmp(variable(VARIABLE_PINPOINT), "stacks") == 0;
    settings.follows_ranges = flag(VARIABLE_NVTX, settings.pinpoints);
    settings.hears_tensorrt = flag(VARIABLE_TENSORRT_LOG, false);
    if (variable(VARIABLE_LAUNCHER))
        snprintf(settings.launcher_file, sizeof settings.launcher_file, "%s",
                 variable(VARIABLE_LAUNCHER));
    settings.watches_every_runtime = variable(VARIABLE_CUPTI) || *settings.launcher_file;
    const char *usage = variable(VARIABLE_USAGE);
    for (int metric = 0; usage && metric < METRIC_COUNT; metric++)
        settings.metrics |= strstr(usage, metric_name(metric)) ? 1U << metric : 0;
    settings.deletes_clean = flag(VARIABLE_DELETE_CLEAN, false) && !*settings.launcher_file;
    settings.prints_failures = flag(VARIABLE_STDERR, false);
    settings.file_mode = trace_file_mode(getenv(VARIABLE_MODE));
    read_sizes();
}
