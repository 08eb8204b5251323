#include "rules/causes/toolchain.h"

#include "support/text.h"

#define FIRST_WITH_MINOR_COMPATIBILITY 11
#define FIRST_WITH_NVCC_WHEEL RELEASE(13, 0)
#define THOR_BEFORE_CUDA_13 101

/* "CUDA 12.4". The caller frees it. */
static char *describe_release(unsigned release)
{
    return g_strdup_printf("CUDA %u.%u", RELEASE_MAJOR(release), RELEASE_MINOR(release));
}

struct finding *host_compiler_create(const struct compiler_mismatch *mismatch,
                                     enum severity severity)
{
    g_autofree char *toolkit =
        mismatch->release ? describe_release(mismatch->release) : g_strdup("this CUDA toolkit");
    g_autofree char *used = mismatch->version
                                ? g_strconcat(mismatch->family, " ", mismatch->version, NULL)
                                : g_strdup("a newer one");
    if (!mismatch->limit)
        return finding_create(&rule_host_compiler_unsupported, severity,
                              "%s does not accept the build's %s", toolkit, mismatch->family);
    return finding_create(&rule_host_compiler_unsupported, severity,
                          "%s accepts %s up to %u, but the build uses %s", toolkit,
                          mismatch->family, mismatch->limit, used);
}

void host_compiler_add_fixes(struct finding *finding, const char *name, unsigned limit,
                             const char *installed)
{
    g_autofree char *word =
        installed ? text_shell_word(installed) : g_strdup_printf("%s-%u", name, limit);
    /* Debian's clang-15 has clang++-15. */
    if (limit && !installed)
        finding_add_fix(finding, "install an older compiler: apt install %s-%u",
                        g_str_equal(name, "clang++") ? "clang" : name, limit);
    if (installed || limit)
        finding_add_fix(finding,
                        "give nvcc -ccbin %s; for CMake set CUDAHOSTCXX=%s, or for any build: "
                        "export NVCC_APPEND_FLAGS=\"-ccbin %s\"",
                        word, word, word);
    else
        finding_add_fix(finding,
                        "give nvcc an older host compiler with -ccbin; for CMake, set CUDAHOSTCXX");
    finding_add_fix(finding, "or build with a newer CUDA toolkit");
}

static struct finding *create_too_old(const struct architecture_mismatch *mismatch,
                                      const char *subject, enum severity severity)
{
    unsigned last = release_newest_in(mismatch->span);
    g_autofree char *number = release_span_describe((struct release_span){last, last});
    g_autofree char *toolkit =
        last ? g_strconcat("CUDA ", number, NULL) : g_strdup("a toolkit from before CUDA 9");
    struct finding *finding =
        last ? finding_create(&rule_gpu_unsupported, severity,
                              "%s is too old for this toolkit: %s was the last to have it", subject,
                              toolkit)
             : finding_create(&rule_gpu_unsupported, severity, "%s is too old for this toolkit",
                              subject);
    if (mismatch->capability == THOR_BEFORE_CUDA_13 && !mismatch->gpu) {
        finding_add_fix(finding, "write sm_110 or compute_110, as CUDA 13 calls that GPU");
        return finding;
    }
    if (mismatch->gpu) {
        finding_add_fix(finding, "build with %s", toolkit);
        return finding;
    }
    finding_add_fix(finding,
                    "remove %s from -gencode, CMAKE_CUDA_ARCHITECTURES or TORCH_CUDA_ARCH_LIST; a "
                    "newer toolkit will not help",
                    mismatch->target);
    finding_add_fix(finding, "if your GPU has compute capability %u.%u, build with %s",
                    mismatch->capability / 10, mismatch->capability % 10, toolkit);
    return finding;
}

static struct finding *create_too_new(const struct architecture_mismatch *mismatch,
                                      const char *subject, enum severity severity)
{
    g_autofree char *first = describe_release(mismatch->span.first);
    struct finding *finding =
        mismatch->span.first
            ? finding_create(&rule_gpu_unsupported, severity,
                             "%s is too new for this toolkit: it came with %s", subject, first)
            : finding_create(&rule_gpu_unsupported, severity,
                             "%s is in no CUDA release that this toolkit or cudatrace knows",
                             subject);
    if (!mismatch->span.first && !mismatch->gpu) {
        finding_add_fix(finding, "check its spelling against nvcc --list-gpu-arch; if it is right, "
                                 "build with a newer toolkit");
        return finding;
    }
    if (mismatch->span.first)
        finding_add_fix(
            finding, "build with %s or later, and see that its nvcc is the first on PATH", first);
    else
        finding_add_fix(finding, "build with a newer toolkit");
    finding_add_fix(
        finding,
        "or name the newest architecture that nvcc --list-gpu-arch shows, and include its PTX");
    return finding;
}

struct finding *gpu_unsupported_create(const struct architecture_mismatch *mismatch,
                                       enum severity severity)
{
    g_autofree char *subject = mismatch->gpu
                                   ? g_strdup_printf("%s (%s)", mismatch->gpu, mismatch->target)
                                   : g_strdup(mismatch->target);
    return mismatch->is_too_old ? create_too_old(mismatch, subject, severity)
                                : create_too_new(mismatch, subject, severity);
}

struct finding *toolkit_mixed_create(const char *how, const char *toolkit, unsigned release,
                                     enum severity severity)
{
    struct finding *finding =
        finding_create(&rule_toolkit_mismatch, severity, "the toolkit is mixed: %s", how);
    if (toolkit)
        finding_add_evidence(finding, "nvcc", "%s/bin/nvcc", toolkit);
    unsigned pinned = MAX(release, FIRST_WITH_NVCC_WHEEL);
    if (toolkit && strstr(toolkit, "-packages/"))
        finding_add_fix(finding,
                        "pip chose the parts one by one, so pin them to one release: pip install "
                        "'cuda-toolkit[nvcc,nvvm,crt,cudart,cccl]==%u.%u.*'",
                        RELEASE_MAJOR(pinned), RELEASE_MINOR(pinned));
    else
        finding_add_fix(finding, "keep one toolkit on PATH, in CUDA_HOME and in the -I flags, and "
                                 "build again from clean");
    return finding;
}

/* Any driver of a major version runs all of its releases. 11.0 alone asks for a still older one. */
static const char *oldest_driver_for(unsigned major)
{
    const struct release *release =
        release_find(RELEASE(major, major == FIRST_WITH_MINOR_COMPATIBILITY ? 1 : 0));
    return release && major >= FIRST_WITH_MINOR_COMPATIBILITY ? release->oldest_driver : NULL;
}

struct finding *driver_too_old_create(const struct driver_age *age, enum severity severity)
{
    g_autofree char *supported = release_span_describe(age->supported);
    bool is_known = age->supported.first != 0;
    bool needs_later_major = age->needed_major > RELEASE_MAJOR(age->supported.first);
    struct finding *finding =
        is_known && needs_later_major
            ? finding_create(&rule_driver_too_old, severity,
                             "the driver supports CUDA up to %s, but %s uses CUDA %u", supported,
                             age->user, age->needed_major)
            : finding_create(&rule_driver_too_old, severity,
                             "the driver is older than the program's CUDA runtime needs");
    if (needs_later_major && oldest_driver_for(age->needed_major))
        finding_add_fix(finding, "update the NVIDIA driver to %s or later",
                        oldest_driver_for(age->needed_major));
    else
        finding_add_fix(finding, "update the NVIDIA driver");
    if (is_known)
        finding_add_fix(finding, "or use a build of the program for CUDA %s or earlier", supported);
    else
        finding_add_fix(finding, "or use a build of the program for the CUDA version that "
                                 "nvidia-smi shows, or an earlier one");
    return finding;
}
