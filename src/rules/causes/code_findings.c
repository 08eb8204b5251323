#include "rules/causes/code_findings.h"

#include <stdlib.h>

#include "common/abi.h"
#include "common/path.h"
#include "cuda/code_targets.h"
#include "cuda/products.h"

static void add_rebuild_fix(struct finding *finding, const struct code_context *context)
{
    unsigned capability = context->capability;
    const char *name = context->owner ? path_file_name(context->owner) : NULL;
    if (!name)
        finding_add_fix(finding, "compile the code for sm_%u, with -arch=sm_%u", capability,
                        capability);
    else if (product_of(name) || g_str_has_prefix(name, "libtorch"))
        finding_add_fix(finding, "install a build of %s that supports compute capability %u.%u",
                        product_of(name) ? product_of(name)->name : "PyTorch", capability / 10,
                        capability % 10);
    else if (context->uses_pytorch)
        finding_add_fix(finding,
                        "rebuild %s with TORCH_CUDA_ARCH_LIST=%u.%u, or with -gencode "
                        "arch=compute_%u,code=sm_%u",
                        name, capability / 10, capability % 10, capability, capability);
    else
        finding_add_fix(finding,
                        "rebuild %s with -gencode arch=compute_%u,code=sm_%u (in CMake, "
                        "CMAKE_CUDA_ARCHITECTURES=%u)",
                        name, capability, capability, capability);
}

static struct finding *create_too_new(const struct code_context *context, enum severity severity,
                                      const char *owner, unsigned version)
{
    unsigned driver = context->driver_version;
    g_autofree char *ptx =
        version ? g_strdup_printf("PTX %u.%u", version / 10, version % 10) : g_strdup("PTX");
    struct finding *finding = finding_create(&rule_ptx_too_new, severity,
                                             "%s has no machine code for %s (sm_%u), and its %s is "
                                             "too new for the driver, which is for CUDA %u.%u",
                                             owner, context->gpu, context->capability, ptx,
                                             driver / 1000, driver % 1000 / 10);
    if (version)
        finding_add_number(finding, "ptx_version", version);
    return finding;
}

/* The driver's refusal outranks the rules of compatibility, since a cubin's header need not show
 * that it is for one GPU alone. Code for the very GPU was refused for some other reason. */
static bool is_usable(const struct code_context *context, const struct code_target *target)
{
    if (context->status == STATUS_NO_KERNEL_IMAGE && !target->is_ptx)
        return target->capability == context->capability;
    return code_target_runs_on(target, context->capability, context->driver_version);
}

struct finding *finding_for_device_code(const struct code_context *context, enum severity severity)
{
    const struct device_code *code = context->code;
    unsigned oldest_ptx = 0;
    for (const struct code_target *target = code->targets; target < code->targets + code->count;
         target++) {
        if (!is_usable(context, target))
            continue;
        if (!target->is_ptx)
            return NULL;
        oldest_ptx = oldest_ptx ? MIN(oldest_ptx, target->ptx_version) : target->ptx_version;
    }
    bool is_too_new = oldest_ptx > newest_ptx(context->driver_version) ||
                      context->status == STATUS_UNSUPPORTED_PTX;
    if (!is_too_new && (oldest_ptx || (!code->count && context->status != STATUS_NO_KERNEL_IMAGE)))
        return NULL;

    const char *owner = context->owner ? path_file_name(context->owner) : "a module";
    struct finding *finding = is_too_new ? create_too_new(context, severity, owner, oldest_ptx)
                                         : finding_create(&rule_no_kernel_image, severity,
                                                          "%s has no code that %s (sm_%u) can run",
                                                          owner, context->gpu, context->capability);
    finding_add_number(finding, "capability", context->capability);
    if (context->owner)
        finding_add_text(finding, "library", context->owner);
    if (code->count) {
        g_autofree char *targets = device_code_describe(code);
        finding_add_evidence(finding, "built", "%s", targets);
        finding_add_text(finding, "built_for", targets);
    }
    add_rebuild_fix(finding, context);
    if (is_too_new)
        finding_add_fix(
            finding,
            "or update the driver, or compile with a toolkit that is no newer than the driver");
    return finding;
}
