#include "cuda/releases.h"
#include "rules/causes/toolchain.h"
#include "rules/evidence/startup.h"
#include "rules/trace/detectors.h"

/* A static runtime that finds the driver too old gives up before cuInit, so no call fails. But it
 * has told cuGetProcAddress which version it wants. */
static bool static_runtime_gave_up(const struct process *process, uint64_t version)
{
    return version && process->newest_lookup / 1000 > version / 1000 &&
           process_call_count(process, "cuInit") == 0 && !process_has_lost_records(process);
}

void detect_driver_too_old(struct diagnosis *diagnosis)
{
    const struct process *process = diagnosis->process;
    const struct object *driver = process_library(process, CUDA_LIBRARY_DRIVER);
    const struct site *site = first_unexplained(diagnosis, STATUS_INSUFFICIENT_DRIVER);
    uint64_t version = field_number(process->driver, FIELD_version, 0);
    if (!driver || (!site && !static_runtime_gave_up(process, version)))
        return;

    const struct object *runtime =
        site ? process_object(process, site_first(site)->call.record.provider) : NULL;
    bool is_shared = runtime && runtime->name.library == CUDA_LIBRARY_RUNTIME;
    unsigned needed = is_shared ? runtime->name.major : (unsigned)(process->newest_lookup / 1000);
    unsigned major = (unsigned)(version / 1000);
    unsigned minor = (unsigned)(version % 1000 / 10);
    const struct driver_age age = {
        {RELEASE(major, minor), RELEASE(major, minor)}, needed, "the program"};
    struct finding *finding = driver_too_old_create(&age, startup_severity(diagnosis));
    finding->confidence = site ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY;
    finding_add_number(finding, "driver_version", (int64_t)version);
    finding_add_number(finding, "runtime_major", needed);
    finding_add_evidence(finding, "driver", "%s", object_file(driver));
    if (is_shared)
        finding_add_evidence(finding, "runtime", "%s", object_file(runtime));
    else if (!site)
        finding_add_evidence(finding, "runtime",
                             "a statically linked runtime asked for the driver's version and never "
                             "started the driver; "
                             "its calls return cudaErrorInsufficientDriver (35)");
    uint64_t ticks =
        startup_add_failures(diagnosis, finding, STATUS_INSUFFICIENT_DRIVER, driver->loaded);
    diagnosis_report(diagnosis, finding, ticks);
}
